"""Many algorithms explained through the few pairs that matter."""

from dataclasses import dataclass

import numpy as np

from whywins.base.findings import Findings
from whywins.intervention.explanation import Explanation
from whywins.results.comparison import Comparison
from whywins.results.table import ResultsTable

_MOST_PAIRS = 4
_LEAST_GAIN = 0.02  # of the gap between the single best and the oracle


def pairs_that_matter(table: ResultsTable) -> list[tuple[str, str]]:
    """The single best against its runner-up, and against each algorithm that adds most to a portfolio with it."""
    best, runner_up = table.ranked()[:2]
    costs = table.costs
    partners = [runner_up]
    covered = costs[best]
    gap = (covered - costs.min(axis=1)).sum()
    while len(partners) < _MOST_PAIRS:
        gains = costs.rsub(covered, axis=0).clip(lower=0).sum()
        if gains.max() <= _LEAST_GAIN * gap:
            break
        covered = np.minimum(covered, costs[gains.idxmax()])
        partners = list(dict.fromkeys([*partners, gains.idxmax()]))
    return [(best, partner) for partner in partners]


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Findings):
    comparison: Comparison
    models: list[Explanation]
