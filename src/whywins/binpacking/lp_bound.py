"""The Gilmore-Gomory bound, by column generation."""

import math
import time

import numpy as np

from whywins.base.kernel import kernel
from whywins.binpacking.instance import Instance

_TABLE_CELLS = 25_000_000  # of the knapsack table, at a byte each
_PRIMAL_SIMPLEX = 4  # in HiGHS
_LP_STEP = 20  # table cells that take as long as one entry of the LP's basis
_PRICE_UNITS = 2**30  # whole-number prices make the bound exact, whatever the LP's rounding
_PRICE_TOLERANCE = 64  # a pattern that is dearer than a bin by less is rounding, and would be added for ever
_LP_TOLERANCE = 1e-6  # in bins: an LP value this little above a whole number is that number
_COARSEST_GRID = 100  # cells in a bin; with fewer, the bound is no better than the quick one


def lp_bound(instance: Instance, assignment: np.ndarray, effort: int = 10**11, seconds: float = math.inf) -> int:
    """A lower bound from the pattern LP, started from a known packing and stopped once it proves it.

    Every round gives Farley's bound, so running out of `effort` (table cells) or `seconds` only weakens it.
    """
    deadline = time.monotonic() + seconds
    known = int(assignment.max(initial=-1)) + 1
    sizes, group, demand = np.unique(instance.sizes, return_inverse=True, return_counts=True)
    pieces = sum(int(count).bit_length() for count in demand)
    if known <= 1 or pieces * _COARSEST_GRID > _TABLE_CELLS:
        return min(known, 1)
    # Rounding every size down onto a coarser grid keeps every pattern feasible, so the bound stays valid.
    capacity = min(instance.reduced_capacity, _TABLE_CELLS // pieces)
    sizes = np.array([int(size) * capacity // instance.reduced_capacity for size in sizes])

    lp = _PatternLP(demand)
    for pattern in _patterns_of(assignment[instance.order], group):
        lp.add_pattern(*np.unique(pattern, return_counts=True))
    cells_a_round = pieces * capacity + _LP_STEP * len(demand) ** 2
    bound = 1
    for _ in range(effort // cells_a_round + 1):
        if (left := deadline - time.monotonic()) <= 0:
            break
        prices = lp.prices(left)
        counts = _dearest_pattern(sizes, demand, prices, capacity)
        dearest = max(int(counts @ prices), 1)
        total_price = int(demand @ prices)
        bound = max(bound, (total_price + dearest - 1) // dearest)  # no bin holds more than the dearest pattern
        if bound >= math.ceil(lp.bins - _LP_TOLERANCE) or dearest <= _PRICE_UNITS + _PRICE_TOLERANCE:
            break
        lp.add_pattern(np.flatnonzero(counts), counts[counts > 0])
    return bound


class _PatternLP:
    """Cover the demand for each size with the fewest bins, by any amounts of the patterns added so far."""

    def __init__(self, demand: np.ndarray) -> None:
        import highspy

        self._highs = highspy.Highs()
        self._highs.silent()
        self._highs.setOptionValue("presolve", "off")
        self._highs.setOptionValue("simplex_strategy", _PRIMAL_SIMPLEX)  # a new column leaves the basis feasible
        unbounded = np.full(len(demand), np.inf)
        no_entries = np.zeros(0, np.int32)
        self._highs.addRows(len(demand), demand.astype(float), unbounded, 0, no_entries, no_entries, np.zeros(0))

    def add_pattern(self, groups: np.ndarray, counts: np.ndarray) -> None:
        self._highs.addCol(1.0, 0.0, np.inf, len(groups), groups.astype(np.int32), counts.astype(float))

    def prices(self, seconds: float) -> np.ndarray:
        """Solve it, and give the dual value of each size in whole price units."""
        self._highs.setOptionValue("time_limit", self._highs.getRunTime() + seconds)
        self._highs.run()
        duals = np.clip(self._highs.getSolution().row_dual, 0, 1)
        return (duals * _PRICE_UNITS).astype(np.int64)

    @property
    def bins(self) -> float:
        return self._highs.getObjectiveValue()


def _patterns_of(bin_of: np.ndarray, group: np.ndarray) -> list[tuple[int, ...]]:
    """The distinct contents of the bins, each as the size groups of its items."""
    by_bin = group[np.argsort(bin_of, kind="stable")]
    ends = np.cumsum(np.bincount(bin_of))
    return sorted({tuple(groups) for groups in np.split(by_bin, ends[:-1])})


@kernel
def _dearest_pattern(sizes: np.ndarray, demand: np.ndarray, prices: np.ndarray, capacity: int) -> np.ndarray:
    """A bounded knapsack, with each size's copies split into pieces of 1, 2, 4 and so on."""
    pieces = []
    for group in range(len(sizes)):
        copies = min(demand[group], capacity // sizes[group]) if sizes[group] else demand[group]
        piece = 1
        while copies and prices[group]:
            pieces.append((group, min(piece, copies)))
            copies -= min(piece, copies)
            piece *= 2
    value = np.zeros(capacity + 1, np.int64)
    previous = np.zeros(capacity + 1, np.int64)
    taken = np.zeros((len(pieces), capacity + 1), np.bool_)
    for row, (group, copies) in enumerate(pieces):
        value, previous = previous, value
        size = sizes[group] * copies
        price = prices[group] * copies
        for space in range(size):
            value[space] = previous[space]
        without = previous[size:]
        after = value[size:]
        took = taken[row, size:]
        for rest in range(capacity + 1 - size):
            took[rest] = previous[rest] + price > without[rest]
            after[rest] = max(previous[rest] + price, without[rest])
    counts = np.zeros(len(sizes), np.int64)
    space = capacity
    for row in range(len(pieces) - 1, -1, -1):
        if taken[row, space]:
            group, copies = pieces[row]
            counts[group] += copies
            space -= sizes[group] * copies
    return counts
