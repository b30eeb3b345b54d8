"""Reading one algorithm's curves at any effort, without copying them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whywins.base.kernel import kernel
from whywins.results.horizons import FAILURE_MARGIN
from whywins.results.samples import AlgorithmRuns, Sample
from whywins.results.table import ResultsTable


@kernel
def _values_at(
    starts: np.ndarray, ends: np.ndarray, effort: np.ndarray, values: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    found = np.full(len(starts), np.nan)
    for run in range(len(starts)):
        point = starts[run]
        while point < ends[run] and effort[point] <= limits[run]:
            point += 1
        if point > starts[run]:
            found[run] = values[point - 1]
    return found


@kernel
def _efforts_to(
    starts: np.ndarray, ends: np.ndarray, effort: np.ndarray, values: np.ndarray, sign: int, targets: np.ndarray
) -> np.ndarray:
    found = np.full(len(starts), np.nan)
    for run in range(len(starts)):
        for point in range(starts[run], ends[run]):
            if sign * values[point] <= targets[run]:
                found[run] = effort[point]
                break
    return found


@dataclass(frozen=True, eq=False)
class Progress:
    """The curves of one algorithm. The arrays from `starts` on have an entry for each of its runs."""

    runs: AlgorithmRuns
    sign: int
    effort: np.ndarray
    values: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    first_effort: np.ndarray
    spent: np.ndarray
    final_cost: np.ndarray
    no_answer_cost: np.ndarray

    def sample_at(self, limits: np.ndarray | float) -> Sample:
        """The best costs by a budget, or by a budget for each run."""
        limits = np.full(len(self.starts), limits, float)
        costs = self.sign * _values_at(self.starts, self.ends, self.effort, self.values, limits)
        costs = np.where(np.isnan(costs), self.no_answer_cost, costs)
        return self.runs.sample(np.where(limits >= self.spent, self.final_cost, costs), exact=False)

    @cached_property
    def answers_only_at_end(self) -> bool:
        """As a construction does, or a search that reports nothing. What it held earlier is then unknown."""
        return bool((self.ends - self.starts <= 1).all())

    def effort_to(self, targets: np.ndarray) -> np.ndarray:
        """Each run's effort until it met its instance's target cost. NaN if it never did."""
        return _efforts_to(self.starts, self.ends, self.effort, self.values, self.sign, targets[self.runs.rows])


def curve_unit(table: ResultsTable) -> str | None:
    """Evaluations, or else seconds, if the curves of all finished runs count them."""
    if table.curves is None or table.measure.is_runtime:
        return None
    numbers = table.runs["curve"].to_numpy()[~table.runs["failed"].to_numpy(bool)]
    for unit in ("evaluations", "seconds"):
        spent = table.curves.last(table.curves.effort(unit))[numbers]
        has_counts = (spent > 0).any() and not np.isnan(spent).any()
        if has_counts:
            return unit
    return None


def read_progress(table: ResultsTable, unit: str) -> dict[str, Progress]:
    """Each algorithm's curves. A run without an answer ranks below every answer ever given on its instance."""
    curves = table.curves
    assert curves is not None
    effort = curves.effort(unit)
    numbers = table.runs["curve"].to_numpy()
    starts = curves.starts[numbers]
    ends = curves.starts[numbers + 1]
    first_points = np.minimum(starts, len(effort) - 1)
    first_efforts = np.where(ends > starts, effort[first_points], np.nan)
    first_values = np.where(ends > starts, curves.values[first_points], np.nan)
    no_answer = _no_answer_costs(table, first_values)[table.run_rows]
    finals = np.where(table.runs["failed"], no_answer, table.measure.sign * table.runs["value"])
    spent = np.nan_to_num(curves.last(effort)[numbers])
    if table.horizon.is_limited:  # a curve that was cut stops at its last gain, but its run went on to the horizon
        column = "time" if unit == "evaluations" else "seconds"
        spent = np.fmax(spent, table.runs[column].to_numpy(float) if column in table.runs else 0.0)
    progress = {}
    for name in table.algorithms:
        runs = AlgorithmRuns.of(table, name)
        own = runs.positions
        progress[name] = Progress(
            runs=runs,
            sign=table.measure.sign,
            effort=effort,
            values=curves.values,
            starts=starts[own],
            ends=ends[own],
            first_effort=first_efforts[own],
            spent=spent[own],
            final_cost=finals[own],
            no_answer_cost=no_answer[own],
        )
    return progress


def _no_answer_costs(table: ResultsTable, first_values: np.ndarray) -> np.ndarray:
    worst = np.full(len(table), np.nan)
    np.fmax.at(worst, table.run_rows, table.measure.sign * first_values)
    worst = np.nan_to_num(worst)
    return worst + FAILURE_MARGIN * np.where(worst == 0, 1.0, np.abs(worst))
