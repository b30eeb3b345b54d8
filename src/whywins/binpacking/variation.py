"""Changed copies of an instance: edits for experiments, and neighbours and smaller relatives for `separate`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from whywins.binpacking.instance import MAX_ITEMS, Instance
from whywins.binpacking.pool import first_fit_decreasing

_LONGEST_MOTIF = 12
_FEW_ITEMS = 14  # up to here, every pair of items is worth trying
_SMALL_CAPACITIES = 40  # are all tried, and larger ones at steps of a quarter
_CAPACITY_STEP = 1.25


def edited(
    instance: Instance,
    rng: np.random.Generator,
    count: float,
    size: float,
    spread: float,
    coarseness: float,
    tightness: float,
    placebo: float,
) -> Instance:
    """The instance keeps the order of its items and the shape of their distribution, and the edits set the rest.

    The placebo only picks the random numbers. It changes single results, and no expected gap.
    """
    if not len(instance):
        return Instance(instance.weights, instance.capacity)
    rng = np.random.default_rng([int(rng.integers(2**63)), round(placebo * 2**32)])
    capacity = round(1 / coarseness)
    weights = _resampled(instance.weights, count, rng)
    scores = (weights - weights.mean()) / (weights.std() or 1.0)
    shares = np.clip(size * (1 + spread * scores), 1 / capacity, 1)
    full_bins = max(round(shares.sum() - tightness), 1)
    shares *= (full_bins + tightness) / shares.sum()
    return Instance(np.clip(_whole(shares * capacity, rng), 1, capacity), capacity)


def _resampled(weights: np.ndarray, factor: float, rng: np.random.Generator) -> np.ndarray:
    """Whole copies of the list and then a sample of it, each in the list's own order."""
    wanted = min(max(round(factor * len(weights)), 1), MAX_ITEMS)
    copies, rest = divmod(wanted, len(weights))
    sample = np.sort(rng.choice(len(weights), rest, replace=False))
    return np.concatenate([np.tile(weights, copies), weights[sample]])


def _whole(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rounded at random by systematic sampling, which keeps the total to within one."""
    order = rng.permutation(len(weights))
    floors = np.floor(weights)
    carried = np.floor(np.cumsum((weights - floors)[order]) + rng.random())
    floors[order] += np.diff(carried, prepend=0)
    return floors.astype(np.int64)


def mutated(weights: np.ndarray, capacity: int, rng: np.random.Generator, least: int, most: int) -> np.ndarray:
    """As many weights after one random change, each from `least` to `most`."""
    mutation = _Mutation(np.array(weights, np.int64), capacity, least, most, rng)
    if len(weights):
        _CHANGES[rng.integers(len(_CHANGES))](mutation)
    return np.clip(mutation.weights, least, most)


@dataclass(frozen=True)
class _Mutation:
    """Each change is made in place. Known worst cases repeat a few sizes, so several make or keep such patterns."""

    weights: np.ndarray
    capacity: int
    least: int
    most: int
    rng: np.random.Generator

    def redraw(self) -> None:
        """A block, from a random range."""
        block = self._block()
        low, high = np.sort(self._sizes(2))
        block[:] = self.rng.integers(low, high + 1, len(block))

    def shift(self) -> None:
        block = self._block()
        block += self._step()

    def resize(self) -> None:
        """Every item of one size."""
        self.weights[self.weights == self.rng.choice(self.weights)] += self._step()

    def trade(self) -> None:
        """The items of one size gain what those of another lose, so that bins with both stay as full."""
        gains, loses = (self.weights == size for size in self.rng.choice(self.weights, 2))
        step = self._step()
        self.weights[gains] += step
        self.weights[loses] -= step

    def complement(self) -> None:
        """The items of one size come to fill a bin with a few others, or just to overfill it."""
        others = self.rng.choice(self.weights, self.rng.integers(1, 5))
        others = others[np.cumsum(others) <= self.capacity - self.least]
        room = self.capacity - int(others.sum())
        self.weights[self.weights == self.rng.choice(self.weights)] = room + self.rng.integers(2)

    def tile(self) -> None:
        """A short run of items, repeated, takes the place of all."""
        length = min(int(self.rng.integers(2, _LONGEST_MOTIF + 1)), len(self.weights))
        start = self.rng.integers(len(self.weights) - length + 1)
        self.weights[:] = np.resize(self.weights[start : start + length], len(self.weights))

    def vary_motif(self) -> None:
        """The run of items that comes nearest to repeating gains an item, loses one or has one moved, and is tiled."""
        weights = self.weights
        periods = range(1, min(2 * _LONGEST_MOTIF, len(weights) // 2) + 1)
        period = max(
            periods,
            key=lambda step: np.count_nonzero(weights[step:] == weights[:-step]) / (len(weights) - step),
            default=1,
        )
        motif = weights[:period].tolist()
        item = self.rng.choice([self._sizes(1)[0], self.rng.choice(motif)])
        if period > 1 and self.rng.random() < 2 / 3:
            item = self.rng.choice([item, motif.pop(self.rng.integers(period))])
        if len(motif) == period or self.rng.random() < 2 / 3:
            motif.insert(self.rng.integers(len(motif) + 1), item)
        weights[:] = np.resize(motif, len(weights))

    def new_motif(self) -> None:
        """A few sizes from anywhere in the range, repeated."""
        self.weights[:] = np.resize(self._sizes(int(self.rng.integers(2, _LONGEST_MOTIF + 1))), len(self.weights))

    def rotate(self) -> None:
        block = self._block()
        block[:] = np.roll(block, self._up_to(len(block)))

    def sort(self) -> None:
        block = self._block()
        block[:] = np.sort(block)[:: self.rng.choice((1, -1))]

    def _block(self) -> np.ndarray:
        """A view. Its length is even on a log scale, except that it is often the whole."""
        length = min(self._up_to(2 * len(self.weights)), len(self.weights))
        start = self.rng.integers(len(self.weights) - length + 1)
        return self.weights[start : start + length]

    def _sizes(self, count: int) -> np.ndarray:
        return self.rng.integers(self.least, self.most + 1, count)

    def _step(self) -> int:
        span = self.most - self.least
        finest = max(span // 300, 1)
        return int(self.rng.choice((1, -1))) * finest * self._up_to(max(span // (2 * finest), 1))

    def _up_to(self, most: int) -> int:
        """From 1, even on a log scale."""
        return min(int((most + 1) ** self.rng.random()), most)


_CHANGES = (
    *[_Mutation.vary_motif] * 3,
    *[_Mutation.new_motif, _Mutation.resize] * 2,
    _Mutation.redraw,
    _Mutation.shift,
    _Mutation.trade,
    _Mutation.complement,
    _Mutation.tile,
    _Mutation.rotate,
    _Mutation.sort,
)


def smaller_instances(instance: Instance) -> Iterator[Instance]:
    """Fewer items, by the cuts of delta debugging, and then the same items in smaller numbers."""
    weights = instance.weights
    capacity = instance.capacity
    for kept in _with_fewer_items(weights, capacity):
        yield Instance(kept, capacity)
    for smaller in _smaller_capacities(capacity):
        yield Instance(np.maximum(np.rint(weights * (smaller / capacity)), 1).astype(np.int64), smaller)


def _with_fewer_items(weights: np.ndarray, capacity: int) -> Iterator[np.ndarray]:
    count = len(weights)
    length = count
    while length > 1:
        length = math.ceil(length / 2)
        for start in range(0, count, length):
            yield np.delete(weights, slice(start, start + length))
    if 2 < count <= _FEW_ITEMS:
        for first, second in combinations(range(count), 2):
            yield np.delete(weights, [first, second])
            if weights[first] + weights[second] <= capacity:
                joined = np.delete(weights, second)
                joined[first] += weights[second]
                yield joined
    elif count > _FEW_ITEMS:  # a bin that both algorithms fill alike seldom goes item by item
        order = np.argsort(-weights, kind="stable")
        bin_of, _, _ = first_fit_decreasing(weights[order], capacity)
        for number in range(bin_of.max() + 1 if bin_of.any() else 0):
            yield np.delete(weights, order[bin_of == number])


def _smaller_capacities(capacity: int) -> Iterator[int]:
    smaller = 2
    while smaller < capacity:
        yield smaller
        smaller = smaller + 1 if smaller < _SMALL_CAPACITIES else round(smaller * _CAPACITY_STEP)
