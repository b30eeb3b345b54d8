"""Extra trees that predict every algorithm's loss at once."""

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from whywins.results.statistics import clearly_positive
from whywins.selection.policies import ForestPolicy

# Settled on generated instances and generated run times.
TREES = 100
_LEAST_FEATURES = 20  # tried at each cut
_RANK_WEIGHT = 0.5
_QUANTILES = 256
_MOST_ROWS = 5000  # for each tree


def fit_forest(features: pd.DataFrame, losses: np.ndarray, seed: int, trees: int) -> tuple[ForestPolicy, np.ndarray]:
    """The policy, and its choice for each training instance by the trees that did not see it.

    A few huge losses make the expected loss noisy, so the algorithms' ranks steady it, unless the
    out-of-bag choices show that to cost more than it saves.
    """
    count = losses.shape[1]
    places = pd.DataFrame(losses).rank(axis=1).to_numpy()
    targets = np.hstack([_standardised(losses), _RANK_WEIGHT * _standardised(places)])
    codes, code_values = _quantile_codes(features)
    forest = ExtraTreesRegressor(
        trees,
        max_features=min(codes.shape[1], max(_LEAST_FEATURES, codes.shape[1] // 6)),
        bootstrap=True,
        max_samples=min(len(codes), _MOST_ROWS),
        random_state=seed,
    ).fit(codes, targets)
    grown = [estimator.tree_ for estimator in forest.estimators_]
    unseen = np.zeros(targets.shape)
    for tree, bag in zip(grown, forest.estimators_samples_, strict=True):
        out_of_bag = np.bincount(bag, minlength=len(codes)) == 0
        unseen += tree.value[tree.apply(codes), :, 0] * out_of_bag[:, None]
    choices = {weight: (unseen[:, :count] + weight * unseen[:, count:]).argmin(axis=1) for weight in (0, 1)}
    rows = np.arange(len(losses))
    weight = 0 if clearly_positive(losses[rows, choices[1]] - losses[rows, choices[0]]) else 1

    roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
    feature = np.maximum(np.concatenate([tree.feature for tree in grown]), -1)
    low = np.concatenate([tree.children_left + root for tree, root in zip(grown, roots, strict=True)])
    high = np.concatenate([tree.children_right + root for tree, root in zip(grown, roots, strict=True)])
    cut = code_values[feature, np.maximum(np.concatenate([tree.threshold for tree in grown]), 0).astype(int)]
    leaves = np.concatenate([tree.value[:, :, 0] for tree in grown])[feature < 0]
    low[feature < 0] = np.arange(len(leaves))
    roots, feature, low, high = (array.astype(np.int32) for array in (roots, feature, low, high))
    leaf_losses = (leaves[:, :count] + weight * leaves[:, count:]).astype(np.float32)
    return ForestPolicy(list(features.columns), roots, feature, cut, low, high, leaf_losses), choices[weight]


def _standardised(losses: np.ndarray) -> np.ndarray:
    """Without what all algorithms share on an instance, which would only distract the trees."""
    centred = losses - losses.mean(axis=1, keepdims=True)
    return centred / (centred.std() or 1.0)


def _quantile_codes(features: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each value's quantile, and the value at each quantile. Random cuts would be wasted on heavy tails."""
    codes = np.zeros((len(features), max(features.shape[1], 1)), np.float32)
    code_values = np.full((codes.shape[1], _QUANTILES + 1), np.inf)
    code_values[:, 0] = -np.inf  # code 0 is for missing values
    for place, values in enumerate(features.to_numpy(float).T):
        known = np.sort(values[~np.isnan(values)])
        tops = known[np.linspace(0, len(known) - 1, min(len(known), _QUANTILES)).astype(int)]
        code_values[place, 1 : len(tops) + 1] = tops
        codes[:, place] = np.where(np.isnan(values), 0, np.searchsorted(code_values[place], values))
    return codes, code_values
