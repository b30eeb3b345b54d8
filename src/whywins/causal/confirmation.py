"""A second test of each direct cause of the outcome, on the indicators' own scale.

Three levels leave part of a true cause's effect unexplained, and any indicator that is correlated with
it then looks like a cause as well. Here the other causes enter a logistic model at a finer grain,
and each group has an intercept of its own.
"""

from functools import cache

import numpy as np
from scipy.special import chdtrc

from whywins.causal.logistic import LogisticFit, Regression, fit_from, fit_nested
from whywins.causal.sample import Sample

_ALPHA = 0.002  # strict, since the candidates and their cuts were chosen on the same data
_KNOTS = (0.0, 0.2, 0.4, 0.6, 0.8)


class Confirmation:
    """A subsample is given as a mask, `chosen`. Its fits start from those of the whole sample, which is quick."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._terms = cache(self._terms_of)
        self._fits = cache(self._fits_of)
        self._by_group = np.arange(len(sample)) if sample.groups is None else np.argsort(sample.groups, kind="stable")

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
            fits = [
                (fit_from(without, regression), fit_from(with_it, regression))
                for (without, with_it), regression in zip(fits, self._regressions(variable, given, chosen), strict=True)
            ]
        gain = sum(without.deviance - with_it.deviance for without, with_it in fits)
        freedom = len(self._terms(variable, _KNOTS[:1])) * len(fits)
        return float(chdtrc(max(freedom, 1), max(gain, 0.0)))

    def _fits_of(self, variable: int, given: tuple[int, ...]) -> list[tuple[LogisticFit, LogisticFit]]:
        """On the whole sample, without the variable and with it."""
        added = len(self._terms(variable, _KNOTS[:1]))
        everyone = np.ones(len(self.sample), bool)
        return [fit_nested(regression, added) for regression in self._regressions(variable, given, everyone)]

    def _regressions(self, variable: int, given: tuple[int, ...], chosen: np.ndarray) -> list[Regression]:
        """Three outcomes make two nested yes-or-no questions."""
        sample = self.sample
        blocks = [np.ones((1, len(sample))), *(self._terms(other, _KNOTS) for other in given)]
        if 1 < len(given) <= 3:
            blocks.append(_dummies(np.ravel_multi_index(tuple(sample.levels[list(given)]), (8,) * len(given))))
        terms = np.vstack([*blocks, self._terms(variable, _KNOTS[:1])])
        outcome = sample.levels[-1]
        known = sample.known[variable]
        rows = self._by_group[(known & chosen)[self._by_group]]
        return [
            Regression(terms, outcome == side, sample.groups).rows(rows[outcome[rows] <= side])
            for side in np.unique(outcome[known])[1:]
        ]

    def _terms_of(self, variable: int, knots: tuple[float, ...]) -> np.ndarray:
        values = self.sample.values[variable]
        dummies = _dummies(self.sample.levels[variable])
        distinct, place, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(distinct) <= len(dummies) + 1:
            return dummies
        rank = ((np.cumsum(counts) - counts / 2) / len(values))[place]
        return np.vstack([dummies, 4 * np.maximum(rank - np.array(knots)[:, None], 0)])


def _dummies(levels: np.ndarray) -> np.ndarray:
    return (levels == np.unique(levels)[1:, None]).astype(float)
