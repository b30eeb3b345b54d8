"""The swap(p, q) moves of Fleszar and Hindi, each evaluated and made in constant time.

A neighbour starts from two random slots. p items leave the bin of the first for the bin of the second,
and q come back. The slots of a bin form a ring, which supplies the second item of a pair and keeps
memory linear however many items a bin holds.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.binpacking.solvers.packer import renumbered

MOVES = ("10", "11", "12", "22", "01", "21")  # in the order in which the paper tries them
SWAP_10, SWAP_11, SWAP_12, SWAP_22, SWAP_01, SWAP_21, NO_MOVE = range(7)
LEAVING = np.array([1, 1, 1, 2, 0, 2, 0])  # p of each move
RETURNING = np.array([0, 1, 2, 2, 1, 1, 0])  # q of each move
MOVE, TRIES = range(2)  # the columns of a move table
_MOVE_SETS = 2 ** len(MOVES)


class Rings(NamedTuple):
    size: np.ndarray  # by slot, as are the next four
    item: np.ndarray
    bin_of: np.ndarray
    after: np.ndarray  # the next slot of the same bin
    before: np.ndarray
    load: np.ndarray  # by bin


@cache
def move_table(moves: tuple[str, ...]) -> np.ndarray:
    """For each set of feasible moves, as bits: the first allowed one, and the attempts up to it."""
    allowed = [index for index, move in enumerate(MOVES) if move in moves]
    table = np.empty((_MOVE_SETS, 2), np.uint8)
    for feasible in range(_MOVE_SETS):
        found = ((move, tries) for tries, move in enumerate(allowed, 1) if feasible >> move & 1)
        table[feasible] = next(found, (NO_MOVE, len(allowed)))
    return table


@kernel
def new_rings(sizes: np.ndarray, bin_of: np.ndarray, bins: int) -> Rings:
    count = len(sizes)
    slots = np.arange(count).astype(np.uint32)
    rings = Rings(
        size=sizes.copy(),
        item=slots,
        bin_of=bin_of.astype(np.uint32),
        after=slots.copy(),
        before=slots.copy(),
        load=np.zeros(bins, np.int64),
    )
    anchor = np.full(bins, -1)
    for slot in range(count):
        rings.load[bin_of[slot]] += sizes[slot]
        if anchor[bin_of[slot]] >= 0:
            _relink(rings, np.uint32(slot), np.uint32(anchor[bin_of[slot]]))
        anchor[bin_of[slot]] = slot
    return rings


def packing_of(rings: Rings) -> np.ndarray:
    """The bin of each sorted item, with the emptied bins taken out of the numbering."""
    bin_of = np.empty(len(rings.item), np.int32)
    bin_of[rings.item] = renumbered(rings.bin_of)
    return bin_of


@inlined
def most_tries(table: np.ndarray) -> int:
    """The evaluations that a neighbour takes when no move is feasible."""
    return table[0, TRIES]


@inlined
def sum_of_squares(rings: Rings) -> float:
    squares = 0.0  # a float, since squared loads overflow 64 bits when the capacity is large
    for load in rings.load:
        squares += float(load) * load
    return squares


@inlined
def first_feasible(rings: Rings, capacity: int, table: np.ndarray, i: int, j: int) -> tuple[int, int]:
    """The first allowed move between two slots that fits, and the number of moves attempted."""
    bin_i = rings.bin_of[i]
    bin_j = rings.bin_of[j]
    free_j = capacity - rings.load[bin_j]
    one_i = rings.size[i]
    if most_tries(table) == 1 and table[1 << SWAP_10, MOVE] == SWAP_10:  # the only move allowed
        return (SWAP_10 if (one_i <= free_j) & (bin_i != bin_j) else NO_MOVE), 1
    # All six are tested without branching, which costs less than mispredicting one of them.
    free_i = capacity - rings.load[bin_i]
    next_i = rings.after[i]
    next_j = rings.after[j]
    one_j = rings.size[j]
    two_i = one_i + rings.size[next_i]
    two_j = one_j + rings.size[next_j]
    # Carrying w over fits if -free_i <= w <= free_j, which is one unsigned comparison of w + free_i.
    span = np.uint64(free_i + free_j)
    feasible = (
        (one_i <= free_j) << SWAP_10
        | ((np.uint64(one_i - one_j + free_i) <= span) & (one_i != one_j)) << SWAP_11
        | ((np.uint64(one_i - two_j + free_i) <= span) & (next_j != j)) << SWAP_12
        | ((np.uint64(two_i - two_j + free_i) <= span) & (next_i != i) & (next_j != j)) << SWAP_22
        | (one_j <= free_i) << SWAP_01
        | ((np.uint64(two_i - one_j + free_i) <= span) & (next_i != i)) << SWAP_21
    )
    row = np.uint64(feasible * (bin_i != bin_j))
    return np.int64(table[row, MOVE]), np.int64(table[row, TRIES])  # type: ignore[return-value]


@inlined
def effect(rings: Rings, move: int, i: int, j: int) -> tuple[int, float, bool]:
    """The weight that a move carries over, its gain in squared loads, and whether it empties a bin."""
    next_i = rings.after[i]
    next_j = rings.after[j]
    p = LEAVING[np.uint64(move)]
    q = RETURNING[np.uint64(move)]
    sent = (p > 0) * rings.size[i] + (p > 1) * rings.size[next_i]
    returned = (q > 0) * rings.size[j] + (q > 1) * rings.size[next_j]
    carried = sent - returned
    gain = 2.0 * carried * (rings.load[rings.bin_of[j]] - rings.load[rings.bin_of[i]] + carried)
    empties = ((q == 0) & (next_i == i)) | ((p == 0) & (next_j == j))
    return carried, gain, empties


@inlined
def make(rings: Rings, move: int, i: int, j: int, carried: int) -> None:
    rings.load[rings.bin_of[i]] -= carried
    rings.load[rings.bin_of[j]] += carried
    i = np.uint32(i)  # type: ignore[assignment]
    j = np.uint32(j)  # type: ignore[assignment]
    next_i = rings.after[i]
    next_j = rings.after[j]
    p = LEAVING[np.uint64(move)]
    q = RETURNING[np.uint64(move)]
    if p and q:
        _exchange(rings, i, j)
    if p > q:
        _relink(rings, next_i if q else i, j)
    elif q > p:
        _relink(rings, next_j if p else j, i)
    elif p == 2:
        _exchange(rings, next_i, next_j)


@inlined
def _exchange(rings: Rings, i: int, j: int) -> None:
    rings.size[i], rings.size[j] = rings.size[j], rings.size[i]
    rings.item[i], rings.item[j] = rings.item[j], rings.item[i]


@inlined
def _relink(rings: Rings, slot: int, anchor: int) -> None:
    after = rings.after
    before = rings.before
    after[before[slot]] = after[slot]
    before[after[slot]] = before[slot]
    after[slot] = after[anchor]
    before[slot] = anchor
    before[after[anchor]] = slot
    after[anchor] = slot
    rings.bin_of[slot] = rings.bin_of[anchor]
