"""The compiled search for each indicator's best cut in a region."""

import math

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.causal.grouped_cuts import group_model, score_tests
from whywins.causal.quantiles import CODES, MISSING
from whywins.causal.variables import SIDES

Cut = tuple[int, int, bool, float, float]  # the fields of a `Split`
_LEAST_OF_A_SIDE = 3  # instances, for a side to add a degree of freedom


def x_log_x_table(most: int) -> np.ndarray:
    """x ln x for each count from 0 to `most`."""
    counts = np.arange(most + 1.0)
    return counts * np.log(np.maximum(counts, 1))


@inlined
def log_likelihood(first: int, second: int, ties: int, x_log_x: np.ndarray) -> float:
    """Of these counts, at their own shares. Unsigned indices spare numba its check for negative ones."""
    of_sides = x_log_x[np.uint64(first)] + x_log_x[np.uint64(second)] + x_log_x[np.uint64(ties)]
    return of_sides - x_log_x[np.uint64(first + second + ties)]


@kernel
def best_cuts(
    codes: np.ndarray,
    columns: np.ndarray,
    levels: np.ndarray,
    rows: np.ndarray,
    outcome: np.ndarray,
    groups: np.ndarray,
    least: int,
    x_log_x: np.ndarray,
) -> list[Cut]:
    """The best cut of each column whose p-value is below its entry in `levels`.

    `outcome` and `groups` are those of the `rows`. Each side of a cut keeps at least `least` of them.
    """
    model = group_model(outcome, groups)
    totals = np.zeros(SIDES, np.int64)
    for side in outcome:
        totals[side] += 1
    has_every_side = min(totals[0], totals[1], totals[2]) >= _LEAST_OF_A_SIDE
    width = math.log(len(rows) / least - 1)  # of the range of cuts, in log odds
    own_codes = np.empty(len(rows), np.uint8)
    counts = np.empty((CODES, SIDES), np.int64)
    last_codes = np.empty(CODES, np.int64)
    low_sizes = np.empty(CODES, np.int64)
    gains = np.empty(CODES)
    found = []
    for column in columns:
        _count(codes[column], rows, outcome, own_codes, counts)
        has_missing = counts[MISSING, 0] + counts[MISSING, 1] + counts[MISSING, 2] > 0
        tried = best_code = 0
        best_gain = -math.inf
        missing_goes_low = False
        for missing_low in range(1 + has_missing):
            cuts = _g_statistics(counts, totals, missing_low, least, x_log_x, last_codes, low_sizes, gains)
            tried += cuts
            if not cuts:
                continue
            # The groups can only hold a gain down, so they are not asked about a column that fails anyway.
            if len(model.sides) and _p_value(gains[:cuts].max(), has_every_side, tried, width) < levels[column]:
                limits = score_tests(model, outcome, _in_order(own_codes, counts, missing_low), low_sizes[:cuts])
                for cut in range(cuts):
                    gains[cut] = min(gains[cut], limits[cut])
            for cut in range(cuts):
                if gains[cut] > best_gain:
                    best_gain = gains[cut]
                    best_code = last_codes[cut]
                    missing_goes_low = missing_low > 0 if has_missing else 2 * low_sizes[cut] > len(rows)
        p_value = _p_value(best_gain, has_every_side, tried, width) if tried else math.inf
        if p_value < levels[column]:
            found.append((column, best_code, missing_goes_low, best_gain, p_value))
    return found


@inlined
def _p_value(gain: float, has_every_side: bool, tried: int, width: float) -> float:
    """The chi-squared tail, with two degrees of freedom or one, times the number of independent cuts.

    Neighbouring cuts are nearly the same test. This is Miller and Siegmund's allowance for that.
    """
    tail = math.exp(-gain / 2) if has_every_side else math.erfc(math.sqrt(gain / 2))
    return tail * max(min(tried, 1 + gain * width), 1)


@inlined
def _count(codes: np.ndarray, rows: np.ndarray, outcome: np.ndarray, own_codes: np.ndarray, counts: np.ndarray) -> None:
    for code in range(CODES):
        for side in range(SIDES):
            counts[code, side] = 0
    for place, row in enumerate(rows):
        code = codes[np.uint64(row)]
        own_codes[place] = code
        counts[code, np.uint64(outcome[place])] += 1


@inlined
def _g_statistics(
    counts: np.ndarray,
    totals: np.ndarray,
    missing_low: int,
    least: int,
    x_log_x: np.ndarray,
    last_codes: np.ndarray,
    low_sizes: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Fill the last three arrays with an entry for each allowed cut, and return how many there are."""
    filled = 0
    for code in range(MISSING):  # without a branch, which would be guessed wrong half of the time
        last_codes[np.uint64(filled)] = code
        filled += counts[code, 0] + counts[code, 1] + counts[code, 2] > 0
    unsplit = log_likelihood(totals[0], totals[1], totals[2], x_log_x)
    most = totals[0] + totals[1] + totals[2] - least
    first = counts[MISSING, 0] * missing_low
    second = counts[MISSING, 1] * missing_low
    ties = counts[MISSING, 2] * missing_low
    cuts = 0
    for place in range(filled):
        last_code = np.uint64(last_codes[place])
        first += counts[last_code, 0]
        second += counts[last_code, 1]
        ties += counts[last_code, 2]
        if least <= first + second + ties <= most:
            low = log_likelihood(first, second, ties, x_log_x)
            high = log_likelihood(totals[0] - first, totals[1] - second, totals[2] - ties, x_log_x)
            last_codes[cuts] = last_code
            low_sizes[cuts] = first + second + ties
            gains[cuts] = max(2 * (low + high - unsplit), 0.0)
            cuts += 1
    return cuts


@kernel
def _in_order(codes: np.ndarray, counts: np.ndarray, missing_low: int) -> np.ndarray:
    """The positions by code, in a counting sort. Missing values come first if they go low, and otherwise last."""
    next_place = np.empty(CODES, np.uint64)
    start = 0
    for step in range(CODES):
        code = np.uint8(step - missing_low)  # -1 wraps round to the code of missing values
        next_place[code] = start
        start += counts[code, 0] + counts[code, 1] + counts[code, 2]
    order = np.empty(len(codes), np.uint64)
    for position, code in enumerate(codes):
        order[next_place[code]] = position
        next_place[code] += np.uint64(1)
    return order
