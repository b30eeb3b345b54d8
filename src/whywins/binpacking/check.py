"""The check that every packing passes. It shares no code with any solver."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from whywins.binpacking.instance import Instance
from whywins.problem.problem import Infeasible


class InvalidPacking(Infeasible):
    """A solver returned something that is not a packing of the instance."""

    title = "invalid packing"


def checked_loads(instance: Instance, assignment: np.ndarray) -> np.ndarray:
    """The load of each bin, given the bin of each item. Bins are numbered from 0 without gaps."""
    if assignment.shape != (len(instance),) or assignment.dtype.kind not in "iu":
        raise InvalidPacking(f"it does not give one bin number to each of the {len(instance)} items")
    if not len(instance):
        return np.zeros(0)
    if assignment.min() < 0 or assignment.max() >= len(instance):
        raise InvalidPacking("a bin number is out of range")
    loads = np.bincount(assignment, weights=instance.weights)  # exact far beyond the largest capacity
    if loads.max() > instance.capacity:
        load = instance.in_units(loads.max())
        capacity = instance.in_units(instance.capacity)
        raise InvalidPacking(f"bin {loads.argmax()} holds {load}, and the capacity is {capacity}")
    if loads.min() == 0 and np.bincount(assignment).min() == 0:
        raise InvalidPacking("a bin number is skipped")
    return loads


def fitness_of(instance: Instance, loads: np.ndarray) -> float:
    """Falkenauer's: the mean over bins of the squared fill. The order of the bins cannot change it."""
    if not len(loads):
        return 1.0
    in_lowest_terms = np.sort(loads) / (instance.capacity // instance.reduced_capacity)
    return float(np.square(in_lowest_terms).sum()) / (instance.reduced_capacity**2 * len(loads))


def assignment_of(packing: Any, items: int) -> np.ndarray:
    """From either a list of bins, each a list of item positions, or the bin number of each item."""
    if isinstance(packing, str | Mapping) or not isinstance(packing, Iterable):
        raise InvalidPacking(f"it is a {type(packing).__name__}, not a list of bins")
    entries = packing.tolist() if isinstance(packing, np.ndarray) else list(packing)
    try:
        if not items and not any(entries):
            return np.zeros(0, int)
        if entries and isinstance(entries[0], Iterable):
            return _from_bins([list(entry) for entry in entries], items)
        numbers = np.array(entries)
    except InvalidPacking:
        raise
    except (TypeError, ValueError):
        raise InvalidPacking("it mixes bins and numbers") from None
    if numbers.dtype.kind not in "iu" or numbers.min() < 0:
        raise InvalidPacking("its bin numbers are not whole numbers from 0")
    return np.unique(numbers, return_inverse=True)[1]  # without gaps


def _from_bins(bins: list[list[Any]], items: int) -> np.ndarray:
    positions = np.array([item for content in bins for item in content])
    if positions.dtype.kind not in "iu" or not np.array_equal(np.sort(positions), np.arange(items)):
        raise InvalidPacking(f"its bins must hold each item position from 0 to {items - 1} exactly once")
    counts = [len(content) for content in bins if content]
    assignment = np.empty(items, int)
    assignment[positions] = np.repeat(np.arange(len(counts)), counts)
    return assignment
