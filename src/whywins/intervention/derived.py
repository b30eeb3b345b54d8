"""An algorithm that reads a few indicators and hands the instance to the variant that its rule names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from whywins.base.documents import plain
from whywins.causal.conditions import Condition, conditions_text
from whywins.causal.rules import all_hold
from whywins.problem.algorithm import Algorithm
from whywins.problem.chooser import Chooser
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.problem.policy import Policy, box_text
from whywins.problem.settings import setting_text, with_settings
from whywins.problem.versioned import Identity


@dataclass(frozen=True)
class Branch:
    conditions: tuple[Condition, ...]
    algorithm: Algorithm


@dataclass(frozen=True)
class NamedBranch:
    conditions: tuple[Condition, ...]
    algorithm: str  # as a command names it


@dataclass(frozen=True)
class DerivedRecord:
    """A derived algorithm as a store keeps it."""

    branches: list[NamedBranch]
    training_keys: list[str]
    problem: str
    indicators: list[str]  # the user's own
    range_cuts: list[float] = field(default_factory=list)

    def algorithm(self, name: str, find: Callable[[str], Algorithm], features: Features) -> "Derived":
        branches = [Branch(branch.conditions, find(branch.algorithm)) for branch in self.branches]
        return Derived(name, branches, features, self.training_keys)


class Derived(Chooser):
    """The first branch whose conditions hold is taken. The last has none."""

    def __init__(self, name: str, branches: Sequence[Branch], features: Features, training_keys: Sequence[str]) -> None:
        needs = sorted({condition.indicator for branch in branches for condition in branch.conditions})
        super().__init__(name, [branch.algorithm for branch in branches], features, needs, training_keys)
        self.branches = branches

    @property
    def named_branches(self) -> list[NamedBranch]:
        return [NamedBranch(branch.conditions, branch.algorithm.spec) for branch in self.branches]

    @property
    def identity(self) -> Identity:
        branches = plain([(branch.conditions, branch.algorithm.identity) for branch in self.branches])
        identity = {"method": "derived", "branches": branches}
        return identity | {"indicators": self.indicator_versions} if self.indicator_versions else identity

    @property
    def rule(self) -> list[str]:
        lines = []
        for place, branch in enumerate(self.branches):
            is_last = place == len(self.branches) - 1
            start = f"{'else if' if place else 'if'} {conditions_text(branch.conditions)}"
            start = ("else" if place else "always") if is_last else start
            lines += [f"{start}: {_fixed_name(branch.algorithm)}", *_situation_lines(branch.algorithm)]
        return lines

    @property
    def has_policies(self) -> bool:
        return any(map(_policies, self.members))

    def choose(self, instance: ProblemInstance, values: dict[str, float]) -> int:
        for place, branch in enumerate(self.branches[:-1]):
            if all_hold(branch.conditions, values, 1).item():
                return place
        return len(self.branches) - 1


def _policies(algorithm: Algorithm) -> dict[str, Policy]:
    return {name: value for name, value in algorithm.parameters.items() if isinstance(value, Policy)}


def _fixed_name(algorithm: Algorithm) -> str:
    usual = {name: policy.otherwise for name, policy in _policies(algorithm).items()}
    return with_settings(algorithm.name, usual) if usual else algorithm.name


def _situation_lines(algorithm: Algorithm) -> list[str]:
    return [
        f"  {'else' if place else 'but'} where {box_text(case.box)}: {setting_text(name, case.value)}"
        for name, policy in _policies(algorithm).items()
        for place, case in enumerate(policy.cases)
    ]
