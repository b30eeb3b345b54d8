"""The chapters that each kind of result makes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import singledispatch

from whywins.base.account import WHO
from whywins.base.errors import InputError
from whywins.base.findings import Findings
from whywins.causal.model import CausalModel
from whywins.causal.redraws import Redraws
from whywins.causal.survey import SCOPE, Survey
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.components import ComponentEffects
from whywins.intervention.redesign import Redesign
from whywins.intervention.verdicts import Verification
from whywins.report.comparison_pages import comparison_chapter, selection_chapter
from whywins.report.experiment_pages import ablation_chapter, components_chapter, redesign_chapter
from whywins.report.explanation_pages import model_chapter, verification_chapter
from whywins.report.page import Block, Chapter, Section, table_blocks
from whywins.report.record import Record
from whywins.results.comparison import Comparison
from whywins.selection.selection import Selection


@singledispatch
def chapter(result: object) -> Chapter:
    """A problem registers its own kinds of result."""
    raise InputError(f"A {type(result).__name__} is not a result. Pass what a whywins function returned.")


@chapter.register
def _findings_chapter(result: Findings) -> Chapter:
    return plain_chapter(result, [], Record())


def plain_chapter(result: Findings, figures: list[Block], record: Record) -> Chapter:
    return Chapter.of(
        title="Results",
        answer={WHO: result.conclusions()},
        sections=[Section("Tables", (), [*figures, *table_blocks(result.tables())])],
        names=result.names,
        record=record,
    )


@chapter.register
def _redraws_chapter(redraws: Redraws) -> Chapter:
    return plain_chapter(redraws, [], Record.of(redraws.provenance.to_dict()))


chapter.register(CausalModel, model_chapter)
chapter.register(Verification, verification_chapter)
chapter.register(Comparison, comparison_chapter)
chapter.register(Selection, selection_chapter)
chapter.register(Ablation, ablation_chapter)
chapter.register(ComponentEffects, components_chapter)
chapter.register(Redesign, redesign_chapter)


def chapters(result: object, title: str = "") -> list[Chapter]:
    """`title` replaces the first chapter's own."""
    if not isinstance(result, Survey):
        found = chapter(result)
        return [replace(found, title=title or found.title)]
    overview = comparison_chapter(result.comparison)
    answer = overview.answer | {WHO: [result.comparison.headline(), SCOPE]}
    return [replace(overview, title=title or "All algorithms", answer=answer), *map(chapter, result.models)]


def blocks(result: object) -> Iterator[Block]:
    for part in chapters(result):
        yield from part.blocks()
