"""A law is fitted to the smaller values of a knob, and challenged on the larger. Two laws that hold may cross."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from whywins.base.rounding import significant
from whywins.intervention.claims import Crossing
from whywins.intervention.laws import EXPONENTIAL, FAILED, HELD, POWER, UNDECIDED, Law, straightened
from whywins.intervention.scaling.series import Series
from whywins.results.censoring import CensoredRegression, paired_difference
from whywins.results.statistics import Estimate

_ALPHA = 0.01  # of failing a true law
_FORGIVEN = 0.15  # of the growth over the larger values: few costs have no terms of lower order
_RULED_OUT = 0.5  # of that growth: the miss that the runs must be able to exclude
_LEAST_GROWTH = math.log(2)  # what a flat curve's miss is set against
_START_UP_POWERS = (2, 3)
_START_UP_CORNERS = (0.05, 0.25)  # quantiles of the sizes
_FARTHEST = 100  # times the range, within which a crossing is looked for
_GRID = 300
_DIGITS = 7  # so that rounding errors are no part of an exact rate


@dataclass(frozen=True, eq=False)
class Extrapolation:
    """A law, with the fit to all the values."""

    law: Law
    fit: CensoredRegression

    def weights(self, sizes: np.ndarray) -> np.ndarray:
        """Those that give the law's value at each size."""
        return np.column_stack([np.ones(len(sizes)), straightened(self.law.form, sizes)])

    def doubt(self, sizes: np.ndarray) -> np.ndarray:
        """A miss that was forgiven is an error too, and it grows beyond the range."""
        law = self.law
        low, high = law.miss_interval
        split, reach = straightened(law.form, np.array([law.split, law.reach]))
        return max(low, -high, 0.0) * np.maximum((straightened(law.form, sizes) - split) / (reach - split), 1)


def extrapolations(knob: str, series: Series) -> list[Extrapolation]:
    """Of each form, the likelier first."""
    forms = [POWER, EXPONENTIAL] if series.sizes.min() > 0 else [EXPONENTIAL]
    return sorted((_extrapolation(knob, series, form) for form in forms), key=lambda trial: -trial.fit.log_likelihood)


def _extrapolation(knob: str, series: Series, form: str) -> Extrapolation:
    """Chow's test: the larger values get a line of their own, whose ends are set beside the smaller values' line."""
    trend = straightened(form, series.sizes)
    reach = float(series.finished_sizes.max())
    start, end = straightened(form, np.array([series.split, reach]))
    line = np.column_stack([np.ones(len(trend)), trend])
    along = (trend - start) / (end - start)
    departures = np.column_stack([1 - along, along]) * (series.sizes > series.split)[:, None]
    whole = series.regression(line, trend)
    parted = series.regression(np.column_stack([line, departures]), trend)

    misses = [parted.estimate(weights) for weights in np.eye(4)[2:]]
    growth = abs(whole.coefficients[1]) * (end - start)
    verdict = _verdict(misses, parted.p_value(np.array([2, 3])), growth)
    if verdict == HELD and form == EXPONENTIAL and _start_up_likelihood(series, trend) > whole.log_likelihood:
        verdict = UNDECIDED
    final = whole if verdict == HELD else parted
    rate = final.estimate(np.array([0.0, 1.0]))
    low, high = map(_rounded, rate.interval())
    changes = series.slope_changes(whole, line.shape[1])
    least_change = _FORGIVEN * max(growth, _LEAST_GROWTH) / (end - start)
    changes = {name: own for name, own in changes.items() if np.abs(own).max() > least_change}
    rates = rate.mean + sum(changes.values(), np.zeros(1))
    law = Law(
        knob=knob,
        algorithm=series.algorithm,
        form=form,
        rate=_rounded(rate.mean),
        interval=(low, high),
        level=float(final.coefficients[0]),
        verdict=verdict,
        miss=misses[-1].mean,
        miss_interval=misses[-1].interval(),
        split=series.split,
        reach=reach,
        depends_on=tuple(changes),
        rates=(_rounded(rates.min()), _rounded(rates.max())) if changes else None,
    )
    return Extrapolation(law, whole)


def _start_up_likelihood(series: Series, trend: np.ndarray) -> float:
    """That of the best power law with a fixed cost added, which over a short range passes for an exponential."""
    if series.sizes.min() <= 0:
        return -math.inf
    logs = np.log(series.sizes)
    corners = np.log(np.quantile(series.finished_sizes, _START_UP_CORNERS))  # where the fixed cost is half the whole
    curves = [np.logaddexp(power * logs, power * corner) for power, corner in product(_START_UP_POWERS, corners)]
    return max(
        series.regression(np.column_stack([np.ones(len(logs)), curve]), trend).log_likelihood for curve in curves
    )


def _verdict(misses: Sequence[Estimate], p_value: float, growth: float) -> str:
    """To escape rejection is not enough: the runs must also rule out a large miss."""
    if p_value < _ALPHA and max(abs(miss.mean) for miss in misses) > _FORGIVEN * growth + 10**-_DIGITS:
        return FAILED
    widest = max(abs(end) for miss in misses for end in miss.interval())
    return HELD if widest < _RULED_OUT * max(growth, _LEAST_GROWTH) else UNDECIDED


def law_crossings(
    of_a: Sequence[Extrapolation], of_b: Sequence[Extrapolation], low: float, high: float, sign: int
) -> list[Crossing]:
    """Where a clear lead passes to the other side. `sign` is -1 if more is better.

    The interval is Fieller's: the sizes at which neither is clearly ahead. Beyond the runs that finished, a lead must
    be clear under every form that has not failed.
    """
    sizes = _grid(low, high)
    open_forms = [[trial for trial in own if trial.law.verdict != FAILED] for own in (of_a, of_b)]
    bands = np.array([_band(first, second, sizes) for first, second in product(*open_forms)])
    lows, means, highs = bands[0]
    is_beyond = sizes > min(of_a[0].law.reach, of_b[0].law.reach)
    lows = np.where(is_beyond, bands[:, 0].min(axis=0), lows)
    highs = np.where(is_beyond, bands[:, 2].max(axis=0), highs)
    sides = (lows > 0).astype(int) - (highs < 0)
    found = []
    for before, after in pairwise(np.flatnonzero(sides).tolist()):
        if sides[before] == sides[after]:
            continue
        rising = sides[after]
        old, new = (highs, lows) if rising > 0 else (lows, highs)
        start, at, end = (_root(sizes, rising * curve, before) for curve in (old, means, new))
        leader = of_b if rising == sign else of_a
        if at >= low:  # no law was challenged downwards
            found.append(Crossing(at, (start, end), leader[0].law.algorithm))
    return found


def _band(first: Extrapolation, second: Extrapolation, sizes: np.ndarray) -> np.ndarray:
    """Three rows: the log ratio of the first to the second, between its limits."""
    weights = zip(first.weights(sizes), second.weights(sizes), strict=True)
    ratios = [paired_difference(first.fit, second.fit, *pair) for pair in weights]
    lows, highs = np.array([ratio.interval() for ratio in ratios]).T
    doubt = first.doubt(sizes) + second.doubt(sizes) + 10**-_DIGITS
    return np.array([lows - doubt, [ratio.mean for ratio in ratios], highs + doubt])


def _grid(low: float, high: float) -> np.ndarray:
    if low > 0:
        return np.geomspace(low / 2, high * _FARTHEST, 2 * _GRID)
    return np.concatenate([np.linspace(low, high, _GRID), low + (high - low) * np.geomspace(1, _FARTHEST, _GRID)[1:]])


def _root(sizes: np.ndarray, curve: np.ndarray, after: int) -> float:
    """Where a curve, negative at this place, first reaches zero."""
    place = after + int((curve[after:] >= 0).argmax())
    return float(np.interp(0, curve[place - 1 : place + 1], sizes[place - 1 : place + 1]))


def _rounded(value: float) -> float:
    return significant(value, _DIGITS)
