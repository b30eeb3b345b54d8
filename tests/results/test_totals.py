"""Totals, against values worked by hand."""

from dataclasses import replace

import numpy as np
import pytest
from censoring import timed_table
from comparisons import table_of

from whywins.report.comparison_tables import instance_frame
from whywins.results.totals import family_totals, instance_totals, totals


def test_solved_par_and_shifted_means_overall_and_by_family():
    table = timed_table(np.array([[[0], [3], [7]], [[1], [7], [99]]], float), 15)
    table = replace(table, instances=table.instances.assign(family=["x", "y", "y"]))
    of_b = totals(table)["B"]
    assert (of_b["solved"], of_b["mean"]) == (2, pytest.approx((1 + 7 + 150) / 3))
    assert of_b["shifted_geometric_mean"] == pytest.approx((2 * 8 * 16) ** (1 / 3) - 1)
    rows = family_totals(table).set_index(["family", "algorithm"])
    assert rows.loc["y", "A"].tolist() == pytest.approx([2, 2, 5, (4 * 8) ** 0.5 - 1])
    assert rows.loc["y", "B"].tolist() == pytest.approx([2, 1, 78.5, (8 * 16) ** 0.5 - 1])
    assert rows.loc[("all instances", "B"), "mean"] == of_b["mean"]


def test_best_mean_and_gap_leave_out_failures_and_use_a_known_optimum():
    table = table_of(np.array([[[100, 110], [55, 999]], [[120, 120], [60, 70]]], float), 1.0)
    marks = {"bound": [90.0, 50.0], "proven": [False, True]}
    runs = table.runs.assign(failed=table.runs["value"] == 999)
    table = replace(table, instances=table.instances.assign(**marks), runs=runs)
    found = instance_totals(table)[["best_known", "best", "mean", "gap", "failed_runs"]].to_numpy()
    expected = [[100, 100, 105, 0.05, 0], [100, 120, 120, 0.2, 0], [50, 55, 55, 0.1, 1], [50, 60, 65, 0.3, 0]]
    assert found == pytest.approx(np.array(expected))
    assert instance_frame(table)["B: gap %"].tolist() == pytest.approx([20, 30])


def test_the_gap_of_a_maximised_measure_is_its_shortfall():
    table = table_of(np.array([[[80, 60]], [[50, 70]]], float), 1.0)
    found = instance_totals(replace(table, measure=replace(table.measure, maximise=True)))
    assert found[["best_known", "best", "gap"]].to_numpy().tolist() == [[80, 80, 0.125], [80, 70, 0.25]]
