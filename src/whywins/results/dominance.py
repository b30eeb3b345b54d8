"""Who wins each instance: better mean quality, then less mean time, and otherwise nobody."""

from typing import NamedTuple

import numpy as np

from whywins.results.table import ResultsTable

FIRST, SECOND, TIE = range(3)


class Dominance(NamedTuple):
    outcome: np.ndarray  # FIRST, SECOND or TIE for each instance
    on_quality: np.ndarray  # whether quality decided it, rather than time

    def rows(self, chosen: np.ndarray) -> "Dominance":
        return Dominance(self.outcome[chosen], self.on_quality[chosen])


def outcomes(cost_gap: np.ndarray, time_gap: np.ndarray | float = 0.0) -> np.ndarray:
    """Each gap is the first algorithm's less the second's. An unknown time decides nothing."""
    gap = np.where(cost_gap != 0, cost_gap, np.nan_to_num(time_gap))
    return np.where(gap < 0, FIRST, np.where(gap > 0, SECOND, TIE))


def dominance(table: ResultsTable, a: str, b: str, table_of_b: ResultsTable | None = None) -> Dominance:
    """Where the measure is a run time, a win is on quality if the loser fails more often."""
    (cost_a, time_a, fails_a), (cost_b, time_b, fails_b) = (_standing(table, a), _standing(table_of_b or table, b))
    outcome = outcomes(cost_a - cost_b, time_a - time_b)
    on_quality = fails_a != fails_b if table.measure.is_runtime else cost_a != cost_b
    return Dominance(outcome, on_quality & (outcome != TIE))


def winners(table: ResultsTable) -> np.ndarray:
    """The algorithm that dominates all that ran on each instance, or "" where none does."""
    costs = table.costs
    leading = costs.eq(costs.min(axis=1), axis=0)
    times = np.column_stack([_standing(table, name)[1] for name in table.algorithms])
    times = np.where(leading, times, np.inf)
    fastest = leading.to_numpy() & ~(times > times.min(axis=1, keepdims=True))
    return np.where(fastest.sum(axis=1) == 1, np.array(table.algorithms, dtype=object)[fastest.argmax(axis=1)], "")


def _standing(table: ResultsTable, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    failures = table.means("failed")[name].to_numpy()
    times = np.where(failures == 1, np.nan, table.means("time")[name])  # failing sooner is no win
    return table.measure.sign * table.values[name].to_numpy(), times, failures
