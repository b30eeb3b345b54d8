"""What two algorithms spent."""

from dataclasses import dataclass

import numpy as np

from whywins.results.table import ResultsTable


@dataclass(frozen=True)
class EqualEffort:
    """A's record on quality when each pair of runs is cut off where the shorter ended."""

    wins: int
    ties: int
    losses: int
    p_value: float
    leader: str | None


def effort_column(table: ResultsTable) -> str | None:
    """The column of `runs` that holds the effort: the tie-breaker, or else seconds, or else a run time itself."""
    for column in ("time", "seconds"):
        if table.means(column).notna().any().all():
            return column
    return "value" if table.measure.is_runtime else None


def effort_unit(table: ResultsTable) -> str | None:
    units = {"time": table.measure.time or "time", "seconds": "seconds", "value": table.measure.name}
    return units.get(effort_column(table) or "")


def effort_ratio(table: ResultsTable, a: str, b: str, rows: np.ndarray) -> float | None:
    """A's total effort over b's, on the instances where both are known."""
    column = effort_column(table)
    if column is None:
        return None
    efforts = table.means(column)
    if column == "value" and table.measure.cutoff:  # a penalty is not time spent
        efforts = table.means(table.runs["value"].clip(upper=table.measure.cutoff).to_numpy(float))
    spent = efforts[[a, b]].iloc[rows].dropna().sum()
    return float(spent[a] / spent[b]) if spent[a] > 0 and spent[b] > 0 else None
