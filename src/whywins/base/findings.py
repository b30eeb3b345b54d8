"""What every result offers, so that the command, notebooks and reports show them alike."""

import html
import textwrap
from dataclasses import dataclass, field
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, cast

from whywins.base.labels import Labels

if TYPE_CHECKING:
    import pandas as pd

WHO = "Who wins"
WHERE = "Where"
DIFFERENCE = "Which difference"
WHY = "Why"
HOW = "How"
EFFORT = "At what effort"
BUDGET = "At which budget"
CHANGE = "What to change"
TRUST = "How far to trust it"
Sentences = dict[str, list[str]]
_WITHOUT_DECIMALS = 1000  # from this size on
_WITH_EXPONENT = 1e15
_INTERVAL = "interval"
_LOW = "low"
_HIGH = "high"


@dataclass(frozen=True)
class Account:
    """The answer is short enough for a paper. The details do not repeat it."""

    answer: Sentences
    details: Sentences = field(default_factory=dict)
    is_prose: bool = False  # whether the answer is printed as one paragraph, or with a line for each sentence

    @property
    def lines(self) -> list[str]:
        opening = [sentence for sentences in self.answer.values() for sentence in sentences]
        return [*([self.paragraph] if self.is_prose else opening), *self.further]

    @property
    def paragraph(self) -> str:
        return " ".join(sentence for sentences in self.answer.values() for sentence in sentences)

    @property
    def further(self) -> list[str]:
        return [sentence for sentences in self.details.values() for sentence in sentences]


class Describer(Protocol):
    """A module that describes some kinds of result."""

    def account(self, result: "Findings") -> Account: ...
    def tables(self, result: "Findings") -> dict[str, "pd.DataFrame"]: ...
    def brief_tables(self, result: "Findings") -> dict[str, "pd.DataFrame"]: ...
    def document(self, result: "Findings") -> Any: ...


class Findings:
    """A result. It is data only: a module of `report` makes its sentences, tables and JSON, and loads only for that."""

    described_by: ClassVar[str] = "whywins.report.describing"

    def account(self) -> Account:
        return self._describer().account(self)

    def answer(self) -> Sentences:
        """The sentences of the opening paragraph, by the question that they answer."""
        return self.account().answer

    def details(self) -> list[str]:
        return self.account().further

    def conclusions(self) -> list[str]:
        """What was found, in sentences, the main point first."""
        return self.account().lines

    def tables(self) -> dict[str, "pd.DataFrame"]:
        """The figures behind the conclusions, by title."""
        return self._describer().tables(self)

    def brief_tables(self) -> dict[str, "pd.DataFrame"]:
        """The tables that a terminal has room for."""
        return self._describer().brief_tables(self)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return self._describer().document(self)

    def _describer(self) -> Describer:
        return cast(Describer, import_module(self.described_by))

    @property
    def names(self) -> Labels:
        """The words for its indicators."""
        return Labels()

    def __repr__(self) -> str:
        parts = ["\n".join(textwrap.fill(sentence, 100) for sentence in self.conclusions())]
        for title, table in self.brief_tables().items():
            parts.append(f"{title}\n{joined_intervals(table).map(cell_text).to_string(index=False)}")
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        parts = [f"<p>{html.escape(sentence)}</p>" for sentence in self.conclusions()]
        for title, table in self.brief_tables().items():
            cells = joined_intervals(table).map(cell_text)
            parts.append(f"<h4>{html.escape(title)}</h4>{cells.to_html(index=False)}")
        return "".join(parts)


def cell_text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(cell_text, value)) or "–"
    if isinstance(value, tuple):
        return " to ".join(map(cell_text, value))
    if value is None or value != value:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) or (isinstance(value, float) and _WITHOUT_DECIMALS <= abs(value) < _WITH_EXPONENT):
        return f"{value:,.0f}"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) >= 1 else f"{value + 0.0:.3g}"
    return str(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def split_intervals(table: "pd.DataFrame") -> "pd.DataFrame":
    """A column of pairs, such as "95% interval", becomes "95% low" and "95% high"."""
    table = table.copy()
    for title in list(table.columns):
        if not str(title).endswith(_INTERVAL) or table[title].dtype.kind != "O":
            continue
        if not all(isinstance(cell, tuple | list) for cell in table[title].dropna()):
            continue
        place = list(table.columns).index(title)
        pairs = table.pop(title).astype(object)
        for end, suffix in enumerate((_LOW, _HIGH)):
            table.insert(place + end, title.removesuffix(_INTERVAL) + suffix, pairs.str.get(end).astype(float))
    return table


def joined_intervals(table: "pd.DataFrame") -> "pd.DataFrame":
    """The reverse of `split_intervals`."""
    import pandas as pd

    table = table.copy()
    for low, high in pairwise(list(table.columns)):
        stem = str(low).removesuffix(_LOW)
        if (low, high) != (stem + _LOW, stem + _HIGH):
            continue
        place = list(table.columns).index(low)
        pairs = [None if pd.isna(ends[0]) else ends for ends in zip(table.pop(low), table.pop(high), strict=True)]
        table.insert(place, stem + _INTERVAL, pd.Series(pairs, table.index, object))
    return table
