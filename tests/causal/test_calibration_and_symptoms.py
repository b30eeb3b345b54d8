import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from whywins.causal.calibration import best_sharpness, sharpened
from whywins.causal.symptoms import Ranks, rank_agreement

SEEDS = st.integers(0, 10**6)


@given(SEEDS)
def test_the_sharpness_is_scipys_root(seed):
    rng = np.random.default_rng(seed)
    votes = rng.dirichlet([1, 1, 1], 400)
    outcome = (votes.cumsum(axis=1) < rng.random((400, 1))).sum(axis=1)
    overall = [0.4, 0.3, 0.3]
    accuracy = (votes.argmax(axis=1) == outcome).mean()
    root = optimize.brentq(lambda power: sharpened(votes, overall, power).max(axis=1).mean() - accuracy, 0.05, 4)
    assert best_sharpness(votes, overall, votes.argmax(axis=1), accuracy) == pytest.approx(root, abs=0.001)


@given(SEEDS)
def test_rank_agreement_is_spearmans_correlation_over_its_greatest(seed):
    rng = np.random.default_rng(seed)
    first = rng.normal(size=100).round(1)
    second = (first + rng.normal(size=100)).round()
    first[:7] = np.nan
    greatest = stats.spearmanr(np.arange(93), np.sort(second[7:])).statistic
    expected = abs(stats.spearmanr(first[7:], second[7:]).statistic) / greatest
    assert rank_agreement(Ranks(first), Ranks(second)) == pytest.approx(expected)
