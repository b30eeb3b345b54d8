"""A checked packing of one instance."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from whywins.base.documents import plain
from whywins.base.errors import InputError
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.check import checked_loads
from whywins.binpacking.instance import Instance
from whywins.problem.algorithm import MOST_SEEDS, Algorithm


@dataclass(frozen=True, eq=False)
class Solution:
    """A packing that has passed the independent check."""

    instance: Instance
    algorithm: str
    seed: int
    bins: int
    assignment: np.ndarray = field(repr=False)  # the bin of each item, from 0
    fitness: float  # Falkenauer's: the mean over bins of the squared fill
    evaluations: int | None
    seconds: float
    behaviour: Mapping[str, float] = field(repr=False)
    trace: np.ndarray | None = field(repr=False)
    proven_bound: int = field(repr=False)

    @cached_property
    def lower_bound(self) -> int:
        return self.proven_bound or lower_bound(self.instance)

    @property
    def optimal(self) -> bool:
        """True when proven. False means only that no proof is at hand."""
        return self.bins == self.lower_bound

    @cached_property
    def loads(self) -> np.ndarray:
        return checked_loads(self.instance, self.assignment)

    @property
    def quality(self) -> float:
        """Bins over the total weight in bins. Smaller is better."""
        return self.bins * self.instance.capacity / self.instance.total if self.instance.total else 1.0

    @property
    def packing(self) -> list[list[int]]:
        """The positions of the items in each bin, from 0."""
        items = np.argsort(self.assignment, kind="stable").tolist()
        ends = np.cumsum(np.bincount(self.assignment)).tolist()
        return [items[start:end] for start, end in pairwise([0, *ends])]

    @property
    def labels(self) -> list[list[str]]:
        """The user's own labels in each bin, or else the positions."""
        names = self.instance.labels
        return [[str(item) if names is None else names[item] for item in items] for items in self.packing]

    def to_dict(self) -> dict[str, Any]:
        """What `solve --json` prints."""
        facts = {
            "name": self.instance.name,
            "items": len(self.instance),
            "algorithm": self.algorithm,
            "bins": self.bins,
            "lower_bound": self.lower_bound,
            "optimal": self.optimal,
            "evaluations": self.evaluations,
            "seconds": self.seconds,
            "fitness": self.fitness,
            "quality": self.quality,
            "behaviour": self.behaviour,
        }
        # The long lists are made of JSON types here, since `plain` would take a second for a million items.
        document = plain(facts) | {"packing": self.packing}
        if self.instance.labels is not None:
            document["labels"] = self.labels
        if self.trace is not None:
            document["trace"] = [point if math.isfinite(point) else None for point in self.trace.tolist()]
        return document


def pack(algorithm: Algorithm, instance: Instance, seed: int = 0, trace: bool = False) -> Solution:
    if not 0 <= seed < MOST_SEEDS:
        raise InputError(f"The seed is {seed}. Give a whole number from 0 to 2^63 - 1.")
    run = algorithm.run(instance, seed, keep_answer=True, trace=trace)
    if run.failure:
        raise InputError(run.failure)
    return Solution(
        instance=instance,
        algorithm=algorithm.name,
        seed=seed,
        bins=int(run.value or 0),
        assignment=run.answer,
        fitness=run.fitness or 0.0,
        evaluations=run.evaluations,
        seconds=run.seconds or 0.0,
        behaviour=run.behaviour,
        trace=run.trace,
        proven_bound=int(run.proven_bound or 0),
    )
