"""What a choice really costs when the measure is a run time, and presolvers that lower that cost."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whywins.results.statistics import clearly_positive
from whywins.results.table import ResultsTable
from whywins.selection.neighbours import Neighbours
from whywins.selection.schedules import Planner, Tries, Try, limits_of, time_with_try, with_try

# The limits that a presolver may have. Longer tries are better left to the schedule, which knows the instance.
_SHARES_OF_CUTOFF = (0.001, 0.003, 0.01)
_MOST_PRESOLVERS = 3


def charged_costs(table: ResultsTable, presolvers: Sequence[Try] = (), tries: Tries | None = None) -> np.ndarray:
    """The cost of choosing each algorithm on each instance, after the presolvers, the features and the tries.

    Each run meets the other algorithms' runs of the same number.
    """
    if not table.measure.is_runtime:
        return table.costs.to_numpy()
    rows = table.run_rows
    spent = table.runs["value"].to_numpy()
    if tries is not None:
        for algorithms, limits in zip(tries.algorithms.T[::-1], tries.limits.T[::-1], strict=True):
            spent = time_with_try(_matching_times(table, algorithms[rows]), limits[rows], spent)
    spent = _with_features(table, rows, spent)
    for algorithm, limit in reversed(presolvers):
        spent = time_with_try(_matching_times(table, np.full(len(rows), algorithm)), limit, spent)
    return table.means(_penalised(table, spent)).to_numpy()


def _penalised(table: ResultsTable, spent: np.ndarray) -> np.ndarray:
    cutoff = table.measure.cutoff or np.inf
    return np.where(spent > cutoff, table.measure.par * cutoff, spent)


def learn_presolvers(table: ResultsTable, choices: np.ndarray) -> list[Try]:
    """Add presolvers while one clearly helps these choices, which were made without seeing their instances."""
    times = table.values.to_numpy()
    rows = np.arange(len(table))
    after_presolvers = _with_features(table, rows, times[rows, choices])

    def costs(presolvers: list[Try]) -> np.ndarray:
        spent = after_presolvers
        for algorithm, limit in reversed(presolvers):
            spent = time_with_try(times[:, algorithm], limit, spent)
        return _penalised(table, spent)

    limits = limits_of(_SHARES_OF_CUTOFF, table.measure.cutoff or 0)
    presolvers: list[Try] = []
    while len(presolvers) < _MOST_PRESOLVERS:
        used = {presolver.algorithm for presolver in presolvers}
        unused = [algorithm for algorithm in range(len(table.algorithms)) if algorithm not in used]
        longer = [with_try(presolvers, Try(algorithm, limit)) for algorithm in unused for limit in limits]
        present = costs(presolvers)
        helpful = [plan for plan in longer if clearly_positive(present - costs(plan))]
        if not helpful:
            break
        presolvers = min(helpful, key=lambda plan: costs(plan).sum())
    return presolvers


def planner_for(table: ResultsTable, rows: np.ndarray, neighbours: Neighbours, presolvers: Sequence[Try]) -> Planner:
    """It plans from these instances, as they stand once the presolvers have run and the features are known."""
    cutoff = table.measure.cutoff or 0.0
    times = table.values.to_numpy()[rows]
    presolving = sum(presolver.limit for presolver in presolvers)
    time_left = cutoff - presolving - _with_features(table, rows, np.zeros(len(rows)))
    if "presolved" in table.instances:
        time_left[table.instances["presolved"].to_numpy(bool)[rows]] = 0
    for algorithm, limit in presolvers:
        time_left[times[:, algorithm] <= limit] = 0
    return Planner(
        neighbours=neighbours,
        times=np.ascontiguousarray(times.T),
        time_left=np.maximum(time_left, 0),
        cutoff=cutoff,
        penalty=table.measure.par * cutoff,
    )


def _with_features(table: ResultsTable, rows: np.ndarray, spent: np.ndarray) -> np.ndarray:
    """ASlib's rule: features are paid for before the cutoff applies, and a presolved instance pays only for them."""
    if "feature_cost" not in table.instances:
        return spent
    is_presolved = table.instances["presolved"].to_numpy()[rows]
    return table.instances["feature_cost"].to_numpy()[rows] + np.where(is_presolved, 0.0, spent)


def _matching_times(table: ResultsTable, algorithms: np.ndarray) -> np.ndarray:
    """For each run, when the given algorithm finished on that instance in its run of the same number."""
    count = len(table.algorithms)
    numbers = table.runs["run"].to_numpy()
    cells = table.run_rows * count + pd.Categorical(table.runs["algorithm"], table.algorithms).codes
    times = np.where(table.runs["failed"], np.inf, table.runs["value"])
    times_by_cell = times[np.lexsort((numbers, cells))]
    sizes = np.bincount(cells, minlength=len(table) * count)
    starts = np.cumsum(sizes) - sizes
    wanted = table.run_rows * count + algorithms
    return times_by_cell[starts[wanted] + numbers % sizes[wanted]]
