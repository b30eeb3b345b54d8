"""Who leads at which budget, who wins at equal effort, and how soon each reaches a target."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from whywins.results.dominance import PairedRuns, Standing
from whywins.results.gaps import Gaps, scale_for
from whywins.results.horizons import Progress
from whywins.results.paired_tests import PairCase, tested_pairs
from whywins.results.pairs import QUALITY, Crossover, EqualEffort, Lead, Race, Target
from whywins.results.samples import Contrast, Sample
from whywins.results.statistics import ALPHA, mean_interval, sign_test, signs_interval, with_outliers_capped

_BUDGETS = 24  # on a log scale, from the first answers to the end of the longest run
_FINER_BUDGETS = 8  # added around each change of lead
_EARLIEST = 0.05  # the share of runs that may have an answer before the first budget
_MOST_UNKNOWN = 0.05  # the share of runs without a curve that may be cut, and so count as having no answer


def races(cases: Sequence[PairCase], progress: Mapping[str, Progress]) -> list[Race]:
    """Follow each case through the budgets, if either side has a curve to follow."""
    cases = [case for case in cases if not all(progress[name].answers_only_at_end for name in (case.a, case.b))]
    leads: list[list[Lead]] = [[] for _ in cases]
    for budget in _budget_grid(progress):
        samples = {name: own.sample_at(budget) for name, own in progress.items()}
        for case, found in zip(cases, leads, strict=True):
            found.append(_lead(case, budget, samples, progress, len(cases)))
    finished = []
    for case, found in zip(cases, leads, strict=True):
        for crossover in _crossovers(found):
            for budget in np.geomspace(*crossover.interval, _FINER_BUDGETS + 2)[1:-1]:
                samples = {name: progress[name].sample_at(budget) for name in (case.a, case.b)}
                found.append(_lead(case, budget, samples, progress, len(cases)))
        found.sort(key=lambda lead: lead.budget)
        targets = [_target(case, progress, kind) for kind in ("worse", "better")]
        finished.append(Race(case.a, case.b, case.group, leads=found, crossovers=_crossovers(found), targets=targets))
    return finished


def equal_efforts(cases: Sequence[PairCase], progress: Mapping[str, Progress]) -> list[EqualEffort | None]:
    """Match runs by number, and read both where the shorter ended. Time is then equal, and decides nothing.

    None where the runs to be cut have no curves.
    """
    table = cases[0].paired.table
    on_quality = replace(table, win_rule=replace(table.win_rule, win="quality"))
    levelled = []
    is_known = []
    for case in cases:
        a = _cut_to_match(progress[case.a], progress[case.b])
        b = _cut_to_match(progress[case.b], progress[case.a])
        levelled.append(PairCase(case.a, case.b, case.group, case.rows, PairedRuns(on_quality, a, b)))
        is_known.append(
            _can_be_cut(progress[case.a], progress[case.b]) and _can_be_cut(progress[case.b], progress[case.a])
        )
    (pairs,) = tested_pairs(levelled)
    return [
        EqualEffort(
            wins=pair.wins,
            ties=pair.ties,
            losses=pair.losses,
            p_value=pair.quality.p_value if pair.better_quality else pair.p_value,
            leader=pair.leader,
        )
        if known
        else None
        for pair, known in zip(pairs, is_known, strict=True)
    ]


def _matching_limits(own: Progress, other: Progress) -> np.ndarray:
    """What each run's partner spent. One that failed before its first answer sets no limit."""
    partners = other.runs.matching(own.runs.rows, own.runs.numbers)
    limits = other.spent.take(partners, mode="clip")
    return np.where(limits > 0, limits, np.inf)


def _can_be_cut(own: Progress, other: Progress) -> bool:
    if not own.answers_only_at_end:
        return True
    return bool((_matching_limits(own, other) < own.spent).mean() <= _MOST_UNKNOWN)


def _cut_to_match(own: Progress, other: Progress) -> Standing:
    failures = own.runs.sample((own.final_cost == own.no_answer_cost).astype(float))
    nothing = own.runs.sample(np.zeros(len(own.runs.rows)))
    return Standing(cost=own.sample_at(_matching_limits(own, other)), time=nothing, failures=failures)


def _budget_grid(progress: Mapping[str, Progress]) -> np.ndarray:
    """It starts once every algorithm has begun to answer: until then, a lead says only who reports first."""
    last = max(own.spent.max() for own in progress.values())
    firsts = [own.first_effort[own.first_effort >= 0] for own in progress.values()]
    first = max(np.quantile(efforts, _EARLIEST) for efforts in firsts if len(efforts))
    if first <= 0:
        effort = next(iter(progress.values())).effort
        first = effort.min(where=effort > 0, initial=last)
    return np.unique(np.geomspace(first, last, _BUDGETS))


def _lead(
    case: PairCase, budget: float, samples: Mapping[str, Sample], progress: Mapping[str, Progress], cases: int
) -> Lead:
    """A lead needs a mean gap that holds jointly over all budgets and cases, and more instances on its side."""
    table = case.paired.table
    groups = table.groups.codes[case.rows]
    contrast = Contrast(samples[case.a], samples[case.b], table.win_rule.tolerance)
    is_known = _known_at(progress[case.a], budget) & _known_at(progress[case.b], budget)
    signs = np.where(is_known, np.sign(contrast.difference), 0)[case.rows]
    scale = scale_for(table.measure, QUALITY, np.column_stack([contrast.a.mean, contrast.b.mean]))
    gaps = with_outliers_capped(np.where(is_known, Gaps.on(scale, contrast).values, 0)[case.rows])
    low, high = mean_interval(gaps, ALPHA / (_BUDGETS * cases), groups)
    leader = None
    if sign_test(int((signs > 0).sum()), int((signs < 0).sum())) < ALPHA:
        leader = case.favoured((min(low, signs.sum()), max(high, signs.sum())))
    best = np.minimum(case.paired.a.cost.mean, case.paired.b.cost.mean)[case.rows]
    distances = (_distance(contrast.a.mean[case.rows], best), _distance(contrast.b.mean[case.rows], best))
    return Lead(
        budget=float(budget),
        net_share=float(signs.mean()),
        interval=signs_interval(signs, groups=groups),
        leader=leader,
        distances=distances,
    )


def _known_at(own: Progress, budget: float) -> np.ndarray:
    """For each instance."""
    if not own.answers_only_at_end:
        return np.ones(own.runs.instances, bool)
    return np.bincount(own.runs.rows, budget < own.spent, own.runs.instances) == 0


def _distance(costs: np.ndarray, best: np.ndarray) -> float:
    size = np.maximum(np.abs(costs), np.abs(best))
    return float(np.mean((costs - best) / np.where(size > 0, size, 1.0)))


def _crossovers(leads: Sequence[Lead]) -> list[Crossover]:
    clear = [place for place, lead in enumerate(leads) if lead.leader]
    crossovers = []
    for old, new in pairwise(clear):
        if leads[old].leader != leads[new].leader:
            between = leads[old : new + 1]
            towards_new = np.sign(leads[new].net_share) * np.array([lead.net_share for lead in between])
            log_budgets = np.log([lead.budget for lead in between])
            budget = float(np.exp(np.interp(0.0, np.sort(towards_new), log_budgets)))
            crossovers.append(Crossover(budget, (leads[old].budget, leads[new].budget), leads[new].leader))
    return crossovers


def _target(case: PairCase, progress: Mapping[str, Progress], kind: str) -> Target:
    cost = case.paired.cost
    choose = np.maximum if kind == "worse" else np.minimum
    targets = choose(cost.a.mean, cost.b.mean) + cost.allowance
    reached_a, effort_a = _expected_effort(progress[case.a], targets, case.rows)
    reached_b, effort_b = _expected_effort(progress[case.b], targets, case.rows)
    both = (effort_a > 0) & (effort_b > 0)
    if not both.any():
        unknown = (np.nan, np.nan)
        return Target(kind, (reached_a, reached_b), effort=unknown, ratio=np.nan, ratio_interval=unknown)
    log_ratios = np.log(effort_a[both] / effort_b[both])
    with np.errstate(over="ignore"):
        low, high = np.exp(mean_interval(log_ratios, groups=case.paired.table.groups.codes[case.rows][both]))
    return Target(
        target=kind,
        reached=(reached_a, reached_b),
        effort=(float(np.median(effort_a[both])), float(np.median(effort_b[both]))),
        ratio=float(np.exp(log_ratios.mean())),
        ratio_interval=(float(low), float(high)),
    )


def _expected_effort(own: Progress, targets: np.ndarray, rows: np.ndarray) -> tuple[float, np.ndarray]:
    """The share of runs that reach the target, and each instance's effort of all runs for each that does."""
    needed = own.effort_to(targets)
    reached = ~np.isnan(needed)
    successes = np.bincount(own.runs.rows, reached, own.runs.instances)[rows]
    effort = np.bincount(own.runs.rows, np.where(reached, needed, own.spent), own.runs.instances)[rows]
    return float(successes.sum() / own.runs.counts[rows].sum()), effort / np.where(successes > 0, successes, np.nan)
