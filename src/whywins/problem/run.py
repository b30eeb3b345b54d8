"""What one run of an algorithm leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

CURVE_COLUMNS = 3
EVALUATIONS, SECONDS, VALUE = range(CURVE_COLUMNS)
NO_CURVE = np.empty((0, CURVE_COLUMNS))
EXACT_POINTS = 128  # a longer curve is thinned
_DIGITS = 2
_SHORTEST_TIME = 1e-4  # nobody reads a run at fewer seconds than this
FIRST_CHECKPOINT = 4
CHECKPOINT_FACTOR = 4  # behaviour is noted at 4, 16, 64, ... evaluations, so a run of any length has few notes
EFFORT_COLUMNS = 2
NO_CHECKPOINTS = np.empty((0, EFFORT_COLUMNS), np.float32)
STOPPED = "stopped at its time limit"  # the remark of a run that had handed over an answer by then
OVERRAN = "ran past its time limit"  # how the failure of any other begins
MOST_SAMPLED = 100  # situations of one run


def thinned(curve: np.ndarray) -> np.ndarray:
    """A curve of bounded length that is still exact at every effort of two significant digits, such as 25,000."""
    if len(curve) <= EXACT_POINTS:
        return curve
    by_evaluations = _rounded_up(np.fmax(curve[:, EVALUATIONS], 1))
    by_seconds = _rounded_up(np.fmax(curve[:, SECONDS], _SHORTEST_TIME))
    kept = np.ones(len(curve), bool)
    kept[1:-2] = ((np.diff(by_evaluations) != 0) | (np.diff(by_seconds) != 0))[1:-1]
    return curve[kept]


def _rounded_up(efforts: np.ndarray) -> np.ndarray:
    step = 10.0 ** (np.floor(np.log10(efforts)) - (_DIGITS - 1))
    return np.ceil(efforts / step) * step


class Decisions(NamedTuple):
    """How often a run asked for a parameter's value, and a uniform sample of those situations."""

    calls: int
    sample: list[dict[str, float | str]]


@dataclass(slots=True, eq=False)
class Run:
    """A failed run has a `failure` and no value. The last four fields are not stored with it."""

    seed: int
    value: float | None = None
    evaluations: int | None = None
    fitness: float | None = None
    seconds: float | None = None
    failure: str | None = None
    remark: str | None = None  # on a run that has a value all the same
    behaviour: Mapping[str, float] = field(default_factory=dict)
    curve: np.ndarray = field(default_factory=lambda: NO_CURVE)
    # A row for each checkpoint passed: evaluations, seconds, and then the behaviour so far.
    checkpoints: np.ndarray = field(default_factory=lambda: NO_CHECKPOINTS)
    answer: Any = None
    trace: np.ndarray | None = None
    proven_bound: float | None = None
    decisions: Mapping[str, Decisions] = field(default_factory=dict)  # by parameter, in a survey

    @property
    def timed_out(self) -> bool:
        """With or without an answer."""
        return self.remark == STOPPED or (self.failure or "").startswith(OVERRAN)

    def charged(self, evaluations: int, seconds: float) -> "Run":
        """The same run, had this effort been spent before it."""
        curve = self.curve.copy()
        checkpoints = self.checkpoints.copy()
        for rows in (curve, checkpoints):
            rows[:, EVALUATIONS] += evaluations
            rows[:, SECONDS] += seconds
        return replace(
            self,
            evaluations=None if self.evaluations is None else self.evaluations + evaluations,
            seconds=None if self.seconds is None else self.seconds + seconds,
            curve=curve,
            checkpoints=checkpoints,
        )
