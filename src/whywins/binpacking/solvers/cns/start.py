"""Where the search starts: first fit on a shuffle, and the pairs that fill a bin exactly."""

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.base.splitmix import scramble, shuffle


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
