"""Random solutions: the items in random order, with a new bin whenever the next one does not fit."""

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.base.splitmix import scramble, shuffle


@inlined
def _next_fit(sizes: np.ndarray, capacity: int, order: np.ndarray, bin_of: np.ndarray) -> float:
    last = 0
    load = 0
    squares = 0.0
    for item in order:
        overflows = load + sizes[item] > capacity
        closed = load * overflows
        squares += float(closed) * closed
        last += overflows
        load += sizes[item] - closed
        bin_of[item] = last
    return (squares + float(load) * load) / (float(capacity) * capacity * (last + 1))


@kernel
def random_packings(sizes: np.ndarray, capacity: int, seed: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The last of `count` random packings, and the fitness of each."""
    order = np.arange(len(sizes)).astype(np.uint32)
    bin_of = np.empty(len(sizes), np.int32)
    fitness = np.empty(count)
    state = scramble(~np.uint64(seed))  # not the stream that a search with this seed draws from
    for sample in range(count):
        state = shuffle(order, state)
        fitness[sample] = _next_fit(sizes, capacity, order, bin_of)
    return bin_of, fitness
