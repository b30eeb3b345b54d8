"""Which of the differences between two settings of one method accounts for the gap between them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from whywins.base.errors import InputError
from whywins.experiment.lab import Lab
from whywins.experiment.tables import task_table
from whywins.experiment.tasks import Task
from whywins.intervention.ablation_result import EVERYWHERE, Ablation
from whywins.intervention.hybrids import HybridPlan, algorithm_of, count_of_all, count_of_sampled
from whywins.intervention.sharing import Attribution, Split
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.results.dominance import PairedRuns
from whywins.results.folds import random_rows
from whywins.results.gaps import choose_scale, has_both_signs, losses_on
from whywins.results.pairs import QUALITY, TIME, Scale
from whywins.results.run_times import crashed
from whywins.results.statistics import ALPHA
from whywins.results.table import ResultsTable

MOST_INSTANCES = 400
LEAST_INSTANCES = 10
_MOST_ENUMERATED = 6  # differences; more are sampled
_ENOUGH_INSTANCES = 100  # every hybrid is run only if this many instances can still be afforded
_MOST_RUNS = 3
_LEAST_IN_A_REGION = 8


@dataclass(frozen=True, kw_only=True)
class _Size:
    is_enumerated: bool
    instances: int
    runs: int  # of each hybrid on each instance


def differences_between(a: Algorithm, b: Algorithm) -> list[str]:
    """Empty unless they are settings of one method."""
    if a.method != b.method or a.identity == b.identity:
        return []
    other = b.parameters
    return [name for name, value in a.parameters.items() if value != other[name]]


def require_differences(a: Algorithm, b: Algorithm) -> list[str]:
    if a.identity == b.identity:
        raise InputError(f"{a.name} and {b.name} have the same settings. Change a parameter of one of them.")
    if not (names := differences_between(a, b)):
        raise InputError(
            f"{a.name} and {b.name} are not two settings of one method, so there are no hybrids between them. "
            "Give one solver with different parameters, as in anneal:cooling=0.8 and anneal:cooling=0.99."
        )
    return names


def ablate_pair(
    lab: Lab,
    pair: Sequence[Algorithm],
    instances: Sequence[ProblemInstance],
    groups: np.ndarray,
    regions: Mapping[str, np.ndarray],
    allowance: float = math.inf,
    scale: Scale | None = None,
    splits: Sequence[Split] = (),
) -> Ablation | None:
    """`regions` are masks over the instances. None if the `allowance` of runs is too small to say anything.

    Without a `scale`, the gap is in quality where that is clear, and otherwise in time.
    """
    a, b = pair
    names = require_differences(a, b)
    size = _affordable_size(len(names), len(instances), lab.runs, allowance)
    if size is None:
        return None
    rng = np.random.default_rng(lab.seed)
    rows = random_rows(len(instances), size.instances, rng)
    if size.is_enumerated:
        plan = HybridPlan.enumerated(len(names), size.instances)
    else:
        plan = HybridPlan.sampled(len(names), size.instances, rng)
    variants = {hybrid: algorithm_of(hybrid, a, b, names) for hybrid in set(chain.from_iterable(plan.hybrids))}

    lab = lab.with_runs(size.runs)
    columns: dict[str, list[Task]] = defaultdict(list)
    for hybrids, row in zip(plan.hybrids, rows, strict=True):
        for column, hybrid in enumerate(hybrids):
            columns[str(column)].append(lab.task(variants[hybrid] or b, instances[row]))
    table = task_table(lab, columns)
    invalid = {hybrid for hybrid, variant in variants.items() if variant is None}
    is_unknown = np.array([[hybrid in invalid for hybrid in hybrids] for hybrids in plan.hybrids])
    breakdowns = table.means(crashed(table).astype(float) if table.measure.is_runtime else "failed").to_numpy() > 0
    broken = plan.breaking(breakdowns & ~is_unknown)
    is_unknown |= breakdowns & np.array([[hybrid in broken for hybrid in hybrids] for hybrids in plan.hybrids])
    ends = PairedRuns.of(table, str(plan.column(plan.first)), str(plan.column(plan.second)))
    aspects = [aspect for aspect in (QUALITY, TIME) if lab.win_rule.win in (aspect, "both")]
    scales = [scale] if scale else [choose_scale(ends, aspect) for aspect in aspects]
    if has_both_signs(table.costs.to_numpy()[~is_unknown]):
        scales = [replace(each, is_ratio=False) if each.aspect == QUALITY else each for each in scales]

    def losses(scale: Scale, inside: np.ndarray) -> np.ndarray:
        if scale.aspect == TIME and ends.is_level_in_time:  # any lead would be the clock's own error
            return np.zeros(is_unknown[inside].shape)
        return plan.imputed(losses_on(scale, table, inside), is_unknown[inside], inside)

    attribution = Attribution(
        pair=pair,
        names=names,
        plan=plan,
        scales=scales,
        losses=losses,
        groups=groups[rows],
        meanings=lab.domain.meanings,
    )

    parts = {where: np.flatnonzero(mask[rows]) for where, mask in regions.items() if not mask.all()}
    parts = {where: inside for where, inside in parts.items() if len(inside) >= _LEAST_IN_A_REGION}
    parts = {where: inside for where, inside in parts.items() if _has_medians(table, inside)}
    splits = [split.rows(rows) for split in splits]
    splits = [split for split in splits if all(_has_medians(table, half) for half in split.regions().values())]
    return Ablation(
        a=a.name,
        b=b.name,
        overall=attribution.shares(EVERYWHERE, np.arange(size.instances), ALPHA),
        regions=[attribution.shares(where, inside, ALPHA / len(parts)) for where, inside in parts.items()],
        sampled=not size.is_enumerated,
        runs=lab.runs,
        interactions=attribution.interactions(splits),
        invalid_hybrids=len(invalid | broken),
    )


def runs_of_hybrids(differences: int, instances: int, runs: int, allowance: float) -> int:
    """The most that `ablate_pair` makes."""
    if (size := _affordable_size(differences, instances, runs, allowance)) is None:
        return 0
    hybrids = count_of_all(differences) if size.is_enumerated else count_of_sampled(differences)
    return hybrids * size.instances * min(size.runs, runs)


def _affordable_size(differences: int, instances: int, runs: int, allowance: float) -> _Size | None:
    every_hybrid = count_of_all(differences)
    if not every_hybrid:  # the two ends have run already
        return _Size(is_enumerated=True, instances=instances, runs=runs)
    affords_every = differences <= _MOST_ENUMERATED and allowance >= every_hybrid * min(_ENOUGH_INSTANCES, instances)
    is_enumerated = affords_every or every_hybrid <= count_of_sampled(differences)
    hybrids = every_hybrid if is_enumerated else count_of_sampled(differences)
    count = int(min(instances, MOST_INSTANCES, allowance / hybrids))
    if count < min(LEAST_INSTANCES, instances):
        return None
    runs = int(min(allowance / (count * hybrids), _MOST_RUNS, MOST_INSTANCES / count))
    return _Size(is_enumerated=is_enumerated, instances=count, runs=runs)


def _has_medians(table: ResultsTable, rows: np.ndarray) -> bool:
    """Where most of a hybrid's runs time out, its loss is understated, and the region would seem to differ."""
    return not (table.measure.is_runtime and (table.means("failed").iloc[rows].mean() > 1 / 2).any())
