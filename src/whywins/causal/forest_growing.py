"""Growing a scikit-learn forest, and keeping it as plain arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn import config_context
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier

from whywins.causal.evidence import Evidence
from whywins.causal.forest import LEAF, Forest
from whywins.causal.variables import SIDES

# Settled on generated instances.
TREES = 64
_FEATURES_A_CUT = 8  # or the square root of their number, if that is more
_MOST_ROWS = 5000  # for each tree, which bounds its time and size
_QUANTILES = 256  # the places at which a feature can be cut


@dataclass(frozen=True)
class CodedFeatures:
    """Features as quantiles, with code 0 for missing values.

    scikit-learn would round the values themselves to single precision, and waste its random cuts on heavy tails.
    """

    codes: np.ndarray  # instances by features
    values: np.ndarray  # features by codes

    @classmethod
    def of(cls, rows: np.ndarray) -> Self:
        codes = np.zeros((len(rows), max(rows.shape[1], 1)), np.float32)  # a tree needs a feature, if only a blank one
        values = np.full((codes.shape[1], _QUANTILES + 1), np.inf)
        values[:, 0] = -np.inf
        for feature, strided in enumerate(rows.T):
            cells = np.ascontiguousarray(strided)
            known = np.sort(cells[~np.isnan(cells)])
            tops = known[np.linspace(0, len(known) - 1, min(len(known), _QUANTILES)).astype(int)]
            values[feature, 1 : len(tops) + 1] = tops
            codes[:, feature] = np.where(np.isnan(cells), 0, np.searchsorted(values[feature], cells))
        return cls(codes, values)


def grow_forest(
    learner: RandomForestClassifier | ExtraTreesRegressor, names: Sequence[str], rows: np.ndarray, targets: np.ndarray
) -> Forest:
    """Fit the learner, each tree to a resample of the rows. Leaves hold the targets' means, or the classes' shares."""
    features = CodedFeatures.of(rows)
    learner.set_params(bootstrap=True, max_samples=min(len(rows), _MOST_ROWS))
    with config_context(skip_parameter_validation=True):  # checking each tree takes longer than growing a small one
        learner.fit(features.codes, targets)
    trees = [estimator.tree_ for estimator in learner.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    feature = np.maximum(np.concatenate([tree.feature for tree in trees]), LEAF)
    low = np.concatenate([tree.children_left + root for tree, root in zip(trees, roots, strict=True)])
    high = np.concatenate([tree.children_right + root for tree, root in zip(trees, roots, strict=True)])
    cut_codes = np.maximum(np.concatenate([tree.threshold for tree in trees]), 0).astype(int)
    values = np.concatenate([tree.value[tree.feature < 0] for tree in trees])
    low[feature == LEAF] = np.arange(len(values))
    return Forest(
        needs=tuple(names),
        roots=roots.astype(np.int32),
        feature=feature.astype(np.int32),
        cut=features.values[feature, cut_codes],
        low=low.astype(np.int32),
        high=high.astype(np.int32),
        values=values.reshape(len(values), -1).astype(np.float32),
    )


def learn_forest(before_run: Evidence, tree_count: int = TREES) -> Forest:
    """The random forest that names the winner of a pair, from the indicators that are known before a run."""
    width = len(before_run.names)
    tried = min(max(_FEATURES_A_CUT, math.isqrt(width)), max(width // 2, 1))
    learner = RandomForestClassifier(tree_count, criterion="entropy", max_features=tried, random_state=0)
    forest = grow_forest(learner, before_run.names, before_run.values.T, before_run.outcome)
    # A side that never won is no class of the learner's.
    return replace(forest, values=forest.values @ np.eye(SIDES, dtype=np.float32)[learner.classes_])
