"""Growing a random forest on the indicators that are known before a run."""

import math

import numpy as np

from whywins.causal.cut_search import x_log_x_table
from whywins.causal.evidence import Evidence
from whywins.causal.forest import Forest
from whywins.causal.quantiles import Quantiles
from whywins.causal.tree_growing import COUNTS, FEATURE, LAST_LOW_CODE, LEAF, LOW_CHILD, Training, grow_tree

# Settled on generated instances.
TREES = 64
_FEATURES_A_CUT = 8  # or the square root of their number, if that is more
_MOST_ROWS = 5000  # for each tree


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
