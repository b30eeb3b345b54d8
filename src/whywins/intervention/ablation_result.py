"""The gap between two settings of one method, shared out among their differences."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from whywins.base.account import DIFFERENCE, TRUST, WHERE, Account
from whywins.base.documents import plain
from whywins.base.errors import listing
from whywins.base.findings import Findings, counted
from whywins.base.intervals import split_intervals
from whywins.base.labels import Labels, Naming
from whywins.base.provenance import Provenance
from whywins.intervention.units import SHARES, amount_text
from whywins.results.statistics import Interval

if TYPE_CHECKING:
    import pandas as pd

EVERYWHERE = "all instances"
QUALITY = "quality"
TIME = "time"
_MOST_RIVALS_NAMED = 3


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

    @property
    def title(self) -> str:
        return f"{self.meaning} ({self.setting})" if self.meaning else f"{self.setting}, instead of {self.instead_of},"


@dataclass(frozen=True)
class Shares:
    region: str
    instances: int
    measure: str
    unit: str
    better: str | None
    gap: float
    gap_interval: Interval
    differences: list[Difference]  # the largest share first
    stand_in: bool
    need_each_other: bool
    rivals: list[str]  # settings whose share is not shown to be below the largest

    def sentence(self) -> str:
        return " ".join([self.finding(), *self.asides()])

    def finding(self) -> str:
        top, *rest = self.differences
        if self.better is None or top.share is None or top.interval is None:
            return "there is no clear mean gap to share out."
        lead = f"{self.better}'s lead in {self.measure}"
        if not rest:
            return f"{top.title} is the only difference, and so accounts for {lead}."
        if self._is_one_alone:
            return f"{top.title} accounts for all of {lead}: the other differences add nothing to it."
        low, high = top.interval
        share = f"{top.share:.0%} (95% interval {low:.0%} to {high:.0%})"
        if self.rivals:
            rivals = _either([other.meaning or other.setting for other in rest if other.setting in self.rivals])
            return f"{top.title} accounts for {share} of {lead}, but cannot be told from {rivals}."
        return f"{top.title} has the largest part in {lead}: {share}."

    @property
    def _is_one_alone(self) -> bool:
        return all(other.change == 0 and not other.alone for other in self.differences[1:])

    def asides(self) -> list[str]:
        """The size of the lead, and what the differences gain alone."""
        top, *rest = self.differences
        if self.better is None or top.alone is None:
            return []
        lead = f"{self.better}'s lead is {amount_text(self.gap, self.unit)} in the ablation's runs"
        if self._is_one_alone:
            return [f"{lead}."]
        lines = [f"{lead}, and {top.setting} alone gains {top.alone:.0%} of it."]
        least = rest[-1]
        if (top.share or 0) > 1 and least.interval and least.interval[1] < 0:
            lines.append(f"A share can pass 100% because {least.setting} works against the lead ({least.share:.0%}).")
        if self.stand_in:
            total = sum(difference.alone or 0 for difference in self.differences)
            lines.append(f"The differences stand in for each other: alone, their gains add up to {total:.0%}.")
        if self.need_each_other:
            lines.append("The differences need each other: alone, they gain less than the gap.")
        return lines


@dataclass(frozen=True, eq=False, repr=False)
class Ablation(Findings):
    a: str
    b: str
    overall: Shares
    regions: list[Shares]
    sampled: bool
    runs: int  # of each hybrid on each instance
    invalid_hybrids: int
    provenance: Provenance | None = None  # None within a model, which has its own
    labels: dict[str, str] = field(default_factory=dict)  # indicators in plain words

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Ablation":
        def shares(part: dict[str, Any]) -> Shares:
            differences = [Difference(**difference) for difference in part["differences"]]
            return replace(Shares(**part), differences=differences)

        return replace(
            cls(**saved),
            overall=shares(saved["overall"]),
            regions=list(map(shares, saved["regions"])),
            provenance=Provenance.from_dict(saved["provenance"]) if saved.get("provenance") else None,
        )

    @property
    def differences(self) -> list[Difference]:
        return self.overall.differences

    @property
    def names(self) -> Labels:
        return Labels(self.labels)

    def featured(self) -> list[Shares]:
        """The overall shares or, where gaps in opposite directions cancel, those of each side's widest region."""
        if self.overall.better is not None or not any(part.better for part in self.regions):
            return [self.overall]
        widest = {part.better: part for part in sorted(self.regions, key=lambda part: part.instances) if part.better}
        return list(widest.values())

    def headline(self, names: Naming) -> list[str]:
        if self.featured() == [self.overall]:
            return [f"By experiment, {self.overall.finding()}"]
        return [f"By experiment, where {names.in_region(part.region)}, {part.finding()}" for part in self.featured()]

    def asides(self) -> list[str]:
        if self.featured() == [self.overall]:
            return self.overall.asides()
        return [f"In its widest region, {' '.join(part.asides())}" for part in self.featured()]

    def account(self) -> Account:
        names = Naming(self.names)
        regions = [f"Where {names.in_region(part.region)}, {part.sentence()}" for part in self.regions]
        answer = [f"By experiment, {self.overall.sentence()}"]
        if self.featured() != [self.overall]:
            answer = [f"Over all instances, {self.overall.finding()}", *self.headline(names)]
        return Account({DIFFERENCE: answer}, {WHERE: regions, TRUST: self._basis()})

    def conclusions(self) -> list[str]:
        account = self.account()
        return [account.paragraph, *account.further]

    def _basis(self) -> list[str]:
        hybrids = "A sample of the hybrids" if self.sampled else "Every hybrid"
        lines = [
            f"{hybrids} between {self.a} and {self.b} had {counted(self.runs, 'run')} on each of "
            f"{counted(self.overall.instances, 'instance')}. Shares are Shapley values."
        ]
        if self.invalid_hybrids:
            lines.append(
                f"{counted(self.invalid_hybrids, 'hybrid')} cannot run, and each counts as halfway between the two."
            )
        return lines

    def tables(self) -> dict[str, "pd.DataFrame"]:
        by_region = {"Differences by region": _frame(self.regions)} if self.regions else {}
        return self.brief_tables() | by_region

    def brief_tables(self) -> dict[str, "pd.DataFrame"]:
        return {"Differences": _frame([self.overall]).drop(columns="region")}

    def to_dict(self) -> dict[str, Any]:
        content = plain(self)
        content["provenance"] = plain(self.provenance.to_dict()) if self.provenance else {}
        return {**content.pop("overall"), **content, "conclusions": self.conclusions()}


def _either(names: list[str]) -> str:
    return " or ".join(names) if len(names) <= _MOST_RIVALS_NAMED else listing(names, _MOST_RIVALS_NAMED)


def _frame(parts: list[Shares]) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame(
        {
            "region": part.region,
            "gap in": part.measure,
            "setting": difference.setting,
            "change": difference.change,
            "unit": "share of range" if part.unit.startswith(SHARES) else part.unit,
            "share": difference.share,
            "share interval": difference.interval,
            "alone": difference.alone,
            "alone interval": difference.alone_interval,
        }
        for part in parts
        for difference in part.differences
    )
    return split_intervals(table.astype({"share": float, "alone": float}))
