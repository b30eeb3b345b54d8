"""What a reader is told beside any result."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import whywins
from whywins.base.provenance import Provenance
from whywins.results.caveats import caveats


@pytest.fixture
def table():
    x = np.linspace(1, 2, 40)
    return whywins.read_results(pd.DataFrame({"p": x, "q": x + 1}).rename(index=str))


def test_means_are_said_to_hold_penalties_for_failures(table):
    failing = replace(table, runs=table.runs.assign(failed=np.arange(len(table.runs)) == 0))
    assert any("Means and gaps count it at a penalty" in line for line in caveats(failing, Provenance()))
