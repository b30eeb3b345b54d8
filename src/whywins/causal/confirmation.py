"""A second test of each direct cause of the outcome, on the indicators' own scale.

Three levels leave part of a true cause's effect unexplained, and any indicator that is correlated with
it then looks like a cause as well. Here the other causes enter a logistic model at a finer grain,
and each group has an intercept of its own.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy.special import chdtrc

from whywins.causal.logistic import LogisticFit, Regression, fit_from, fit_nested
from whywins.causal.sample import Sample

_ALPHA = 0.002  # strict, since the candidates and their cuts were chosen on the same data
_MOST_REMEMBERED = 64  # tests, each of which holds its terms
_KNOTS = (0.0, 0.2, 0.4, 0.6, 0.8)


@dataclass(frozen=True, eq=False)
class _Question:
    """One yes-or-no question about the outcome, fitted on the whole sample without a variable and with it."""

    rows: np.ndarray
    regression: Regression
    without: LogisticFit
    with_it: LogisticFit

    def gain(self, chosen: np.ndarray | None) -> float:
        if chosen is None:
            return self.without.deviance - self.with_it.deviance
        part = self.regression.rows(chosen[self.rows])
        return fit_from(self.without, part).deviance - fit_from(self.with_it, part).deviance


class Confirmation:
    """A subsample is given as a mask, `chosen`. Its fits start from those of the whole sample, which is quick."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._terms = cache(self._terms_of)
        self._questions = lru_cache(_MOST_REMEMBERED)(self._questions_of)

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
        questions = self._questions(variable, given)
        gain = sum(question.gain(chosen) for question in questions)
        freedom = len(self._terms(variable, _KNOTS[:1])) * len(questions)
        return float(chdtrc(max(freedom, 1), max(gain, 0.0)))

    def _questions_of(self, variable: int, given: tuple[int, ...]) -> list[_Question]:
        sample = self.sample
        blocks = [np.ones((1, len(sample))), *(self._terms(other, _KNOTS) for other in given)]
        if 1 < len(given) <= 3:
            blocks.append(_dummies(np.ravel_multi_index(tuple(sample.levels[list(given)]), (8,) * len(given))))
        added = self._terms(variable, _KNOTS[:1])
        terms = np.vstack([*blocks, added])
        outcome = sample.levels[-1]
        known = np.flatnonzero(sample.known[variable])
        if sample.groups is not None:
            known = known[np.argsort(sample.groups[known], kind="stable")]
        questions = []
        for side in np.unique(outcome[known])[1:]:  # three outcomes make two nested questions
            rows = known[outcome[known] <= side]
            regression = Regression(terms, outcome == side, sample.groups).rows(rows)
            questions.append(_Question(rows, regression, *fit_nested(regression, len(added))))
        return questions

    def _terms_of(self, variable: int, knots: tuple[float, ...]) -> np.ndarray:
        values, dummies = self.sample.values[variable], _dummies(self.sample.levels[variable])
        distinct, place, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(distinct) <= len(dummies) + 1:
            return dummies
        rank = ((np.cumsum(counts) - counts / 2) / len(values))[place]
        return np.vstack([dummies, 4 * np.maximum(rank - np.array(knots)[:, None], 0)])


def _dummies(levels: np.ndarray) -> np.ndarray:
    return (levels == np.unique(levels)[1:, None]).astype(float)
