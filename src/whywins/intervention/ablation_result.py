"""The gap between two settings of one method, shared out among their differences."""

from dataclasses import dataclass, field, replace

from whywins.base.findings import Findings
from whywins.base.labels import Labels
from whywins.base.provenance import Provenance
from whywins.results.pairs import Scale
from whywins.results.statistics import Interval

EVERYWHERE = "all instances"


@dataclass(frozen=True)
class Difference:
    """Shares are of the gap, and are None where there is no clear gap to share."""

    setting: str  # the better algorithm's
    instead_of: str
    parameter: str
    meaning: str | None
    change: float  # its Shapley value, in the gap's unit
    share: float | None
    interval: Interval | None
    alone: float | None  # what it gains when it alone is changed in the worse algorithm
    alone_interval: Interval | None


@dataclass(frozen=True)
class Shares:
    region: str
    instances: int
    measure: str
    unit: str
    better: str | None
    gap: float
    gap_interval: Interval | None  # None, as are those of the differences, on instances that are no sample
    differences: list[Difference]  # the largest share first
    stand_in: bool
    need_each_other: bool
    rivals: list[str]  # settings whose share is not shown to be below the largest
    is_ratio: bool = False

    @property
    def scale(self) -> Scale:
        return Scale(self.measure, self.unit, self.is_ratio)

    def descriptive(self) -> "Shares":
        differences = [replace(each, interval=None, alone_interval=None) for each in self.differences]
        return replace(self, gap_interval=None, differences=differences, rivals=[])


@dataclass(frozen=True)
class Interaction:
    """A difference in design whose gain depends on a cause."""

    parameter: str
    setting: str  # the one that gains
    meaning: str | None
    cause: str
    region: str  # the half of the cause's range in which it gains more
    gain_there: float
    gain_elsewhere: float
    p_value: float  # it allows for every difference and cause


@dataclass(frozen=True, eq=False, repr=False)
class Ablation(Findings):
    a: str
    b: str
    overall: Shares
    regions: list[Shares]
    sampled: bool
    runs: int  # of each hybrid on each instance
    invalid_hybrids: int
    interactions: list[Interaction] = field(default_factory=list)  # the largest first
    provenance: Provenance | None = None  # None within a model, which has its own
    labels: dict[str, str] = field(default_factory=dict)  # indicators in plain words

    @property
    def differences(self) -> list[Difference]:
        return self.overall.differences

    @property
    def names(self) -> Labels:
        return Labels(self.labels)

    def descriptive(self) -> "Ablation":
        """Without tests and intervals, for instances that are no sample."""
        regions = [part.descriptive() for part in self.regions]
        return replace(self, overall=self.overall.descriptive(), regions=regions, interactions=[])

    def featured(self) -> list[Shares]:
        """The overall shares or, where gaps in opposite directions cancel, those of each side's widest region."""
        if self.overall.better is not None or not any(part.better for part in self.regions):
            return [self.overall]
        widest = {part.better: part for part in sorted(self.regions, key=lambda part: part.instances) if part.better}
        return list(widest.values())
