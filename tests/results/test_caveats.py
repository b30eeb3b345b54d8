"""What a reader is told beside any result."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import whywins
from whywins.base.provenance import Provenance
from whywins.report.comparison_text import effort_sentence
from whywins.results.caveats import caveats, speed_up_caveat


@pytest.fixture
def table():
    x = np.linspace(1, 2, 40)
    return whywins.read_results(pd.DataFrame({"p": x, "q": x + 1}).rename(index=str))


def test_means_are_said_to_hold_penalties_for_failures(table):
    failing = replace(table, runs=table.runs.assign(failed=np.arange(len(table.runs)) == 0))
    assert any("Means and gaps count it at a penalty" in line for line in caveats(failing, Provenance()))


def test_an_explanation_of_run_times_has_the_caveats_of_its_comparison_and_no_total_of_timeouts():
    times = np.geomspace(0.001, 50, 60)
    rows = pd.DataFrame({"p": times, "q": np.minimum(5 * times, 100)}).round(2).rename(index=str)
    table = whywins.read_results(rows, cutoff=100)
    (caveat,) = speed_up_caveat(table)
    assert f"{(rows == 0).to_numpy().sum()} runs" in caveat and f"{(rows['q'] == 100).sum()} timeouts" in caveat
    explanation = whywins.explain("p", "q", on=table)
    assert caveat in explanation.conclusions() and caveat in whywins.compare(on=table).conclusions()
    assert effort_sentence(explanation.comparison) is None


def test_blank_runs_follow_an_algorithm_to_its_new_name():
    rows = [(instance, name, run, 1.0 + run) for instance in "pqr" for name in "ab" for run in range(2)]
    runs = pd.DataFrame(rows, columns=["instance", "algorithm", "seed", "cost"])
    runs.loc[0, "cost"] = np.nan
    swapped = whywins.compare({"b": "a", "a": "b"}, on=whywins.read_results(runs))
    assert swapped.table.blank_runs["algorithm"].tolist() == ["b"]
