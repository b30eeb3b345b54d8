"""The chapters of experiments on an algorithm's design: ablation, components and redesign."""

from functools import partial

from whywins.base.account import CHANGE, TRUST, WHERE
from whywins.base.labels import Labels
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.components import ComponentEffects
from whywins.intervention.redesign import Redesign
from whywins.report import result_figures
from whywins.report.comparison_pages import comparison_chapter
from whywins.report.page import Block, Chapter, Section, folded, table_blocks
from whywins.report.record import Record, command
from whywins.results.caveats import caveats


def ablation_chapter(ablation: Ablation) -> Chapter:
    account = ablation.account()
    blocks = [*share_blocks(ablation, ablation.names), *folded(table_blocks(ablation.tables()))]
    return Chapter.of(
        title=f"{ablation.a} against {ablation.b}: which difference matters",
        answer=account.answer,
        sections=[Section(WHERE, account.details[WHERE], blocks), Section(TRUST, account.details[TRUST])],
        names=ablation.names,
        record=Record.of(ablation.provenance, command("ablate", (ablation.a, ablation.b), ablation.provenance)),
    )


def share_blocks(ablation: Ablation, names: Labels) -> list[Block]:
    caption = "From runs of the hybrids between the two, with 95% intervals."
    blocks = []
    for shares in ablation.featured():
        if shares.better and len(shares.differences) > 1:
            place = "" if shares is ablation.overall else f" where {shares.better} leads"
            region = "" if shares is ablation.overall else f" That is where {names.in_region(shares.region)}."
            draw = partial(result_figures.shares_of_gap, shares)
            blocks.append(Block(f"Which difference matters{place}", caption + region, draw))
    return blocks


def components_chapter(found: ComponentEffects) -> Chapter:
    return Chapter.of(
        title=f"What each component of {found.algorithm} does",
        answer={CHANGE: found.conclusions()},
        sections=[Section("Every effect", (), _component_blocks(found, found.names))],
        names=found.names,
        record=Record(),
    )


def _component_blocks(found: ComponentEffects, names: Labels) -> list[Block]:
    if not found.effects:
        return []
    caption = "Each setting against the algorithm's own, by region, changed alone. Intervals hold jointly."
    figure = Block(f"Components of {found.algorithm}", caption, partial(result_figures.component_effects, found, names))
    return [figure, *folded(table_blocks(found.tables()))]


def with_redesign(explained: Chapter, redesign: Redesign) -> Chapter:
    """An explanation whose section on what to change goes on to the redesign that came of it."""
    return explained


def redesign_chapter(redesign: Redesign) -> Chapter:
    comparison = redesign.comparison
    cautions = caveats(comparison.table, comparison.provenance)
    effects = [block for found in redesign.effects for block in _component_blocks(found, comparison.names)]
    return Chapter.of(
        title="A redesign",
        answer={CHANGE: [line for line in redesign.conclusions() if line not in cautions]},
        sections=[
            Section("On the held-out instances", (), [*comparison_chapter(comparison).blocks(), *folded(effects)]),
            Section(TRUST, cautions),
        ],
        names=comparison.names,
        record=Record.of(comparison.provenance),
    )
