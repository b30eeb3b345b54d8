"""Regression trees as plain arrays, which save as JSON and predict without scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from whywins.base.documents import pack_array, unpack_array
from whywins.base.kernel import kernel

LEAF = -1
_ROWS_AT_ONCE = 1000  # they stay in the cache while every tree reads them


@dataclass(frozen=True)
class Forecast:
    """What trees expect, with a row for each instance and a column for each algorithm."""

    gain: np.ndarray  # the mean of the trees' gains over a baseline algorithm
    doubt: np.ndarray  # the root mean square of their losses to it, since a windfall is no risk


@dataclass(frozen=True, eq=False)
class Trees:
    """Trees laid end to end. Where `feature` is `LEAF`, `low` is the leaf's row in `losses`."""

    roots: np.ndarray
    feature: np.ndarray
    cut: np.ndarray
    low: np.ndarray
    high: np.ndarray
    losses: np.ndarray

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], features: int, algorithms: int) -> Self:
        trees = cls(**{part.name: unpack_array(saved[part.name]) for part in fields(cls)})
        if not trees._are_consistent(features, algorithms):
            raise ValueError("its trees are inconsistent")
        return trees

    def to_dict(self) -> dict[str, object]:
        return {name: pack_array(array) for name, array in vars(self).items()}

    def _are_consistent(self, features: int, algorithms: int) -> bool:
        """The kernel checks no index, so a damaged file must be caught here."""
        nodes = np.arange(len(self.feature))
        is_inner = self.feature >= 0
        leaf_rows = self.low[~is_inner]
        return bool(
            all(array.dtype == np.int32 for array in (self.roots, self.feature, self.low, self.high))
            and self.losses.shape[1:] == (algorithms,)
            and self.cut.shape == nodes.shape
            and self.feature.max() < features
            and np.isin(self.roots, nodes).all()
            and all(((child > nodes) & (child < len(nodes)))[is_inner].all() for child in (self.low, self.high))
            and ((leaf_rows >= 0) & (leaf_rows < len(self.losses))).all()
        )

    def forecast(self, rows: np.ndarray, baseline: int, voters: np.ndarray | None = None) -> Forecast:
        """`voters` says, for each tree and row, whether the tree has a say there. By default all do."""
        if voters is None:
            voters = np.ones((len(self.roots), len(rows)), bool)
        sums = np.empty((len(rows), self.losses.shape[1]))
        squares = np.empty_like(sums)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            block = np.ascontiguousarray(rows[part])
            block_voters = np.ascontiguousarray(voters[:, part])
            sums[part], squares[part] = _summed_gains(
                block, block_voters, baseline, self.roots, self.feature, self.cut, self.low, self.high, self.losses
            )
        counts = np.maximum(voters.sum(axis=0), 1)[:, None]
        return Forecast(gain=sums / counts, doubt=np.sqrt(squares / counts))

    def least_loss(self, rows: np.ndarray) -> np.ndarray:
        """For each row, the first algorithm of least expected loss."""
        sums = _summed_losses(rows, self.roots, self.feature, self.cut, self.low, self.high, self.losses)
        return sums.argmin(axis=1)

    def votes(self, rows: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """For each row, the share of the trees that put its choice among the best."""
        are_best = self.losses <= self.losses.min(axis=1, keepdims=True)
        votes = np.zeros(len(rows))
        for root in self.roots:
            votes += are_best[_leaf_rows(rows, root, self.feature, self.cut, self.low, self.high), choices]
        return votes / len(self.roots)


@kernel
def _leaf_rows(
    rows: np.ndarray, root: int, feature: np.ndarray, cut: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    leaves = np.empty(len(rows), np.int32)
    for row in range(len(rows)):
        node = root
        while feature[node] >= 0:
            node = high[node] if rows[row, feature[node]] > cut[node] else low[node]  # missing goes low
        leaves[row] = low[node]
    return leaves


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
        for row, leaf in enumerate(_leaf_rows(rows, root, feature, cut, low, high)):
            for algorithm in range(losses.shape[1]):
                sums[row, algorithm] += losses[leaf, algorithm]
    return sums


@kernel
def _summed_gains(
    rows: np.ndarray,
    voters: np.ndarray,
    baseline: int,
    roots: np.ndarray,
    feature: np.ndarray,
    cut: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    losses: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    sums = np.zeros((len(rows), losses.shape[1]))
    squares = np.zeros_like(sums)
    for tree, root in enumerate(roots):
        for row, leaf in enumerate(_leaf_rows(rows, root, feature, cut, low, high)):
            if voters[tree, row]:
                for algorithm in range(losses.shape[1]):
                    gain = np.float64(losses[leaf, baseline]) - losses[leaf, algorithm]
                    sums[row, algorithm] += gain
                    squares[row, algorithm] += min(gain, 0.0) ** 2
    return sums, squares
