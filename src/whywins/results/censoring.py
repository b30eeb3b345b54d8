"""Linear regression where some values are known only to lie beyond a limit, as a timeout's time does.

This is Tobit regression. On the logarithms of run times it is the log-normal accelerated failure time model.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import erfcx, fdtrc, log_ndtr

from whywins.results.statistics import Estimate, group_freedom

_RIDGE = 1e-6  # a vague prior: what the values cannot settle gets a huge error, and not an endless search
_SLOPE_RIDGE = 0.25  # the spread seldom changes by more than a factor of e² over the range
_PRECISION, _SLOPE = -2, -1  # their places among the parameters
_LEAST_SPREAD = 1e-9  # so that an exact fit has a likelihood


@dataclass(frozen=True, eq=False)
class CensoredRegression:
    """`weights` name a sum of the coefficients, such as one alone, or a prediction. Those left off the end are 0."""

    coefficients: np.ndarray
    spread: float  # the standard deviation of the noise
    log_likelihood: float
    shifts: np.ndarray  # a row for each group: how far it moves the coefficients
    vagueness: np.ndarray  # the covariance that is left to the prior
    freedom: float

    @property
    def covariance(self) -> np.ndarray:
        return self.shifts.T @ self.shifts + self.vagueness

    def estimate(self, weights: np.ndarray) -> Estimate:
        weights = _padded(weights, self)
        variance = max(float(weights @ self.covariance @ weights), 0.0)
        return Estimate(float(weights @ self.coefficients), math.sqrt(variance), self.freedom)

    def p_value(self, columns: np.ndarray) -> float:
        """Wald's test that these coefficients are all zero, with Hotelling's allowance for few groups."""
        tested = self.coefficients[columns]
        statistic = tested @ np.linalg.pinv(self.covariance[np.ix_(columns, columns)]) @ tested
        freedom = max(self.freedom - len(tested) + 1, 1)
        return float(fdtrc(len(tested), freedom, statistic * freedom / self.freedom / len(tested)))


def paired_difference(
    first: CensoredRegression, second: CensoredRegression, of_first: np.ndarray, of_second: np.ndarray
) -> Estimate:
    """A sum of the first's coefficients less a sum of the second's. Both were fitted with the same groups."""
    of_first = _padded(of_first, first)
    of_second = _padded(of_second, second)
    shifts = first.shifts @ of_first - second.shifts @ of_second
    variance = shifts @ shifts + of_first @ first.vagueness @ of_first + of_second @ second.vagueness @ of_second
    mean = of_first @ first.coefficients - of_second @ second.coefficients
    return Estimate(float(mean), math.sqrt(variance), min(first.freedom, second.freedom))


def _padded(weights: np.ndarray, fit: CensoredRegression) -> np.ndarray:
    return np.concatenate([weights, np.zeros(len(fit.coefficients) - len(weights))])


def censored_regression(
    predictors: np.ndarray,
    values: np.ndarray,
    censored: np.ndarray,
    groups: np.ndarray,
    spread_along: np.ndarray | None = None,
) -> CensoredRegression:
    """By maximum likelihood. If nothing is censored, that is least squares.

    `predictors` has a row for each value, and must hold its own column of ones. `censored` is true, or 1, where the
    real value is above the one given, and -1 where it is below. A value of NaN is left out. At least one must be exact.

    What lies beyond a limit is inferred from the noise, so a wrong spread biases the fit. Its logarithm may
    therefore follow a line in `spread_along`, which runs from about 0 to 1.

    Values of one group, such as the runs on an instance, may depend on each other: errors are those of a one-step
    jackknife over groups (Mancl and DeRouen).
    """
    labels, codes = np.unique(groups, return_inverse=True)
    known = ~np.isnan(values)
    sides = censored[known].astype(float)
    sizes = np.sqrt((predictors[known] ** 2).mean(axis=0))
    sizes[sizes == 0] = 1.0
    columns = predictors[known] / sizes
    trend = spread_along[known] if spread_along is not None and sides.any() else np.zeros(len(sides))

    # The search corrects least squares, in units of its residuals, so that it is well scaled for any data.
    start = np.linalg.lstsq(columns, values[known])[0]
    residuals = values[known] - columns @ start
    unit = max(math.sqrt((residuals**2).mean()), _LEAST_SPREAD)
    likelihood = _Likelihood(np.column_stack([-columns, residuals / unit]), sides, trend - trend[sides == 0].mean())
    best = likelihood.maximum()
    corrections, precision = best[:_PRECISION], best[_PRECISION]

    to_coefficients = np.column_stack([np.eye(len(sizes)), -corrections / precision, np.zeros(len(sizes))])
    to_coefficients *= unit / precision / sizes[:, None]
    from_prior = to_coefficients @ np.linalg.inv(likelihood.information(best))
    return CensoredRegression(
        coefficients=(start + unit * corrections / precision) / sizes,
        spread=float(unit / precision),
        log_likelihood=float(-likelihood.loss(best)[0] - likelihood.is_exact.sum() * math.log(unit)),
        shifts=likelihood.shifts(best, codes[known], len(labels)) @ to_coefficients.T,
        vagueness=(from_prior * likelihood.prior) @ from_prior.T,
        freedom=group_freedom(codes[known]),
    )


class _Terms(NamedTuple):
    """A row for each value."""

    losses: np.ndarray  # negative log likelihoods
    gradients: np.ndarray
    factors: list[tuple[np.ndarray, np.ndarray]]  # each value's Hessian is the sum of their outer products


@dataclass(frozen=True, eq=False)
class _Likelihood:
    """In Olsen's parameters: the coefficients over the spread, and one over the spread. Last is the spread's slope."""

    rows: np.ndarray  # times Olsen's parameters, they give the standardised residuals
    sides: np.ndarray  # 1 or -1 where censored
    trend: np.ndarray  # of the spread; its mean over the exact values is 0

    @property
    def is_exact(self) -> np.ndarray:
        return self.sides == 0

    @property
    def prior(self) -> np.ndarray:
        """The precision of each parameter."""
        return np.append(np.full(self.rows.shape[1], _RIDGE), _SLOPE_RIDGE)

    def maximum(self) -> np.ndarray:
        start = np.eye(len(self.prior))[_PRECISION]
        if self.is_exact.all():
            return start
        return minimize(self.loss, start, jac=True, hess=self.information, method="trust-exact", tol=1e-6).x

    def loss(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """With its gradient."""
        if parameters[_PRECISION] <= 0:
            return math.inf, np.zeros(len(parameters))
        terms = self._terms(parameters)
        loss = terms.losses.sum() + self.prior @ parameters**2 / 2
        return float(loss), terms.gradients.sum(axis=0) + self.prior * parameters

    def information(self, parameters: np.ndarray) -> np.ndarray:
        if parameters[_PRECISION] <= 0:
            return np.diag(self.prior)
        return sum((left.T @ right for left, right in self._terms(parameters).factors), np.diag(self.prior))

    def shifts(self, parameters: np.ndarray, codes: np.ndarray, count: int) -> np.ndarray:
        """For each group, the Newton step that leaving it out would cause."""
        terms = self._terms(parameters)
        members = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))), shape=(count, len(codes)))
        own = [
            members @ sum(left[:, [column]] * right for left, right in terms.factors)
            for column in range(len(parameters))
        ]
        of_others = self.information(parameters) - np.stack(own, axis=1)
        return np.linalg.solve(of_others, (members @ terms.gradients)[..., None])[..., 0]

    def _terms(self, parameters: np.ndarray) -> _Terms:
        precision = parameters[_PRECISION]
        rows = self.rows * np.exp(-parameters[_SLOPE] * self.trend)[:, None]
        residuals = rows @ parameters[:_SLOPE]
        log_densities = -(residuals**2 + math.log(2 * math.pi)) / 2
        hazards = self.sides * math.sqrt(2 / math.pi) / erfcx(self.sides * residuals / math.sqrt(2))
        slopes = np.where(self.is_exact, residuals, hazards)[:, None]
        curvatures = np.where(self.is_exact, 1.0, hazards * (hazards - residuals))[:, None]

        # An exact value's density also holds its own precision.
        along_precision, along_slope = np.eye(len(parameters))[_PRECISION:]
        log_precisions = math.log(precision) - parameters[_SLOPE] * self.trend
        of_precision = np.outer(self.is_exact, along_precision / precision)
        of_slope = np.outer(self.trend, along_slope)
        jacobian = np.column_stack([rows, -self.trend * residuals])
        mixed = -slopes * jacobian * (1 - along_slope / 2)
        return _Terms(
            losses=-np.where(self.is_exact, log_densities + log_precisions, log_ndtr(-self.sides * residuals)),
            gradients=slopes * jacobian - of_precision + self.is_exact[:, None] * of_slope,
            factors=[
                (curvatures * jacobian, jacobian),
                (of_precision, of_precision),
                (mixed, of_slope),
                (of_slope, mixed),
            ],
        )
