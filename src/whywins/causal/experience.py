"""The warning that an instance is unlike those that a model or a selector was trained on.

Each indicator is held against its values in training, and the combination against a sample of those instances.
An instance is familiar if it could belong to a group that was seen, or lies among several of them.
One or two groups nearby are no support: they may follow a law of their own.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from whywins.base.kernel import kernel
from whywins.causal.rules import Columns
from whywins.causal.variables import folded_knob

UNFAMILIAR = "combination of indicators"  # in `outside_range`, for an instance far from all that were seen
MOST_INSTANCES = 2000  # in the sample
_LEAST_BLANKS = 10  # training instances without an indicator; fewer do not teach what its blank means
Ranges = Mapping[str, Sequence[float]]
_MARGIN = 0.1  # of an indicator's range in training
_MOST_MARGIN_BELOW = 0.25  # of its lowest value, so that a wide range does not excuse a value near zero
_LEAST_STRETCH = 0.2  # of an indicator's range without its tails
_TAIL = 5  # instances at each end of an indicator, among which even a smooth law leaves wide stretches empty
# Settled on generated instances. Distances are root mean square differences in rank, from 0 to 1.
_SUPPORTING_GROUPS = 5
_REACH = 1.1  # times the usual distance to that many other groups
_LEAST_REACH = 0.1
_SIBLING_QUANTILE = 0.99  # of the distances from an instance to its nearest fellow
_LEAST_SPREAD = 0.01
_ROUNDING = 1e-4  # an exact match may not come out as 0
_MOST_PROBES = 500
_ROWS_IN_CACHE = 128


@dataclass(frozen=True, eq=False)
class Experience:
    """Instances are in order of their groups, which are numbered from 0 without gaps."""

    names: tuple[str, ...]
    values: np.ndarray  # a row for each indicator and a column for each instance
    outcome: np.ndarray  # the side or the algorithm that won
    groups: np.ndarray

    @classmethod
    def of(cls, names: tuple[str, ...], values: np.ndarray, outcome: np.ndarray, groups: np.ndarray) -> "Experience":
        order = np.argsort(groups, kind="stable")
        codes = np.unique(groups[order], return_inverse=True)[1]
        return cls(names, values[:, order], outcome[order].astype(np.int16), codes.astype(np.int32))

    def __post_init__(self) -> None:
        """The kernels check no index, so a damaged file must be caught here."""
        are_in_order = self.groups[0] == 0 and np.isin(np.diff(self.groups), (0, 1)).all()
        if not are_in_order or self.values.shape != (len(self.names), len(self)) or len(self.groups) != len(self):
            raise ValueError("its training instances are inconsistent")

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[self.names.index(name)]

    def __len__(self) -> int:
        return len(self.outcome)

    def clusters(self, name: str) -> list[tuple[float, float]]:
        """The ends of an indicator's clusters, which wide empty stretches part on a linear or a logarithmic scale."""
        known = self._sorted[name]
        if len(known) <= 2 * _TAIL:
            return []
        scales = [known, np.log(known)] if known[0] > 0 else [known]
        is_stretch = np.any([_are_stretches(places) for places in scales], axis=0)
        return [(own[0], own[-1]) for own in np.split(known[_TAIL:-_TAIL], np.flatnonzero(is_stretch) + 1)]

    def are_unfamiliar(self, columns: Mapping[str, np.ndarray], count: int) -> np.ndarray:
        """Whether each instance is unlike these, on the indicators that it is given with."""
        names = [name for name in self.names if name in columns]
        if not names or len(self) < 2:
            return np.zeros(count, bool)
        new = self._ranks(columns, names).astype(np.float32)  # enough for ranks, and twice as quick
        own = self._ranks(self, names).astype(np.float32)
        unfamiliar = ~self._are_among_groups(new, own)
        if unfamiliar.any():
            doubtful = {name: np.asarray(columns[name], float)[unfamiliar] for name in names}
            unfamiliar[unfamiliar] = ~self._are_siblings(doubtful, names)
        return unfamiliar

    def are_siblings(self, columns: Columns, count: int) -> np.ndarray:
        """Whether each instance could belong to one of these groups. It needs every indicator."""
        if not self.names or len(self) < 2:
            return np.ones(count, bool)
        return self._are_siblings(columns, self.names)

    def _are_siblings(self, columns: Columns, names: Sequence[str]) -> np.ndarray:
        """They must be near on both scales: ranks close up an empty stretch, and outliers crowd values together."""
        scales = (self._ranks, self._values)
        key = tuple(names)
        if key not in self._siblings:
            self._siblings[key] = [_Siblings.of(scale(self, names), self.groups) for scale in scales]
        by_rank, by_value = self._siblings[key]
        return by_rank.include(self._ranks(columns, names)) & by_value.include(self._values(columns, names))

    def _are_among_groups(self, new: np.ndarray, own: np.ndarray) -> np.ndarray:
        starts = np.flatnonzero(np.diff(self.groups, prepend=-1))
        support = min(_SUPPORTING_GROUPS, len(starts) - 1)
        usual = np.median(_distances(_probes(own), own, starts, support + 1))  # one more, for its own group
        return _distances(new, own, starts, max(support, 1)) <= max(_REACH * usual, _LEAST_REACH)

    @cached_property
    def _siblings(self) -> dict[tuple[str, ...], list["_Siblings"]]:
        """By the indicators that they were measured on."""
        return {}

    @cached_property
    def _sorted(self) -> dict[str, np.ndarray]:
        return {name: np.sort(row[~np.isnan(row)]) for name, row in zip(self.names, self.values, strict=True)}

    def _ranks(self, columns: Columns, names: Sequence[str]) -> np.ndarray:
        """A row for each instance, of its place from 0 to 1 on each indicator. A missing value takes the middle."""
        return np.array([_places(np.array(columns[name], float), self._sorted[name]) for name in names]).T

    def _values(self, columns: Columns, names: Sequence[str]) -> np.ndarray:
        """The same by value, from 0 at the least that was seen to 1 at the most."""
        return np.array([_shares_of_range(np.array(columns[name], float), self._sorted[name]) for name in names]).T


@dataclass(frozen=True, eq=False)
class _Siblings:
    """Each indicator counts in units of its spread within groups, so what a recipe fixes must match."""

    spreads: np.ndarray
    points: np.ndarray
    reach: float

    @classmethod
    def of(cls, places: np.ndarray, groups: np.ndarray) -> Self:
        sizes = np.bincount(groups)
        means = np.column_stack([np.bincount(groups, own) / sizes for own in places.T])
        variances = np.square(places - means[groups]).sum(axis=0) / max(len(places) - len(sizes), 1)
        spreads = np.maximum(np.sqrt(variances), _LEAST_SPREAD)
        points = places / spreads
        to_nearest_fellow = _distances(_probes(points), points, np.arange(len(points)), 2)
        return cls(spreads, points, np.quantile(to_nearest_fellow, _SIBLING_QUANTILE))

    def include(self, places: np.ndarray) -> np.ndarray:
        return _distances(places / self.spreads, self.points, np.arange(len(self.points)), 1) <= self.reach + _ROUNDING


def outside_range(
    columns: Mapping[str, np.ndarray],
    count: int,
    ranges: Ranges,
    decisive: Collection[str],
    seldom_blank: Collection[str],
    experience: Experience | None,
) -> list[list[str]]:
    """For each instance, the indicators with a value, a word or a blank unlike those of training, or `UNFAMILIAR`.

    Indicators that do not decide the prediction get a margin, or one of many would always be just outside.
    """
    flags: list[list[str]] = [[] for _ in range(count)]
    for name, ends in ranges.items():
        if name in columns:
            margin = 0.0 if name in decisive else _MARGIN
            low, high = _widened(ends, margin)
            beyond = (columns[name] < low) | (columns[name] > high)
            clusters = experience.clusters(name) if experience is not None and name in experience.names else []
            for (_, start), (end, _) in pairwise(_widened(cluster, margin) for cluster in clusters):
                beyond |= (columns[name] > start) & (columns[name] < end)
            for row in np.flatnonzero(beyond | (np.isnan(columns[name]) & (name in seldom_blank))).tolist():
                flags[row].append(name)
    counts = {folded_knob(name) for name, ends in ranges.items() if not set(ends) <= {0, 1}}  # such as `degree=1`
    choices = set(map(folded_knob, ranges)) - counts - {""}
    for name, values in columns.items():
        if name not in ranges and folded_knob(name) in choices:
            for row in np.flatnonzero(values == 1).tolist():
                flags[row].append(name)
    if experience is not None:
        for row in np.flatnonzero(experience.are_unfamiliar(columns, count)).tolist():
            flags[row] = flags[row] or [UNFAMILIAR]
    return flags


def seldom_blank_among(names: Iterable[str], blanks: Mapping[str, int]) -> list[str]:
    """The indicators whose blanks training did not teach, given how many instances lacked each."""
    return [name for name in names if blanks.get(name, 0) < _LEAST_BLANKS]


def _are_stretches(places: np.ndarray) -> np.ndarray:
    """For each gap between the tails, whether it is wide both for the range and for the values on either side."""
    body = places[_TAIL:-_TAIL]
    spans = places[_TAIL:] - places[:-_TAIL]
    beside = spans[: len(body) - 1] + spans[_TAIL + 1 :]
    return np.diff(body) > np.maximum(_LEAST_STRETCH * np.ptp(body), beside)


def _widened(ends: Sequence[float], share: float) -> tuple[float, float]:
    low, high = ends
    margin = share * (high - low)
    return low - min(margin, _MOST_MARGIN_BELOW * abs(low)), high + margin


def _probes(points: np.ndarray) -> np.ndarray:
    """Enough of the instances to measure their usual distances."""
    return points[:: math.ceil(len(points) / _MOST_PROBES)]


def _shares_of_range(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`known` is in ascending order. As with ranks, a missing value takes the median, and one beyond takes the end."""
    if not len(known):
        return np.zeros(len(values))
    filled = np.where(np.isnan(values), known[len(known) // 2], values)
    return np.interp(filled, known[[0, -1]], [0.0, float(known[-1] > known[0])])


@kernel
def _places(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """All the values are bisected in step, so that none waits on a branch."""
    if not len(known):
        return np.where(np.isnan(values), 0.5, 0.0)
    last_below = np.zeros(len(values), np.uint64)
    span = len(known)
    while span > 1:
        half = np.uint64(span // 2)
        for row in range(len(values)):
            last_below[row] += half * np.uint64(known[last_below[row] + half] < values[row])
        span -= span // 2
    ends_of_ties = np.searchsorted(known, known, "right")
    places = np.empty(len(values))
    for row, value in enumerate(values):
        below = np.int64(last_below[row]) + (known[last_below[row]] < value)
        up_to = ends_of_ties[below] if below < len(known) and known[below] == value else below
        places[row] = 0.5 if np.isnan(value) else (below + up_to) / (2 * len(known))
    return places


def _distances(points: np.ndarray, known: np.ndarray, group_starts: np.ndarray, nth: int) -> np.ndarray:
    """From each point to the nth nearest group of known points."""
    squares = np.square(points).sum(axis=1)
    known_squares = np.square(known).sum(axis=1)
    bounds = np.append(group_starts, len(known))
    for start in range(0, len(points), _ROWS_IN_CACHE):
        part = slice(start, start + _ROWS_IN_CACHE)
        squares[part] += _nth_nearest(points[part] @ known.T, known_squares, bounds, nth)
    return np.sqrt(np.maximum(squares, 0) / points.shape[1])


@kernel
def _nth_nearest(products: np.ndarray, known_squares: np.ndarray, bounds: np.ndarray, nth: int) -> np.ndarray:
    """Each point's squared distance from its nth nearest group, less its own square."""
    found = np.empty(len(products))
    nearest = np.empty(nth)  # in ascending order
    for point in range(len(products)):
        nearest[:] = np.inf
        for group in range(len(bounds) - 1):
            least = np.inf
            for other in range(np.uint64(bounds[group]), np.uint64(bounds[group + 1])):
                least = min(least, known_squares[other] - 2 * products[point, other])
            if least < nearest[nth - 1]:
                for place in range(nth):
                    nearest[place], least = min(nearest[place], least), max(nearest[place], least)
        found[point] = nearest[nth - 1]
    return found
