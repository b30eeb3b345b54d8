"""Where the boxes of a graph in tiers stand, and the way that arrows take past them. Lengths are in inches."""

import statistics
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np
from matplotlib.path import Path

from whywins.causal.variables import OUTCOME
from whywins.report.lettering import label_lines
from whywins.report.style import LETTER_WIDTH, LINE_HEIGHT, figure_width, is_narrow, letters_wide

TITLES = {"knob": "Set", "instance": "Instance", "behaviour": "Behaviour", OUTCOME: "Outcome"}
_PAGE_TYPE = 8.5  # in points
_COLUMN_TYPE = 6.0
_MARGIN = 0.06  # of the figure's width, on the left, for the arcs within the first tier
_PADDING = 2  # in letters, within a box
_SPACING = 1.2  # in lines, which leaves room for a tag above a box
_LEAST_GAP = 7  # in letters, which leaves room for a percentage on an arrow
_AMPLE_GAP = 14  # beyond it, spare room goes to the boxes
_MOST_EXTRA_PADDING = 16
_WHOLE_WORD = 13  # letters; a name so short is not parted at its underscores or hyphens
_LINE_LETTERS = range(26, 8, -1)  # the lengths of line that are tried, the longest first
Position = tuple[float, float]
# In lines of text.
_CLEARANCE = 0.25
_TAG_HEIGHT = 0.65
_LANE_WIDTH = 0.3
_DETOUR_FOR_OWN_LANE = 12  # arrows that share a lane cannot be told apart beyond it
_EASING = 0.3  # of the way between two tiers, over which an arrow turns into its lane


@dataclass(frozen=True)
class NodeBox:
    tier: int  # from the left
    left: float
    y: float  # of its middle
    width: float
    height: float
    text: str

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def middle(self) -> float:
        return self.left + self.width / 2


@dataclass(frozen=True)
class Layout:
    boxes: dict[str, NodeBox]
    titles: list[str]  # of the tiers
    type_size: float
    margin: float
    gap: float  # between tiers

    @property
    def line(self) -> float:
        return LINE_HEIGHT * self.type_size


def nearest_to_outcome(graph: nx.DiGraph) -> set[str]:
    """The nodes with an edge to or from an outcome."""
    outcomes = [node for node, tier in graph.nodes(data="tier") if tier == OUTCOME]
    return {node for outcome in outcomes for node in nx.all_neighbors(graph, outcome)}


def lay_out(graph: nx.DiGraph, labels: Mapping[str, str]) -> Layout:
    """Each tier is as wide as its labels. Type shrinks only if their longest words do not fit side by side."""
    direct = nearest_to_outcome(graph)
    tiers = {tier: [node for node, own in graph.nodes(data="tier") if own == tier] for tier in TITLES}
    columns = {
        TITLES[tier]: sorted(nodes, key=lambda node: node not in direct) for tier, nodes in tiers.items() if nodes
    }
    margin = _MARGIN * figure_width()
    room = 0.99 * figure_width() - margin
    type_size = _COLUMN_TYPE if is_narrow() else _PAGE_TYPE
    gaps = max(len(columns) - 1, 1)
    letters_across = room / (LETTER_WIDTH * type_size) - _LEAST_GAP * gaps
    lines, widths = _wrapped_to_fit(columns, labels, letters_across)
    type_size = min(type_size, room / (LETTER_WIDTH * (sum(widths) + _LEAST_GAP * gaps)))
    letter = LETTER_WIDTH * type_size
    spare = room / letter - sum(widths) - _AMPLE_GAP * gaps
    widths = [width + min(max(spare, 0) / len(widths), _MOST_EXTRA_PADDING) for width in widths]
    gap = (room - letter * sum(widths)) / gaps
    line = LINE_HEIGHT * type_size
    boxes: dict[str, NodeBox] = {}
    left = margin
    foot = 0.0
    for tier, nodes in enumerate(columns.values()):
        y = _outcome_foot([box for node, box in boxes.items() if node in direct], line) if tier == gaps else foot
        for node in nodes:
            height = line * (len(lines[node]) + 0.9)
            y += _SPACING * line + height
            boxes[node] = NodeBox(tier, left, y - height / 2, letter * widths[tier], height, "\n".join(lines[node]))
            if node in direct:
                foot = y  # the next tier starts above the direct causes, so that their arrows pass below it
        left += letter * widths[tier] + gap
    return Layout(boxes, list(columns), type_size, margin, gap)


def _outcome_foot(causes: list[NodeBox], line: float) -> float:
    """The outcome faces its farthest causes, whose arrows then keep clear of the tiers between."""
    heights = [box.y for box in causes if box.tier == causes[0].tier]
    return max(statistics.mean(heights) - (_SPACING + 1) * line, 0) if heights else 0


def _wrapped_to_fit(
    columns: Mapping[str, list[str]], labels: Mapping[str, str], room: float
) -> tuple[dict[str, list[str]], list[float]]:
    """Each node's lines and each tier's width in letters, with the longest lines that fit."""
    for letters in _LINE_LETTERS:
        lines: dict[str, list[str]] = {}
        for nodes in columns.values():
            lines |= _tier_lines({node: labels[node] for node in nodes}, letters)
        widths = [_letters_wide(title, [lines[node] for node in nodes]) for title, nodes in columns.items()]
        if sum(widths) <= room:
            break
    return lines, widths


def _tier_lines(labels: Mapping[str, str], letters: int) -> dict[str, list[str]]:
    """Short names stay whole. Where one word widens the tier, all its lines may be as long."""
    words = [word for label in labels.values() for word in label.split() if len(word) <= _WHOLE_WORD]
    lines = [line for label in labels.values() for line in label_lines(label, letters)]
    longest = max(letters, *map(len, words + lines))
    return {node: label_lines(label, longest) for node, label in labels.items()}


def _letters_wide(title: str, labels: list[list[str]]) -> float:
    return max(len(title), *(letters_wide("\n".join(lines)) for lines in labels)) + _PADDING


class Lanes:
    """Level passages between the boxes of each tier, which are handed out to one arrow after another."""

    def __init__(self, layout: Layout, tagged: Collection[str]) -> None:
        self._layout = layout
        self._tagged = [box for node, box in layout.boxes.items() if node in tagged]
        self._uses = Counter[tuple[int, float]]()

    def waypoints(self, start: Position, end: Position) -> list[Position]:
        """Where the arrow enters and leaves each tier between. There are none if the straight way is free."""
        (left, left_y), (right, right_y) = sorted((start, end))
        between = [box for box in self._layout.boxes.values() if left < box.left and box.right < right]

        def straight(x: float) -> float:
            return float(np.interp(x, (left, right), (left_y, right_y)))

        if not any(self._is_in_the_way(box, straight(box.left), straight(box.right)) for box in between):
            return []
        places = []
        for box in {box.tier: box for box in between}.values():
            y = self._take_lane(box.tier, straight(box.middle))
            places += [(box.left, y), (box.right, y)]
        return sorted(places, reverse=start > end)

    def _is_in_the_way(self, box: NodeBox, *heights: float) -> bool:
        line = self._layout.line
        reach = box.height / 2 + _CLEARANCE * line
        tag = _TAG_HEIGHT * line if box in self._tagged else 0
        return max(heights) > box.y - reach and min(heights) < box.y + reach + tag

    def _take_lane(self, tier: int, wanted: float) -> float:
        line = self._layout.line
        boxes = [box for box in self._layout.boxes.values() if box.tier == tier]
        top = max(box.y + box.height / 2 for box in self._layout.boxes.values())
        step = _LANE_WIDTH * line
        heights = np.arange(step, top + line, step).tolist()
        free: list[float] = [y for y in heights if not any(self._is_in_the_way(box, y) for box in boxes)]
        lane = min(free, key=lambda y: abs(y - wanted) + _DETOUR_FOR_OWN_LANE * line * self._uses[tier, y])
        self._uses[tier, lane] += 1
        return lane


def path_through(places: list[Position]) -> Path:
    """From the start, by pairs of waypoints, to the end. It is level at each waypoint."""
    vertices = [places[0]]
    for number, (start, end) in enumerate(pairwise(places)):
        ease = _EASING * (end[0] - start[0])
        rise = _EASING * (end[1] - start[1])
        is_first = number == 0
        is_last = number == len(places) - 2
        vertices.append((start[0] + ease, start[1] + (rise if is_first else 0)))
        vertices.append((end[0] - ease, end[1] - (rise if is_last else 0)))
        vertices.append(end)
    return Path(vertices, [Path.MOVETO, *[Path.CURVE4] * (len(vertices) - 1)])
