"""A trained selector: it predicts, saves as JSON, and runs as an algorithm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from whywins.base.documents import digest, save_document, structured
from whywins.base.files import FilePath
from whywins.base.ownership import overwriting
from whywins.base.provenance import Provenance
from whywins.causal.predicting import UNFAMILIAR
from whywins.causal.prediction import Predictions, matched_columns, outside_range
from whywins.causal.rules import Columns
from whywins.problem.algorithm import Algorithm
from whywins.problem.chooser import Chooser
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.problem.versioned import Identity
from whywins.selection.policies import POLICIES
from whywins.selection.policy import Policy
from whywins.selection.record import Bands, Odds, Tally, blind_odds, overall_odds
from whywins.selection.schedules import Tries, Try

KIND = "selector"
_LEAST_BLANKS = 10  # training instances without a feature; fewer do not teach what its blank means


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
    bands: dict[str, Bands] = field(default_factory=dict)  # "familiar" and "unfamiliar", if the policy has support
    blanks: dict[str, int] = field(default_factory=dict)  # how many training instances lacked each feature

    @classmethod
    def from_dict(cls, saved: dict[str, Any], policies: Mapping[str, type[Policy]] = POLICIES) -> Self:
        policy_class = policies[saved["policy"]["kind"]]
        bands = saved.get("bands")
        if len(saved["record"]) != len(saved["algorithms"]):
            raise ValueError("its record is inconsistent")
        return cls(
            selector=saved["selector"],
            algorithms=saved["algorithms"],
            policy=policy_class.from_dict(saved["policy"], len(saved["algorithms"])),
            presolvers=[Try(*presolver) for presolver in saved["presolvers"]],
            record=[Tally.from_list(tally) for tally in saved["record"]],
            ranges=saved["ranges"],
            provenance=structured(saved["provenance"], Provenance),
            feature_steps=saved.get("feature_steps"),
            bands={kind: Bands.from_dict(bands[kind]) for kind in ("familiar", "unfamiliar")} if bands else {},
            blanks={name: int(count) for name, count in dict(saved.get("blanks", {})).items()},
        )

    def to_dict(self) -> dict[str, object]:
        policy = {"kind": self.policy.kind, **self.policy.to_dict()}
        bands = {kind: vars(own) for kind, own in self.bands.items()}
        return vars(self) | {"policy": policy, "bands": bands}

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
        """The probability is how often such a choice was among the best on held-out instances."""
        names = [str(name) for name in (features.index if names is None else names)]
        columns = matched_columns(features, self.policy.needs, self.ranges)
        chosen = self.policy.choose(columns, instances, len(names))
        # Only the bands depend on it, and it takes a pass over the training instances.
        are_familiar = self.policy.are_familiar(columns, len(names)) if self.bands else np.ones(len(names), bool)
        odds = self._allowing_for_blanks(self._odds(columns, chosen, are_familiar), columns, chosen)
        predictions = Predictions(
            {
                "name": names,
                "winner": [self.algorithms[choice] for choice in chosen.tolist()],
                "probability": [own.probability for own in odds],
                "rule": [own.reason for own in odds],
                "outside_range": self._flags(columns, are_familiar),
            }
        )
        return self._with_tries(predictions, self.policy.tries(columns, chosen))

    def _odds(self, columns: Columns, chosen: np.ndarray, are_familiar: np.ndarray) -> list[Odds]:
        if not self.bands:
            by_algorithm = [overall_odds(tally) for tally in self.record]
            return [by_algorithm[choice] for choice in chosen.tolist()]
        support = self.policy.support(columns, chosen)
        if_familiar = self.bands["familiar"].odds(support, len(self.algorithms))
        if_unfamiliar = self.bands["unfamiliar"].odds(support, len(self.algorithms))
        return [
            (if_familiar if is_familiar else if_unfamiliar)[row]
            for row, is_familiar in enumerate(are_familiar.tolist())
        ]

    def _allowing_for_blanks(self, odds: list[Odds], columns: Columns, chosen: np.ndarray) -> list[Odds]:
        """A policy takes a blank that it has not learned about for some value, and is as sure as if it were."""
        are_blind = np.zeros(len(chosen), bool)
        for name in self._seldom_blank(_LEAST_BLANKS):
            are_blind |= np.isnan(columns[name])
        held_out = sum(tally.chosen for tally in self.record)
        ceilings = [blind_odds(tally, held_out) for tally in self.record]
        return [
            min(own, ceilings[choice]) if is_blind else own
            for own, choice, is_blind in zip(odds, chosen.tolist(), are_blind.tolist(), strict=True)
        ]

    def _flags(self, columns: dict[str, np.ndarray], are_familiar: np.ndarray) -> list[list[str]]:
        flags = outside_range(columns, len(are_familiar), self.ranges, decisive=())
        for name in self._seldom_blank(1):
            for row in np.flatnonzero(np.isnan(columns[name])).tolist():
                flags[row].append(name)
        if self.bands and self.bands["unfamiliar"].of_known_groups:  # so the record says nothing of a new group
            for row in np.flatnonzero(~are_familiar).tolist():
                flags[row] = flags[row] or [UNFAMILIAR]
        return flags

    def _seldom_blank(self, least: int) -> list[str]:
        """The features that the policy reads, and that were blank in fewer than `least` training instances."""
        return [name for name in self.policy.needs if name in self.ranges and self.blanks.get(name, 0) < least]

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
