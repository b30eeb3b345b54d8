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


def dominance(table: ResultsTable, a: str, b: str) -> Dominance:
    """Where the measure is a run time, a win is on quality if the loser fails more often."""
    costs, times = table.costs, table.means("time")
    by_value = np.sign(costs[a] - costs[b]).to_numpy()
    by_time = np.nan_to_num(np.sign(times[a] - times[b]).to_numpy())
    failures = table.means("failed")
    by_time[((failures[a] == 1) & (failures[b] == 1)).to_numpy()] = 0  # failing sooner is no win
    outcome = outcomes(np.where(by_value != 0, by_value, by_time))
    on_quality = (failures[a] != failures[b]).to_numpy() if table.measure.is_runtime else by_value != 0
    return Dominance(outcome, on_quality & (outcome != TIE))
