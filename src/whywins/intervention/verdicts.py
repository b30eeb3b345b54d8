"""A model's claims, each set beside what an experiment found."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from whywins.base.account import WHY, Account
from whywins.base.documents import plain
from whywins.base.findings import Findings
from whywins.base.labels import Labels, Naming
from whywins.causal.model import CausalModel
from whywins.intervention.claims import CLEARED, CONFIRMED, EXPERIMENTS, VERDICTS, Claim, claim_tables


@dataclass(frozen=True, kw_only=True)
class ExperimentDesign:
    """What the experiments ran with. The rest is in the model's provenance."""

    pairs: int  # of instances, for each claim
    runs: int
    seed: int
    interval_level: float
    also: list[str] = field(default_factory=list)  # indicators tested on request
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Findings):
    model: CausalModel
    claims: list[Claim]
    design: ExperimentDesign | None = None  # None if nothing could be run

    @property
    def names(self) -> Labels:
        return self.model.names

    def account(self) -> Account:
        """The tally and what is confirmed, and then the other verdicts."""
        if not self.claims:
            return Account({WHY: [f"The model makes no claim to test. {self.model.account().paragraph}"]})
        names = Naming(self.names)
        by_verdict = {
            verdict: [claim for claim in self.claims if claim.verdict_text == verdict]
            for verdict in (*VERDICTS, CLEARED)
        }
        tally = ", ".join(f"{len(claims)} {verdict}" for verdict, claims in by_verdict.items() if claims)
        confirmed = [claim.sentence(names) for claim in by_verdict.pop(CONFIRMED)]
        others = [claim.sentence(names) for claims in by_verdict.values() for claim in claims]
        return Account({WHY: [f"Experiments: {tally}.", *confirmed]}, {WHY: others})

    def conclusions(self) -> list[str]:
        account = self.account()
        return [*account.answer[WHY], *account.further]

    def tables(self) -> dict[str, pd.DataFrame]:
        return claim_tables(self.claims)

    def brief_tables(self) -> dict[str, pd.DataFrame]:
        tables = self.tables()
        return tables | {EXPERIMENTS: tables[EXPERIMENTS][["variable", "experiment", "pairs"]]} if tables else {}

    def to_dict(self) -> dict[str, Any]:
        found = {"claims": self.claims, "conclusions": self.conclusions(), "provenance": self.design or {}}
        return plain({"a": self.model.a, "b": self.model.b, **found})
