"""Putting results and indicators on scales that compare between instances."""

from dataclasses import dataclass

import numpy as np

from whywins.intervention.units import SHARES
from whywins.results.dominance import FIRST, TIE, dominance
from whywins.results.table import ResultsTable

_MOST_SCALE_RATIO = 100  # between instances; beyond it, the largest would decide every mean
_NOTABLE_SHIFT = 0.05
_MOST_BEYOND = 0.5  # of the training range, so that one outlier decides no mean


@dataclass(frozen=True)
class Losses:
    """A row for each instance and a column for each algorithm. Less is better."""

    values: np.ndarray
    unit: str


def quality_losses(table: ResultsTable) -> Losses:
    """The objective itself, unless instances differ so much in scale that each must be measured by its own range."""
    costs = table.costs.to_numpy(copy=True)
    sizes = np.abs(costs).max(axis=1)
    small, large = np.quantile(sizes[sizes > 0], [0.1, 0.9]) if sizes.any() else (1.0, 1.0)
    if large <= _MOST_SCALE_RATIO * small:
        return Losses(costs, table.measure.name)
    ranges = np.ptp(costs, axis=1, keepdims=True)
    shares = (costs - costs.min(axis=1, keepdims=True)) / np.where(ranges > 0, ranges, 1)
    return Losses(shares, f"{SHARES} of each instance's range of {table.measure.name}")


def time_losses(table: ResultsTable) -> Losses:
    """Zero on instances where some algorithm has no count."""
    logs = np.log1p(table.means("time").to_numpy())
    return Losses(np.where(np.isnan(logs).any(axis=1, keepdims=True), 0.0, logs), f"log {table.measure.time}")


def win_scores(table: ResultsTable, a: str, b: str) -> np.ndarray:
    """1 where `a` wins, a half for a tie, and 0 where it loses."""
    return scores_of(dominance(table, a, b).outcome)


def scores_of(outcome: np.ndarray) -> np.ndarray:
    return (outcome == FIRST) + 0.5 * (outcome == TIE)


def percentiles(values: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Values as shares of the training instances below them. Beyond the training range, they go on growing."""
    known = np.sort(training[~np.isnan(training)])
    if not len(known):
        return np.zeros(np.shape(values))
    share = (np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")) / (2 * len(known))
    beyond = (values - np.clip(values, known[0], known[-1])) / (np.ptp(known) or abs(known[0]) or 1.0)
    return np.nan_to_num(share + np.clip(beyond, -_MOST_BEYOND, _MOST_BEYOND), nan=0.5)


def notable(shifts: dict[str, float]) -> dict[str, float]:
    """The largest first."""
    large = {name: float(shift) for name, shift in shifts.items() if abs(shift) >= _NOTABLE_SHIFT}
    return dict(sorted(large.items(), key=lambda item: -abs(item[1])))
