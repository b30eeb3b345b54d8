"""What choices achieve on held-out instances, beside the single best and the oracle."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from whywins.results.statistics import ALPHA, Interval, mean_interval, ratio_interval
from whywins.results.table import ResultsTable
from whywins.results.totals import optimal_shares, whole

SINGLE_BEST = "single_best"
ORACLE = "virtual_best"


@dataclass(frozen=True)
class Outcomes:
    """Arrays with an entry for each of some instances."""

    rows: np.ndarray  # their positions in the table
    choices: np.ndarray
    costs: np.ndarray
    costs_alone: np.ndarray  # without anything tried before the choice
    are_best: np.ndarray
    optimal: np.ndarray  # the share of runs that reach the bound; 0 where there is none
    support: np.ndarray  # the policy's, for its choice
    pass_for_known: np.ndarray
    costs_of_training_best: np.ndarray  # of the algorithm that was best on average over the fold's training part

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """In the order of the table."""
        order = np.concatenate([part.rows for part in parts]).argsort()
        arrays = {name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])}
        return cls(**{name: array[order] for name, array in arrays.items()})

    def alone(self) -> Self:
        return replace(self, costs=self.costs_alone)


@dataclass(frozen=True)
class Score:
    """What a selector or a baseline achieves on the held-out instances."""

    mean: float  # of the measure
    interval: Interval
    gap_closed: float | None  # None where one algorithm is best everywhere
    gap_closed_interval: Interval | None
    accuracy: float
    optimal: float | None  # this and the excess need bounds
    excess: float | None
    label_accuracy: float | None  # it needs the paper's fitness
    gain_interval: Interval  # of the mean saving over the single best of the training part
    algorithm: str | None = None  # of the single best

    @property
    def is_worse(self) -> bool:
        """Hindsight flatters the single best, so the loss must also show against that of the training part."""
        return self.gap_closed_interval is not None and self.gap_closed_interval[1] < 0 and self.gain_interval[1] < 0

    def by_key(self, excess_name: str) -> dict[str, Any]:
        optional = {
            "optimal": self.optimal,
            excess_name: self.excess,
            "label_accuracy": self.label_accuracy,
            "algorithm": self.algorithm,
        }
        return {
            "score": self.mean,
            "score_interval": self.interval,
            "gap_closed": self.gap_closed,
            "gap_closed_interval": self.gap_closed_interval,
            "accuracy": self.accuracy,
            **{key: value for key, value in optional.items() if value is not None},
        }


class Scorer:
    def __init__(self, table: ResultsTable) -> None:
        self.table = table
        self.costs = table.costs.to_numpy()
        self.least_costs = self.costs.min(axis=1)
        self.has_bounds = "bound" in table.instances
        self.optimal = optimal_shares(table).to_numpy() if self.has_bounds else np.zeros(self.costs.shape)

    def outcomes(self, rows: np.ndarray, choices: np.ndarray, training: np.ndarray) -> Outcomes:
        """What these choices, learned from the `training` rows, achieve if they cost nothing to make."""
        costs = self.costs[rows, choices]
        return Outcomes(
            rows=rows,
            choices=choices,
            costs=costs,
            costs_alone=costs,
            are_best=costs <= self.least_costs[rows],
            optimal=self.optimal[rows, choices],
            support=np.full(len(rows), np.nan),
            pass_for_known=np.ones(len(rows), bool),
            costs_of_training_best=self.costs[rows, self._single_best(training)],
        )

    def bounds(self, rows: np.ndarray) -> np.ndarray:
        """As costs."""
        return self.table.measure.sign * self.table.instances["bound"].to_numpy()[rows]

    def score(self, found: Outcomes) -> Score:
        values = self.table.measure.sign * found.costs
        groups = self.table.groups.codes[found.rows]
        single = self.costs[found.rows, self._single_best(found.rows)]
        gaps = single - self.least_costs[found.rows]
        gains = single - found.costs
        # Folds share most of their training, so one lucky algorithm of many can be the best in all of them.
        alpha = ALPHA / len(self.table.algorithms)
        return Score(
            mean=values.mean(),
            interval=mean_interval(values, groups=groups),
            gap_closed=gains.sum() / gaps.sum() if gaps.any() else None,
            gap_closed_interval=ratio_interval(gains, gaps, groups=groups) if gaps.any() else None,
            accuracy=found.are_best.mean(),
            optimal=whole(found.optimal.sum()) if self.has_bounds else None,
            excess=whole(np.nansum(found.costs - self.bounds(found.rows))) if self.has_bounds else None,
            label_accuracy=self._label_accuracy(found),
            gain_interval=mean_interval(found.costs_of_training_best - found.costs, alpha, groups),
        )

    def baselines(self, rows: np.ndarray) -> dict[str, Score]:
        """The single best has hindsight. One chosen on the other groups would tend to be the wrong one, and flatter."""
        best = self._single_best(rows)
        single = self.score(self.outcomes(rows, np.full(len(rows), best), training=rows))
        oracle = self.score(self.outcomes(rows, self.costs[rows].argmin(axis=1), training=rows))
        return {
            SINGLE_BEST: replace(single, algorithm=self.table.algorithms[best]),
            ORACLE: replace(oracle, label_accuracy=None),
        }

    def _single_best(self, rows: np.ndarray) -> int:
        """The best on average over these rows."""
        return int(self.costs[rows].mean(axis=0).argmin())

    def _label_accuracy(self, found: Outcomes) -> float | None:
        if "fitness" not in self.table.runs:
            return None
        labels = self.table.means("fitness").to_numpy()[found.rows].argmax(axis=1)
        return (found.choices == labels).mean()
