"""What choices achieve on held-out instances, beside the single best and the oracle."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whywins.results.comparison import optimal_shares, whole
from whywins.results.statistics import mean_interval, ratio_interval
from whywins.results.table import ResultsTable


@dataclass(frozen=True)
class Outcomes:
    """Arrays with an entry for each of some instances."""

    rows: np.ndarray  # their positions in the table
    choices: np.ndarray
    costs: np.ndarray
    costs_alone: np.ndarray  # without anything tried before the choice
    are_best: np.ndarray
    optimal: np.ndarray  # the share of runs that reach the bound; 0 where there is none

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        """In the order of the table."""
        order = np.concatenate([part.rows for part in parts]).argsort()
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts])[order] for name in vars(parts[0])})

    def alone(self) -> "Outcomes":
        return replace(self, costs=self.costs_alone)


class Scorer:
    def __init__(self, table: ResultsTable) -> None:
        self.table = table
        self.costs = table.costs.to_numpy()
        self.least_costs = self.costs.min(axis=1)
        self.has_bounds = "bound" in table.instances
        self.optimal = optimal_shares(table).to_numpy() if self.has_bounds else np.zeros(self.costs.shape)

    def outcomes(self, rows: np.ndarray, choices: np.ndarray) -> Outcomes:
        """What these choices achieve if they cost nothing to make."""
        costs = self.costs[rows, choices]
        return Outcomes(
            rows=rows,
            choices=choices,
            costs=costs,
            costs_alone=costs,
            are_best=costs <= self.least_costs[rows],
            optimal=self.optimal[rows, choices],
        )

    def bounds(self, rows: np.ndarray) -> np.ndarray:
        """As costs."""
        return self.table.measure.sign * self.table.instances["bound"].to_numpy()[rows]

    def single_best(self, rows: np.ndarray) -> int:
        """Chosen with hindsight. One chosen on the other groups would tend to be the wrong one, and flatter."""
        return int(self.costs[rows].mean(axis=0).argmin())

    def scores(self, found: Outcomes) -> dict[str, Any]:
        """The keys are those of the JSON."""
        measure = self.table.measure
        groups = self.table.groups.codes[found.rows]
        single = self.costs[found.rows, self.single_best(found.rows)]
        gaps = single - self.least_costs[found.rows]
        gains = single - found.costs
        scores = {
            "score": measure.sign * found.costs.mean(),
            "score_interval": mean_interval(measure.sign * found.costs, groups=groups),
            "gap_closed": gains.sum() / gaps.sum() if gaps.any() else None,
            "gap_closed_interval": ratio_interval(gains, gaps, groups=groups) if gaps.any() else None,
            "accuracy": found.are_best.mean(),
        }
        if self.has_bounds:
            scores["optimal"] = whole(found.optimal.sum())
            scores[measure.excess] = whole(np.nansum(found.costs - self.bounds(found.rows)))
        if "fitness" in self.table.runs:
            labels = self.table.means("fitness").to_numpy()[found.rows].argmax(axis=1)
            scores["label_accuracy"] = (found.choices == labels).mean()
        return scores

    def baselines(self, rows: np.ndarray) -> dict[str, dict[str, Any]]:
        best = self.single_best(rows)
        single = self.scores(self.outcomes(rows, np.full(len(rows), best)))
        oracle = self.scores(self.outcomes(rows, self.costs[rows].argmin(axis=1)))
        oracle.pop("label_accuracy", None)
        return {"single_best": single | {"algorithm": self.table.algorithms[best]}, "virtual_best": oracle}
