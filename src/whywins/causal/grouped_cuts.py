"""The score test of every cut, in a model that gives each group its own chance of each outcome.

A cut through groups is judged mostly by the differences within them. A cut that only parts whole groups
is judged against the spread between groups, so its statistic cannot much exceed their number.
"""

from typing import NamedTuple

import numpy as np

from whywins.base.kernel import kernel
from whywins.causal.variables import SIDES

_BISECTIONS = 16
_LEAST_VARIANCE = 1e-9  # of a score; below it there is only rounding
# What an instance adds to its cut's score, to the variance of that score, and to the weight on the low side.
_OFFSET, _OWN_VARIANCE, _CURVATURE, _WEIGHT = range(4)
_TERMS = 4


class GroupModel(NamedTuple):
    """One region's instances. There is a test for each side that counts, and none where groups do not matter."""

    groups: np.ndarray  # each instance's, numbered from 0 without gaps
    sides: np.ndarray  # by test
    shares: np.ndarray  # by test: its weight in Pearson's statistic
    centring: np.ndarray  # by test: what estimating the overall mean takes from the variance
    terms: np.ndarray  # by test and group


@kernel
def group_model(outcome: np.ndarray, groups: np.ndarray) -> GroupModel:
    own_groups, counts = _count_by_group(outcome, groups)
    totals = np.zeros(SIDES)
    for side in outcome:
        totals[side] += 1
    sides = np.empty(SIDES, np.int64)
    present = 0
    for side in range(SIDES):
        sides[present] = side
        present += totals[side] > 0
    tests = SIDES if present == SIDES else present - 1  # of two sides, one tells all
    if len(counts) == 1 or len(counts) == len(outcome):
        tests = 0
    shares = np.ones(tests)
    centring = np.empty(tests)
    terms = np.empty((tests, len(counts), _TERMS))
    for test in range(tests):
        share = totals[sides[test]] / len(outcome)
        centring[test] = _fill_terms(counts, sides[test], share, len(outcome), terms[test])
        if tests > 1:
            shares[test] = 1 - share
    return GroupModel(own_groups, sides[:tests], shares, centring, terms)


@kernel
def score_tests(model: GroupModel, outcome: np.ndarray, order: np.ndarray, low_sizes: np.ndarray) -> np.ndarray:
    """A chi-squared statistic for each cut, which puts the first `low_sizes` instances of `order` on its low side."""
    low_counts = np.zeros(model.terms.shape[1])
    pairs = np.empty(len(order))  # how much each instance raises the square of its group's count
    for place, row in enumerate(order):
        group = np.uint64(model.groups[row])
        pairs[place] = 2 * low_counts[group] + 1
        low_counts[group] += 1
    statistics = np.zeros(len(low_sizes))
    running = np.empty((len(order), 3))
    for test, side in enumerate(model.sides):
        terms = model.terms[test]
        score = spread = low_weight = 0.0
        for place, row in enumerate(order):
            group = np.uint64(model.groups[row])
            score += (outcome[row] == side) + terms[group, _OFFSET]
            spread += terms[group, _OWN_VARIANCE] + terms[group, _CURVATURE] * pairs[place]
            low_weight += terms[group, _WEIGHT]
            running[place, 0] = score
            running[place, 1] = spread
            running[place, 2] = low_weight
        for cut, size in enumerate(low_sizes):
            last = np.uint64(size - 1)
            variance = running[last, 1] - model.centring[test] * running[last, 2] ** 2
            if variance > _LEAST_VARIANCE:
                statistics[cut] += model.shares[test] * running[last, 0] ** 2 / variance
    return statistics


@kernel
def _count_by_group(outcome: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The groups numbered afresh, and each one's count of each side, followed by its size."""
    numbers = np.full(groups.max() + 1, -1)
    own_groups = np.empty(len(groups), np.int64)
    found = 0
    for row, group in enumerate(groups):
        if numbers[group] < 0:
            numbers[group] = found
            found += 1
        own_groups[row] = numbers[group]
    counts = np.zeros((found, SIDES + 1))
    for row, group in enumerate(own_groups):
        counts[group, outcome[row]] += 1
        counts[group, SIDES] += 1
    return own_groups, counts


@kernel
def _fill_terms(counts: np.ndarray, side: int, share: float, total: int, terms: np.ndarray) -> float:
    """Fill in each group's terms for one side, and return that side's centring."""
    sizes = counts[:, SIDES]
    means = np.empty(len(counts))
    squares = share * (1 - share)  # one made-up instance keeps the variance above 0
    for group, size in enumerate(sizes):
        means[group] = counts[group, side] / size
        squares += size * means[group] * (1 - means[group])
    within = squares / (total - len(counts) + 1)
    between = _between_variance(means, sizes, within)
    total_weight = weighted_sum = 0.0
    for group, size in enumerate(sizes):
        terms[group, _WEIGHT] = within / (size * between + within)
        total_weight += terms[group, _WEIGHT] * size
        weighted_sum += terms[group, _WEIGHT] * size * means[group]
    centre = weighted_sum / total_weight
    for group, size in enumerate(sizes):
        mean = means[group]
        weight = terms[group, _WEIGHT]
        own_variance = size * mean * (1 - mean) / max(size - 1, 1)
        terms[group, _OFFSET] = weight * (mean - centre) - mean
        terms[group, _OWN_VARIANCE] = own_variance
        terms[group, _CURVATURE] = (within * weight - own_variance) / size
    return within / total_weight


@kernel
def _between_variance(means: np.ndarray, sizes: np.ndarray, within: float) -> float:
    """Paule and Mandel's estimate: the variance at which the groups' means scatter just as expected."""
    low = 0.0
    high = 1.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        total_weight = weighted_sum = weighted_squares = 0.0
        for group, mean in enumerate(means):
            weight = sizes[group] / (middle * sizes[group] + within)
            total_weight += weight
            weighted_sum += weight * mean
            weighted_squares += weight * mean**2
        if weighted_squares - weighted_sum**2 / total_weight > len(means) - 1:
            low = middle
        else:
            high = middle
    return high
