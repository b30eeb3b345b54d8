"""The kernels behind rules, and the walk of trees. These tests run once more with bounds checking."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.ensemble import RandomForestClassifier

from whywins.causal.cuts import MISSING, CutSearch, quantile_codes
from whywins.causal.evidence import Evidence
from whywins.causal.forest_growing import CodedFeatures, learn_forest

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
    (codes,) = quantile_codes(values[None])
    is_missing = np.isnan(values)
    assert ((codes == MISSING) == is_missing).all()
    known = values[~is_missing]
    if len(known) < MISSING:
        assert (codes[~is_missing] == stats.rankdata(known, "dense") - 1).all()
    assert (np.diff(codes[~is_missing][known.argsort()].astype(int)) >= 0).all()


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([2, 3]))
def test_the_best_cut_has_scipys_greatest_g_statistic(seed, sides):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(90) < 0.1, np.nan, rng.integers(8, size=90))
    outcome = rng.integers(sides, size=90)
    lows = [np.where(np.isnan(values), missing, values <= cut) for cut in range(8) for missing in (False, True)]
    greatest = max(g_statistic(low, outcome) for low in lows if 10 <= low.sum() <= 80)
    search = CutSearch(evidence_of(values[None], outcome))
    (split,) = search.best(np.arange(90), np.arange(1))
    assert split.gain == pytest.approx(greatest, abs=1e-9)
    assert g_statistic(search.goes_low(split, np.arange(90)), outcome) == pytest.approx(greatest, abs=1e-9)
    assert split.p_value >= stats.chi2.sf(greatest, sides - 1) * (1 - 1e-6)


@given(SEEDS, st.floats(1e-4, 0.05))
def test_levels_only_leave_out_the_cuts_that_fail_them(seed, level):
    rng = np.random.default_rng(seed)
    groups = rng.integers(25, size=300)
    values = rng.normal(size=(8, 300)) + rng.normal(size=(8, 25))[:, groups]
    outcome = np.digitize(values[0] + values[1] / 2 + 2 * rng.normal(size=25)[groups], [0, 2])
    values[rng.random(values.shape) < 0.05] = np.nan
    search = CutSearch(evidence_of(values, outcome, groups))
    every_cut = search.best(np.arange(300), np.arange(8))
    passing = search.best(np.arange(300), np.arange(8), levels=np.full(8, level))
    assert passing == [split for split in every_cut if split.p_value < level]


@pytest.mark.parametrize("sides", [[0, 1, 2], [0, 2, 2]])
def test_the_arrays_vote_as_the_forest_that_they_came_from(sides):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(16, 300))
    outcome = np.array(sides)[np.digitize(values[0] * values[1] + values[2], [0, 1.5])]
    values[rng.random(values.shape) < 0.05] = np.nan
    evidence = evidence_of(values, outcome)
    codes = CodedFeatures.of(values.T).codes
    forest = RandomForestClassifier(10, criterion="entropy", max_features=8, random_state=0).fit(codes, outcome)
    votes = learn_forest(evidence, 10).votes(evidence, 300)
    assert votes[:, forest.classes_] == pytest.approx(forest.predict_proba(codes))


def test_the_forest_can_tell_missing_values_from_low_ones():
    values = np.tile([np.nan, -5.0, 3.0], 20)[None]
    evidence = evidence_of(values, np.tile([0, 1, 2], 20))
    assert (learn_forest(evidence).votes(evidence, 60).argmax(axis=1) == evidence.outcome).all()
