"""The gap, its scale and its reproducible variance, on tables whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from comparisons import table_of
from hypothesis import given
from hypothesis import strategies as st

from whywins.results.comparison import compare_table
from whywins.results.dominance import PairedRuns
from whywins.results.gaps import Gaps, leading_gaps
from whywins.results.table import WinRule


def quality(values, times=1.0):
    return Gaps.of(PairedRuns.of_pair(table_of(np.asarray(values, float), times)), "quality")


@given(st.integers(0, 10**6), st.floats(0.1, 3), st.booleans())
def test_swapping_the_algorithms_turns_the_gap_round(seed, spread, is_maximised):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(0, spread, (1, 12, 1)) * rng.uniform(1, 2, (2, 12, 3)) * (-1 if is_maximised else 1)
    forth = quality(values)
    back = quality(values[::-1])
    assert forth.scale == back.scale
    assert forth.values == pytest.approx(-back.values)
    assert forth.mean().interval == pytest.approx(tuple(-np.array(back.mean().interval[::-1])))
    assert forth.mean().is_clear == (forth.mean().p_value < 0.025)


def test_a_constant_difference_is_in_units_and_a_constant_factor_is_a_ratio():
    sizes = np.geomspace(1, 1000, 50)[:, None]
    added = quality([sizes, sizes + 0.3])
    multiplied = quality([sizes, sizes * 1.3])
    assert (str(added.scale), set(added.values), added.vary()) == ("cost", {0.3}, False)
    assert (str(multiplied.scale), multiplied.vary()) == ("ratio of cost", False)
    assert multiplied.mean().mean == pytest.approx(np.log(1.3))


def test_seed_noise_is_no_part_of_the_reproducible_variance():
    rng = np.random.default_rng(0)
    values = 100 + rng.normal(0, 2, (2, 4000, 3))
    assert not quality(values).vary()
    values[1] += rng.normal(size=(4000, 1))
    assert quality(values).variance().mean == pytest.approx(1, abs=0.2)


def test_quality_leads_where_it_differs_and_otherwise_time():
    rng = np.random.default_rng(0)
    values = 100 + rng.normal(size=(2, 200, 4))
    times = np.array([1.0, 2.0])[:, None, None]
    assert leading_gaps(PairedRuns.of_pair(table_of(values, times))).scale.aspect == "time"
    values[1] += np.linspace(-2, 2, 200)[:, None]
    assert leading_gaps(PairedRuns.of_pair(table_of(values, times))).scale.aspect == "quality"


def test_noise_in_seconds_is_no_clear_ratio():
    rng = np.random.default_rng(0)
    table = table_of(np.full((2, 100, 3), 5.0), np.nan)
    is_b = table.runs["algorithm"] == "B"

    def interval(seconds):
        timed = replace(table, runs=table.runs.assign(seconds=seconds * rng.lognormal(0, 0.3, len(is_b))))
        return compare_table(timed).pairs[0].effort_interval

    for low, high in (interval(0.0002 * (1 + 0.21 * is_b)), interval(1.0)):
        assert low <= 1 <= high
    low, high = interval(1.0 + 1.2 * is_b)
    assert low < 1 / 2.2 < high < 1


def test_a_tolerance_leaves_the_gap_as_it_is_and_names_no_leader_within_it():
    leads = np.where(np.arange(200) < 180, 0.9, -3.0)[:, None]
    table = table_of(np.stack([np.full((200, 1), 100.0), 100 + leads]), 1.0)
    (pair,) = compare_table(replace(table, win_rule=WinRule(tolerance=0.01))).pairs
    assert (pair.quality.mean, pair.better_quality) == (pytest.approx(0.51), None)


def test_one_crash_does_not_turn_a_question_of_time_into_one_of_quality():
    values = np.full((2, 200, 1), 5.0)
    values[0, 0] = 6
    assert (
        leading_gaps(PairedRuns.of_pair(table_of(values, np.array([1.0, 2.0])[:, None, None]))).scale.aspect == "time"
    )


def test_a_plain_mean_that_disagrees_with_the_ratio_is_named():
    sizes = np.geomspace(10, 10_000, 100)[:, None]
    (pair,) = compare_table(table_of(np.stack([sizes * np.where(sizes < 4000, 0.5, 1.5), sizes]), 1.0)).pairs
    assert (pair.quality.scale.is_ratio, pair.better_quality, pair.plain_leader) == (True, "A", "B")


@given(st.integers(0, 10**6), st.integers(0, 1), st.booleans())
def test_one_run_beyond_zero_does_not_turn_a_ratio_round(seed, side, is_maximised):
    rng = np.random.default_rng(seed)
    values = np.geomspace(1, 100, 60)[:, None] * rng.uniform(0.9, 1.1, (2, 60, 3)) * np.array([1, 2])[:, None, None]
    values[side, 0, 1] = -0.01
    sign = -1 if is_maximised else 1
    gap = quality(sign * values).mean()
    assert gap.scale.is_ratio
    assert gap.mean == pytest.approx(sign * np.log(2), abs=0.05)
