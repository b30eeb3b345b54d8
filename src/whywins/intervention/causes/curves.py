"""The gap along one cause, with the other causes averaged out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from whywins.intervention.causes.factors import Factor, settings_at, spread_places
from whywins.intervention.causes.surface import Surface
from whywins.intervention.claims import TURN, Change, Crossing, Curve, Slice
from whywins.problem.conditions import names_in
from whywins.results.statistics import ALPHA, Interval, critical_z

_CURVE_POINTS = 33
_BACKGROUND = 60  # settings of the other factors, over which a curve is averaged. Up to six words divide it.
_BACKGROUNDS = 4  # such averages, whose spread shows their own error
_POSTERIOR_BACKGROUND = 20


@dataclass(frozen=True, eq=False)
class _Part:
    """Some of the places of another factor."""

    column: int
    places: np.ndarray


@dataclass(frozen=True, eq=False)
class EffectCurves:
    surface: Surface
    residuals: np.ndarray  # of held-out blocks
    rng: np.random.Generator

    def along(self, column: int, within: _Part | None = None) -> tuple[Curve, Change]:
        """The curve, and its most telling change."""
        factor = self.surface.observations.factors[column]
        grid = self._within_sight(column, _grid(factor))

        def settings(count: int) -> list[np.ndarray]:
            background = self._background(column, count if len(self.surface.columns) > 1 else 1, within)
            return [np.where(np.arange(background.shape[1]) == column, place, background) for place in grid]

        weights = np.array([self.surface.weights(settings(_BACKGROUND)) for _ in range(_BACKGROUNDS)])
        averages = self.surface.centre + weights @ self.surface.deviations
        means = averages.mean(axis=0)
        of_averaging = np.cov(averages.T) / _BACKGROUNDS
        # The posterior allows for smoothing but takes the noise as even, and the sandwich does the reverse.
        posterior = self.surface.posterior_covariance(settings(_POSTERIOR_BACKGROUND))
        sandwich = self.surface.sandwich_covariance(weights.mean(axis=0), self.residuals)

        def interval(contrast: np.ndarray) -> Interval:
            variance = max(contrast @ posterior @ contrast, contrast @ sandwich @ contrast)
            margin = critical_z() * np.sqrt(max(variance + contrast @ of_averaging @ contrast, 0))
            return float(contrast @ means - margin), float(contrast @ means + margin)

        points = np.eye(len(grid))
        values = [factor.values[place] for place in grid]
        curve = Curve(
            values=values,
            gaps=means.tolist(),
            intervals=list(map(interval, points)),
            observed=(means + self._mean_residuals(column, grid, within)).tolist(),
            is_numeric=factor.is_range,
            is_log=factor.is_log,
        )
        first, last = _telling_ends(means, factor.is_range)
        change = float(means[last] - means[first])
        return curve, Change(values[first], values[last], change, interval(points[last] - points[first]))

    def slices(self, column: int, partner: int) -> list[Slice]:
        """The curve in each half of a partner's range, or with and without its most telling word."""
        factor = self.surface.observations.factors[partner]
        if factor.is_range:
            middle = min(factor.levels[(len(factor) - 1) // 2], factor.levels.max() - 1)
            return self._sliced(column, partner, factor.levels <= middle)
        words = range(factor.levels.max() + 1 if factor.levels.max() > 1 else 1)
        options = [self._sliced(column, partner, factor.levels == word) for word in words]
        return max(options, key=lambda pair: abs(pair[0].change.mean))

    def _within_sight(self, column: int, grid: list[int]) -> list[int]:
        """Without the ends of a range at which every instance had a timeout, so that no gap was seen."""
        observations = self.surface.observations
        factor = observations.factors[column]
        if observations.gaps.measured is None or not factor.is_range:
            return grid
        gaps, variances = observations.gaps.measured
        seen = factor.levels[observations.places[~np.isnan(gaps) & (variances == 0), column]]
        inside = [place for place in grid if len(seen) and seen.min() <= factor.levels[place] <= seen.max()]
        return inside if len(inside) > 1 else grid

    def _sliced(self, column: int, partner: int, is_first: np.ndarray) -> list[Slice]:
        factor = self.surface.observations.factors[partner]
        found = []
        for places in (np.flatnonzero(is_first), np.flatnonzero(~is_first)):
            values = [factor.values[place] for place in places.tolist()]
            covered = [values[0], values[-1]] if factor.is_range else list(dict.fromkeys(values))
            found.append(Slice(factor.name, covered, factor.is_range, *self.along(column, _Part(partner, places))))
        return found

    def _background(self, column: int, count: int, within: _Part | None) -> np.ndarray:
        """Settings spread evenly over all the factors, in which this one's condition holds."""
        factors = self.surface.observations.factors
        places = spread_places(factors, count, self.rng)
        if within:
            places[:, within.column] = within.places[
                places[:, within.column] * len(within.places) // len(factors[within.column])
            ]
        if factors[column].space.when is None:
            return places
        spaces = {factor.name: factor.space for factor in factors}
        in_conditions = {name for space in spaces.values() if space.when for name in names_in(space.when)}
        deciding = [number for number, factor in enumerate(factors) if factor.name in in_conditions]
        candidates = spread_places(factors, _BACKGROUND * _BACKGROUNDS, self.rng)
        if active := [row for row in candidates if factors[column].name in settings_at(factors, row, spaces, {})]:
            places[:, deciding] = np.resize(active, places.shape)[:, deciding]
        return places

    def _mean_residuals(self, column: int, grid: Sequence[int], within: _Part | None) -> np.ndarray:
        """Of the surface itself, over the instances nearest each place. They show what its smoothing hides."""
        observations = self.surface.observations
        measured = observations.gaps.measured
        rows = observations.is_typical if measured is None else observations.is_typical & ~np.isnan(measured[0])
        if within:
            rows = rows & np.isin(observations.places[:, within.column], within.places)
        places = observations.places[rows]
        residuals = observations.gaps.values[rows] - self.surface.at(places)
        levels = observations.factors[column].levels
        nearest = np.abs(levels[places[:, column], None] - levels[grid]).argmin(axis=1)
        return np.bincount(nearest, residuals, len(grid)) / np.bincount(nearest, minlength=len(grid)).clip(min=1)


def crossings(curve: Curve, a: str, b: str) -> list[Crossing]:
    """Where a clear lead passes to the other side. The interval runs from one clear lead to the other."""
    if not curve.is_numeric:
        return []
    values = np.array(curve.values, float)
    gaps = np.array(curve.gaps)
    lows, highs = np.array(curve.intervals).T
    sides = (lows > 0).astype(int) - (highs < 0)
    # Some point of a long curve is clear by chance, so each side must lead somewhere by a band that holds jointly.
    widening = critical_z(ALPHA / len(gaps)) / critical_z()
    is_sure = np.abs(gaps) > widening * (highs - lows) / 2
    found = []
    for old, new in pairwise(np.flatnonzero(is_sure).tolist()):
        if sides[old] == sides[new]:
            continue
        first = old + int(np.argmax(sides[old : new + 1] == sides[new]))
        last = first - int(np.argmax(sides[old : first + 1][::-1] == sides[old]))
        step = last + int(np.argmax(gaps[last : first + 1] * sides[first] > 0))
        part = gaps[step - 1] / (gaps[step - 1] - gaps[step])
        at = values[step - 1] + part * (values[step] - values[step - 1])
        interval: Interval = (float(values[last]), float(values[first]))
        found.append(Crossing(float(at), interval, leader=a if sides[first] > 0 else b))
    return found


def _grid(factor: Factor) -> list[int]:
    """A place for each word, or for distinct values spread evenly over the ranks."""
    places = np.arange(len(factor))
    if factor.is_range and factor.levels.max() >= _CURVE_POINTS:
        places = ((np.arange(_CURVE_POINTS) + 0.5) * len(factor) / _CURVE_POINTS).astype(int)
    return places[np.unique(factor.levels[places], return_index=True)[1]].tolist()


def _telling_ends(gaps: np.ndarray, is_numeric: bool) -> tuple[int, int]:
    """A range's start, and its end or the point at which the gap turns back. Failing those, the two extremes."""
    furthest = int(np.abs(gaps - gaps[0]).argmax())
    if not is_numeric or abs(gaps[furthest] - gaps[0]) < (1 - TURN) * np.ptp(gaps):
        first, last = sorted([int(gaps.argmin()), int(gaps.argmax())])
        return first, last
    turns_back = abs(gaps[-1] - gaps[furthest]) > TURN * np.ptp(gaps)
    return 0, furthest if turns_back else len(gaps) - 1
