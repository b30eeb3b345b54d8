"""Saving one bin after another, each by rounds of tabu search and descent."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whywins.binpacking.solvers.cns.exchange import ANY_SHAPE, Rules, shape_table
from whywins.binpacking.solvers.cns.logbook import Logbook, begin_round
from whywins.binpacking.solvers.cns.partial import COUNT, LOAD, LOOSE, arrange, new_partial, shake
from whywins.binpacking.solvers.cns.phases import (
    COMPLETE,
    MOST_PATIENCE,
    SPENT,
    UNFINISHED,
    descend,
    new_workspace,
    tabu_search,
)
from whywins.binpacking.solvers.packer import renumbered

# Settled on generated instances, where nearby values did about as well.
_BINS_A_SHORT_ROUND = 4
_LONG_ROUNDS = 4  # between two series of short ones
_BINS_A_SHAKEN_BIN = 8
_MOST_SHAKEN = 20
# What work outside the kernels is charged, so that an evaluation takes about as long on any instance.
_EVALUATIONS_A_ROUND = 20_000
_EVALUATIONS_AN_ITEM = 16


@dataclass(frozen=True, repr=False)
class Parts:
    """The parameters of the search. docs/bin-packing.md describes each."""

    spare: int = 2
    side: int = 3
    breaking: bool = True
    descent: bool = True
    shake: bool = True
    pairs: bool = True
    tenure: float = 0.5
    patience: float = 0.5
    persistence: int = 10


class _Round(NamedTuple):
    shaken: int  # bins, before it starts
    patience: int  # of each of its tabu searches


class BinSaver:
    """Holds the best complete packing so far, in `bin_of`."""

    def __init__(
        self, size: np.ndarray, capacity: int, bin_of: np.ndarray, parts: Parts, log: Logbook, seed: int, spent: int
    ) -> None:
        self.bin_of = renumbered(bin_of)
        self._parts = parts
        self._log = log
        self._partial = new_partial(size, capacity, parts.side, self.bins, seed, spent)
        self._work = new_workspace(size, capacity, self.bins)
        self._shapes = [shape_table(parts.side, is_breaking=False)]
        if parts.breaking:
            self._shapes.append(shape_table(parts.side, is_breaking=True))

    @property
    def bins(self) -> int:
        return int(self.bin_of.max()) + 1

    @property
    def spent(self) -> int:
        return int(self._partial.spent[0])

    def save_a_bin(self) -> bool:
        """False once the budget or the persistence has run out. Some bin must be without a big item."""
        spare = min(self._parts.spare, self.bins - 1)
        self._loosen(spare)
        for next_round in self._schedule():
            ending = self._play(next_round, spare)
            if ending == COMPLETE:
                self._complete()
                return True
            if ending == SPENT:
                break
        return False

    def _loosen(self, spare: int) -> None:
        """Empty the lightest bin that has no big item, and the `spare` lightest of the others."""
        partial = self._partial
        loads = np.zeros(self.bins, np.int64)
        np.add.at(loads, self.bin_of, partial.size)
        has_big = np.zeros(len(loads), bool)
        has_big[self.bin_of[2 * partial.size > partial.capacity]] = True
        is_kept = np.ones(len(loads), bool)
        is_kept[np.argmin(np.where(has_big, partial.capacity + 1, loads))] = False
        for _ in range(spare):
            is_kept[np.argmin(np.where(is_kept, loads, partial.capacity + 1))] = False
        partial.bin_of[:] = np.where(is_kept, np.cumsum(is_kept), LOOSE)[self.bin_of]
        partial.spent[0] += _EVALUATIONS_AN_ITEM * len(partial.size)
        self._partial = partial._replace(bins=partial.bins[: is_kept.sum() + 1])
        arrange(self._partial)

    def _schedule(self) -> Iterator[_Round]:
        """Series of short rounds that each start with a shake, which frees a trapped search, between long ones."""
        items = len(self._partial.size)
        kept = len(self._partial.bins) - 1
        patience = min(int(self._parts.patience * kept * items) + 1, MOST_PATIENCE)
        shaken = min(kept // _BINS_A_SHAKEN_BIN + 1, _MOST_SHAKEN)
        long = _Round(shaken=0, patience=patience)
        short = _Round(shaken=shaken, patience=min(items // 2, patience))
        shorts = kept // _BINS_A_SHORT_ROUND if self._parts.shake else 0
        if shorts:
            yield short._replace(shaken=0)
        for number in range(self._parts.persistence * items if kept else 1):
            if number % _LONG_ROUNDS == 0:
                yield from [short] * shorts
            yield long

    def _play(self, this: _Round, spare: int) -> int:
        partial = self._partial
        partial.spent[0] += _EVALUATIONS_A_ROUND
        if not begin_round(self._log, self.spent):
            return SPENT
        if this.shaken:
            shake(partial, this.shaken)
            arrange(partial)
        for shapes in self._shapes:
            rules = Rules(shapes, spare)
            ending = tabu_search(partial, self._work, self._log, rules, this.patience, self._parts.tenure)
            if ending != UNFINISHED:
                return int(ending)
        if not self._parts.descent:
            return UNFINISHED
        return int(descend(partial, self._work, self._log, Rules(ANY_SHAPE, spare)))

    def _complete(self) -> None:
        """The loose set becomes a bin, or two as it was last split."""
        partial = self._partial
        bin_of = partial.bin_of.copy()
        if partial.bins[LOOSE, LOAD] > partial.capacity:
            count = partial.bins[LOOSE, COUNT]
            split = self._work.split
            bin_of[split.items[:count][split.is_second[:count]]] = len(partial.bins)
        self.bin_of = renumbered(bin_of)
