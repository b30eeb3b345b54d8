"""A miniature of studies/validity/families.py, and the statistics behind it."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import whywins
from whywins.base.documents import saved_form
from whywins.causal.clustering import effective_share, intraclass_correlation
from whywins.causal.cuts import group_model, score_tests
from whywins.causal.learning import learn_model
from whywins.causal.logistic import MixedLogistic, fit_nested
from whywins.results.statistics import mean_interval

STUDY = runpy.run_path(str(Path(__file__).parents[2] / "studies/validity/families.py"))
Design = STUDY["Design"]


def table_of(design, seed):
    return whywins.read_results(*STUDY["simulate"](design, np.random.default_rng(seed)))


def models_of(design, count):
    return [learn_model(table_of(design, seed), subsamples=2, evaluate=False) for seed in range(count)]


@pytest.mark.parametrize("design", [Design(0.5), Design(0.5, 48, 10)], ids=str)
def test_a_family_effect_alone_yields_no_claim(design):
    models = models_of(design, 25)
    assert sum(bool(model.causes) or len(model.rules) > 1 for model in models) <= 2
    assert np.mean([model.overall.interval[0] <= 0.5 for model in models]) >= 0.88


@pytest.mark.parametrize("design", [Design(0.5, cause="within"), Design(0.5, 93, 15, "between")], ids=str)
def test_a_true_cause_is_found_alone(design):
    assert sum(model.causes == ["x"] for model in models_of(design, 10)) >= 9


def test_new_families_are_predicted_at_chance_and_the_baseline_is_not_below_it(with_whole_forests):
    model = learn_model(table_of(Design(0.5), 0))
    assert model.accuracy["majority"] >= 0.5
    assert model.accuracy["pre_run"] < model.accuracy["majority"] + 0.03
    assert model.forest is None
    assert (model.grouping.source, model.grouping.count) == ("families", 12)


def test_the_interval_of_even_groups_is_the_t_interval_of_their_means():
    values = np.random.default_rng(0).normal(size=(8, 5))
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert mean_interval(values.ravel(), groups=np.repeat(np.arange(8), 5)) == pytest.approx(tuple(expected))


def test_intraclass_correlation_by_hand():
    # The mean squares are 1/2 between and 1/4 within, so it is (1/2 - 1/4) / (1/2 + 3/4).
    flags = np.array([[1, 1, 1, 0, 0, 0, 0, 1]])
    assert intraclass_correlation(flags, np.repeat([0, 1], 4)) == pytest.approx(0.2)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=1))
def test_instances_are_worth_no_more_than_independent_ones(pairs):
    hits, groups = map(np.array, zip(*pairs, strict=True))
    assert 1 / len(pairs) - 1e-12 <= effective_share(hits, groups, np.arange(len(pairs))) <= 1


def test_a_cut_that_halves_every_group_gets_the_mantel_haenszel_statistic():
    from statsmodels.stats.contingency_tables import StratifiedTable

    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(6), 20)
    side = np.tile([0, 1], 60)
    outcome = (rng.random(120) < 0.15 + 0.1 * groups + 0.2 * side).astype(int)
    tables = [
        stats.contingency.crosstab(side[groups == g], outcome[groups == g], levels=([0, 1],) * 2).count
        for g in range(6)
    ]
    (statistic,) = score_tests(group_model(outcome, groups), outcome, np.argsort(side), np.array([60]))
    assert statistic == pytest.approx(StratifiedTable(tables).test_null_odds().statistic)


def test_logistic_fits_match_statsmodels_and_find_the_groups_variance():
    from statsmodels.discrete.discrete_model import Logit

    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 30)
    terms = np.column_stack([np.ones(3000), rng.normal(size=3000)])
    answer = rng.logistic(size=3000) < 0.3 * terms[:, 1] + rng.normal(size=100)[groups]
    assert fit_nested(MixedLogistic(terms, answer, None), added=1).gain == pytest.approx(
        Logit(answer, terms).fit(disp=0).llr, abs=0.05
    )
    assert fit_nested(MixedLogistic(terms, answer, groups), added=1).without.variance == pytest.approx(1, abs=0.3)


def test_the_model_does_not_depend_on_the_cores_used():
    table = table_of(Design(0.5, size=15, cause="within"), 0)
    one, two = (learn_model(table, subsamples=4, jobs=jobs) for jobs in (1, 2))
    assert saved_form(one) == saved_form(two)
    assert list(one.causes) == ["x"]
