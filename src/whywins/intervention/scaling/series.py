"""One algorithm's runs along one knob, ready for a regression."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from whywins.experiment.timing import timed_out
from whywins.intervention.laws import Point
from whywins.results.censoring import CensoredRegression, censored_regression
from whywins.results.gaps import levels
from whywins.results.pairs import QUALITY, Scale
from whywins.results.run_times import time_limit
from whywins.results.samples import AlgorithmRuns
from whywins.results.statistics import rank_shares
from whywins.results.table import ResultsTable

_LEAST_VALUES = 2  # on each side of the split, for a line
_LEAST_GROUPS = 12
_SEVERALFOLD = math.log(3)
_ALPHA = 0.001  # of growth, and of another factor's effect: both are looked for in many places
_DEGREE = 3
_MOST_POINTS = 10
_DIGITS = 9


@dataclass(frozen=True, eq=False)
class Covariates:
    """One knob, and what else was set. Each array has a row for each instance."""

    knob: str
    sizes: np.ndarray  # the knob's values; NaN where it does not apply
    groups: np.ndarray
    others: Mapping[str, np.ndarray] = field(default_factory=dict)  # the contrasts of each other factor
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
    owners: tuple[str, ...] = ()  # the factor of each column of `others`

    @classmethod
    def of(cls, table: ResultsTable, aspect: str, algorithm: str, covariates: Covariates) -> "Series | None":
        """None if the runs cannot bear a law."""
        runs = AlgorithmRuns.of(table, algorithm)
        # Zero has no logarithm, and a knob that starts there would otherwise have no power law.
        applies = covariates.sizes > 0 if not (covariates.sizes < 0).any() else ~np.isnan(covariates.sizes)
        rows = runs.rows[applies[runs.rows]]
        logs, censored = (each[runs.positions] for each in censored_logs(table, aspect))
        if not table.measure.is_runtime:
            logs, censored = _as_means(runs, logs, censored)
        logs, censored = logs[applies[runs.rows]], censored[applies[runs.rows]]
        is_blocked = np.zeros(len(rows), bool) if covariates.is_blocked is None else covariates.is_blocked[rows]
        series = cls(
            algorithm,
            covariates.sizes[rows],
            logs,
            censored,
            covariates.groups[rows],
            np.empty((len(rows), 0)),
            is_blocked,
        )
        values = len(np.unique(series.finished_sizes))
        if values < 2 * _LEAST_VALUES or len(np.unique(series.groups[series.is_exact])) < _LEAST_GROUPS:
            return None
        return series._with_others(
            {name: own[rows] - own[rows].mean(axis=0) for name, own in covariates.others.items()}
        )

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

    def slope_changes(self, fit: CensoredRegression, terms: int) -> dict[str, np.ndarray]:
        """How far each other factor moves each run's slope, where that is clear. `fit` is a regression on `terms`."""
        owners = np.array(self.owners)
        changes = {}
        for name in dict.fromkeys(self.owners):
            columns = terms + len(owners) + np.flatnonzero(owners == name)
            if fit.p_value(columns) < _ALPHA:
                changes[name] = self.others[:, owners == name] @ fit.coefficients[columns]
        return changes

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
        return rank_shares(self.sizes)

    @cached_property
    def _smooth(self) -> np.ndarray:
        return np.vander(2 * self._ranks - 1, _DEGREE + 1)

    def _with_others(self, others: Mapping[str, np.ndarray]) -> "Series":
        """Those that clearly change the measure. All were drawn at random, so leaving one out only adds noise."""
        if not others:
            return self
        contrasts = np.column_stack(list(others.values()))
        owners = np.repeat(list(others), [own.shape[1] for own in others.values()])
        fit = self.regression(np.column_stack([self._smooth, contrasts]), self._ranks)
        kept = [name for name in others if fit.p_value(_DEGREE + 1 + np.flatnonzero(owners == name)) < _ALPHA]
        is_kept = np.isin(owners, kept)
        return replace(self, others=contrasts[:, is_kept], owners=tuple(owners[is_kept].tolist()))


def _as_means(runs: AlgorithmRuns, logs: np.ndarray, censored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each run takes its instance's mean, of which the gap is a ratio. With skewed noise, logs of runs lie lower."""
    sample = runs.sample(np.where(censored < 0, 0.0, np.exp(logs)), exact=False)
    (means,), _ = levels([sample], Scale(QUALITY, "", is_ratio=True))
    has_mean = (sample.mean > 0) & (np.bincount(runs.rows, censored > 0, runs.instances) == 0)
    is_replaced = has_mean[runs.rows] & ~np.isnan(logs)
    return np.where(is_replaced, means[runs.rows], logs), np.where(is_replaced, 0, censored)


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
