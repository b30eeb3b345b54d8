"""The parts of a page. A chapter opens with its answer and one figure, and its sections repeat neither."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
from matplotlib.figure import Figure

from whywins.base.account import Sentences
from whywins.base.labels import Labels
from whywins.report.record import Record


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
