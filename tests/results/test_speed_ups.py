"""Speed-ups, their split into steps, and the gaps of each instance, on run times whose truth is known."""

from dataclasses import replace

import censored_effects
import numpy as np
import pytest
from censoring import Setting, coverage, simulated, timed_table
from hypothesis import given, settings
from hypothesis import strategies as st

from whywins.causal.evidence import lead_of
from whywins.report.comparison_tables import speed_up_frame
from whywins.results.comparison import compare_table
from whywins.results.dominance import PairedRuns
from whywins.results.gaps import choose_scale, leading_gaps, losses_on
from whywins.results.table import WinRule

HARDNESS = np.geomspace(0.01, 1000, 60)[:, None]


def pair_of(times, cutoff, **columns):
    return compare_table(timed_table(np.array(times, float), cutoff, **columns)).pairs[0]


def test_without_timeouts_the_speed_up_is_the_ratio_of_geometric_means():
    pair = pair_of([[[1, 4], [2, 2]], [[8, 8], [1, 4]]], 100)  # 8 over 2, and 2 over 2
    assert np.exp(pair.time.mean) == pytest.approx(2)


def test_an_exact_ratio_is_found_through_timeouts_on_every_instance():
    table = timed_table(np.array([HARDNESS, 3 * HARDNESS]), 30)
    paired = PairedRuns.of_pair(table)
    assert np.exp(compare_table(table).pairs[0].time.mean) == pytest.approx(3, rel=0.01)
    assert np.exp(leading_gaps(paired).values) == pytest.approx(3, rel=0.01)
    assert np.exp(lead_of(table, "A", "B")) == pytest.approx(3, rel=0.01)
    assert np.exp(np.diff(losses_on(choose_scale(paired, "time"), table)).mean()) == pytest.approx(3, rel=0.01)


def test_intervals_cover_where_capping_or_dropping_timeouts_does_not():
    rates = coverage(Setting("Pareto", "alike"), 12, seed=0)
    assert rates["whywins"] > 0.8
    assert max(rates["At the limit"], rates["Dropped"]) < 0.2


@pytest.mark.parametrize("cutoff", [0.5, 10])
def test_where_most_runs_time_out_only_a_bound_is_given(cutoff):
    pair = pair_of([HARDNESS, 100 * HARDNESS], cutoff)
    low, high = np.exp(pair.time.interval)
    assert (pair.time.is_bound, pair.faster, high) == (True, "A", np.inf)
    assert 2 < low < 100


def test_a_bound_is_stated_of_the_times_at_the_limit_since_the_leader_may_need_far_longer():
    of_a = np.repeat([1, 1e9, 1e9], [20, 5, 35])[:, None]
    of_b = np.repeat([50, 20, 1e9], [20, 5, 35])[:, None]
    found = compare_table(timed_table(np.array([of_a, of_b], float), 100))
    assert found.pairs[0].time.mean == pytest.approx((20 * np.log(50) + 5 * np.log(20 / 100)) / 25)
    assert speed_up_frame(found.pairs)["timeouts"].tolist() == ["at the limit"]


def test_a_crash_counts_as_a_failure_and_says_nothing_of_speed():
    crashes = np.zeros((2, 60, 1), bool)
    crashes[0, ::3] = True
    table = timed_table(np.array([HARDNESS, 2 * HARDNESS]), 5000, crashes=crashes)
    pair = compare_table(table).pairs[0]
    assert np.exp(pair.time.mean) == pytest.approx(2)
    assert (pair.faster, pair.leader) == ("A", "B")
    assert leading_gaps(PairedRuns.of_pair(table)).scale.aspect == "quality"


def test_more_but_cheaper_steps_are_told_apart_from_being_slower():
    rng = np.random.default_rng(0)
    steps = np.array([2000 * HARDNESS, 1000 * HARDNESS]) * rng.lognormal(0, 0.2, (2, 60, 2))
    times = steps * np.array([1e-4, 6e-4])[:, None, None] * rng.lognormal(0, 0.05, steps.shape)
    pair = pair_of(times, 30, steps=steps)
    assert pair.faster == "A"
    assert pair.steps.count.mean + pair.steps.cost.mean == pytest.approx(pair.time.mean)
    assert pair.steps.count.interval[0] < np.log(0.5) < pair.steps.count.interval[1] < 0
    assert 0 < pair.steps.cost.interval[0] < np.log(6) < pair.steps.cost.interval[1]
    steps[1] = np.nan
    assert pair_of(times, 30, steps=steps).steps is None


def test_fewer_steps_win_nothing_where_the_times_are_equal():
    pair = pair_of([HARDNESS, HARDNESS], 30, steps=np.array([HARDNESS, 9 * HARDNESS]))
    assert (pair.ties, pair.leader, pair.faster) == (60, None, None)


def test_times_within_the_tolerance_give_no_speed_up_even_across_the_limit():
    table = timed_table(np.array([HARDNESS, 1.04 * HARDNESS]), 1.02 * HARDNESS[45, 0])
    table = replace(table, win_rule=WinRule(tolerance=0.05))
    assert compare_table(table).pairs[0].faster is None
    assert not leading_gaps(PairedRuns.of_pair(table)).differ()


def test_a_single_run_is_set_against_each_of_the_others():
    table = timed_table(np.array([[[2, 99]], [[4, 16]]], float), 100)
    table = replace(table, runs=table.runs.drop(index=1))
    assert np.exp(compare_table(table).pairs[0].time.mean) == pytest.approx(4)


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.floats(0.3, 3))
def test_swapping_the_algorithms_turns_the_speed_up_round(seed, speed_up):
    table, _ = simulated(Setting(instances=40, speed_up=speed_up), np.random.default_rng(seed))
    forth = compare_table(table).pairs[0].time
    back = compare_table(table.only(["B", "A"])).pairs[0].time
    assert forth.mean == pytest.approx(-back.mean, abs=0.01)
    assert forth.is_clear == (forth.p_value < 0.025)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 2))
def test_a_few_coarse_times_give_finite_gaps_and_a_comparison(seed, instances, runs):
    rng = np.random.default_rng(seed)
    times = rng.choice([0, 1, 2, 10, 99], (2, instances, runs)).astype(float)
    table = timed_table(times, 10, steps=times.round(), crashes=rng.random(times.shape) < 0.1)
    comparison = compare_table(table)
    gap = comparison.pairs[0].time
    assert gap.interval[0] <= gap.mean <= gap.interval[1]
    assert np.isfinite(leading_gaps(PairedRuns.of_pair(table)).values).all()
    assert comparison.to_dict()["by_family"] and comparison.tables()


def test_an_instance_counts_for_as_much_as_its_runs_show():
    times = np.array([HARDNESS, 3 * HARDNESS]) * np.random.default_rng(0).lognormal(0, 0.5, (2, 60, 1))
    gaps, variances = leading_gaps(PairedRuns.of_pair(timed_table(times, 10))).measured
    timeouts = (times[:, :, 0] > 10).sum(axis=0)
    assert gaps[timeouts == 0] == pytest.approx(np.log(times[1] / times[0])[timeouts == 0, 0])
    assert variances[timeouts == 0].max() == 0 < variances[timeouts == 1].min()
    assert (np.isnan(gaps) == (timeouts == 2)).all()


def test_effects_are_covered_where_gaps_taken_as_known_are_not():
    setting = censored_effects.Setting(censored=0.5, growth=8)
    rates = censored_effects.curve_coverage(setting, 3, seed=0)
    assert rates["Curve, whywins"] > 0.8 > rates["Curve, as if known"]
    rates = censored_effects.share_coverage(setting, 6, seed=0)
    assert min(rates["Gap, whywins"], rates["Share, whywins"]) > 0.8


def test_a_setting_that_never_finishes_in_a_region_counts_at_the_limit():
    table = timed_table(np.array([HARDNESS, 30 * HARDNESS]), 10)
    rows = np.flatnonzero((HARDNESS[:, 0] > 1) & (HARDNESS[:, 0] < 9))
    losses = losses_on(choose_scale(PairedRuns.of_pair(table), "time"), table, rows)
    assert np.diff(losses) == pytest.approx(np.log(10 / HARDNESS[rows]))
