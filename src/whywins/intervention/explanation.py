"""A causal model together with the experiments that tested it, and the paragraph that sums both up."""

import math
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whywins.base.account import BUDGET, CHANGE, DIFFERENCE, EFFORT, TRUST, WHERE, WHO, WHY, Sentences
from whywins.base.documents import plain
from whywins.base.errors import listing
from whywins.base.files import FilePath
from whywins.base.findings import counted
from whywins.base.labels import Naming
from whywins.base.ownership import overwriting
from whywins.causal import paragraph
from whywins.causal.model import CausalModel
from whywins.causal.statuses import EXPLAINED
from whywins.intervention.ablation_result import Ablation, Difference
from whywins.intervention.claims import (
    BEHAVIOUR,
    CONFIRMED,
    EXPERIMENTS,
    INCONCLUSIVE,
    REFUTED,
    Claim,
    claim_tables,
    effect_text,
)
from whywins.results.race import Race

if TYPE_CHECKING:
    import pandas as pd

_MOST_CAUSES_TOLD = 3


@dataclass(frozen=True)
class Cost:
    runs: int
    allowance: int


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(CausalModel):
    """A causal model, with the `claims` that experiments tested and the `differences` that ablation weighed."""

    claims: list[Claim] = field(default_factory=list)
    ablation: Ablation | None = None
    cost: Cost | None = None  # of the experiments
    standing: list[str] = field(default_factory=list)  # who wins, by a paired test
    effort: list[str] = field(default_factory=list)
    race: Race | None = None  # where the runs have curves
    budget_unit: str | None = None
    leads: list[str] = field(default_factory=list)  # the race, in words

    @classmethod
    def of(cls, model: CausalModel) -> "Explanation":
        """With no experiments yet."""
        return cls(**{part.name: getattr(model, part.name) for part in fields(CausalModel)})

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Explanation":
        return replace(
            cls.of(CausalModel.from_dict(saved)),
            claims=[Claim(**claim) for claim in saved.get("claims", [])],
            ablation=Ablation.from_dict(saved["ablation"]) if saved.get("ablation") else None,
            cost=Cost(**saved["cost"]) if saved.get("cost") else None,
            standing=saved.get("standing", []),
            effort=saved.get("effort", []),
            race=Race.from_dict(saved["race"]) if saved.get("race") else None,
            budget_unit=saved.get("budget_unit"),
            leads=saved.get("leads", []),
        )

    def save(self, path: FilePath, overwrite: bool = False) -> Path:
        with overwriting(overwrite):
            return super().save(path)

    def export(self, path: FilePath, overwrite: bool = False) -> Path:
        with overwriting(overwrite):
            return super().export(path)

    @property
    def differences(self) -> list[Difference]:
        return self.ablation.differences if self.ablation else []

    def tables(self) -> dict[str, "pd.DataFrame"]:
        return super().tables() | claim_tables(self.claims) | (self.ablation.tables() if self.ablation else {})

    def brief_tables(self) -> dict[str, "pd.DataFrame"]:
        differences = self.ablation.brief_tables() if self.ablation and len(self.differences) > 1 else {}
        experiments = {title: table for title, table in claim_tables(self.claims).items() if title == EXPERIMENTS}
        return super().brief_tables() | differences | experiments

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | plain(
            {
                "claims": self.claims,
                "differences": self.differences,
                "ablation": self.ablation and self.ablation.to_dict(),
                "experiment_runs": self.cost.runs if self.cost else 0,
            }
        )

    def _answer(self, names: Naming) -> Sentences:
        return {
            WHO: [*paragraph.why_unexplained(self), *(self.standing or paragraph.tally(self))],
            WHERE: paragraph.where(self, names),
            DIFFERENCE: self.ablation.headline(names) if self.ablation else [],
            WHY: [*self._causes_by_experiment(names), *paragraph.observed_causes(self, names), *self._mechanism(names)],
            EFFORT: self.effort,
        }

    def _details(self, names: Naming) -> Sentences:
        observed = super()._details(names)
        return {
            WHERE: observed[WHERE],
            WHY: [*self._verdicts(names), *observed[WHY]],
            BUDGET: [*self.leads, *observed[BUDGET]],
            CHANGE: self.ablation.asides() if self.ablation else [],
            TRUST: [*self._cost(), *observed[TRUST]],
        }

    def _causes_by_experiment(self, names: Naming) -> list[str]:
        confirmed = [claim for claim in self.claims if claim.variable in self.confirmed and claim.kind != BEHAVIOUR]
        confirmed.sort(key=lambda claim: -abs(claim.observed or 0))
        told = [self._effect(claim, names) for claim in confirmed[:_MOST_CAUSES_TOLD]]
        others = [names.of(claim.variable) for claim in confirmed[_MOST_CAUSES_TOLD:]]
        also = f" Also confirmed: {listing(others)}." if others else ""
        dependences = [claim.dependence for claim in confirmed[:_MOST_CAUSES_TOLD] if claim.dependence]
        return [f"By experiment on fresh instances, {'; '.join(told)}.{also}", *dependences] if told else []

    def _effect(self, claim: Claim, names: Naming) -> str:
        """A claim that named no direction takes the one that its experiment showed."""
        direction = effect_text(self.a, math.copysign(1, claim.observed or 0))
        return f"{claim.worded(names).replace(effect_text(self.a, 0), direction)}, by {claim.points_text()}"

    def _mechanisms(self) -> list[Claim]:
        tested = [claim for claim in self.claims if claim.kind == BEHAVIOUR and claim.interval]
        return [claim for claim in tested if claim.variable in self.confirmed]

    def _mechanism(self, names: Naming) -> list[str]:
        if confirmed := self._mechanisms():
            return [f"By experiment, there is a mechanism: {claim.worded(names)}." for claim in confirmed]
        return ["No behaviour is established as the mechanism."] if self.cost and self.status == EXPLAINED else []

    def _verdicts(self, names: Naming) -> list[str]:
        """What the experiments found besides the causes in the answer."""
        lines = [f"On {names.of(claim.variable)}: {claim.note}" for claim in self._mechanisms()]
        if refuted := [names.of(claim.variable) for claim in self.claims if claim.verdict_text == REFUTED]:
            lines.append(f"Refuted by experiment, and left out of the causes and the rules: {listing(refuted)}.")
        if cleared := [claim for claim in self.claims if claim.is_cleared]:
            changes = "; ".join(f"{names.of(claim.variable)}, {claim.change_text()} points" for claim in cleared)
            lines.append(f"Cleared by experiment, with little or no effect on the share of wins: {changes}.")
        undecided: dict[str, list[str]] = {}
        for claim in self.claims:
            if claim.verdict == INCONCLUSIVE and (claim.variable in self.causes or claim.kind == BEHAVIOUR):
                undecided.setdefault(claim.note, []).append(names.of(claim.variable))
        return lines + [f"Undecided: {listing(named)}. {note}" for note, named in undecided.items()]

    def _cost(self) -> list[str]:
        if self.cost is None:
            return []
        is_open = any(claim.verdict not in (CONFIRMED, REFUTED) for claim in self.claims)
        advice = " `whywins verify` tests the claims on more instances." if is_open else ""
        return [
            f"The experiments took {counted(self.cost.runs, 'run')}, of the {self.cost.allowance:,} allowed.{advice}"
        ]
