"""Empirical Bayes: learn how the true differences are spread over a table, and read each instance in that light.

Differences come as scores that are standard normal if they are noise. True means and scores share one grid.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

LARGEST_SCORE = 6.0  # beyond doubt
_STEP = 0.25
_SCORES = np.arange(-LARGEST_SCORE, LARGEST_SCORE + _STEP, _STEP)
_ZERO = len(_SCORES) // 2
_LIKELIHOOD = np.exp(-0.5 * (_SCORES[:, None] - _SCORES) ** 2)  # true mean by observed score
_LIKELIHOOD /= _LIKELIHOOD.sum(axis=1, keepdims=True)

# The candidate spreads: a bell about any centre or a tail to one side, each with some share of equal instances.
_BELL_WIDTHS = (0.2, 0.5, 1, 2, 4)
_SHORT_TAILS = (0.1, 0.25, 0.5)
_LONG_TAILS = (1, 2, 4, 10)
_PILES = (0, 0.2, 0.4, 0.6, 0.8)  # scores are capped, so these shares of a long tail pile up at the end
_EQUAL_SHARES = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97])
_MIXTURE_ODDS = 0.05  # against a table of equal and unequal instances, so that a small edge is not read as none

_GROUP_DEPARTURE = 0.1  # the prior chance that a group is wholly equal, and that it is wholly unequal
_EQUAL_AMONG_UNLIKE = 1 / 3  # that it is wholly equal, once groups are shown to differ in their edge
_UNLIKE_LEVEL = 0.01  # strict, since a false alarm relabels many instances at once


@dataclass(frozen=True, eq=False)
class Pooled:
    is_equal: np.ndarray  # whether the two are more likely equal than not
    likelier_side: np.ndarray  # if they are unequal: 1 for a, and -1 for b


def pool(scores: np.ndarray, groups: np.ndarray) -> Pooled:
    cells = np.rint(scores / _STEP).astype(int) + _ZERO
    prior = _fitted_prior(cells)
    unequal = _off_zero(prior)
    if_a_better = ((unequal * (_SCORES > 0)) @ _LIKELIHOOD)[cells]
    if_b_better = ((unequal * (_SCORES < 0)) @ _LIKELIHOOD)[cells]
    chance = _chance_of_equality(
        if_equal=_LIKELIHOOD[_ZERO, cells],
        if_unequal=if_a_better + if_b_better,
        share=prior[_ZERO],
        groups=groups,
        all_equal=_EQUAL_AMONG_UNLIKE if groups_differ(scores, groups) else min(prior[_ZERO], _GROUP_DEPARTURE),
    )
    return Pooled(is_equal=chance > 0.5, likelier_side=np.sign(if_a_better - if_b_better))


def groups_differ(scores: np.ndarray, groups: np.ndarray) -> bool:
    """By analysis of variance. If they do, an edge in some groups says little of the others."""
    codes = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(codes)
    if not 1 < len(sizes) < len(scores):
        return False
    means = np.bincount(codes, scores) / sizes
    between = sizes @ (means - scores.mean()) ** 2 / (len(sizes) - 1)
    within = max(((scores - means[codes]) ** 2).sum() / (len(scores) - len(sizes)), np.finfo(float).eps)
    return bool(special.fdtrc(len(sizes) - 1, len(scores) - len(sizes), between / within) < _UNLIKE_LEVEL)


def _fitted_prior(cells: np.ndarray) -> np.ndarray:
    """The candidates' mean, weighted by how well each fits the scores."""
    priors, log_odds = _candidate_priors()
    fit = np.log(priors @ _LIKELIHOOD) @ np.bincount(cells, minlength=len(_SCORES))
    return special.softmax(fit + log_odds) @ priors


def _chance_of_equality(
    if_equal: np.ndarray, if_unequal: np.ndarray, share: float, groups: np.ndarray, all_equal: float
) -> np.ndarray:
    """From the likelihoods of each score. A group has all its instances equal, or none, or the table's `share`."""
    all_equal = max(all_equal, float(np.finfo(float).tiny))
    odds = np.array([[all_equal], [_GROUP_DEPARTURE], [1 - all_equal - _GROUP_DEPARTURE]])
    shares = np.array([[1.0], [0.0], [share]])
    likelihoods = shares * if_equal + (1 - shares) * if_unequal
    by_group = np.array([np.bincount(groups, np.log(row)) for row in likelihoods])
    weights = special.softmax(by_group + np.log(odds), axis=0)
    return (weights[:, groups] * shares * if_equal / likelihoods).sum(axis=0)


@cache
def _candidate_priors() -> tuple[np.ndarray, np.ndarray]:
    """Ways in which true differences may be spread, a row each, and the log of their prior odds."""
    shapes = [_bell(centre, width) for centre in _SCORES[::2] for width in _BELL_WIDTHS]
    for side in (1, -1):
        shapes += [_tail(side, length, pile=0) for length in _SHORT_TAILS]
        shapes += [_tail(side, length, pile) for length in _LONG_TAILS for pile in _PILES]
    priors = np.concatenate([(1 - share) * np.array(shapes) + share * (_SCORES == 0) for share in _EQUAL_SHARES])
    odds = np.where(_EQUAL_SHARES > 0, _MIXTURE_ODDS / (len(_EQUAL_SHARES) - 1), 1.0)
    return priors, np.log(np.repeat(odds, len(shapes)))


def _bell(centre: float, width: float) -> np.ndarray:
    return _off_zero(np.exp(-0.5 * ((_SCORES - centre) / width) ** 2))


def _tail(side: int, length: float, pile: float) -> np.ndarray:
    falling = _off_zero(np.exp(-np.abs(_SCORES) / length) * (np.sign(_SCORES) == side))
    return (1 - pile) * falling + pile * (side * _SCORES == LARGEST_SCORE)


def _off_zero(weights: np.ndarray) -> np.ndarray:
    """A distribution in proportion to the weights, over the differences that are not zero."""
    weights = np.where(_SCORES == 0, 0.0, weights)
    return weights / weights.sum()
