"""The two ways in which a partial packing is improved: tabu search, and a descent."""

from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.base.splitmix import scramble, shuffle
from whywins.binpacking.instance import POSITION_BITS
from whywins.binpacking.solvers.cns.exchange import (
    NO_EXCHANGE,
    Bipartition,
    Exchange,
    Index,
    Rules,
    Tabu,
    best_exchange,
    fill_index,
    make,
    new_index,
    new_split,
    split_in_two,
)
from whywins.binpacking.solvers.cns.logbook import SPLITS, Logbook, add_point, can_afford
from whywins.binpacking.solvers.cns.partial import COUNT, END, FIRST, LOAD, LOOSE, OFFERS, SHOWN, Partial, list_shown
from whywins.binpacking.solvers.cns.subsets import MOST_SHOWN, MOST_SUBSETS

UNFINISHED, COMPLETE, SPENT = range(3)  # how a phase ends
MOST_PATIENCE = 2**22  # iterations; a bound on patience and tenure lets the clock run in eras
_ERA = 4 * MOST_PATIENCE  # of the clock. It outlasts every tenure and count, so a new one clears the memory
_MOST_CELLS = 2**18  # 2 MB of counts, which a processor keeps in its cache
_CELLS_A_PAIR = 4  # so that few pairs of a bin and a weight share a count


class Workspace(NamedTuple):
    total: int  # the weight of all items
    buckets: Index
    split: Bipartition
    frozen_until: np.ndarray  # for each item
    arrivals: np.ndarray  # a hash table: the era, plus the times that a weight has been put in a bin during it
    era: np.ndarray
    order: np.ndarray  # of the bins, in a descent
    subsets: np.ndarray  # all those of the loose set and of one bin, in a descent


def new_workspace(size: np.ndarray, capacity: int, bins: int) -> Workspace:
    cells = min(2 ** (_CELLS_A_PAIR * bins * len(size)).bit_length(), _MOST_CELLS)
    return Workspace(
        total=int(size.sum()),
        buckets=new_index(len(size), capacity),
        split=new_split(len(size)),
        frozen_until=np.zeros(len(size), np.int64),
        arrivals=np.zeros(cells, np.int64),
        era=np.zeros(1, np.int64),
        order=np.empty(bins, np.int64),
        subsets=np.empty((2, MOST_SUBSETS), np.int64),
    )


@kernel
def tabu_search(partial: Partial, work: Workspace, log: Logbook, rules: Rules, patience: int, tenure: float) -> int:
    """Make the best allowed exchange, until `patience` of them bring no new best."""
    best_load = partial.bins[LOOSE, LOAD] + 1
    best_count = 0
    idle = 0
    while True:
        ending = _review(partial, work, log, rules.spare)
        if ending != UNFINISHED:
            return ending
        load = partial.bins[LOOSE, LOAD]
        count = partial.bins[LOOSE, COUNT]
        if load < best_load or (load == best_load and count > best_count):
            best_load = load
            best_count = count
            work.era[0] += _ERA
            idle = 0
        if idle == patience:
            return UNFINISHED
        idle += 1
        tabu = Tabu(work.frozen_until, work.era[0] + idle)
        loose = partial.offers[LOOSE, : partial.bins[LOOSE, OFFERS]]
        fill_index(partial, work.buckets, loose)
        best = NO_EXCHANGE
        for bin_id in range(LOOSE + 1, len(partial.bins)):
            offers = partial.offers[bin_id, : partial.bins[bin_id, OFFERS]]
            best = best_exchange(partial, rules, work.buckets, loose, bin_id, offers, tabu, best)
        if best.ties:
            _freeze(partial, work, best, tabu.clock, tenure)
            make(partial, best)


@kernel
def descend(partial: Partial, work: Workspace, log: Logbook, rules: Rules) -> int:
    """Refill each bin in random order from its own items and the loose ones, until a pass packs no more weight."""
    work.era[0] += _ERA
    tabu = Tabu(work.frozen_until, work.era[0])
    order = work.order[: len(partial.bins) - 1]
    for place in range(len(order)):
        order[place] = place + 1
    load_before = partial.bins[LOOSE, LOAD] + 1
    while partial.bins[LOOSE, LOAD] < load_before:
        load_before = partial.bins[LOOSE, LOAD]
        partial.random[0] = shuffle(order, partial.random[0])
        for bin_id in order:
            loose = work.subsets[0, : list_shown(partial, LOOSE, MOST_SHOWN, work.subsets[0])]
            offers = work.subsets[1, : list_shown(partial, bin_id, MOST_SHOWN, work.subsets[1])]
            fill_index(partial, work.buckets, loose)
            best = best_exchange(partial, rules, work.buckets, loose, bin_id, offers, tabu, NO_EXCHANGE)
            make(partial, best)
            ending = _review(partial, work, log, rules.spare)
            if ending != UNFINISHED:
                return ending
    return UNFINISHED


@inlined
def _review(partial: Partial, work: Workspace, log: Logbook, spare: int) -> int:
    """Record the step just made, and try to complete the packing."""
    load = partial.bins[LOOSE, LOAD]
    is_light = load <= spare * partial.capacity
    is_complete = is_light and split_in_two(partial, work.split)
    if not can_afford(log, partial.spent[0]):
        return SPENT
    add_point(log, 1 - load / work.total)
    log.tally[SPLITS] += is_light
    return COMPLETE if is_complete else UNFINISHED


@inlined
def _freeze(partial: Partial, work: Workspace, exchange: Exchange, clock: int, tenure: float) -> None:
    """A weight that enters a bin stays there the longer, the more often it has done so."""
    for place in range(partial.bins[LOOSE, SHOWN]):
        if not exchange.entering >> place & 1:
            continue
        item = partial.shown[LOOSE, place]
        pair = scramble(np.uint64(partial.size[item]) << np.uint64(POSITION_BITS) | np.uint64(exchange.bin_id))
        cell = pair & np.uint64(len(work.arrivals) - 1)
        work.arrivals[cell] = max(work.arrivals[cell], work.era[0]) + 1
        until = clock + min(int(tenure * (work.arrivals[cell] - work.era[0])), MOST_PATIENCE)
        work.frozen_until[item] = until
        other = partial.bins[exchange.bin_id, FIRST]
        while other != END:
            if partial.size[other] == partial.size[item]:
                work.frozen_until[other] = until
            other = partial.after[other]
        partial.spent[0] += partial.bins[exchange.bin_id, COUNT]
