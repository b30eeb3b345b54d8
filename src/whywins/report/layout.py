"""The chapters that each kind of result makes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import singledispatch

from whywins.base.errors import InputError
from whywins.base.findings import WHO, Findings, counted
from whywins.causal.prediction import Predictions
from whywins.causal.redraws import Redraws
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.components import ComponentEffects
from whywins.intervention.explanation import Explanation, Verification
from whywins.intervention.redesign import Redesign
from whywins.intervention.survey import Survey
from whywins.report import commands
from whywins.report.comparison_pages import comparison_chapter, selection_chapter
from whywins.report.experiment_pages import ablation_chapter, components_chapter, redesign_chapter
from whywins.report.explanation_pages import model_chapter, verification_chapter
from whywins.report.page import Block, Chapter, Record, Section, table_blocks
from whywins.report.separation_pages import separation_chapter
from whywins.results.comparison import Comparison
from whywins.selection.selection import Selection
from whywins.separation.result import Separation


@singledispatch
def chapter(result: object) -> Chapter:
    """A problem registers its own kinds of result."""
    raise InputError(f"A {type(result).__name__} is not a result. Pass what a whywins function returned.")


@chapter.register
def _findings_chapter(result: Findings) -> Chapter:
    return plain_chapter("Results", result, [], Record())


def plain_chapter(title: str, result: Findings, figures: list[Block], record: Record) -> Chapter:
    return Chapter.of(
        title=title,
        answer={WHO: result.conclusions()},
        sections=[Section("In detail", (), [*figures, *table_blocks(result.tables())])],
        names=result.names,
        record=record,
    )


@chapter.register
def _redraws_chapter(redraws: Redraws) -> Chapter:
    asked = redraws.provenance
    call = commands.python_call("redraw", asked, size=asked.size, draws=len(redraws.draws), method=asked.method)
    return plain_chapter("The model on other draws of instances", redraws, [], Record.of(asked, call))


@chapter.register
def _predictions_chapter(predictions: Predictions) -> Chapter:
    """The table has each instance's sentence, so the answer only counts them."""
    winners = Counter(predictions.winners).most_common()
    tally = ", ".join(f"{winner} on {count:,}" for winner, count in winners)
    answer = [f"Of {counted(len(predictions), 'instance')}, the model predicts {tally}."]
    if unlike := sum(map(bool, predictions.outside_range)):
        answer.append(f"Do not rely on it for {unlike:,} of them: the model saw none like those.")
    table = predictions.frame.rename(columns=lambda name: name.replace("_", " "))
    return Chapter("Predicted winners", {WHO: answer}, Block("Predictions", table=table))


chapter.register(Explanation, model_chapter)
chapter.register(Verification, verification_chapter)
chapter.register(Comparison, comparison_chapter)
chapter.register(Selection, selection_chapter)
chapter.register(Ablation, ablation_chapter)
chapter.register(ComponentEffects, components_chapter)
chapter.register(Redesign, redesign_chapter)
chapter.register(Separation, separation_chapter)


def chapters(result: object, title: str = "") -> list[Chapter]:
    """`title` replaces the first chapter's own."""
    if not isinstance(result, Survey):
        return [chapter(result).named(title)]
    overview = comparison_chapter(result.comparison)
    answer = overview.answer | result.answer()
    record = Record.of(result.comparison.provenance, commands.for_survey(result))
    pairs = [replace(chapter(model), record=Record()) for model in result.models]  # the one command gives them all
    return [replace(overview, title="All algorithms", answer=answer, record=record).named(title), *pairs]


def blocks(result: object) -> Iterator[Block]:
    for part in chapters(result):
        yield from part.blocks()
