"""A trained selector: it predicts, saves as JSON, and runs as an algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from whywins.base.documents import digest, save_document
from whywins.base.files import FilePath
from whywins.binpacking.indicators import indicator_work
from whywins.binpacking.instance import Instance
from whywins.binpacking.selection.per_bin import PER_BIN, bin_rules, pack_by_bins
from whywins.causal.prediction import Predictions, matched_columns, outside_range
from whywins.experiment.features import Features
from whywins.problem.algorithm import Algorithm, Attempt, in_file_order
from whywins.selection.policies import POLICIES, ForestPolicy, Policy
from whywins.user_code.solver import OwnIndicators

KIND = "selector"


@dataclass(frozen=True, eq=False, repr=False)
class SelectorModel:
    selector: str
    algorithms: list[str]
    policy: Policy
    presolvers: Sequence[tuple[int, float]]  # algorithms to try first, each with its time limit
    record: list[tuple[int, int]]  # for each algorithm: held-out choices of it that were best, and all of them
    ranges: dict[str, tuple[float, float]]
    provenance: dict[str, Any]

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "SelectorModel":
        policy = POLICIES[saved["policy"]["kind"]].from_dict(saved["policy"], len(saved["algorithms"]))
        return cls(**{part.name: saved[part.name] for part in fields(cls)} | {"policy": policy})

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"policy": {"kind": self.policy.kind, **self.policy.to_dict()}}

    def save(self, path: FilePath) -> Path:
        return save_document(path, KIND, self.to_dict())

    def __repr__(self) -> str:
        return f"<selector {self.selector} over {', '.join(self.algorithms)}>"

    def predict(
        self, features: Any, names: Sequence[str] | None = None, instances: Sequence[Instance] | None = None
    ) -> Predictions:
        """The probability is how often that choice was among the best on held-out instances."""
        names = [str(name) for name in (features.index if names is None else names)]
        columns = matched_columns(features, self.policy.needs, self.ranges)
        chosen = self.policy.choose(columns, instances, len(names))
        by_choice: dict[str, list[Any]] = {
            "winner": self.algorithms,
            "probability": [(best + 1) / (count + 2) for best, count in self.record],
            "rule": [
                f"On held-out instances, this choice was among the best {best:,} times out of {count:,}."
                for best, count in self.record
            ],
        }
        if self.presolvers:
            steps = [{"algorithm": self.algorithms[place], "seconds": limit} for place, limit in self.presolvers]
            first = ", then ".join(f"{step['algorithm']} for {step['seconds']:g}" for step in steps)
            by_choice["rule"] = [
                f"{rule} Before it, try {first} (in the unit of the run times)." for rule in by_choice["rule"]
            ]
            by_choice["presolvers"] = [steps] * len(self.algorithms)
        return Predictions.by_choice(names, by_choice, chosen, outside_range(columns, len(names), self.ranges, ()))


class SelectorAlgorithm(Algorithm):
    """It is charged for the indicators that it consults, as well as for the algorithm that it chooses."""

    def __init__(
        self, name: str, model: SelectorModel, members: Sequence[Algorithm], own: Sequence[OwnIndicators]
    ) -> None:
        self.name, self.model, self.members, self.own = name, model, members, own
        self.deterministic = all(member.deterministic for member in members)
        self.training_keys = frozenset(model.provenance["instance_keys"])
        self._version = digest([model.selector, model.policy.to_dict(), [source.code.version for source in own]])

    @property
    def identity(self) -> dict[str, Any]:
        return {"method": KIND, "version": self._version, "members": [member.identity for member in self.members]}

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        policy = self.model.policy
        if self.model.selector == PER_BIN and isinstance(policy, ForestPolicy):
            home, work = pack_by_bins(policy, bin_rules(self.model.algorithms), instance)
            return Attempt(in_file_order(instance, home), work)
        values = Features(policy.needs, self.own).of(instance)
        chosen = policy.choose({name: np.array([value]) for name, value in values.items()}, [instance], 1)[0]
        return self.members[chosen].attempt(instance, seed, trace).charged(indicator_work(instance, policy.needs))
