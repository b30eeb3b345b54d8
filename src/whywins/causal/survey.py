"""Many algorithms explained through the few pairs that matter."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whywins.base.findings import Findings
from whywins.causal.model import CausalModel
from whywins.results.comparison import Comparison
from whywins.results.table import ResultsTable

SCOPE = "It is explained against its runner-up and the algorithms that best make up for its weaknesses."
_MOST_PAIRS = 4
_LEAST_GAIN = 0.02  # of the gap between the single best and the oracle


def pairs_that_matter(table: ResultsTable) -> list[tuple[str, str]]:
    """The single best against its runner-up, and against each algorithm that adds most to a portfolio with it."""
    best, runner_up = table.ranked()[:2]
    costs = table.costs
    rivals = [runner_up]
    covered = costs[best]
    gap = (covered - costs.min(axis=1)).sum()
    while len(rivals) < _MOST_PAIRS:
        gains = costs.rsub(covered, axis=0).clip(lower=0).sum()
        if gains.max() <= _LEAST_GAIN * gap:
            break
        covered = np.minimum(covered, costs[gains.idxmax()])
        rivals = list(dict.fromkeys([*rivals, gains.idxmax()]))
    return [(best, rival) for rival in rivals]


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Findings):
    comparison: Comparison
    models: list[CausalModel]

    def conclusions(self) -> list[str]:
        lines = [self.comparison.headline(), SCOPE]
        for model in self.models:
            lines += [f"{model.a} against {model.b}:", *(f"    {line}" for line in model.conclusions())]
        return lines

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.brief_tables() | {
            f"{m.a} against {m.b}: {title}": t for m in self.models for title, t in m.tables().items()
        }

    def brief_tables(self) -> dict[str, pd.DataFrame]:
        return {"Algorithms": self.comparison.brief_tables()["Algorithms"]}

    def to_dict(self) -> dict[str, Any]:
        return {
            "algorithms": self.comparison.to_dict()["algorithms"],
            "models": [model.to_dict() for model in self.models],
        }
