"""The way that an arrow takes past the tiers that it skips. Lengths are in inches."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise

import numpy as np
from matplotlib.path import Path

from whywins.report.graph_layout import Box, Layout

Place = tuple[float, float]
# In lines of text.
_CLEARANCE = 0.25
_TAG_HEIGHT = 0.65
_LANE_WIDTH = 0.3
_DETOUR_FOR_OWN_LANE = 12  # arrows that share a lane cannot be told apart beyond it
_EASING = 0.3  # of the way between two tiers, over which an arrow turns into its lane


class Lanes:
    """Level passages between the boxes of each tier, which are handed out to one arrow after another."""

    def __init__(self, layout: Layout, tagged: Collection[str]) -> None:
        self._layout = layout
        self._tagged = [box for node, box in layout.boxes.items() if node in tagged]
        self._uses = Counter[tuple[int, float]]()

    def waypoints(self, start: Place, end: Place) -> list[Place]:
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

    def _is_in_the_way(self, box: Box, *heights: float) -> bool:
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


def path_through(places: list[Place]) -> Path:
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
