"""The result of judging selectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from whywins.base.documents import plain
from whywins.base.files import FilePath
from whywins.base.findings import Described
from whywins.base.provenance import Provenance
from whywins.problem.instance import ProblemInstance
from whywins.results.caveats import bound_facts
from whywins.results.description import descriptive_record
from whywins.results.groups import Groups
from whywins.results.table import ResultsTable
from whywins.selection.model import SelectorModel
from whywins.selection.policy import Policy
from whywins.selection.scoring import ORACLE, SINGLE_BEST, Score

BASELINES = (SINGLE_BEST, ORACLE)
ALONE = ", without presolvers"  # after a selector's name, for the scores of its choices with nothing tried first


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Described):
    table: ResultsTable  # the held-out instances
    standings: dict[str, Score]  # each selector's, then the baselines'
    choices: pd.DataFrame  # each selector's choice on each held-out instance
    costs: pd.DataFrame  # and what that cost, for paired tests
    groups: Groups  # of the held-out instances
    with_siblings: int  # how many of them had others of their group in training
    thrifty: set[str]  # the selectors that left some feature steps unpaid
    provenance: Provenance
    is_sample: bool  # False if a search picked some held-out instances
    _train: Callable[[], SelectorModel]
    policies: dict[str, Policy]  # after a single split
    example: ProblemInstance | None

    @cached_property
    def scores(self) -> dict[str, dict[str, Any]]:
        """The standings, with the keys of the JSON."""
        scores = {name: score.to_dict(self.table.measure.excess) for name, score in self.standings.items()}
        return scores if self.is_sample else descriptive_record(scores)

    @cached_property
    def model(self) -> SelectorModel:
        """The first selector: trained on the training part of a single split, or else on every instance."""
        return self._train()

    def save(self, path: FilePath, overwrite: bool = False) -> Path:
        return self.model.save(path, overwrite)

    def to_dict(self) -> dict[str, Any]:
        first = self.choices.columns[0]
        details: dict[str, dict[str, object]] = {}
        for name, policy in self.policies.items():
            for key, value in policy.details().items():
                details.setdefault(key, {})[name] = value
        return plain(
            {
                "selector": first,
                "algorithms": self.table.algorithms,
                "instances": len(self.table),
                "measure": self.table.measure.label,
                **self.scores[first],
                **{name: self.standings[name].mean for name in BASELINES},
                "groups": {
                    "count": len(self.groups),
                    "source": self.groups.source,
                    "with_siblings": self.with_siblings,
                },
                "shown_worse": [name for name in self.choices if self.is_sample and self.standings[name].is_worse],
                **bound_facts(self.table),
                "selectors": {name: row for name, row in self.scores.items() if name not in BASELINES},
                "baselines": {name: self.scores[name] for name in BASELINES},
                **details,
                "conclusions": self.conclusions(),
                "provenance": self.provenance.facts(),
            }
        )
