"""A second test of each direct cause of the outcome, on the indicators' own scale.

Three levels leave part of a true cause's effect unexplained, and any indicator that is correlated with
it then looks like a cause as well. Here the other causes enter a logistic model at a finer grain,
and each group has an intercept of its own.
"""

from functools import cache

import numpy as np
from scipy.special import chdtrc

from whywins.causal.logistic import deviance_gain
from whywins.causal.sample import Sample

_ALPHA = 0.002  # strict, since the candidates and their cuts were chosen on the same data
_KNOTS = (0.0, 0.2, 0.4, 0.6, 0.8)


class Confirmation:
    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._terms = cache(self._terms_of)

    def confirmed(self, causes: list[int]) -> list[int]:
        """Drop the weakest cause until each one adds to the others.

        If PC has left none, because near copies hid each other, start from every variable instead.
        """
        kept = list(causes) or list(range(len(self.sample.levels) - 1))
        while kept:
            p_values = [self.p_value(cause, [other for other in kept if other != cause]) for cause in kept]
            if max(p_values) < _ALPHA:
                break
            kept.pop(int(np.argmax(p_values)))
        return kept

    def p_value(self, variable: int, given: list[int]) -> float:
        """The likelihood-ratio test of one variable, given others."""
        sample = self.sample
        blocks = [np.ones((1, len(sample))), *(self._terms(other, _KNOTS) for other in given)]
        if 1 < len(given) <= 3:
            blocks.append(_dummies(np.ravel_multi_index(tuple(sample.levels[given]), (8,) * len(given))))
        terms = np.vstack(blocks)
        added = self._terms(variable, _KNOTS[:1])
        outcome = sample.levels[-1]
        sides = np.unique(outcome[sample.known[variable]])
        gain = 0.0
        for side in sides[1:]:  # three outcomes make two nested yes-or-no questions
            rows = (outcome <= side) & sample.known[variable]
            groups = None if sample.groups is None else sample.groups[rows]
            gain += deviance_gain(terms[:, rows], added[:, rows], outcome[rows] == side, groups)
        return float(chdtrc(max(len(added) * (len(sides) - 1), 1), max(gain, 0.0)))

    def _terms_of(self, variable: int, knots: tuple[float, ...]) -> np.ndarray:
        values, dummies = self.sample.values[variable], _dummies(self.sample.levels[variable])
        distinct, place, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(distinct) <= len(dummies) + 1:
            return dummies
        rank = ((np.cumsum(counts) - counts / 2) / len(values))[place]
        return np.vstack([dummies, 4 * np.maximum(rank - np.array(knots)[:, None], 0)])


def _dummies(levels: np.ndarray) -> np.ndarray:
    return (levels == np.unique(levels)[1:, None]).astype(float)
