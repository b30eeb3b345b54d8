"""What the figures of run times draw."""

import numpy as np
import pytest
from censoring import timed_table

from whywins.report import style
from whywins.report.comparison_figures import cactus, scatter


def test_a_cactus_counts_each_run_for_its_share_of_an_instance():
    with style.styled(3.4):
        figure = cactus(timed_table(np.array([[[4, 1], [2, 99]], [[99, 99], [99, 99]]], float), 10))
    of_a, of_b = figure.axes[0].lines[:2]
    assert of_a.get_xydata().tolist() == [[0, 1], [0.5, 1], [1, 2], [1.5, 4]]
    assert not len(of_b.get_xydata())


def test_a_scatter_puts_timeouts_and_then_crashes_beyond_the_limit():
    crashes = np.array([[0, 0, 0], [0, 0, 1]], bool)
    with style.styled(3.4):
        figure = scatter(
            timed_table(np.array([[[1], [2], [3]], [[5], [99], [1]]], float), 10, crashes=crashes), "A", "B"
        )
    (axes,) = figure.axes
    of_a, of_b = axes.collections[0].get_offsets().T.tolist()
    assert [*of_a, of_b[0]] == pytest.approx([1, 2, 3, 5])
    assert 10 < of_b[1] < of_b[2] < axes.get_ylim()[1]
