"""What two algorithms spent, and when their seconds differ by no more than the clock's own error."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from whywins.results.pairs import Gap, Scale
from whywins.results.samples import Sample
from whywins.results.statistics import Interval, estimate_ratios
from whywins.results.table import ResultsTable

CLOCK_BIAS = 0.05  # of a log ratio
CLOCK_SHIFT = 1e-3  # seconds, added to both sides of a ratio, since the timing itself costs a part of that
_CLOCK_NOISE = 0.15  # the deviation of a log ratio between single runs


def effort_column(table: ResultsTable) -> str | None:
    """The column of `runs` that holds the effort: a run time itself, or the tie-breaker, or else seconds."""
    if table.measure.is_runtime:
        return "value"
    for column in ("time", "seconds"):
        if table.means(column).notna().any().all():
            return column
    return None


def effort_unit(table: ResultsTable) -> str | None:
    units = {"time": table.measure.time or "time", "seconds": "seconds", "value": table.measure.name}
    return units.get(effort_column(table) or "")


class Efforts:
    """What each of a table's algorithms spent on each instance."""

    def __init__(self, table: ResultsTable) -> None:
        column = effort_column(table)
        self.unit = effort_unit(table)
        self._groups = table.groups.codes
        self._is_clocked = column == "seconds" or is_clocked(table)
        efforts = table.means(column or np.full(len(table.runs), np.nan))
        if column == "value" and table.measure.cutoff:  # a penalty is not time spent
            efforts = table.means(table.runs["value"].clip(upper=table.measure.cutoff).to_numpy(float))
        self._places = {name: place for place, name in enumerate(efforts)}
        self._efforts = efforts.to_numpy().T

    def ratios(
        self, pairs: Sequence[tuple[str, str]], rows: np.ndarray
    ) -> list[tuple[float, Interval] | tuple[None, None]]:
        """A's total effort over b's, on the instances where both are known, and its interval."""
        firsts, seconds = np.array([(self._places[a], self._places[b]) for a, b in pairs]).T
        efforts = self._efforts.take(rows, axis=1)
        is_known = ~np.isnan(efforts[firsts] + efforts[seconds])
        of_a = np.where(is_known, efforts[firsts], 0.0)
        of_b = np.where(is_known, efforts[seconds], 0.0)
        by_instances = defaultdict(list)
        for place in np.flatnonzero((of_a.sum(axis=1) > 0) & (of_b.sum(axis=1) > 0)).tolist():
            by_instances[is_known[place].tobytes()].append(place)
        found: dict[int, tuple[float, Interval]] = {}
        for places in by_instances.values():
            known = is_known[places[0]]
            cells = np.ix_(places, known)
            found.update(zip(places, self._ratios(of_a[cells], of_b[cells], rows[known]), strict=True))
        return [found.get(place, (None, None)) for place in range(len(pairs))]

    def _ratios(self, of_a: np.ndarray, of_b: np.ndarray, rows: np.ndarray) -> list[tuple[float, Interval]]:
        ratios = estimate_ratios(of_a, of_b, self._groups[rows])
        reach = ratios.intervals()[1] / ratios.means - 1
        if self._is_clocked:
            reach += CLOCK_BIAS + CLOCK_SHIFT / np.minimum(of_a.mean(axis=1), of_b.mean(axis=1))
        with np.errstate(over="ignore"):
            lows, highs = (ratios.means * np.exp([-reach, reach])).tolist()
        return list(zip(ratios.means.tolist(), zip(lows, highs, strict=True), strict=True))


def is_clocked(table: ResultsTable) -> bool:
    """Whether the table's time is in seconds that were measured here."""
    return "seconds" in table.runs and (table.measure.is_runtime or table.measure.time == "seconds")


def unseen_gap(table: ResultsTable, scale: Scale) -> Gap:
    """No gap, with the interval of those that the clock's error could hide."""
    reach = 2 * CLOCK_BIAS + math.log1p(CLOCK_SHIFT / max(table.runs["seconds"].median(), CLOCK_SHIFT / 1000))
    return Gap(scale, 0.0, (-reach, reach), 1.0)


def within_clock_error(a: Sample, b: Sample) -> bool:
    """Whether the ratio is near 1 on average, and varies little between instances.

    Each process has its own small bias, which no number of runs averages out, so a test of the mean cannot tell.
    """
    is_known = (a.count > 0) & (b.count > 0)
    if not is_known.any():
        return False
    even, odd = np.log((b.halves[:, is_known] + CLOCK_SHIFT) / (a.halves[:, is_known] + CLOCK_SHIFT))
    # What two halves of the runs agree on is free of noise. Single runs stand in both halves, and keep theirs.
    shared_variance = np.mean((even - even.mean()) * (odd - odd.mean()))
    is_repeated = min(a.count[is_known].min(), b.count[is_known].min()) > 1
    deviation = CLOCK_BIAS if is_repeated else _CLOCK_NOISE
    return bool(abs((even + odd).mean() / 2) <= CLOCK_BIAS and shared_variance <= deviation**2)
