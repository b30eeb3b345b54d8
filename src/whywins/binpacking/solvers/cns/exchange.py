"""The moves: exchanging some items of one bin for some loose ones, and splitting the loose items in two."""

from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined
from whywins.binpacking.solvers.cns.partial import (
    BIG,
    COUNT,
    FIRST,
    LOAD,
    LOOSE,
    SHOWN,
    Partial,
    draw,
    is_big,
    put,
    renew_offers,
    take,
)
from whywins.binpacking.solvers.cns.subsets import (
    MOST_SHOWN,
    MOST_SUBSETS,
    count_of,
    list_subsets,
    members_of,
    weight_of,
)

# Items out of the bin, and items into it.
SHAPES = ((0, 1), (1, 1), (2, 1), (1, 2), (2, 2), (2, 3), (3, 2))
_BUCKETS_AN_ITEM = 4  # more take longer to fill than they save
_MOST_BUCKETS = 4096
_BUCKETS_AN_EVALUATION = 16  # filled in the time that one subset is weighed
_CANDIDATE_EVALUATIONS = 4  # a close look at an exchange takes as long as this many

_LOWEST_BIT = np.array([max((bits & -bits).bit_length() - 1, 0) for bits in range(MOST_SUBSETS)], np.uint8)
ANY_SHAPE = np.ones((MOST_SHOWN + 1, MOST_SHOWN + 1), np.bool_)
_EXACT_ITEMS = 2 * MOST_SHOWN
_EVALUATIONS_A_SUBSET = 4  # each is grown, merged twice on average, and matched


class Rules(NamedTuple):
    shapes: np.ndarray  # whether so many items may leave a bin as so many enter
    spare: int  # the bins that the loose set must come to fit in


class Index(NamedTuple):
    """For each bucket of weights, the heaviest subset of the loose set that is in it or below it."""

    heaviest: np.ndarray
    shift: int


class Tabu(NamedTuple):
    """An item may not leave its bin until the clock has passed its time."""

    frozen_until: np.ndarray
    clock: int


class Exchange(NamedTuple):
    gain: int  # in packed weight
    freed: int  # the rise in the number of loose items
    ties: int  # exchanges seen that are as good; 0 if there is none yet
    bin_id: int
    leaving: int  # a subset of the bin
    entering: int  # a subset of the loose set


NO_EXCHANGE = Exchange(gain=-(2**62), freed=0, ties=0, bin_id=0, leaving=0, entering=0)


def shape_table(side: int, is_breaking: bool) -> np.ndarray:
    """A search that breaks up the loose set never lets it lose more items than it gets."""
    table = np.zeros_like(ANY_SHAPE)
    for leaving, entering in SHAPES:
        table[leaving, entering] = max(leaving, entering) <= side and (leaving >= entering or not is_breaking)
    return table


def new_index(items: int, capacity: int) -> Index:
    shift = (capacity // min(_BUCKETS_AN_ITEM * items, _MOST_BUCKETS)).bit_length()
    return Index(np.empty((capacity >> shift) + 1, np.uint16), shift)


@inlined
def fill_index(partial: Partial, index: Index, loose: np.ndarray) -> None:
    for bucket in range(len(index.heaviest)):
        index.heaviest[bucket] = 0
    for place in range(len(loose)):
        index.heaviest[np.uint64(weight_of(loose[place]) >> index.shift)] = place
    heaviest = np.uint16(0)
    for bucket in range(len(index.heaviest)):
        heaviest = max(heaviest, index.heaviest[bucket])
        index.heaviest[bucket] = heaviest
    partial.spent[0] += len(loose) + len(index.heaviest) // _BUCKETS_AN_EVALUATION


@inlined
def best_exchange(
    partial: Partial,
    rules: Rules,
    index: Index,
    loose: np.ndarray,
    bin_id: int,
    offers: np.ndarray,
    tabu: Tabu,
    best: Exchange,
) -> Exchange:
    """The better of `best` and this bin's exchanges: most weight packed, then most items loose, then by lot."""
    slack = partial.capacity - partial.bins[bin_id, LOAD]
    if slack < best.gain:
        partial.spent[0] += 1
        return best
    looks = 0
    for offer in range(len(offers)):
        leaving = offers[offer]
        weight = weight_of(leaving)
        place = np.int64(index.heaviest[np.uint64((weight + slack) >> index.shift)])
        while place >= 0 and weight_of(loose[np.uint64(place)]) - weight >= best.gain:
            entering = loose[np.uint64(place)]
            place -= 1
            looks += 1
            gain = weight_of(entering) - weight
            freed = count_of(leaving) - count_of(entering)
            if gain > slack or not rules.shapes[count_of(leaving), count_of(entering)]:
                continue
            if gain == best.gain and freed < best.freed:
                continue
            if _is_frozen(partial, bin_id, leaving, tabu):
                break
            if _is_ruled_out(partial, rules.spare, bin_id, leaving, entering):
                continue
            ties = best.ties + 1 if gain == best.gain and freed == best.freed else 1
            if ties == 1 or draw(partial, ties) == 0:
                best = Exchange(gain, freed, ties, bin_id, leaving, entering)
            else:
                best = Exchange(gain, freed, ties, best.bin_id, best.leaving, best.entering)
    partial.spent[0] += len(offers) + _CANDIDATE_EVALUATIONS * looks
    return best


@inlined
def _is_frozen(partial: Partial, bin_id: int, leaving: int, tabu: Tabu) -> bool:
    is_frozen = False
    for place in range(partial.bins[bin_id, SHOWN]):
        item = partial.shown[bin_id, place]
        is_frozen |= (leaving >> place & 1 == 1) & (tabu.frozen_until[np.uint64(item)] >= tabu.clock)
    return is_frozen


@inlined
def _is_ruled_out(partial: Partial, spare: int, bin_id: int, leaving: int, entering: int) -> bool:
    """Whether it swaps an item for its equal, or leaves more big items loose than the spare bins can hold."""
    big = partial.bins[LOOSE, BIG]
    outs = members_of(leaving)
    while outs:
        item = partial.shown[bin_id, _lowest(outs)]
        outs &= outs - 1
        big += is_big(partial, item)
        ins = members_of(entering)
        while ins:
            other = partial.shown[LOOSE, _lowest(ins)]
            ins &= ins - 1
            if partial.size[item] == partial.size[other]:
                return True
    if members_of(entering):  # only the largest that enters can be big
        big -= is_big(partial, partial.shown[LOOSE, _lowest(members_of(entering))])
    return big > spare


@inlined
def _lowest(members: int) -> int:
    return _LOWEST_BIT[np.uint64(members)]


@inlined
def make(partial: Partial, exchange: Exchange) -> None:
    _transfer(partial, exchange.leaving, exchange.bin_id, LOOSE)
    _transfer(partial, exchange.entering, LOOSE, exchange.bin_id)
    renew_offers(partial, exchange.bin_id)
    renew_offers(partial, LOOSE)


@inlined
def _transfer(partial: Partial, subset: int, source: int, target: int) -> None:
    members = members_of(subset)
    while members:
        item = partial.shown[source, _lowest(members)]
        members &= members - 1
        take(partial, item)
        put(partial, item, target)


class Bipartition(NamedTuple):
    items: np.ndarray  # the loose ones
    is_second: np.ndarray  # for each of those, whether it goes in the second bin
    halves: np.ndarray  # the subsets of each half of the smallest ones


def new_split(items: int) -> Bipartition:
    return Bipartition(np.empty(items, np.int32), np.empty(items, np.bool_), np.empty((2, MOST_SUBSETS), np.int64))


@inlined
def split_in_two(partial: Partial, split: Bipartition) -> bool:
    """Whether it found a way, which it always does if there is one for up to 21 items.

    The largest items go in turn to the emptier bin. The 20 smallest are shared out by meeting in the middle.
    """
    count = partial.bins[LOOSE, COUNT]
    dealt = max(count - _EXACT_ITEMS, min(count, 1))
    first_load = 0
    second_load = 0
    item = partial.bins[LOOSE, FIRST]
    for place in range(count):
        split.items[place] = item
        if place < dealt:
            split.is_second[place] = second_load < first_load
            second_load += partial.size[item] * split.is_second[place]
            first_load += partial.size[item] * (not split.is_second[place])
        item = partial.after[item]
    partial.spent[0] += count
    if max(first_load, second_load) > partial.capacity:
        return False
    # The weight that the second bin can still take, and the weight that it must.
    most = partial.capacity - second_load
    least = partial.bins[LOOSE, LOAD] - partial.capacity - second_load
    middle = (dealt + count) // 2
    large = split.halves[0]
    small = split.halves[1]
    larges = list_subsets(partial.size, split.items[dealt:middle], MOST_SHOWN, most, large, partial.scratch)
    smalls = list_subsets(partial.size, split.items[middle:count], MOST_SHOWN, most, small, partial.scratch)
    partial.spent[0] += _EVALUATIONS_A_SUBSET * (larges + smalls)
    partner = smalls - 1
    for subset in large[:larges]:
        while weight_of(subset) + weight_of(small[partner]) > most:
            partner -= 1
        if weight_of(subset) + weight_of(small[partner]) >= least:
            for place in range(dealt, middle):
                split.is_second[place] = subset >> (place - dealt) & 1
            for place in range(middle, count):
                split.is_second[place] = small[partner] >> (place - middle) & 1
            return True
    return False
