"""A second test of each direct cause of the outcome, on the indicators' own scale.

Three levels leave part of a true cause's effect unexplained, and any indicator that is correlated with
it then looks like a cause as well. Here the other causes enter a logistic model at a finer grain,
and each group has an intercept of its own.
"""

from functools import cache, lru_cache

import numpy as np
from scipy.special import chdtrc

from whywins.causal.evidence import Levels
from whywins.causal.logistic import MixedLogistic, NestedFits, fit_nested
from whywins.results.statistics import rank_shares

_ALPHA = 0.002  # strict, since the candidates and their cuts were chosen on the same data
_KNOTS = (0.0, 0.2, 0.4, 0.6, 0.8)  # the ranks at which the effect of another cause may bend
_STRAIGHT = (0.0,)  # the variable under test gets one slope, which keeps the test's freedom small
_SLOPE_SCALE = 4  # spreads ranks about as widely as dummies, so that the ridge weighs on both alike
_DESIGNS_KEPT = 12  # subsamples mostly repeat the same few tests
_MOST_INTERACTING = 3  # causes whose combinations of levels each get a term; more would leave those empty


class Confirmation:
    """A subsample is given as a mask, `chosen`. Its fits start from those of the whole sample, which is quick."""

    def __init__(self, sample: Levels) -> None:
        self.sample = sample
        self._terms = cache(self._terms_of)
        self._design = lru_cache(_DESIGNS_KEPT)(self._design_of)
        self._fits = cache(self._fits_of)

    def confirmed(self, causes: list[int], chosen: np.ndarray | None = None) -> list[int]:
        """Drop the weakest cause until each one adds to the others.

        If PC has left none, because near copies hid each other, start from every variable instead.
        """
        kept = list(causes) or list(range(len(self.sample.levels) - 1))
        while kept:
            p_values = [self.p_value(cause, tuple(other for other in kept if other != cause), chosen) for cause in kept]
            if max(p_values) < _ALPHA:
                break
            kept.pop(int(np.argmax(p_values)))
        return kept

    def p_value(self, variable: int, given: tuple[int, ...], chosen: np.ndarray | None) -> float:
        """The likelihood-ratio test of one variable, given others."""
        fits = self._fits(variable, given)
        if chosen is not None:
            regressions = self._regressions(variable, given, chosen)
            fits = [whole.refitted(regression) for whole, regression in zip(fits, regressions, strict=True)]
        gain = sum(fit.gain for fit in fits)
        freedom = len(self._terms(variable, _STRAIGHT)) * len(fits)
        return float(chdtrc(max(freedom, 1), max(gain, 0.0)))

    def _fits_of(self, variable: int, given: tuple[int, ...]) -> list[NestedFits]:
        """On the whole sample, without the variable and with it."""
        added = len(self._terms(variable, _STRAIGHT))
        everyone = np.ones(len(self.sample), bool)
        return [fit_nested(regression, added) for regression in self._regressions(variable, given, everyone)]

    def _regressions(self, variable: int, given: tuple[int, ...], chosen: np.ndarray) -> list[MixedLogistic]:
        """Three outcomes make two nested yes-or-no questions."""
        sample = self.sample
        terms = self._design(variable, given)
        outcome = sample.levels[-1]
        known = sample.known[variable]
        regressions = []
        for side in np.flatnonzero(np.bincount(outcome[known]))[1:]:
            rows = np.flatnonzero(known & chosen & (outcome <= side))
            groups = None if sample.groups is None else sample.groups[rows]
            regressions.append(MixedLogistic(terms.take(rows, axis=0), outcome[rows] == side, groups))
        return regressions

    def _design_of(self, variable: int, given: tuple[int, ...]) -> np.ndarray:
        """A column for each term. Those of the variable under test come last."""
        sample = self.sample
        blocks = [np.ones((1, len(sample))), *(self._terms(other, _KNOTS) for other in given)]
        if 1 < len(given) <= _MOST_INTERACTING:
            levels = sample.levels[list(given)]
            blocks.append(_dummies(np.ravel_multi_index(tuple(levels), levels.max(axis=1) + 1)))
        return np.vstack([*blocks, self._terms(variable, _STRAIGHT)]).T.copy()

    def _terms_of(self, variable: int, knots: tuple[float, ...]) -> np.ndarray:
        values = self.sample.values[variable]
        dummies = _dummies(self.sample.levels[variable])
        if len(np.unique(values)) <= len(dummies) + 1:
            return dummies
        rank = rank_shares(values)
        return np.vstack([dummies, _SLOPE_SCALE * np.maximum(rank - np.array(knots)[:, None], 0)])


def _dummies(levels: np.ndarray) -> np.ndarray:
    return (levels == np.flatnonzero(np.bincount(levels))[1:, None]).astype(float)
