"""A trained selector: it predicts, saves as JSON, and runs as an algorithm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from whywins.base.documents import digest, save_document
from whywins.base.files import FilePath
from whywins.base.ownership import overwriting
from whywins.causal.prediction import Predictions, matched_columns, outside_range
from whywins.problem.algorithm import Algorithm
from whywins.problem.chooser import Chooser
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.problem.versioned import Identity
from whywins.selection.policies import POLICIES, Policy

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
    def from_dict(cls, saved: dict[str, Any], policies: Mapping[str, Any] = POLICIES) -> "SelectorModel":
        policy = policies[saved["policy"]["kind"]].from_dict(saved["policy"], len(saved["algorithms"]))
        return cls(**{part.name: saved[part.name] for part in fields(cls)} | {"policy": policy})

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"policy": {"kind": self.policy.kind, **self.policy.to_dict()}}

    def save(self, path: FilePath, overwrite: bool = False) -> Path:
        with overwriting(overwrite):
            return save_document(path, KIND, self.to_dict())

    def version(self, indicator_versions: Sequence[str]) -> str:
        return digest([self.selector, self.policy.to_dict(), indicator_versions])

    def __repr__(self) -> str:
        return f"<selector {self.selector} over {', '.join(self.algorithms)}>"

    def predict(
        self, features: Any, names: Sequence[str] | None = None, instances: Sequence[ProblemInstance] | None = None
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


class SelectorAlgorithm(Chooser):
    def __init__(self, name: str, model: SelectorModel, members: Sequence[Algorithm], features: Features) -> None:
        super().__init__(name, members, features, model.policy.needs, model.provenance["instance_keys"])
        self.policy = model.policy
        self._version = model.version([code.version for code in features.codes])

    @property
    def identity(self) -> Identity:
        return {"method": KIND, "version": self._version, "members": [member.identity for member in self.members]}

    def choose(self, instance: ProblemInstance, values: dict[str, float]) -> int:
        columns = {name: np.array([value]) for name, value in values.items()}
        return int(self.policy.choose(columns, [instance], 1)[0])
