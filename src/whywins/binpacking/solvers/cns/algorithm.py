"""Consistent neighbourhood search as an algorithm with validated parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from whywins.base.errors import InputError, unknown
from whywins.binpacking.bounds import lower_bound, martello_toth
from whywins.binpacking.instance import Instance
from whywins.binpacking.solvers import constructive
from whywins.binpacking.solvers.cns.logbook import BEHAVIOUR, NOTES, Logbook, new_logbook, write_note
from whywins.binpacking.solvers.cns.rounds import BinSaver, Parts, renumbered
from whywins.binpacking.solvers.cns.start import fix_pairs, shuffled_first_fit
from whywins.binpacking.solvers.packer import Attempt, Packer, in_file_order
from whywins.problem.run import EFFORT_COLUMNS
from whywins.problem.settings import converted, with_settings
from whywins.problem.spaces import Choice, Range, Space, Value
from whywins.problem.trajectory import COUNT
from whywins.problem.versioned import Identity

VERSION = 1  # raise it whenever a seed would give another run
EVALUATIONS_A_SECOND = 500_000_000  # roughly, on one core
BUDGET = 2 * EVALUATIONS_A_SECOND
MOST_BUDGET = 10**15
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
_LIMITS = {
    "spare": (1, 2),
    "side": (1, 3),
    "tenure": (0, 10**6),
    "patience": (0, 10**6),
    "persistence": (1, 10**12),
    "budget": (1, MOST_BUDGET),
}
_SWITCH = Choice((False, True))


@dataclass(frozen=True, repr=False)
class ConsistentSearch(Packer, Parts):
    name: str = "cns"
    start: str = FIRST_FIT
    budget: int = BUDGET
    record: bool = True

    def __post_init__(self) -> None:
        for parameter, (low, high) in _LIMITS.items():
            if not low <= getattr(self, parameter) <= high:
                raise InputError(f"{self.name}: set {parameter} between {low:g} and {high:g}.")
        if self.start not in STARTS:
            raise unknown("start solution", self.start, STARTS)

    @property
    def identity(self) -> Identity:
        return {"method": "cns", "version": [VERSION, constructive.VERSION], "parameters": self.parameters}

    @property
    def parameters(self) -> dict[str, Value]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "name"}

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
            "start": Choice((FIRST_FIT, "ffd", "adjd-slack", "cascade")),
        }

    @property
    def kept(self) -> Sequence[str]:
        """With another start it would be another algorithm."""
        return ("start",)

    def configured(self, **changes: Any) -> "ConsistentSearch":
        settings = converted(changes, self.parameters)
        return replace(self, name=with_settings(self.name, settings), **settings)

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        if self.start == FIRST_FIT:
            home = shuffled_first_fit(instance.sizes, instance.room, seed)
            work = len(instance)
        else:
            home, work = constructive.CONSTRUCTIONS[self.start](instance)
        bound = lower_bound(instance)
        log = new_logbook(self.budget, work, self.record)
        attempt = self._search(instance, home, work, bound, seed, log)
        if self.record:
            write_note(log)
            notes = log.notes[: log.tally[NOTES] + 1]
            attempt.behaviour = dict(zip(BEHAVIOUR, notes[-1, EFFORT_COLUMNS:].tolist(), strict=True))
            attempt.checkpoints = notes[:-1].astype(np.float32)
        if trace:  # the first run has told its length, and the same seed repeats it
            write_note(log)
            again = new_logbook(self.budget, work, record=False, trace_length=int(log.summary[COUNT]))
            self._search(instance, home, work, bound, seed, again)
            write_note(again)
            attempt.trace = again.trace
        return attempt

    def continued(self, instance: Instance, earlier: Attempt, bound: int, seed: int) -> Attempt:
        """Go on from another algorithm's packing, down to `bound` at best. The budget covers them both."""
        log = new_logbook(self.budget, earlier.evaluations, record=False)
        later = self._search(instance, earlier.assignment[instance.order], earlier.evaluations, bound, seed, log)
        searched = later.steps[1:]
        by_pairs = int(earlier.assignment.max() - later.assignment.max()) - len(searched)
        later.steps = np.concatenate([earlier.steps, np.full(by_pairs, earlier.evaluations), searched])
        return later

    def _search(self, instance: Instance, start: np.ndarray, work: int, bound: int, seed: int, log: Logbook) -> Attempt:
        sizes = instance.sizes
        home = start.astype(np.int32)
        is_paired = fix_pairs(sizes, instance.room, home) if self.pairs else np.zeros(len(home), bool)
        is_free = ~is_paired & (sizes > 0)
        steps = [work]
        if is_free.any():
            free_sizes = sizes[is_free]
            free_bound = max(bound - int(is_paired.sum()) // 2, martello_toth(free_sizes, instance.room))
            saver = BinSaver(free_sizes, instance.room, home[is_free], self, log, seed, work)
            bins = saver.bins
            while saver.bins > free_bound and saver.save_a_bin():
                steps += [saver.spent] * (bins + 1 - saver.bins - len(steps))
            home[is_free] = saver.home  # below the numbers of the pairs' bins
            work = max(min(saver.spent, self.budget), work)
        home[sizes == 0] = home[0]
        return Attempt(in_file_order(instance, renumbered(home)), work, steps=np.array(steps, np.int64))


def load_kernels() -> None:
    """Compile the search, by a short run that cannot meet its bound and so goes through every phase."""
    ConsistentSearch(budget=500_000).attempt(Instance([34] * 21, 100), seed=0, trace=False)
