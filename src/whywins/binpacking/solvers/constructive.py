"""The constructive heuristics by name. Their work counts one for each item tried in a bin."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.instance import POSITION_BITS, Instance
from whywins.binpacking.pool import first_fit_decreasing
from whywins.binpacking.solvers.bin_rules import BIN_RULES, BinRule, pack_by_rule
from whywins.binpacking.solvers.packer import Attempt, Packer, in_file_order
from whywins.binpacking.solvers.value_correction import value_correction
from whywins.problem.versioned import Identity

VERSION = 1  # raise it whenever a heuristic's packings or counts change
Construction = tuple[np.ndarray, int]  # the bin of each sorted item, and the work
TRIED_STARTS = ("ffd", "adjd-slack", "cascade")  # a quick, a good and the best start, for experiments on a search
PAPER_POOL = ("ffd", "djd", "djt", "adjd")
WIDE_POOL = (*PAPER_POOL, "bfd", "adjd-largest", "adjd-slack", "mbs", "mbs-slack", "svc")
# A bin is one integer: its free space, and then its number.
_BIN_BITS = np.uint64(POSITION_BITS)
_BIN_MASK = np.uint64(2**POSITION_BITS - 1)


def _by_rule(rule: BinRule, instance: Instance) -> Construction:
    return pack_by_rule(rule, instance.sizes, instance.reduced_capacity, lower_bound(instance))


def _first_fit(instance: Instance) -> Construction:
    """The packing of the rule `ffd`, without that rule's search for sets."""
    bin_of, _, _ = first_fit_decreasing(instance.sizes, instance.reduced_capacity)
    return bin_of, len(instance)


def _best_fit(instance: Instance) -> Construction:
    return best_fit_decreasing(instance.sizes, instance.reduced_capacity), len(instance)


def _value_correction(instance: Instance) -> Construction:
    return value_correction(instance.sizes, instance.reduced_capacity, lower_bound(instance))


def _cascade(instance: Instance) -> Construction:
    """Ever costlier heuristics, until one meets the lower bound."""
    bound = lower_bound(instance)
    packings = []
    work = 0
    for name in ("bfd", "adjd-slack", "adjd", "mbs-slack", "svc"):
        bin_of, steps = CONSTRUCTIONS[name](instance)
        packings.append(bin_of)
        work += steps
        if bin_of.max() < bound:
            break
    return min(packings, key=np.max), work


CONSTRUCTIONS: dict[str, Callable[[Instance], Construction]] = {
    **{name: partial(_by_rule, rule) for name, rule in BIN_RULES.items()},
    "ffd": _first_fit,
    "bfd": _best_fit,
    "svc": _value_correction,
    "cascade": _cascade,
}


@dataclass(frozen=True, repr=False)
class Constructive(Packer):
    name: str
    deterministic = True

    @property
    def identity(self) -> Identity:
        return {"method": self.name, "version": VERSION}

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        bin_of, work = CONSTRUCTIONS[self.name](instance)
        return Attempt(in_file_order(instance, bin_of), work)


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
