"""The items that are not packed yet, grouped by size, for heuristics that fill one bin at a time."""

from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined, kernel

ITEMS, WEIGHT, BINS, WORK, SMALLEST = range(5)  # the places in a pool's tally


class Pool(NamedTuple):
    """Groups run from the largest size down. One more group, which never empties, ends every scan."""

    size: np.ndarray
    left: np.ndarray  # items that remain in each group
    end: np.ndarray  # one past the group's last place in the sorted items
    skip: np.ndarray  # union-find links over the groups that are used up
    bin_of: np.ndarray  # the bin of each sorted item, or -1
    tally: np.ndarray  # items and weight left, bins closed, work done, the last group in use


@kernel
def new_pool(sizes: np.ndarray) -> Pool:
    count = len(sizes)
    groups = min(count, 1)
    for item in range(1, count):
        groups += sizes[item] != sizes[item - 1]
    size = np.zeros(groups + 1, np.int64)
    left = np.zeros(groups + 1, np.int64)
    end = np.zeros(groups + 1, np.int64)
    tally = np.zeros(SMALLEST + 1, np.int64)
    group = 0
    for item in range(count):
        group += item > 0 and sizes[item] != sizes[item - 1]
        size[group] = sizes[item]
        end[group] = item + 1
        left[group] += 1
        tally[WEIGHT] += sizes[item]
    left[groups] = 1
    tally[ITEMS] = count
    tally[SMALLEST] = groups - 1
    skip = np.arange(groups + 1)
    unpacked = np.full(count, -1, np.int32)
    return Pool(size=size, left=left, end=end, skip=skip, bin_of=unpacked, tally=tally)


@inlined
def no_group(pool: Pool) -> int:
    return len(pool.size) - 1


@inlined
def first_in_use(pool: Pool, group: int) -> int:
    skip = pool.skip
    while skip[group] != group:
        skip[group] = skip[skip[group]]
        group = skip[group]
    return group


@inlined
def largest_fitting(pool: Pool, space: int, start: int) -> int:
    """The first group from `start` on that has an item of at most `space`, or `no_group`."""
    if pool.size[start] > space:
        span = no_group(pool) - start
        while span > 1:
            half = span >> 1
            start += half if pool.size[start + half] > space else 0
            span -= half
        start += 1
    return first_in_use(pool, start)


@inlined
def smallest_size(pool: Pool) -> int:
    while pool.tally[SMALLEST] > 0 and pool.left[pool.tally[SMALLEST]] == 0:
        pool.tally[SMALLEST] -= 1
    return pool.size[pool.tally[SMALLEST]]


@inlined
def take(pool: Pool, group: int) -> int:
    """Put one item of a group into the open bin, and return its size."""
    pool.bin_of[pool.end[group] - pool.left[group]] = pool.tally[BINS]
    pool.left[group] -= 1
    if pool.left[group] == 0:
        pool.skip[group] = group + 1
    pool.tally[ITEMS] -= 1
    pool.tally[WEIGHT] -= pool.size[group]
    pool.tally[WORK] += 1
    return pool.size[group]


@inlined
def take_largest(pool: Pool, space: int, until: int) -> int:
    """Add the largest item that fits while the free space exceeds `until`. Returns the free space."""
    group = 0
    while space > until:
        group = largest_fitting(pool, space, group)
        if group == no_group(pool):
            break
        space -= take(pool, group)
    return space


@inlined
def take_all_fitting(pool: Pool, space: int) -> int:
    """Add the largest item that fits until none does, not even a weightless one. Returns the free space."""
    return take_largest(pool, space, -1)


@kernel
def first_fit_decreasing(sizes: np.ndarray, capacity: int) -> tuple[np.ndarray, int, int]:
    """Each item's bin, the number of bins, and the load of the last one.

    Filling each bin in turn with the largest items that fit gives exactly first fit's packing.
    """
    pool = new_pool(sizes)
    space = capacity
    while pool.tally[ITEMS]:
        space = take_all_fitting(pool, capacity)
        pool.tally[BINS] += 1
    return pool.bin_of, pool.tally[BINS], capacity - space
