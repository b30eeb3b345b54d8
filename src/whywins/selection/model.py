"""A trained selector: it predicts, saves as JSON, and runs as an algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from whywins.base.documents import digest, save_document, saved_form
from whywins.base.files import FilePath, overwriting
from whywins.base.provenance import Provenance
from whywins.causal.experience import UNFAMILIAR, outside_range, seldom_blank_among
from whywins.causal.prediction import Predictions, matched_columns
from whywins.causal.rules import Columns
from whywins.problem.algorithm import Algorithm
from whywins.problem.chooser import Chooser
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.problem.versioned import Identity
from whywins.selection.policies import SelectionPolicy
from whywins.selection.record import Basis, Calibration, Counted, Hits, Odds
from whywins.selection.schedules import Try

KIND = "selector"


@dataclass(frozen=True, eq=False, repr=False)
class SelectorModel:
    selector: str
    algorithms: list[str]
    policy: SelectionPolicy
    presolvers: list[Try]  # to try before the features are computed
    record: list[Hits]  # for each algorithm
    ranges: dict[str, tuple[float, float]]
    provenance: Provenance
    feature_steps: list[str] | None = None  # those that it pays for, if not all of a scenario's
    on_known_groups: Calibration | None = None  # this and the next are None if the policy measures no support
    on_new_groups: Calibration | None = None
    blanks: dict[str, int] = field(default_factory=dict)  # how many training instances lacked each feature
    released_policy: dict[str, Any] | None = None  # as an earlier format saved it, by which stores know its runs

    def __post_init__(self) -> None:
        if not self.policy.fits(len(self.algorithms)) or len(self.record) != len(self.algorithms):
            raise ValueError("its algorithms are inconsistent")

    def save(self, path: FilePath, overwrite: bool = False) -> Path:
        with overwriting(overwrite):
            return save_document(path, KIND, self)

    def version(self, indicator_versions: Sequence[str]) -> str:
        return digest([self.selector, self.released_policy or saved_form(self.policy), indicator_versions])

    def __repr__(self) -> str:
        return f"<selector {self.selector} over {', '.join(self.algorithms)}>"

    def predict(
        self, features: Any, names: Sequence[str] | None = None, instances: Sequence[ProblemInstance] | None = None
    ) -> Predictions:
        """The probability is how often such a choice was among the best on held-out instances."""
        names = [str(name) for name in (features.index if names is None else names)]
        columns = matched_columns(features, self.policy.needs, self.ranges)
        chosen = self.policy.choose(columns, instances, len(names))
        are_known = self.policy.are_of_known_groups(columns, len(names))
        odds = self._allowing_for_blanks(self._odds(columns, chosen, are_known), columns, chosen)
        return Predictions(
            instances=names,
            winners=[self.algorithms[choice] for choice in chosen.tolist()],
            probabilities=[own.probability for own in odds],
            grounds=[own.basis for own in odds],
            outside_range=self._flags(columns, are_known),
            further=self._tries(columns, chosen),
        )

    def pass_for_known(self, features: Any) -> np.ndarray:
        """Whether each instance would be taken for one of a known group, with no warning about its range."""
        columns = matched_columns(features, self.policy.needs, self.ranges)
        are_flagged = list(map(bool, outside_range(columns, len(features), self.ranges, (), (), None)))
        return self.policy.are_of_known_groups(columns, len(features)) & ~np.array(are_flagged)

    def _odds(self, columns: Columns, chosen: np.ndarray, are_known: np.ndarray) -> list[Odds]:
        if self.on_known_groups is None or self.on_new_groups is None:
            by_algorithm = [Odds(hits.rate(), Basis(Counted.ALGORITHM, hits)) for hits in self.record]
            return [by_algorithm[choice] for choice in chosen.tolist()]
        support = self.policy.support(columns, chosen)
        if_known = self.on_known_groups.odds(support, len(self.algorithms))
        if_new = self.on_new_groups.odds(support, len(self.algorithms))
        return [(if_known if is_known else if_new)[row] for row, is_known in enumerate(are_known.tolist())]

    def _allowing_for_blanks(self, odds: list[Odds], columns: Columns, chosen: np.ndarray) -> list[Odds]:
        """A policy takes a blank that it has not learned about for some value, and is as sure as if it were."""
        are_blind = np.zeros(len(chosen), bool)
        for name in self._seldom_blank():
            are_blind |= np.isnan(columns[name])
        held_out = sum(hits.chosen for hits in self.record)
        at_least = [Hits(hits.best, held_out) for hits in self.record]  # how often each algorithm was among the best
        ceilings = [Odds(hits.rate(), Basis(Counted.REGARDLESS, hits)) for hits in at_least]
        return [
            ceilings[choice] if is_blind and ceilings[choice].probability < own.probability else own
            for own, choice, is_blind in zip(odds, chosen.tolist(), are_blind.tolist(), strict=True)
        ]

    def _flags(self, columns: dict[str, np.ndarray], are_known: np.ndarray) -> list[list[str]]:
        flags = outside_range(columns, len(are_known), self.ranges, (), self._seldom_blank(), self.policy.experience)
        if self.on_new_groups and self.on_new_groups.of_known_groups:  # so the record says nothing of a new group
            for row in np.flatnonzero(~are_known).tolist():
                flags[row] = flags[row] or [UNFAMILIAR]
        return flags

    def _seldom_blank(self) -> list[str]:
        """The features that the policy reads, and whose blanks training did not teach it."""
        return seldom_blank_among([name for name in self.policy.needs if name in self.ranges], self.blanks)

    def _tries(self, columns: Columns, chosen: np.ndarray) -> dict[str, list[Any]]:
        """The columns `presolvers` and `schedule`, if it has them."""
        found = {}
        if self.presolvers:
            found["presolvers"] = [self._steps(self.presolvers)] * len(chosen)
        if tries := self.policy.tries(columns, chosen):
            found["schedule"] = [self._steps(tries.of(row)) for row in range(len(chosen))]
        return found

    def _steps(self, tries: Sequence[Try]) -> list[dict[str, str | float]]:
        return [{"algorithm": self.algorithms[step.algorithm], "seconds": step.limit} for step in tries]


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
