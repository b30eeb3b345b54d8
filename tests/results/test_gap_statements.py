from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import whywins
from whywins.results.caveats import caveats


@pytest.fixture
def table():
    x = np.linspace(1, 2, 40)
    return whywins.read_results(pd.DataFrame({"p": x, "q": x + 1}).rename(index=str))


def test_a_lead_in_relative_gaps_alone_is_named_as_that(table):
    (pair,) = whywins.compare(on=table).pairs
    assert "relative" not in pair.sentence()
    assert "on gaps relative to each instance's values" in replace(pair, better_mean=None).sentence()
    assert "Yet q is better on average" in replace(pair, better_mean="q", p_value=0.5).sentence()


def test_means_are_said_to_hold_penalties_for_failures(table):
    failing = replace(table, runs=table.runs.assign(failed=np.arange(len(table.runs)) == 0))
    assert any("Means and gaps count it at a penalty" in line for line in caveats(failing, {}))
