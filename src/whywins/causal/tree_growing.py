"""One tree of a random forest, cut by entropy. A test checks each cut against scikit-learn's.

An explanation grows a thousand trees, for which importing and running that library takes two seconds.
"""

import math
from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.base.splitmix import STEP, two_below
from whywins.causal.cut_search import log_likelihood
from whywins.causal.quantiles import CODES
from whywins.causal.variables import SIDES

LEAF = -1  # in place of a feature
_FEW_BINS = 12  # sorting this many is quicker than passing over all bins
# A node's record. Its instances are those from START to END in the tree's rows, and its high child follows its low one.
START, END, FEATURE, LAST_LOW_CODE, LOW_CHILD, COUNTS = range(6)


class Training(NamedTuple):
    codes: np.ndarray  # a row for each feature; code 0 is for missing values
    outcome: np.ndarray
    features_a_cut: int
    x_log_x: np.ndarray


@kernel
def grow_tree(training: Training, rows: np.ndarray, weights: np.ndarray, state: np.uint64) -> np.ndarray:
    """A record for each node. Nodes are cut until they are pure, or no feature varies. It reorders `rows`."""
    nodes = np.zeros((2 * len(rows), COUNTS + SIDES), np.int32)
    nodes[0, END] = len(rows)
    features = np.arange(len(training.codes))
    counts = np.zeros((CODES, SIDES + 1), np.int32)
    bins = np.empty(CODES + 1, np.uint8)
    size = 1
    for number, node in enumerate(nodes):
        if number == size:
            break
        own = rows[node[START] : node[END]]
        for row in own:
            node[COUNTS + training.outcome[row]] += weights[row]
        node[FEATURE] = LEAF
        if (node[COUNTS] > 0) + (node[COUNTS + 1] > 0) + (node[COUNTS + 2] > 0) == 1:
            continue
        best_fit = -math.inf
        for tried in range(len(features)):
            if tried >= training.features_a_cut and node[FEATURE] != LEAF:
                break
            state += STEP
            other = tried + np.int64(two_below(state, len(features) - tried)[0])
            features[tried], features[other] = features[other], features[tried]
            filled = _fill_bins(training.codes[features[tried]], training.outcome, own, weights, counts, bins)
            fit, last_low_code = _best_cut(counts, bins[:filled], node[COUNTS:], training.x_log_x)
            if fit > best_fit:
                best_fit = fit
                node[FEATURE] = features[tried]
                node[LAST_LOW_CODE] = last_low_code
        if node[FEATURE] != LEAF:
            middle = node[START] + _partition(own, training.codes[node[FEATURE]], node[LAST_LOW_CODE])
            node[LOW_CHILD] = size
            nodes[size, START] = node[START]
            nodes[size, END] = nodes[size + 1, START] = middle
            nodes[size + 1, END] = node[END]
            size += 2
    return nodes[:size]


@inlined
def _fill_bins(
    codes: np.ndarray, outcome: np.ndarray, rows: np.ndarray, weights: np.ndarray, counts: np.ndarray, bins: np.ndarray
) -> int:
    """Count each side in each bin, list the bins that are not empty in order, and return how many they are."""
    filled = 0
    for row in rows:
        code = codes[row]
        counts[code, outcome[row]] += weights[row]
        bins[np.uint64(filled)] = code
        filled += counts[code, SIDES] == 0
        counts[code, SIDES] = 1
    if filled > _FEW_BINS:
        filled = 0
        for code in range(CODES):
            bins[np.uint64(filled)] = code
            filled += counts[code, SIDES]
        return filled
    for end in range(1, filled):
        code = bins[end]
        for place in range(end):  # an insertion without branches, which would often be guessed wrong
            earlier = bins[place]
            bins[place] = min(earlier, code)
            code = max(earlier, code)
        bins[end] = code
    return filled


@inlined
def _best_cut(counts: np.ndarray, bins: np.ndarray, totals: np.ndarray, x_log_x: np.ndarray) -> tuple[float, int]:
    """The best log likelihood, and the code half-way across the gap at that cut. It leaves `counts` empty."""
    best_fit = -math.inf
    best = first = second = ties = 0
    for place in range(len(bins) - 1):
        first += counts[bins[place], 0]
        second += counts[bins[place], 1]
        ties += counts[bins[place], 2]
        fit = log_likelihood(first, second, ties, x_log_x)
        fit += log_likelihood(totals[0] - first, totals[1] - second, totals[2] - ties, x_log_x)
        best = place if fit > best_fit else best
        best_fit = max(fit, best_fit)
    for code in bins:
        for cell in range(SIDES + 1):
            counts[code, cell] = 0
    after = min(best + 1, len(bins) - 1)
    return best_fit, (int(bins[best]) + int(bins[after])) // 2


@inlined
def _partition(rows: np.ndarray, codes: np.ndarray, last_low_code: int) -> int:
    """Put the rows of the low side first, and return how many they are."""
    low = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place] = rows[low]
        rows[low] = row
        low += codes[row] <= last_low_code
    return low
