"""The shape that every result shares, so that the command, notebooks and reports show them alike."""

import html
import textwrap
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, cast

from whywins.base.account import Account, Sentences
from whywins.base.intervals import joined_intervals
from whywins.base.labels import Labels

if TYPE_CHECKING:
    import pandas as pd

_WITHOUT_DECIMALS = 1000  # from this size on
_WITH_EXPONENT = 1e15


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
