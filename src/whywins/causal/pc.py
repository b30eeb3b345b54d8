"""The PC algorithm, in Colombo and Maathuis's stable form, with tiers.

Tests compare its graphs with causal-learn's. That library takes a second to import, and over half a second more for
the sixty graphs of an explanation.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from whywins.causal.independence import ChiSquared
from whywins.causal.network import leads_to
from whywins.results.statistics import ALPHA

Arrows = set[tuple[int, int]]  # an undecided edge is there both ways
Separators = dict[frozenset[int], set[int]]  # for two variables, the members of every set that made them independent


def run_pc(
    levels: np.ndarray,
    tiers: Sequence[int],
    depth: int,
    groups: np.ndarray | None = None,
    known: np.ndarray | None = None,
) -> Arrows:
    """`levels` has a column for each variable. No arrow points to an earlier tier."""
    neighbours, separators = _skeleton(ChiSquared(levels, tiers, depth, groups, known), len(tiers), depth)
    graph = _Graph(neighbours, tiers)
    graph.orient_colliders(separators)
    graph.apply_meeks_rules()
    return graph.arrows


def one_way(arrows: Arrows) -> Arrows:
    return {(x, y) for x, y in arrows if (y, x) not in arrows}


def _skeleton(test: ChiSquared, count: int, depth: int) -> tuple[list[set[int]], Separators]:
    """Edges go only after all sets of one size are tried, so the order of the variables does not matter."""
    neighbours = [set(range(count)) - {x} for x in range(count)]
    separators: Separators = defaultdict(set)
    for size in range(depth + 1):
        for x in range(count):
            for y in neighbours[x]:
                for given in combinations(neighbours[x] - {y}, size):
                    if test(x, y, given) > ALPHA:
                        separators[frozenset((x, y))].update(given)
        for x, y in separators:
            neighbours[x].discard(y)
            neighbours[y].discard(x)
    return neighbours, separators


class _Graph:
    """Where the data ask for opposite directions, the first one given stays."""

    def __init__(self, neighbours: list[set[int]], tiers: Sequence[int]) -> None:
        self.neighbours = neighbours
        self.arrows = {(x, y) for x, near in enumerate(neighbours) for y in near if tiers[x] <= tiers[y]}

    def orient_colliders(self, separators: Separators) -> None:
        for x, y, z in self._paths():
            is_collider = x < z and z not in self.neighbours[x] and y not in separators[frozenset((x, z))]
            if is_collider and {(x, y), (z, y)} <= self.arrows:
                self.arrows -= {(y, x), (y, z)}

    def apply_meeks_rules(self) -> None:
        paths = self._paths()
        unshielded = [(x, y, z) for x, y, z in paths if z not in self.neighbours[x]]
        triangles = [(x, y, z) for x, y, z in paths if z in self.neighbours[x]]
        count = None
        while count != len(self.arrows):
            count = len(self.arrows)
            for x, y, z in unshielded:  # or y would be a collider
                if self._points(x, y):
                    self._orient(y, z)
            for x, y, z in triangles:  # or there would be a cycle
                if self._points(x, y) and self._points(y, z):
                    self._orient(x, z)
            for x, y, z in triangles:  # or one of two parents of z would make either
                if any(self._is_kite(x, y, other, z) for other in self.neighbours[z] - self.neighbours[y] - {y}):
                    self._orient(x, z)

    def _is_kite(self, x: int, first: int, second: int, z: int) -> bool:
        return all(self._is_undecided(x, parent) and self._points(parent, z) for parent in (first, second))

    def _paths(self) -> list[tuple[int, int, int]]:
        """Every path of two edges. The order, which settles conflicts, is causal-learn's."""
        steps = [(x, y) for x, near in enumerate(self.neighbours) for y in near]
        steps.sort(key=lambda step: (self._points(*step), step[1], step[0]))
        onward = defaultdict(list)
        for x, y in steps:
            onward[x].append(y)
        return [(x, y, z) for x, y in steps for z in onward[y] if z != x]

    def _points(self, x: int, y: int) -> bool:
        return (x, y) in self.arrows and (y, x) not in self.arrows

    def _is_undecided(self, x: int, y: int) -> bool:
        return (x, y) in self.arrows and (y, x) in self.arrows

    def _orient(self, x: int, y: int) -> None:
        if self._is_undecided(x, y) and not leads_to(one_way(self.arrows), y, x):
            self.arrows.remove((y, x))
