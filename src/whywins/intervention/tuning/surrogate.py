"""Gaussian processes that predict a setting's quality and effort from noisy trials of others."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, Matern, WhiteKernel

from whywins.intervention.tuning.trials import CLEARLY
from whywins.results.statistics import Estimate

_LENGTHS = (0.3, 10.0)  # in widths of a range; the lower end keeps noise from passing for detail
_RELEARN = 1.4  # the kernel is fitted again when the trials have grown by this factor
_MAIN_EFFECT_LENGTH = 0.5
_NEIGHBOURS = 5
_TINY = 1e-12


class MainEffects(Kernel):
    """A sum of smooth functions of one coordinate each, so that a trial tells about settings far from it."""

    def __init__(self) -> None:  # scikit-learn reads a kernel's parameters from this signature
        pass

    def __call__(
        self, X: np.ndarray, Y: np.ndarray | None = None, eval_gradient: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        Y = X if Y is None else Y
        covariance = np.zeros((len(X), len(Y)))
        for own, other in zip(X.T, Y.T, strict=True):
            covariance += np.exp(-0.5 * (np.subtract.outer(own, other) / _MAIN_EFFECT_LENGTH) ** 2) / X.shape[1]
        return (covariance, np.empty((*covariance.shape, 0))) if eval_gradient else covariance

    def diag(self, X: np.ndarray) -> np.ndarray:
        return np.ones(len(X))

    def is_stationary(self) -> bool:
        return True


class SettingsProcess:
    """One smooth function of the settings: their main effects, their interactions, and noise."""

    def __init__(self, coordinates: int) -> None:
        interactions = ConstantKernel(1.0, (0.03, 30)) * Matern(np.ones(coordinates), _LENGTHS, nu=2.5)
        main_effects = ConstantKernel(3.0, (0.3, 300)) * MainEffects()
        self._kernel: Kernel = interactions + (main_effects + WhiteKernel(0.01, (1e-5, 1)))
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
        self.quality = SettingsProcess(coordinates)
        self.log_effort = SettingsProcess(coordinates)

    def fit(self, points: np.ndarray, gains: Sequence[Estimate], efforts: Sequence[Estimate]) -> None:
        values = np.array([gain.mean for gain in gains])
        errors = np.array([gain.error for gain in gains])
        # The highest value is mostly a lucky screening, and the scale must be straight across what noise can do.
        self._top = float(values[np.argmax(values - CLEARLY * errors)])
        shortfalls = self._top - values
        usual_distance = np.median(np.abs(shortfalls[shortfalls != 0])) if shortfalls.any() else _TINY
        self._width = float(max(usual_distance, CLEARLY * np.median(errors)))
        slopes = 1 / np.hypot(self._width, shortfalls.clip(min=0))
        self.quality.fit(points, -np.arcsinh(shortfalls / self._width), slopes * errors)
        ratios = np.array([effort.mean for effort in efforts])
        self.log_effort.fit(points, np.log(ratios), np.array([effort.error for effort in efforts]) / ratios)

    def gains(self, quality: np.ndarray) -> np.ndarray:
        """From the scale of `quality` back to gains over the parent."""
        return self._top + self._width * np.sinh(quality)


def steadied_errors(errors: np.ndarray, counts: np.ndarray, points: np.ndarray, is_brief: np.ndarray) -> np.ndarray:
    """A few runs may agree by luck, as when none happened to fail, and would then outweigh all others.

    So no trial counts as steadier than is usual, and no brief one as steadier than the settings nearest to it.
    """
    variances = errors**2 * counts
    _, nearest = KDTree(points).query(points, k=range(1, min(_NEIGHBOURS, len(points)) + 1))
    nearby = np.where(is_brief, variances[nearest].mean(axis=1), 0.0)
    return np.sqrt(np.maximum(variances, np.maximum(nearby, np.median(variances))) / counts)
