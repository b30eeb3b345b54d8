"""Threshold Accepting and Tabu Search as algorithms with validated parameters.

The defaults come from a pilot on generated instances, and are the same for every move set.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from whywins.base.errors import InputError, unknown
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.instance import Instance
from whywins.binpacking.random_packing import random_packings
from whywins.binpacking.solvers import constructive
from whywins.binpacking.solvers.moves import MOVES, Rings, move_table, new_rings, packing_of
from whywins.binpacking.solvers.packer import MOST_BUDGET, Attempt, ParameterisedPacker, in_file_order
from whywins.binpacking.solvers.search import BEHAVIOUR, MOST_NOTES, NOTE_COLUMNS, Effort, Search
from whywins.binpacking.solvers.switches import MOVE_SWITCHES, Switches
from whywins.binpacking.solvers.tabu import tabu_search
from whywins.binpacking.solvers.threshold import Schedule, threshold_accepting
from whywins.problem.policy import Policy, possible_values, usual_value
from whywins.problem.settings import converted, with_settings
from whywins.problem.spaces import Choice, Range, Space, Value
from whywins.problem.trajectory import COUNT, new_summary
from whywins.problem.versioned import Identity

VERSION = 1  # raise it whenever a seed would give another run
SINGLE_MOVE = MOVES[0]
ALL_MOVES = "+".join(MOVES)
STARTS = ("random", *constructive.CONSTRUCTIONS)
_MOVE_SETS = {"single": SINGLE_MOVE, "multi": ALL_MOVES}
_NO_TRACE = np.empty(0)
_ITEMS_A_UNIT = 1000  # effort is stated for instances up to this size, and grows with larger ones
_SWITCH_OAC = 0.032  # above this the single move wins more often than not, on generated instances


@dataclass(frozen=True, repr=False)
class LocalSearch(ParameterisedPacker):
    kind: ClassVar[str]
    asked: ClassVar[tuple[str, ...]]  # the parameters that a policy may set, in the order that its kernel reads
    limits: ClassVar = ParameterisedPacker.limits | {"neighbourhood": (1, 10**6), "switch": (0, math.inf)}

    moves: str = ALL_MOVES  # those that are always on
    switched_moves: tuple[tuple[str, Policy], ...] = ()
    surveys: bool = False
    start: str = "random"
    neighbourhood: int = 100
    budget: int = MOST_BUDGET
    switch: float = math.inf  # above this oac, use swap(1,0) alone
    record: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start not in STARTS:
            raise unknown("start solution", self.start, STARTS)
        if not self.moves:
            raise InputError(f"{self.name}: every move is off. Turn one on, in every situation.")
        _ = self._switches  # which checks the policies' variables

    @cached_property
    def _switches(self) -> Switches:
        return Switches.of(self.asked, self.parameters, self.surveys)

    @cached_property
    def _possible_moves(self) -> tuple[str, ...]:
        parameters = self.parameters
        return tuple(move for move in MOVES if any(possible_values(parameters[f"swap{move}"])))

    @cached_property
    def _single_move(self) -> Self:
        return replace(self, moves=SINGLE_MOVE, switched_moves=(), switch=math.inf)

    def surveying(self) -> Self:
        return replace(self, surveys=True)

    @abstractmethod
    def _search(self, rings: Rings, search: Search, scale: int) -> Effort: ...

    @property
    def identity(self) -> Identity:
        return {"method": self.kind, "version": [VERSION, constructive.VERSION], "parameters": self.parameters}

    @property
    def parameters(self) -> dict[str, Value]:
        """Each move is a switch of its own, so that an experiment can turn it on or off."""
        others = super().parameters
        del others["moves"], others["switched_moves"], others["surveys"]
        switches: dict[str, Value] = {f"swap{move}": move in self.moves.split("+") for move in MOVES}
        return switches | dict(self.switched_moves) | others

    @property
    def design(self) -> Mapping[str, Space]:
        switches = {f"swap{move}": Choice((False, True)) for move in MOVES}
        return switches | {"start": Choice(("random", *constructive.TRIED_STARTS))}

    @property
    def kept(self) -> Sequence[str]:
        """With another start it would be another algorithm."""
        return ("start",)

    def configured(self, **changes: Any) -> Self:
        settings = converted(changes, {"moves": self.moves, **self.parameters}, switchable=self.asked)
        name = with_settings(self.name, settings)
        switches = {switch: self.parameters[switch] for switch in MOVE_SWITCHES}
        if "moves" in settings:
            named = str(settings.pop("moves"))
            chosen = _MOVE_SETS.get(named, named).split("+")
            if not set(chosen) <= set(MOVES):
                raise InputError(f"moves={named} is not a move set. Give single, multi, or some of {ALL_MOVES}.")
            switches = {f"swap{move}": move in chosen for move in MOVES}
        switches = {switch: settings.pop(switch, value) for switch, value in switches.items()}
        moves = "+".join(move for move in MOVES if switches[f"swap{move}"] is True)
        policies = tuple((switch, value) for switch, value in switches.items() if isinstance(value, Policy))
        return replace(self, name=name, moves=moves, switched_moves=policies, **settings)

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        if instance.capacity > self.switch * instance.total:
            return self._single_move.attempt(instance, seed, trace)
        if self.start == "random":
            bin_of = random_packings(instance.sizes, instance.reduced_capacity, seed, 1)[0]
            work = len(instance)
        else:
            bin_of, work = constructive.CONSTRUCTIONS[self.start](instance)
        bins = int(bin_of.max()) + 1
        scale = math.ceil(len(instance) / _ITEMS_A_UNIT)
        table = move_table(self._possible_moves)
        search = Search(
            capacity=instance.reduced_capacity,
            bins=bins,
            bound=lower_bound(instance),
            spent=work,
            budget=self.budget,
            neighbourhood=usual_value(self.neighbourhood),
            seed=seed,
            table=table.copy(),  # since decisions rewrite it
            switches=self._switches.for_a_run(),
            record=self.record,
            summary=new_summary(),
            trace=_NO_TRACE,
            steps=np.empty(bins, np.int64),
            notes=np.zeros((MOST_NOTES, NOTE_COLUMNS)),
        )
        rings = new_rings(instance.sizes, bin_of, bins)
        effort = self._search(rings, search, scale)
        assignment = in_file_order(instance, packing_of(rings))
        attempt = Attempt(assignment, effort.evaluations, steps=search.steps[: effort.bins_saved + 1])
        if self.record:
            attempt.keep_notes(BEHAVIOUR, search.notes[: effort.checkpoints + 1])
        if self.surveys:
            attempt.decisions = dict.fromkeys(self.asked, search.switches.decisions())
        if trace:  # the first run has told its length, and the same seed repeats it
            attempt.trace = np.empty(int(search.summary[COUNT]))
            again = search._replace(
                summary=new_summary(), trace=attempt.trace, table=table.copy(), switches=self._switches.for_a_run()
            )
            self._search(new_rings(instance.sizes, bin_of, bins), again, scale)
        return attempt


@dataclass(frozen=True, repr=False)
class ThresholdAccepting(LocalSearch):
    kind = "ta"
    asked = (*MOVE_SWITCHES, "temperature")
    limits: ClassVar = LocalSearch.limits | {
        "temperature": (1e-12, 1e6),
        "cooling": (0.001, 0.9999),
        "equilibrium": (1, 10**8),
        "freezing": (1e-12, 1),
    }

    temperature: float = 0.5  # over the bins of the start, as a move changes fitness by about 1 / bins
    cooling: float = 0.85
    equilibrium: int = 100  # neighbourhoods at each temperature
    freezing: float = 0.001  # the last temperature, as a share of the first
    fit: bool = True  # share a budget among the temperatures, rather than stop when it is spent

    @property
    def design(self) -> Mapping[str, Space]:
        own = {
            "temperature": Range(0.002, 2.0, log=True),
            "cooling": Range(0.5, 0.97),
            "equilibrium": Range(5, 500, log=True),
            "freezing": Range(0.0001, 0.3, log=True),
        }
        return {**super().design, **own}

    @property
    def identity(self) -> Identity:
        """`fit` counts only where it changes the run."""
        parameters = {name: value for name, value in self.parameters.items() if name != "fit" or self._is_fitted}
        return super().identity | {"parameters": parameters}

    @property
    def _is_fitted(self) -> bool:
        return self.fit and self.budget < MOST_BUDGET

    def cut_off(self, evaluations: int) -> "LocalSearch | None":
        """A fitted schedule depends on its budget, so it has no shorter run that opens alike."""
        if self.budget <= evaluations or self._is_fitted:
            return None
        return self.configured(budget=evaluations, fit=False)

    def _search(self, rings: Rings, search: Search, scale: int) -> Effort:
        first = usual_value(self.temperature) / search.bins
        stages = math.floor(math.log(self.freezing) / math.log(self.cooling)) + 1
        schedule = Schedule(
            temperature=first,
            cooling=self.cooling,
            freezing=first * self.freezing,
            neighbours=self.equilibrium * scale * self.neighbourhood,
            fitted_stages=stages if self._is_fitted else 0,
        )
        return threshold_accepting(rings, search, schedule)


@dataclass(frozen=True, repr=False)
class TabuSearch(LocalSearch):
    kind = "ts"
    asked = (*MOVE_SWITCHES, "tenure", "neighbourhood")
    limits: ClassVar = LocalSearch.limits | {"tenure": (0, 10**9), "patience": (1, 10**10), "iterations": (1, 10**10)}

    tenure: int = 7
    patience: int = 1000  # iterations without a new best fitness
    iterations: int = 4000

    @property
    def design(self) -> Mapping[str, Space]:
        own = {
            "tenure": Range(1, 50, log=True),
            "neighbourhood": Range(10, 1000, log=True),
            "patience": Range(30, 10_000, log=True),
            "iterations": Range(500, 30_000, log=True),
        }
        return {**super().design, **own}

    def _search(self, rings: Rings, search: Search, scale: int) -> Effort:
        return tabu_search(rings, search, usual_value(self.tenure), self.patience * scale, self.iterations * scale)


SEARCHES = {
    search.name: search
    for search in (
        ThresholdAccepting("ta-single", SINGLE_MOVE),
        ThresholdAccepting("ta-multi"),
        ThresholdAccepting("ta-switch", switch=_SWITCH_OAC),
        TabuSearch("ts-single", SINGLE_MOVE),
        TabuSearch("ts-multi"),
        TabuSearch("ts-switch", switch=_SWITCH_OAC),
    )
}
