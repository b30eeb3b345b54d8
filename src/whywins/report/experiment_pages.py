"""The chapters of experiments on an algorithm's design: ablation, components and redesign."""

from dataclasses import replace
from functools import partial

from whywins.base.findings import CHANGE, TRUST, WHERE, Sentences
from whywins.base.labels import Labels
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.components import ComponentEffect, ComponentEffects
from whywins.intervention.redesign import Redesign
from whywins.report import commands, redesign_text, result_figures
from whywins.report.comparison_pages import comparison_chapter
from whywins.report.page import Block, Chapter, Record, Section, folded, table_blocks, taken
from whywins.report.redesign_text import BASELINES, CHANGES

_MOST_SETTINGS = 12  # beyond these, a figure has only those with a clear effect


def ablation_chapter(ablation: Ablation) -> Chapter:
    account = ablation.account()
    blocks = [*share_blocks(ablation, ablation.names), *folded(table_blocks(ablation.tables()))]
    return Chapter.of(
        title=f"{ablation.a} against {ablation.b}: which difference matters",
        answer=account.answer,
        sections=[Section(WHERE, account.details[WHERE], blocks), Section(TRUST, account.details[TRUST])],
        names=ablation.names,
        record=_ablation_record(ablation),
    )


def share_blocks(ablation: Ablation, names: Labels) -> list[Block]:
    caption = "From runs of the hybrids between the two, with 95% intervals."
    blocks = []
    for shares in ablation.featured():
        if shares.better and shares.gap_interval and len(shares.differences) > 1:
            place = "" if shares is ablation.overall else f" where {shares.better} leads"
            region = "" if shares is ablation.overall else f" That is where {names.in_region(shares.region)}."
            draw = partial(result_figures.shares_of_gap, shares)
            blocks.append(Block(f"Which difference matters{place}", caption + region, draw))
    return blocks


def _ablation_record(ablation: Ablation) -> Record:
    if ablation.provenance is None:
        return Record()
    return Record.of(ablation.provenance, commands.for_ablation(ablation, ablation.provenance))


def components_chapter(found: ComponentEffects) -> Chapter:
    request = found.request
    return Chapter.of(
        title=f"What each component of {found.algorithm} does",
        answer={CHANGE: found.conclusions()},
        sections=[Section("Every effect", (), _component_blocks(found, found.names))],
        names=found.names,
        record=Record.of(request.model.provenance, commands.for_components(request)) if request else Record(),
    )


def _component_blocks(found: ComponentEffects, names: Labels) -> list[Block]:
    if not found.effects:
        return []
    caption = (
        "Each setting against the algorithm's own, changed alone. Intervals hold jointly, and a wide one runs off "
        "its axis."
    )
    drawn = _to_draw(found.effects)
    if len(drawn) < len(found.effects):
        caption += " Some regions, or settings with no clear effect, are only in the table."
    draw = partial(result_figures.component_effects, drawn, found.unit, names)
    return [Block(f"Components of {found.algorithm}", caption, draw), *folded(table_blocks(found.tables()))]


def _to_draw(effects: list[ComponentEffect]) -> list[ComponentEffect]:
    regions = list(dict.fromkeys(effect.region for effect in effects))[: result_figures.MOST_REGIONS]
    effects = [effect for effect in effects if effect.region in regions]
    clear = {effect.setting for effect in effects if effect.loss.clear or effect.log_time.clear}
    if not clear or len({effect.setting for effect in effects}) <= _MOST_SETTINGS:
        return effects
    return [effect for effect in effects if effect.setting in clear]


def redesign_chapter(redesign: Redesign) -> Chapter:
    comparison = redesign.comparison
    effects = [block for found in redesign.effects for block in _component_blocks(found, redesign.names)]
    own_pairs = [pair for pair in comparison.pairs if pair.a == redesign.algorithm.name]
    details = folded([*comparison_chapter(comparison, own_pairs).blocks(), *effects])
    return Chapter(
        title=f"{redesign.algorithm.name}, a redesign of {redesign.parent}",
        answer=_redesign_answer(redesign),
        lead=_baseline_block(redesign),
        sections=[
            Section(CHANGE, redesign_text.derivation(redesign), _change_blocks(redesign)),
            Section(TRUST, redesign_text.cautions(redesign), details),
        ],
        names=redesign.names,
        record=Record.of(comparison.provenance, commands.for_redesign(redesign)),
    )


def with_redesign(explained: Chapter, redesign: Redesign) -> Chapter:
    """An explanation that goes on, in its answer and its sections, to the redesign that came of it."""
    lines = redesign_text.derivation(redesign) + redesign_text.cautions(redesign)
    blocks = [_baseline_block(redesign), *_change_blocks(redesign)]
    sections = {section.title: section for section in explained.sections}
    trust = sections.pop(TRUST)
    earlier = sections.pop(CHANGE, Section(CHANGE))
    change = Section(CHANGE, [*lines, *earlier.lines], [*blocks, *earlier.blocks])
    return replace(
        explained,
        answer=explained.answer | _redesign_answer(redesign),
        sections=[*sections.values(), change, trust],
        record=Record(commands.for_redesign(redesign), explained.record.rows),
    )


def _redesign_answer(redesign: Redesign) -> Sentences:
    return {CHANGE: [redesign.verdict(), *redesign_text.rule(redesign)]}


def _baseline_block(redesign: Redesign) -> Block:
    caption = "Verdicts, counts and ratios are the redesign's, on common seeds. Any intervals allow for groups."
    return Block(BASELINES, caption, table=redesign.brief_tables()[BASELINES])


def _change_blocks(redesign: Redesign) -> list[Block]:
    blocks = []
    for shares in (found.overall for found in redesign.changes):
        if shares.better and len(shares.differences) > 1:
            caption = "From runs of the hybrids between the parent and the variant, with 95% intervals."
            named = replace(shares, better=redesign.parent if shares.better == redesign.parent else "the variant")
            title = f"Which change matters: {redesign.names.in_region(shares.region)}"
            blocks.append(Block(title, caption, partial(result_figures.shares_of_gap, named)))
    return blocks + folded(taken(redesign.brief_tables(), CHANGES, "Shapley values, and what each change gains alone."))
