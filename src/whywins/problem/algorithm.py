"""What every algorithm offers, and the checked result of running one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from whywins.base.errors import InputError
from whywins.base.kernel import working_seconds
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.check import InvalidPacking, checked_loads
from whywins.binpacking.instance import Instance
from whywins.problem.settings import split_settings


class RunFailed(InputError):
    """A solver crashed, ran past its time limit, or returned an invalid packing."""


class Attempt(NamedTuple):
    """An algorithm's answer, before it is checked."""

    assignment: np.ndarray
    evaluations: int | None
    behaviour: Mapping[str, float] = {}
    trace: np.ndarray | None = None
    seconds_elsewhere: float = 0.0  # CPU time spent in another process
    proven_bound: int = 0

    def charged(self, work: int) -> "Attempt":
        return self if self.evaluations is None else self._replace(evaluations=self.evaluations + work)


class Algorithm(ABC):
    name: str
    deterministic: bool = False  # one run an instance is then enough
    training_keys: frozenset[str] = frozenset()  # the instances that it was fitted on

    @property
    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Method, version and parameters. Algorithms with equal identities share their runs."""

    @abstractmethod
    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt: ...

    @property
    def parameters(self) -> dict[str, Any]:
        return {}

    @property
    def design(self) -> Mapping[str, Sequence[Any]]:
        """The settings of each parameter that experiments may try."""
        return {}

    @property
    def dials(self) -> Mapping[str, Sequence[Any]]:
        """The part of the design that may be turned to move a behaviour."""
        return self.design

    def configured(self, **changes: Any) -> "Algorithm":
        """The same method with other parameters."""
        if changes:
            raise InputError(f"{self.name} takes no parameters. Leave out {', '.join(changes)}.")
        return self

    def __repr__(self) -> str:
        return f"<algorithm {self.name}>"


def with_settings(name: str, settings: Mapping[str, Any]) -> str:
    """The name by which a user would ask for these settings."""
    spelled = {key: ("on" if value else "off") if isinstance(value, bool) else value for key, value in settings.items()}
    base, earlier = split_settings(name)
    listed = ",".join(f"{key}={value}" for key, value in (earlier | spelled).items())
    return f"{base}:{listed}" if listed else base


def in_file_order(instance: Instance, home: np.ndarray) -> np.ndarray:
    """Turn the bin of each sorted item into the bin of each item as the user listed them."""
    assignment = np.empty(len(instance), home.dtype)
    assignment[instance.order] = home
    return assignment


@dataclass(frozen=True, eq=False)
class Solution:
    """A packing that has passed the independent check."""

    instance: Instance
    algorithm: str
    seed: int
    bins: int
    assignment: np.ndarray = field(repr=False)  # the bin of each item, from 0
    loads: np.ndarray = field(repr=False)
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

    @property
    def fitness(self) -> float:
        """Falkenauer's: the mean over bins of the squared fill. The order of the bins cannot change it."""
        loads = np.sort(self.loads) / (self.instance.capacity // self.instance.room)
        return float(np.square(loads).sum()) / (self.instance.room**2 * self.bins) if self.bins else 1.0

    @property
    def quality(self) -> float:
        """Bins over the total weight in bins. Smaller is better."""
        return self.bins * self.instance.capacity / self.instance.total if self.instance.total else 1.0

    @property
    def packing(self) -> list[list[int]]:
        """The positions of the items in each bin, from 0."""
        items = np.argsort(self.assignment, kind="stable").tolist()
        ends = np.cumsum(np.bincount(self.assignment)).tolist()
        return [items[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    @property
    def labels(self) -> list[list[str]]:
        """The user's own labels in each bin, or else the positions."""
        names = self.instance.labels
        return [[str(item) if names is None else names[item] for item in items] for items in self.packing]

    def to_dict(self) -> dict[str, Any]:
        facts = ("algorithm", "bins", "lower_bound", "optimal", "evaluations", "seconds", "fitness", "quality")
        return {
            "name": self.instance.name,
            "items": len(self.instance),
            **{fact: getattr(self, fact) for fact in facts},
            "behaviour": dict(self.behaviour),
            "packing": self.packing,
            **({} if self.instance.labels is None else {"labels": self.labels}),
            **({} if self.trace is None else {"trace": self.trace.tolist()}),
        }


def run_once(algorithm: Algorithm, instance: Instance, seed: int = 0, trace: bool = False) -> Solution:
    if not 0 <= seed < 2**63:
        raise InputError(f"The seed is {seed}. Give a whole number from 0 to 2^63 - 1.")
    started = working_seconds()
    attempt = algorithm.attempt(instance, seed, trace) if len(instance) else Attempt(np.zeros(0, int), 0)
    seconds = working_seconds() - started + attempt.seconds_elsewhere
    try:
        loads = checked_loads(instance, attempt.assignment)
    except InvalidPacking as fault:
        raise RunFailed(f"invalid packing: {fault}") from None
    return Solution(
        instance, algorithm.name, seed, len(loads), attempt.assignment, loads, attempt.evaluations,
        seconds, attempt.behaviour, attempt.trace, attempt.proven_bound,
    )  # fmt: skip
