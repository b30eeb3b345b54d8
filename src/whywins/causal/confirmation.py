"""A second test of each direct cause of the outcome, on the indicators' own scale.

Three levels leave part of a true cause's effect unexplained, and any indicator that is correlated with
it then looks like a cause as well. Here the other causes enter a logistic model at a finer grain.
"""

from functools import cache

import numpy as np
from scipy.special import chdtrc, expit

_ALPHA = 0.002  # strict, since the candidates and their cuts were chosen on the same data
_KNOTS = (0.0, 0.2, 0.4, 0.6, 0.8)


class Confirmation:
    def __init__(self, values: np.ndarray, levels: np.ndarray, outcome: np.ndarray) -> None:
        """`values` and `levels` have a row for each variable."""
        self.values, self.levels, self.outcome = values, levels, outcome
        self._terms = cache(self._terms_of)

    def confirmed(self, causes: list[int]) -> list[int]:
        """Drop the weakest cause until each one adds to the others.

        If PC has left none, because near copies hid each other, start from every variable instead.
        """
        kept = list(causes) or list(range(len(self.levels)))
        while kept:
            p_values = [self.p_value(cause, [other for other in kept if other != cause]) for cause in kept]
            if max(p_values) < _ALPHA:
                break
            kept.pop(int(np.argmax(p_values)))
        return kept

    def p_value(self, variable: int, given: list[int]) -> float:
        """The likelihood-ratio test of one variable, given others."""
        blocks = [np.ones((1, len(self.outcome))), *(self._terms(other, _KNOTS) for other in given)]
        if 1 < len(given) <= 3:
            blocks.append(_dummies(np.ravel_multi_index(tuple(self.levels[given]), (8,) * len(given))))
        without = np.vstack(blocks)
        full = np.vstack([without, self._terms(variable, _KNOTS[:1])])
        sides = np.unique(self.outcome)
        gain = 0.0
        for side in sides[1:]:  # three outcomes make two nested yes-or-no questions
            rows = self.outcome <= side
            answer = self.outcome[rows] == side
            deviance, weights = _fitted(without[:, rows], answer, np.zeros(len(without)))
            gain += deviance - _fitted(full[:, rows], answer, np.pad(weights, (0, len(full) - len(without))))[0]
        return float(chdtrc(max((len(full) - len(without)) * (len(sides) - 1), 1), max(gain, 0.0)))

    def _terms_of(self, variable: int, knots: tuple[float, ...]) -> np.ndarray:
        values, dummies = self.values[variable], _dummies(self.levels[variable])
        distinct, place, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(distinct) <= len(dummies) + 1:
            return dummies
        rank = ((np.cumsum(counts) - counts / 2) / len(values))[place]
        return np.vstack([dummies, 4 * np.maximum(rank - np.array(knots)[:, None], 0)])


def _dummies(levels: np.ndarray) -> np.ndarray:
    return (levels == np.unique(levels)[1:, None]).astype(float)


def _fitted(terms: np.ndarray, answer: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """Deviance and weights by Newton's method. A slight ridge keeps them finite if the sides separate perfectly."""
    ridge = 0.01
    scores = weights @ terms
    for _ in range(25):
        chance = expit(scores)
        slope = terms @ (answer - chance) - ridge * weights
        step = np.linalg.solve((terms * (chance * (1 - chance))) @ terms.T + ridge * np.eye(len(terms)), slope)
        change = step @ terms
        damping = min(1.0, 5 / max(np.abs(change).max(), 1e-12))
        weights += damping * step
        scores += damping * change
        if step @ slope < 0.01:
            break
    return float(2 * np.logaddexp(0, np.where(answer, -scores, scores)).sum() + ridge * weights @ weights), weights
