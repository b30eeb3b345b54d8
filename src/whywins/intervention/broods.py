"""Broods of fresh relatives of training instances, from which matched pairs are taken."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whywins.base.forking import spread
from whywins.base.parallel import in_parallel
from whywins.intervention.scales import percentiles
from whywins.intervention.subject import Subject
from whywins.problem.generation import relatives
from whywins.problem.instance import ProblemInstance
from whywins.problem.problem import Problem

_STREAM = 2


@dataclass(frozen=True)
class Brood:
    """Each array has a row for each indicator and a column for each member."""

    values: np.ndarray
    ranks: np.ndarray
    expected: np.ndarray  # each member's score, by the rules


class Broods:
    """Only their indicators are kept, since instances can be large. A member is made again when it is chosen."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._measured: list[Brood] = []
        self._chosen: dict[tuple[int, int], ProblemInstance] = {}

    def __getitem__(self, place: int) -> Brood:
        return self._measured[place]

    def grow_to(self, count: int) -> None:
        if not (places := range(len(self._measured), count)):
            return
        training = self.subject.training
        lab = self.subject.lab
        # Users' code runs in workers of its own, which a forked process must not share.
        runs_user_code = not isinstance(lab.domain.definition, Problem) or bool(self.subject.features.codes)
        on_every_core = in_parallel if runs_user_code else spread
        for values in on_every_core(self._measure, places, lab.jobs, "Making instances"):
            ranks = np.array([percentiles(row, known) for row, known in zip(values, training.values, strict=True)])
            self._measured.append(Brood(values, ranks, self.subject.expected_by_rules(values)))

    def take_over(self, earlier: "Broods") -> None:
        """The same broods, under this subject's rules."""
        self._measured = [replace(b, expected=self.subject.expected_by_rules(b.values)) for b in earlier._measured]
        self._chosen = earlier._chosen

    def members(self, place: int, numbers: Sequence[int]) -> list[ProblemInstance]:
        if any((place, number) not in self._chosen for number in numbers):
            brood = self._make(place)
            for number in numbers:
                member = self._chosen.setdefault((place, number), brood[number])
                member.name = f"matched experiment {place}-{number}"
                member.group = member.seed_key = f"matched experiment {self.subject.fresh_lab.seed} {place}"
        return [self._chosen[place, number] for number in numbers]

    def _make(self, place: int) -> Sequence[ProblemInstance]:
        return relatives(self.subject.lab.domain, self.subject.base(place), self.subject.rng(_STREAM, place))

    def _measure(self, place: int) -> np.ndarray:
        subject = self.subject
        rows = []
        for member in self._make(place):
            values = subject.lab.domain.unmeasured(member) | subject.features.of(member)
            rows.append([values.get(name, np.nan) for name in subject.training.names])
        return np.array(rows, float).T
