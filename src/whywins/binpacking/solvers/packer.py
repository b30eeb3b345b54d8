"""What the built-in algorithms share: each attempt is timed, checked, and turned into a run."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from whywins.base.errors import InputError
from whywins.base.kernel import kernel, working_seconds
from whywins.binpacking.check import InvalidPacking
from whywins.binpacking.instance import Instance
from whywins.binpacking.problem import assess_assignment
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.problem.policy import possible_values
from whywins.problem.run import EFFORT_COLUMNS, EVALUATIONS, NO_CHECKPOINTS, SECONDS, VALUE, Decisions, Run, thinned
from whywins.problem.settings import converted, with_settings
from whywins.problem.spaces import Value

_NO_STEPS = np.empty(0, np.int64)
MOST_BUDGET = 10**15  # evaluations: weeks of work, so it stands for no limit


@dataclass(slots=True)
class Attempt:
    """An algorithm's answer, before it is checked."""

    assignment: np.ndarray
    evaluations: int
    behaviour: Mapping[str, float] = field(default_factory=dict)
    trace: np.ndarray | None = None
    # The evaluations spent when it had its first packing, and each time that it then saved a bin.
    steps: np.ndarray = field(default_factory=lambda: _NO_STEPS)
    checkpoints: np.ndarray = field(default_factory=lambda: NO_CHECKPOINTS)
    proven_bound: int | None = None
    decisions: Mapping[str, Decisions] = field(default_factory=dict)

    @property
    def bins(self) -> int:
        return int(self.assignment.max()) + 1

    def keep_notes(self, names: Sequence[str], notes: np.ndarray) -> None:
        """`notes` has a row for each checkpoint, and then one for the end of the run."""
        self.behaviour = dict(zip(names, notes[-1, EFFORT_COLUMNS:].tolist(), strict=True))
        self.checkpoints = notes[:-1].astype(np.float32)


class Packer(Algorithm):
    @abstractmethod
    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt: ...

    def run(self, instance: ProblemInstance, seed: int, keep_answer: bool = False, trace: bool = False) -> Run:
        assert isinstance(instance, Instance)
        started = working_seconds()
        attempt = self.attempt(instance, seed, trace) if len(instance) else Attempt(np.zeros(0, int), 0)
        seconds = working_seconds() - started
        try:
            assessment = assess_assignment(instance, attempt.assignment)
        except InvalidPacking as fault:
            return Run(seed, failure=f"{fault.title}: {fault}")
        curve = _timed_curve(attempt.steps, attempt.checkpoints, assessment.value, attempt.evaluations, seconds)
        return Run(
            seed=seed,
            value=assessment.value,
            evaluations=attempt.evaluations,
            fitness=assessment.fitness,
            seconds=seconds,
            behaviour=attempt.behaviour,
            curve=thinned(curve),
            checkpoints=attempt.checkpoints,
            answer=attempt.assignment if keep_answer else None,
            trace=attempt.trace,
            proven_bound=attempt.proven_bound,
            decisions=attempt.decisions,
        )


def in_file_order(instance: Instance, bin_of: np.ndarray) -> np.ndarray:
    """Turn the bin of each sorted item into the bin of each item as the user listed them."""
    assignment = np.empty(len(instance), bin_of.dtype)
    assignment[instance.order] = bin_of
    return assignment


def renumbered(bin_of: np.ndarray) -> np.ndarray:
    """The same packing, with no gaps in the numbers of its bins."""
    is_used = np.bincount(bin_of) > 0
    new_number = np.cumsum(is_used, dtype=np.int32) - 1
    return new_number[bin_of]


@kernel
def _timed_curve(steps: np.ndarray, checkpoints: np.ndarray, bins: int, evaluations: int, seconds: float) -> np.ndarray:
    """A kernel cannot afford to read a clock, so the run's seconds are spread evenly over its evaluations."""
    seconds_each = seconds / max(evaluations, 1)
    for row in range(len(checkpoints)):
        checkpoints[row, SECONDS] = checkpoints[row, EVALUATIONS] * seconds_each
    curve = np.empty((len(steps) + 1, 3))
    for row, spent in enumerate(steps):
        curve[row, EVALUATIONS] = spent
        curve[row, SECONDS] = min(spent * seconds_each, seconds)
        curve[row, VALUE] = bins + len(steps) - 1 - row
    curve[-1, EVALUATIONS] = evaluations
    curve[-1, SECONDS] = seconds
    curve[-1, VALUE] = bins
    return curve


@dataclass(frozen=True, repr=False)
class ParameterisedPacker(Packer):
    """Every field but `name` is a parameter."""

    limits: ClassVar[dict[str, tuple[float, float]]] = {"budget": (1, MOST_BUDGET)}  # the least and the most allowed

    name: str

    def __post_init__(self) -> None:
        for parameter, (low, high) in self.limits.items():
            if not all(low <= value <= high for value in possible_values(vars(self)[parameter])):
                raise InputError(f"{self.name}: set {parameter} between {low:g} and {high:g}.")

    @property
    def parameters(self) -> dict[str, Value]:
        return {field.name: vars(self)[field.name] for field in fields(self) if field.name != "name"}

    def configured(self, **changes: Any) -> Self:
        settings = converted(changes, self.parameters)
        return replace(self, name=with_settings(self.name, settings), **settings)
