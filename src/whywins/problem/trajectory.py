"""Indicators of a search trajectory, computed in constant memory as the points arrive.

Built-in and users' solvers both pass their fitness values, a buffer at a time, through `observe`.
"""

import math

import numpy as np

from whywins.base.kernel import kernel

BUFFER = 1024
COUNT, FIRST, LAST, SUM, SQUARES, PRODUCTS, DIRECTION, TURNS, VALLEYS, DEPTHS, FALL, FALLS = range(12)
NAMES = ("asn", "ac", "al", "pn", "vn", "vs", "worsening")
LABELS = {
    "asn": "accepted solutions",
    "ac": "autocorrelation",
    "al": "autocorrelation length",
    "pn": "changes of direction",
    "vn": "number of valleys",
    "vs": "depth of valleys",
    "worsening": "share of worsening moves",
}
MEANINGS = {
    "asn": "the number of solutions accepted",
    "ac": "the lag-1 autocorrelation along the trajectory",
    "al": "the autocorrelation length",
    "pn": "the number of changes of direction along the trajectory",
    "vn": "the number of valleys in the trajectory",
    "vs": "the mean depth of the valleys in the trajectory",
    "worsening": "the share of accepted solutions that were worse",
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
    first = summary[FIRST]
    last = summary[LAST]
    direction = int(summary[DIRECTION])
    total = summary[SUM]
    squares = summary[SQUARES]
    products = summary[PRODUCTS]
    depths = summary[DEPTHS]
    fall = summary[FALL]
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
    summary[LAST] = last
    summary[DIRECTION] = direction
    summary[SUM] = total
    summary[SQUARES] = squares
    summary[PRODUCTS] = products
    summary[DEPTHS] = depths
    summary[FALL] = fall
    summary[TURNS] += turns
    summary[VALLEYS] += valleys
    summary[FALLS] += falls


@kernel
def write_indicators(summary: np.ndarray, row: np.ndarray) -> None:
    """Fill the start of `row` with the indicators in NAMES. They are NaN until there is a point."""
    count = summary[COUNT]
    if count == 0:
        row[: len(NAMES)] = np.nan
        return
    total = summary[SUM]
    mean = total / count
    spread = summary[SQUARES] - count * mean * mean
    lagged = summary[PRODUCTS] - mean * (2 * total - summary[LAST]) + (count - 1) * mean * mean
    autocorrelation = lagged / spread if spread > 0 else 0.0
    row[0] = count - 1
    row[1] = autocorrelation
    row[2] = -1 / math.log(abs(autocorrelation)) if 0 < abs(autocorrelation) < 1 else 0.0
    row[3] = summary[TURNS]
    row[4] = summary[VALLEYS]
    row[5] = summary[DEPTHS] / summary[VALLEYS] if summary[VALLEYS] else 0.0
    row[6] = summary[FALLS] / (count - 1) if count > 1 else 0.0


@kernel
def observe_stretches(summary: np.ndarray, points: np.ndarray, sign: float, ends: np.ndarray) -> np.ndarray:
    """Add all the points, times `sign`. Returns a row of indicators as they stood after each of `ends` points."""
    rows = np.empty((len(ends), len(NAMES)))
    signed = points * sign
    no_trace = np.empty(0)
    start = 0
    for number, end in enumerate(ends):
        observe(summary, signed[start:], end - start, no_trace)
        write_indicators(summary, rows[number])
        start = end
    observe(summary, signed[start:], len(points) - start, no_trace)
    return rows
