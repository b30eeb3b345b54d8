"""Growing a random forest on the indicators that are known before a run.

The trees are scikit-learn's by entropy, and a test checks their cuts against it. An explanation grows a thousand,
for which importing and running that library took two seconds.
"""

import math
from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.causal.cut_search import log_likelihood, x_log_x_table
from whywins.causal.evidence import Evidence
from whywins.causal.forest import LEAF, Forest
from whywins.causal.quantiles import CODES, Quantiles
from whywins.causal.variables import SIDES
from whywins.base.splitmix import STEP, two_below

# Settled on generated instances.
TREES = 64
_FEATURES_A_CUT = 8  # or the square root of their number, if that is more
_MOST_ROWS = 5000  # for each tree

_FEW_BINS = 12  # sorting this many is quicker than passing over all bins
# A node's record. Its instances are those from START to END in the tree's rows, and its high child follows its low one.
START, END, FEATURE, LAST_LOW_CODE, LOW_CHILD, COUNTS = range(6)


class Training(NamedTuple):
    codes: np.ndarray  # a row for each feature; code 0 is for missing values
    outcome: np.ndarray
    features_a_cut: int
    x_log_x: np.ndarray


def learn_forest(before_run: Evidence, tree_count: int = TREES) -> Forest:
    width, count = before_run.values.shape
    drawn = min(count, _MOST_ROWS)
    quantiles = Quantiles.of(before_run.values)
    training = Training(
        codes=quantiles.codes + np.uint8(1),  # the code of missing values wraps round, so they go low
        outcome=before_run.outcome.astype(np.uint8),
        features_a_cut=min(max(_FEATURES_A_CUT, math.isqrt(width)), max(width // 2, 1)),
        x_log_x=x_log_x_table(drawn),
    )
    rng = np.random.default_rng(0)
    trees = []
    for seed in rng.integers(2**64, size=tree_count, dtype=np.uint64):
        weights = np.bincount(rng.integers(count, size=drawn), minlength=count)
        trees.append(grow_tree(training, np.flatnonzero(weights).astype(np.uint32), weights, seed))
    return _as_forest(trees, before_run.names, quantiles.tops)


def _as_forest(trees: list[np.ndarray], names: tuple[str, ...], tops: np.ndarray) -> Forest:
    sizes = [len(tree) for tree in trees]
    roots = np.cumsum(sizes) - sizes
    nodes = np.concatenate(trees)
    is_leaf = nodes[:, FEATURE] == LEAF
    low = nodes[:, LOW_CHILD] + np.repeat(roots, sizes)
    high = low + 1
    low[is_leaf] = np.arange(is_leaf.sum())
    counts = nodes[is_leaf, COUNTS:]
    cuts = np.column_stack([np.full(len(tops), -np.inf), tops])
    return Forest(
        needs=names,
        roots=roots.astype(np.int32),
        feature=nodes[:, FEATURE].astype(np.int32),
        cut=cuts[nodes[:, FEATURE], nodes[:, LAST_LOW_CODE]],
        low=low.astype(np.int32),
        high=high.astype(np.int32),
        shares=(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32),
    )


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
    return best_fit, (np.int64(bins[best]) + np.int64(bins[min(best + 1, len(bins) - 1)])) // 2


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
