"""Growing extra trees that predict every algorithm's loss at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from whywins.results.statistics import clearly_positive
from whywins.selection.trees import LEAF, Trees

TREES = 100
_LEAST_FEATURES = 20  # tried at each cut
_SHARE_OF_FEATURES = 1 / 6  # tried at each cut, where that is more
_RANK_WEIGHT = 0.5  # beside the losses themselves
_NEGLIGIBLE_TIME = 1e-4  # of the longest; differences between shorter times would swamp their logarithms
_QUANTILES = 256
_MOST_ROWS = 5000  # for each tree


@dataclass(frozen=True)
class Targets:
    """What trees learn. A few huge losses make a mean noisy, so a steadier view of them is learned too."""

    losses: np.ndarray  # as given
    scaled: np.ndarray
    steady: np.ndarray  # ranks, or the logarithms of run times

    @classmethod
    def of(cls, losses: np.ndarray, are_times: bool = False) -> "Targets":
        if are_times and losses.max() > 0:
            steady = _standardised(np.log(np.maximum(losses, _NEGLIGIBLE_TIME * losses.max())))
        else:
            steady = _RANK_WEIGHT * _standardised(rankdata(losses, axis=1))
        return cls(losses, _standardised(losses), steady)


@dataclass(frozen=True)
class Forest:
    trees: Trees
    unseen: np.ndarray  # for each tree and training instance, whether the tree was grown without it
    unseen_choices: np.ndarray  # for each training instance, the choice of those trees
    targets: np.ndarray  # what the leaves hold the means of
    importances: np.ndarray  # each feature's share of what the cuts explain


@dataclass(frozen=True)
class _Quantiles:
    """Features as quantiles, since random cuts would be wasted on heavy tails. Code 0 is for missing values."""

    codes: np.ndarray  # instances by features
    values: np.ndarray  # features by codes

    @classmethod
    def of(cls, rows: np.ndarray) -> "_Quantiles":
        codes = np.zeros((len(rows), max(rows.shape[1], 1)), np.float32)
        values = np.full((codes.shape[1], _QUANTILES + 1), np.inf)
        values[:, 0] = -np.inf
        for feature, cells in enumerate(rows.T):
            known = np.sort(cells[~np.isnan(cells)])
            tops = known[np.linspace(0, len(known) - 1, min(len(known), _QUANTILES)).astype(int)]
            values[feature, 1 : len(tops) + 1] = tops
            codes[:, feature] = np.where(np.isnan(cells), 0, np.searchsorted(values[feature], cells))
        return cls(codes, values)


def grow_forest(rows: np.ndarray, targets: Targets, count: int, seed: int, groups: np.ndarray | None = None) -> Forest:
    """Each tree learns from a resample of the instances, or of whole `groups`, numbered from 0 without gaps.

    The steady targets take part in the choice unless the instances left out show that to cost more than it saves.
    """
    quantiles = _Quantiles.of(rows)
    both = np.hstack([targets.scaled, targets.steady])
    features = quantiles.codes.shape[1]
    tried = min(features, max(_LEAST_FEATURES, int(features * _SHARE_OF_FEATURES)))
    units = np.arange(len(rows)) if groups is None else groups
    grown = []
    unseen = np.empty((count, len(rows)), bool)
    unseen_sums = np.zeros(both.shape)
    # scikit-learn's own forest cannot resample groups, and its checks take longer than a small tree does.
    with config_context(skip_parameter_validation=True):
        for number, tree_seed in enumerate(np.random.RandomState(seed).randint(2**31 - 1, size=count)):
            rng = np.random.RandomState(tree_seed)
            weights = _resampled(units, rng)
            learner = ExtraTreeRegressor(max_features=tried, random_state=tree_seed)
            tree = learner.fit(quantiles.codes, both, weights, check_input=False).tree_
            grown.append(tree)
            left_out = np.flatnonzero(weights == 0) if groups is None else _of_absent_groups(groups, weights)
            unseen[number] = False
            unseen[number, left_out] = True
            unseen_sums[left_out] += tree.value[tree.apply(quantiles.codes[left_out]), :, 0]

    scaled, steady = np.hsplit(unseen_sums, 2)
    plain_choices = scaled.argmin(axis=1)
    steadied_choices = (scaled + steady).argmin(axis=1)
    everyone = np.arange(len(rows))
    price = targets.losses[everyone, steadied_choices] - targets.losses[everyone, plain_choices]
    steadiness = 0 if clearly_positive(price, groups) else 1
    return Forest(
        trees=_as_arrays(grown, quantiles, steadiness),
        unseen=unseen,
        unseen_choices=steadied_choices if steadiness else plain_choices,
        targets=targets.scaled + steadiness * targets.steady,
        importances=np.mean([tree.compute_feature_importances() for tree in grown], axis=0)[: rows.shape[1]],
    )


def _resampled(units: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    """How often each instance is drawn, when units are drawn with replacement."""
    count = int(units.max()) + 1
    if count == len(units):
        return np.bincount(rng.randint(0, count, min(count, _MOST_ROWS)), minlength=count).astype(float)
    draws = np.bincount(rng.randint(0, count, count), minlength=count)[units]
    if len(units) > _MOST_ROWS:
        draws = rng.multinomial(_MOST_ROWS, draws / draws.sum())
    return draws.astype(float)


def _of_absent_groups(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(groups, weights)[groups] == 0)


def _as_arrays(grown: list[Any], quantiles: _Quantiles, steadiness: int) -> Trees:
    """From scikit-learn's trees, whose class is private."""
    roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
    feature = np.maximum(np.concatenate([tree.feature for tree in grown]), LEAF)
    low = np.concatenate([tree.children_left + root for tree, root in zip(grown, roots, strict=True)])
    high = np.concatenate([tree.children_right + root for tree, root in zip(grown, roots, strict=True)])
    cut_codes = np.maximum(np.concatenate([tree.threshold for tree in grown]), 0).astype(int)
    scaled, steady = np.hsplit(np.concatenate([tree.value[tree.feature < 0, :, 0] for tree in grown]), 2)
    low[feature == LEAF] = np.arange(len(scaled))
    return Trees(
        roots=roots.astype(np.int32),
        feature=feature.astype(np.int32),
        cut=quantiles.values[feature, cut_codes],
        low=low.astype(np.int32),
        high=high.astype(np.int32),
        losses=(scaled + steadiness * steady).astype(np.float32),
    )


def _standardised(losses: np.ndarray) -> np.ndarray:
    """Without what all algorithms share on an instance, which would only distract the trees."""
    centred = losses - losses.mean(axis=1, keepdims=True)
    return centred / (centred.std() or 1.0)
