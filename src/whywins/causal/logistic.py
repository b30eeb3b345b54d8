"""Logistic regression with a random intercept for each group, by penalised likelihood.

A graph takes some thousands of these fits, each in under a millisecond. Statsmodels' mixed model takes seconds.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit

from whywins.base.kernel import kernel

_RIDGE = 0.01  # keeps the weights finite if the sides separate perfectly
_LEAST_VARIANCE = 0.01  # of the groups' log odds: next to none
_MOST_VARIANCE = 25.0  # groups that are all one way
_LEAST_FREEDOM = 1e-6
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


class MixedLogistic:
    """`terms` has a row for each instance and a column for each term."""

    def __init__(self, terms: np.ndarray, answer: np.ndarray, groups: np.ndarray | None) -> None:
        self.terms = terms
        self.answer = answer
        self.present = np.zeros(0, int)  # the groups that have instances here
        self.places = np.zeros(0, int)  # of each instance's group among those
        if groups is not None:
            is_present = np.bincount(groups) > 0
            self.present = np.flatnonzero(is_present)
            self.places = (np.cumsum(is_present) - 1)[groups]

    def scores(self, weights: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        """The log odds of each instance, from the first terms and an intercept for each group that is present."""
        of_terms = self.terms[:, : len(weights)] @ weights
        return of_terms + intercepts[self.places] if len(intercepts) else of_terms


@dataclass(frozen=True, eq=False)
class _NewtonStep:
    """Newton's step, with the groups' intercepts eliminated from the equations."""

    weights: np.ndarray
    intercepts: np.ndarray
    gain: float  # in deviance, as expected
    curvature: np.ndarray  # of the weights
    group_curvature: np.ndarray
    coupling: np.ndarray  # how far each intercept gives way to each weight

    @property
    def uncertainty(self) -> float:
        """The sum of the intercepts' variances."""
        through_weights = np.linalg.solve(self.curvature, self.coupling @ self.coupling.T).trace()
        return (1 / self.group_curvature).sum() + through_weights


class NestedFits(NamedTuple):
    without: LogisticFit
    with_them: LogisticFit

    @property
    def gain(self) -> float:
        """The likelihood-ratio statistic of the added terms."""
        return self.without.deviance - self.with_them.deviance

    def refitted(self, regression: MixedLogistic) -> "NestedFits":
        return NestedFits(fit_from(self.without, regression), fit_from(self.with_them, regression))


def fit_nested(regression: MixedLogistic, added: int) -> NestedFits:
    """The fits without the last `added` terms, and with them.

    The groups' variance is estimated without them and then held, as in a score test. Terms that only part
    a few groups then gain little, however many instances those hold.
    """
    group_count = regression.present.max(initial=-1) + 1
    start = LogisticFit(np.zeros(regression.terms.shape[1] - added), np.zeros(group_count), variance=1.0)
    without = fit_from(start, regression, learn_variance=True)
    widened = replace(without, weights=np.append(without.weights, np.zeros(added)))
    return NestedFits(without, fit_from(widened, regression))


def fit_from(start: LogisticFit, regression: MixedLogistic, learn_variance: bool = False) -> LogisticFit:
    """Newton's method on as many terms as `start` has weights. The groups' variance is found as by Schall."""
    weights = start.weights
    intercepts = start.intercepts[regression.present]
    variance = start.variance
    scores = regression.scores(weights, intercepts)
    for _ in range(_MOST_STEPS):
        step = _newton_step(regression, scores, weights, intercepts, variance)
        change = regression.scores(step.weights, step.intercepts)
        damping = _LONGEST_STEP / max(np.abs(change).max(initial=0), _LONGEST_STEP)
        weights = weights + damping * step.weights
        intercepts = intercepts + damping * step.intercepts
        scores = scores + damping * change
        estimate = variance
        if learn_variance and len(intercepts):
            freedom = max(len(intercepts) - step.uncertainty / variance, _LEAST_FREEDOM)
            estimate = min(max(intercepts @ intercepts / freedom, _LEAST_VARIANCE), _MOST_VARIANCE)
        if step.gain < _SETTLED_DEVIANCE and abs(estimate - variance) < _SETTLED_VARIANCE * variance:
            break
        variance = estimate
    misfit = -2 * log_expit(np.where(regression.answer, scores, -scores)).sum()
    deviance = misfit + _RIDGE * weights @ weights + intercepts @ intercepts / variance
    every_intercept = np.zeros_like(start.intercepts)
    every_intercept[regression.present] = intercepts
    return LogisticFit(weights, every_intercept, float(variance), float(deviance))


def _newton_step(
    regression: MixedLogistic, scores: np.ndarray, weights: np.ndarray, intercepts: np.ndarray, variance: float
) -> _NewtonStep:
    slope = -_RIDGE * weights
    group_slope = -intercepts / variance
    group_curvature = np.full(len(intercepts), 1 / variance)
    scaled, cross = _add_derivatives(
        regression.terms, regression.answer, regression.places, scores, slope, group_slope, group_curvature
    )
    coupling = cross.T / group_curvature
    curvature = scaled.T @ scaled - coupling @ cross
    curvature.flat[:: len(weights) + 1] += _RIDGE
    step = np.linalg.solve(curvature, slope - coupling @ group_slope)
    group_step = group_slope / group_curvature - step @ coupling
    return _NewtonStep(
        weights=step,
        intercepts=group_step,
        gain=step @ slope + group_step @ group_slope,
        curvature=curvature,
        group_curvature=group_curvature,
        coupling=coupling,
    )


@kernel
def _add_derivatives(
    terms: np.ndarray,
    answer: np.ndarray,
    places: np.ndarray,
    scores: np.ndarray,
    slope: np.ndarray,
    group_slope: np.ndarray,
    group_curvature: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Add the likelihood's part to the last three arrays, which hold the penalty's.

    Return a matrix whose square is the weights' curvature, and the curvature between groups and weights.
    """
    scaled = np.empty((len(scores), len(slope)))
    cross = np.zeros((len(group_slope), len(slope)))
    for row, score in enumerate(scores):
        chance = 1 / (1 + math.exp(-score))
        residual = answer[row] - chance
        spread = chance * (1 - chance)
        root = math.sqrt(spread)
        for term in range(len(slope)):
            scaled[row, term] = root * terms[row, term]
            slope[term] += residual * terms[row, term]
        if len(places):
            group = np.uint64(places[row])
            group_slope[group] += residual
            group_curvature[group] += spread
            for term in range(len(slope)):
                cross[group, term] += spread * terms[row, term]
    return scaled, cross
