"""A causal model together with the experiments that tested it, and the paragraph that sums both up."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whywins.base.documents import plain
from whywins.base.errors import listing
from whywins.base.files import FilePath
from whywins.base.findings import counted
from whywins.base.ownership import overwriting
from whywins.causal import paragraph
from whywins.causal.model import CausalModel
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.claims import BEHAVIOUR, CONFIRMED, INCONCLUSIVE, REFUTED, Claim, claim_frame

if TYPE_CHECKING:
    import pandas as pd

EXPERIMENTS = "Experiments"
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

    @classmethod
    def of(cls, model: CausalModel, **parts: Any) -> "Explanation":
        return cls(**{part.name: getattr(model, part.name) for part in fields(CausalModel)} | parts)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Explanation":
        return cls.of(
            CausalModel.from_dict(saved),
            claims=[Claim(**claim) for claim in saved.get("claims", [])],
            ablation=Ablation.from_dict(saved["ablation"]) if saved.get("ablation") else None,
            cost=Cost(**saved["cost"]) if saved.get("cost") else None,
            standing=saved.get("standing", []),
            effort=saved.get("effort", []),
        )

    def save(self, path: FilePath, overwrite: bool = False) -> Path:
        with overwriting(overwrite):
            return super().save(path)

    def export(self, path: FilePath, overwrite: bool = False) -> Path:
        with overwriting(overwrite):
            return super().export(path)

    @property
    def differences(self) -> list[Any]:
        return self.ablation.differences if self.ablation else []

    def answer(self) -> dict[str, list[str]]:
        """The sentences of the opening paragraph, by the question that they answer."""
        where = paragraph.where(self)
        return {
            "Who wins": [*paragraph.why_unexplained(self), *(self.standing or paragraph.who_wins(self)), *self._gap()],
            "Where": [f"By observation, {where[0][0].lower()}{where[0][1:]}", *where[1:]] if where else [],
            "Which difference": self.ablation.headline() if self.ablation else [],
            "Why": [*self._causes_by_experiment(), *paragraph.observed_causes(self), *self._mechanism()],
            "At what effort": self.effort,
        }

    def conclusions(self) -> list[str]:
        opening = " ".join(sentence for sentences in self.answer().values() for sentence in sentences)
        return [opening, *self.details()]

    def details(self) -> list[str]:
        return [
            *self._not_causes(),
            *paragraph.symptoms(self),
            *paragraph.gap_size(self),
            *paragraph.trust(self),
            *self._cost(),
            *self.notes,
        ]

    def tables(self) -> dict[str, "pd.DataFrame"]:
        return super().tables() | self._experiment_tables() | (self.ablation.tables() if self.ablation else {})

    def brief_tables(self) -> dict[str, "pd.DataFrame"]:
        differences = self.ablation.brief_tables() if self.ablation and len(self.differences) > 1 else {}
        experiments = {title: table.drop(columns="also moved") for title, table in self._experiment_tables().items()}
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

    def _gap(self) -> list[str]:
        gap = paragraph.gap_text(self, self.overall.gap)
        return [f"On average, {gap}."] if gap and self.standing and self.differ else []

    def _experiment_tables(self) -> dict[str, "pd.DataFrame"]:
        return {EXPERIMENTS: claim_frame(self.claims)} if self.claims else {}

    def _causes_by_experiment(self) -> list[str]:
        confirmed = [claim for claim in self.claims if claim.variable in self.confirmed and claim.kind != BEHAVIOUR]
        confirmed.sort(key=lambda claim: -abs(claim.observed or 0))
        told = [f"{claim.claim}, by {claim.points_text()}" for claim in confirmed[:_MOST_CAUSES_TOLD]]
        others = [claim.variable for claim in confirmed[_MOST_CAUSES_TOLD:]]
        also = f" Also confirmed: {listing(others)}." if others else ""
        dependences = [claim.dependence for claim in confirmed[:_MOST_CAUSES_TOLD] if claim.dependence]
        return [f"By experiment on fresh instances, {'; '.join(told)}.{also}", *dependences] if told else []

    def _mechanism(self) -> list[str]:
        tested = [claim for claim in self.claims if claim.kind == BEHAVIOUR and claim.interval]
        if confirmed := [claim for claim in tested if claim.variable in self.confirmed]:
            return [
                f"By experiment, {claim.variable} is a mechanism: {claim.claim}. {claim.note}" for claim in confirmed
            ]
        return ["No behaviour is established as the mechanism."] if self.cost and self.status == "explained" else []

    def _not_causes(self) -> list[str]:
        lines = []
        if refuted := [claim.variable for claim in self.claims if claim.verdict_text == REFUTED]:
            lines.append(f"Refuted by experiment, and left out of the causes and the rules: {listing(refuted)}.")
        if cleared := [f"{claim.variable}, {claim.change_text()} points" for claim in self.claims if claim.is_cleared]:
            lines.append(f"Cleared by experiment, with little or no effect on who wins: {'; '.join(cleared)}.")
        undecided = [claim for claim in self.claims if claim.verdict == INCONCLUSIVE]
        lines += [
            f"Undecided: {claim.variable}. {claim.note}"
            for claim in undecided
            if claim.variable in self.causes or claim.kind == BEHAVIOUR
        ]
        return lines

    def _cost(self) -> list[str]:
        if self.cost is None:
            return []
        is_open = any(claim.verdict not in (CONFIRMED, REFUTED) for claim in self.claims)
        advice = " `whywins verify` tests the claims on more instances." if is_open else ""
        return [
            f"The experiments took {counted(self.cost.runs, 'run')}, of the {self.cost.allowance:,} allowed.{advice}"
        ]
