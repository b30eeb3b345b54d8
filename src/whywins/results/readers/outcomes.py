"""Columns that look like features of an instance, but that only its runs could tell."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from operator import sub, truediv

import numpy as np
import pandas as pd

from whywins.results.readers import headings
from whywins.results.readers.cells import Cells
from whywins.results.readers.headings import RUN_TIME, headed
from whywins.results.readers.statuses import holds_statuses
from whywins.tabular.numbers import MISSING, decimals_of, rounding_error

_FEWEST_INSTANCES = 3  # on fewer, a feature may equal a result by chance
_FEWEST_FOR_COUNTS = 10  # small whole numbers agree by chance more often
_FEWEST_WITH_HEADING = 2  # where the heading speaks of a run too
_MOST_TOLERANCE = 0.05  # of a column's range, or coarsely rounded numbers would match anything
_MOST_ALGORITHMS_IN_PAIRS = 8  # the pairs grow with its square
_SAMPLE = 500  # instances enough to rule out chance
_NO_WINNER = ("tie", "tied", "draw", "both", "equal", "neither", "all", *MISSING)


def summaries(values: pd.DataFrame) -> list[pd.Series]:
    """What people compute from the results on an instance, given a column for each algorithm."""
    values = values.where(np.isfinite(values))
    found = [values.agg(name, axis=1) for name in ("min", "max", "mean", "median", "sum", "std")]
    least, greatest = found[:2]
    found += [values.std(axis=1, ddof=0), greatest - least]
    if (values.nunique() > 1).all():  # against a constant, these are an algorithm's own results again
        found += [greatest / least, *contrasts(values)]
    return found


def contrasts(values: pd.DataFrame) -> list[pd.Series]:
    """The difference and the ratio of each two columns."""
    pairs = permutations(values, 2) if values.shape[1] <= _MOST_ALGORITHMS_IN_PAIRS else ()
    return [contrast(values[first], values[second]) for first, second in pairs for contrast in (sub, truediv)]


@dataclass(frozen=True, eq=False)
class Results:
    """The runs that a column is held against: `instance`, `algorithm`, `value`, `failed`, perhaps `written`."""

    runs: pd.DataFrame
    algorithms: tuple[str, ...]

    def account_for(self, cells: Cells, heading: str, ids: np.ndarray) -> bool:
        """Whether a column with one value for each instance comes from the results."""
        if headings.hints_at_verdict(heading) or headed([heading], RUN_TIME) or self._is_about_a_run(heading):
            return True
        if not cells.is_numeric(heading):
            return holds_statuses(cells, heading) or self._names_algorithms(cells.levels(heading))
        column = pd.Series(cells.sheet.numbers(heading), ids).dropna()
        column = column[~column.index.duplicated()].reindex(self._sample).to_numpy()
        if _matches(column, self._computed, _FEWEST_INSTANCES) or _matches(column, self._counts, _FEWEST_FOR_COUNTS):
            return True
        # A feature may be all that decides one algorithm's result, so here the heading must agree.
        is_hinted = headings.hints_at_trace(heading) and not headings.is_size(heading)
        return is_hinted and _matches(column, self._own, _FEWEST_WITH_HEADING)

    def _is_about_a_run(self, heading: str) -> bool:
        if any(headings.is_other_statistic(heading, name) for name in self.algorithms):
            return True
        rests = (headings.without_name(heading, name) for name in self.algorithms if name in heading)
        return any(rest == "" or (rest and headings.hints_at_trace(rest)) for rest in rests)

    def _names_algorithms(self, levels: list[str]) -> bool:
        known = {name.casefold() for name in self.algorithms}
        words = [level.casefold() for level in levels if level.casefold() not in _NO_WINNER]
        return bool(words) and all(word in known or set(re.split(r"\s*[,;+|/&]\s*", word)) <= known for word in words)

    @cached_property
    def _sample(self) -> pd.Index:
        instances = pd.Index(self.runs["instance"].unique())
        return instances[:: len(instances) // _SAMPLE + 1]

    @cached_property
    def _sampled_runs(self) -> pd.DataFrame:
        runs = self.runs[self.runs["instance"].isin(self._sample)]
        return runs.assign(finished=runs["value"].mask(runs["failed"]))

    def _means(self, column: str) -> pd.DataFrame:
        return self._sampled_runs.groupby(["instance", "algorithm"])[column].mean().unstack().reindex(self._sample)

    @cached_property
    def _own(self) -> np.ndarray:
        return np.hstack([self._means(column) for column in ("value", "written") if column in self.runs]).T

    @cached_property
    def _computed(self) -> np.ndarray:
        found = []
        for column in {"written", "value", "finished", "time"}.intersection(self._sampled_runs):
            by_instance = self._sampled_runs.groupby("instance")[column]
            found += [by_instance.agg(name).reindex(self._sample) for name in ("min", "max", "mean", "median")]
            found += summaries(self._means(column))
        computed = np.array(found)
        is_own = [np.isclose(self._own, row, rtol=1e-12, atol=0, equal_nan=True).all(axis=1).any() for row in computed]
        computed = computed[~np.array(is_own)]
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.vstack([computed, np.log(computed), np.log10(computed)])

    @cached_property
    def _counts(self) -> np.ndarray:
        failures = self._means("failed")
        solvers = (failures < 1).sum(axis=1)
        shares = [failures.mean(axis=1), 1 - failures.mean(axis=1)]
        return np.array([solvers, failures.sum(axis=1), solvers > 0, solvers == 0, *shares], float)


def _matches(column: np.ndarray, candidates: np.ndarray, fewest: int) -> bool:
    """Whether a column is one of the candidates, as far as it was rounded."""
    known = np.isfinite(column)
    column = column[known]
    if len(column) < fewest or np.ptp(column) == 0:
        return False
    candidates = candidates[:, known]
    decimals = decimals_of(column)
    rounding = rounding_error(decimals) if decimals else 0.0
    tolerance = np.minimum(rounding + 1e-6 * np.abs(column), _MOST_TOLERANCE * np.ptp(column))
    compared = np.isfinite(candidates)
    agrees = (np.abs(candidates - column) <= tolerance) | ~compared
    return bool((agrees.all(axis=1) & (compared.sum(axis=1) >= max(fewest, len(column) / 2))).any())
