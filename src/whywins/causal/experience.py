"""A sample of the training instances, against which a new instance is judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from whywins.base.documents import pack_array, unpack_array

_ROWS_AT_ONCE = 500
# The share of held-out instances that count as familiar. A far group may follow other laws; a far instance is chance.
_FAMILIAR_IN_GROUPS = 0.9
_FAMILIAR_ALONE = 0.99
_LEAST_REACH = 0.1  # in ranks from 0 to 1


@dataclass(frozen=True, eq=False)
class Experience:
    names: tuple[str, ...]
    values: np.ndarray  # a row for each indicator and a column for each instance
    outcome: np.ndarray
    reach: float = np.inf  # how far from the nearest of these an instance may be, and still be like them

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Experience":
        values = unpack_array(saved["values"]).reshape(len(saved["names"]), -1)
        return cls(tuple(saved["names"]), values, unpack_array(saved["outcome"]), float(saved["reach"]))

    def to_dict(self) -> dict[str, Any]:
        arrays = {"values": pack_array(self.values), "outcome": pack_array(self.outcome)}
        return {"names": self.names, "reach": self.reach, **arrays}

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[self.names.index(name)]

    def __len__(self) -> int:
        return len(self.outcome)

    def with_reach(self, folds: np.ndarray, in_groups: bool) -> "Experience":
        """Probabilities were checked on held-out folds, so they hold only as far out as those lay."""
        own = self._ranks(self, self.names)
        distances = np.empty(len(self))
        for fold in np.unique(folds):
            distances[folds == fold] = _nearest(own[folds == fold], own[folds != fold])
        reach = np.quantile(distances, _FAMILIAR_IN_GROUPS if in_groups else _FAMILIAR_ALONE)
        return replace(self, reach=max(float(reach), _LEAST_REACH))

    def are_unfamiliar(self, columns: Mapping[str, np.ndarray], count: int) -> np.ndarray:
        """Whether each instance is far from all of these, on the indicators that it is given with."""
        names = [name for name in self.names if name in columns]
        if not names:
            return np.zeros(count, bool)
        return _nearest(self._ranks(columns, names), self._ranks(self, names)) > self.reach

    @cached_property
    def _sorted(self) -> dict[str, np.ndarray]:
        return {name: np.sort(row[~np.isnan(row)]) for name, row in zip(self.names, self.values, strict=True)}

    def _ranks(self, columns: "Mapping[str, np.ndarray] | Experience", names: Sequence[str]) -> np.ndarray:
        """A row for each instance, of its place from 0 to 1 on each indicator. A missing value takes the middle."""
        ranks = []
        for name in names:
            known, values = self._sorted[name], columns[name]
            place = np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
            ranks.append(np.where(np.isnan(values), 0.5, place / (2 * max(len(known), 1))))
        return np.column_stack(ranks)


def _nearest(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The root mean square difference from each point to the nearest known one."""
    if not len(known):
        return np.zeros(len(points))
    squares = np.square(points).sum(axis=1)
    known_squares = np.square(known).sum(axis=1)
    for start in range(0, len(points), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        squares[part] += (known_squares - 2 * points[part] @ known.T).min(axis=1)
    return np.sqrt(np.maximum(squares, 0) / points.shape[1])
