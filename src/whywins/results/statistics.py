"""Intervals and paired tests.

`groups` gives each value's group. Groups are then the independent units, though each value keeps an equal weight.
Without it, or with one group, each value is a unit.

Functions that take `samples` do the same for each row at once, since a comparison may hold thousands of tests.

`predict` needs Wilson's interval and must start quickly. So that one is written out, and libraries are imported late.
"""

import gc
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

ALPHA = 0.05
FEW_GROUPS = 20  # with fewer, even a strong difference between groups seldom stands out from chance
Interval = tuple[float, float]
_RESAMPLES = 1000
_DRAWS_AT_ONCE = 200_000  # keeps the bootstrap's memory small
_MOST_EXACT_RANKS = 50  # beyond it, as in SciPy, Wilcoxon's statistic is taken to be normal
_OUTLIER = 3  # times the median size, beyond which a value adds more to the error than to the mean


def excludes_zero(interval: Interval) -> bool:
    low, high = interval
    return low > 0 or high < 0


@dataclass(frozen=True)
class Estimate:
    """A mean, its standard error, and the degrees of freedom of that error."""

    mean: float
    error: float
    freedom: float = math.inf

    def interval(self, alpha: float = ALPHA) -> Interval:
        half = critical_t(self.freedom, alpha) * self.error
        return self.mean - half, self.mean + half

    def minus(self, other: "Estimate") -> "Estimate":
        """For independent estimates, with the smaller of their degrees of freedom."""
        return Estimate(self.mean - other.mean, math.hypot(self.error, other.error), min(self.freedom, other.freedom))

    def excludes_zero(self, alpha: float = ALPHA) -> bool:
        return self.p_value < alpha

    def is_positive(self, alpha: float = ALPHA) -> bool:
        return self.p_positive < alpha

    @property
    def p_positive(self) -> float:
        """One-sided, against a mean of zero or less."""
        return self.p_value / 2 if self.mean > 0 else 1 - self.p_value / 2

    @property
    def p_value(self) -> float:
        """Two-sided, against a mean of zero."""
        return float(_t_tests(self.mean, self.error, self.freedom))


@dataclass(frozen=True, eq=False)
class Estimates:
    """An `Estimate` for each of several samples of the same units."""

    means: np.ndarray
    errors: np.ndarray
    freedom: float

    def __getitem__(self, sample: int) -> Estimate:
        return Estimate(float(self.means[sample]), float(self.errors[sample]), self.freedom)

    def intervals(self, alpha: float = ALPHA) -> tuple[np.ndarray, np.ndarray]:
        halves = critical_t(self.freedom, alpha) * self.errors
        return self.means - halves, self.means + halves

    @property
    def p_values(self) -> np.ndarray:
        return _t_tests(self.means, self.errors, self.freedom)


def critical_t(freedom: float, alpha: float = ALPHA) -> float:
    """Half the width of Student's interval, in standard errors."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - alpha / 2))


def critical_z(alpha: float = ALPHA) -> float:
    """Half the width of a normal interval, in standard errors."""
    return NormalDist().inv_cdf(1 - alpha / 2)


def _t_tests(means: np.ndarray | float, errors: np.ndarray | float, freedom: float) -> np.ndarray:
    from scipy.special import stdtr

    with np.errstate(all="ignore"):
        return np.where(errors == 0, means == 0, 2 * stdtr(freedom, -np.abs(means) / errors))


def count_units(size: int, groups: np.ndarray | None) -> int:
    """How many independent units `size` values amount to."""
    found = 1 if groups is None else len(np.unique(groups))
    return found if found > 1 else size


def estimate_mean(values: np.ndarray, groups: np.ndarray | None = None) -> Estimate:
    return estimate_means(values[None], groups)[0]


def estimate_means(samples: np.ndarray, groups: np.ndarray | None = None) -> Estimates:
    """The mean, with the error of a jackknife that leaves out one group at a time.

    With equal groups this is the t-test on group means. Unequal groups count as Kish's effective number.
    """
    count, size = samples.shape
    if size < 2:
        return Estimates(samples.sum(axis=1, dtype=float), np.full(count, math.inf), 1)
    means = samples.mean(axis=1)
    errors = samples.std(axis=1, ddof=1) / math.sqrt(size)
    if groups is None or count_units(size, groups) == size:
        return Estimates(means, errors, size - 1)
    codes = np.unique(groups, return_inverse=True)[1]
    jackknife = np.sqrt(_jackknife_variances(samples, codes))
    # A few groups may agree by luck, but they never know more than their instances would if independent.
    return Estimates(means, np.maximum(jackknife, errors), group_freedom(codes))


def estimate_weighted_mean(values: np.ndarray, weights: np.ndarray) -> Estimate:
    """Hájek's estimate, for independent values whose weights undo their unequal chances of being drawn."""
    if len(values) < 2:
        return Estimate(float(values.sum()), math.inf, 1)
    mean = float(np.average(values, weights=weights))
    influences = weights * (values - mean) / weights.mean()
    return replace(estimate_mean(influences), mean=mean)


def estimate_covariance(first: np.ndarray, second: np.ndarray, groups: np.ndarray | None = None) -> Estimate:
    return estimate_mean((first - first.mean()) * (second - second.mean()), groups)


def estimate_ratio(numerators: np.ndarray, denominators: np.ndarray, groups: np.ndarray | None = None) -> Estimate:
    """The ratio of two sums, with a jackknife's error. It is unknown unless the denominator is above zero."""
    total = denominators.sum()
    if total <= 0:
        return Estimate(math.nan, math.inf, 1)
    if (denominators >= total).any():
        return Estimate(float(numerators.sum() / total), math.inf, 1)
    return estimate_ratios(numerators[None], denominators[None], groups)[0]


def estimate_ratios(numerators: np.ndarray, denominators: np.ndarray, groups: np.ndarray | None = None) -> Estimates:
    """For samples whose denominators add up to more than zero."""
    totals = denominators.sum(axis=1, keepdims=True)
    ratios = numerators.sum(axis=1, keepdims=True) / totals
    rests = totals - denominators
    shifts = (numerators - ratios * denominators) / np.where(rests > 0, rests, np.inf)
    spread = estimate_means((shifts.shape[1] - 1) * shifts, groups)
    return Estimates(ratios[:, 0], np.where((rests <= 0).any(axis=1), np.inf, spread.errors), spread.freedom)


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """Independent estimates of one thing, weighted by their precision, with Satterthwaite's degrees of freedom."""
    means, errors, freedoms = np.array([(each.mean, each.error, each.freedom) for each in estimates]).T
    precisions = (errors.min() / errors) ** 2
    weights = precisions / precisions.sum()
    error = errors.min() / math.sqrt(precisions.sum())
    return Estimate(float(weights @ means), float(error), float(1 / (weights**2 / freedoms).sum()))


def jackknife_variance(values: np.ndarray, codes: np.ndarray) -> float:
    """Of the mean, from leaving out one group at a time. `codes` number the groups."""
    return float(_jackknife_variances(values[None], codes)[0])


def _jackknife_variances(samples: np.ndarray, codes: np.ndarray) -> np.ndarray:
    sizes = np.bincount(codes)
    count = np.count_nonzero(sizes)
    cells = len(sizes) * np.arange(len(samples))[:, None] + codes
    deviations = samples - samples.mean(axis=1, keepdims=True)
    shifts = np.bincount(cells.ravel(), deviations.ravel()).reshape(len(samples), -1) / (len(codes) - sizes)
    return (count - 1) / count * (shifts**2).sum(axis=1)


def weighted_group_size(codes: np.ndarray) -> float:
    """The size of the average instance's group."""
    return float((np.bincount(codes) ** 2).sum() / len(codes))


def group_freedom(codes: np.ndarray) -> float:
    """Degrees of freedom, from Kish's effective number of groups."""
    return max(len(codes) / weighted_group_size(codes) - 1, 1)


def share_interval(count: float, total: float, alpha: float = ALPHA) -> Interval:
    """Wilson's score interval."""
    if not total:
        return 0.0, 1.0
    z = critical_z(alpha)
    centre = (count + z * z / 2) / (total + z * z)
    half = z * math.sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def mean_interval(values: np.ndarray, alpha: float = ALPHA, groups: np.ndarray | None = None) -> Interval:
    """Student's interval for the mean."""
    return estimate_mean(values, groups).interval(alpha)


def mean_test(values: np.ndarray, groups: np.ndarray | None = None) -> float:
    return float(mean_tests(values[None], groups)[0])


def mean_tests(samples: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """The two-sided p-value of a mean of zero. It is never below the chance that all the signs agree."""
    all_agree = _binomial_tests(np.count_nonzero(samples, axis=1), 0)
    return np.maximum(estimate_means(samples, groups).p_values, all_agree)


def rank_shares(values: np.ndarray) -> np.ndarray:
    """The share of the values that lie below each, with those equal to it counted as half. Missing ones rank last."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[places] / len(places)


def with_outliers_capped(values: np.ndarray) -> np.ndarray:
    """One sample, or a row for each, with outliers on the side of its mean capped, if those were hiding the rest.

    One crash of the worse algorithm would swell the error of its mean gap. Capping only moves the mean towards zero.
    """
    side = np.sign(values.sum(axis=-1, keepdims=True))
    if not side.any():
        return values
    capped = side * np.minimum(side * values, _OUTLIER * _median_size(values))
    as_capped = side * capped.mean(axis=-1, keepdims=True) * values.std(axis=-1, keepdims=True)
    as_given = side * values.mean(axis=-1, keepdims=True) * capped.std(axis=-1, keepdims=True)
    return np.where(as_capped > as_given, capped, values)


def _median_size(values: np.ndarray) -> np.ndarray:
    """Of those that are not zero, along the last axis."""
    sizes = np.sort(np.abs(values), axis=-1)
    middle = values.shape[-1] - 1 - np.maximum(np.count_nonzero(values, axis=-1, keepdims=True) - 1, 0) / 2
    below, above = (np.take_along_axis(sizes, end(middle).astype(int), axis=-1) for end in (np.floor, np.ceil))
    return (below + above) / 2


def signs_interval(signs: np.ndarray, alpha: float = ALPHA, groups: np.ndarray | None = None) -> Interval:
    lows, highs = signs_intervals(signs[None], alpha, groups)
    return float(lows[0]), float(highs[0])


def signs_intervals(
    samples: np.ndarray, alpha: float = ALPHA, groups: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For the share of wins (1) less that of losses (-1), by Bonett and Price. It keeps a width when all agree."""
    total = samples.shape[1]
    up = ((samples > 0).sum(axis=1) + 1) / (total + 2)
    down = ((samples < 0).sum(axis=1) + 1) / (total + 2)
    half = critical_z(alpha) * np.sqrt((up + down - (up - down) ** 2) / (total + 2))
    lows = up - down - half
    highs = up - down + half
    if count_units(total, groups) < total:
        grouped_lows, grouped_highs = estimate_means(np.sign(samples), groups).intervals(alpha)
        lows = np.minimum(lows, grouped_lows)
        highs = np.maximum(highs, grouped_highs)
    return np.maximum(lows, -1.0), np.minimum(highs, 1.0)


def signs_tests(samples: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """The sign test, or the test over groups where that is less sure."""
    p_values = _binomial_tests((samples > 0).sum(axis=1), (samples < 0).sum(axis=1))
    if count_units(samples.shape[1], groups) == samples.shape[1]:
        return p_values
    return np.maximum(p_values, estimate_means(samples, groups).p_values)


def sign_test(wins: int, losses: int) -> float:
    return float(_binomial_tests(wins, losses))


def _binomial_tests(wins: np.ndarray | int, losses: np.ndarray | int) -> np.ndarray:
    from scipy.special import bdtr

    return np.minimum(2 * bdtr(np.minimum(wins, losses), wins + losses, 0.5), 1.0)


def signed_rank_tests(samples: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """Wilcoxon's test, or the test of the signed ranks over groups where that is less sure."""
    from scipy.stats import rankdata, wilcoxon

    counts = np.count_nonzero(samples, axis=1)
    sizes = np.sort(np.abs(samples), axis=1)
    # With ties, SciPy would try every pattern of signs in a small sample, which takes seconds.
    has_ties = ((sizes[:, 1:] == sizes[:, :-1]) & (sizes[:, 1:] > 0)).any(axis=1)
    is_exact = ~has_ties & (counts <= _MOST_EXACT_RANKS)
    p_values = np.ones(len(samples))
    if not is_exact.all():
        p_values[~is_exact] = wilcoxon(samples[~is_exact], method="approx", axis=1).pvalue
    for count in set(counts[is_exact].tolist()) - {0}:
        alike = is_exact & (counts == count)
        differing = samples[alike][samples[alike] != 0].reshape(-1, count)
        # SciPy sums the distribution anew for each sample, though few rank sums are possible.
        rank_sums = (rankdata(np.abs(differing), axis=1) * (differing > 0)).sum(axis=1)
        _, distinct, places = np.unique(rank_sums, return_index=True, return_inverse=True)
        p_values[alike] = wilcoxon(differing[distinct], method="exact", axis=1).pvalue[places]
    p_values = np.maximum(p_values, _binomial_tests(counts, 0))
    if count_units(samples.shape[1], groups) == samples.shape[1]:
        return p_values
    zeros = samples.shape[1] - counts[:, None]
    signed_ranks = np.sign(samples) * (rankdata(np.abs(samples), axis=1) - zeros)
    return np.maximum(p_values, estimate_means(signed_ranks, groups).p_values)


def holm(p_values: list[float]) -> list[float]:
    """Holm's step-down correction."""
    from statsmodels.stats.multitest import multipletests

    if len(p_values) < 2:
        return p_values
    gc.freeze()  # statsmodels forces a garbage collection, which would walk every loaded library
    try:
        return multipletests(p_values, method="holm")[1].tolist()
    finally:
        gc.unfreeze()


def ratio_interval(
    numerators: np.ndarray, denominators: np.ndarray, seed: int = 0, groups: np.ndarray | None = None
) -> Interval:
    """For the ratio of two sums: a paired bootstrap, widened to the interval over groups if there are any.

    A bootstrap of a few groups would be too narrow, so that interval comes from the linearised ratio.
    """
    from scipy.stats import bootstrap

    def ratio_of(rows: np.ndarray, axis: int = -1) -> np.ndarray:
        totals = denominators[rows].sum(axis=axis)
        return np.divide(numerators[rows].sum(axis=axis), totals, out=np.zeros(np.shape(totals)), where=totals != 0)

    everyone = np.arange(len(numerators))
    if len(everyone) < 2:
        return float(ratio_of(everyone)), float(ratio_of(everyone))
    low, high = bootstrap(
        [everyone],
        ratio_of,
        n_resamples=_RESAMPLES,
        batch=max(_DRAWS_AT_ONCE // len(everyone), 1),
        confidence_level=1 - ALPHA,
        method="percentile",
        random_state=np.random.default_rng(seed),
    ).confidence_interval
    if count_units(len(numerators), groups) < len(numerators) and denominators.sum():
        ratio = numerators.sum() / denominators.sum()
        influence = (numerators - ratio * denominators) / denominators.mean()
        grouped_low, grouped_high = mean_interval(ratio + influence, groups=groups)
        low = min(low, grouped_low)
        high = max(high, grouped_high)
    return float(low), float(high)


def clearly_positive(gains: np.ndarray, groups: np.ndarray | None = None) -> bool:
    """Whether the mean is more than one standard error above zero."""
    if count_units(len(gains), groups) == len(gains):
        return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))
    estimate = estimate_mean(gains, groups)
    return estimate.mean > estimate.error
