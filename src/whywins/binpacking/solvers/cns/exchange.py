"""Exchanges of some items of one bin for some loose ones: finding the best, and making it."""

from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined
from whywins.binpacking.solvers.cns.partial import (
    BIG,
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
from whywins.binpacking.solvers.cns.subsets import MOST_SHOWN, MOST_SUBSETS, count_of, members_of, weight_of

# Items out of the bin, and items into it.
SHAPES = ((0, 1), (1, 1), (2, 1), (1, 2), (2, 2), (2, 3), (3, 2))
_BUCKETS_AN_ITEM = 4  # more take longer to fill than they save
_MOST_BUCKETS = 4096
_BUCKETS_AN_EVALUATION = 16  # filled in the time that one subset is weighed
_CANDIDATE_EVALUATIONS = 4  # a close look at an exchange takes as long as this many

_LOWEST_BIT = np.array([max((bits & -bits).bit_length() - 1, 0) for bits in range(MOST_SUBSETS)], np.uint8)


class Rules(NamedTuple):
    shapes: np.ndarray  # whether so many items may leave a bin as so many enter
    spare: int  # the bins that the loose set must come to fit in


class Index(NamedTuple):
    """For each bucket of weights, the heaviest subset of the loose set that is in it or below it."""

    heaviest: np.ndarray
    shift: int


class Exchange(NamedTuple):
    gain: int  # in packed weight
    freed: int  # the rise in the number of loose items
    ties: int  # exchanges seen that are as good; 0 if there is none yet
    number: int  # of the bin
    leaving: int
    entering: int


NO_EXCHANGE = Exchange(-(2**62), 0, 0, 0, 0, 0)
ANY_SHAPE = np.ones((MOST_SHOWN + 1, MOST_SHOWN + 1), np.bool_)


def shape_table(side: int, is_breaking: bool) -> np.ndarray:
    """A search that breaks up the loose set never lets it lose more items than it gets."""
    table = np.zeros_like(ANY_SHAPE)
    for leaving, entering in SHAPES:
        table[leaving, entering] = max(leaving, entering) <= side and (leaving >= entering or not is_breaking)
    return table


def new_index(items: int, room: int) -> Index:
    shift = (room // min(_BUCKETS_AN_ITEM * items, _MOST_BUCKETS)).bit_length()
    return Index(np.empty((room >> shift) + 1, np.uint16), shift)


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
    number: int,
    offers: np.ndarray,
    frozen_until: np.ndarray,
    clock: int,
    best: Exchange,
) -> Exchange:
    """The better of `best` and this bin's exchanges: most weight packed, then most items loose, then by lot."""
    slack = partial.room - partial.bins[number, LOAD]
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
            if _is_frozen(partial, number, leaving, frozen_until, clock):
                break
            if _is_ruled_out(partial, rules.spare, number, leaving, entering):
                continue
            ties = best.ties + 1 if gain == best.gain and freed == best.freed else 1
            if ties == 1 or draw(partial, ties) == 0:
                best = Exchange(gain, freed, ties, number, leaving, entering)
            else:
                best = Exchange(gain, freed, ties, best.number, best.leaving, best.entering)
    partial.spent[0] += len(offers) + _CANDIDATE_EVALUATIONS * looks
    return best


@inlined
def _is_frozen(partial: Partial, number: int, leaving: int, frozen_until: np.ndarray, clock: int) -> bool:
    is_frozen = False
    for place in range(partial.bins[number, SHOWN]):
        is_frozen |= (leaving >> place & 1 == 1) & (frozen_until[np.uint64(partial.shown[number, place])] >= clock)
    return is_frozen


@inlined
def _is_ruled_out(partial: Partial, spare: int, number: int, leaving: int, entering: int) -> bool:
    """Whether it swaps an item for its equal, or leaves more big items loose than the spare bins can hold."""
    big = partial.bins[LOOSE, BIG]
    outs = members_of(leaving)
    while outs:
        item = partial.shown[number, _lowest(outs)]
        outs &= outs - 1
        big += is_big(partial, item)
        ins = members_of(entering)
        while ins:
            other = partial.shown[LOOSE, _lowest(ins)]
            ins &= ins - 1
            if partial.size[item] == partial.size[other]:
                return True
    if members_of(entering):
        big -= is_big(partial, partial.shown[LOOSE, _lowest(members_of(entering))])
    return big > spare


@inlined
def _lowest(members: int) -> int:
    return _LOWEST_BIT[np.uint64(members)]


@inlined
def make(partial: Partial, exchange: Exchange) -> None:
    for source, target, subset in (
        (exchange.number, LOOSE, exchange.leaving),
        (LOOSE, exchange.number, exchange.entering),
    ):
        members = members_of(subset)
        while members:
            item = partial.shown[source, _lowest(members)]
            members &= members - 1
            take(partial, item)
            put(partial, item, target)
    for number in (exchange.number, LOOSE):
        renew_offers(partial, number)
