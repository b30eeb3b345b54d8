"""The check that every packing passes. It shares no code with any solver."""

import numpy as np

from whywins.binpacking.instance import Instance


class InvalidPacking(ValueError):
    """A solver returned something that is not a packing of the instance."""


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
        load, capacity = instance.in_units(loads.max()), instance.in_units(instance.capacity)
        raise InvalidPacking(f"bin {loads.argmax()} holds {load}, and the capacity is {capacity}")
    if loads.min() == 0 and np.bincount(assignment).min() == 0:
        raise InvalidPacking("a bin number is skipped")
    return loads


def without_gaps(assignment: np.ndarray) -> np.ndarray:
    return np.unique(assignment, return_inverse=True)[1]
