"""What the established causes explain, together and each as a share, and the features that they move."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import SplineTransformer

from whywins.intervention.causes.design import Observations
from whywins.intervention.causes.factors import spread_places
from whywins.intervention.causes.surface import Surface, coded
from whywins.intervention.claims import Curve
from whywins.results.statistics import Estimate, estimate_ratio

_FOLDS = 8
_SHARE_ROWS = 400
_HALF_TO_WHOLE = 0.75  # a fit's error on all but one fold over that on half the rows, if it falls as their square root
_KNOTS = 8
_MOST_ADDED = 0.2  # of what the causes explain, once a feature that sums them up is known
_LEAST_CORRELATION = 0.3


@dataclass(frozen=True, eq=False)
class CauseFit:
    """The gap regressed on the established causes alone."""

    observations: Observations
    surface: Surface | None  # None where there are no causes
    residuals: np.ndarray  # of held-out blocks
    misfit: float = 0.0  # the part of their variance that is the fit's own error

    @classmethod
    def fit(cls, observations: Observations, columns: Sequence[int], rng: np.random.Generator) -> "CauseFit":
        """The surface is stacked with boosted trees, which follow steps that it blurs."""
        gaps = observations.gaps.values
        if not columns:
            return cls(observations, None, gaps - gaps.mean())
        surface = Surface.fit(observations, np.arange(len(gaps)), columns)
        foretold = np.empty((len(gaps), 2))
        for fold in np.unique(observations.block % _FOLDS):
            is_test = observations.block % _FOLDS == fold
            foretold[is_test] = _forecasts(
                surface, ~is_test, observations.places[is_test], observations.is_typical[is_test]
            )
        foretold -= foretold.mean(axis=0)
        weights, _ = nnls(foretold, gaps - gaps.mean())
        anywhere = spread_places(observations.factors, _SHARE_ROWS, rng)
        even, odd = (_forecasts(surface, observations.block % 2 == half, anywhere, True) @ weights for half in (0, 1))
        misfit = _HALF_TO_WHOLE * np.square(even - odd).mean() / 2
        return cls(observations, surface, gaps - gaps.mean() - foretold @ weights, float(misfit))

    def explained(self) -> Estimate:
        """The share of the gap's reproducible variance that the causes foretell on held-out blocks.

        The fit's own error is no fault of the causes, so it is given back, with an interval as wide as itself.
        """
        if self.surface is None:
            return Estimate(0.0, 0.0, 1)
        rows = self.observations.is_typical
        gaps = self.observations.gaps.rows(rows)
        foretold = (gaps.values - gaps.values.mean()) ** 2 - self.residuals[rows] ** 2 + self.misfit
        share = estimate_ratio(foretold, gaps.variance_terms(), self.observations.block[rows])
        return replace(share, error=float(np.hypot(share.error, self.misfit / gaps.variance().mean / 2)))

    def indices(self, column: int, curve: Curve, rng: np.random.Generator) -> tuple[float, float]:
        """Sobol's total and first-order index of a cause, as shares of the surface's variance."""
        assert self.surface is not None
        if len(self.surface.columns) == 1:
            return 1.0, 1.0
        rows = np.flatnonzero(self.observations.is_typical)[:_SHARE_ROWS]
        whole = self.surface.at(self.observations.places[rows]).var()
        total = self.surface.joint_effect(rows, [column], rng).var()
        return min(float(total / whole), 1.0), float(np.var(curve.gaps) / whole)


def _forecasts(
    surface: Surface, is_training: np.ndarray, places: np.ndarray, is_typical: np.ndarray | bool
) -> np.ndarray:
    """The gap at these places, by the surface and by boosted trees, both fitted to the training rows alone."""
    observations = surface.observations
    rows = np.flatnonzero(is_training)
    smooth = Surface.fit(observations, rows, surface.columns, surface.process.kernel_)
    known = coded(observations, observations.places[rows], surface.columns, observations.is_typical[rows])
    trees = GradientBoostingRegressor(n_estimators=40, learning_rate=0.4, max_depth=4, random_state=0)
    trees.fit(known, observations.gaps.values[rows])
    stepped = trees.predict(coded(observations, places, surface.columns, is_typical))
    return np.column_stack([smooth.at(places, is_typical), stepped])


def moved_features(observations: Observations, column: int, ranks: pd.DataFrame) -> dict[str, float]:
    """Spearman's correlation of one factor with each feature that it moves, the largest first.

    `ranks` has a column for each feature and a row for each typical instance, with its rank from 0 to 1.
    """
    factor = observations.factors[column]
    if not factor.is_numeric:
        return {}
    settings = pd.Series(factor.codes[observations.places[observations.is_typical, column], 0], ranks.index)
    correlations = ranks.loc[:, ranks.nunique() > 1].corrwith(settings)
    large = correlations[correlations.abs() >= _LEAST_CORRELATION].sort_values(key=abs, ascending=False)
    return {str(name): float(value) for name, value in large.items()}


def summarising_feature(causes: CauseFit, ranks: pd.DataFrame) -> str | None:
    """The feature that alone foretells the gap best, if the causes add next to nothing once it is known."""
    observations = causes.observations
    rows = observations.is_typical
    gaps = observations.gaps.rows(rows)
    blocks = observations.block[rows]
    errors = {name: _spline_residuals(ranks[name].to_numpy(), gaps.values, blocks) for name in ranks}
    if not errors or gaps.variance().mean <= 0:
        return None
    best = min(errors, key=lambda name: np.square(errors[name]).sum())
    by_causes = gaps.values - causes.residuals[rows]
    beyond = _spline_residuals(ranks[best].to_numpy(), by_causes, blocks)
    # What the causes foretell beyond the feature, and the gap bears out.
    _, most_added = estimate_ratio(errors[best] * beyond, (by_causes - by_causes.mean()) ** 2, blocks).interval()
    return str(best) if most_added < _MOST_ADDED else None


def _spline_residuals(ranks: np.ndarray, values: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    basis = SplineTransformer(_KNOTS, degree=1).fit_transform(ranks[:, None])
    return values - cross_val_predict(LinearRegression(), basis, values, cv=PredefinedSplit(blocks % 2))
