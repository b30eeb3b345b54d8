"""Growing a forest on the indicators that are known before a run."""

import math

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from whywins.causal.evidence import Evidence
from whywins.causal.forest import Forest
from whywins.causal.variables import SIDES

# Settled on generated instances.
TREES = 64
_FEATURES_A_CUT = 8  # or the square root of their number, if that is more
_MOST_ROWS = 5000  # for each tree
_QUANTILES = 256


def learn_forest(before_run: Evidence, tree_count: int = TREES) -> Forest:
    codes, code_values = _quantile_codes(before_run.values)
    trees = [learner.tree_ for learner in _grow(codes, before_run.outcome, tree_count)]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    feature = np.maximum(np.concatenate([tree.feature for tree in trees]), -1)
    last_low_code = np.maximum(np.concatenate([tree.threshold for tree in trees]), 0).astype(int)
    low = np.concatenate([tree.children_left + root for tree, root in zip(trees, roots, strict=True)])
    high = np.concatenate([tree.children_right + root for tree, root in zip(trees, roots, strict=True)])
    is_leaf = feature < 0
    shares = np.zeros((is_leaf.sum(), SIDES), np.float32)
    shares[:, np.unique(before_run.outcome)] = np.concatenate([tree.value[:, 0] for tree in trees])[is_leaf]
    low[is_leaf] = np.arange(len(shares))
    return Forest(
        needs=before_run.names,
        roots=roots.astype(np.int32),
        feature=feature.astype(np.int32),
        cut=code_values[feature, last_low_code],
        low=low.astype(np.int32),
        high=high.astype(np.int32),
        shares=shares,
    )


def _grow(codes: np.ndarray, outcome: np.ndarray, tree_count: int) -> list[DecisionTreeClassifier]:
    """A random forest. Scikit-learn's own spends a third of its time checking and copying, with the GIL held."""
    count, width = codes.shape
    features_a_cut = min(max(_FEATURES_A_CUT, math.isqrt(width)), max(width // 2, 1))
    rng = np.random.RandomState(0)
    trees = []
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for _ in range(tree_count):
            draws = np.bincount(rng.randint(count, size=min(count, _MOST_ROWS)), minlength=count)
            learner = DecisionTreeClassifier(criterion="entropy", max_features=features_a_cut, random_state=rng)
            trees.append(learner.fit(codes, outcome, draws.astype(float), check_input=False))
    return trees


def _quantile_codes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's quantile, and the cut above each quantile. Code 0 is for missing values."""
    codes = np.zeros(values.shape[::-1], np.float32)
    code_values = np.full((len(values), _QUANTILES + 1), np.inf)
    code_values[:, 0] = -np.inf
    for place, row in enumerate(values):
        known = np.sort(row[~np.isnan(row)])
        tops = known[np.linspace(0, len(known) - 1, min(len(known), _QUANTILES)).astype(int)]
        code_values[place, 1 : len(tops) + 1] = tops
        codes[:, place] = np.where(np.isnan(row), 0, np.searchsorted(code_values[place], row))
    return codes, code_values
