"""Logistic regression with a random intercept for each group, by penalised likelihood.

A graph takes some thousands of these fits, each in about a millisecond. Statsmodels' mixed model takes seconds.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

_RIDGE = 0.01  # keeps the weights finite if the sides separate perfectly
_VARIANCE_RANGE = (0.01, 25.0)  # of the groups' log odds: from next to none, to groups that are all one way
_MOST_STEPS = 40
_LONGEST_STEP = 5.0  # in log odds
_SETTLED_DEVIANCE = 0.2  # a fit stops after a step that gains less, since the next would gain far less again
_SETTLED_VARIANCE = 0.05  # of itself


@dataclass(frozen=True, eq=False)
class LogisticFit:
    weights: np.ndarray
    intercepts: np.ndarray  # one for each group
    variance: float  # of the intercepts
    deviance: float = 0.0  # with the penalties


@dataclass(frozen=True, eq=False)
class Regression:
    """`terms` has a row for each term. Instances are in order of their groups."""

    terms: np.ndarray
    answer: np.ndarray
    groups: np.ndarray | None

    def rows(self, chosen: np.ndarray) -> "Regression":
        groups = None if self.groups is None else self.groups[chosen]
        return Regression(self.terms[:, chosen], self.answer[chosen], groups)


def fit_nested(regression: Regression, added: int) -> tuple[LogisticFit, LogisticFit]:
    """The fits without the last `added` terms, and with them.

    The groups' variance is estimated without them and then held, as in a score test. Terms that only part
    a few groups then gain little, however many instances those hold.
    """
    group_count = 0 if regression.groups is None else regression.groups.max(initial=0) + 1
    start = LogisticFit(np.zeros(len(regression.terms) - added), np.zeros(group_count), variance=1.0)
    without = fit_from(start, regression, learn_variance=True)
    return without, fit_from(replace(without, weights=np.append(without.weights, np.zeros(added))), regression)


def fit_from(start: LogisticFit, regression: Regression, learn_variance: bool = False) -> LogisticFit:
    """Newton's method on as many terms as `start` has weights. The groups' variance is found as by Schall."""
    weights = start.weights
    variance = start.variance
    terms = regression.terms[: len(weights)]
    answer = regression.answer
    scores = weights @ terms
    present = np.zeros(0, int)
    groups = None
    if regression.groups is not None:
        present, group_starts, groups = np.unique(regression.groups, return_index=True, return_inverse=True)
        scores += start.intercepts[regression.groups]
    intercepts = start.intercepts[present]
    for _ in range(_MOST_STEPS):
        chance = expit(scores)
        spread = chance * (1 - chance)
        weighted = terms * spread
        slope = terms @ (answer - chance) - _RIDGE * weights
        curvature = weighted @ terms.T + _RIDGE * np.eye(len(terms))
        if groups is None:
            step = np.linalg.solve(curvature, slope)
            group_step = group_slope = intercepts
            change = step @ terms
        else:
            group_slope = np.bincount(groups, answer - chance) - intercepts / variance
            group_curvature = np.bincount(groups, spread) + 1 / variance
            cross = np.add.reduceat(weighted, group_starts, axis=1)
            coupling = cross / group_curvature
            covariance = np.linalg.inv(curvature - coupling @ cross.T)
            step = covariance @ (slope - coupling @ group_slope)
            group_step = group_slope / group_curvature - step @ coupling
            change = step @ terms + group_step[groups]
        damping = min(1.0, _LONGEST_STEP / max(np.abs(change).max(), 1e-12))
        weights = weights + damping * step
        intercepts = intercepts + damping * group_step
        scores = scores + damping * change
        settled = step @ slope + group_step @ group_slope < _SETTLED_DEVIANCE
        if groups is not None and learn_variance:
            uncertainty = (1 / group_curvature).sum() + (coupling * (covariance @ coupling)).sum()
            freedom = max(len(intercepts) - uncertainty / variance, 1e-6)
            estimate = float(np.clip(intercepts @ intercepts / freedom, *_VARIANCE_RANGE))
            settled &= abs(estimate - variance) < _SETTLED_VARIANCE * variance
            variance = variance if settled else estimate
        if settled:
            break
    misfit = 2 * np.logaddexp(0, np.where(answer, -scores, scores)).sum()
    deviance = misfit + _RIDGE * weights @ weights + intercepts @ intercepts / variance
    every_intercept = np.zeros_like(start.intercepts)
    every_intercept[present] = intercepts
    return LogisticFit(weights, every_intercept, variance, float(deviance))
