"""Training the default selector: extra trees that predict every algorithm's loss, and how far to trust them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from whywins.causal.experience import MOST_INSTANCES, Experience
from whywins.causal.forest import Forest
from whywins.causal.forest_growing import grow_forest
from whywins.results.folds import deal_folds, folds_of
from whywins.results.statistics import clearly_positive
from whywins.selection.policies import Forecast, ForestPolicy

# Each part has passed the paired test in studies/selectors.
TREES = 100
_LEAST_FEATURES = 20  # tried at each cut
_SHARE_OF_FEATURES = 1 / 6  # tried at each cut, where that is more
_MOST_CELLS = 1_000_000  # of a table whose features are not screened
_SCREENING_TREES = 10
_SCREENED_LEAF = 5  # instances at least, as is usual in regression forests
_CAUTIONS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)
_UTMOST_CAUTION = 100.0  # it leaves the single best only for a gain of ten times the losses' spread
_GROUP_FOLDS = 5
_TREES_PER_FOLD_TREE = 10  # the folds' forests only set the caution, so they are smaller


@dataclass(frozen=True)
class LossForest:
    forest: Forest
    out_of_bag: np.ndarray  # for each tree and training instance, whether the tree was grown without it
    importances: np.ndarray  # each feature's share of what the cuts explain


@dataclass(frozen=True)
class RegretFit:
    policy: ForestPolicy
    unseen_choices: np.ndarray  # for each training instance, by the trees that did not see it
    importances: np.ndarray  # of the features that the policy needs
    sample: np.ndarray  # the training instances that the policy keeps, in random order


def fit_regret(
    names: Sequence[str], rows: np.ndarray, losses: np.ndarray, groups: np.ndarray | None, trees: int, seed: int
) -> RegretFit:
    """`groups` are numbered from 0 without gaps, and are None where every instance stands alone."""
    least_leaf = 1
    if rows.size > _MOST_CELLS and len(names) > _LEAST_FEATURES:
        kept = _screened(names, rows, losses, seed)
        names = [names[place] for place in kept]
        rows = rows[:, kept]
        least_leaf = _SCREENED_LEAF

    single_best = int(losses.mean(axis=0).argmin())
    grown = grow_loss_forest(names, rows, losses, trees, seed, least_leaf)
    unseen = Forecast.of(grown.forest, rows, single_best, grown.out_of_bag)
    caution = caution_on_new_groups = _caution_needed(unseen, losses, single_best, None)
    if groups is not None:
        # Out of bag, an instance's siblings still speak for it.
        unseen_groups = Forecast(np.empty(losses.shape), np.empty(losses.shape))
        fold_trees = max(trees // _TREES_PER_FOLD_TREE, 1)
        for training, test in folds_of(deal_folds(groups, seed) % _GROUP_FOLDS):
            forest = grow_loss_forest(names, rows[training], losses[training], fold_trees, seed, least_leaf).forest
            forecast = Forecast.of(forest, rows[test], single_best)
            unseen_groups.gain[test] = forecast.gain
            unseen_groups.doubt[test] = forecast.doubt
        caution_on_new_groups = max(caution, _caution_needed(unseen_groups, losses, single_best, groups))

    sample = np.random.default_rng(seed).permutation(len(rows))[:MOST_INSTANCES]
    sample_groups = sample if groups is None else groups[sample]
    experience = Experience.of(tuple(names), rows[sample].T, losses[sample].argmin(axis=1), sample_groups)
    of_all = zip(names, np.median(rows, axis=0).tolist(), strict=True)  # NaN where any is blank
    medians = {name: median for name, median in of_all if np.isfinite(median)}
    policy = ForestPolicy(grown.forest, single_best, caution, caution_on_new_groups, experience, medians=medians)
    return RegretFit(policy, unseen.choices(single_best), grown.importances, sample)


def grow_loss_forest(
    names: Sequence[str], rows: np.ndarray, losses: np.ndarray, trees: int, seed: int, least_leaf: int = 1
) -> LossForest:
    tried = min(max(_LEAST_FEATURES, int(len(names) * _SHARE_OF_FEATURES)), max(len(names), 1))
    learner = ExtraTreesRegressor(trees, max_features=tried, min_samples_leaf=least_leaf, random_state=seed)
    forest = grow_forest(learner, names, rows, _centred(losses).squeeze(axis=1 if losses.shape[1] == 1 else ()))
    draws = np.array([np.bincount(drawn, minlength=len(rows)) for drawn in learner.estimators_samples_])
    importances = np.mean([tree.tree_.compute_feature_importances() for tree in learner.estimators_], axis=0)
    return LossForest(forest, draws == 0, importances[: len(names)])


def _centred(losses: np.ndarray) -> np.ndarray:
    """Without what all algorithms share on an instance, which would only distract the trees, and of unit spread."""
    centred = losses - losses.mean(axis=1, keepdims=True)
    return centred / (centred.std() or 1.0)


def _screened(names: Sequence[str], rows: np.ndarray, losses: np.ndarray, seed: int) -> np.ndarray:
    """The places of the features that a few trees find of more than average importance."""
    importances = grow_loss_forest(names, rows, losses, _SCREENING_TREES, seed, _SCREENED_LEAF).importances
    width = max(np.count_nonzero(importances > importances.mean()), _LEAST_FEATURES)
    return np.sort(np.argsort(-importances, kind="stable")[:width])


def _caution_needed(unseen: Forecast, losses: np.ndarray, single_best: int, groups: np.ndarray | None) -> float:
    """The least with which trees do not clearly lose to the single best on instances that they never saw.

    Seeking the caution that does best there would follow noise, and costs more on new instances than it saves.
    """
    harms = losses - losses[:, [single_best]]
    for caution in _CAUTIONS:
        if not clearly_positive(harms[np.arange(len(losses)), unseen.choices(single_best, caution)], groups):
            return caution
    return _UTMOST_CAUTION
