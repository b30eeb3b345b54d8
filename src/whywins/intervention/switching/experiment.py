"""The experiment on switches: survey the situations, search among them, and confirm on fresh instances."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from whywins.base.parallel import in_parallel
from whywins.causal.rules import Rule
from whywins.experiment.lab import Lab
from whywins.experiment.measuring import surveyed_decisions
from whywins.experiment.tasks import CONFIRMATION_SEEDS, OverAllowance
from whywins.intervention import mechanisms
from whywins.intervention.ablation import differences_between
from whywins.intervention.ablation_result import Ablation, Difference
from whywins.intervention.mechanisms import Mechanism, Occurrence, Switch
from whywins.intervention.sharing import Split
from whywins.intervention.switching.arms import SURVEYED, ArmRunner, Ends, MixturesFail
from whywins.intervention.switching.confirming import Confirmer, arms_needed
from whywins.intervention.switching.locating import Locator
from whywins.intervention.switching.situations import Situations
from whywins.intervention.tuning.benchmark import Benchmark
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.problem.policy import Box, Policy
from whywins.problem.settings import setting_text
from whywins.results.dominance import PairedRuns
from whywins.results.gaps import Gaps
from whywins.results.pairs import Scale
from whywins.results.statistics import ALPHA, FEW_GROUPS, estimate_mean, estimate_ratio
from whywins.results.table import ResultsTable

_PROBES = 3  # runs that show whether a solver asks at all
_SEARCH_SHARE = 0.55
_SLOTS = 400  # of the search
_FRESH_SLOTS = (40, 400)
_AMPLE_ERROR = 0.025  # of a confirmed share
_LEAST_INSTANCES = 10
_NOTABLE_SHARE = 0.25  # of the lead, for a second parameter to be switched
_NEGLIGIBLE_SHARE = 0.1
_MOST_ERROR = 0.35  # of a trial in the search, for its finding nothing to mean something
_MOST_OVERLAP = 0.1
_MOST_CAUSES = 3
_SURVEYED_FOR_CAUSES = 80


@dataclass(frozen=True, eq=False, kw_only=True)
class ClearLead:
    """A clear lead on some instances, which a mechanism is to carry."""

    loser: Algorithm
    winner: Algorithm
    instances: Sequence[ProblemInstance]
    gaps: Gaps
    groups: np.ndarray
    region: str | None  # None for all the instances
    has_knobs: bool  # whether their knobs would make more instances of the same region


@dataclass(frozen=True, eq=False)
class CauseSample:
    """Instances on which the causes were set."""

    instances: Sequence[ProblemInstance]
    splits: Sequence[Split]


def clear_lead(
    pair: Sequence[Algorithm],
    instances: Sequence[ProblemInstance],
    table: ResultsTable,
    scale: Scale,
    rules: Sequence[Rule],
) -> ClearLead | None:
    """In the rule's region where it is clearest, if it does not show outside that. Otherwise on all the instances.

    Those that a search picked for who wins on them are no sample, and take no part.
    """
    drawn = np.flatnonzero([not instance.searched for instance in instances])
    if not len(drawn):
        return None
    if len(drawn) < len(table):
        table = table.rows(drawn)
        instances = [instances[row] for row in drawn.tolist()]
    gaps = Gaps.of_runs(PairedRuns.of_pair(table), scale)
    groups = table.groups.codes
    rows = np.ones(len(table), bool)
    gap = gaps.mean(groups)
    region = None
    for rule in rules:
        inside = rule.covers(table.features, len(table))
        if min(inside.sum(), (~inside).sum()) < _LEAST_INSTANCES:
            continue
        own, rest = (gaps.rows(part).mean(groups[part], len(rules)) for part in (inside, ~inside))
        shows_outside = rest.is_clear and rest.mean * own.mean > 0
        if own.is_clear and own.p_value < gap.p_value and not shows_outside:
            rows = inside
            gap = own
            region = rule
    if not gap.is_clear:
        return None
    winner, loser = pair if gap.mean > 0 else pair[::-1]
    chosen = list(compress(instances, rows))
    is_by_knobs = region is None or {condition.indicator for condition in region.conditions} <= set(table.knobs)
    return ClearLead(
        loser=loser,
        winner=winner,
        instances=chosen,
        gaps=gaps.rows(rows),
        groups=groups[rows],
        region=region.where if region else None,
        has_knobs=is_by_knobs and all(instance.knobs for instance in chosen),
    )


def asked_parameters(lab: Lab, algorithms: Sequence[Algorithm], instances: Sequence[ProblemInstance]) -> set[str]:
    probes = instances[:: math.ceil(len(instances) / _PROBES)]
    surveys = (surveyed_decisions(lab, algorithm, probes) for algorithm in algorithms)
    return {name for survey in surveys for decisions in survey for name in decisions}


def find_mechanisms(
    lab: Lab, lead: ClearLead, asked: set[str], ablation: Ablation | None, causes: CauseSample | None, allowance: int
) -> list[Switch]:
    """For the one or two differences in design that matter most, among those that the solver asks for."""
    ranking = _by_importance(lead, ablation)
    differences = {each.parameter: each for each in [*ranking[:1], *filter(_has_a_part, ranking[1:])]}
    names = list(differences) or differences_between(lead.winner, lead.loser)
    values = {name: (lead.loser.parameters[name], lead.winner.parameters[name]) for name in names}
    switchable = [name for name in names if name in asked and not any(isinstance(v, Policy) for v in values[name])]
    notable = [name for name in switchable[1:2] if name in differences and _is_notable(differences[name])]
    wanted = [*switchable[:1], *notable]
    chosen = wanted[: max(allowance // mechanisms.USUAL_RUNS, 1)]
    switches = [
        _switch(lab, lead, _ends(lead, name, differences.get(name)), causes, allowance // len(chosen))
        for name in chosen
    ]
    switches += [_untried(lab, lead, name, mechanisms.UNTESTED) for name in wanted[len(chosen) :]]
    first = names[0] if names else ""
    if lead.loser.codes and first not in asked and (differences or not switches):
        switches.append(_untried(lab, lead, first, mechanisms.UNASKED))
    return switches


def _by_importance(lead: ClearLead, ablation: Ablation | None) -> list[Difference]:
    parts = [ablation.overall, *ablation.regions] if ablation else []
    return next((part.differences for part in parts if part.better == lead.winner.name), [])


def _has_a_part(difference: Difference) -> bool:
    return difference.interval is not None and difference.interval[0] > 0


def _is_notable(difference: Difference) -> bool:
    return (difference.share or 0) >= _NOTABLE_SHARE


def _ends(lead: ClearLead, name: str, difference: Difference | None) -> Ends:
    """The other settings are the loser's, unless this one needs the winner's to show its worth."""
    if len(differences_between(lead.winner, lead.loser)) == 1:
        return Ends(name, lead.loser, lead.winner)
    having = lead.loser.variant({name: lead.winner.parameters[name]})
    without = lead.winner.variant({name: lead.loser.parameters[name]})
    needs_others = difference is not None and (difference.alone or 0) < (difference.share or 0) / 2
    if having and not (needs_others and without):
        return Ends(name, lead.loser, having)
    return Ends(name, without or lead.winner, lead.winner)


def _untried(lab: Lab, lead: ClearLead, name: str, verdict: str) -> Switch:
    return Switch(
        parameter=name,
        verdict=verdict,
        winner=lead.winner.name,
        loser=lead.loser.name,
        setting=setting_text(name, lead.winner.parameters[name]) if name else "",
        meaning=lab.domain.meanings.get(name),
        region=lead.region,
    )


def _switch(lab: Lab, lead: ClearLead, ends: Ends, causes: CauseSample | None, allowance: int) -> Switch:
    found = _untried(lab, lead, ends.parameter, mechanisms.UNTESTED)
    if (ends.without, ends.having) != (lead.loser, lead.winner):
        found = replace(found, within=lead.loser.name if ends.without is lead.loser else lead.winner.name)
    if allowance < mechanisms.LEAST_RUNS or not (_regenerates(lab, lead) or len(lead.instances) >= _LEAST_INSTANCES):
        return found
    assert lab.meter is not None
    try:
        with lab.meter.limited_to(lab.meter.spent + allowance):
            return _tested(lab, lead, ends, causes, allowance, found)
    except MixturesFail as failure:
        return replace(found, verdict=mechanisms.FAILS, failure=str(failure))


def _tested(lab: Lab, lead: ClearLead, ends: Ends, causes: CauseSample | None, allowance: int, found: Switch) -> Switch:
    assert lab.meter is not None
    rng = np.random.default_rng(lab.seed + CONFIRMATION_SEEDS)
    regenerates = _regenerates(lab, lead)
    names, groups = np.unique(lead.groups, return_inverse=True)
    groups = groups if len(names) >= FEW_GROUPS else np.arange(len(lead.instances))
    is_held_out = np.zeros(len(groups), bool) if regenerates else rng.permutation(groups.max() + 1)[groups] % 2 == 1

    runner, benchmark = _drawn(lab, lead, ~is_held_out, _SLOTS, rng)
    # The two ends meet different situations.
    situations = runner.situations([ends.without, ends.having], ends.parameter, benchmark)
    found = replace(found, variables=situations.variables)
    if not situations.cuts:
        return replace(found, verdict=mechanisms.NO_SITUATION)
    locator = Locator(runner, ends, situations, benchmark, rng)
    boxes = locator.search(int(_SEARCH_SHARE * allowance))
    if math.isinf(locator.error):
        return replace(found, verdict=mechanisms.UNDECIDED)

    left = int(lab.meter.left) - 2 * SURVEYED * len(boxes) - (_SURVEYED_FOR_CAUSES if causes else 0)
    ample = int(np.clip((locator.spread / _AMPLE_ERROR) ** 2, *_FRESH_SLOTS))
    slots = min(ample, left // arms_needed(boxes))
    fresh_lab = replace(lab, seed=lab.seed + CONFIRMATION_SEEDS)
    if regenerates:
        runner, benchmark = _regenerated(fresh_lab, lead, slots, rng)
        groups = np.arange(slots)
    else:
        runner, benchmark = _drawn(fresh_lab, lead, is_held_out, slots, rng)
        groups = groups[is_held_out]
    confirmer = Confirmer(runner, benchmark, groups, ends, [lead.loser, lead.winner], situations)
    confirmer.ways(())
    located = _confirmed(confirmer, boxes)
    runner.require_sound(ends)
    if located and causes:
        with suppress(OverAllowance):
            located = _with_occurrences(lab, ends, located, causes, rng)
    return _judged(
        replace(found, instances=len(np.unique(benchmark.rows)), mechanisms=located), confirmer, boxes, locator
    )


def _regenerates(lab: Lab, lead: ClearLead) -> bool:
    """A generator that ignores its `rng` gives the old instances again, which only fresh seeds make a new test."""
    if not (lab.domain.can_generate and lead.has_knobs):
        return False
    if not lead.loser.deterministic:
        return True
    return lab.domain.generate([lab.seed + CONFIRMATION_SEEDS, 0], lead.instances[0].knobs).key != lead.instances[0].key


def _drawn(
    lab: Lab, lead: ClearLead, chosen: np.ndarray, slots: int, rng: np.random.Generator
) -> tuple[ArmRunner, Benchmark]:
    """Instances on which the two differ more are drawn more often, and weights undo that."""
    gaps = lead.gaps.rows(chosen)
    sizes = np.sqrt(gaps.values**2 + gaps.noise)
    interest = 0.25 + sizes / (sizes.mean() or 1.0)
    repeats = 1 if lead.loser.deterministic else max(lab.runs, math.ceil(slots / len(interest)))
    instances = [lead.instances[row] for row in np.flatnonzero(chosen).tolist()]
    return ArmRunner(lab, lead.gaps.scale, instances, repeats), Benchmark.drawn(interest, repeats, slots, rng)


def _regenerated(lab: Lab, lead: ClearLead, count: int, rng: np.random.Generator) -> tuple[ArmRunner, Benchmark]:
    """New instances with the knobs of the old."""
    rows = rng.permutation(len(lead.instances))

    def make(number: int) -> ProblemInstance:
        instance = lab.domain.generate([lab.seed, number], lead.instances[rows[number % len(rows)]].knobs)
        instance.name = instance.group = instance.seed_key = f"fresh instance {number}"
        return instance

    instances = in_parallel(make, range(count), lab.jobs, "Making instances")
    return ArmRunner(lab, lead.gaps.scale, instances, 1), Benchmark.even(np.arange(count), 1)


def _confirmed(confirmer: Confirmer, boxes: Sequence[Box]) -> list[Mechanism]:
    found: list[Mechanism] = []
    for box in boxes:
        with suppress(OverAllowance):  # dropping several bounds in turn may take more runs than were kept
            found += filter(None, [confirmer.mechanism(box, len(boxes))])
    found.sort(key=lambda mechanism: -mechanism.share)
    inside = [confirmer.situations.inside(tuple(mechanism.conditions)) for mechanism in found]
    # A second set that overlaps the first may owe its share to that overlap.
    return [own for place, own in enumerate(found) if not place or inside[0][inside[place]].mean() < _MOST_OVERLAP]


def _judged(found: Switch, confirmer: Confirmer, boxes: Sequence[Box], locator: Locator) -> Switch:
    ways = confirmer.ways(())
    everywhere = confirmer.share(ways.gained)
    if math.isfinite(everywhere.error):
        found = replace(found, everywhere=everywhere.mean, everywhere_interval=everywhere.interval())
    if found.mechanisms:
        return replace(found, verdict=mechanisms.LOCATED)
    if everywhere.interval()[1] < _NEGLIGIBLE_SHARE and confirmer.ends_differ():
        return replace(found, verdict=mechanisms.OUTSIDE)
    if locator.is_uneven():
        return replace(found, verdict=mechanisms.UNEVEN)
    is_sure = locator.error <= _MOST_ERROR and estimate_mean(ways.gained, confirmer.groups).is_positive()
    with suppress(OverAllowance):
        is_sure = is_sure and all(map(confirmer.is_refuted, boxes))
    return replace(found, verdict=mechanisms.SPREAD if is_sure else mechanisms.UNDECIDED)


def _with_occurrences(
    lab: Lab, ends: Ends, located: Sequence[Mechanism], causes: CauseSample, rng: np.random.Generator
) -> list[Mechanism]:
    rows = rng.permutation(len(causes.instances))[:_SURVEYED_FOR_CAUSES]
    surveyed = surveyed_decisions(lab, ends.without, [causes.instances[row] for row in rows.tolist()])
    situations = Situations.of([own.get(ends.parameter) for own in surveyed])
    calls = np.bincount(situations.runs, situations.weights, len(rows))
    splits = [split.rows(rows) for split in causes.splits[:_MOST_CAUSES]]
    splits = [split for split in splits if min(calls[split.is_high].sum(), calls[~split.is_high].sum()) > 0]
    told = []
    for mechanism in located:
        met = np.bincount(
            situations.runs, situations.weights * situations.inside(tuple(mechanism.conditions)), len(rows)
        )
        occurrences = [_occurrence(split, met, calls, ALPHA / 2 / len(splits)) for split in splits]
        told.append(replace(mechanism, occurrences=occurrences))
    return told


def _occurrence(split: Split, met: np.ndarray, calls: np.ndarray, alpha: float) -> Occurrence:
    halves = (~split.is_high, split.is_high)
    low_share, high_share = (estimate_ratio(met[half], calls[half]) for half in halves)
    low_count, high_count = (estimate_mean(met[half]) for half in halves)
    return Occurrence(
        cause=split.variable.name,
        regions=(split.low, split.high),
        shares=(low_share.mean, high_share.mean),
        counts=(low_count.mean, high_count.mean),
        share_differs=high_share.minus(low_share).excludes_zero(alpha),
        count_differs=high_count.minus(low_count).excludes_zero(alpha),
    )
