"""An explanation in words: a short opening, and then the detail."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from whywins.base.findings import (
    BUDGET,
    CHANGE,
    DIFFERENCE,
    EFFORT,
    HOW,
    TRUST,
    WHERE,
    WHO,
    WHY,
    Account,
    Sentences,
    counted,
)
from whywins.base.labels import Naming
from whywins.causal.model import EXPLAINED
from whywins.intervention.claims import EDIT, INCONCLUSIVE, Claim, Experiment
from whywins.intervention.explanation import Explanation
from whywins.intervention.laws import Scaling
from whywins.intervention.mechanisms import LOCATED, SPREAD
from whywins.report import (
    ablation_text,
    comparison_tables,
    comparison_text,
    experiment_text,
    law_text,
    mechanism_text,
    model_tables,
    model_text,
)
from whywins.report.experiment_text import EXPERIMENTS
from whywins.report.gap_text import in_words
from whywins.results.caveats import search_warning
from whywins.results.description import descriptive_tables
from whywins.results.pairs import QUALITY

MOST_WORDS = 120
UNEXPLAINED = "What is unexplained"
_OPENING_ORDER = (WHO, WHERE, WHY, DIFFERENCE, HOW, UNEXPLAINED)
_SECTIONS = {DIFFERENCE: CHANGE, UNEXPLAINED: WHY}  # for a sentence that the opening has no room for
_MOST_INTERACTIONS = 3
_ESSENTIAL, _MAIN, _FURTHER, _DETAIL = range(4)
_OPENING_RANKS = {LOCATED: _ESSENTIAL, SPREAD: _FURTHER}


@dataclass(frozen=True, eq=False)
class _Sentence:
    topic: str
    rank: int  # the opening takes the lowest first, and always has the essential ones
    words: str | Callable[[Naming], str]  # a function if it names indicators, which are introduced only once

    def text(self, names: Naming) -> str:
        return self.words if isinstance(self.words, str) else self.words(names)


def account(explanation: Explanation) -> Account:
    # Among sentences of one rank, the earlier here has the first claim on the opening's words.
    sentences = [*_why(explanation), *_where(explanation), *_who(explanation), *_differences(explanation)]
    sentences = [*_mechanisms(explanation), *sentences, *_laws(explanation)]
    is_little = explanation.experiment is not None and experiment_text.explains_little(explanation.experiment)
    is_searched = bool(explanation.provenance.searched)
    topics = list(dict.fromkeys([WHO] * is_searched + [UNEXPLAINED] * is_little + list(_OPENING_ORDER)))

    def opening_of(chosen: Sequence[_Sentence], names: Naming) -> Sentences:
        by_topic = {topic: [each for each in sentences if each in chosen and each.topic == topic] for topic in topics}
        return {topic: [each.text(names) for each in own] for topic, own in by_topic.items() if own}

    opening = [sentence for sentence in sentences if sentence.rank == _ESSENTIAL]
    for sentence in (each for rank in (_MAIN, _FURTHER) for each in sentences if each.rank == rank):
        longer = Account(opening_of([*opening, sentence], Naming(explanation.names)))
        if len(longer.paragraph.split()) <= MOST_WORDS:
            opening.append(sentence)
    names = Naming(explanation.names)
    answer = opening_of(opening, names)
    details: Sentences = {topic: [] for topic in (WHO, WHERE, WHY, HOW, CHANGE, EFFORT, BUDGET, TRUST)}
    for sentence in sentences:
        if sentence not in opening:
            details[_SECTIONS.get(sentence.topic, sentence.topic)].append(sentence.text(names))
    for topic, lines in _details(explanation, names).items():
        details[topic] += lines
    return Account(answer, details, is_prose=True)


def tables(explanation: Explanation) -> dict[str, pd.DataFrame]:
    found = {}
    if explanation.experiment:
        found[EXPERIMENTS] = experiment_text.claim_frame(explanation.claims, explanation.experiment.scale)
    if explanation.mechanisms:
        found |= mechanism_text.tables(explanation.switches)
    if explanation.scalings:
        found[law_text.LAWS] = law_text.law_frame(explanation.scalings)
    if explanation.ablation:
        found |= ablation_text.tables(explanation.ablation)
    if explanation.comparison:
        gaps = {comparison_tables.GAPS: comparison_tables.gap_frame([explanation.comparison])}
        found |= gaps if explanation.provenance.is_sample else descriptive_tables(gaps)
    return found | model_tables.tables(explanation.model)


def brief_titles(explanation: Explanation) -> list[str]:
    differences = [ablation_text.DIFFERENCES] if len(explanation.differences) > 1 else []
    return [EXPERIMENTS, *differences, mechanism_text.MECHANISMS, model_tables.RULES, model_tables.ACCURACY]


def _has_causes(explanation: Explanation) -> bool:
    return any(claim.is_cause for claim in explanation.claims)


def _who(explanation: Explanation) -> Iterator[_Sentence]:
    pair = explanation.comparison
    if warning := search_warning(explanation.provenance):
        counts = [comparison_text.count_sentence(pair)] if pair else []
        yield from (_Sentence(WHO, _ESSENTIAL, text) for text in (*warning, *counts))
        return
    if pair is None:
        texts = [*model_text.mean_gap(explanation.model), model_text.tally(explanation.model)]
        yield from (_Sentence(WHO, _ESSENTIAL, text) for text in texts)
        return
    is_of_quality = explanation.scale is None or explanation.scale.aspect == QUALITY
    is_told = pair.better_quality is not None and pair.wins_more in (None, pair.better_quality)
    first, *others = comparison_text.lead_sentences(pair)
    yield _Sentence(WHO, _ESSENTIAL, first)
    for text in others:
        yield _Sentence(WHO, _FURTHER if is_of_quality else _ESSENTIAL, text)
    yield _Sentence(
        WHO, _DETAIL if is_told and _has_causes(explanation) else _MAIN, comparison_text.tally_sentence(pair)
    )


def _where(explanation: Explanation) -> Iterator[_Sentence]:
    """Where the lead changes along a cause, or else is widest, and then the rules' strongest regions."""
    experiment = explanation.experiment
    pair = (explanation.a, explanation.b)
    causes = experiment.causes if experiment else []
    crossing = list(filter(experiment_text.changes_lead, causes))
    sentences = [
        partial(experiment_text.crossing_sentence, claim, experiment.scale, pair) for claim in crossing if experiment
    ]
    if experiment and causes and not crossing and experiment_text.has_clear_peak(causes[0]):
        sentences.append(partial(experiment_text.peak_sentence, causes[0], experiment.scale, pair))
    if experiment is None or experiment.varies:
        sentences += [
            partial(model_text.region_sentence, rule) for rule in model_text.strongest_rules(explanation.model)
        ]
    for place, words in enumerate(sentences):
        yield _Sentence(WHERE, _DETAIL if place and causes else _MAIN, words)


def _why(explanation: Explanation) -> Iterator[_Sentence]:
    experiment = explanation.experiment
    has_causes = _has_causes(explanation)
    was_analysed = experiment is not None and experiment.explained is not None
    if experiment and (text := experiment_text.explained_sentence(experiment, explanation.names)):
        yield _Sentence(UNEXPLAINED, _ESSENTIAL, text)
    if experiment and has_causes:
        yield from _causes(experiment, (explanation.a, explanation.b))
    elif not was_analysed and not explanation.provenance.searched:
        for text in model_text.why_unexplained(explanation.model):
            yield _Sentence(WHY, _MAIN, text)
        if explanation.status == EXPLAINED and explanation.comparison:
            yield _Sentence(UNEXPLAINED, _FURTHER, "No knob or edit was tested, so no cause is established.")
    if model_text.by_observation(explanation) or (explanation.status == EXPLAINED and experiment is None):
        yield _Sentence(WHY, _DETAIL if has_causes else _MAIN, partial(model_text.observed_causes, explanation))


def _causes(experiment: Experiment, pair: Sequence[str]) -> Iterator[_Sentence]:
    """The opening tells the largest cause, and the next if there is no third. It names the others."""
    first, *others = experiment.causes
    if first.acts_only_jointly:  # its sentence names its partners
        others = [claim for claim in others if not (claim.acts_only_jointly and claim.variable in first.acts_with)]

    def told(opening: str, claim: Claim) -> Callable[[Naming], str]:
        return lambda names: f"{opening}, {experiment_text.cause_clause(claim, experiment.scale, pair, names)}."

    yield _Sentence(WHY, _ESSENTIAL, told("By experiment", first))
    if len(others) == 1:
        yield _Sentence(
            WHY, _MAIN, told("Also" if others[0].kind == first.kind else experiment_text.basis(others[0]), others[0])
        )
    elif others:
        variables = [claim.variable for claim in others]
        yield _Sentence(WHY, _MAIN, lambda names: f"The other causes are {in_words(names.each(variables))}.")
        yield from (_Sentence(WHY, _DETAIL, told(experiment_text.basis(claim), claim)) for claim in others)


def _differences(explanation: Explanation) -> Iterator[_Sentence]:
    ablation = explanation.ablation
    if ablation is None or len(ablation.differences) < 2:
        return
    for shares in ablation.featured():
        yield _Sentence(DIFFERENCE, _FURTHER, partial(ablation_text.finding_sentence, shares))
    for place, interaction in enumerate(ablation.interactions[:_MOST_INTERACTIONS]):
        words = partial(ablation_text.interaction_sentence, interaction, ablation.overall.scale)
        yield _Sentence(DIFFERENCE, _DETAIL if place else _FURTHER, words)


def _mechanisms(explanation: Explanation) -> Iterator[_Sentence]:
    for place, switch in enumerate(explanation.switches):
        finding, *further = mechanism_text.sentences(switch)
        rank = _OPENING_RANKS.get(switch.verdict, _DETAIL)
        yield _Sentence(HOW, _DETAIL if place else rank, finding)
        yield from (_Sentence(HOW, _DETAIL, words) for words in further)


def _laws(explanation: Explanation) -> Iterator[_Sentence]:
    """The opening has only what the gap's own curve cannot tell: a crossing beyond it, and rates that differ."""
    for scaling in _telling_scalings(explanation):
        if any(growth.law.held for growth in scaling.growths):
            rank = _FURTHER if law_text.rates_differ(scaling) else _DETAIL
            yield _Sentence(WHY, rank, partial(law_text.law_sentence, scaling))
        for crossing in scaling.crossings:
            rank = _MAIN if crossing.at > scaling.reach else _DETAIL
            yield _Sentence(WHERE, rank, partial(law_text.crossing_sentence, scaling, crossing))


def _telling_scalings(explanation: Explanation) -> list[Scaling]:
    """Laws are of ratios. Where the gap is not one, they say nothing of it unless they tell the two apart."""
    if explanation.scale is None or explanation.scale.is_ratio:
        return explanation.scalings
    return list(filter(law_text.tells_apart, explanation.scalings))


def _details(explanation: Explanation, names: Naming) -> Sentences:
    model = explanation.model
    experiment = explanation.experiment
    is_sample = model.provenance.is_sample
    pair = explanation.comparison if is_sample else None
    why = [*_meanings(explanation), *(experiment_text.further_sentences(experiment, names) if experiment else [])]
    is_size_open = experiment is None or (experiment.varies and not experiment.causes)
    is_in_units = explanation.scale is None or not explanation.scale.is_ratio  # as the rules' gaps are
    where = model_text.gap_size(model, names) if is_size_open and is_in_units else []
    is_cut = model.provenance.budget is not None or model.provenance.seconds is not None
    races = [explanation.race] if explanation.race else []
    return {
        WHERE: where,
        WHY: [*why, *model_text.twins(explanation, names), *model_text.symptoms(model), *_edit_to_write(explanation)],
        CHANGE: ablation_text.asides(explanation.ablation) if explanation.ablation else [],
        EFFORT: list(filter(None, [comparison_text.effort_sentence(pair) if pair else None])),
        BUDGET: [*comparison_text.budget_sentences(races, explanation.budget_unit, is_cut), *model_text.budgets(model)],
        TRUST: [
            *_basis(explanation),
            *law_text.challenge_sentences(_telling_scalings(explanation), names),
            *filter(None, [comparison_text.noise_sentence(pair) if pair else None]),
            *(model_text.trust(model) if is_sample else []),
            *model.notes,
        ],
    }


def _meanings(explanation: Explanation) -> list[str]:
    """The opening has no room to define its causes."""
    names = explanation.names
    told = [claim.variable for claim in explanation.claims if claim.is_cause] or explanation.causes
    told += [bound.variable for mechanism in explanation.mechanisms for bound in mechanism.conditions]
    defined = [f"{names.of(name)} is {names.meaning(name)}" for name in dict.fromkeys(told) if names.meaning(name)]
    return [f"Here {'; '.join(defined)}."] if defined else []


def _edit_to_write(explanation: Explanation) -> list[str]:
    if (
        explanation.cost is None
        or explanation.scale is None
        or explanation.experiment
        or not explanation.provenance.knobs
        or explanation.provenance.searched
    ):
        return []
    part = explanation.editable[0] if explanation.editable else "size"
    return [
        "Nothing can be set on these instances. To test a property by experiment, give the problem an edit, such as "
        '`edits = {"factor": (0.5, 2.0, "log")}` with '
        f"`def edit(self, instance, rng, factor): return instance | {{{part!r}: instance[{part!r}] * factor}}`."
    ]


def _basis(explanation: Explanation) -> list[str]:
    lines = []
    experiment = explanation.experiment
    if experiment and experiment.instances:
        is_edited = any(claim.kind == EDIT for claim in experiment.claims)
        lines.append(
            f"The experiment measured the gap in {experiment.scale} on {counted(experiment.instances, 'instance')}."
            + (" Its shares are of the variation among edited copies." if is_edited else "")
        )
        if explanation.provenance.searched and is_edited:
            lines.append(
                "Its intervals come from drawing the edits at random, and cover copies of these instances only."
            )
    if explanation.provenance.searched and explanation.mechanisms:
        lines.append("The mechanism is of the instances that no search picked.")
    if cost := explanation.cost:
        is_open = experiment and experiment.varies and experiment.with_verdict(INCONCLUSIVE)
        advice = " Raise --max-runs, or use `whywins verify`, to settle more." if is_open else ""
        lines.append(
            f"The experiments took {counted(cost.runs, 'further run')}, of {cost.allowance:,} allowed.{advice}"
        )
    return lines
