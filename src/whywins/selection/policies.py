"""What a trained selector keeps. Policies are plain data, so they save as JSON and load without scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from whywins.base.documents import pack_array, unpack_array
from whywins.base.kernel import kernel
from whywins.causal.rules import Columns, Rule, indicators_of, probabilities
from whywins.problem.instance import ProblemInstance


class Policy:
    kind: ClassVar[str]
    needs: Sequence[str]  # the features that `choose` reads

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        """The position of the chosen algorithm for each instance."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def details(self) -> dict[str, Any]:
        """What a reader may want to know of it, by name."""
        return {}


@dataclass(frozen=True, eq=False)
class ForestPolicy(Policy):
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

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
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
class PairwisePolicy(Policy):
    """The pre-run rules of each pair. It chooses the algorithm whose worst duel is the most favourable."""

    kind: ClassVar[str] = "pairwise"
    duels: list[tuple[int, int, tuple[Rule, ...]]]
    preference: list[int]  # the algorithms from best to worst overall, which settles ties

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> "PairwisePolicy":
        return cls([(a, b, tuple(map(Rule.from_dict, rules))) for a, b, rules in saved["duels"]], saved["preference"])

    def to_dict(self) -> dict[str, Any]:
        return {"duels": self.duels, "preference": self.preference}

    def __post_init__(self) -> None:
        object.__setattr__(self, "needs", indicators_of([rule for _, _, rules in self.duels for rule in rules]))

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        worst = np.ones((count, len(self.preference)))
        for a, b, rules in self.duels:
            chances = probabilities(rules, columns, count)
            lead = chances[:, 0] - chances[:, 1]
            worst[:, a], worst[:, b] = np.minimum(worst[:, a], lead), np.minimum(worst[:, b], -lead)
        return np.array(self.preference)[worst[:, self.preference].argmax(axis=1)]


POLICIES: dict[str, Any] = {policy.kind: policy for policy in (ForestPolicy, PairwisePolicy)}
