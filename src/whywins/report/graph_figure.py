"""A graph drawn in tiers, from left to right."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from whywins.base.labels import Labels
from whywins.causal.network import STABLE
from whywins.causal.variables import OUTCOME_NAME
from whywins.report.style import FAINT, INK, NEUTRAL, VERDICT_COLOURS, figure_width, is_narrow

_TITLES = {"design": "Design", "knob": "Knobs", "instance": "Instance", "behaviour": "Behaviour", "outcome": "Outcome"}
_LETTER_WIDTH, _LINE_HEIGHT = 0.57 / 72, 1.2 / 72  # in inches, for each point of the type's size
_MOST_LINES = 4
_OUTCOME_SHARE = 0.55  # of the width of the other boxes
Place = tuple[float, float]


@dataclass(frozen=True)
class _Grid:
    """Lengths are in inches, as are the axes' units."""

    type_size: float
    margin: float  # on the left, for the arcs within the first tier
    box_width: float
    pitch: float  # from one tier to the next

    @classmethod
    def of(cls, tiers: int) -> "_Grid":
        width = figure_width()
        margin = 0.07 * width
        gaps = max(tiers - 1, 1)
        gap_share = 0.36 if is_narrow() else 0.7
        room = 0.99 * width - margin
        box_width = min(room / (gaps * (1 + gap_share) + _OUTCOME_SHARE), 1.9)
        return cls(6 if is_narrow() else 8.5, margin, box_width, (room - _OUTCOME_SHARE * box_width) / gaps)

    def letters(self, width: float) -> int:
        return int((width - 0.04) / (_LETTER_WIDTH * self.type_size))


@dataclass(frozen=True)
class _Box:
    left: float
    y: float  # of its middle
    width: float
    height: float
    text: str

    @property
    def right(self) -> float:
        return self.left + self.width


def tiered_graph(graph: nx.DiGraph, verdicts: Mapping[str, str] | None = None, names: Labels | None = None) -> Figure:
    tier_of = nx.get_node_attributes(graph, "tier")
    tiers = [tier for tier in _TITLES if tier in tier_of.values()]
    outcomes = {node for node, tier in tier_of.items() if tier == "outcome"}
    touches = {node for node in graph if outcomes & set(nx.all_neighbors(graph, node))}
    columns = [sorted((n for n in graph if tier_of[n] == tier), key=lambda n: n not in touches) for tier in tiers]
    grid = _Grid.of(len(tiers))
    boxes = _boxes(columns, _column_starts(columns, touches), outcomes, grid, names or Labels())
    top = max(box.y + box.height / 2 for box in boxes.values()) + 2 * _LINE_HEIGHT * grid.type_size
    height = top + 1.5 * _LINE_HEIGHT * grid.type_size
    figure = Figure((figure_width(), height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, figure_width()), ylim=(0, height))
    axes.set_axis_off()
    for tier, column in zip(tiers, columns, strict=True):
        middle = boxes[column[0]].left + boxes[column[0]].width / 2
        axes.text(middle, top, _TITLES[tier], ha="center", color=NEUTRAL, weight="bold", size=grid.type_size)
    for source, target, edge in graph.edges(data=True):
        _arrow(axes, boxes[source], boxes[target], edge, bool({source, target} & outcomes), grid)
    for node, box in boxes.items():
        verdict = (verdicts or {}).get(node)
        outline = VERDICT_COLOURS[verdict] if verdict else INK if node in touches | outcomes else FAINT
        _draw_box(axes, box, outline, node in outcomes, grid)
        if verdict:
            _draw_tag(axes, box, verdict, grid)
    return figure


def _boxes(
    columns: list[list[str]], starts: list[float], outcomes: set[str], grid: _Grid, names: Labels
) -> dict[str, _Box]:
    widths = {node: grid.box_width * (_OUTCOME_SHARE if node in outcomes else 1) for nodes in columns for node in nodes}
    lines = {
        node: label_lines("who wins" if node == OUTCOME_NAME else names.of(node), grid.letters(width))
        for node, width in widths.items()
    }
    line = _LINE_HEIGHT * grid.type_size
    height = line * (max(map(len, lines.values())) + 0.9)
    row = height + 1.3 * line
    return {
        node: _Box(
            grid.margin + x * grid.pitch, (starts[x] + y + 0.5) * row, widths[node], height, "\n".join(lines[node])
        )
        for x, column in enumerate(columns)
        for y, node in enumerate(column)
    }


def _column_starts(columns: list[list[str]], touches: set[str]) -> list[float]:
    """A tier's direct causes go at its foot, and the next tier above them, so that their arrows pass below it."""
    starts = [0.0]
    for column in columns[:-2]:
        starts.append(starts[-1] + sum(node in touches for node in column))
    direct = sum(node in touches for node in columns[0])
    return [*starts, max(direct - len(columns[-1]), 0) / 2]


def label_lines(name: str, letters: int = 17) -> list[str]:
    """A name parted only between its words, and so never inside a number."""
    text = "".join(character for character in name if character.isprintable())
    lines = [""]
    for word in re.split(r"(?<=.)(?=\[)|(?<=[:_ ])(?=.)|(?<=[,+])(?=\D)", text):
        if lines[-1] and len(lines[-1] + word.rstrip()) > letters:
            lines.append("")
        lines[-1] += word
    lines[_MOST_LINES - 1 :] = filter(None, ["".join(lines[_MOST_LINES - 1 :])])
    return [_shortened(line.rstrip(), 2 * letters) for line in lines]


def _shortened(line: str, letters: int) -> str:
    return line if len(line) <= letters else line[: letters - 1].rstrip("0123456789.") + "…"


def _draw_box(axes: Axes, box: _Box, outline: str, is_filled: bool, grid: _Grid) -> None:
    axes.add_patch(
        FancyBboxPatch(
            (box.left, box.y - box.height / 2),
            box.width,
            box.height,
            "round,pad=0,rounding_size=0.04",
            facecolor=INK if is_filled else "white",
            edgecolor=outline,
            linewidth=grid.type_size / 7,
            zorder=3,
        )
    )
    longest = max(map(len, box.text.split("\n")))
    size = grid.type_size * min(1, grid.letters(box.width) / max(longest, 1))
    colour = "white" if is_filled else INK
    axes.text(box.left + box.width / 2, box.y, box.text, ha="center", va="center", size=size, color=colour, zorder=4)


def _draw_tag(axes: Axes, box: _Box, verdict: str, grid: _Grid) -> None:
    axes.text(
        box.right - 0.05,
        box.y + box.height / 2 + 0.3 * _LINE_HEIGHT * grid.type_size,
        verdict,
        ha="right",
        va="center",
        size=0.85 * grid.type_size,
        color="white",
        bbox={"boxstyle": "round,pad=0.15", "facecolor": VERDICT_COLOURS[verdict], "edgecolor": "none"},
        zorder=5,
    )


def _ends(source: _Box, target: _Box, grid: _Grid) -> tuple[Place, Place, float]:
    """Where an arrow starts and ends, and how it bends."""
    rise = target.y - source.y
    if source.left == target.left:  # an arc on the outer side of the first tier, and on the right of the others
        is_first = source.left == grid.margin
        x = source.left if is_first else source.right
        room = grid.margin if is_first else 0.7 * (grid.pitch - grid.box_width)
        bulge = min(0.9 * room, grid.margin * (0.3 + 0.1 * abs(rise) / source.height))
        return (x, source.y), (x, target.y), (-2 if is_first else 2) * bulge / rise
    start, end = (source.right, target.left) if source.left < target.left else (source.left, target.right)
    spread = 0.4 * target.height  # so that arrowheads do not cover each other
    return (start, source.y), (end, target.y - max(-spread, min(spread, 0.1 * rise))), 0.0


def _arrow(axes: Axes, source: _Box, target: _Box, edge: Mapping[str, float], prominent: bool, grid: _Grid) -> None:
    start, end, bend = _ends(source, target, grid)
    # An arrow that skips a tier goes over its boxes. Behind one, it would seem to start or end there.
    layer = 2 if prominent else 3.5 if abs(end[0] - start[0]) > grid.pitch else 1
    stability = 1.0 if edge.get("by_experiment") else edge.get("stability", 1.0)
    colour = INK if prominent else "#a3abb6"
    axes.add_patch(
        FancyArrowPatch(
            start,
            end,
            arrowstyle="-|>" if edge.get("directed", True) else "-",
            color=colour,
            connectionstyle=f"arc3,rad={bend}",
            mutation_scale=grid.type_size * (1.3 if prominent else 1.05),
            linewidth=(0.5 + stability) * grid.type_size * (0.13 if prominent else 0.075),
            linestyle="-" if stability >= STABLE else ":",
            shrinkA=0,
            shrinkB=1,
            zorder=layer,
        )
    )
    if not prominent or "stability" not in edge:
        return
    if not edge.get("by_experiment"):  # its tag says so
        x, y = (0.55 * one + 0.45 * other for one, other in zip(start, end, strict=True))
        paper = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
        axes.text(x, y, f"{stability:.0%}", size=0.9 * grid.type_size, ha="center", va="center", bbox=paper, zorder=2.5)
    if edge["hidden_cause_possible"]:
        size = 0.65 * grid.type_size
        axes.plot(*start, "o", markersize=size, markerfacecolor="white", markeredgecolor=colour, zorder=6)
