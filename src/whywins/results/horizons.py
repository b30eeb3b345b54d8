"""Runs as they stood when they had spent a given effort: a whole table, or one algorithm's at many efforts."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from whywins.base.errors import InputError
from whywins.base.kernel import kernel
from whywins.results.curves import Curves, Horizon
from whywins.results.samples import AlgorithmRuns, Sample
from whywins.results.table import BEHAVIOUR_PREFIX, ResultsTable

FAILURE_MARGIN = 0.1  # how far a run with no answer falls behind the worst answer, as a share of its size


def table_at(table: ResultsTable, horizon: Horizon) -> ResultsTable:
    """Each run's best value by then. A run with no answer yet has failed, and later behaviour is unknown."""
    if not horizon.is_limited:
        return table
    whole = _usable_curves(table, horizon)
    early = whole.until(horizon)
    numbers = table.runs["curve"].to_numpy()
    was_cut = whole.are_cut(horizon)[numbers]
    horizon = Horizon(min(horizon.evaluations, table.horizon.evaluations), min(horizon.seconds, table.horizon.seconds))
    values = np.where(was_cut, early.last(early.values)[numbers], table.runs["value"])
    failed = np.where(was_cut, np.isnan(values), table.runs["failed"])
    runs = table.runs.assign(value=with_failures(table, values, failed), failed=failed)
    spent = _efforts_spent(whole, horizon)
    if "time" in runs:
        in_seconds = np.isnan(whole.evaluations).all()
        runs["time"] = np.where(was_cut, spent["seconds" if in_seconds else "evaluations"][numbers], runs["time"])
    if "seconds" in runs:
        runs["seconds"] = np.where(was_cut, spent["seconds"][numbers], runs["seconds"])
    # These describe a run's last answer, which is known only at its end.
    runs = runs.drop(
        columns=[name for name in runs if name in ("fitness", "quality") or name.startswith(BEHAVIOUR_PREFIX)]
    )
    unfinished = table.means(was_cut.astype(float)) > 0
    behaviour = {name: frame.mask(unfinished[name], axis=0) for name, frame in table.behaviour.items()}
    return replace(table, runs=runs, curves=early, behaviour=behaviour, opening={}, horizon=horizon)


def with_failures(table: ResultsTable, values: np.ndarray, failed: np.ndarray) -> np.ndarray:
    """The runs' values, with each failure ranked below every answer on its own instance."""
    if not failed.any():
        return values
    costs = pd.Series(np.where(failed, np.nan, values * table.measure.sign))
    by_instance = costs.groupby(table.run_rows)
    worst = by_instance.transform("max")
    size = np.maximum(worst.abs(), worst - by_instance.transform("min"))
    penalties = worst + FAILURE_MARGIN * size.where(size > 0, 1.0)
    penalties = penalties.fillna(np.nan_to_num(costs.max()))  # where every run failed, they tie whatever the value
    failure_values = penalties.to_numpy() * table.measure.sign
    if "failure_value" in table.instances:
        declared = table.instances["failure_value"].to_numpy(float)[table.run_rows]
        failure_values = np.where(np.isnan(declared), failure_values, declared)
    return np.where(failed, failure_values, values)


def _usable_curves(table: ResultsTable, horizon: Horizon) -> Curves:
    curves = table.curves
    if curves is None:
        raise InputError(
            "These results hold final values only, so --budget and --seconds do not apply. "
            "Import a table with a row for each checkpoint."
        )
    limits = {"evaluations": horizon.evaluations, "seconds": horizon.seconds}
    finished = table.runs[~table.runs["failed"]]
    for unit, limit in limits.items():
        unmeasured = np.isnan(curves.last(curves.effort(unit)))[finished["curve"].to_numpy()]
        if limit < math.inf and unmeasured.any():
            name = finished["algorithm"].iloc[unmeasured.argmax()]
            other = "--seconds" if unit == "evaluations" else "--budget"
            raise InputError(f"The runs of {name} have no count of {unit} to read them at. Try {other}.")
    return curves


def _efforts_spent(curves: Curves, horizon: Horizon) -> dict[str, np.ndarray]:
    """What a run that is cut short has spent: the limit itself, and the same share of the other effort."""
    evaluations = curves.last(curves.evaluations)
    seconds = curves.last(curves.seconds)
    with np.errstate(divide="ignore", invalid="ignore"):
        by_evaluations = horizon.evaluations / evaluations
        by_seconds = horizon.seconds / seconds
        share = np.fmin(by_evaluations, by_seconds)
        return {
            "evaluations": np.where(share == by_evaluations, horizon.evaluations, share * evaluations),
            "seconds": np.where(share == by_seconds, horizon.seconds, share * seconds),
        }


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
