"""A trained selector: it predicts, saves as JSON, and runs as an algorithm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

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
from whywins.selection.policies import POLICIES
from whywins.selection.policy import Policy
from whywins.selection.schedules import Tries, Try

KIND = "selector"


class Tally(NamedTuple):
    """How often an algorithm was among the best, of the held-out instances for which it was chosen."""

    best: int
    chosen: int

    @property
    def probability(self) -> float:
        """By Laplace's rule, so that a short record claims no certainty."""
        return (self.best + 1) / (self.chosen + 2)

    def sentence(self) -> str:
        return f"On held-out instances, this choice was among the best {self.best:,} times out of {self.chosen:,}."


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
    def from_dict(cls, saved: dict[str, Any], policies: Mapping[str, type[Policy]] = POLICIES) -> Self:
        policy_class = policies[saved["policy"]["kind"]]
        return cls(
            selector=saved["selector"],
            algorithms=saved["algorithms"],
            policy=policy_class.from_dict(saved["policy"], len(saved["algorithms"])),
            presolvers=[Try(*presolver) for presolver in saved["presolvers"]],
            record=[Tally(*tally) for tally in saved["record"]],
            ranges=saved["ranges"],
            provenance=Provenance.from_dict(saved["provenance"]),
            feature_steps=saved.get("feature_steps"),
        )

    def to_dict(self) -> dict[str, object]:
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
        by_choice: dict[str, Sequence[object]] = {
            "winner": self.algorithms,
            "probability": [tally.probability for tally in self.record],
            "rule": [tally.sentence() for tally in self.record],
        }
        flags = outside_range(columns, len(names), self.ranges, decisive=())
        predictions = Predictions.by_choice(names, by_choice, chosen, flags)
        return self._with_tries(predictions, self.policy.tries(columns, chosen))

    def _with_tries(self, predictions: Predictions, tries: Tries | None) -> Predictions:
        columns = dict(predictions.columns)
        schedules = [tries.of(row) if tries else [] for row in range(len(predictions))]
        if self.presolvers:
            columns["presolvers"] = [self._steps(self.presolvers)] * len(predictions)
        if tries:
            columns["schedule"] = [self._steps(schedule) for schedule in schedules]
        columns["rule"] = [
            rule + self._advice([*self.presolvers, *schedule])
            for rule, schedule in zip(columns["rule"], schedules, strict=True)
        ]
        return Predictions(columns)

    def _steps(self, tries: Sequence[Try]) -> list[dict[str, str | float]]:
        return [{"algorithm": self.algorithms[step.algorithm], "seconds": step.limit} for step in tries]

    def _advice(self, tries: Sequence[Try]) -> str:
        steps = ", then ".join(f"{self.algorithms[step.algorithm]} for {step.limit:g}" for step in tries)
        return f" Before it, try {steps} (in the unit of the run times)." if tries else ""


class SelectorAlgorithm(Chooser):
    """A selector among the algorithms that it chooses from, so that it can be run and compared as they are."""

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
