"""The parts of a page. A chapter opens with its answer and one figure, and its sections repeat neither."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
from matplotlib.figure import Figure

from whywins.base.documents import digest, plain
from whywins.base.findings import Sentences, cell_text
from whywins.base.labels import Labels
from whywins.base.provenance import INTERNAL, TYPED, Provenance

_WHERE_TO_RUN = "Run it where any code that it names is found. Set WHYWINS_STORE if the store is not whywins.db."
_NO_COMMAND = "No command gives this result, since it took `--ranges`, or objects or names that only Python can pass."


@dataclass(frozen=True)
class Record:
    commands: Sequence[str] = ()
    rows: Mapping[str, list[str]] = field(default_factory=dict)  # lines, by heading
    note: str = ""

    @classmethod
    def of(cls, provenance: Provenance, commands: Sequence[str], **further: object) -> "Record":
        """Its rows have what the commands do not say."""
        left_out = Provenance.named(INTERNAL) + (Provenance.named(TYPED) if commands else [])
        facts = {name: fact for name, fact in provenance.to_dict().items() if name not in left_out}
        if provenance.instance_keys:
            facts["digest of the instances"] = digest(sorted(provenance.instance_keys))
        return cls(commands, fact_rows(facts | further), _WHERE_TO_RUN if commands else _NO_COMMAND)


def fact_rows(facts: Mapping[str, object]) -> dict[str, list[str]]:
    return {name.replace("_", " "): _lines(fact) for name, fact in plain(facts).items() if fact or name == "seed"}


def _lines(fact: object) -> list[str]:
    if isinstance(fact, dict) and any(isinstance(part, dict) for part in fact.values()):
        return [f"{name}: {_text(part)}" for name, part in fact.items()]
    return [_text(fact)]


def _text(fact: object, is_inner: bool = False) -> str:
    if isinstance(fact, dict):
        parts = [f"{name} {_text(part, is_inner=True)}" for name, part in fact.items() if part not in (None, {}, [])]
    elif isinstance(fact, list):
        parts = [_text(part, is_inner=True) for part in fact]
    else:
        return cell_text(fact) if fact is None or isinstance(fact, bool) else str(fact)
    return f"({', '.join(parts)})" if is_inner else ", ".join(parts)


@dataclass(frozen=True, eq=False)
class Block:
    """A figure, a table, or several of those under one title."""

    title: str
    caption: str = ""
    draw: Callable[[], Figure] | None = None
    table: pd.DataFrame | None = None
    folded: bool = False  # detail that most readers skip
    parts: Sequence["Block"] = ()


@dataclass(frozen=True)
class Section:
    title: str
    lines: Sequence[str] = ()
    blocks: Sequence[Block] = ()


@dataclass(frozen=True)
class Chapter:
    title: str
    answer: Sentences
    lead: Block | None = None  # what shows the answer
    sections: Sequence[Section] = ()
    names: Labels = field(default_factory=Labels)
    record: Record = field(default_factory=Record)
    subtitle: str = ""

    @classmethod
    def of(cls, title: str, answer: Sentences, sections: Sequence[Section], names: Labels, record: Record) -> "Chapter":
        """The first open figure of the sections, or else their first open table, moves up to lead."""
        shown = [block for section in sections for block in section.blocks if not block.folded]
        lead = next((block for block in shown if block.draw), next(iter(shown), None))
        rest = [replace(part, blocks=[block for block in part.blocks if block is not lead]) for part in sections]
        return cls(title, answer, lead, [part for part in rest if part.lines or part.blocks], names, record)

    def named(self, title: str) -> "Chapter":
        """Under a user's title, such as a step's id. Its own still says what it is about."""
        return replace(self, title=title, subtitle=self.title if self.lead else "") if title else self

    def blocks(self) -> Iterator[Block]:
        if self.lead:
            yield self.lead
        for section in self.sections:
            yield from section.blocks


def table_blocks(tables: Mapping[str, pd.DataFrame]) -> list[Block]:
    return [Block(title, table=table) for title, table in tables.items()]


def folded(blocks: Iterable[Block]) -> list[Block]:
    return [replace(block, folded=True) for block in blocks]


def taken(tables: dict[str, pd.DataFrame], title: str, caption: str = "") -> list[Block]:
    """A table's block, if there is that table. It leaves `tables`, so that none is shown twice."""
    return [Block(title, caption, table=tables.pop(title))] if title in tables else []
