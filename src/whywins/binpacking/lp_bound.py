"""The Gilmore-Gomory bound, by column generation."""

import math
import time

import numpy as np

from whywins.base.kernel import kernel
from whywins.binpacking.instance import Instance

_TABLE_CELLS = 25_000_000
_LP_STEP = 20  # table cells that take as long as one entry of the LP's basis
_PRICE_UNITS = 2**30  # whole-number prices make the bound exact, whatever the LP's rounding
_PRICE_TOLERANCE = 64  # a pattern that is dearer than a bin by less is rounding, and would be added for ever
_LP_TOLERANCE = 1e-6
_COARSEST_GRID = 100  # cells in a bin; with fewer, the bound is no better than the quick one


def lp_bound(instance: Instance, assignment: np.ndarray, effort: int = 10**11, seconds: float = math.inf) -> int:
    """A lower bound from the pattern LP, started from a known packing and stopped once it proves it.

    Every round gives Farley's bound, so running out of `effort` (table cells) or `seconds` only weakens it.
    """
    import highspy

    deadline = time.monotonic() + seconds
    known = int(assignment.max(initial=-1)) + 1
    sizes, group, demand = np.unique(instance.sizes, return_inverse=True, return_counts=True)
    pieces = sum(int(count).bit_length() for count in demand)
    if known <= 1 or pieces * _COARSEST_GRID > _TABLE_CELLS:
        return min(known, 1)
    # Rounding every size down onto a coarser grid keeps every pattern feasible, so the bound stays valid.
    room = min(instance.room, _TABLE_CELLS // pieces)
    sizes = np.array([int(size) * room // instance.room for size in sizes])

    lp = highspy.Highs()
    lp.silent()
    lp.setOptionValue("presolve", "off")
    lp.setOptionValue("simplex_strategy", 4)  # primal, since a new column leaves the basis feasible
    nothing = np.zeros(0, np.int32)
    lp.addRows(len(demand), demand.astype(float), np.full(len(demand), np.inf), 0, nothing, nothing, np.zeros(0))

    def add_pattern(groups: np.ndarray, counts: np.ndarray) -> None:
        lp.addCol(1.0, 0.0, np.inf, len(groups), groups.astype(np.int32), counts.astype(float))

    home = assignment[instance.order]
    bins = np.split(group[np.argsort(home, kind="stable")], np.cumsum(np.bincount(home))[:-1])
    for pattern in sorted({tuple(groups) for groups in bins}):
        add_pattern(*np.unique(pattern, return_counts=True))
    bound = 1
    for _ in range(effort // (pieces * room + _LP_STEP * len(demand) ** 2) + 1):
        if (left := deadline - time.monotonic()) <= 0:
            break
        lp.setOptionValue("time_limit", lp.getRunTime() + left)
        lp.run()
        prices = (np.clip(lp.getSolution().row_dual, 0, 1) * _PRICE_UNITS).astype(np.int64)
        counts = _dearest_pattern(sizes, demand, prices, room)
        dearest = max(int(counts @ prices), 1)
        bound = max(bound, -(-int(demand @ prices) // dearest))
        if bound >= math.ceil(lp.getObjectiveValue() - _LP_TOLERANCE) or dearest <= _PRICE_UNITS + _PRICE_TOLERANCE:
            break
        add_pattern(np.flatnonzero(counts), counts[counts > 0])
    return bound


@kernel
def _dearest_pattern(sizes: np.ndarray, demand: np.ndarray, prices: np.ndarray, room: int) -> np.ndarray:
    """A bounded knapsack, with each size's copies split into pieces of 1, 2, 4 and so on."""
    pieces = []
    for group in range(len(sizes)):
        copies = min(demand[group], room // sizes[group]) if sizes[group] else demand[group]
        piece = 1
        while copies and prices[group]:
            pieces.append((group, min(piece, copies)))
            copies -= min(piece, copies)
            piece *= 2
    value = np.zeros(room + 1, np.int64)
    previous = np.zeros(room + 1, np.int64)
    taken = np.zeros((len(pieces), room + 1), np.bool_)
    for row, (group, copies) in enumerate(pieces):
        value, previous = previous, value
        size = sizes[group] * copies
        price = prices[group] * copies
        for space in range(size):
            value[space] = previous[space]
        without = previous[size:]
        after = value[size:]
        took = taken[row, size:]
        for rest in range(room + 1 - size):
            took[rest] = previous[rest] + price > without[rest]
            after[rest] = max(previous[rest] + price, without[rest])
    counts = np.zeros(len(sizes), np.int64)
    space = room
    for row in range(len(pieces) - 1, -1, -1):
        if taken[row, space]:
            group, copies = pieces[row]
            counts[group] += copies
            space -= sizes[group] * copies
    return counts
