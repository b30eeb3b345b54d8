"""Nothing in a figure runs through a label."""

from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.transforms import Bbox

from whywins.base.labels import Labels
from whywins.report import style
from whywins.report.graph_figure import tiered_graph
from whywins.report.style import log_ticks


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
