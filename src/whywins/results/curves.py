"""The best value of each run against the effort spent, for many runs at once."""

import math
from dataclasses import dataclass

import numpy as np

from whywins.base.errors import InputError


@dataclass(frozen=True)
class Horizon:
    """The effort at which runs are read. Where both limits are given, the first that a run meets holds."""

    evaluations: float = math.inf
    seconds: float = math.inf

    def __post_init__(self) -> None:
        if not (self.evaluations > 0 and self.seconds > 0):
            raise InputError("Give a --budget or --seconds above zero.")

    @property
    def is_limited(self) -> bool:
        return min(self.evaluations, self.seconds) < math.inf

    def covers(self, evaluations: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        """Whether each effort is within the limits. One that was not measured is not."""
        covered = np.ones(len(evaluations), bool)
        if self.evaluations < math.inf:
            covered &= evaluations <= self.evaluations
        if self.seconds < math.inf:
            covered &= seconds <= self.seconds
        return covered

    def __str__(self) -> str:
        limits = {"evaluations": self.evaluations, "seconds": self.seconds}
        return " and ".join(f"{limit:,.12g} {unit}" for unit, limit in limits.items() if limit < math.inf)


WHOLE_RUNS = Horizon()


@dataclass(frozen=True, eq=False)
class Curves:
    """Curves laid end to end: number k has the points from `starts[k]` up to `starts[k + 1]`.

    Along a curve the effort never falls and the value never worsens. Its last point is the end of the run.
    An effort that was not measured is NaN. A curve may be empty.
    """

    starts: np.ndarray
    evaluations: np.ndarray
    seconds: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    def points_within(self, horizon: Horizon) -> np.ndarray:
        """How many points of each curve come by then."""
        covered = horizon.covers(self.evaluations, self.seconds)
        return np.diff(np.searchsorted(np.flatnonzero(covered), self.starts))

    def until(self, horizon: Horizon) -> "Curves":
        """The points that come by then."""
        covered = horizon.covers(self.evaluations, self.seconds)
        starts = np.concatenate([[0], np.cumsum(self.points_within(horizon))])
        return Curves(starts, self.evaluations[covered], self.seconds[covered], self.values[covered])

    def are_cut(self, horizon: Horizon) -> np.ndarray:
        """Whether each curve goes on beyond the horizon."""
        return self.points_within(horizon) < np.diff(self.starts)

    def effort(self, unit: str) -> np.ndarray:
        """`evaluations` or `seconds`."""
        return self.evaluations if unit == "evaluations" else self.seconds

    def last(self, column: np.ndarray) -> np.ndarray:
        """Each curve's last entry in `evaluations`, `seconds` or `values`. NaN for an empty curve."""
        entries = np.full(len(self), np.nan)
        filled = np.diff(self.starts) > 0
        entries[filled] = column[self.starts[1:][filled] - 1]
        return entries
