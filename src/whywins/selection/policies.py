"""What a trained selector keeps. Policies are plain data, so they save as JSON and load without scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from whywins.base.documents import pack_array, unpack_array
from whywins.base.errors import InputError
from whywins.base.kernel import kernel
from whywins.binpacking.instance import Instance
from whywins.binpacking.selection.neighbours import two_nearest_vote
from whywins.binpacking.size_ranges import range_shares
from whywins.causal.rules import Columns, Rule, indicators_of, probabilities


class Policy(Protocol):
    kind: ClassVar[str]

    @property
    def needs(self) -> Sequence[str]:
        """The features that `choose` reads."""

    def choose(self, columns: Columns, instances: Sequence[Instance] | None, count: int) -> np.ndarray:
        """The position of the chosen algorithm for each instance."""

    def to_dict(self) -> dict[str, Any]: ...


@dataclass(frozen=True, eq=False)
class ForestPolicy:
    """Trees laid end to end. A node with feature -1 is a leaf, and `low` is then its row in `losses`."""

    kind: ClassVar[str] = "forest"
    needs: Sequence[str]
    roots: np.ndarray
    feature: np.ndarray
    cut: np.ndarray
    low: np.ndarray
    high: np.ndarray
    losses: np.ndarray
    _ARRAYS: ClassVar = ("roots", "feature", "cut", "low", "high", "losses")

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> "ForestPolicy":
        roots, feature, cut, low, high, losses = (unpack_array(saved[name]) for name in cls._ARRAYS)
        node, inner = np.arange(len(feature)), feature >= 0
        # The kernel checks no index, so a damaged file must be caught here.
        whole = all(array.dtype == np.int32 for array in (roots, feature, low, high)) and losses.shape[1] == algorithms
        onward = all(((child > node) & (child < len(node)))[inner].all() for child in (low, high))
        leaves = ((low >= 0) & (low < len(losses)))[~inner].all() and np.isin(roots, node).all()
        if not (whole and onward and leaves and cut.shape == node.shape and feature.max() < len(saved["needs"])):
            raise ValueError("its trees are inconsistent")
        return cls(saved["needs"], roots, feature, cut, low, high, losses)

    def to_dict(self) -> dict[str, Any]:
        return {"needs": list(self.needs), **{name: pack_array(getattr(self, name)) for name in self._ARRAYS}}

    def choose(self, columns: Columns, instances: Sequence[Instance] | None, count: int) -> np.ndarray:
        rows = np.empty((count, len(self.needs)))
        for place, name in enumerate(self.needs):
            rows[:, place] = columns[name]
        return self.choose_rows(rows)

    def choose_rows(self, rows: np.ndarray) -> np.ndarray:
        return _summed_losses(rows, self.roots, self.feature, self.cut, self.low, self.high, self.losses).argmin(axis=1)


@kernel
def _summed_losses(
    rows: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    cut: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    losses: np.ndarray,
) -> np.ndarray:
    sums = np.zeros((len(rows), losses.shape[1]))
    for root in roots:
        for row in range(len(rows)):
            node = root
            while feature[node] >= 0:
                node = high[node] if rows[row, feature[node]] > cut[node] else low[node]  # missing goes low
            for algorithm in range(losses.shape[1]):
                sums[row, algorithm] += losses[low[node], algorithm]
    return sums


@dataclass(frozen=True, eq=False)
class NeighbourPolicy:
    kind: ClassVar[str] = "neighbours"
    needs: ClassVar = ()
    cuts: Sequence[float]
    known: np.ndarray
    labels: np.ndarray

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> "NeighbourPolicy":
        known, labels = unpack_array(saved["known"]).astype(float), np.array(saved["labels"], np.int64)
        if known.shape != (len(saved["cuts"]) + 1, len(labels)) or not 0 <= labels.min() <= labels.max() < algorithms:
            raise ValueError("its neighbours are inconsistent")
        return cls(saved["cuts"], known, labels)

    def to_dict(self) -> dict[str, Any]:
        return {"cuts": self.cuts, "known": pack_array(self.known), "labels": self.labels}

    def choose(self, columns: Columns, instances: Sequence[Instance] | None, count: int) -> np.ndarray:
        return two_nearest_vote(self.known, self.labels, encoded(instances, self.cuts), self.labels.max() + 1)


def encoded(instances: Sequence[Instance] | None, cuts: Sequence[float]) -> np.ndarray:
    if instances is None:
        raise InputError("This selector reads item sizes, so it needs bin packing instances, not a table of features.")
    return np.ascontiguousarray(np.array([range_shares(instance, cuts) for instance in instances]).T)


@dataclass(frozen=True, eq=False)
class PairwisePolicy:
    """The pre-run rules of each pair. It chooses the algorithm whose worst duel is the most favourable."""

    kind: ClassVar[str] = "pairwise"
    duels: list[tuple[int, int, tuple[Rule, ...]]]
    preference: list[int]  # the algorithms from best to worst overall, which settles ties

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> "PairwisePolicy":
        return cls([(a, b, tuple(map(Rule.from_dict, rules))) for a, b, rules in saved["duels"]], saved["preference"])

    def to_dict(self) -> dict[str, Any]:
        return {"duels": self.duels, "preference": self.preference}

    @property
    def needs(self) -> Sequence[str]:
        return indicators_of([rule for _, _, rules in self.duels for rule in rules])

    def choose(self, columns: Columns, instances: Sequence[Instance] | None, count: int) -> np.ndarray:
        worst = np.ones((count, len(self.preference)))
        for a, b, rules in self.duels:
            chances = probabilities(rules, columns, count)
            lead = chances[:, 0] - chances[:, 1]
            worst[:, a], worst[:, b] = np.minimum(worst[:, a], lead), np.minimum(worst[:, b], -lead)
        return np.array(self.preference)[worst[:, self.preference].argmax(axis=1)]


POLICIES: dict[str, Any] = {policy.kind: policy for policy in (ForestPolicy, NeighbourPolicy, PairwisePolicy)}
