"""The swap(p, q) moves of Fleszar and Hindi, each evaluated and made in constant time.

A neighbour starts from two random slots. p items leave the bin of the first for the bin of the second,
and q come back. The slots of a bin form a ring, which supplies the second item of a pair and keeps
memory linear however many items a bin holds.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined, kernel

MOVES = ("10", "11", "12", "22", "01", "21")  # in the order in which the paper tries them
SWAP_10, SWAP_11, SWAP_12, SWAP_22, SWAP_01, SWAP_21, NO_MOVE = range(7)
LEAVING, RETURNING = np.array([1, 1, 1, 2, 0, 2, 0]), np.array([0, 1, 2, 2, 1, 1, 0])  # p and q of each move
_ALL_MOVES = 63


class Rings(NamedTuple):
    size: np.ndarray  # by slot, as are the next four
    item: np.ndarray
    home: np.ndarray
    after: np.ndarray
    before: np.ndarray
    load: np.ndarray  # by bin


@cache
def move_table(moves: tuple[str, ...]) -> np.ndarray:
    """For each set of feasible moves, as bits: the first allowed one, and the attempts up to it."""
    allowed = [index for index, move in enumerate(MOVES) if move in moves]
    table = np.empty((_ALL_MOVES + 1, 2), np.uint8)
    for feasible in range(_ALL_MOVES + 1):
        found = ((move, tries) for tries, move in enumerate(allowed, 1) if feasible >> move & 1)
        table[feasible] = next(found, (NO_MOVE, len(allowed)))
    return table


@kernel
def new_rings(sizes: np.ndarray, home: np.ndarray, bins: int) -> Rings:
    count = len(sizes)
    slots = np.arange(count).astype(np.uint32)
    rings = Rings(sizes.copy(), slots, home.astype(np.uint32), slots.copy(), slots.copy(), np.zeros(bins, np.int64))
    anchor = np.full(bins, -1)
    for slot in range(count):
        rings.load[home[slot]] += sizes[slot]
        if anchor[home[slot]] >= 0:
            _relink(rings, np.uint32(slot), np.uint32(anchor[home[slot]]))
        anchor[home[slot]] = slot
    return rings


def homes(rings: Rings) -> np.ndarray:
    """The bin of each sorted item, with the emptied bins taken out of the numbering."""
    number = np.cumsum(np.bincount(rings.home) > 0) - 1
    home = np.empty(len(rings.home), np.int32)
    home[rings.item] = number[rings.home]
    return home


@inlined
def sum_of_squares(rings: Rings) -> float:
    squares = 0.0  # a float, since squared loads overflow 64 bits when the capacity is large
    for load in rings.load:
        squares += float(load) * load
    return squares


@inlined
def first_feasible(rings: Rings, room: int, table: np.ndarray, i: int, j: int) -> tuple[int, int]:
    """The first allowed move between two slots that fits, and the number of moves attempted."""
    a = rings.home[i]
    b = rings.home[j]
    free_b = room - rings.load[b]
    one_i = rings.size[i]
    if table[0, 1] == 1 and table[1, 0] == SWAP_10:
        return (SWAP_10 if (one_i <= free_b) & (a != b) else NO_MOVE), 1
    # All six are tested without branching, which costs less than mispredicting one of them.
    free_a = room - rings.load[a]
    i2 = rings.after[i]
    j2 = rings.after[j]
    one_j = rings.size[j]
    two_i = one_i + rings.size[i2]
    two_j = one_j + rings.size[j2]
    span = np.uint64(free_a + free_b)
    feasible = (
        (one_i <= free_b) << SWAP_10
        | ((np.uint64(one_i - one_j + free_a) <= span) & (one_i != one_j)) << SWAP_11
        | ((np.uint64(one_i - two_j + free_a) <= span) & (j2 != j)) << SWAP_12
        | ((np.uint64(two_i - two_j + free_a) <= span) & (i2 != i) & (j2 != j)) << SWAP_22
        | (one_j <= free_a) << SWAP_01
        | ((np.uint64(two_i - one_j + free_a) <= span) & (i2 != i)) << SWAP_21
    )
    row = np.uint64(feasible * (a != b))
    return np.int64(table[row, 0]), np.int64(table[row, 1])  # type: ignore[return-value]


@inlined
def effect(rings: Rings, move: int, i: int, j: int) -> tuple[int, float, bool]:
    """The weight that a move carries over, its gain in squared loads, and whether it empties a bin."""
    i2 = rings.after[i]
    j2 = rings.after[j]
    p = LEAVING[np.uint64(move)]
    q = RETURNING[np.uint64(move)]
    carried = (p > 0) * rings.size[i] + (p > 1) * rings.size[i2] - (q > 0) * rings.size[j] - (q > 1) * rings.size[j2]
    gain = 2.0 * carried * (rings.load[rings.home[j]] - rings.load[rings.home[i]] + carried)
    return carried, gain, ((q == 0) & (i2 == i)) | ((p == 0) & (j2 == j))


@inlined
def make(rings: Rings, move: int, i: int, j: int, carried: int) -> None:
    rings.load[rings.home[i]] -= carried
    rings.load[rings.home[j]] += carried
    i, j = np.uint32(i), np.uint32(j)  # type: ignore[assignment]
    i2 = rings.after[i]
    j2 = rings.after[j]
    p = LEAVING[np.uint64(move)]
    q = RETURNING[np.uint64(move)]
    if p and q:
        _exchange(rings, i, j)
    if p > q:
        _relink(rings, i2 if q else i, j)
    elif q > p:
        _relink(rings, j2 if p else j, i)
    elif p == 2:
        _exchange(rings, i2, j2)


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
    rings.home[slot] = rings.home[anchor]
