"""Threshold Accepting and Tabu Search as algorithms with validated parameters.

The defaults come from a pilot on generated instances, and are the same for every move set.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

import numpy as np

from whywins.base.errors import InputError, unknown
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.instance import Instance
from whywins.binpacking.random_packing import random_packings
from whywins.binpacking.solvers import constructive
from whywins.binpacking.solvers.moves import MOVES, Rings, homes, move_table, new_rings
from whywins.binpacking.solvers.search import Effort, Search
from whywins.binpacking.solvers.tabu import tabu_search
from whywins.binpacking.solvers.threshold import threshold_accepting
from whywins.problem.algorithm import Algorithm, Attempt, in_file_order, with_settings
from whywins.problem.settings import converted
from whywins.problem.trajectory import COUNT, new_summary, trajectory_indicators

VERSION = 1  # raise it whenever a seed would give another run
SINGLE_MOVE, ALL_MOVES = MOVES[0], "+".join(MOVES)
STARTS = ("random", *constructive.CONSTRUCTIONS)
_MOST = 10**15
_ITEMS_A_UNIT = 1000  # effort is stated for instances up to this size, and grows with larger ones


@dataclass(frozen=True, repr=False)
class LocalSearch(Algorithm):
    method: ClassVar[str]
    limits: ClassVar[dict[str, tuple[float, float]]] = {
        "neighbourhood": (1, 10**6), "budget": (1, _MOST), "switch": (0, math.inf),
    }  # fmt: skip

    name: str
    moves: str = ALL_MOVES
    start: str = "random"
    neighbourhood: int = 100
    budget: int = _MOST
    switch: float = math.inf  # above this oac, use swap(1,0) alone
    record: bool = True

    def __post_init__(self) -> None:
        for parameter, (low, high) in self.limits.items():
            if not low <= getattr(self, parameter) <= high:
                raise InputError(f"{self.name}: set {parameter} between {low:g} and {high:g}.")
        if self.start not in STARTS:
            raise unknown("start solution", self.start, STARTS)
        if not self.moves:
            raise InputError(f"{self.name}: every move is off. Turn one on.")

    @abstractmethod
    def _search(self, rings: Rings, search: Search, scale: int) -> Effort: ...

    @property
    def identity(self) -> dict[str, Any]:
        return {"method": self.method, "version": [VERSION, constructive.VERSION], "parameters": self.parameters}

    @property
    def parameters(self) -> dict[str, Any]:
        others = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        return {f"swap{move}": move in self.moves.split("+") for move in MOVES} | others

    @property
    def design(self) -> Mapping[str, Sequence[Any]]:
        return {f"swap{move}": (False, True) for move in MOVES} | {"start": ("random", "ffd", "adjd-slack", "cascade")}

    @property
    def dials(self) -> Mapping[str, Sequence[Any]]:
        """Another start or move set changes the result directly, which would be credited to the behaviour."""
        return {name: levels for name, levels in self.design.items() if not name.startswith(("swap", "start"))}

    def configured(self, **changes: Any) -> "LocalSearch":
        settings = converted(changes, {"moves": self.moves, **self.parameters})
        name = with_settings(self.name, settings)
        named = settings.pop("moves", self.moves)
        chosen = {"single": SINGLE_MOVE, "multi": ALL_MOVES}.get(named, named).split("+")
        if not set(chosen) <= set(MOVES):
            raise InputError(f"moves={named} is not a move set. Give single, multi, or some of {ALL_MOVES}.")
        moves = "+".join([move for move in MOVES if settings.pop(f"swap{move}", move in chosen)])
        return replace(self, name=name, moves=moves, **settings)

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        if self.start == "random":
            home, work = random_packings(instance.sizes, instance.room, seed, 1)[0], len(instance)
        else:
            home, work = constructive.CONSTRUCTIONS[self.start](instance)
        bins, bound = int(home.max()) + 1, lower_bound(instance)
        single = instance.capacity > self.switch * instance.total
        table = move_table(tuple((SINGLE_MOVE if single else self.moves).split("+")))

        def search(points: np.ndarray) -> tuple[Rings, Effort, np.ndarray]:
            rings, summary = new_rings(instance.sizes, home, bins), new_summary()
            plan = Search(
                instance.room, bins, bound, self.budget - work, self.neighbourhood, seed, table,
                self.record, summary, points,
            )  # fmt: skip
            return rings, self._search(rings, plan, -(-len(instance) // _ITEMS_A_UNIT)), summary

        rings, effort, summary = search(np.empty(0))
        points = None
        if trace:  # the first run has told its length, and the same seed repeats it
            points = np.empty(int(summary[COUNT]))
            search(points)
        behaviour = trajectory_indicators(summary) | {
            "gtn": effort.stages,
            "feasible": effort.feasible / max(effort.evaluations, 1),
        }
        assignment = in_file_order(instance, homes(rings))
        return Attempt(assignment, work + effort.evaluations, behaviour if self.record else {}, points)


@dataclass(frozen=True, repr=False)
class ThresholdAccepting(LocalSearch):
    method = "ta"
    limits: ClassVar = LocalSearch.limits | {
        "temperature": (1e-12, 1e6), "cooling": (0.001, 0.9999), "equilibrium": (1, 10**8), "freezing": (1e-12, 1),
    }  # fmt: skip

    temperature: float = 0.5  # over the bins of the start, as a move changes fitness by about 1 / bins
    cooling: float = 0.85
    equilibrium: int = 100  # neighbourhoods at each temperature
    freezing: float = 0.001  # the last temperature, as a share of the first

    @property
    def design(self) -> Mapping[str, Sequence[Any]]:
        own = {"temperature": (0.005, 0.05, 0.5), "cooling": (0.5, 0.85, 0.92), "equilibrium": (5, 25, 100)}
        return {**super().design, **own}

    def _search(self, rings: Rings, search: Search, scale: int) -> Effort:
        first = self.temperature / search.bins
        return threshold_accepting(rings, search, first, self.cooling, self.equilibrium * scale, first * self.freezing)


@dataclass(frozen=True, repr=False)
class TabuSearch(LocalSearch):
    method = "ts"
    limits: ClassVar = LocalSearch.limits | {"tenure": (0, 10**9), "patience": (1, 10**10), "iterations": (1, 10**10)}

    tenure: int = 7
    patience: int = 1000  # iterations without a new best fitness
    iterations: int = 4000

    @property
    def design(self) -> Mapping[str, Sequence[Any]]:
        own = {"tenure": (1, 7, 20), "neighbourhood": (20, 100, 200), "patience": (30, 200, 1000)}
        return {**super().design, **own}

    def _search(self, rings: Rings, search: Search, scale: int) -> Effort:
        return tabu_search(rings, search, self.tenure, self.patience * scale, self.iterations * scale)


# The oac above which the single move wins more often than not, measured on generated instances.
SEARCHES = {
    search.name: search
    for search in (
        ThresholdAccepting("ta-single", SINGLE_MOVE),
        ThresholdAccepting("ta-multi"),
        ThresholdAccepting("ta-switch", switch=0.032),
        TabuSearch("ts-single", SINGLE_MOVE),
        TabuSearch("ts-multi"),
        TabuSearch("ts-switch", switch=0.032),
    )
}
