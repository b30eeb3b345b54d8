"""Rows that pass for instances, but hold the sum or the mean of the others' results, under whatever label."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whywins.results.readers.footers import everyday_footers, has_digit, is_everyday_footer, plain_footers
from whywins.tabular.numbers import decimals_of
from whywins.tabular.summary_rows import FEWEST_ROWS, is_as_rounded, named_statistic, unproven_summary

_MOST_SUMMARIES = 8  # at the foot of one table
_FEWEST_ROWS_UNLABELLED = 3  # 1, 2 and 3 are a sum by chance
_CHANCE_TO_DROP = 1e-3  # that a real instance agrees as well with the others' sum or mean
_CHANCE_TO_REFUSE = 1e-6  # the same, where rows follow that may be real instances
_CHANCE_OF_ODD_NAME = 0.02  # that a real instance is the only one without a digit in its name
_USUAL_SHIFTS = (0, 1, 10, 100)  # of a geometric mean
_MOST_DRIFT = 2  # times the typical one, which is over three standard deviations
_SAVED_PRECISION = 1e-9  # spreadsheets keep about ten digits in CSV
_HALF_UNIT = 0.51  # of the last digit, and a little for binary fractions


@dataclass(frozen=True, eq=False)
class _Statistic:
    values: np.ndarray  # for each algorithm
    drift: float = 1.0  # how far it typically moves when its terms are rounded, in units of their rounding

    def margin(self, row: np.ndarray) -> np.ndarray:
        """How far rounding may have moved each number of a row that states it."""
        decimals = decimals_of(row[~np.isnan(row)])
        drift = _MOST_DRIFT * self.drift if decimals else 0  # whole numbers are taken to be counts
        return _HALF_UNIT * 10.0**-decimals * (1 + drift) + _SAVED_PRECISION * np.abs(row)

    def is_stated_in(self, row: np.ndarray) -> bool:
        filled = ~np.isnan(row)
        return bool(filled.any() and (np.abs(row - self.values) <= self.margin(row))[filled].all())


@dataclass(frozen=True, eq=False)
class _Body:
    """The instances above a supposed summary."""

    means: np.ndarray  # instances by algorithms
    counts: np.ndarray  # of the runs behind each mean
    names: pd.Index

    @cached_property
    def sums_and_means(self) -> list[_Statistic]:
        """Over the instances, and over the runs."""
        root = np.sqrt(len(self.means))
        runs = self.counts.sum(axis=0)
        sum_of_runs = np.nansum(self.means * self.counts, axis=0)
        return [
            _Statistic(np.nansum(self.means, axis=0), drift=root),
            _Statistic(np.nanmean(self.means, axis=0), drift=1 / root),
            _Statistic(sum_of_runs, drift=np.sqrt(runs.max())),
            _Statistic(sum_of_runs / runs, drift=1 / root),
        ]

    @cached_property
    def geometric_means(self) -> list[_Statistic]:
        drift = 1 / np.sqrt(len(self.means))
        return [
            _Statistic(np.exp(np.nanmean(np.log(self.means + shift), axis=0)) - shift, drift) for shift in _USUAL_SHIFTS
        ]

    @cached_property
    def other_statistics(self) -> list[_Statistic]:
        usual = [statistic(self.means, axis=0) for statistic in (np.nanmedian, np.nanmin, np.nanmax, np.nanstd)]
        return list(map(_Statistic, [*usual, np.nanstd(self.means, axis=0, ddof=1)]))


def summary_instances(runs: pd.DataFrame, lines: pd.Series) -> list[str]:
    """`runs` has `instance`, `algorithm` and `written`. `lines` has each instance's first line, in file order."""
    names = lines.index.tolist()
    found = plain_footers(names)
    rest = lines.drop(found)
    by_numbers = _by_numbers(runs, rest)
    last = len(rest)
    while last > FEWEST_ROWS and is_everyday_footer(rest.index[last - 1]):
        last -= 1
    if not by_numbers and last < len(rest):  # a row of counts below a mean hides that it is the mean of the rest
        by_numbers = _by_numbers(runs, rest.iloc[:last], refuse_unproven=False)
    found += by_numbers
    return found + everyday_footers(names, found)


def _by_numbers(runs: pd.DataFrame, lines: pd.Series, refuse_unproven: bool = True) -> list[str]:
    rows = lines.index.get_indexer(runs["instance"])
    grouped = runs["written"].groupby([rows, pd.factorize(runs["algorithm"])[0]])
    means = grouped.mean().unstack().reindex(range(len(lines))).to_numpy()
    counts = grouped.count().unstack(fill_value=0).reindex(range(len(lines)), fill_value=0).to_numpy()
    is_labelled = np.array([not has_digit(name) and bool(named_statistic(name)) for name in lines.index.tolist()])
    found = _foot(means, counts, lines)
    if not found and is_labelled.any():  # a summary that is labelled as one may stand anywhere
        order = np.argsort(is_labelled, kind="stable")
        found = _foot(means[order], counts[order], lines.iloc[order])
    if refuse_unproven and not found and len(lines) > FEWEST_ROWS and is_labelled[-1]:
        raise unproven_summary(lines.iloc[-1])
    return found


def _foot(means: np.ndarray, counts: np.ndarray, lines: pd.Series) -> list[str]:
    """The last instances, if they summarise those before."""
    names = lines.index
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # an algorithm may have no result
        for start in range(max(FEWEST_ROWS, len(names) - _MOST_SUMMARIES), len(names)):
            body = _Body(means[:start], counts[:start], names[:start])
            if _is_foot(body, means[start:], lines.iloc[start:]):
                return list(names[start:])
    return []


def _is_foot(body: _Body, foot: np.ndarray, lines: pd.Series) -> bool:
    """Whether all of these rows are statistics of the body, and one is its sum or mean beyond chance."""
    chance = 1.0
    for row, (name, line) in zip(foot, lines.items(), strict=True):
        if _bears_out_label(body, row, name):
            chance = 0.0
        elif stated := [statistic for statistic in body.sums_and_means if statistic.is_stated_in(row)]:
            chance = min(chance, _chance(body, row, stated[0].margin(row), name))
        elif stated := [statistic for statistic in body.geometric_means if statistic.is_stated_in(row)]:
            chance = min(chance, len(_USUAL_SHIFTS) * _chance(body, row, stated[0].margin(row), name))
        elif not any(statistic.is_stated_in(row) for statistic in body.other_statistics):
            if chance < _CHANCE_TO_REFUSE and not is_everyday_footer(name):
                raise unproven_summary(line)
            return False
    return chance < _CHANCE_TO_DROP


def _bears_out_label(body: _Body, row: np.ndarray, name: str) -> bool:
    statistic = named_statistic(name)
    if statistic is None:
        return False
    candidates = [_Statistic(np.apply_along_axis(statistic, 0, body.means)), *body.sums_and_means]
    return any(is_as_rounded(row, known.values).any() or known.is_stated_in(row) for known in candidates)


def _chance(body: _Body, row: np.ndarray, margin: np.ndarray, name: str) -> float:
    """Roughly, that a real instance falls so near to a given value. Algorithms agree, so only two of them count."""
    count = len(body.means)
    if count < _FEWEST_ROWS_UNLABELLED:
        return 1.0
    lowest = np.nanmin(body.means, axis=0)
    highest = np.nanmax(body.means, axis=0)
    by_spread = 2 * margin / (np.fmax(highest, row) - np.fmin(lowest, row))
    by_spread[row > highest] /= count  # the chance of being the greatest
    as_seen = (np.abs(body.means - row) <= margin).mean(axis=0)
    chances = np.clip(np.maximum(by_spread, as_seen), 0, 1)
    distinct = np.unique(chances[~np.isnan(chances)])
    is_odd_name = not has_digit(name) and all(map(has_digit, body.names))
    return float(distinct[:2].prod()) * (_CHANCE_OF_ODD_NAME if is_odd_name else 1)
