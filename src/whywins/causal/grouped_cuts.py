"""The score test of every cut, in a model that gives each group its own chance of each outcome.

A cut through groups is judged mostly by the differences within them. A cut that only parts whole groups
is judged against the spread between groups, so its statistic cannot much exceed their number.
"""

import numpy as np

from whywins.base.kernel import kernel

_CODES = 256  # the last is for missing values
_BISECTIONS = 16


def grouped_limits(
    codes: np.ndarray, columns: np.ndarray, rows: np.ndarray, outcome: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """A chi-squared statistic for each column, side of the missing values, and cut. Empty without groups."""
    no_limits = np.empty((0, 2, _CODES))
    if groups is None:
        return no_limits
    _, own_groups, sizes = np.unique(groups[rows], return_inverse=True, return_counts=True)
    shares = np.bincount(outcome) / len(outcome)
    sides = np.flatnonzero(shares)
    if len(sizes) in (1, len(rows)) or len(sides) == 1:
        return no_limits
    if len(sides) == 2:
        return _score_tests(codes, columns, rows, (outcome == sides[0]).astype(float), own_groups)
    # Pearson's statistic is this weighted sum of each outcome's own.
    tests = [_score_tests(codes, columns, rows, (outcome == side).astype(float), own_groups) for side in sides]
    return np.tensordot(1 - shares[sides], tests, 1)


@kernel
def _between_variance(means: np.ndarray, sampling_variances: np.ndarray) -> float:
    """Paule and Mandel's estimate: the variance at which the groups' means scatter just as expected."""
    low = 0.0
    high = 1.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        weights = 1 / (middle + sampling_variances)
        centre = (weights * means).sum() / weights.sum()
        if (weights * (means - centre) ** 2).sum() > len(means) - 1:
            low = middle
        else:
            high = middle
    return high


@kernel
def _score_tests(
    codes: np.ndarray, columns: np.ndarray, rows: np.ndarray, hits: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    sizes = np.bincount(groups).astype(np.float64)
    means = np.bincount(groups, hits) / sizes
    squares = sizes * means * (1 - means)
    own_variances = squares / np.maximum(sizes - 1, 1)
    within = (squares.sum() + hits.var()) / (len(rows) - len(sizes) + 1)  # one made-up instance keeps it above 0
    weights = within / (sizes * _between_variance(means, within / sizes) + within)
    total_weight = (weights * sizes).sum()
    centre = (weights * sizes * means).sum() / total_weight
    residuals = hits - means[groups] + (weights * (means - centre))[groups]
    curvatures = (within * weights - own_variances) / sizes

    statistics = np.zeros((len(columns), 2, _CODES))
    next_in_bin = np.empty(len(rows), np.int64)
    for place, column in enumerate(columns):
        first_in_bin = np.full(_CODES, -1)
        for position, row in enumerate(rows):
            code = codes[column, row]
            next_in_bin[position] = first_in_bin[code]
            first_in_bin[code] = position
        for missing_low in range(2 if first_in_bin[_CODES - 1] >= 0 else 1):
            low_counts = np.zeros(len(sizes))
            score = spread = low_weight = 0.0
            for code in range(-missing_low, _CODES - 1):  # -1 is the bin of missing values
                position = first_in_bin[code]
                while position >= 0:
                    group = groups[position]
                    score += residuals[position]
                    spread += own_variances[group] + curvatures[group] * (2 * low_counts[group] + 1)
                    low_weight += weights[group]
                    low_counts[group] += 1
                    position = next_in_bin[position]
                variance = spread - within * low_weight**2 / total_weight
                if variance > 1e-9:
                    statistics[place, missing_low, code] = score**2 / variance
    return statistics
