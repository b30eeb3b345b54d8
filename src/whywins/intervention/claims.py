"""What an experiment found of each factor. These are data; `report` puts them into words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from whywins.problem import spaces
from whywins.results.pairs import Scale
from whywins.results.statistics import Interval

Value = spaces.Value | None  # a choice may offer None

CONFIRMED = "confirmed"
REFUTED = "refuted"
INCONCLUSIVE = "inconclusive"
NOT_TESTABLE = "not testable"
CLEARED = "cleared"  # how a refuted factor is shown if nothing was claimed of it
KNOB = "knob"
EDIT = "edit"
FEATURE = "feature"
BEHAVIOUR = "behaviour"
NEGLIGIBLE_SHARE = 0.05  # of the gap's reproducible variance
TURN = 1 / 3  # of a curve's whole range, by which it must come back to count as turning


@dataclass(frozen=True)
class Curve:
    """The expected gap at some values of one factor, with the other causes averaged out."""

    values: Sequence[Value]
    gaps: list[float]
    intervals: list[Interval]
    observed: list[float]  # the mean gap of the instances nearest each value, less the other causes' part in it
    is_numeric: bool
    is_log: bool


@dataclass(frozen=True)
class Change:
    """In the gap, between two values of a factor."""

    start: Value
    end: Value
    mean: float
    interval: Interval


@dataclass(frozen=True)
class Slice:
    """A cause's curve at some values of a factor that it acts with."""

    partner: str
    values: Sequence[Value]  # the two ends of a range, or else the words
    is_range: bool
    curve: Curve
    change: Change


@dataclass(frozen=True)
class Crossing:
    at: float
    interval: Interval
    leader: str  # above it


@dataclass(frozen=True)
class Claim:
    """The verdict on one factor. Shares are of the gap's reproducible variance."""

    variable: str
    kind: str
    verdict: str
    p_value: float | None = None  # it allows for the other factors, and for every look
    share: float | None = None  # its total effect, so those of causes that act together overlap
    when: str | None = None  # the condition under which it is set at all
    most_share: float | None = None  # an upper limit, for a factor that is not confirmed
    most_change: float | None = None  # in the gap over its range, of a steady effect with that share
    acts_with: list[str] = field(default_factory=list)
    curve: Curve | None = None
    change: Change | None = None
    slices: list[Slice] = field(default_factory=list)  # where its own curve would hide most of its effect
    crossings: list[Crossing] = field(default_factory=list)
    also_moved: dict[str, float] = field(default_factory=dict)  # features, by their rank correlation with it
    pairs: int = 0  # the blocks, or the collection's own instances, in which it varied
    claimed: bool = False  # by the explanation that `verify` tests
    predicted: float | None = None  # that explanation's change in the gap, between the same values
    predicted_margin: float = 0.0  # half the width of its 95% interval

    @property
    def is_cause(self) -> bool:
        """Only what was set can be a cause by experiment."""
        return self.verdict == CONFIRMED and self.kind in (KNOB, EDIT)

    @property
    def acts_only_jointly(self) -> bool:
        return bool(self.slices)

    @property
    def verdict_text(self) -> str:
        return CLEARED if self.verdict == REFUTED and not self.claimed else self.verdict

    @property
    def observed(self) -> float | None:
        return self.change.mean if self.change else None

    @property
    def interval(self) -> Interval | None:
        return self.change.interval if self.change else None

    @property
    def size(self) -> str | None:
        """How a repeated experiment's change stands to the first one's."""
        if self.verdict != CONFIRMED or self.change is None or self.predicted is None:
            return None
        low, high = self.change.interval
        if abs(self.change.mean - self.predicted) <= math.hypot((high - low) / 2, self.predicted_margin):
            return "as predicted"
        if self.predicted * self.change.mean < 0:
            return "reversed"
        return "smaller" if abs(self.change.mean) < abs(self.predicted) else "larger"


@dataclass(frozen=True)
class Experiment:
    """The claims on every factor of one pair, and what their causes explain together."""

    scale: Scale
    claims: list[Claim]  # the causes first, by their share
    instances: int = 0
    varies: bool = True  # whether the gap differs between those instances by more than seed noise
    explained: float | None = None  # None if the gap was not analysed
    explained_interval: Interval | None = None
    follows: str | None = None  # a feature that the causes move, and to which they add nothing

    @property
    def causes(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.is_cause]

    def with_verdict(self, verdict_text: str) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict_text == verdict_text]
