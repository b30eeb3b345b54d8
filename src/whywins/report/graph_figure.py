"""A graph drawn in tiers, from left to right."""

import re
from collections.abc import Mapping

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from whywins.causal.network import STABLE
from whywins.report.style import FAINT, INK, NEUTRAL, VERDICT_COLOURS, new_figure

_TITLES = {"design": "Design", "knob": "Knobs", "instance": "Instance", "behaviour": "Behaviour", "outcome": "Outcome"}
_HALF_WIDTH, _HALF_HEIGHT = 0.25, 0.3
_COLUMN_GAPS = {3: 1.05, 4: 0.8}  # by the number of tiers
_LARGEST_TYPE = 8.5
_LETTERS_A_LINE = 17  # in the largest type
_LONGEST_LINE = 28
Place = tuple[float, float]


def tiered_graph(graph: nx.DiGraph, verdicts: Mapping[str, str] | None = None) -> Figure:
    tier_of = nx.get_node_attributes(graph, "tier")
    tiers = [tier for tier in _TITLES if tier in tier_of.values()]
    outcomes = {node for node, tier in tier_of.items() if tier == "outcome"}
    touches = {node for node in graph if outcomes & set(nx.all_neighbors(graph, node))}
    columns = [sorted((n for n in graph if tier_of[n] == tier), key=lambda n: n not in touches) for tier in tiers]
    starts = _column_starts(columns, touches)
    gap = _COLUMN_GAPS.get(len(tiers), 1.4)
    places = {node: (x * gap, starts[x] + y) for x, column in enumerate(columns) for y, node in enumerate(column)}
    top = max(y for _, y in places.values())
    figure = new_figure(0.52 * (top + 2.2))
    axes = figure.subplots()
    axes.set(xlim=(-0.62, max(gap * (len(tiers) - 1), 2.1) + 0.3), ylim=(-0.6, top + 1.3))
    axes.set_axis_off()
    for x, tier in enumerate(tiers):
        axes.text(x * gap, top + 0.9, _TITLES[tier], ha="center", color=NEUTRAL, weight="bold")
    for source, target, edge in graph.edges(data=True):
        _arrow(axes, places[source], places[target], edge, bool({source, target} & outcomes))
    for node, place in places.items():
        _box(axes, node, place, node in outcomes, node in touches, (verdicts or {}).get(node))
    return figure


def _column_starts(columns: list[list[str]], touches: set[str]) -> list[float]:
    """A tier's direct causes go at its foot, and the next tier above them, so that their arrows pass below it."""
    starts = [0.0]
    for column in columns[:-2]:
        lift = sum(node in touches for node in column)
        starts.append(starts[-1] + lift + 0.3 * bool(lift))
    direct = sum(node in touches for node in columns[0])
    return [*starts, max(direct - len(columns[-1]), 0) / 2]


def label_lines(name: str) -> list[str]:
    """A name on one line or two, parted only between its words, and so never inside a number."""
    text = "".join(character for character in name if character.isprintable())
    breaks = [match.start() for match in re.finditer(r"(?<=.)(?=\[)|(?<=[:_+ ])(?=.)|(?<=,)(?=\D)", text)]
    if len(text) <= _LETTERS_A_LINE or not breaks:
        lines = [text]
    else:
        middle = min(breaks, key=lambda place: abs(2 * place - len(text)))
        lines = [text[:middle].rstrip(), text[middle:]]
    return [line if len(line) <= _LONGEST_LINE else _shortened(line) for line in lines]


def _shortened(line: str) -> str:
    return line[: _LONGEST_LINE - 1].rstrip("0123456789.") + "…"


def _box(axes: Axes, name: str, place: Place, is_outcome: bool, is_near: bool, verdict: str | None) -> None:
    x, y = place
    outline = VERDICT_COLOURS[verdict] if verdict else INK if is_near or is_outcome else FAINT
    axes.add_patch(
        FancyBboxPatch(
            (x - _HALF_WIDTH, y - _HALF_HEIGHT),
            2 * _HALF_WIDTH,
            2 * _HALF_HEIGHT,
            "round,pad=0,rounding_size=0.02",
            mutation_aspect=5,
            facecolor=INK if is_outcome else "white",
            edgecolor=outline,
            linewidth=1.3,
            zorder=3,
        )
    )
    lines = label_lines(name)
    size = _LARGEST_TYPE * _LETTERS_A_LINE / max(_LETTERS_A_LINE, *map(len, lines))
    axes.text(
        x,
        y,
        "\n".join(lines),
        ha="center",
        va="center",
        size=size if len(lines) == 1 else min(size, 7.2),
        color="white" if is_outcome else INK,
        zorder=4,
    )
    if verdict:
        style = {"boxstyle": "round,pad=0.18", "facecolor": outline, "edgecolor": "none"}
        axes.text(
            x + _HALF_WIDTH - 0.03,
            y + _HALF_HEIGHT + 0.06,
            verdict,
            ha="right",
            va="center",
            size=6.5,
            color="white",
            bbox=style,
            zorder=5,
        )


def _arrow(axes: Axes, source: Place, target: Place, edge: Mapping[str, float], prominent: bool) -> None:
    (x0, y0), (x1, y1) = source, target
    bend = 0.0
    # An arrow that skips a tier goes over its boxes. Behind one, it would seem to start or end there.
    layer = 2 if prominent else 3.5 if abs(x1 - x0) > 1.5 else 1
    if x0 == x1:  # within a tier: an arc on the outer side of the first tier, and on the right of the others
        side = -1 if x0 == 0 else 1
        x0 = x1 = x0 + side * _HALF_WIDTH
        bend = side * (1 if y1 > y0 else -1) * 0.75 / abs(y1 - y0) ** 0.4
    else:
        x0, x1 = (x0 + _HALF_WIDTH, x1 - _HALF_WIDTH) if x0 < x1 else (x0 - _HALF_WIDTH, x1 + _HALF_WIDTH)
        y1 += max(-0.24, min(0.24, (y0 - y1) * 0.07))
    stability = 1.0 if edge.get("by_experiment") else edge.get("stability", 1.0)
    colour = INK if prominent else "#a3abb6"
    axes.add_patch(
        FancyArrowPatch(
            (x0, y0),
            (x1, y1),
            arrowstyle="-|>" if edge.get("directed", True) else "-",
            color=colour,
            connectionstyle=f"arc3,rad={bend}",
            mutation_scale=11 if prominent else 9,
            linewidth=(0.5 + stability) * (1.15 if prominent else 0.65),
            linestyle="-" if stability >= STABLE else ":",
            shrinkA=0,
            shrinkB=1,
            zorder=layer,
        )
    )
    if prominent and "stability" in edge:
        paper = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.text(
            x0 + 0.45 * (x1 - x0),
            y0 + 0.45 * (y1 - y0),
            "experiment" if edge.get("by_experiment") else f"{stability:.0%}",
            size=7.5,
            ha="center",
            va="center",
            bbox=paper,
            zorder=2.5,
        )
        if edge["hidden_cause_possible"]:
            axes.plot(x0, y0, "o", markersize=5.5, markerfacecolor="white", markeredgecolor=colour, zorder=6)
