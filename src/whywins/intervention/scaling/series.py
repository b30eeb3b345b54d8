"""One algorithm's runs along one knob, ready for a regression."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise

import numpy as np
import pandas as pd

from whywins.experiment.timing import timed_out
from whywins.intervention.laws import Point
from whywins.results.censoring import CensoredRegression, censored_regression
from whywins.results.pairs import QUALITY
from whywins.results.run_times import time_limit
from whywins.results.samples import AlgorithmRuns
from whywins.results.table import ResultsTable

_LEAST_VALUES = 2  # on each side of the split, for a line
_LEAST_GROUPS = 12
_SEVERALFOLD = math.log(3)
_ALPHA = 0.001  # of growth, and of another factor's effect: both are looked for in many places
_DEGREE = 3
_MOST_POINTS = 10
_DIGITS = 9


@dataclass(frozen=True, eq=False)
class Setting:
    """One knob, and what else was set. Each array has a row for each instance."""

    knob: str
    sizes: np.ndarray  # the knob's values; NaN where it does not apply
    groups: np.ndarray
    others: tuple[np.ndarray, ...] = ()  # the contrasts of each other factor
    is_blocked: np.ndarray | None = None  # whether the knob varied within the instance's group, as a block


@dataclass(frozen=True, eq=False)
class Series:
    """Each array has a row for each run."""

    algorithm: str
    sizes: np.ndarray
    logs: np.ndarray  # of the measure; NaN if it is not known
    censored: np.ndarray  # 1 for a timeout, and -1 for a measure of zero
    groups: np.ndarray
    others: np.ndarray  # the centred contrasts of the other factors that matter
    is_blocked: np.ndarray

    @classmethod
    def of(cls, table: ResultsTable, aspect: str, algorithm: str, setting: Setting) -> "Series | None":
        """None if the runs cannot bear a law."""
        runs = AlgorithmRuns.of(table, algorithm)
        # Zero has no logarithm, and a knob that starts there would otherwise have no power law.
        applies = setting.sizes > 0 if not (setting.sizes < 0).any() else ~np.isnan(setting.sizes)
        rows = runs.rows[applies[runs.rows]]
        logs, censored = (each[runs.positions[applies[runs.rows]]] for each in censored_logs(table, aspect))
        is_blocked = np.zeros(len(rows), bool) if setting.is_blocked is None else setting.is_blocked[rows]
        series = cls(
            algorithm, setting.sizes[rows], logs, censored, setting.groups[rows], np.empty((len(rows), 0)), is_blocked
        )
        values = len(np.unique(series.finished_sizes))
        if values < 2 * _LEAST_VALUES or len(np.unique(series.groups[series.is_exact])) < _LEAST_GROUPS:
            return None
        return series._with_others([contrasts[rows] - contrasts[rows].mean(axis=0) for contrasts in setting.others])

    @cached_property
    def is_exact(self) -> np.ndarray:
        return (self.censored == 0) & ~np.isnan(self.logs)

    @cached_property
    def finished_sizes(self) -> np.ndarray:
        return self.sizes[self.is_exact]

    @cached_property
    def split(self) -> float:
        """The largest of the smaller values. Half of the finished runs lie on each side, as nearly as can be."""
        distinct, counts = np.unique(self.finished_sizes, return_counts=True)
        middle = np.abs(np.cumsum(counts) - counts.sum() / 2).argmin()
        return float(distinct[np.clip(middle, _LEAST_VALUES - 1, len(distinct) - _LEAST_VALUES - 1)])

    def regression(self, terms: np.ndarray, trend: np.ndarray) -> CensoredRegression:
        """On `terms`, whose coefficients come first. The other factors may change the level and the `trend`'s slope.

        The terms' means over each block are predictors too, so that a hard original cannot pass for growth (Mundlak).
        """
        predictors = [terms, self.others, self.others * (trend - trend.mean())[:, None]]
        if self.is_blocked.any():
            block_means = pd.DataFrame(terms).groupby(self.groups).transform("mean").to_numpy()
            offsets = self.is_blocked[:, None] * (block_means - block_means[self.is_blocked].mean(axis=0))
            predictors.append(offsets[:, offsets.round(_DIGITS).any(axis=0)])
        return censored_regression(np.column_stack(predictors), self.logs, self.censored, self.groups, self._ranks)

    def grows(self) -> bool:
        """Whether a smooth curve rises severalfold anywhere, and by more than chance."""
        fit = self.regression(self._smooth, self._ranks)
        firsts = np.unique(self.finished_sizes, return_index=True)[1]
        terms = self._smooth[self.is_exact][firsts]
        curve = terms @ fit.coefficients[: terms.shape[1]]
        peak = (curve - np.minimum.accumulate(curve)).argmax()
        rise = fit.estimate(terms[peak] - terms[curve[: peak + 1].argmin()])
        return rise.mean >= _SEVERALFOLD and rise.is_positive(_ALPHA)

    def points(self, on_log_scale: bool) -> list[Point]:
        """With no law assumed. Each stands at the mean of its sizes, on the scale where the law is straight."""
        bins = np.unique((self._ranks * _MOST_POINTS).astype(int), return_inverse=True)[1]
        members = np.eye(bins.max() + 1)[bins]
        fit = self.regression(members, self._ranks)
        points = []
        for weights, inside in zip(np.eye(bins.max() + 1), members.T == 1, strict=True):
            sizes = self.sizes[inside]
            size = float(np.exp(np.log(sizes).mean()) if on_log_scale else sizes.mean())
            if (is_late := inside & (self.censored > 0)).sum() > inside.sum() / 2:
                limit = math.exp(self.logs[is_late].mean())
                points.append(Point(size, limit, (limit, limit), is_bound=True))
            elif self.is_exact[inside].mean() >= 1 / 2:
                estimate = fit.estimate(weights)
                low, high = np.exp(np.clip(estimate.interval(), -300, 300)).tolist()
                points.append(Point(size, math.exp(estimate.mean), (low, high)))
        return points

    @cached_property
    def _ranks(self) -> np.ndarray:
        """From 0 to 1."""
        _, places, counts = np.unique(self.sizes, return_inverse=True, return_counts=True)
        return (np.cumsum(counts) - counts / 2)[places] / len(places)

    @cached_property
    def _smooth(self) -> np.ndarray:
        return np.vander(2 * self._ranks - 1, _DEGREE + 1)

    def _with_others(self, others: list[np.ndarray]) -> "Series":
        """Those that clearly change the measure. All were drawn at random, so leaving one out only adds noise."""
        if not others:
            return self
        fit = self.regression(np.column_stack([self._smooth, *others]), self._ranks)
        ends = np.cumsum([_DEGREE + 1, *(contrasts.shape[1] for contrasts in others)])
        matters = [fit.p_value(np.arange(start, end)) < _ALPHA for start, end in pairwise(ends)]
        return replace(self, others=np.column_stack([self.others, *compress(others, matters)]))


def censored_logs(table: ResultsTable, aspect: str) -> tuple[np.ndarray, np.ndarray]:
    """For each run, the logarithm of its quality or time, and on which side that is censored.

    A timeout needs longer than it had. A zero lies below the least value. A crash tells nothing, and nor does a
    measure that can be negative.
    """
    runs = table.runs
    failed = runs["failed"].to_numpy(bool)
    column = "value" if aspect == QUALITY or table.measure.is_runtime else "time"
    values = runs.reindex(columns=[column])[column].to_numpy(float)
    finished = values[~failed & np.isfinite(values)]
    if (finished < 0).any() or not finished.any():
        return np.full(len(runs), np.nan), np.zeros(len(runs), int)
    is_late = timed_out(table) & (aspect != QUALITY)
    if table.measure.is_runtime:
        values = np.where(is_late, time_limit(table), values)
    is_late &= values > 0
    values = np.where((failed & ~is_late) | np.isinf(values), np.nan, values)
    return np.log(np.maximum(values, finished[finished > 0].min())), is_late.astype(int) - (values == 0)
