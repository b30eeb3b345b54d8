"""A trained selector: it predicts, saves as JSON, and runs as an algorithm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from whywins.base.documents import digest, save_document
from whywins.base.files import FilePath
from whywins.base.ownership import overwriting
from whywins.base.provenance import Provenance
from whywins.causal.prediction import Predictions, matched_columns, outside_range
from whywins.problem.algorithm import Algorithm
from whywins.problem.chooser import Chooser
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.problem.versioned import Identity
from whywins.selection.policies import POLICIES, Policy
from whywins.selection.schedules import Try

KIND = "selector"


class Tally(NamedTuple):
    """How often an algorithm was among the best, of the held-out instances for which it was chosen."""

    best: int
    chosen: int


@dataclass(frozen=True, eq=False, repr=False)
class SelectorModel:
    selector: str
    algorithms: list[str]
    policy: Policy
    presolvers: Sequence[Try]  # to try before the features are computed
    record: list[Tally]  # for each algorithm
    ranges: dict[str, tuple[float, float]]
    provenance: Provenance
    feature_steps: list[str] | None = None  # those that it pays for, if not all of a scenario's

    @classmethod
    def from_dict(cls, saved: dict[str, Any], policies: Mapping[str, Any] = POLICIES) -> "SelectorModel":
        return cls(
            selector=saved["selector"],
            algorithms=saved["algorithms"],
            policy=policies[saved["policy"]["kind"]].from_dict(saved["policy"], len(saved["algorithms"])),
            presolvers=[Try(*presolver) for presolver in saved["presolvers"]],
            record=[Tally(*tally) for tally in saved["record"]],
            ranges=saved["ranges"],
            provenance=Provenance.from_dict(saved["provenance"]),
            feature_steps=saved.get("feature_steps"),
        )

    def to_dict(self) -> dict[str, Any]:
        policy = {"kind": self.policy.kind, **self.policy.to_dict()}
        return vars(self) | {"policy": policy, "provenance": self.provenance.to_dict()}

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
            "probability": [(tally.best + 1) / (tally.chosen + 2) for tally in self.record],
            "rule": [
                f"On held-out instances, this choice was among the best {tally.best:,} times out of {tally.chosen:,}."
                for tally in self.record
            ],
        }
        flags = outside_range(columns, len(names), self.ranges, ())
        found = Predictions.by_choice(names, by_choice, chosen, flags).columns
        tries = self.policy.tries(columns, chosen)
        schedules = [tries.of(row) if tries else [] for row in range(len(names))]
        if self.presolvers:
            found["presolvers"] = [self._steps(self.presolvers)] * len(names)
        if tries:
            found["schedule"] = [self._steps(schedule) for schedule in schedules]
        found["rule"] = [
            rule + self._advice([*self.presolvers, *schedule])
            for rule, schedule in zip(found["rule"], schedules, strict=True)
        ]
        return Predictions(found)

    def _steps(self, tries: Sequence[Try]) -> list[dict[str, Any]]:
        return [{"algorithm": self.algorithms[step.algorithm], "seconds": step.limit} for step in tries]

    def _advice(self, tries: Sequence[Try]) -> str:
        steps = ", then ".join(f"{self.algorithms[step.algorithm]} for {step.limit:g}" for step in tries)
        return f" Before it, try {steps} (in the unit of the run times)." if tries else ""


class SelectorAlgorithm(Chooser):
    def __init__(self, name: str, model: SelectorModel, members: Sequence[Algorithm], features: Features) -> None:
        super().__init__(name, members, features, model.policy.needs, model.provenance.instance_keys)
        self.policy = model.policy
        self._version = model.version([code.version for code in features.codes])

    @property
    def identity(self) -> Identity:
        return {"method": KIND, "version": self._version, "members": [member.identity for member in self.members]}

    def choose(self, instance: ProblemInstance, values: dict[str, float]) -> int:
        columns = {name: np.array([value]) for name, value in values.items()}
        return int(self.policy.choose(columns, [instance], 1)[0])
