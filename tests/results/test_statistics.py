import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.regression.linear_model import OLS

from whywins.results import statistics

SEEDS = st.integers(0, 10**6)


@given(st.integers(0, 60), st.integers(1, 60))
def test_counts_match_scipys_binomial(wins, losses):
    reference = stats.binomtest(wins, wins + losses)
    assert statistics.sign_test(wins, losses) == pytest.approx(reference.pvalue)
    wilson = tuple(reference.proportion_ci(method="wilson"))
    assert statistics.share_interval(wins, wins + losses) == pytest.approx(wilson, abs=1e-12)


def test_holms_correction_keeps_the_order_given():
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
    assert statistics.holm([0.04]) == [0.04]
    assert statistics.holm([]) == []


@given(SEEDS)
def test_independent_values_match_scipys_tests(seed):
    values = np.random.default_rng(seed).normal(0.2, 1, 30)
    reference = stats.ttest_1samp(values, 0)
    assert statistics.mean_test(values) == pytest.approx(reference.pvalue)
    assert statistics.mean_interval(values) == pytest.approx(tuple(reference.confidence_interval()))
    assert statistics.signed_rank_tests(values[None])[0] == pytest.approx(stats.wilcoxon(values).pvalue)


def test_tied_ranks_claim_no_more_than_their_signs():
    samples = np.array([[1.0, 1, 1, 1, 0], [0, 0, 0, 0, 0]])
    assert statistics.signed_rank_tests(samples).tolist() == [1 / 8, 1]


@given(SEEDS, st.integers(1, 70), st.integers(0, 3))
def test_samples_tested_together_get_what_each_would_alone(seed, size, digits):
    rng = np.random.default_rng(seed)
    samples = (rng.standard_t(2, (4, size)) + 0.3).round(digits) * (rng.random((4, size)) < rng.random((4, 1)))
    groups = rng.integers(0, 6, size)
    for test in (statistics.mean_tests, statistics.signs_tests, statistics.signed_rank_tests):
        assert test(samples, groups).tolist() == [test(sample[None], groups)[0] for sample in samples]
    assert (statistics.with_outliers_capped(samples) == list(map(statistics.with_outliers_capped, samples))).all()


@given(SEEDS)
def test_the_jackknife_of_equal_groups_matches_statsmodels_clustered_error(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(8), 5)
    values = rng.normal(size=8)[groups] + rng.normal(size=40)
    reference = OLS(values, np.ones(40)).fit(cov_type="cluster", cov_kwds={"groups": groups})
    assert statistics.jackknife_variance(values, groups) == pytest.approx(reference.bse[0] ** 2)


def test_bonett_and_prices_interval_by_hand():
    # With one pair added to each side, the shares are 0.6 and 0.2 of 20, and the variance is (0.8 - 0.16) / 20.
    half = 1.959964 * 0.032**0.5
    assert statistics.signs_interval(np.repeat([1, -1, 0], [11, 3, 4])) == pytest.approx((0.4 - half, 0.4 + half))


def test_a_ratios_interval_matches_scipys_bootstrap():
    rng = np.random.default_rng(0)
    whole = rng.uniform(1, 3, 200)
    part = whole * rng.uniform(0, 1, 200)
    reference = stats.bootstrap(
        (part, whole), lambda top, bottom: top.sum() / bottom.sum(), paired=True, method="percentile", random_state=1
    )
    assert statistics.ratio_interval(part, whole) == pytest.approx(tuple(reference.confidence_interval), abs=0.005)
