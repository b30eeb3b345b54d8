"""The subsets of a few items, lightest first. Each is one integer: its weight, its count, and a bit for each member."""

import numpy as np

from whywins.base.kernel import inlined

MOST_SHOWN = 10  # items whose subsets are listed; a bin with more shows a sample
MOST_SUBSETS = 2**MOST_SHOWN
_COUNT_SHIFT = MOST_SHOWN
_WEIGHT_SHIFT = 16  # above the members and their count


@inlined
def weight_of(subset: int) -> int:
    return subset >> _WEIGHT_SHIFT


@inlined
def count_of(subset: int) -> int:
    return (subset & (2**_WEIGHT_SHIFT - 1)) >> _COUNT_SHIFT


@inlined
def members_of(subset: int) -> int:
    return subset & (MOST_SUBSETS - 1)


@inlined
def list_subsets(
    size: np.ndarray, items: np.ndarray, most: int, capacity: int, subsets: np.ndarray, scratch: np.ndarray
) -> int:
    """Fill `subsets` with those of at most `most` items that fit in `capacity`, and return how many there are.

    `items` are in order of size. Of subsets that differ only in which equal items they hold, one is listed.
    """
    subsets[0] = 0
    length = 1
    for place in range(len(items)):
        weight = size[items[place]]
        member = (weight << _WEIGHT_SHIFT) + (1 << _COUNT_SHIFT) + (1 << place)
        twin = 1 << (place - 1) if place and weight == size[items[place - 1]] else 0
        added = 0
        for old in range(length):
            grown = subsets[np.uint64(old)] + member
            scratch[np.uint64(added)] = grown
            added += (count_of(grown) <= most) & (weight_of(grown) <= capacity) & (grown & twin == twin)
        last = length - 1
        length += added
        while added:  # merge from the heavy end; the empty set stays first
            kept = subsets[np.uint64(last)]
            grown = scratch[np.uint64(added - 1)]
            subsets[np.uint64(last + added)] = max(kept, grown)
            last -= kept > grown
            added -= kept <= grown
    return length
