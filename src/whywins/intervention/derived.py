"""An algorithm that reads a few indicators and hands the instance to the variant that its rule names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whywins.base.documents import plain
from whywins.binpacking.indicators import indicator_work, instance_indicators
from whywins.binpacking.instance import Instance
from whywins.causal.rules import Condition
from whywins.problem.algorithm import Algorithm, Attempt


@dataclass(frozen=True)
class Branch:
    conditions: tuple[Condition, ...]
    algorithm: Algorithm


class Derived(Algorithm):
    """The first branch whose conditions hold is taken. The last has none."""

    def __init__(self, name: str, branches: Sequence[Branch], training_keys: Sequence[str]) -> None:
        self.name, self.branches, self.training_keys = name, branches, frozenset(training_keys)
        self.deterministic = all(branch.algorithm.deterministic for branch in branches)
        self._needs = sorted({condition.indicator for branch in branches for condition in branch.conditions})

    @classmethod
    def from_dict(cls, name: str, saved: dict[str, Any], find: Callable[[str], Algorithm]) -> "Derived":
        branches = [
            Branch(tuple(Condition(**c) for c in b["conditions"]), find(b["algorithm"])) for b in saved["branches"]
        ]
        return cls(name, branches, saved["training_keys"])

    def to_dict(self) -> dict[str, Any]:
        branches = [{"conditions": branch.conditions, "algorithm": branch.algorithm.name} for branch in self.branches]
        return plain({"branches": branches, "training_keys": sorted(self.training_keys)})

    @property
    def identity(self) -> dict[str, Any]:
        return {"method": "derived", "branches": plain([(b.conditions, b.algorithm.identity) for b in self.branches])}

    @property
    def rule(self) -> list[str]:
        lines = [
            f"{'else if' if place else 'if'} {' and '.join(map(str, branch.conditions))}: {branch.algorithm.name}"
            for place, branch in enumerate(self.branches[:-1])
        ]
        return [*lines, f"{'else' if lines else 'always'}: {self.branches[-1].algorithm.name}"]

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        values = instance_indicators(instance, self._needs)
        taken = next(b for b in self.branches if all(c.holds(np.array(values[c.indicator])) for c in b.conditions))
        return taken.algorithm.attempt(instance, seed, trace).charged(indicator_work(instance, self._needs))
