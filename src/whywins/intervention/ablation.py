"""Which of the differences between two settings of one method accounts for the gap between them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from whywins.base.errors import InputError
from whywins.experiment.lab import Lab
from whywins.experiment.tables import task_table
from whywins.intervention.ablation_result import QUALITY, TIME, Ablation, Difference, Shares
from whywins.intervention.scales import Losses, quality_losses, time_losses
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.problem.settings import setting_text
from whywins.results.dominance import Duel
from whywins.results.statistics import ALPHA, mean_interval, mean_test, ratio_interval, without_windfalls

Hybrid = frozenset[int]  # the differences on which it takes the first algorithm's side
MOST_INSTANCES = 400
LEAST_INSTANCES = 10
_MOST_ENUMERATED = 6  # differences; more are sampled
_ENOUGH_INSTANCES = 100  # every hybrid is run only if this many instances can still be afforded
_MOST_RUNS = 3
_LEAST_IN_A_REGION = 8
_RESIDUE = 1e-9  # of the gap; shares closer than this differ by rounding
_OVERLAP = 0.15  # how far the effects alone must add up beyond the gap, or short of it, for that to be said


def differences_between(a: Algorithm, b: Algorithm) -> list[str]:
    """Empty unless they are settings of one method."""
    if a.method != b.method or a.identity == b.identity:
        return []
    first, second = a.parameters, b.parameters
    return [name for name in first if first[name] != second[name]]


def require_differences(a: Algorithm, b: Algorithm) -> list[str]:
    if not (names := differences_between(a, b)):
        raise InputError(
            f"{a.name} and {b.name} are not two settings of one method, so there are no hybrids between them. "
            "Give one solver with different parameters, as in anneal:cooling=0.8 and anneal:cooling=0.99."
        )
    return names


@dataclass(frozen=True)
class _Plan:
    """The hybrids that each instance runs. They start with the two ends, and each difference added to either."""

    differences: int
    hybrids: list[list[Hybrid]]
    orders: list[list[int]] | None  # a sampled order of the differences for each instance, or None for every hybrid

    def contributions(self, losses: np.ndarray) -> np.ndarray:
        """Each difference's Shapley value on each instance: what it saves, from the second algorithm to the first."""
        values = np.zeros((len(losses), self.differences))
        for row, (hybrids, costs) in enumerate(zip(self.hybrids, losses, strict=True)):
            cost = dict(zip(hybrids, costs, strict=True))
            if self.orders is None:
                for hybrid in cost:
                    for added in set(range(self.differences)) - hybrid:
                        weight = 1 / (self.differences * math.comb(self.differences - 1, len(hybrid)))
                        values[row, added] += weight * (cost[hybrid] - cost[hybrid | {added}])
                continue
            for order in (self.orders[row], self.orders[row][::-1]):
                for added, (before, after) in zip(order, pairwise(_chain(order)), strict=True):
                    values[row, added] += (cost[before] - cost[after]) / 2
        return values

    def column(self, hybrid: Hybrid) -> int:
        return self.hybrids[0].index(hybrid)


def ablate_pair(
    lab: Lab,
    pair: Sequence[Algorithm],
    instances: Sequence[ProblemInstance],
    groups: np.ndarray,
    regions: Mapping[str, np.ndarray],
    allowance: float = math.inf,
) -> Ablation | None:
    """`regions` are masks over the instances. None if the `allowance` of runs is too small to say anything."""
    a, b = pair
    names = require_differences(a, b)
    rng = np.random.default_rng(lab.seed)
    every_hybrid = 2 ** len(names) - 2
    affords_every = len(names) <= _MOST_ENUMERATED and allowance >= every_hybrid * min(
        _ENOUGH_INSTANCES, len(instances)
    )
    is_enumerated = affords_every or every_hybrid <= _sampled_hybrids(len(names))
    runs_an_instance = every_hybrid if is_enumerated else _sampled_hybrids(len(names))
    count = (
        int(min(len(instances), MOST_INSTANCES, allowance / runs_an_instance)) if runs_an_instance else len(instances)
    )
    if count < min(LEAST_INSTANCES, len(instances)):
        return None
    rows = np.sort(rng.permutation(len(instances))[:count])
    if runs_an_instance:
        lab = lab.with_runs(int(min(allowance / (count * runs_an_instance), _MOST_RUNS, MOST_INSTANCES / count)))
    plan = _plan(len(names), count, is_enumerated, rng)
    variants = {hybrid: _hybrid(a, b, names, hybrid) for hybrid in {h for hybrids in plan.hybrids for h in hybrids}}
    columns = {
        str(column): [
            lab.task(variants[hybrids[column]] or b, instances[row])
            for hybrids, row in zip(plan.hybrids, rows, strict=True)
        ]
        for column in range(len(plan.hybrids[0]))
    }
    table = task_table(lab, columns)
    is_invalid = np.array([[variants[hybrid] is None for hybrid in hybrids] for hybrids in plan.hybrids])
    measures = {QUALITY: quality_losses(table), TIME: time_losses(table)}
    for losses in measures.values():  # settings that do not go together count as halfway between the two ends
        losses.values[:] = np.where(is_invalid, losses.values[:, :2].mean(axis=1, keepdims=True), losses.values)
    ends = Duel.of(table, str(plan.column(frozenset(range(len(names))))), str(plan.column(frozenset())))
    sharer = _Sharer(pair, names, plan, measures, _tested_gaps(ends), groups[rows], lab.domain.meanings)
    parts = {where: np.flatnonzero(mask[rows]) for where, mask in regions.items() if not mask.all()}
    parts = {where: inside for where, inside in parts.items() if len(inside) >= _LEAST_IN_A_REGION}
    return Ablation(
        a=a.name,
        b=b.name,
        overall=sharer.shares("all instances", np.arange(count), ALPHA),
        regions=[sharer.shares(where, inside, ALPHA / len(parts)) for where, inside in parts.items()],
        sampled=not is_enumerated,
        runs=lab.runs,
        invalid_hybrids=sum(variant is None for variant in variants.values()),
    )


def _tested_gaps(ends: Duel) -> dict[str, np.ndarray]:
    """The gaps that a comparison tests, free of scale and rounding, in the measures that can decide a win."""
    gaps = {QUALITY: ends.quality.fair_gaps, TIME: ends.time.fair_gaps}
    return {measure: gap for measure, gap in gaps.items() if ends.table.win_rule.win in (measure, "both")}


def _sampled_hybrids(differences: int) -> int:
    """Each difference added to either end, and the hybrids between along one order and its reverse."""
    return 2 * differences + 2 * max(differences - 3, 0)


def _chain(order: Sequence[int]) -> list[Hybrid]:
    return [frozenset(order[:length]) for length in range(len(order) + 1)]


def _plan(differences: int, instances: int, is_enumerated: bool, rng: np.random.Generator) -> _Plan:
    everything = frozenset(range(differences))
    singles = [frozenset([difference]) for difference in everything]
    fixed = list(dict.fromkeys([frozenset(), everything, *singles, *(everything - single for single in singles)]))
    if is_enumerated:
        between = [frozenset(c) for size in range(2, differences - 1) for c in combinations(range(differences), size)]
        return _Plan(differences, [fixed + between] * instances, None)
    orders = [rng.permutation(differences).tolist() for _ in range(instances)]
    return _Plan(differences, [fixed + _chain(order)[2:-2] + _chain(order[::-1])[2:-2] for order in orders], orders)


def _hybrid(a: Algorithm, b: Algorithm, names: list[str], hybrid: Hybrid) -> Algorithm | None:
    if len(hybrid) in (0, len(names)):
        return a if hybrid else b
    return b.variant({names[difference]: a.parameters[names[difference]] for difference in sorted(hybrid)})


def _is_clear(tested: np.ndarray, shared_out: np.ndarray, groups: np.ndarray, alpha: float) -> bool:
    """Whether the tested gaps show a lead, and the gap that would be shared out is on the same side."""
    tested = without_windfalls(tested)
    return mean_test(tested, groups) < alpha and tested.sum() * shared_out.sum() > 0


def _rivals(saved: np.ndarray, groups: np.ndarray) -> list[int]:
    """The differences, a column each, that are not shown to save less than the one that saves the most."""
    top, *others = np.argsort(-saved.mean(axis=0), kind="stable").tolist()
    residue = _RESIDUE * saved.sum(axis=1).mean()
    return [other for other in others if mean_interval(saved[:, top] - saved[:, other], groups=groups)[0] <= residue]


class _Sharer:
    def __init__(
        self,
        pair: Sequence[Algorithm],
        names: list[str],
        plan: _Plan,
        measures: dict[str, Losses],
        tested_gaps: dict[str, np.ndarray],
        groups: np.ndarray,
        meanings: Mapping[str, str],
    ) -> None:
        self.pair = pair
        self.names = names
        self.plan = plan
        self.measures = measures
        self.tested_gaps = tested_gaps
        self.groups = groups
        self.meanings = meanings
        self.contributions = {measure: plan.contributions(losses.values) for measure, losses in measures.items()}

    def shares(self, where: str, rows: np.ndarray, alpha: float) -> Shares:
        """The gap in quality if that is clear, and otherwise the gap in time."""
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        gaps = {measure: values[rows].sum(axis=1) for measure, values in self.contributions.items()}
        clear = [
            measure
            for measure, tested in self.tested_gaps.items()
            if _is_clear(tested[rows], gaps[measure], groups, alpha / len(self.tested_gaps))
        ]
        measure = (clear or list(self.tested_gaps))[0]
        sign = 1 if gaps[measure].mean() >= 0 else -1
        gap = sign * gaps[measure]
        saved = sign * self.contributions[measure][rows]
        alone = self._alone(measure, rows, sign)
        differences = [
            self._difference(place, sign, saved[:, place], alone[:, place], gap if clear else None, groups)
            for place in range(len(self.names))
        ]
        low, high = ratio_interval(alone.sum(axis=1), gap, groups=groups) if clear else (1.0, 1.0)
        return Shares(
            region=where,
            instances=len(rows),
            measure=measure,
            unit=self.measures[measure].unit,
            better=self.pair[sign < 0].name if clear else None,
            gap=float(gap.mean()),
            gap_interval=mean_interval(gap, groups=groups),
            differences=sorted(differences, key=lambda difference: -difference.change),
            stand_in=low > 1 + _OVERLAP and sum((difference.alone or 0) > _OVERLAP for difference in differences) > 1,
            need_each_other=high < 1 - _OVERLAP,
            rivals=[differences[place].setting for place in _rivals(saved, groups)] if clear else [],
        )

    def _alone(self, measure: str, rows: np.ndarray, sign: int) -> np.ndarray:
        """What each difference saves when it alone is changed in the worse algorithm."""
        losses = self.measures[measure].values[rows]
        worse = frozenset() if sign > 0 else frozenset(range(len(self.names)))
        changed = [self.plan.column(worse ^ {place}) for place in range(len(self.names))]
        return losses[:, [self.plan.column(worse)]] - losses[:, changed]

    def _difference(
        self, place: int, sign: int, saved: np.ndarray, alone: np.ndarray, gap: np.ndarray | None, groups: np.ndarray
    ) -> Difference:
        name = self.names[place]
        better, worse = self.pair[::sign]
        return Difference(
            setting=setting_text(name, better.parameters[name]),
            instead_of=setting_text(name, worse.parameters[name]),
            parameter=name,
            meaning=self.meanings.get(name),
            change=float(saved.mean()),
            share=None if gap is None else float(saved.sum() / gap.sum()),
            interval=None if gap is None else ratio_interval(saved, gap, groups=groups),
            alone=None if gap is None else float(alone.sum() / gap.sum()),
            alone_interval=None if gap is None else ratio_interval(alone, gap, groups=groups),
        )
