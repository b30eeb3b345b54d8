"""Heuristics that fill one bin at a time: DJD and its relatives, and minimum bin slack.

Each places the largest items up to some point, and then searches for the set that best fills the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.binpacking.pool import (
    BINS,
    ITEMS,
    WEIGHT,
    WORK,
    Pool,
    first_in_use,
    largest_fitting,
    new_pool,
    no_group,
    smallest_size,
    take,
    take_all_fitting,
    take_largest,
)

ANY_NUMBER = 0
_TOTAL_STEPS = 100_000_000  # keeps a search of an awkward instance to seconds
_LEAST_STEPS = 200  # for a bin, however many bins share the total
_RESERVE_DIVISOR = 4  # each larger size of set gets at least a quarter of the bin's steps


class BinRule(NamedTuple):
    largest_first: bool = False  # open with the largest item
    third: bool = False  # go on with the largest items until the bin is a third full
    means: int = 0  # ... or until the free space is this many mean sizes; 0 leaves that out
    greedy: bool = False  # ... or until nothing fits, which is first fit decreasing
    items: int = 3  # the most items in the set searched for, fewer first
    tolerance: float = 0.0  # accept a waste of this many times the bin's share of the slack
    steps: int = 10**9  # of search, for one bin
    top_up: bool = False  # afterwards, add whatever still fits


BIN_RULES = {
    "ffd": BinRule(greedy=True),
    "djd": BinRule(third=True),
    "djt": BinRule(third=True, items=5),
    "adjd": BinRule(means=3),
    "adjd-largest": BinRule(largest_first=True, means=3),
    "adjd-slack": BinRule(largest_first=True, means=4, items=5, tolerance=2.0, steps=2000, top_up=True),
    "mbs": BinRule(largest_first=True, items=ANY_NUMBER, steps=20_000, top_up=True),
    "mbs-slack": BinRule(largest_first=True, means=4, items=ANY_NUMBER, tolerance=2.0, steps=2000, top_up=True),
}


def pack_by_rule(rule: BinRule, sizes: np.ndarray, capacity: int, bound: int) -> tuple[np.ndarray, int]:
    """The bin of each size, and the work."""
    pool = new_pool(sizes)
    fill_bins(pool, capacity, bound, rule, len(sizes))
    return pool.bin_of, int(pool.tally[WORK])


@kernel
def fill_bins(pool: Pool, capacity: int, bound: int, rule: BinRule, most_bins: int) -> None:
    """Fill up to `most_bins` more bins, for an instance with the lower bound `bound`."""
    tally = pool.tally
    steps = min(rule.steps, max(_LEAST_STEPS, _TOTAL_STEPS // max(bound, 1)))
    longest = rule.items if rule.items != ANY_NUMBER else tally[ITEMS]
    best = np.empty(longest + 1, np.int64)
    path = np.empty(longest, np.int64)
    grain = _grain(pool)
    for _ in range(most_bins):
        if tally[ITEMS] == 0:
            break
        started = tally[WORK]
        bins_left = max(bound - tally[BINS], (tally[WEIGHT] + capacity - 1) // capacity, 1)
        allowed_waste = int(rule.tolerance * (capacity - tally[WEIGHT] / bins_left))
        until = _space_left_to_search(pool, capacity, rule)
        space = capacity
        if rule.largest_first:
            space -= take(pool, first_in_use(pool, 0))
        space = take_largest(pool, space, until)

        enough = min(space - max(space % grain, allowed_waste), tally[WEIGHT])
        last_step = tally[WORK] + steps
        exactly = rule.items != ANY_NUMBER
        weight = 0
        best[0] = 0
        for count in range(1 if exactly else longest, longest + 1):
            if (weight and weight >= enough) or tally[ITEMS] == 0:
                break
            goal = Goal(space=space, items=count, exactly=exactly, enough=enough, last_step=last_step)
            weight = improve_subset(pool, goal, weight, best, path)
            last_step = max(last_step, tally[WORK] + steps // _RESERVE_DIVISOR)
        for place in range(best[0]):
            space -= take(pool, best[place + 1])

        if rule.top_up:
            take_all_fitting(pool, space)
        while tally[ITEMS] and smallest_size(pool) == 0:
            take(pool, largest_fitting(pool, 0, 0))
        tally[BINS] += 1
        if tally[WORK] - started > max(steps, no_group(pool)):  # the item that spoiled the divisor may be gone
            grain = _grain(pool)


@inlined
def _space_left_to_search(pool: Pool, capacity: int, rule: BinRule) -> int:
    """The largest items are placed while the bin has more free space than this."""
    if rule.greedy:
        return -1
    if rule.third:
        return 2 * capacity // 3
    if rule.means:
        whole, part = divmod(pool.tally[WEIGHT], pool.tally[ITEMS])  # means × weight could overflow
        return rule.means * whole + rule.means * part // pool.tally[ITEMS]
    return capacity


@inlined
def _grain(pool: Pool) -> int:
    """The common divisor of the sizes left. Every load is a multiple of it, so no search need look for more."""
    grain = 0
    group = first_in_use(pool, 0)
    while grain != 1 and group != no_group(pool):
        grain = math.gcd(grain, pool.size[group])
        group = first_in_use(pool, group + 1)
    return max(grain, 1)


class Goal(NamedTuple):
    space: int  # that the set must fit in
    items: int  # the most that it may hold
    exactly: bool  # sets that leave no space for so many items are passed over
    enough: int  # a set of this weight ends the search
    last_step: int  # so does the pool's work passing this


@inlined
def improve_subset(pool: Pool, goal: Goal, best_weight: int, best: np.ndarray, path: np.ndarray) -> int:
    """Look, larger items first, for a set heavier than `best_weight`, and return the best weight.

    A better set is left in `best` as its length followed by its groups.
    """
    size = pool.size
    left = pool.left
    none = no_group(pool)
    reserve = smallest_size(pool) if goal.exactly else 0  # the least that each later item needs
    depth = 0
    weight = 0
    group = 0
    unsaved = False
    while True:
        wanted = goal.items - depth
        limit = goal.space - weight - (wanted - 1) * reserve
        group = largest_fitting(pool, limit, group) if wanted and limit >= 0 else none
        if group != none and left[group] == 0:  # its last items are on the path
            group = first_in_use(pool, group + 1)
        if group != none and weight + wanted * size[group] > best_weight:
            pool.tally[WORK] += 1
            path[depth] = group
            depth += 1
            left[group] -= 1
            weight += size[group]
            if weight > best_weight:
                best_weight = weight
                unsaved = True
            continue
        if unsaved:  # saved at the foot of a descent, not at every step down
            best[0] = depth
            unsaved = False
            for place in range(depth):
                best[place + 1] = path[place]
        if depth == 0 or best_weight >= goal.enough or pool.tally[WORK] > goal.last_step:
            break
        depth -= 1
        left[path[depth]] += 1
        weight -= size[path[depth]]
        group = path[depth] + 1
    for place in range(depth):
        left[path[place]] += 1
    return best_weight
