"""The search for the set of unpacked items that best fills the rest of a bin."""

from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined
from whywins.binpacking.pool import WORK, Pool, first_in_use, largest_fitting, no_group, smallest_size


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
