"""Threshold Accepting, after the listing in section 7b of Pérez et al."""

import numpy as np

from whywins.base.kernel import kernel
from whywins.base.splitmix import STEP, scramble, two_below
from whywins.binpacking.solvers.moves import NO_MOVE, Rings, effect, first_feasible, make, sum_of_squares
from whywins.binpacking.solvers.search import Effort, Search
from whywins.problem.trajectory import BUFFER, observe


@kernel
def threshold_accepting(
    rings: Rings, search: Search, temperature: float, cooling: float, batches: int, freezing: float
) -> Effort:
    """Cool until the bound is met, a whole temperature changes nothing, or `freezing` is passed."""
    room, bins, table, items = search.room, search.bins, search.table, len(rings.size)
    last_start = search.budget - table[0, 1]  # a neighbour begun later could overrun the budget
    squares, unit = sum_of_squares(rings), float(room) * room
    state = scramble(np.uint64(search.seed))
    points = np.empty(BUFFER)
    points[0] = squares * (1 / (unit * bins))
    held, evaluations, feasible, stages = 1, 0, 0, 0
    while bins > search.bound and temperature >= freezing and evaluations <= last_start:
        stages += 1
        changed = False
        tolerated, to_fitness = -temperature * unit * bins, 1 / (unit * bins)
        for _ in range(batches * search.neighbourhood):
            if evaluations > last_start:
                break
            state += STEP
            i, j = two_below(state, items)
            move, tries = first_feasible(rings, room, table, i, j)
            evaluations += tries
            if move == NO_MOVE:
                continue
            feasible += 1
            carried, gain, empties = effect(rings, move, i, j)
            if gain <= tolerated:  # never so for a move that empties a bin
                continue
            make(rings, move, i, j, carried)
            squares += gain
            changed |= gain != 0
            if empties:
                bins -= 1
                tolerated, to_fitness = -temperature * unit * bins, 1 / (unit * bins)
            if search.record:
                if held == BUFFER:
                    observe(search.summary, points, held, search.trace)
                    held = 0
                points[np.uint64(held)] = squares * to_fitness
                held += 1
            if bins == search.bound:
                break
        if not changed:
            break
        temperature *= cooling
    observe(search.summary, points, held, search.trace)
    return Effort(evaluations, feasible, stages)
