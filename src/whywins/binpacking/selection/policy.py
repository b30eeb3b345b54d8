"""What the selectors of Sim, Hart and Paechter keep once trained."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whywins.base.errors import InputError
from whywins.binpacking.domain import packing_instance
from whywins.binpacking.selection.neighbours import two_nearest_vote
from whywins.binpacking.size_ranges import range_shares
from whywins.causal.rules import Columns
from whywins.problem.instance import ProblemInstance
from whywins.selection.policies import SelectionPolicy


@dataclass(frozen=True, eq=False)
class NeighbourPolicy(SelectionPolicy):
    kind: ClassVar[str] = "neighbours"
    cuts: Sequence[float]
    known: np.ndarray  # size ranges by training instances
    labels: np.ndarray

    def fits(self, algorithms: int) -> bool:
        is_shaped = self.known.shape == (len(self.cuts) + 1, len(self.labels))
        return is_shaped and self.labels.dtype == np.int64 and 0 <= self.labels.min() <= self.labels.max() < algorithms

    def details(self) -> dict[str, object]:
        return {"size_ranges": list(self.cuts)}

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        return two_nearest_vote(self.known, self.labels, encoded(instances, self.cuts), self.labels.max() + 1)


def encoded(instances: Sequence[ProblemInstance] | None, cuts: Sequence[float]) -> np.ndarray:
    """The share of items in each size range, with a row for each range and a column for each instance."""
    if instances is None:
        raise InputError("This selector reads item sizes, so it needs bin packing instances, not a table of features.")
    shares = [range_shares(packing_instance(instance), cuts) for instance in instances]
    return np.ascontiguousarray(np.transpose(shares))
