"""Figures stay readable with long names, many algorithms and indicators of few values."""

from itertools import combinations, pairwise, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.transforms import Bbox

import whywins
from whywins.base.labels import Labels
from whywins.report import style
from whywins.report.comparison_figures import _runs_within
from whywins.report.graph_figure import tiered_graph
from whywins.report.style import log_ticks

COLUMN = 3.4


def table_of(values, **features):
    return whywins.read_results(
        pd.DataFrame(values).rename(index=str), pd.DataFrame(features).rename(index=str), maximise=False
    )


@pytest.mark.filterwarnings("error:constrained_layout")
@pytest.mark.parametrize(
    "stem", ["differential-evolution-rand-1-bin-population", "MOEA/D WITH WEIGHTED SUMS AND NEW MOVES"]
)
def test_long_names_stay_whole_and_apart_in_a_column(stem):
    rng = np.random.default_rng(0)
    values = {f"{stem}-{number:02}": rng.lognormal(number / 10, size=40) for number in range(9)}
    figures = whywins.figures(whywins.compare(on=table_of(values, x=rng.random(40))), COLUMN)
    for figure in (figures["mean-ranks"], figures["performance-profile"]):
        figure.draw_without_rendering()
        drawn = figure.get_tightbbox()
        assert drawn.x0 > -0.02 and drawn.x1 < COLUMN + 0.02
        assert figure.axes[0].get_position().height * figure.get_figheight() > 1.4
    labels = figures["mean-ranks"].axes[0].get_yticklabels()[1:]
    assert {"".join(label.get_text().split()) for label in labels} == {name.replace(" ", "") for name in values}
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(labels, 2))


def test_bars_join_the_longest_runs_within_the_critical_difference():
    assert _runs_within(np.array([1.0, 1.5, 1.9, 2.6, 5.0]), 1.0) == [range(3), range(2, 4)]


def test_a_choice_reads_as_words_and_its_points_are_spread():
    is_ring = np.arange(80) % 2
    values = {"p": 2.0 - is_ring, "q": 1.0 + is_ring}
    model = whywins.explain(on=table_of(values, layout=np.where(is_ring, "ring", "plain")), subsamples=1)
    assert "where layout is ring" in model.conclusions()[0] and "where layout is plain" in model.conclusions()[0]
    (axes,) = whywins.figures(model)["dominance-regions"].axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["no", "yes"]
    assert len(np.unique([points.get_offsets()[:, 0] for points in axes.collections])) == 80


def test_a_count_with_an_equals_sign_in_its_name_is_no_choice():
    leaves = np.arange(80) % 4
    values = {"p": 2.0 - (leaves > 0), "q": 1.0 + (leaves > 0)}
    model = whywins.explain(on=table_of(values, **{"degree=1": leaves}), subsamples=1)
    assert "where degree=1 > 0" in model.conclusions()[0]


def test_a_page_of_predictions_opens_with_their_tally():
    x = np.linspace(0, 1, 90)
    model = whywins.explain(on=table_of({"p": x, "q": 1 - x}, x=x), subsamples=1)
    predictions = whywins.predict(model, features=pd.DataFrame({"x": [0.1, 0.2, 9.0]}))
    page = whywins.write_report(predictions, "page.html").read_text()
    assert "Of 3 instances, the model predicts p on 2, q on 1." in page and "for 1 of them" in page


@pytest.mark.parametrize("limits", [(0.37, 2.7), (0.97, 1.04), (0.6, 2.6), (0.15, 4.6), (0.02, 2.9)])
def test_ticks_stay_apart_in_a_narrow_panel(limits):
    with style.styled(3.4):
        figure = style.new_rows(["start=greedy"], 1, width_ratios=(1, 1))
        axes = figure.axes[1]
        axes.set(xscale="log", xlim=limits)
        log_ticks(axes.xaxis, most=3)
        figure.draw_without_rendering()
        boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
    assert len(boxes) >= 2
    assert all(left.x1 + 2 < right.x0 for left, right in pairwise(boxes))


@pytest.mark.parametrize("width", [3.4, style.PAGE_WIDTH])
def test_arrows_pass_between_boxes_and_short_names_stay_whole(width):
    knobs = ["number of vertices", "density", "unit_price"]
    behaviours = [f"Long_tabu's {word}" for word in ("autocorrelation", "valleys", "accepted solutions")]
    tiers = {"knob": knobs, "instance": ["mean_degree", "spread"], "behaviour": behaviours, "outcome": ["winner"]}
    graph = nx.DiGraph()
    for tier, nodes in tiers.items():
        graph.add_nodes_from(nodes, tier=tier)
    edges = [*product(knobs, behaviours), (knobs[0], "winner")]
    graph.add_edges_from(edges, directed=True, stability=0.9, by_experiment=False, hidden_cause_possible=False)
    with style.styled(width):
        (axes,) = tiered_graph(graph, {}, Labels()).axes
    boxes = [patch for patch in axes.patches if isinstance(patch, FancyBboxPatch)]
    insides = [Bbox.from_bounds(b.get_x(), b.get_y(), b.get_width(), b.get_height()).padded(-0.03) for b in boxes]
    arrows = [patch.get_path() for patch in axes.patches if isinstance(patch, FancyArrowPatch)]
    points = np.vstack([curve(np.linspace(0, 1, 50)) for path in arrows for curve, _ in path.iter_bezier()])
    assert len(arrows) == len(edges)
    assert not any(inside.count_contains(points) for inside in insides)
    assert not any("_\n" in text.get_text() for text in axes.texts)
