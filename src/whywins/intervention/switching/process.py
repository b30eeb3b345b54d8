"""A Gaussian process over policies.

Policies are alike as far as they choose alike in the surveyed situations (Wilson, Fern and Tadepalli, 2014), so a trial
of one tells about many that were never run. Its kernels are fixed matrices of which only the weights are fitted, and
scikit-learn's regressor would compute them again at every step of that fit.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize

_LIKENESSES = (0.3, 0.03)  # shares of decisions over which two policies become unrelated
_RELEARN = 1.3  # the kernel is fitted again when the trials have grown by this factor
_JITTER = 1e-5
_LOG_WEIGHTS = (-9.0, 5.0)
_PRIOR_RUNS = 30


class PolicyProcess:
    """A Gaussian process of one outcome. Its kernel is a weighted sum, and the likelihood sets the weights.

    Trials of one block share their instances and seeds, and so their luck.
    """

    def __init__(self) -> None:
        self._log_weights: np.ndarray | None = None
        self._learned_on = 0

    def fit(self, features: list[np.ndarray], blocks: np.ndarray, values: np.ndarray, errors: np.ndarray) -> None:
        self._features = features
        self._scale = float(np.sqrt(np.mean(values**2))) or 1.0
        targets = values / self._scale
        noise = np.diag((errors / self._scale) ** 2 + 1e-6)
        kernels = np.array([*_kernels(features, features), blocks[:, None] == blocks])
        if self._log_weights is None or len(values) >= _RELEARN * self._learned_on:
            self._log_weights = _most_likely(kernels, noise, targets)
            self._learned_on = len(values)
        self._weights = np.exp(self._log_weights)
        self._factor = _factor(self._weights, kernels, noise)
        self._solved = cho_solve(self._factor, targets)

    def predict(self, features: list[np.ndarray], draws: int = 0, rng: np.random.Generator | None = None) -> np.ndarray:
        """The mean, or with `draws` a row for each draw of the whole function."""
        across = self._covariance(features, self._features)
        means = across @ self._solved
        if not draws or rng is None:
            return self._scale * means
        explained = solve_triangular(self._factor[0], across.T, lower=True)
        spectrum, vectors = np.linalg.eigh(self._covariance(features, features) - explained.T @ explained)
        # The symmetric root is unique, where the eigenvectors' signs differ between processors.
        root = vectors * np.sqrt(spectrum.clip(min=0)) @ vectors.T
        return self._scale * (means + rng.standard_normal((draws, len(means))) @ root)

    def _covariance(self, first: list[np.ndarray], second: list[np.ndarray]) -> np.ndarray:
        kernels = _kernels(first, second)
        return np.tensordot(self._weights[: len(kernels)], kernels, 1)


def moderated_errors(variances: np.ndarray, runs: int) -> np.ndarray:
    """A few runs say little of their own spread, so each trial's is drawn towards the usual one (Smyth, 2004)."""
    return np.sqrt((runs * variances + _PRIOR_RUNS * np.median(variances)) / (runs + _PRIOR_RUNS))


def _kernels(first: list[np.ndarray], second: list[np.ndarray]) -> np.ndarray:
    """A constant, a linear one for each kind of feature, and two that fall with the share of choices that differ."""
    linear = [own @ other.T for own, other in zip(first, second, strict=True)]
    differing = (first[0] ** 2).sum(axis=1)[:, None] + (second[0] ** 2).sum(axis=1) - 2 * linear[0]
    return np.array(
        [np.ones_like(differing), *(np.exp(-differing.clip(min=0) / each) for each in _LIKENESSES), *linear]
    )


def _factor(weights: np.ndarray, kernels: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, bool]:
    """Cholesky's, of the trials' covariance. The jitter allows for policies that were tried twice."""
    covariance = np.tensordot(weights, kernels, 1)
    return cho_factor(covariance + noise + _JITTER * covariance.diagonal().max() * np.eye(len(noise)), lower=True)


def _most_likely(kernels: np.ndarray, noise: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The logarithms of the kernels' weights. The fit runs to its end, or rounding would decide where it stops."""

    def loss(log_weights: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.exp(log_weights)
        factor = _factor(weights, kernels, noise)
        inverse = cho_solve(factor, np.eye(len(targets)))
        solved = inverse @ targets
        slopes = weights * np.tensordot(kernels, inverse - np.outer(solved, solved), 2) / 2
        return targets @ solved / 2 + np.log(np.diag(factor[0])).sum(), slopes

    start = np.full(len(kernels), -2.0)
    return minimize(loss, start, jac=True, bounds=[_LOG_WEIGHTS] * len(kernels)).x
