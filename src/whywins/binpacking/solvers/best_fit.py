"""Best fit decreasing in O(n log n)."""

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.binpacking.instance import POSITION_BITS

# A bin is one integer: its free space, and then its number.
_BIN_BITS = np.uint64(POSITION_BITS)
_BIN_MASK = np.uint64(2**POSITION_BITS - 1)


@kernel
def best_fit_decreasing(sizes: np.ndarray, capacity: int) -> np.ndarray:
    """Bins too full for the current item wait in a heap, and the others lie on a stack.

    Sizes only fall, so a bin that leaves the heap is tighter than any on the stack: its top is the best fit.
    """
    bin_of = np.empty(len(sizes), np.int32)
    waiting = np.empty(len(sizes), np.uint64)
    stack = np.empty(len(sizes), np.uint64)
    waits = 0
    stacked = 0
    bins = 0
    for item in range(len(sizes)):
        needed = np.uint64(sizes[item]) << _BIN_BITS
        while waits and waiting[0] >= needed:
            stack[stacked] = waiting[0]
            stacked += 1
            waits -= 1
            _pop(waiting, waits)
        if stacked:
            stacked -= 1
            entry = stack[stacked] - needed
        else:
            entry = (np.uint64(capacity) << _BIN_BITS | np.uint64(bins)) - needed
            bins += 1
        bin_of[item] = entry & _BIN_MASK
        if entry >= needed:
            stack[stacked] = entry
            stacked += 1
        elif entry >> _BIN_BITS >= np.uint64(sizes[-1]):
            _lift(waiting, waits, entry)
            waits += 1
    return bin_of


@inlined
def _lift(heap: np.ndarray, hole: int, entry: np.uint64) -> None:
    while hole and heap[np.uint64((hole - 1) >> 2)] < entry:
        heap[np.uint64(hole)] = heap[np.uint64((hole - 1) >> 2)]
        hole = (hole - 1) >> 2
    heap[np.uint64(hole)] = entry


@inlined
def _pop(heap: np.ndarray, length: int) -> None:
    """Sink the hole at the root of a four-way heap to the bottom, and lift the last entry into it."""
    hole = 0
    while 4 * hole + 1 < length:
        child = 4 * hole + 1
        largest = heap[np.uint64(child)]
        for sibling in range(child + 1, child + 4):
            entry = heap[np.uint64(min(sibling, length - 1))]
            child = sibling if entry > largest else child
            largest = max(entry, largest)
        heap[np.uint64(hole)] = largest
        hole = child
    _lift(heap, hole, heap[length])
