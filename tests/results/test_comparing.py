import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import whywins
from whywins.base.provenance import Provenance
from whywins.report.layout import blocks
from whywins.results import statistics
from whywins.results.caveats import bound_facts, caveats
from whywins.results.comparison import compare_table
from whywins.results.curves import Curves, Horizon
from whywins.results.dominance import FIRST, SECOND, TIE, PairedRuns, dominance
from whywins.results.horizons import table_at
from whywins.results.table import Measure, WinRule

study = runpy.run_path(str(Path(__file__).parents[2] / "studies" / "validity" / "comparisons.py"))
table_of = study["table_of"]


def racing(instances=60, runs=3, copy=False):
    """A's cost is 110 + 100 / t and B's 100 + 1100 / t, so they cross at t = 100. B runs four times as long."""
    rng = np.random.default_rng(0)
    efforts = np.stack([np.geomspace(1, 1000, 20), np.geomspace(1, 4000, 20)])
    costs = np.stack([110 + 100 / efforts[0], 100 + 1100 / efforts[1]])
    if copy:
        efforts[1] = efforts[0]
        costs[1] = costs[0]
    values = costs[:, None, None, :] + rng.normal(size=(2, instances, runs, 1))
    efforts = np.broadcast_to(efforts[:, None, None, :], values.shape)
    table = table_of(values[..., -1], efforts[..., -1])
    curves = Curves(np.arange(len(table.runs) + 1) * 20, efforts.ravel(), efforts.ravel() / 1000, values.ravel())
    return replace(table, runs=table.runs.assign(curve=np.arange(len(curves))), curves=curves)


def test_a_family_effect_alone_is_seldom_a_difference():
    rates = study["family_rates"](0.5, [40] * 12, 40)
    assert rates["claimed"] <= 0.1 < rates["naive"]
    assert min(rates["wins covered"], rates["mean covered"]) >= 0.9


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (WinRule(), [FIRST, SECOND]),
        (WinRule(exact=True), [SECOND, SECOND]),
        (WinRule("quality"), [TIE, SECOND]),
        (WinRule("time"), [FIRST, FIRST]),
        (WinRule(tolerance=0.02), [FIRST, FIRST]),
    ],
)
def test_win_rules(rule, expected):
    table = table_of(np.array([[100, 100], [100 - 1e-12, 99]])[:, :, None], np.array([1, 2])[:, None, None])
    assert dominance(replace(table, win_rule=rule), "A", "B").outcome.tolist() == expected
    assert PairedRuns.of(table, "A", "B").cost.relative == pytest.approx([0, -0.01])


@given(st.integers(0, 1000), st.integers(1, 4), st.integers(1, 30))
def test_swapping_the_algorithms_mirrors_the_wins(seed, runs, instances):
    rng = np.random.default_rng(seed)
    values = rng.integers(-2, 3, (2, instances, runs)) + rng.integers(0, 3, (2, 1, 1))
    table = table_of(values.astype(float), rng.random(values.shape))
    assert (dominance(table, "A", "B").signs == -dominance(table, "B", "A").signs).all()


def test_equal_groups_give_the_t_test_on_their_means():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(8, 1)) + rng.normal(size=(8, 10))
    groups = np.repeat(np.arange(8), 10)
    expected = stats.ttest_1samp(values.mean(axis=1), 0)
    assert statistics.mean_test(values.ravel(), groups) == pytest.approx(expected.pvalue)
    assert statistics.mean_interval(values.ravel(), groups=groups) == pytest.approx(expected.confidence_interval())
    low, high = statistics.ratio_interval(values.ravel(), np.ones(80), groups=groups)
    assert (low, high) == pytest.approx(expected.confidence_interval())


def test_the_lead_changes_where_the_curves_cross():
    comparison = compare_table(racing(), {("A", "B"): {"half": np.arange(30)}})
    pair = comparison.to_dict()["pairs"][0]
    assert pair["crossovers"] == [pytest.approx(100, rel=0.3)]
    assert pair["effort_ratio"] == pytest.approx(0.25)
    assert pair["equal_effort"]["losses"] == 60
    assert comparison.races[0].targets[1].reached[0] == 0
    assert len([block.draw() for block in blocks(comparison) if block.draw]) == 4


def test_a_copy_never_leads():
    assert not any(lead.leader for lead in compare_table(racing(copy=True)).races[0].leads)


def test_a_table_is_read_at_a_budget():
    comparison = compare_table(table_at(racing(), Horizon(evaluations=20)))
    assert comparison.pairs[0].leader == "A"
    assert comparison.pairs[0].effort_ratio == 1
    assert comparison.table.horizon.evaluations == 20


def test_ranks_match_friedmans_test():
    table = table_of(np.random.default_rng(0).random((2, 20, 1)), 1.0)
    third = table.runs[table.runs["algorithm"] == "A"].assign(algorithm="C", value=0.7)
    table = replace(table, runs=pd.concat([table.runs, third], ignore_index=True), algorithms=("A", "B", "C"))
    ranking = compare_table(table).ranking
    assert ranking.p_value == pytest.approx(stats.friedmanchisquare(*table.values.to_numpy().T).pvalue)
    assert ranking.critical_difference == pytest.approx(2.343 * (12 / 120) ** 0.5, rel=1e-3)


def test_a_stated_optimum_is_not_shown_as_proven():
    table = table_of(np.array([[9.0, 5], [7, 5]])[:, :, None], 1.0)
    instances = table.instances.assign(bound=[9, np.nan], proven=False, stated=[True, False])
    table = replace(table, instances=instances, measure=Measure("profit", maximise=True))
    assert bound_facts(table)["against"] == "stated optimum"
    assert "not proven" in caveats(table, Provenance())[0]
    totals = compare_table(table).algorithms
    assert (totals["A"]["optimal"], totals["B"]["missed_profit"]) == (1, 2)


def test_one_crash_does_not_hide_a_difference_in_quality():
    values = 100 + np.random.default_rng(0).normal(size=(2, 12, 3)) - np.array([0, 3])[:, None, None]
    values[0, 0, 0] = 10_000
    table = table_of(values, np.array([1, 9])[:, None, None])
    table = replace(table, runs=table.runs.assign(failed=values.ravel() == 10_000))
    pair = compare_table(table).pairs[0]
    assert (pair.better_quality, pair.quality_losses) == ("B", 12)


@given(st.integers(0, 10**6), st.floats(0, 1.5))
def test_no_instance_is_won_on_quality_against_its_own_means(seed, edge):
    rng = np.random.default_rng(seed)
    levels = pd.MultiIndex.from_product([range(80), ["a", "b"], range(2)], names=["instance", "algorithm", "run"])
    runs = levels.to_frame(index=False)
    runs["cost"] = 10 + rng.normal(size=len(runs)) + edge * (runs["algorithm"] == "b")
    means = runs.pivot_table("cost", "instance", "algorithm")
    (pair,) = whywins.compare(on=whywins.read_results(runs)).pairs
    assert pair.wins <= pair.ahead == (means["a"] < means["b"]).sum()
    assert pair.losses <= pair.behind
