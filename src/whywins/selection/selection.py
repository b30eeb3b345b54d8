"""The result of judging selectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from whywins.base.files import FilePath
from whywins.base.findings import Findings
from whywins.base.provenance import Provenance
from whywins.problem.instance import ProblemInstance
from whywins.results.description import descriptive_record
from whywins.results.groups import Groups
from whywins.results.table import ResultsTable
from whywins.selection.model import SelectorModel
from whywins.selection.policies import SelectionPolicy
from whywins.selection.scoring import ORACLE, SINGLE_BEST, Score

BASELINES = (SINGLE_BEST, ORACLE)
ALONE = ", without presolvers"  # after a selector's name, for the scores of its choices with nothing tried first


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Findings):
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
    policies: dict[str, SelectionPolicy]  # after a single split
    example: ProblemInstance | None

    @cached_property
    def scores(self) -> dict[str, dict[str, Any]]:
        """The standings, with the keys of the JSON."""
        scores = {name: score.by_key(self.table.measure.excess) for name, score in self.standings.items()}
        return scores if self.is_sample else descriptive_record(scores)

    @cached_property
    def model(self) -> SelectorModel:
        """The first selector: trained on the training part of a single split, or else on every instance."""
        return self._train()

    def save(self, path: FilePath, overwrite: bool = False) -> Path:
        return self.model.save(path, overwrite)
