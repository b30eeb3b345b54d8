"""A forest as plain arrays, which save as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from whywins.base.documents import pack_array, unpack_array
from whywins.causal.rules import Columns
from whywins.causal.variables import SIDES

_ARRAYS = ("roots", "feature", "cut", "low", "high", "shares")
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees laid end to end. A leaf has feature -1, and `low` is then its row in `shares`. Missing values go low."""

    needs: tuple[str, ...]
    roots: np.ndarray
    feature: np.ndarray
    cut: np.ndarray
    low: np.ndarray
    high: np.ndarray
    shares: np.ndarray  # of each side, in each leaf

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Forest":
        arrays = {name: unpack_array(saved[name]) for name in _ARRAYS}
        forest = cls(needs=tuple(saved["needs"]), **arrays)
        inner = np.flatnonzero(forest.feature >= 0)
        children = np.array([forest.low[inner], forest.high[inner]])
        leads_onward = ((children > inner) & (children < len(forest.feature))).all()
        if not leads_onward or forest.feature.max() >= len(forest.needs):
            raise ValueError("its trees are inconsistent")
        return forest

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: pack_array(array) for name, array in vars(self).items() if name in _ARRAYS}
        return {"needs": self.needs, **arrays}

    def votes(self, columns: Columns, count: int) -> np.ndarray:
        values = np.array([columns[name] for name in self.needs], float)
        votes = np.empty((count, SIDES))
        for start in range(0, count, _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            votes[part] = self.shares[self.low[self._leaves(values[:, part])]].mean(axis=1)
        return votes

    def _leaves(self, values: np.ndarray) -> np.ndarray:
        """The leaf that each instance reaches in each tree."""
        nodes = np.tile(self.roots, values.shape[1])
        moving = np.arange(len(nodes))
        while len(moving := moving[self.feature[nodes[moving]] >= 0]):
            at = nodes[moving]
            goes_high = values[self.feature[at], moving // len(self.roots)] > self.cut[at]
            nodes[moving] = np.where(goes_high, self.high[at], self.low[at])
        return nodes.reshape(-1, len(self.roots))
