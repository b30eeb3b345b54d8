"""The kernels behind rules and forests. These tests run once more with bounds checking."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from whywins.causal.cut_search import x_log_x_table
from whywins.causal.evidence import Evidence
from whywins.causal.forest_learning import learn_forest
from whywins.causal.quantiles import MISSING, Quantiles
from whywins.causal.splits import Splitter
from whywins.causal.tree_growing import COUNTS, END, FEATURE, LEAF, LOW_CHILD, START, Training, grow_tree

SEEDS = st.integers(0, 10**6)


def evidence_of(values, outcome, groups=None):
    names = tuple(f"x{row}" for row in range(len(values)))
    return Evidence(names, ("instance",) * len(names), values, outcome, np.ones(len(outcome), bool), groups)


def g_statistic(low, outcome):
    table = stats.contingency.crosstab(low, outcome).count
    return stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic


@given(st.lists(st.floats(-1e6, 1e6) | st.just(np.nan), min_size=1, max_size=300))
def test_codes_keep_the_order_of_values(cells):
    values = np.array(cells)
    quantiles = Quantiles.of(values[None])
    expected = np.where(np.isnan(values), MISSING, np.searchsorted(quantiles.tops[0], values))
    assert (quantiles.codes[0] == expected).all()
    assert (quantiles.codes[0][~np.isnan(values)] < MISSING).all()


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([2, 3]))
def test_the_best_cut_has_scipys_greatest_g_statistic(seed, sides):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(90) < 0.1, np.nan, rng.integers(8, size=90))
    outcome = rng.integers(sides, size=90)
    lows = [np.where(np.isnan(values), missing, values <= cut) for cut in range(8) for missing in (False, True)]
    greatest = max(g_statistic(low, outcome) for low in lows if 10 <= low.sum() <= 80)
    splitter = Splitter(evidence_of(values[None], outcome))
    (split,) = splitter.best(np.arange(90), np.arange(1))
    assert split.gain == pytest.approx(greatest, abs=1e-9)
    assert g_statistic(splitter.goes_low(split, np.arange(90)), outcome) == pytest.approx(greatest, abs=1e-9)
    assert split.p_value >= stats.chi2.sf(greatest, sides - 1) * (1 - 1e-6)


@given(SEEDS, st.floats(1e-4, 0.05))
def test_levels_only_leave_out_the_cuts_that_fail_them(seed, level):
    rng = np.random.default_rng(seed)
    groups = rng.integers(25, size=300)
    values = rng.normal(size=(8, 300)) + rng.normal(size=(8, 25))[:, groups]
    outcome = np.digitize(values[0] + values[1] / 2 + 2 * rng.normal(size=25)[groups], [0, 2])
    values[rng.random(values.shape) < 0.05] = np.nan
    splitter = Splitter(evidence_of(values, outcome, groups))
    every_split = splitter.best(np.arange(300), np.arange(8))
    passing = splitter.best(np.arange(300), np.arange(8), levels=np.full(8, level))
    assert passing == [split for split in every_split if split.p_value < level]


@pytest.mark.parametrize("seed", range(4))
def test_each_node_is_cut_as_well_as_scikit_learn_cuts_it(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers([[256], [256], [9], [2]], size=(4, 300)).astype(np.uint8)
    outcome = np.digitize(codes[0] + 20.0 * codes[2] + rng.normal(0, 40, 300), [180, 280]).astype(np.uint8)
    weights = rng.integers(1, 4, 300)
    rows = np.arange(300, dtype=np.uint32)
    nodes = grow_tree(Training(codes, outcome, 4, x_log_x_table(weights.sum())), rows, weights, np.uint64(seed))
    is_leaf = nodes[:, FEATURE] == LEAF
    assert (np.count_nonzero(nodes[is_leaf, COUNTS:], axis=1) == 1).all()
    for node in nodes[~is_leaf]:
        own = rows[node[START] : node[END]]
        stump = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(codes.T[own], outcome[own], weights[own])
        theirs = stump.tree_.impurity[1:] @ stump.tree_.weighted_n_node_samples[1:]
        children = nodes[node[LOW_CHILD] : node[LOW_CHILD] + 2, COUNTS:]
        assert stats.entropy(children, base=2, axis=1) @ children.sum(axis=1) == pytest.approx(theirs, abs=1e-6)


def test_the_forest_votes_as_scikit_learns_does():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(16, 1500))
    outcome = np.digitize(values[0] * values[1] + values[2] + rng.normal(0, 0.3, 1500), [0, 1.5])
    evidence = evidence_of(values, outcome)
    ours = learn_forest(evidence.rows(np.arange(800)), 200).votes(evidence, 1500)[800:]
    forest = RandomForestClassifier(200, criterion="entropy", max_features=8, random_state=0)
    theirs = forest.fit(values.T[:800], outcome[:800]).predict_proba(values.T[800:])
    assert np.abs(ours - theirs).mean() < 0.03
    errors = [np.square(votes - np.eye(3)[outcome[800:]]).sum(axis=1).mean() for votes in (ours, theirs)]
    assert errors[0] == pytest.approx(errors[1], abs=0.01)


def test_the_forest_can_tell_missing_values_from_low_ones():
    values = np.tile([np.nan, -5.0, 3.0], 20)[None]
    evidence = evidence_of(values, np.tile([0, 1, 2], 20))
    assert (learn_forest(evidence).votes(evidence, 60).argmax(axis=1) == evidence.outcome).all()
