"""The policies that serve any problem, by the kind under which they are saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from whywins.base.documents import structured
from whywins.causal.rules import Columns, Rule, indicators_of, probabilities
from whywins.causal.trees import Trees
from whywins.problem.instance import ProblemInstance
from whywins.selection.policy import Policy
from whywins.selection.regret_policy import RegretPolicy


@dataclass(frozen=True, eq=False)
class ForestPolicy(Policy):
    """It chooses the least loss that its trees expect."""

    kind: ClassVar[str] = "forest"
    needs: Sequence[str]
    trees: Trees

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> Self:
        return cls(saved["needs"], Trees.from_dict(saved, "losses", len(saved["needs"]), algorithms))

    def to_dict(self) -> dict[str, object]:
        return {"needs": list(self.needs), **self.trees.to_dict("losses")}

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        return self.choose_rows(self._rows(columns, count))

    def choose_rows(self, rows: np.ndarray) -> np.ndarray:
        return self.trees.mean(rows).argmin(axis=1)


class Duel(NamedTuple):
    first: int
    second: int
    rules: tuple[Rule, ...]


@dataclass(frozen=True, eq=False)
class PairwisePolicy(Policy):
    """The pre-run rules of each pair. It chooses the algorithm whose worst duel is the most favourable."""

    kind: ClassVar[str] = "pairwise"
    needs: Sequence[str]
    duels: list[Duel]
    preference: list[int]  # the algorithms from best to worst overall, which settles ties

    @classmethod
    def of(cls, duels: list[Duel], preference: list[int]) -> Self:
        return cls(indicators_of([rule for duel in duels for rule in duel.rules]), duels, preference)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> Self:
        duels = [
            Duel(first, second, tuple(structured(rule, Rule) for rule in rules))
            for first, second, rules in saved["duels"]
        ]
        named = {algorithm for duel in duels for algorithm in (duel.first, duel.second)}
        if sorted(saved["preference"]) != list(range(algorithms)) or not named <= set(range(algorithms)):
            raise ValueError("its algorithms are inconsistent")
        return cls.of(duels, saved["preference"])

    def to_dict(self) -> dict[str, object]:
        return {"duels": self.duels, "preference": self.preference}

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        worst = np.ones((count, len(self.preference)))
        for duel in self.duels:
            chances = probabilities(duel.rules, columns, count)
            lead = chances[:, 0] - chances[:, 1]
            worst[:, duel.first] = np.minimum(worst[:, duel.first], lead)
            worst[:, duel.second] = np.minimum(worst[:, duel.second], -lead)
        return np.array(self.preference)[worst[:, self.preference].argmax(axis=1)]

    def support(self, columns: Columns, choices: np.ndarray) -> np.ndarray:
        """The chance that the choice does not lose its hardest duel."""
        risks = np.zeros((len(choices), len(self.preference)))
        for duel in self.duels:
            chances = probabilities(duel.rules, columns, len(choices))
            risks[:, duel.first] = np.maximum(risks[:, duel.first], chances[:, 1])
            risks[:, duel.second] = np.maximum(risks[:, duel.second], chances[:, 0])
        return 1 - risks[np.arange(len(choices)), choices]


POLICIES: dict[str, type[Policy]] = {policy.kind: policy for policy in (ForestPolicy, RegretPolicy, PairwisePolicy)}
