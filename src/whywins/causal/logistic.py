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
_SETTLED = 0.02  # the fall in deviance, and the relative change in the variance, at which a fit stops


@dataclass(frozen=True, eq=False)
class LogisticFit:
    weights: np.ndarray
    intercepts: np.ndarray  # one for each group
    variance: float  # of the intercepts
    deviance: float = 0.0  # with the penalties


def deviance_gain(terms: np.ndarray, added: np.ndarray, answer: np.ndarray, groups: np.ndarray | None) -> float:
    """How much better the model fits with the `added` rows of terms.

    The groups' variance is estimated without them and then held, as in a score test. Terms that only part
    a few groups then gain little, however many instances those hold.
    """
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
    start = LogisticFit(np.zeros(len(terms)), np.zeros(0 if groups is None else groups.max() + 1), variance=1.0)
    without = _fitted(terms, answer, groups, start, learn_variance=True)
    start = replace(without, weights=np.append(without.weights, np.zeros(len(added))))
    return without.deviance - _fitted(np.vstack([terms, added]), answer, groups, start, learn_variance=False).deviance


def _fitted(
    terms: np.ndarray, answer: np.ndarray, groups: np.ndarray | None, start: LogisticFit, learn_variance: bool
) -> LogisticFit:
    """Newton's method, with the intercepts eliminated from each step and their variance found as by Schall."""
    weights, intercepts, variance = start.weights, start.intercepts, start.variance
    scores = weights @ terms
    if groups is not None:
        order = np.argsort(groups, kind="stable")
        terms, answer, groups = terms[:, order], answer[order], groups[order]
        group_starts = np.searchsorted(groups, np.arange(len(intercepts)))
        scores = scores[order] + intercepts[groups]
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
        settled = step @ slope + group_step @ group_slope < _SETTLED
        if groups is not None and learn_variance:
            uncertainty = (1 / group_curvature).sum() + (coupling * (covariance @ coupling)).sum()
            freedom = max(len(intercepts) - uncertainty / variance, 1e-6)
            estimate = float(np.clip(intercepts @ intercepts / freedom, *_VARIANCE_RANGE))
            settled &= abs(estimate - variance) < _SETTLED * variance
            variance = variance if settled else estimate
        if settled:
            break
    misfit = 2 * np.logaddexp(0, np.where(answer, -scores, scores)).sum()
    deviance = misfit + _RIDGE * weights @ weights + intercepts @ intercepts / variance
    return LogisticFit(weights, intercepts, variance, float(deviance))
