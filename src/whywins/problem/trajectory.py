"""Indicators of a search trajectory, computed in constant memory as the points arrive.

Built-in and users' solvers both pass their fitness values, a buffer at a time, through `observe`.
"""

import math

import numpy as np

from whywins.base.kernel import kernel

BUFFER = 1024
COUNT, FIRST, LAST, SUM, SQUARES, PRODUCTS, DIRECTION, TURNS, VALLEYS, DEPTHS, FALL, FALLS = range(12)
MEANINGS = {
    "asn": "the number of solutions accepted",
    "gtn": "the number of temperatures, or of blocks of 100 tabu iterations",
    "ac": "the lag-1 autocorrelation of fitness along the trajectory",
    "al": "the autocorrelation length",
    "pn": "the number of changes of direction along the trajectory",
    "vn": "the number of valleys in the trajectory",
    "vs": "the mean depth of the valleys, in fitness",
    "worsening": "the share of accepted solutions that were worse",
    "feasible": "the share of attempted moves that were feasible",
}


def new_summary() -> np.ndarray:
    return np.zeros(12)


@kernel
def observe(summary: np.ndarray, points: np.ndarray, count: int, trace: np.ndarray) -> None:
    """Add the first `count` points to the summary, and to `trace` as far as it has room."""
    if count == 0:
        return
    seen = int(summary[COUNT])
    for point in range(min(count, len(trace) - seen)):
        trace[seen + point] = points[point]
    if seen == 0:
        summary[FIRST] = points[0]
    # Sums run from the first point, which keeps their precision when fitness barely moves.
    first, last, direction = summary[FIRST], summary[LAST], int(summary[DIRECTION])
    total, squares, products = summary[SUM], summary[SQUARES], summary[PRODUCTS]
    depths, fall = summary[DEPTHS], summary[FALL]
    turns = valleys = falls = 0
    for point in range(count):
        value = points[np.uint64(point)] - first
        total += value
        squares += value * value
        products += value * last
        step = (value > last) - (value < last)
        turned = step * direction < 0
        turns += turned
        valleys += turned & (step > 0)
        falls += step < 0
        fall += max(last - value, 0.0)
        depths = max(depths, fall * (step > 0))  # a fall counts once the trajectory has risen from it
        direction = step if step else direction
        last = value
    summary[COUNT] += count
    summary[LAST], summary[DIRECTION] = last, direction
    summary[SUM], summary[SQUARES], summary[PRODUCTS] = total, squares, products
    summary[DEPTHS], summary[FALL] = depths, fall
    summary[TURNS] += turns
    summary[VALLEYS] += valleys
    summary[FALLS] += falls


def trajectory_indicators(summary: np.ndarray) -> dict[str, float]:
    count, _, last, total, squares, products, _, turns, valleys, depths, _, falls = summary.tolist()
    if count == 0:
        return {}
    mean = total / count
    spread = squares - count * mean * mean
    lagged = products - mean * (2 * total - last) + (count - 1) * mean * mean
    ac = lagged / spread if spread > 0 else 0.0
    return {
        "asn": count - 1,
        "ac": ac,
        "al": -1 / math.log(abs(ac)) if 0 < abs(ac) < 1 else 0.0,
        "pn": turns,
        "vn": valleys,
        "vs": depths / valleys if valleys else 0.0,
        "worsening": falls / (count - 1) if count > 1 else 0.0,
    }
