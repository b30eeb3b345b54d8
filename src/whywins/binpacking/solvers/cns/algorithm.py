"""Consistent neighbourhood search as an algorithm with validated parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whywins.base.errors import unknown
from whywins.base.kernel import inlined, kernel
from whywins.base.splitmix import scramble, shuffle
from whywins.binpacking.bounds import lower_bound, martello_toth
from whywins.binpacking.instance import Instance
from whywins.binpacking.solvers import constructive
from whywins.binpacking.solvers.cns.logbook import BEHAVIOUR, NOTES, Logbook, new_logbook, write_note
from whywins.binpacking.solvers.cns.rounds import BinSaver, Parts
from whywins.binpacking.solvers.packer import Attempt, ParameterisedPacker, in_file_order, renumbered
from whywins.problem.spaces import Choice, Range, Space
from whywins.problem.trajectory import COUNT
from whywins.problem.versioned import Identity

VERSION = 1  # raise it whenever a seed would give another run
EVALUATIONS_A_SECOND = 500_000_000  # roughly, on one core
BUDGET = 2 * EVALUATIONS_A_SECOND
FIRST_FIT = "first-fit"
STARTS = (FIRST_FIT, *constructive.CONSTRUCTIONS)
PART_MEANINGS = {
    "spare": "the number of bins left out of the partial packing",
    "side": "the most items on a side of an exchange",
    "breaking": "the second tabu search, which breaks up the loose items",
    "descent": "the descent that refills each bin",
    "shake": "the short rounds that start by emptying some bins",
    "pairs": "fixing the pairs of items that fill a bin",
}
_SWITCH = Choice((False, True))


@dataclass(frozen=True, repr=False)
class ConsistentSearch(Parts, ParameterisedPacker):
    limits: ClassVar = ParameterisedPacker.limits | {
        "spare": (1, 2),
        "side": (1, 3),
        "tenure": (0, 10**6),
        "patience": (0, 10**6),
        "persistence": (1, 10**12),
    }

    name: str = "cns"
    start: str = FIRST_FIT
    budget: int = BUDGET
    record: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start not in STARTS:
            raise unknown("start solution", self.start, STARTS)

    @property
    def identity(self) -> Identity:
        return {"method": "cns", "version": [VERSION, constructive.VERSION], "parameters": self.parameters}

    @property
    def design(self) -> Mapping[str, Space]:
        return {
            "spare": Choice((1, 2)),
            "side": Choice((1, 2, 3)),
            "breaking": _SWITCH,
            "descent": _SWITCH,
            "shake": _SWITCH,
            "pairs": _SWITCH,
            "tenure": Range(0.05, 50.0, log=True),
            "patience": Range(0.01, 5.0, log=True),
            "start": Choice((FIRST_FIT, *constructive.TRIED_STARTS)),
        }

    @property
    def kept(self) -> Sequence[str]:
        """With another start it would be another algorithm."""
        return ("start",)

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        if self.start == FIRST_FIT:
            bin_of = shuffled_first_fit(instance.sizes, instance.reduced_capacity, seed)
            work = len(instance)
        else:
            bin_of, work = constructive.CONSTRUCTIONS[self.start](instance)
        bound = lower_bound(instance)
        log = new_logbook(self.budget, work, self.record)
        attempt = self._search(instance, bin_of, work, bound, seed, log)
        if self.record:
            write_note(log)
            attempt.keep_notes(BEHAVIOUR, log.notes[: log.tally[NOTES] + 1])
        if trace:  # the first run has told its length, and the same seed repeats it
            write_note(log)
            again = new_logbook(self.budget, work, record=False, trace_length=int(log.summary[COUNT]))
            self._search(instance, bin_of, work, bound, seed, again)
            write_note(again)
            attempt.trace = again.trace
        return attempt

    def continued(self, instance: Instance, earlier: Attempt, bound: int, seed: int) -> Attempt:
        """Go on from another algorithm's packing, down to `bound` at best. The budget covers them both."""
        log = new_logbook(self.budget, earlier.evaluations, record=False)
        later = self._search(instance, earlier.assignment[instance.order], earlier.evaluations, bound, seed, log)
        searched = later.steps[1:]
        by_pairs = earlier.bins - later.bins - len(searched)  # the bins that fixing pairs saved
        later.steps = np.concatenate([earlier.steps, np.full(by_pairs, earlier.evaluations), searched])
        return later

    def _search(self, instance: Instance, start: np.ndarray, work: int, bound: int, seed: int, log: Logbook) -> Attempt:
        sizes = instance.sizes
        bin_of = start.astype(np.int32)
        is_paired = fix_pairs(sizes, instance.reduced_capacity, bin_of) if self.pairs else np.zeros(len(bin_of), bool)
        is_free = ~is_paired & (sizes > 0)
        steps = [work]
        if is_free.any():
            free_sizes = sizes[is_free]
            free_bound = max(bound - int(is_paired.sum()) // 2, martello_toth(free_sizes, instance.reduced_capacity))
            saver = BinSaver(free_sizes, instance.reduced_capacity, bin_of[is_free], self, log, seed, work)
            bins = saver.bins
            while saver.bins > free_bound and saver.save_a_bin():
                steps += [saver.spent] * (bins - saver.bins)  # a lucky split saves more than one
                bins = saver.bins
            bin_of[is_free] = saver.bin_of  # below the numbers of the pairs' bins
            work = max(min(saver.spent, self.budget), work)
        bin_of[sizes == 0] = bin_of[0]  # weightless items fit anywhere
        return Attempt(in_file_order(instance, renumbered(bin_of)), work, steps=np.array(steps, np.int64))


def load_kernels() -> None:
    """Compile the search, by a short run that cannot meet its bound and so goes through every phase."""
    ConsistentSearch(budget=500_000).attempt(Instance([34] * 21, 100), seed=0, trace=False)


@kernel
def shuffled_first_fit(sizes: np.ndarray, capacity: int, seed: int) -> np.ndarray:
    """Each item's bin. A tree over the bins holds the most space in each range of them."""
    order = np.arange(len(sizes))
    shuffle(order, scramble(~np.uint64(seed)))
    leaves = 1
    while leaves < len(sizes):
        leaves *= 2
    space = np.full(2 * leaves, capacity)
    bin_of = np.empty(len(sizes), np.int32)
    for item in order:
        node = 1
        while node < leaves:
            node = 2 * node + (space[2 * node] < sizes[item])
        bin_of[item] = node - leaves
        space[node] -= sizes[item]
        while node > 1:
            node //= 2
            space[node] = max(space[2 * node], space[2 * node + 1])
    return bin_of


@kernel
def fix_pairs(sizes: np.ndarray, capacity: int, bin_of: np.ndarray) -> np.ndarray:
    """Give each pair that fills a bin one of its own, in `bin_of`, and return which items are in such a pair.

    What two bins hold besides such a pair fits in one, so the packing never grows. Bin numbers are left with gaps.
    """
    bins = bin_of.max() + 1
    joined = np.arange(bins)
    is_paired = np.zeros(len(sizes), np.bool_)
    large = 0
    small = len(sizes) - 1
    while large < small and sizes[small] == 0:
        small -= 1
    while large < small:
        total = sizes[large] + sizes[small]
        if total == capacity:
            joined[_root(joined, bin_of[large])] = _root(joined, bin_of[small])
            for item in (large, small):
                bin_of[item] = bins + large
                is_paired[item] = True
        large += total >= capacity
        small -= total <= capacity
    for item in range(len(sizes)):
        if not is_paired[item]:
            bin_of[item] = _root(joined, bin_of[item])
    return is_paired


@inlined
def _root(joined: np.ndarray, bin_id: int) -> int:
    while joined[bin_id] != bin_id:
        joined[bin_id] = joined[joined[bin_id]]
        bin_id = joined[bin_id]
    return bin_id
