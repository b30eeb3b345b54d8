"""Packing the loose set into its spare bins, which completes a packing."""

from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined
from whywins.binpacking.solvers.cns.partial import COUNT, FIRST, LOAD, LOOSE, Partial
from whywins.binpacking.solvers.cns.subsets import MOST_SHOWN, MOST_SUBSETS, list_subsets, weight_of

_EXACT_ITEMS = 2 * MOST_SHOWN
_EVALUATIONS_A_SUBSET = 4  # each is grown, merged twice on average, and matched


class Split(NamedTuple):
    items: np.ndarray  # the loose ones
    is_second: np.ndarray  # for each of those, whether it goes in the second bin
    halves: np.ndarray  # the subsets of each half of the smallest ones


def new_split(items: int) -> Split:
    return Split(np.empty(items, np.int32), np.empty(items, np.bool_), np.empty((2, MOST_SUBSETS), np.int64))


@inlined
def split_in_two(partial: Partial, split: Split) -> bool:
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
