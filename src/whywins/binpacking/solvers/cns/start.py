"""Where the search starts: first fit on a shuffle, and the pairs that fill a bin exactly."""

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.base.splitmix import scramble, shuffle


@kernel
def shuffled_first_fit(sizes: np.ndarray, room: int, seed: int) -> np.ndarray:
    """Each item's bin. A tree over the bins holds the most space in each range of them."""
    order = np.arange(len(sizes))
    shuffle(order, scramble(~np.uint64(seed)))
    leaves = 1
    while leaves < len(sizes):
        leaves *= 2
    space = np.full(2 * leaves, room)
    home = np.empty(len(sizes), np.int32)
    for item in order:
        node = 1
        while node < leaves:
            node = 2 * node + (space[2 * node] < sizes[item])
        home[item] = node - leaves
        space[node] -= sizes[item]
        while node > 1:
            node //= 2
            space[node] = max(space[2 * node], space[2 * node + 1])
    return home


@kernel
def fix_pairs(sizes: np.ndarray, room: int, home: np.ndarray) -> np.ndarray:
    """Give each pair that fills a bin one of its own, in `home`, and return which items are in such a pair.

    What two bins hold besides such a pair fits in one, so the packing never grows. Bin numbers are left with gaps.
    """
    bins = home.max() + 1
    joined = np.arange(bins)
    is_paired = np.zeros(len(sizes), np.bool_)
    large, small = 0, len(sizes) - 1
    while large < small and sizes[small] == 0:
        small -= 1
    while large < small:
        total = sizes[large] + sizes[small]
        if total == room:
            joined[_root(joined, home[large])] = _root(joined, home[small])
            home[large] = home[small] = bins + large
            is_paired[large] = is_paired[small] = True
        large += total >= room
        small -= total <= room
    for item in range(len(sizes)):
        if not is_paired[item]:
            home[item] = _root(joined, home[item])
    return is_paired


@inlined
def _root(joined: np.ndarray, number: int) -> int:
    while joined[number] != number:
        joined[number] = joined[joined[number]]
        number = joined[number]
    return number
