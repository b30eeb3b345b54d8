"""A partial packing: bins that never overflow, and a loose set, which is held as one more bin."""

from math import comb
from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.base.splitmix import STEP, two_below
from whywins.binpacking.solvers.cns.subsets import MOST_SHOWN, MOST_SUBSETS, list_subsets

END = -1  # of a bin's list of items
LOOSE = 0  # the number of the loose set; the bins follow it
LOAD, COUNT, BIG, FIRST, SHOWN, OFFERS = range(6)  # the columns of `Partial.bins`
_MOST_OFFERS = 4_000_000  # in all bins together, unless that leaves a bin showing too few items
_LEAST_SHOWN = 3  # the most items on a side of an exchange


class Partial(NamedTuple):
    size: np.ndarray  # largest first, and none of them zero
    capacity: int
    side: int  # the most items that a bin offers at once
    bin_of: np.ndarray
    after: np.ndarray  # the next item of the same bin, in order of size
    bins: np.ndarray  # a row for each: its load, items, big items, first item, items shown and subsets offered
    shown: np.ndarray  # for each bin, the items that may move
    offers: np.ndarray  # for each bin, the subsets of those
    scratch: np.ndarray
    random: np.ndarray  # the generator's state
    spent: np.ndarray  # evaluations


def new_partial(size: np.ndarray, capacity: int, side: int, bins: int, seed: int, spent: int) -> Partial:
    """Space for up to `bins` bins. `arrange` fills it."""

    def offers_of(shown: int) -> int:
        return sum(comb(shown, count) for count in range(side + 1))

    shown = MOST_SHOWN
    while shown > _LEAST_SHOWN and bins * offers_of(shown) > _MOST_OFFERS:
        shown -= 1
    return Partial(
        size=size,
        capacity=capacity,
        side=side,
        bin_of=np.empty(len(size), np.int32),
        after=np.empty(len(size), np.int32),
        bins=np.empty((bins + 1, OFFERS + 1), np.int64),
        shown=np.empty((bins + 1, shown), np.int32),
        offers=np.empty((bins + 1, offers_of(shown)), np.int64),
        scratch=np.empty(MOST_SUBSETS, np.int64),
        random=np.random.SeedSequence(seed).generate_state(1, np.uint64),
        spent=np.array([spent], np.int64),
    )


@kernel
def arrange(partial: Partial) -> None:
    """Work out everything else from `bin_of`."""
    for bin_id in range(len(partial.bins)):
        for column in range(OFFERS + 1):
            partial.bins[bin_id, column] = END if column == FIRST else 0
    for item in range(len(partial.size) - 1, -1, -1):
        put(partial, item, partial.bin_of[item])
    for bin_id in range(len(partial.bins)):
        renew_offers(partial, bin_id)


@kernel
def shake(partial: Partial, count: int) -> None:
    """Empty `count` bins, drawn by lot, of all but their big items. `arrange` must follow."""
    for _ in range(count):
        bin_id = LOOSE + 1 + draw(partial, len(partial.bins) - 1)
        item = partial.bins[bin_id, FIRST]
        while item != END:
            if not is_big(partial, item):
                partial.bin_of[item] = LOOSE
            item = partial.after[item]


@inlined
def draw(partial: Partial, limit: int) -> int:
    partial.random[0] += STEP
    return int(np.int64(two_below(partial.random[0], limit)[0]))  # signed, as numba would make floats of a mix


@inlined
def is_big(partial: Partial, item: int) -> bool:
    """No two big items share a bin."""
    return 2 * partial.size[item] > partial.capacity


@inlined
def put(partial: Partial, item: int, bin_id: int) -> None:
    before = _item_before(partial, item, bin_id)
    if before == END:
        partial.after[item] = partial.bins[bin_id, FIRST]
        partial.bins[bin_id, FIRST] = item
    else:
        partial.after[item] = partial.after[before]
        partial.after[before] = item
    partial.bin_of[item] = bin_id
    _count(partial, item, bin_id, 1)


@inlined
def take(partial: Partial, item: int) -> None:
    bin_id = partial.bin_of[item]
    before = _item_before(partial, item, bin_id)
    if before == END:
        partial.bins[bin_id, FIRST] = partial.after[item]
    else:
        partial.after[before] = partial.after[item]
    _count(partial, item, bin_id, -1)


@inlined
def _item_before(partial: Partial, item: int, bin_id: int) -> int:
    before = END
    other = partial.bins[bin_id, FIRST]
    steps = 1
    while other != END and other < item:
        before = other
        other = partial.after[other]
        steps += 1
    partial.spent[0] += steps
    return before


@inlined
def _count(partial: Partial, item: int, bin_id: int, sign: int) -> None:
    partial.bins[bin_id, LOAD] += sign * partial.size[item]
    partial.bins[bin_id, COUNT] += sign
    partial.bins[bin_id, BIG] += sign * is_big(partial, item)


@inlined
def renew_offers(partial: Partial, bin_id: int) -> None:
    """Show the bin's items, or a fresh sample of them, and list their subsets."""
    left = partial.bins[bin_id, COUNT]
    wanted = min(left, partial.shown.shape[1])
    partial.bins[bin_id, SHOWN] = wanted
    partial.spent[0] += left
    item = partial.bins[bin_id, FIRST]
    place = 0
    while place < wanted:
        if left == wanted - place or draw(partial, left) < wanted - place:
            partial.shown[bin_id, place] = item
            place += 1
        left -= 1
        item = partial.after[item]
    partial.bins[bin_id, OFFERS] = list_shown(partial, bin_id, partial.side, partial.offers[bin_id])


@inlined
def list_shown(partial: Partial, bin_id: int, most: int, subsets: np.ndarray) -> int:
    items = partial.shown[bin_id, : partial.bins[bin_id, SHOWN]]
    length = list_subsets(partial.size, items, most, partial.capacity, subsets, partial.scratch)
    partial.spent[0] += length * len(items)
    return length
