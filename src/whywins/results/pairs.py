"""What is found of two algorithms: gaps, counts, tests and races. Saved models hold these, so they need no table."""

from dataclasses import dataclass, field

from whywins.results.statistics import ALPHA, Interval, excludes_zero

QUALITY = "quality"
TIME = "time"


@dataclass(frozen=True)
class Scale:
    aspect: str  # QUALITY or TIME
    measure: str
    is_ratio: bool

    def __str__(self) -> str:
        return f"ratio of {self.measure}" if self.is_ratio else self.measure


@dataclass(frozen=True, slots=True)
class Gap:
    """The first algorithm's mean advantage. On a ratio scale it is the logarithm of the geometric mean ratio."""

    scale: Scale
    mean: float
    interval: Interval
    p_value: float
    is_bound: bool = False  # so many runs timed out that the gap is one of times with timeouts at the limit
    is_tolerated: bool = False  # whether the lead goes once differences within the tolerance count as none

    @property
    def is_decisive(self) -> bool:
        return self.is_clear and not self.is_tolerated

    @property
    def is_clear(self) -> bool:
        return excludes_zero(self.interval)


@dataclass(frozen=True)
class EqualEffort:
    """A's record on quality when each pair of runs is cut off where the shorter ended."""

    wins: int
    ties: int
    losses: int
    p_value: float
    leader: str | None


@dataclass(frozen=True)
class StepSplit:
    """Two gaps that sum to the gap in time. Steps of different solvers are not equal work, so neither is a verdict."""

    count: Gap  # positive where a takes fewer steps
    cost: Gap  # positive where a step of a's takes less time


@dataclass(frozen=True, slots=True)
class Pair:
    """Counts and gaps are a's. P-values and intervals allow for groups, and for the other rows of the same table."""

    a: str
    b: str
    group: str | None
    quality: Gap  # where the measure is a run time, in how seldom a run fails
    time: Gap  # of run times, the logarithm of a's speed-up, with timeouts censored
    wins: int
    ties: int
    losses: int
    quality_wins: int
    time_wins: int
    quality_losses: int
    time_losses: int
    ahead: int  # instances on which a's mean value is the better, with no allowance for noise
    behind: int
    p_value: float  # of wins against losses
    effect: float  # the share of wins less the share of losses
    effect_interval: Interval
    difference: float  # a's mean value less b's
    difference_interval: Interval
    difference_p_value: float  # of the signed ranks
    better_mean: str | None  # the one whose mean value is clearly better
    plain_leader: str | None  # the one whose mean value is better, clearly or not
    failed: tuple[float, float]  # the share of each one's runs
    units: int  # the independent groups, or else instances, that the tests rest on
    win: str
    lopsided: bool  # whether one side's frequent small wins are paid back in rare large losses
    differences_repeat: bool  # whether the gap differs between instances by more than seed noise
    effort_unit: str | None
    effort_ratio: float | None  # a's total effort over b's
    effort_interval: Interval | None
    is_runtime: bool = False
    steps: StepSplit | None = None
    domination_success: float | None = None  # a's share of wins on independent seeds, by the paper's rule
    equal_effort: EqualEffort | None = None
    crossovers: list[float] = field(default_factory=list)
    crossover_intervals: list[Interval] = field(default_factory=list)

    @property
    def quality_gap(self) -> float:
        return self.quality.mean

    @property
    def time_gap(self) -> float:
        return self.time.mean

    @property
    def better_quality(self) -> str | None:
        return self.favoured(self.quality.mean) if self.quality.is_decisive else None

    @property
    def faster(self) -> str | None:
        return self.favoured(self.time.mean) if self.time.is_clear else None

    @property
    def wins_more(self) -> str | None:
        return self.favoured(self.effect) if self.p_value < ALPHA else None

    @property
    def leader(self) -> str | None:
        """The one with the better quality, however time falls, and otherwise the one that wins more instances."""
        if self.better_quality and self.win != "time":
            return self.better_quality
        return None if self.lopsided else self.wins_more

    def favoured(self, advantage: float) -> str:
        return self.a if advantage > 0 else self.b


@dataclass(frozen=True)
class Lead:
    budget: float
    net_share: float  # of the instances where a's mean is better, less those where b's is
    interval: Interval
    leader: str | None
    distances: tuple[float, float]  # of a and b from the better final value, as a mean share of the values


@dataclass(frozen=True)
class Crossover:
    budget: float
    interval: Interval  # from the last budget with the old leader clearly ahead to the first with the new one
    leader: str | None


@dataclass(frozen=True)
class Target:
    """Each instance's target is the `worse` or the `better` of the two final means. Pairs are a's, then b's."""

    target: str
    reached: tuple[float, float]  # shares of runs
    effort: tuple[float, float]  # median expected effort, over the instances where both reach it
    ratio: float  # the geometric mean there of a's expected effort over b's
    ratio_interval: Interval


@dataclass(frozen=True)
class Race:
    a: str
    b: str
    group: str | None
    leads: list[Lead]
    crossovers: list[Crossover]
    targets: list[Target]
