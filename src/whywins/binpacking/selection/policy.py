"""What the selectors of Sim, Hart and Paechter keep once trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from whywins.base.documents import pack_array, unpack_array
from whywins.base.errors import InputError
from whywins.binpacking.domain import packing_instance
from whywins.binpacking.selection.neighbours import two_nearest_vote
from whywins.binpacking.size_ranges import range_shares
from whywins.causal.rules import Columns
from whywins.problem.instance import ProblemInstance
from whywins.selection.policy import Policy


@dataclass(frozen=True, eq=False)
class NeighbourPolicy(Policy):
    kind: ClassVar[str] = "neighbours"
    needs = ()
    cuts: Sequence[float]
    known: np.ndarray  # size ranges by training instances
    labels: np.ndarray

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> Self:
        known = unpack_array(saved["known"]).astype(float)
        labels = np.array(saved["labels"], np.int64)
        if known.shape != (len(saved["cuts"]) + 1, len(labels)) or not 0 <= labels.min() <= labels.max() < algorithms:
            raise ValueError("its neighbours are inconsistent")
        return cls(saved["cuts"], known, labels)

    def to_dict(self) -> dict[str, object]:
        return {"cuts": self.cuts, "known": pack_array(self.known), "labels": self.labels}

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
