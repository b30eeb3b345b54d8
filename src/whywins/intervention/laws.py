"""How each algorithm's measure grows along a knob. These are data; `report` puts them into words."""

from dataclasses import dataclass

import numpy as np

from whywins.intervention.claims import Crossing
from whywins.results.statistics import Interval

POWER = "power"
EXPONENTIAL = "exponential"
HELD = "held"
FAILED = "failed"
UNDECIDED = "undecided"  # the runs are too few or too noisy to show a miss


def straightened(form: str, sizes: np.ndarray) -> np.ndarray:
    """The scale of a knob on which the measure's logarithm is a straight line, under a law of this form."""
    return np.log(sizes) if form == POWER else sizes


@dataclass(frozen=True)
class Law:
    """A geometric mean of e^level × knob^rate, or of e^(level + rate × knob).

    A law that held is fitted again, to all the values. Any other is the fit to the smaller values.
    """

    knob: str
    algorithm: str
    form: str
    rate: float
    interval: Interval
    level: float
    verdict: str
    miss: float  # the log ratio of what was measured to what the smaller values foretold, at `reach`
    miss_interval: Interval
    split: float  # the largest of the smaller values
    reach: float  # the largest value at which a run finished
    depends_on: tuple[str, ...] = ()  # other factors that change the rate, which is then only an average
    rates: Interval | None = None  # the least and the greatest that those give

    @property
    def held(self) -> bool:
        return self.verdict == HELD

    def logs_at(self, sizes: np.ndarray) -> np.ndarray:
        return self.level + self.rate * straightened(self.form, sizes)


@dataclass(frozen=True)
class Point:
    """The geometric mean of the runs near one value of a knob, with the other factors allowed for."""

    size: float
    mean: float
    interval: Interval
    is_bound: bool = False  # most of those runs timed out, and the mean is then the limit


@dataclass(frozen=True)
class Growth:
    """One algorithm along one knob."""

    law: Law  # in the form that fits better
    rival: Law | None  # in the other; a knob with negative values has no power law
    points: list[Point]
    runs: int
    timeouts: int
    left_out: int  # failed runs, of whose measure nothing is known

    @property
    def is_form_open(self) -> bool:
        """Whether the other form may be the true one."""
        return self.rival is not None and self.rival.verdict != FAILED


@dataclass(frozen=True)
class Scaling:
    """A pair along one knob, edit or feature, with which at least one of them grows severalfold."""

    knob: str
    evidence: str  # "experiment" or "observation"
    measure: str
    low: float  # the range of the knob
    high: float
    growths: list[Growth]
    crossings: list[Crossing]  # none unless both laws held, with rates that depend on nothing else

    @property
    def held(self) -> bool:
        """Whether each of the two has a law that held."""
        return [growth.law.held for growth in self.growths] == [True, True]

    @property
    def reach(self) -> float:
        """Beyond this, a crossing is extrapolated."""
        return min(growth.law.reach for growth in self.growths)
