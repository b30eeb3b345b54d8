import runpy
from pathlib import Path

import numpy as np
from scipy.stats import f_oneway

from whywins.results.comparison import compare_table
from whywins.results.comparison_text import effort_sentence
from whywins.results.dominance import FIRST, SECOND, dominance
from whywins.results.pooling import groups_differ

table_of = runpy.run_path(str(Path(__file__).parents[2] / "studies" / "validity" / "comparisons.py"))["table_of"]


def test_an_edge_in_most_groups_is_not_handed_to_the_groups_that_have_none():
    """B is better by a margin that three runs hardly show, but in four groups the two are equal and A is faster."""
    groups = np.repeat(np.arange(24), 10)
    values = np.random.default_rng(0).normal(100, 1, (2, 240, 3))
    values[0, groups >= 4] += 1.2
    outcome = dominance(table_of(values, np.array([1.0, 2.0])[:, None, None], groups), "A", "B").outcome
    assert (outcome[groups < 4] == FIRST).mean() >= 0.75
    assert (outcome[groups >= 4] == FIRST).mean() <= 0.05
    assert (outcome[groups >= 4] == SECOND).mean() >= 0.85  # it is a tie where B's own runs were worse


def test_groups_differ_as_scipy_says():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(6), 8)
    for spread in np.linspace(0, 1.5, 30):
        scores = rng.normal(size=48) + spread * rng.normal(size=6)[groups]
        assert groups_differ(scores, groups) == (f_oneway(*scores.reshape(6, 8)).pvalue < 0.01)


def test_the_faster_algorithm_may_spend_more_in_total_and_the_sentence_says_so():
    times = np.full((2, 60, 3), 100.0)
    times[0] = 50
    times[0, :3] = 5000
    table = table_of(np.ones((2, 60, 3)), times)
    (pair,) = compare_table(table).pairs
    assert effort_sentence(table, pair).startswith("Though faster on a typical instance, in total A spends")
