"""Sequential value correction: pack bin by bin by price, and raise the price of what packed badly.

The idea is Mukhacheva and Zalgaller's. Here the premium on large items also grows from pass to pass.
"""

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.binpacking.pool import (
    BINS,
    ITEMS,
    WORK,
    Pool,
    first_in_use,
    new_pool,
    no_group,
    smallest_size,
    take,
    take_all_fitting,
)

# Settled on generated instances, where nearby values did about as well.
_PREMIUMS = np.geomspace(0.01, 0.3, 40)
_LEARNING_RATE = 0.3
_MOST_MARKUP = 1.1
_BRANCHING_STEPS = 300

_TOTAL_STEPS = 100_000_000  # keeps an awkward instance to seconds
_DIGITS = 9  # the last digits of a power differ between processors, and would reorder ties
_LEAST_RISE = 1e-12  # a set that is dearer by a smaller share is so by rounding alone


def value_correction(sizes: np.ndarray, capacity: int, bound: int) -> tuple[np.ndarray, int]:
    """The best packing of up to 40 constructions, and the work done."""
    pool = new_pool(sizes)
    shares = pool.size[:-1] / capacity
    copies = pool.left.copy()
    worth = shares ** _PREMIUMS[0]  # the price of a unit of each size
    scan = max(_BRANCHING_STEPS, _TOTAL_STEPS // max(bound, 1))
    best = None
    work = 0
    for premium in _PREMIUMS:
        worth = worth.round(_DIGITS)
        favour = (shares**premium).round(_DIGITS)
        ranked = np.argsort(-worth, kind="stable")
        _priced_pass(pool, capacity, ranked, worth, favour, copies, scan)
        work += int(pool.tally[WORK])
        if best is None or pool.tally[BINS] < best.tally[BINS]:
            best = pool
        if best.tally[BINS] <= bound or work > _TOTAL_STEPS:
            break
        pool = new_pool(sizes)
    assert best is not None
    return best.bin_of, work


@kernel
def _priced_pass(
    pool: Pool, capacity: int, ranked: np.ndarray, worth: np.ndarray, favour: np.ndarray, copies: np.ndarray, scan: int
) -> None:
    """Pack every item, each bin opening with the largest one, and correct `worth` for the next pass."""
    best = np.empty(len(pool.bin_of) + 2, np.int64)
    path = np.empty(len(pool.bin_of), np.int64)
    prices = worth.copy()
    start = 0
    while pool.tally[ITEMS]:
        opener = first_in_use(pool, 0)
        space = capacity - take(pool, opener)
        _dearest_set(pool, ranked[start:], prices, space, scan, best, path)
        for place in range(best[0]):
            space -= take(pool, best[place + 1])
        space = take_all_fitting(pool, space)
        pool.tally[BINS] += 1
        best[best[0] + 1] = opener
        markup = min(capacity / max(capacity - space, 1), _MOST_MARKUP)
        for group in best[1 : best[0] + 2]:
            worth[group] += _LEARNING_RATE / copies[group] * (favour[group] * markup - worth[group])
        front = min(start + scan, no_group(pool))  # drop used-up groups from the part that is scanned
        for place in range(front - 1, start - 1, -1):
            if pool.left[ranked[place]]:
                front -= 1
                ranked[front] = ranked[place]
        start = front


@inlined
def _dearest_set(
    pool: Pool, ranked: np.ndarray, worth: np.ndarray, space: int, scan: int, best: np.ndarray, path: np.ndarray
) -> None:
    """Branch and bound for the set of the highest price. `best` gets its length and then its groups."""
    size = pool.size
    left = pool.left
    smallest = max(smallest_size(pool), 1)
    depth = 0
    rank = 0
    price = 0.0
    best_price = 0.0
    spent = 0
    best[0] = 0
    while True:
        while rank < len(ranked) and space >= smallest and spent <= scan:
            group = ranked[rank]
            if price + space * worth[group] <= best_price:
                break
            spent += 1
            if size[group] > space or left[group] == 0 or size[group] == 0:
                rank += 1
                continue
            path[depth] = rank
            depth += 1
            left[group] -= 1
            space -= size[group]
            price += size[group] * worth[group]
        if price > best_price * (1 + _LEAST_RISE):
            best_price = price
            best[0] = depth
            for place in range(depth):
                best[place + 1] = ranked[path[place]]
        if depth == 0 or spent > _BRANCHING_STEPS:
            break
        depth -= 1
        group = ranked[path[depth]]
        left[group] += 1
        space += size[group]
        price -= size[group] * worth[group]
        rank = path[depth] + 1
    for place in range(depth):
        left[ranked[path[place]]] += 1
    pool.tally[WORK] += spent
