"""A forest as plain arrays, which save as JSON and predict without scikit-learn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from whywins.base.kernel import kernel
from whywins.causal.rules import Columns

LEAF = -1
_ROWS_AT_ONCE = 100  # their leaves' values stay in the cache


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees laid end to end. Where `feature` is `LEAF`, `low` is the leaf's row in `values`. Missing values go low."""

    needs: tuple[str, ...]  # the features, by name
    roots: np.ndarray
    feature: np.ndarray
    cut: np.ndarray
    low: np.ndarray
    high: np.ndarray
    values: np.ndarray  # leaves by outputs: each side's share of the wins, or each algorithm's loss

    def __post_init__(self) -> None:
        """The kernel checks no index, so a damaged file must be caught here."""
        nodes = np.arange(len(self.feature))
        is_inner = self.feature >= 0
        leaf_rows = self.low[~is_inner]
        is_consistent = (
            all(array.dtype == np.int32 for array in (self.roots, self.feature, self.low, self.high))
            and self.values.ndim == 2
            and self.cut.shape == nodes.shape
            and self.feature.max() < len(self.needs)
            and 0 <= self.roots.min() <= self.roots.max() < len(nodes)
            and all(((child > nodes) & (child < len(nodes)))[is_inner].all() for child in (self.low, self.high))
            and ((leaf_rows >= 0) & (leaf_rows < len(self.values))).all()
        )
        if not is_consistent:
            raise ValueError("its trees are inconsistent")

    @property
    def outputs(self) -> int:
        return self.values.shape[1]

    def predictions(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Each block of rows, with what every tree predicts for it: trees by rows by outputs."""
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            leaves = _leaves(np.ascontiguousarray(rows[block]), self.roots, self.feature, self.cut, self.low, self.high)
            yield block, self.values.take(leaves, axis=0)

    def mean(self, rows: np.ndarray, precision: type = np.float64) -> np.ndarray:
        means = np.empty((len(rows), self.outputs))
        for block, predicted in self.predictions(rows):
            means[block] = predicted.mean(axis=0, dtype=precision)
        return means

    def votes(self, columns: Columns, count: int) -> np.ndarray:
        return self.mean(feature_rows(columns, self.needs, count), np.float32)


def feature_rows(columns: Columns, names: Sequence[str], count: int) -> np.ndarray:
    """A row for each instance and a column for each name."""
    rows = np.empty((count, len(names)))
    for place, name in enumerate(names):
        rows[:, place] = columns[name]
    return rows


@kernel
def _leaves(
    rows: np.ndarray, roots: np.ndarray, feature: np.ndarray, cut: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """The rows go down each tree in step, so that none waits on a branch or on another's read from memory."""
    leaves = np.empty((len(roots), len(rows)), np.int64)
    nodes = np.empty(len(rows), np.uint32)
    moving = np.empty(len(rows), np.uint32)
    for tree, root in enumerate(roots):
        for row in range(len(rows)):
            nodes[row] = root
            moving[row] = row
        count = len(rows) if feature[root] >= 0 else 0
        while count:
            kept = 0
            for row in moving[:count]:
                node = nodes[row]
                is_high = rows[row, np.uint32(feature[node])] > cut[node]
                nodes[row] = low[node] + is_high * (high[node] - low[node])
                moving[np.uint64(kept)] = row
                kept += feature[nodes[row]] >= 0
            count = kept
        for row in range(len(rows)):
            leaves[tree, row] = low[nodes[row]]
    return leaves
