"""What a model of one pair is learned from: indicators in tiers, and who won."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whywins.base.errors import InputError
from whywins.causal.variables import BEHAVIOUR, INSTANCE, OUTCOME_NAME, behaviour_name
from whywins.results.dominance import dominance
from whywins.results.table import ResultsTable


@dataclass(frozen=True, eq=False)
class Evidence:
    names: tuple[str, ...]
    tiers: tuple[str, ...]
    values: np.ndarray  # a row for each indicator and a column for each instance
    outcome: np.ndarray
    on_quality: np.ndarray

    def __len__(self) -> int:
        return len(self.outcome)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[self.names.index(name)]

    def tier(self, name: str) -> str:
        return self.tiers[self.names.index(name)]

    def rows(self, chosen: np.ndarray) -> "Evidence":
        values = np.ascontiguousarray(self.values[:, chosen])
        return replace(self, values=values, outcome=self.outcome[chosen], on_quality=self.on_quality[chosen])

    def only(self, names: Sequence[str]) -> "Evidence":
        if tuple(names) == self.names:
            return self
        places = [self.names.index(name) for name in names]
        return replace(self, names=tuple(names), tiers=tuple(self.tiers[p] for p in places), values=self.values[places])

    def before_run(self) -> "Evidence":
        return self.only([name for name, tier in zip(self.names, self.tiers, strict=True) if tier == INSTANCE])


def gather(table: ResultsTable, a: str, b: str) -> Evidence:
    """The behaviour of both algorithms is named as in `gtn[ta-multi]`."""
    columns = {name: (INSTANCE, values) for name, values in table.features.items()}
    for algorithm in (a, b):
        for indicator, values in table.behaviour.get(algorithm, {}).items():
            columns[behaviour_name(indicator, algorithm)] = BEHAVIOUR, values
    if OUTCOME_NAME in columns:
        raise InputError(f"A feature is named {OUTCOME_NAME!r}, as the model's outcome is. Rename the feature.")
    matrix = np.empty((len(columns), len(table)))
    for row, (_, values) in zip(matrix, columns.values(), strict=True):
        row[:] = values
    return Evidence(tuple(columns), tuple(tier for tier, _ in columns.values()), matrix, *dominance(table, a, b))
