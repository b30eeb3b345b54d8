"""A derived algorithm, with its score on instances that took no part in deriving it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from whywins.base.findings import Findings, counted
from whywins.intervention.components import ComponentEffects
from whywins.intervention.derived import Derived
from whywins.results.caveats import caveats
from whywins.results.comparison import Comparison


@dataclass(frozen=True, eq=False, repr=False)
class Redesign(Findings):
    algorithm: Derived
    effects: list[ComponentEffects]
    comparison: Comparison

    @property
    def improves_on(self) -> dict[str, bool]:
        return {pair.b: pair.leader == pair.a for pair in self.comparison.pairs if pair.a == self.algorithm.name}

    def conclusions(self) -> list[str]:
        name = self.algorithm.name
        lines = [
            f"{name} was derived on {counted(len(self.algorithm.training_keys), 'instance')} and scored on "
            f"{len(self.comparison.table):,} others. Its rule:",
            *(f"    {line}" for line in self.algorithm.rule),
        ]
        for pair in self.comparison.pairs:
            if pair.a == name:
                lines.append(("" if pair.leader == name else f"It is no better than {pair.b}. ") + pair.sentence())
        return lines + caveats(self.comparison.table, self.comparison.provenance)

    def tables(self) -> dict[str, pd.DataFrame]:
        return self.comparison.tables() | {title: t for found in self.effects for title, t in found.tables().items()}

    def brief_tables(self) -> dict[str, pd.DataFrame]:
        return self.comparison.brief_tables()

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.algorithm.name,
            "rule": "\n".join(self.algorithm.rule),
            "branches": self.algorithm.to_dict()["branches"],
            "derived_on": len(self.algorithm.training_keys),
            "improves_on": self.improves_on,
            "held_out": self.comparison.to_dict(),
            "effects": [found.to_dict() for found in self.effects],
            "conclusions": self.conclusions(),
        }
