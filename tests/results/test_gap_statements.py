from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import whywins
from whywins.base.provenance import Provenance
from whywins.report.comparison_text import race_sentence
from whywins.results.caveats import caveats
from whywins.results.pairs import Lead, Race


@pytest.fixture
def table():
    x = np.linspace(1, 2, 40)
    return whywins.read_results(pd.DataFrame({"p": x, "q": x + 1}).rename(index=str))


def test_means_are_said_to_hold_penalties_for_failures(table):
    failing = replace(table, runs=table.runs.assign(failed=np.arange(len(table.runs)) == 0))
    assert any("Means and gaps count it at a penalty" in line for line in caveats(failing, Provenance()))


def test_a_lead_at_one_budget_is_no_span():
    race = Race("p", "q", None, [Lead(40.0, 1.0, (0.9, 1.0), "p", (0.0, 1.0))], [], [])
    assert race_sentence(race, "evaluations").endswith("is p's, at 40 evaluations.")
