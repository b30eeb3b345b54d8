"""The training instances nearest to a new one, and how near they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from whywins.base.kernel import kernel

_MARKS = 65  # quantiles kept of each feature
_MISSING = -0.5  # the position of a missing value, well apart from the known ones in 0 to 1
_FARTHEST = 2.0  # in ranges beyond the training range
_BLOCK = 256  # instances at a time, which bounds the memory


@dataclass(frozen=True)
class Decay:
    """The neighbour of rank r weighs (r + offset) ** -power, so that far ones still have a small say."""

    offset: float
    power: float


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Distance is the weighted mean difference between the features' quantiles."""

    marks: np.ndarray  # features by evenly spaced quantiles
    positions: np.ndarray  # features by training instances
    weights: np.ndarray  # of the features

    @classmethod
    def of(cls, rows: np.ndarray, weights: np.ndarray) -> Self:
        marks = np.zeros((rows.shape[1], _MARKS))
        for feature, cells in enumerate(rows.T):
            known = np.sort(cells[np.isfinite(cells)])
            if len(known):
                marks[feature] = known[np.linspace(0, len(known) - 1, _MARKS).round().astype(int)]
        shares = weights / (weights.sum() or 1.0)
        positions = np.ascontiguousarray(_positions(rows, marks).T)
        return cls(marks, positions, shares.astype(np.float32))

    def __post_init__(self) -> None:
        """The kernels check no index, so a damaged file must be caught here."""
        features = len(self.marks)
        shapes = [self.marks.shape, self.positions.shape, self.weights.shape]
        if shapes != [(features, _MARKS), (features, len(self)), (features,)] or not len(self):
            raise ValueError("its training instances are inconsistent")

    def __len__(self) -> int:
        return self.positions.shape[1]

    def distances(self, rows: np.ndarray) -> np.ndarray:
        """From each of these rows of features to each training instance."""
        return _distances(_positions(rows, self.marks), self.positions, self.weights)


def blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))


def weights_by_rank(distances: np.ndarray, decay: Decay) -> np.ndarray:
    """Each training instance's weight, adding up to 1 in a row. Those equally far weigh the same."""
    by_rank = (np.arange(1.0, distances.shape[1] + 1) + decay.offset) ** -decay.power
    return _shared_among_ties(distances, distances.argsort(axis=1), by_rank / by_rank.sum())


@kernel
def _shared_among_ties(distances: np.ndarray, orders: np.ndarray, by_rank: np.ndarray) -> np.ndarray:
    weights = np.empty(distances.shape)
    for row, order in enumerate(orders):
        first = 0
        total = 0.0
        for rank, neighbour in enumerate(order):
            total += by_rank[rank]
            if rank + 1 == len(order) or distances[row, order[rank + 1]] != distances[row, neighbour]:
                for tied in range(first, rank + 1):
                    weights[row, order[tied]] = total / (rank + 1 - first)
                first = rank + 1
                total = 0.0
    return weights


@kernel
def _positions(rows: np.ndarray, marks: np.ndarray) -> np.ndarray:
    positions = np.empty(rows.shape, np.float32)
    for row in range(len(rows)):
        for feature in range(len(marks)):
            positions[row, feature] = _position(rows[row, feature], marks[feature])
    return positions


@kernel
def _position(value: float, marks: np.ndarray) -> float:
    """The value's quantile, interpolated between the marks and extended beyond them."""
    if np.isnan(value):
        return _MISSING
    lowest = marks[0]
    highest = marks[-1]
    if value < lowest:
        return _middle_quantile(lowest, marks) - min((lowest - value) / (highest - lowest), _FARTHEST)
    if value >= highest:
        beyond = min((value - highest) / (highest - lowest), _FARTHEST) if value > highest else 0.0
        return _middle_quantile(highest, marks) + beyond
    above = np.searchsorted(marks, value, "right")
    share = (value - marks[above - 1]) / (marks[above] - marks[above - 1])
    return (1 - share) * _middle_quantile(marks[above - 1], marks) + share * _middle_quantile(marks[above], marks)


@kernel
def _middle_quantile(mark: float, marks: np.ndarray) -> float:
    return (np.searchsorted(marks, mark, "left") + np.searchsorted(marks, mark, "right")) / (2 * len(marks))


@kernel
def _distances(queries: np.ndarray, positions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    distances = np.zeros((len(queries), positions.shape[1]), np.float32)
    for query in range(len(queries)):
        sums = distances[query]
        for feature, weight in enumerate(weights):
            own = queries[query, feature]
            others = positions[feature]
            for other in range(len(others)):
                sums[other] += weight * abs(others[other] - own)
    return distances
