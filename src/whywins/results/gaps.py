"""The gap between two algorithms on each instance, on one scale: the measure's units, or a ratio."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whywins.results.dominance import PairedRuns
from whywins.results.pairs import QUALITY, TIME, Gap, Scale
from whywins.results.run_times import RunTimes, crashed
from whywins.results.samples import Contrast, Sample
from whywins.results.statistics import (
    ALPHA,
    Estimate,
    Interval,
    estimate_mean,
    estimate_means,
    mean_tests,
    with_outliers_capped,
)
from whywins.results.table import Measure, ResultsTable

MEASURE_ALPHA = ALPHA / 2  # quality and time are both tested, so each has half the level
_LEAST_SHARE = 0.05
_DIGITS = 9  # that survive a long sum of doubles
_RATIO_MARGIN = 2  # how much better a ratio must fit, since the measure's own units are easier to read


@dataclass(frozen=True, eq=False)
class Gaps:
    """The first algorithm's advantage on each instance. On a ratio scale it is the ratio's logarithm."""

    scale: Scale
    values: np.ndarray
    noise: np.ndarray  # the variance that seeds give each value, from how far two halves of the runs disagree
    counts: np.ndarray  # whether each is beyond the user's tolerance
    # Where runs timed out, the values lean towards their mean. These two rows are the gaps without that, and the
    # variance that the timeouts add to each. A gap is NaN there if neither algorithm finished.
    measured: np.ndarray | None = None

    @classmethod
    def of(cls, paired: PairedRuns, aspect: str) -> "Gaps":
        """In quality or in time, on the table's own scale if it has one."""
        scale = paired.table.scale
        if scale is None or scale.aspect != aspect:
            scale = choose_scale(paired, aspect)
        return cls.of_runs(paired, scale)

    @classmethod
    def of_runs(cls, paired: PairedRuns, scale: Scale) -> "Gaps":
        """Run times allow for timeouts. For those, the runs must be of a table's only two algorithms."""
        if scale.aspect == QUALITY:
            return cls.on(scale, paired.quality)
        if not paired.table.measure.is_runtime or paired.is_level_in_time:
            return cls.on(scale, paired.time)
        a, b = paired.table.algorithms
        times = RunTimes.of(paired.table).paired(a, b, paired.time.tolerance)
        gaps = cls.in_logs(scale, *times.expected_gaps())
        return replace(gaps, measured=np.array(times.measured_gaps())) if times.timed_out.any() else gaps

    @classmethod
    def in_logs(cls, scale: Scale, values: np.ndarray, noise: np.ndarray | None = None) -> "Gaps":
        return cls(
            scale, values.round(_DIGITS), np.zeros(len(values)) if noise is None else noise, np.ones(len(values), bool)
        )

    @classmethod
    def on(cls, scale: Scale, contrast: Contrast) -> "Gaps":
        (of_a, of_b), (halves_of_a, halves_of_b) = levels([contrast.a, contrast.b], scale)
        is_rounding = (replace(contrast, tolerance=None) if contrast.tolerance else contrast).is_negligible
        values = np.where(is_rounding, 0.0, np.nan_to_num(of_b - of_a))
        even, odd = np.where(is_rounding, 0.0, np.nan_to_num(halves_of_b - halves_of_a))
        runs = np.maximum(np.maximum(contrast.a.count, contrast.b.count), 1)
        noise = (even - odd) ** 2 * (runs // 2) * (runs - runs // 2) / runs**2
        return cls(scale, values.round(_digits(scale, contrast.size)), noise, ~contrast.is_negligible)

    def rows(self, chosen: np.ndarray) -> "Gaps":
        measured = None if self.measured is None else self.measured[:, chosen]
        return Gaps(self.scale, self.values[chosen], self.noise[chosen], self.counts[chosen], measured)

    def mean(self, groups: np.ndarray | None = None, tests: int = 1) -> Gap:
        """The interval and the p-value allow for the number of `tests` made beside this one."""
        return mean_gaps([self.scale], self.values[None], self.counts[None], groups, tests)[0]

    def variance_terms(self) -> np.ndarray:
        """Their mean is the reproducible variance: that of the gaps, less what the seeds add."""
        return _variance_terms(self.values, self.noise)

    def variance(self, groups: np.ndarray | None = None) -> Estimate:
        return estimate_mean(self.variance_terms(), groups)

    def vary(self) -> bool:
        """Whether the gap differs between instances by more than seed noise."""
        if not self.noise.any():
            return bool(np.ptp(self.values))
        return bool(exceed_noise(self.values[None], self.noise[None])[0])

    def differ(self, groups: np.ndarray | None = None) -> bool:
        """On average, or on more than a stray few instances."""
        is_widespread = np.mean((self.values != 0) & self.counts) >= _LEAST_SHARE
        return self.mean(groups).is_decisive or bool(is_widespread and self.vary())


def mean_gaps(
    scales: Sequence[Scale], gaps: np.ndarray, counts: np.ndarray, groups: np.ndarray | None, tests: int
) -> list[Gap]:
    """`Gaps.mean` of several pairs at once, with a row of `gaps` and of `counts` for each."""
    alpha = MEASURE_ALPHA / tests
    estimates = estimate_means(gaps, groups)
    capped = with_outliers_capped(gaps)
    p_values = mean_tests(capped, groups)
    lows, highs = estimates.intervals(alpha)
    capped_lows, capped_highs = estimate_means(capped, groups).intervals(alpha)
    # Capping moves the mean towards zero, so the nearer limit that it gives holds for the gaps as they are.
    lows = np.where(estimates.means > 0, capped_lows, lows)
    highs = np.where(estimates.means > 0, highs, capped_highs)
    # A few instances that agree exactly would give an interval of no width.
    intervals = widened_to_zero(lows, highs, p_values >= alpha)
    counted = gaps * counts
    is_tolerated = (counted != gaps).any(axis=1)
    if is_tolerated.any():
        is_tolerated &= (counted.sum(axis=1) * estimates.means <= 0) | (lead_tests(counted, groups) >= alpha)
    adjusted = np.minimum(tests * p_values, 1.0)
    columns = zip(scales, estimates.means.tolist(), intervals, adjusted.tolist(), is_tolerated.tolist(), strict=True)
    return [Gap(scale, mean, ends, p, is_tolerated=tolerated) for scale, mean, ends, p, tolerated in columns]


def widened_to_zero(lows: np.ndarray, highs: np.ndarray, where: np.ndarray) -> list[Interval]:
    lows = np.where(where, np.minimum(lows, 0.0), lows)
    highs = np.where(where, np.maximum(highs, 0.0), highs)
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def exceed_noise(gaps: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """For each row of gaps, whether they differ between instances by more than their noise."""
    # Each instance has the same say, so that a few noisy ones cannot hide the rest.
    terms = _variance_terms(gaps, noise)
    sizes = terms + 2 * noise
    agreement = estimate_means(np.divide(terms, sizes, out=np.zeros(terms.shape), where=sizes > 0))
    return (agreement.means > 0) & (agreement.p_values / 2 < ALPHA / 5) & (terms.sum(axis=1) > 0)


def _variance_terms(gaps: np.ndarray, noise: np.ndarray) -> np.ndarray:
    count = gaps.shape[-1]
    return (gaps - gaps.mean(axis=-1, keepdims=True)) ** 2 * count / max(count - 1, 1) - noise


def lead_test(gaps: np.ndarray, groups: np.ndarray | None) -> float:
    return float(lead_tests(gaps[None], groups)[0])


def lead_tests(gaps: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """For each row, the p-value of a mean gap of zero. One crash of the worse algorithm does not hide the lead."""
    return mean_tests(with_outliers_capped(gaps), groups)


def leading_gaps(paired: PairedRuns) -> Gaps:
    """Quality where it differs, and otherwise time. Of run times, only crashes count as quality here."""
    win = paired.table.win_rule.win
    if win != "both":
        return Gaps.of(paired, win)
    if paired.table.measure.is_runtime:
        return Gaps.of(paired, QUALITY if _crashes_differ(paired.table) else TIME)
    quality = Gaps.of(paired, QUALITY)
    if quality.differ():
        return quality
    time = Gaps.of(paired, TIME)
    return time if time.differ() else quality


def _crashes_differ(table: ResultsTable) -> bool:
    """The gaps in time allow for timeouts, but are blind to crashes."""
    first, second = table.means(crashed(table).astype(float)).to_numpy().T
    return lead_test(np.nan_to_num(second - first), None) < MEASURE_ALPHA


def choose_scale(paired: PairedRuns, aspect: str) -> Scale:
    return scale_for(paired.table.measure, aspect, np.column_stack([paired.a.cost.mean, paired.b.cost.mean]))


def scale_for(measure: Measure, aspect: str, costs: np.ndarray) -> Scale:
    """Time is always a ratio, and a rate of failures never is. `costs` has a column for each algorithm."""
    if aspect == TIME:
        return Scale(TIME, measure.name if measure.is_runtime else measure.time or "time", is_ratio=True)
    if measure.is_runtime:
        return Scale(QUALITY, "failure rate", is_ratio=False)
    return Scale(QUALITY, measure.label, suits_ratio(costs))


def suits_ratio(costs: np.ndarray) -> bool:
    """Box and Cox's likelihood, for no transform against the logarithm. `costs` has a row for each instance."""
    costs = costs[~np.isnan(costs).any(axis=1) & costs.any(axis=1)]  # where all are zero, either scale gives no gap
    if not costs.size or not costs.all() or has_both_signs(costs):
        return False
    logs = np.log(np.abs(costs))
    in_units = (costs / np.exp(logs.mean())).var(axis=1).mean()
    return bool(_RATIO_MARGIN * logs.var(axis=1).mean() < in_units)


def has_both_signs(costs: np.ndarray) -> bool:
    return bool((costs > 0).any() and (costs < 0).any())


def losses_on(scale: Scale, table: ResultsTable, rows: np.ndarray | None = None) -> np.ndarray:
    """A row for each instance, or each of those at `rows`, and a column for each algorithm. Less is better.

    They are for means over all these rows, since timeouts make them pseudo-values. An unknown time decides nothing.
    """
    rows = np.arange(len(table)) if rows is None else rows
    if table.measure.is_runtime and scale.aspect == TIME:
        return _log_slowdowns(table, rows)
    if table.measure.is_runtime:
        return table.means("failed").fillna(0.0).to_numpy()[rows]
    costs = table.costs.to_numpy() if scale.aspect == QUALITY else table.means("time").to_numpy()
    losses = on_scale(costs, scale)
    return np.where(np.isnan(losses).any(axis=1, keepdims=True), 0.0, losses).round(_digits(scale, costs))[rows]


def _log_slowdowns(table: ResultsTable, rows: np.ndarray) -> np.ndarray:
    """Against the algorithm that fails least, whose times say most about how hard each instance is."""
    times = RunTimes.of(table)
    reference = str(table.means("failed").iloc[rows].mean().idxmin())
    slowdowns = pd.DataFrame(
        {name: times.paired(reference, name).rows(rows).pseudo_values() for name in table.algorithms}
    )
    # A crash leaves no value. The others then stand for more instances, and their errors count for more.
    means = slowdowns.mean().fillna(0.0)
    deviations = (slowdowns - means).fillna(0.0) * len(rows) / slowdowns.count().clip(lower=1)
    return (means + deviations).to_numpy().round(_DIGITS)


def on_scale(costs: np.ndarray, scale: Scale) -> np.ndarray:
    """Costs whose differences are gaps. All that are to be compared must be given at once.

    A ratio counts a zero, and a stray cost beyond zero, as half the smallest size.
    """
    if not scale.is_ratio:
        return costs
    sign = -1.0 if (costs < 0).sum() > (costs > 0).sum() else 1.0  # a measure that is maximised has negative costs
    sizes = sign * costs
    least = sizes[sizes > 0].min() / 2 if (sizes > 0).any() else 1.0
    return sign * np.log(np.maximum(sizes, least))


def _digits(scale: Scale, costs: np.ndarray) -> int:
    """Those worth keeping. Rounding errors follow the size of the costs, and could pass for an effect of that size."""
    sizes = np.abs(costs[np.abs(costs) > 0])
    if scale.is_ratio or not len(sizes):
        return _DIGITS
    return max(_DIGITS - math.ceil(math.log10(np.median(sizes))), 0)


def levels(samples: Sequence[Sample], scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's cost on the scale: on each instance, and in each half of its runs."""
    scaled = on_scale(np.array([[sample.mean, *sample.halves] for sample in samples]), scale)
    wholes = scaled[:, 0]
    halves = scaled[:, 1:]
    if not scale.is_ratio:
        return wholes, halves
    # The logarithm of a mean of few runs is biased towards the noisier algorithm. Quenouille's jackknife mends that.
    return np.clip(2 * wholes - halves.mean(axis=1), halves.min(axis=1), halves.max(axis=1)), halves
