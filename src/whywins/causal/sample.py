"""The instances that a graph is learned from, as levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whywins.causal.evidence import Evidence
from whywins.causal.variables import Variable


@dataclass(frozen=True, eq=False)
class Sample:
    """Each array has a row for each variable, the outcome last, and a column for each instance."""

    values: np.ndarray
    levels: np.ndarray
    known: np.ndarray
    groups: np.ndarray | None

    def __len__(self) -> int:
        return self.levels.shape[1]

    def rows(self, chosen: np.ndarray) -> "Sample":
        groups = None if self.groups is None else self.groups[chosen]
        return Sample(self.values[:, chosen], self.levels[:, chosen], self.known[:, chosen], groups)


def sample_of(evidence: Evidence, variables: Sequence[Variable], outcome: np.ndarray, seed: int) -> Sample:
    """Unknown opening behaviour is drawn from the known, so that conditioning on it does not tell what was decided.

    The drawn values never test the behaviour itself, and are never counted in a probability table.
    """
    rng = np.random.default_rng([seed, 1])
    values = np.array([evidence[variable.name] for variable in variables])
    known = np.array([evidence.known(variable.name) for variable in variables])
    for row, is_known in zip(values, known, strict=True):
        if is_known.any():
            row[~is_known] = rng.choice(row[is_known], np.count_nonzero(~is_known))
    levels = [variable.levels(row) for variable, row in zip(variables, values, strict=True)]
    return Sample(
        values=np.vstack([values, outcome]),
        levels=np.array([*levels, outcome], np.uint8),
        known=np.vstack([known, np.ones(len(outcome), bool)]),
        groups=evidence.groups,
    )
