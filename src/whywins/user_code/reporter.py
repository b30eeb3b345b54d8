"""The `report` that a user's solver is given."""

import math
import pickle
from collections import UserDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from whywins.problem.run import (
    CHECKPOINT_FACTOR,
    CURVE_COLUMNS,
    EFFORT_COLUMNS,
    EVALUATIONS,
    FIRST_CHECKPOINT,
    NO_CHECKPOINTS,
    SECONDS,
    VALUE,
    thinned,
)
from whywins.user_code.switchboard import Switchboard, lacking

_MOST_POINTS = 4096  # held before they are summarised
_MOST_CURVE_CELLS = CURVE_COLUMNS * 16_384  # held before the curve is thinned
_ROUNDING = 1e-6  # a running total may drift this far from what `evaluate` gives


@dataclass(slots=True)
class _Checkpoint:
    evaluations: int
    clock: float
    points_held: int
    indicators: dict[str, float]
    of_trajectory: list[float] | None = None


@dataclass(frozen=True)
class HandedOver:
    answer: Any
    evaluations: int


class _Uncounted(int):
    """The zero that a count starts from. A solver that sets its own zero has counted, and did no work."""


class _Indicators(UserDict[str, float]):
    """Before a value changes, checkpoints that have passed keep the old one."""

    def __init__(self, report: "Reporter") -> None:
        self.data = {}
        self._report = report

    def __setitem__(self, name: str, value: float) -> None:
        if self._report.evaluations > self._report.next_checkpoint:
            self._report.pass_checkpoints()
        self.data[name] = value


class Reporter:
    """Call it with the objective of the start and of each accepted solution. For bin packing, give the fitness.

    `report(value, answer)` also hands the answer over, so that a run that reaches its time limit keeps its best.
    `report.setting(name, **situation)` gives a parameter's value where the solver makes a choice.

    Attributes
    ----------
    evaluations
        The solver's count of its work. Keep it up to date as the run goes.
    indicators
        Behaviour of the solver's own, by name. Keep these up to date too.
    """

    def __init__(
        self,
        sign: float = -1.0,
        trace: bool = False,
        keep: Callable[[bytes], object] | None = None,
        objective_of: Callable[[Any], float] | None = None,
        switchboard: Switchboard | None = None,
    ) -> None:
        """`sign` turns a reported value into a cost. `objective_of` is given where reports are not the objective."""
        self.evaluations: int = _Uncounted()
        self.next_checkpoint = 0
        self.handed_over: bytes | None = None
        self.overclaimed = False
        self.trace: list[float] | None = [] if trace else None
        self.switchboard = Switchboard({}) if switchboard is None else switchboard
        self._sign = sign
        self._keep = keep
        self._objective_of = objective_of
        self._indicators = _Indicators(self)
        self._points: list[float] = []
        self._curve: list[float] = []  # flat rows of evaluations, clock and value
        self._checkpoints: list[_Checkpoint] = []
        self._best = -math.inf if objective_of else math.inf
        self._best_handed_over = math.inf
        self._summary: np.ndarray | None = None
        self._started = perf_counter()

    @property
    def has_counted(self) -> bool:
        return not isinstance(self.evaluations, _Uncounted)

    @property
    def indicators(self) -> _Indicators:
        return self._indicators

    @indicators.setter
    def indicators(self, values: Mapping[str, float]) -> None:
        self._indicators.update(dict(values))

    def __call__(self, value: float, answer: Any = None) -> None:
        if self.evaluations > self.next_checkpoint:
            self.pass_checkpoints()
        value = float(value)
        self._points.append(value)
        cost = value * self._sign
        if cost < self._best:
            self._best = cost
            self._curve += (self.evaluations, perf_counter() - self._started, value)
        if answer is not None and cost < self._best_handed_over:
            self._hand_over(answer, cost)
        if len(self._points) == _MOST_POINTS:
            self._summarise()

    def setting(self, name: str, /, **situation: Any) -> Any:
        """The parameter's own value, unless an experiment or a redesign sets it by the situation: numbers or words."""
        try:
            return self.switchboard[name](situation)
        except KeyError as error:
            raise lacking(name, error.args[0], situation) from None

    def pass_checkpoints(self) -> None:
        if self.next_checkpoint == 0:
            self._start_counting()
        clock = perf_counter() - self._started
        while self.evaluations > self.next_checkpoint:
            if self._points or self._summary is not None or self._indicators.data:
                passed = _Checkpoint(self.next_checkpoint, clock, len(self._points), self._indicators.data.copy())
                self._checkpoints.append(passed)
            self.next_checkpoint *= CHECKPOINT_FACTOR

    def add_afterwards(self, trajectory: Iterable[float], indicators: Mapping[str, float]) -> None:
        """What a solver returns at its end belongs to no checkpoint, and to no point of its curve."""
        if self.evaluations > self.next_checkpoint:
            self.pass_checkpoints()
        self._points += map(float, trajectory)
        self._indicators.data.update(indicators)

    def behaviour(self, seconds_a_tick: float) -> tuple[dict[str, float], np.ndarray]:
        """The indicators at the end of the run, and at its checkpoints. `seconds_a_tick` makes the clock CPU time."""
        of_trajectory = self._summarise()
        own = {str(name): float(value) for name, value in self._indicators.data.items()}
        behaviour = of_trajectory | own
        if not self._checkpoints:
            return behaviour, NO_CHECKPOINTS
        rows = []
        for checkpoint in self._checkpoints:
            known = dict(zip(of_trajectory, checkpoint.of_trajectory or (), strict=False)) | checkpoint.indicators
            efforts = [checkpoint.evaluations, checkpoint.clock * seconds_a_tick]
            rows.append(efforts + [known.get(name, math.nan) for name in behaviour])
        return behaviour, np.array(rows, np.float32).reshape(-1, EFFORT_COLUMNS + len(behaviour))

    def curve(self, value: float, sign: float, seconds: float, seconds_a_tick: float) -> np.ndarray:
        """It ends at the value that the problem gave the answer. A claim to have done better is not believed."""
        if not self._curve:  # which spares a short run a tenth of its cost
            return np.array([[self.evaluations if self.has_counted else math.nan, seconds, value]], float)
        curve = np.array([*self._curve, self.evaluations, 0.0, value]).reshape(-1, CURVE_COLUMNS)
        curve[:, SECONDS] *= seconds_a_tick
        curve[-1, SECONDS] = seconds
        if not self.has_counted:
            curve[:, EVALUATIONS] = math.nan
        if (curve[-2, VALUE] - value) * sign < _ROUNDING * abs(value):
            margin = _ROUNDING * max(abs(value), _ROUNDING * abs(curve[0, VALUE]))
            curve[np.abs(curve[:, VALUE] - value) <= margin, VALUE] = value
            believed = (curve[:, VALUE] - value) * sign >= 0
            self.overclaimed = not believed.all()
            curve = curve[believed]
        return thinned(curve)

    def _start_counting(self) -> None:
        """If more than the start was reported before any count, all of that work is placed at the first count."""
        self.next_checkpoint = FIRST_CHECKPOINT
        if len(self._points) > 1 or self._summary is not None:
            for cell in range(CURVE_COLUMNS + EVALUATIONS, len(self._curve), CURVE_COLUMNS):
                self._curve[cell] = self.evaluations
        elif not self._indicators.data:
            return
        while self.evaluations > self.next_checkpoint:
            self.next_checkpoint *= CHECKPOINT_FACTOR

    def _hand_over(self, answer: Any, cost: float) -> None:
        if self._objective_of:
            value = self._objective_of(answer)
            if self._curve and value > self._curve[-1]:
                return
            if not self._curve or value < self._curve[-1]:
                self._curve += (self.evaluations, perf_counter() - self._started, value)
        self.handed_over = pickle.dumps(HandedOver(answer, self.evaluations))  # a copy, since solvers work in place
        self._best_handed_over = cost
        if self._keep:
            self._keep(self.handed_over)

    def _summarise(self) -> dict[str, float]:
        if self._summary is None and not self._points:
            return {}
        from whywins.problem.trajectory import NAMES, new_summary, observe_stretches

        if self._summary is None:
            self._summary = new_summary()
        waiting = [checkpoint for checkpoint in self._checkpoints if checkpoint.of_trajectory is None]
        ends = np.array([*(checkpoint.points_held for checkpoint in waiting), len(self._points)])
        *rows, latest = observe_stretches(self._summary, np.array(self._points, float), -self._sign, ends).tolist()
        for checkpoint, row in zip(waiting, rows, strict=True):
            checkpoint.of_trajectory = row
        if self.trace is not None:
            self.trace += self._points
        self._points = []
        if len(self._curve) > _MOST_CURVE_CELLS:
            self._curve = thinned(np.array(self._curve).reshape(-1, CURVE_COLUMNS)).ravel().tolist()
        return dict(zip(NAMES, latest, strict=True))
