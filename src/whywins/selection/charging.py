"""What a choice really costs when the measure is a run time, and presolvers that lower that cost."""

from collections.abc import Sequence

import numpy as np

from whywins.results.statistics import clearly_positive
from whywins.results.table import PENALTY_FACTOR, ResultsTable

Schedule = Sequence[tuple[int, float]]  # algorithms to try first, each with its time limit
_SHARES_OF_CUTOFF = (0.001, 0.003, 0.01, 0.03, 0.1)
_MOST_PRESOLVERS = 3


def charged_costs(table: ResultsTable, schedule: Schedule = ()) -> np.ndarray:
    """The cost of choosing each algorithm on each instance, after the presolvers and the features."""
    if not table.measure.is_runtime:
        return table.costs.to_numpy()
    rows, runs, times = table.run_rows, table.runs["run"].to_numpy(), _finishing_times(table)
    attempts = []
    for algorithm, limit in schedule:  # each run meets the presolver's run of the same number
        own = np.flatnonzero(table.runs["algorithm"] == table.algorithms[algorithm])
        own = own[np.lexsort((runs[own], rows[own]))]
        counts = np.bincount(rows[own], minlength=len(table))
        attempts.append((times[own[(np.cumsum(counts) - counts)[rows] + runs % counts[rows]]], limit))
    return table.means(_score(table, rows, table.runs["value"].to_numpy(), attempts)).to_numpy()


def learn_schedule(table: ResultsTable, rows: np.ndarray, choices: np.ndarray) -> Schedule:
    """Add presolvers while one clearly helps these out-of-bag choices on the training `rows`."""
    if not table.measure.cutoff:
        return []
    times = table.values.to_numpy()[rows]

    def score(schedule: Schedule) -> np.ndarray:
        attempts = [(times[:, algorithm], limit) for algorithm, limit in schedule]
        return _score(table, rows, times[np.arange(len(rows)), choices], attempts)

    limits = [float(f"{share * table.measure.cutoff:.3g}") for share in _SHARES_OF_CUTOFF]
    schedule: Schedule = []
    for _ in range(min(_MOST_PRESOLVERS, times.shape[1])):
        unused = [algorithm for algorithm in range(times.shape[1]) if algorithm not in dict(schedule)]
        longer = (sorted([*schedule, (a, limit)], key=lambda step: step[1]) for a in unused for limit in limits)
        now = score(schedule)
        helpful = [(gains.sum(), plan) for plan in longer if clearly_positive(gains := now - score(plan))]
        if not helpful:
            break
        schedule = max(helpful)[1]
    return schedule


def _finishing_times(table: ResultsTable) -> np.ndarray:
    return np.where(table.runs["failed"], np.inf, table.runs["value"])


def _score(
    table: ResultsTable, rows: np.ndarray, chosen: np.ndarray, attempts: Sequence[tuple[np.ndarray, float]]
) -> np.ndarray:
    """ASlib's rule: features are paid for before the cutoff applies, and a presolved instance pays only for them."""
    spent = chosen
    if "feature_cost" in table.instances:
        fee, presolved = (table.instances[part].to_numpy()[rows] for part in ("feature_cost", "presolved"))
        spent = fee + np.where(presolved, 0.0, chosen)
    for times, limit in reversed(attempts):
        spent = np.where(times <= limit, times, limit + spent)
    cutoff = table.measure.cutoff or np.inf
    return np.where(spent > cutoff, PENALTY_FACTOR * cutoff, spent)
