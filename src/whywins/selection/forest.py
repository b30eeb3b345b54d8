"""Extra trees that predict every algorithm's regret at once."""

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from whywins.selection.policies import ForestPolicy

# Settled on generated instances.
TREES, LEAF, LEAST_FEATURES = 150, 2, 20
_RANKS = 256
_MOST_ROWS = 5000  # for each tree


def fit_forest(features: pd.DataFrame, losses: np.ndarray, seed: int, trees: int) -> ForestPolicy:
    regret = losses - losses.min(axis=1, keepdims=True)
    regret /= regret.max() or 1.0
    # Extra trees cut at random between the extremes, which on heavy-tailed features is useless. So use ranks.
    tops, ranks = [], np.zeros((len(features), max(features.shape[1], 1)), np.float32, order="F")
    for place, (_, cells) in enumerate(features.items()):
        values = cells.to_numpy(float)
        known = np.sort(values[~np.isnan(values)])
        tops.append(np.append(-np.inf, known[np.linspace(0, len(known) - 1, min(len(known), _RANKS)).astype(int)]))
        ranks[:, place] = np.where(np.isnan(values), 0, np.searchsorted(tops[-1], values))
    large = len(features) > _MOST_ROWS
    forest = ExtraTreesRegressor(
        trees, min_samples_leaf=LEAF, max_features=min(ranks.shape[1], max(LEAST_FEATURES, ranks.shape[1] // 6)), random_state=seed,
        bootstrap=large, max_samples=_MOST_ROWS if large else None,
    ).fit(ranks, regret)  # fmt: skip
    grown = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
    feature = np.maximum(np.concatenate([tree.feature for tree in grown]), -1)
    low, high = (
        np.concatenate([getattr(tree, side) + root for tree, root in zip(grown, roots, strict=True)])
        for side in ("children_left", "children_right")
    )
    leaf = feature < 0
    low[leaf] = np.arange(leaf.sum())
    values_at_ranks = np.full((ranks.shape[1], _RANKS + 1), np.inf)
    for row, values in zip(values_at_ranks, tops, strict=False):
        row[: len(values)] = values
    cut = values_at_ranks[feature, np.maximum(np.concatenate([tree.threshold for tree in grown]), 0).astype(int)]
    leaf_losses = np.concatenate([tree.value[:, :, 0] for tree in grown])[leaf].astype(np.float32)
    roots, feature, low, high = (array.astype(np.int32) for array in (roots, feature, low, high))
    return ForestPolicy(list(features.columns), roots, feature, cut, low, high, leaf_losses)
