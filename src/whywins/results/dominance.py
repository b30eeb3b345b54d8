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


def outcomes(cost_of_first_less_second: np.ndarray) -> np.ndarray:
    return np.where(cost_of_first_less_second < 0, FIRST, np.where(cost_of_first_less_second > 0, SECOND, TIE))


def dominance(table: ResultsTable, a: str, b: str, table_of_b: ResultsTable | None = None) -> Dominance:
    """Where the measure is a run time, a win is on quality if the loser fails more often."""
    (cost_a, time_a, fails_a), (cost_b, time_b, fails_b) = (_standing(table, a), _standing(table_of_b or table, b))
    outcome = outcomes(np.where(cost_a != cost_b, cost_a - cost_b, np.nan_to_num(time_a - time_b)))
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
