"""A model's claims, each set beside what an experiment found."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from whywins.base.documents import plain
from whywins.base.findings import Findings
from whywins.causal.model import CausalModel
from whywins.intervention.claims import VERDICTS, Claim, claim_frame


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Findings):
    model: CausalModel
    claims: list[Claim]
    provenance: dict[str, Any]

    def conclusions(self) -> list[str]:
        if not self.claims:
            return [f"The model makes no claim to test. {self.model.conclusions()[0]}"]
        verdicts = [claim.verdict for claim in self.claims]
        tally = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in VERDICTS if verdict in verdicts)
        ordered = sorted(self.claims, key=lambda claim: VERDICTS.index(claim.verdict))
        return [f"Experiments: {tally}.", *(claim.sentence() for claim in ordered)]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Experiments": claim_frame(self.claims)} if self.claims else {}

    def brief_tables(self) -> dict[str, pd.DataFrame]:
        return {
            title: table[["variable", "experiment", "pairs", "also moved"]] for title, table in self.tables().items()
        }

    def to_dict(self) -> dict[str, Any]:
        found = {"claims": self.claims, "conclusions": self.conclusions(), "provenance": self.provenance}
        return plain({"a": self.model.a, "b": self.model.b, **found})
