"""SplitMix64 for kernels. Its state is one counter, so a seed gives the same run on any machine."""

import numpy as np

from whywins.base.kernel import inlined

STEP = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)


@inlined
def scramble(state: np.uint64) -> np.uint64:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@inlined
def two_below(state: np.uint64, limit: int) -> tuple[np.uint64, np.uint64]:
    """Two numbers in [0, limit) from one draw."""
    bits = scramble(state)
    scale = np.uint64(limit)
    first = ((bits >> _HALF) * scale) >> _HALF
    second = ((bits & _LOW_HALF) * scale) >> _HALF
    return first, second


@inlined
def shuffle(values: np.ndarray, state: np.uint64) -> np.uint64:
    """Fisher and Yates's shuffle, in place. Returns the new state."""
    for last in range(len(values) - 1, 0, -1):
        state += STEP
        other = two_below(state, last + 1)[0]
        values[last], values[other] = values[other], values[last]
    return state
