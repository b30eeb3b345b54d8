"""Gaussian processes that predict a setting's quality and effort from noisy trials of others."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, Matern, WhiteKernel

from whywins.intervention.tuning.trials import Mean

_LENGTHS = (0.15, 10.0)  # in widths of a range; the lower end keeps noise from passing for detail
_RELEARN = 1.4  # the kernel is fitted again when the trials have grown by this factor
_NEAR_THE_TOP = 0.4  # the share of trials whose differences are kept at their full size
_TINY = 1e-12


class Surface:
    """One smooth function of the settings."""

    def __init__(self, coordinates: int) -> None:
        shape = Matern(np.ones(coordinates), _LENGTHS, nu=2.5)
        self._kernel: Kernel = ConstantKernel(1.0, (0.1, 30)) * shape + WhiteKernel(0.01, (1e-5, 1))
        self._learned_on = 0

    def fit(self, points: np.ndarray, values: np.ndarray, errors: np.ndarray) -> None:
        self._centre = float(values.mean())
        self._scale = float(values.std()) or _TINY
        relearns = len(points) >= _RELEARN * self._learned_on
        self._process = GaussianProcessRegressor(
            self._kernel, alpha=(errors / self._scale) ** 2, optimizer="fmin_l_bfgs_b" if relearns else None
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # as for any idle parameter
            self._process.fit(points, (values - self._centre) / self._scale)
        self._kernel = self._process.kernel_
        if relearns:
            self._learned_on = len(points)

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and standard deviations."""
        means, deviations = self._process.predict(points, return_std=True)
        return self._centre + self._scale * means, self._scale * deviations

    def samples(self, points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """A row for each draw of the whole function."""
        means, covariance = self._process.predict(points, return_cov=True)
        return self._centre + self._scale * rng.multivariate_normal(means, covariance, count, method="cholesky")

    @property
    def relevance(self) -> np.ndarray:
        """How fast it changes along each coordinate."""
        return 1 / np.atleast_1d(self._kernel.k1.k2.length_scale)


class Surrogate:
    """Quality is fitted on a scale that shrinks disasters, so that they do not hide the differences at the top."""

    def __init__(self, coordinates: int) -> None:
        self.quality = Surface(coordinates)
        self.log_effort = Surface(coordinates)

    def fit(self, points: np.ndarray, gains: Sequence[Mean], efforts: Sequence[Mean]) -> None:
        values = np.array([gain.value for gain in gains])
        self._top = float(values.max())
        shortfalls = self._top - values
        self._width = float(np.quantile(shortfalls[shortfalls > 0], _NEAR_THE_TOP)) if shortfalls.any() else _TINY
        errors = np.array([gain.error for gain in gains]) / np.hypot(self._width, shortfalls)
        self.quality.fit(points, -np.arcsinh(shortfalls / self._width), errors)
        ratios = np.array([effort.value for effort in efforts])
        self.log_effort.fit(points, np.log(ratios), np.array([effort.error for effort in efforts]) / ratios)

    def gains(self, quality: np.ndarray) -> np.ndarray:
        """From the scale of `quality` back to gains over the parent."""
        return self._top + self._width * np.sinh(quality)
