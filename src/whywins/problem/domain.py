"""A problem as the rest of whywins sees it, wherever its methods run."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from whywins.problem.features import Features, IndicatorSource
from whywins.problem.instance import ProblemInstance
from whywins.problem.problem import Problem
from whywins.problem.spaces import Space, Value
from whywins.problem.versioned import Code

BOUND = "bound"


class Domain(ABC):
    name: str
    objective: str
    maximise: bool
    knobs: Mapping[str, Space]
    edits: Mapping[str, Space]
    labels: Mapping[str, str] = {}
    meanings: Mapping[str, str]
    can_generate: bool
    can_mutate: bool
    can_shrink: bool
    indicators: IndicatorSource | None
    bounds: IndicatorSource | None  # it gives the one indicator BOUND
    costly: Collection[str] = ()  # indicators too slow for an algorithm to consult
    map_axes: Sequence[str] = ()  # two indicators that suit a map of its instances
    provable: bool = False  # whether `prove` can raise its bounds
    trajectory_name: str  # what solvers report along the way

    @property
    def sign(self) -> int:
        """Times a value, it gives a cost: something to minimise."""
        return -1 if self.maximise else 1

    @property
    @abstractmethod
    def definition(self) -> Problem | Code:
        """The problem, in a form that a worker process can load."""

    @abstractmethod
    def from_bytes(self, content: bytes) -> ProblemInstance: ...

    @abstractmethod
    def adopt(self, instance: object) -> ProblemInstance:
        """An instance that a user passed from Python."""

    @abstractmethod
    def generate(self, seed: Sequence[int], knobs: Mapping[str, Value]) -> ProblemInstance:
        """The same seed and knobs give the same instance."""

    @abstractmethod
    def edit(self, instance: ProblemInstance, seed: Sequence[int], edits: Mapping[str, Value]) -> ProblemInstance:
        """A changed copy. The same seed and edits give the same copy."""

    @abstractmethod
    def mutate(self, instance: ProblemInstance, seed: Sequence[int], steps: int) -> ProblemInstance:
        """The end of a random walk from neighbour to neighbour. The same seed gives the same walk."""

    @abstractmethod
    def shrink(self, instance: ProblemInstance, first: int, count: int) -> list[ProblemInstance]:
        """Some of its smaller instances, by their places among all. There are fewer than `count` at the end."""

    @abstractmethod
    def read(self, file: Path) -> list[ProblemInstance]: ...

    def keep_to(self, instances: Sequence[ProblemInstance]) -> None:  # noqa: B027
        """These are in use, so refuse to generate others beside them once `generate` has changed."""

    def features(self, others: Sequence[IndicatorSource] = ()) -> Features:
        return Features([*filter(None, [self.indicators]), *others], self.knobs)

    def failure_value(self, instance: ProblemInstance) -> float | None:
        """A value worse than any answer's, where the problem has one."""
        return None

    def unit(self, instance: ProblemInstance) -> float | None:
        """What a value is divided by to give a quality that compares between instances, where there is such a thing."""
        return None
