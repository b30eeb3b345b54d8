"""What a trained selector keeps. Policies are plain data, so they save as JSON and load without scikit-learn."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from whywins.causal.rules import Columns
from whywins.problem.instance import ProblemInstance
from whywins.selection.schedules import Tries


class Policy:
    kind: ClassVar[str]
    needs: Sequence[str]  # the features that `choose` reads

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> Self:
        """Raise ValueError if what was saved does not fit this many algorithms."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, object]:
        raise NotImplementedError

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        """The position of the chosen algorithm for each instance."""
        raise NotImplementedError

    def support(self, columns: Columns, choices: np.ndarray) -> np.ndarray:
        """How clear each choice is, from 0 to 1, or NaN if this policy cannot tell. It is no probability yet."""
        return np.full(len(choices), np.nan)

    def are_familiar(self, columns: Columns, count: int) -> np.ndarray:
        """Whether each instance is like one in training. A policy that cannot tell takes them all to be."""
        return np.ones(count, bool)

    def tries(self, columns: Columns, choices: np.ndarray) -> Tries | None:
        """What to try briefly on each instance before its choice, if this policy makes schedules."""
        return None

    def details(self) -> dict[str, object]:
        """What a reader may want to know of it, by name."""
        return {}

    def _rows(self, columns: Columns, count: int) -> np.ndarray:
        rows = np.empty((count, len(self.needs)))
        for place, name in enumerate(self.needs):
            rows[:, place] = columns[name]
        return rows
