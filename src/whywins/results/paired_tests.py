"""Paired tests of two algorithms. All the pairs on the same instances are tested at once, as the rows of arrays."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from whywins.results import statistics
from whywins.results.dominance import PairedRuns
from whywins.results.effort import Efforts, unseen_gap
from whywins.results.gaps import MEASURE_ALPHA, Gaps, choose_scale, exceed_noise, lead_tests, mean_gaps, widened_to_zero
from whywins.results.pairs import QUALITY, TIME, Gap, Pair, Scale, StepSplit
from whywins.results.run_times import PairedTimes, RunTimes
from whywins.results.statistics import ALPHA, Interval, estimate_mean
from whywins.results.table import ResultsTable

_CELLS_AT_ONCE = 400_000  # pairs times instances, which bounds the memory
Fields = dict[str, Any]  # of a `Pair`, before its p-values allow for the others


@dataclass(frozen=True, eq=False)
class PairCase:
    """Two algorithms on all instances, or on those of a family or region."""

    a: str
    b: str
    group: str | None
    rows: np.ndarray
    paired: PairedRuns

    def favoured(self, advantage: Interval) -> str | None:
        """The side that an interval of a's advantage is wholly on."""
        low, high = advantage
        if low > 0:
            return self.a
        return self.b if high < 0 else None


class _Outcomes(NamedTuple):
    """What the tests read of each instance, as a's advantage. Of several pairs, each part has a row for each."""

    signs: np.ndarray
    observed_signs: np.ndarray  # with no allowance for noise
    on_quality: np.ndarray
    quality: np.ndarray
    quality_counts: np.ndarray
    time: np.ndarray
    time_counts: np.ndarray
    cost_noise: np.ndarray  # of the time where the measure is a run time, and otherwise of the quality
    advantage: np.ndarray  # in the measure's units, and 0 within the tolerance
    difference: np.ndarray  # a's value less b's
    failures_of_a: np.ndarray
    failures_of_b: np.ndarray


@dataclass(frozen=True, eq=False)
class _Record:
    """Two algorithms on all the instances of a table."""

    outcomes: np.ndarray  # the parts of `_Outcomes` by instances
    quality_scale: Scale
    time_scale: Scale
    times: PairedTimes | None  # of run times that differ

    @classmethod
    def of(cls, case: PairCase, run_times: RunTimes | None) -> "_Record":
        paired = case.paired
        quality = Gaps.of(paired, QUALITY)
        times = None
        if run_times and not paired.is_level_in_time:
            # The wins are held against the times as far as they were seen. The gap in time allows for the rest.
            times = run_times.paired(case.a, case.b, paired.time.tolerance)
            seen = np.nan_to_num(times.by_instance(times.capped_gaps))
            time = Gaps.in_logs(choose_scale(paired, TIME), seen, times.noise(times.capped_gaps))
        else:
            time = Gaps.of(paired, TIME)
        outcomes = _Outcomes(
            signs=paired.dominance.signs,
            observed_signs=paired.observed.signs,
            on_quality=paired.dominance.on_quality,
            quality=quality.values,
            quality_counts=quality.counts,
            time=time.values,
            time_counts=time.counts,
            cost_noise=time.noise if run_times else quality.noise,
            advantage=paired.cost.difference,
            difference=paired.table.values[case.a].to_numpy() - paired.table.values[case.b].to_numpy(),
            failures_of_a=paired.a.failures.mean,
            failures_of_b=paired.b.failures.mean,
        )
        return cls(np.array(outcomes, float), quality.scale, time.scale, times)


def tested_pairs(*listings: Sequence[PairCase]) -> list[list[Pair]]:
    """Test each case of each listing, allowing for the others in that listing. All the cases are of one table.

    Gaps and intervals get Bonferroni's correction, and the other p-values Holm's.
    """
    found = _tested_cases({case: len(listing) for listing in listings for case in listing})
    return [_after_holm([found[case] for case in listing]) for listing in listings]


def _after_holm(listing: Sequence[Fields]) -> list[Pair]:
    for key in ("p_value", "difference_p_value"):
        for fields, adjusted in zip(listing, statistics.holm([fields[key] for fields in listing]), strict=True):
            fields[key] = adjusted
    return [Pair(**fields) for fields in listing]


def _tested_cases(tests_beside: Mapping[PairCase, int]) -> dict[PairCase, Fields]:
    if not (cases := list(tests_beside)):
        return {}
    table = cases[0].paired.table
    run_times = RunTimes.of(table) if table.measure.is_runtime else None
    efforts = Efforts(table)
    found: dict[PairCase, Fields] = {}
    for portion in _portions(cases):
        one_for_each_pair = {case.paired: case for case in portion}
        records = {paired: _Record.of(case, run_times) for paired, case in one_for_each_pair.items()}
        batches = defaultdict(list)
        for case in portion:
            batches[case.rows.tobytes(), tests_beside[case]].append(case)
        for (_, tests), batch in batches.items():
            tested = _tested(batch, [records[case.paired] for case in batch], efforts, tests)
            found.update(zip(batch, tested, strict=True))
    return found


def _portions(cases: Sequence[PairCase]) -> Iterator[list[PairCase]]:
    """The cases of a few pairs at a time."""
    by_runs = defaultdict(list)
    for case in cases:
        by_runs[case.paired].append(case)
    by_pair = list(by_runs)
    size = max(_CELLS_AT_ONCE // len(by_pair[0].table), 1)
    for start in range(0, len(by_pair), size):
        yield [case for paired in by_pair[start : start + size] for case in by_runs[paired]]


def _tested(cases: Sequence[PairCase], records: Sequence[_Record], efforts: Efforts, tests: int) -> list[Fields]:
    """The cases are on the same instances."""
    table = cases[0].paired.table
    rows = cases[0].rows
    groups = table.groups.codes[rows]
    seen = _Outcomes(*np.stack([record.outcomes.take(rows, axis=1) for record in records], axis=1))
    cost = seen.time if table.measure.is_runtime else seen.quality
    ratios = efforts.ratios([(case.a, case.b) for case in cases], rows)
    columns = {
        "a": [case.a for case in cases],
        "b": [case.b for case in cases],
        "group": [case.group for case in cases],
        "quality": mean_gaps([own.quality_scale for own in records], seen.quality, seen.quality_counts, groups, tests),
        "time": mean_gaps([own.time_scale for own in records], seen.time, seen.time_counts, groups, tests),
        **_counts(seen),
        **_tests_of_wins(seen, table, groups, tests),
        **_tests_of_means(seen, cases, groups, tests),
        "failed": _tuples(seen.failures_of_a.mean(axis=1), seen.failures_of_b.mean(axis=1)),
        "differences_repeat": (seen.cost_noise.any(axis=1) & exceed_noise(cost, seen.cost_noise)).tolist(),
        "effort_ratio": [ratio for ratio, _ in ratios],
        "effort_interval": [interval for _, interval in ratios],
    }
    shared = {
        "units": statistics.count_units(len(rows), groups),
        "win": table.win_rule.win,
        "is_runtime": table.measure.is_runtime,
        "effort_unit": efforts.unit,
    }
    columns |= {key: [value] * len(cases) for key, value in shared.items()}
    found = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    for fields, case, record in zip(found, cases, records, strict=True):
        if case.paired.is_level_in_time:
            fields["time"] = unseen_gap(table, record.time_scale)
        elif record.times:
            times = record.times.rows(rows)
            fields["time"] = speed_up(times, record.time_scale, groups, tests)
            fields["steps"] = step_split(times, table.measure.time or "steps", groups, tests)
    return found


def _counts(seen: _Outcomes) -> dict[str, list[Any]]:
    on_quality = seen.on_quality > 0
    instances = {
        "wins": seen.signs > 0,
        "ties": seen.signs == 0,
        "losses": seen.signs < 0,
        "quality_wins": (seen.signs > 0) & on_quality,
        "time_wins": (seen.signs > 0) & ~on_quality,
        "quality_losses": (seen.signs < 0) & on_quality,
        "time_losses": (seen.signs < 0) & ~on_quality,
        "ahead": seen.advantage > 0,
        "behind": seen.advantage < 0,
    }
    return {key: are_counted.sum(axis=1).tolist() for key, are_counted in instances.items()}


def _tests_of_wins(seen: _Outcomes, table: ResultsTable, groups: np.ndarray, tests: int) -> dict[str, list[Any]]:
    alpha = ALPHA / tests
    # The clock's noise could name a leader by its timeouts or by its wins, so those two share the level.
    shares_level = table.measure.is_runtime & seen.quality.any(axis=1)
    p_values = np.minimum(np.where(shares_level, 2, 1) * _wins_tests(seen, groups), 1.0)
    at_half_level = statistics.signs_intervals(seen.signs, alpha / 2, groups)
    lows, highs = np.where(shares_level, at_half_level, statistics.signs_intervals(seen.signs, alpha, groups))
    can_be_lopsided = not (table.measure.is_runtime or table.win_rule.exact)
    return {
        "p_value": p_values.tolist(),
        "effect": seen.signs.mean(axis=1).tolist(),
        "effect_interval": widened_to_zero(lows, highs, p_values >= alpha),
        "lopsided": (can_be_lopsided & (p_values < ALPHA) & _are_lopsided(seen, groups)).tolist(),
    }


def _wins_tests(seen: _Outcomes, groups: np.ndarray) -> np.ndarray:
    """Labels that borrow from each other are not independent, so they may claim no more than the raw evidence."""
    p_values = statistics.signs_tests(seen.signs, groups)
    borrows = (seen.signs != seen.observed_signs).any(axis=1)
    if not borrows.any():
        return p_values
    evidence = (seen.observed_signs, seen.quality, seen.time)
    lead = seen.signs.sum(axis=1)
    agreeing = [np.where(values.sum(axis=1) * lead > 0, lead_tests(values, groups), 1.0) for values in evidence]
    return np.where(borrows, np.maximum(p_values, np.minimum(len(evidence) * np.min(agreeing, axis=0), 1.0)), p_values)


def _are_lopsided(seen: _Outcomes, groups: np.ndarray) -> np.ndarray:
    """Whether the lead in wins is one of quality, and the mean gap is zero and clearly short of the usual gap."""
    side = np.sign(seen.signs.sum(axis=1, keepdims=True))
    leads = side * seen.signs
    is_of_quality = (leads * seen.on_quality).sum(axis=1) > (leads * (1 - seen.on_quality)).sum(axis=1)
    gaps = side * seen.quality
    lows, highs = statistics.estimate_means(gaps, groups).intervals()
    return is_of_quality & (lows <= 0) & (highs < np.median(gaps, axis=1))


def _tests_of_means(seen: _Outcomes, cases: Sequence[PairCase], groups: np.ndarray, tests: int) -> dict[str, list[Any]]:
    alpha = MEASURE_ALPHA / tests
    differences = statistics.estimate_means(seen.difference, groups)
    beyond_tolerance = np.where(seen.advantage == 0, 0.0, seen.difference)
    advantages = _tuples(*statistics.estimate_means(seen.advantage, groups).intervals(alpha))
    plain = -cases[0].paired.table.measure.sign * differences.means
    return {
        "difference": differences.means.tolist(),
        "difference_interval": _tuples(*differences.intervals(alpha)),
        "difference_p_value": statistics.signed_rank_tests(beyond_tolerance, groups).tolist(),
        "better_mean": list(map(PairCase.favoured, cases, advantages)),
        "plain_leader": list(map(PairCase.favoured, cases, _tuples(plain, plain))),
    }


def _tuples(firsts: np.ndarray, seconds: np.ndarray) -> list[tuple[float, float]]:
    return list(zip(firsts.tolist(), seconds.tolist(), strict=True))


def speed_up(times: PairedTimes, scale: Scale, groups: np.ndarray, tests: int = 1) -> Gap:
    """The ratio of geometric mean times, as they would be with no limit.

    Who is faster never rests on the model: the times as far as they were seen must show it too.
    """
    capped = np.where(times.is_solved, times.by_instance(times.capped_gaps), np.nan)
    seen = _mean_gap(capped, scale, groups, tests)
    if times.lacks_median or not times.is_solved.any():
        low, high = seen.interval
        return replace(seen, interval=(low if low > 0 else -math.inf, high if high < 0 else math.inf), is_bound=True)
    if not times.timed_out.any():
        return seen
    fitted = _fitted_gap(times.pseudo_values(), scale, groups, tests)
    if seen.is_clear and seen.mean * fitted.mean > 0:
        return replace(fitted, p_value=max(fitted.p_value, seen.p_value))
    low, high = fitted.interval
    p_value = max(fitted.p_value, seen.p_value) if seen.mean * fitted.mean > 0 else 1.0
    return replace(fitted, interval=(min(low, 0.0), max(high, 0.0)), p_value=p_value)


def step_split(times: PairedTimes, name: str, groups: np.ndarray, tests: int = 1) -> StepSplit | None:
    """The cost of a step is measured where both finish, and the number of steps is the rest of the speed-up.

    None unless both count their steps, and more than a bound is known.
    """
    log_costs = times.log_times - times.log_steps
    costs = times.by_instance(log_costs[1] - log_costs[0])
    is_counted = ~np.isnan(costs)
    if is_counted.sum() < 2 or times.lacks_median:
        return None
    # As pseudo-values of every instance, so that the error of the rest allows for what the two parts share.
    mean_cost = costs[is_counted].mean()
    spread_costs = mean_cost + np.nan_to_num(costs - mean_cost) * np.count_nonzero(times.counts) / is_counted.sum()
    return StepSplit(
        count=_fitted_gap(times.pseudo_values() - spread_costs, Scale(TIME, name, is_ratio=True), groups, tests),
        cost=_fitted_gap(costs, Scale(TIME, "cost of a step", is_ratio=True), groups, tests),
    )


def _mean_gap(values: np.ndarray, scale: Scale, groups: np.ndarray, tests: int) -> Gap:
    """Of the instances whose value is known."""
    is_known = ~np.isnan(values)
    return Gaps.in_logs(scale, values[is_known]).mean(groups[is_known], tests)


def _fitted_gap(values: np.ndarray, scale: Scale, groups: np.ndarray, tests: int) -> Gap:
    """The same with no capping of outliers, which pseudo-values would not bear."""
    is_known = ~np.isnan(values)
    estimate = estimate_mean(Gaps.in_logs(scale, values[is_known]).values, groups[is_known])
    return Gap(scale, estimate.mean, estimate.interval(MEASURE_ALPHA / tests), min(tests * estimate.p_value, 1.0))
