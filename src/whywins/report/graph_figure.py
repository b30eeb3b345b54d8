"""A graph drawn in tiers, from left to right. The axes' units are inches."""

from collections.abc import Mapping
from dataclasses import dataclass

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from whywins.base.labels import Labels
from whywins.causal.network import STABLE
from whywins.causal.variables import OUTCOME, OUTCOME_NAME
from whywins.report.graph_layout import Lanes, Layout, NodeBox, Position, lay_out, nearest_to_outcome, path_through
from whywins.report.model_tables import OUTCOME_LABEL
from whywins.report.style import FAINT, INK, NEUTRAL, VERDICT_COLOURS, figure_width

_PALE_EDGE = "#a3abb6"
_PALE_LAYER, _DARK_LAYER, _PERCENT_LAYER, _BOX_LAYER, _TEXT_LAYER = range(1, 6)  # from the back


@dataclass(frozen=True)
class _Edge:
    source: NodeBox
    target: NodeBox
    touches_outcome: bool
    directed: bool
    stability: float | None  # None where an experiment found the edge, as its tag says
    hidden_cause_possible: bool


@dataclass(frozen=True)
class _Route:
    start: Position
    end: Position
    bend: float = 0.0


def tiered_graph(graph: nx.DiGraph, verdicts: Mapping[str, str], names: Labels) -> Figure:
    outcomes = {node for node, tier in graph.nodes(data="tier") if tier == OUTCOME}
    prominent = outcomes | nearest_to_outcome(graph)
    layout = lay_out(graph, {node: OUTCOME_LABEL if node == OUTCOME_NAME else names.of(node) for node in graph})
    top = max(box.y + box.height / 2 for box in layout.boxes.values()) + 1.6 * layout.line
    height = top + 1.5 * layout.line
    figure = Figure((figure_width(), height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, figure_width()), ylim=(0, height))
    axes.set_axis_off()
    middles = {box.tier: box.middle for box in layout.boxes.values()}
    for tier, title in enumerate(layout.titles):
        axes.text(middles[tier], top, title, ha="center", color=NEUTRAL, weight="bold", size=layout.type_size)
    lanes = Lanes(layout, tagged=verdicts)
    for source, target, facts in sorted(graph.edges(data=True), key=lambda edge: outcomes.isdisjoint(edge[:2])):
        edge = _Edge(
            source=layout.boxes[source],
            target=layout.boxes[target],
            touches_outcome=bool({source, target} & outcomes),
            directed=facts["directed"],
            stability=None if facts["by_experiment"] else facts["stability"],
            hidden_cause_possible=facts["hidden_cause_possible"],
        )
        _draw_edge(axes, edge, layout, lanes)
    for node, box in layout.boxes.items():
        outline = INK if node in prominent else FAINT
        if verdict := verdicts.get(node):
            outline = VERDICT_COLOURS[verdict]
            _draw_tag(axes, box, verdict, layout)
        _draw_box(axes, box, outline, node in outcomes, layout)
    return figure


def graph_caption(graph: nx.DiGraph, verdicts: Mapping[str, str]) -> str:
    """What each mark means, for those that the graph has."""
    edges = [facts for _, _, facts in graph.edges(data=True)]
    dark = [facts for *ends, facts in graph.edges(data=True) if OUTCOME_NAME in ends]
    marks = {
        "Dark edges touch the outcome.": bool(dark),
        "No edge touches the outcome.": not dark,
        "A percentage is the share of subsamples that found the edge.": any(not e["by_experiment"] for e in dark),
        "Dotted edges were found in fewer than half of the subsamples.": any(
            edge["stability"] < STABLE and not edge["by_experiment"] for edge in edges
        ),
        "A line without a head has no decided direction.": any(not edge["directed"] for edge in edges),
        "An open circle marks an edge that a hidden common cause could explain.": any(
            edge["hidden_cause_possible"] for edge in dark
        ),
        "A coloured tag is an experiment's verdict.": any(node in verdicts for node in graph),
    }
    return " ".join(sentence for sentence, is_drawn in marks.items() if is_drawn)


def _draw_box(axes: Axes, box: NodeBox, outline: str, is_filled: bool, layout: Layout) -> None:
    patch = FancyBboxPatch(
        (box.left, box.y - box.height / 2),
        box.width,
        box.height,
        boxstyle="round,pad=0,rounding_size=0.04",
        facecolor=INK if is_filled else "white",
        edgecolor=outline,
        linewidth=layout.type_size / 7,
        zorder=_BOX_LAYER,
    )
    axes.add_patch(patch)
    colour = "white" if is_filled else INK
    size = layout.type_size
    axes.text(box.middle, box.y, box.text, ha="center", va="center", size=size, color=colour, zorder=_TEXT_LAYER)


def _draw_tag(axes: Axes, box: NodeBox, verdict: str, layout: Layout) -> None:
    axes.text(
        box.middle,
        box.y + box.height / 2 + 0.3 * layout.line,
        verdict,
        ha="center",
        va="center",
        size=0.9 * layout.type_size,
        color="white",
        bbox={"boxstyle": "round,pad=0.15", "facecolor": VERDICT_COLOURS[verdict], "edgecolor": "none"},
        zorder=_TEXT_LAYER,
    )


def _route(source: NodeBox, target: NodeBox, layout: Layout) -> _Route:
    rise = target.y - source.y
    if source.tier != target.tier:
        is_forward = source.tier < target.tier
        start = source.right if is_forward else source.left
        end = target.left if is_forward else target.right
        spread = 0.4 * target.height  # so that arrowheads do not cover each other
        shift = max(-spread, min(spread, 0.1 * rise))
        return _Route((start, source.y), (end, target.y - shift))
    # An arc: on the left of the first tier, and on the right of the others.
    is_first = source.tier == 0
    x = source.left if is_first else source.right
    room = layout.margin if is_first else 0.7 * layout.gap
    bulge = min(0.9 * room, layout.margin * (0.3 + 0.1 * abs(rise) / source.height))
    return _Route((x, source.y), (x, target.y), bend=(-2 if is_first else 2) * bulge / rise)


def _draw_edge(axes: Axes, edge: _Edge, layout: Layout, lanes: Lanes) -> None:
    route = _route(edge.source, edge.target, layout)
    size = layout.type_size
    stability = 1.0 if edge.stability is None else edge.stability
    waypoints = lanes.waypoints(route.start, route.end)
    places = [route.start, *waypoints, route.end]
    arrow = FancyArrowPatch(
        posA=None if waypoints else route.start,
        posB=None if waypoints else route.end,
        path=path_through(places) if waypoints else None,
        arrowstyle="-|>" if edge.directed else "-",
        color=INK if edge.touches_outcome else _PALE_EDGE,
        connectionstyle=f"arc3,rad={route.bend}",
        mutation_scale=size * (1.3 if edge.touches_outcome else 1.05),
        linewidth=(0.5 + stability) * size * (0.13 if edge.touches_outcome else 0.075),
        linestyle="-" if stability >= STABLE else ":",
        shrinkA=0,
        shrinkB=1,
        zorder=_DARK_LAYER if edge.touches_outcome else _PALE_LAYER,
    )
    axes.add_patch(arrow)
    if not edge.touches_outcome:
        return
    if edge.stability is not None:
        _draw_percentage(axes, places, edge.stability, layout)
    if edge.hidden_cause_possible:
        axes.plot(*route.start, "o", markersize=0.65 * size, markerfacecolor="white", color=INK, zorder=_TEXT_LAYER)


def _draw_percentage(axes: Axes, places: list[Position], stability: float, layout: Layout) -> None:
    """In the gap beside the indicator, since the edges close in on each other towards the outcome."""
    indicator, onward = sorted(places)[:2]
    along = 0.42 * layout.gap / (onward[0] - indicator[0])
    axes.text(
        indicator[0] + along * (onward[0] - indicator[0]),
        indicator[1] + along * (onward[1] - indicator[1]),
        f"{stability:.0%}",
        size=0.9 * layout.type_size,
        ha="center",
        va="center",
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.6},
        zorder=_PERCENT_LAYER,
    )
