"""A model's claims, each set beside what an experiment found."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from whywins.base.documents import plain
from whywins.base.findings import Findings
from whywins.causal.model import CausalModel
from whywins.intervention.claims import CLEARED, VERDICTS, Claim, claim_frame


@dataclass(frozen=True, eq=False, repr=False)
class Verification(Findings):
    model: CausalModel
    claims: list[Claim]
    provenance: dict[str, Any]

    def conclusions(self) -> list[str]:
        if not self.claims:
            return [f"The model makes no claim to test. {self.model.conclusions()[0]}"]
        ordered = sorted(self.claims, key=lambda claim: (*VERDICTS, CLEARED).index(claim.verdict_text))
        counts = Counter(claim.verdict_text for claim in ordered)
        tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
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
