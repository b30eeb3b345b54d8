"""The result of judging selectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from whywins.base.documents import plain
from whywins.base.files import FilePath
from whywins.base.findings import Findings, cell_text, counted
from whywins.base.provenance import Provenance
from whywins.problem.instance import ProblemInstance
from whywins.results.caveats import bound_facts, caveats, search_warning
from whywins.results.description import descriptive_record, descriptive_tables
from whywins.results.groups import Groups
from whywins.results.table import ResultsTable
from whywins.selection.model import SelectorModel
from whywins.selection.policy import Policy
from whywins.selection.scoring import ORACLE, SINGLE_BEST, Score

BASELINES = (SINGLE_BEST, ORACLE)
ALONE = ", without presolvers"  # after a selector's name, for the scores of its choices with nothing tried first
_ONE_GROUP = "The held-out instances are of one group, so the intervals cover further instances of that group only."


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

    def title_of(self, name: str) -> str:
        single = f"single best ({self.standings[SINGLE_BEST].algorithm})"
        return {SINGLE_BEST: single, ORACLE: "oracle"}.get(name, name)

    def conclusions(self) -> list[str]:
        return [*self.findings(), *self.cautions()]

    def cautions(self) -> list[str]:
        if not self.is_sample:
            return caveats(self.table, self.provenance)
        return [self._scope(), *caveats(self.table, replace(self.provenance, searched=None))]

    def findings(self) -> list[str]:
        measure = "" if "bound" in self.table.instances else f"a mean {self.table.measure.label} of "
        baselines = (
            f"On {counted(len(self.table), 'held-out instance')}, the {self.title_of(SINGLE_BEST)} gets "
            f"{measure}{self._result(SINGLE_BEST)}, and the oracle {self._result(ORACLE)}. "
            "The single best is picked with hindsight on these instances."
        )
        selectors = [
            f"The {name} selector gets {self._result(name)}. {self._verdict(name)}{self._extras(name)}"
            for name in self.choices
        ]
        return [*([] if self.is_sample else search_warning(self.provenance)), baselines, *selectors]

    def _result(self, name: str) -> str:
        score = self.standings[name]
        if score.optimal is None:
            return cell_text(score.mean)
        unit = self.table.measure.excess.replace("_", " ")
        return f"{cell_text(score.optimal)} optimal with {cell_text(score.excess)} {unit}"

    def _verdict(self, name: str) -> str:
        score = self.standings[name]
        if score.gap_closed_interval is None:
            return "One algorithm is best everywhere, so no selector can gain."
        if not self.is_sample:
            return f"That closes {score.gap_closed:.0%} of the gap on these instances."
        low, high = score.gap_closed_interval
        closed = f"That closes {score.gap_closed:.0%} of the gap (95% interval {low:.0%} to {high:.0%})"
        if low > 0:
            return f"{closed}."
        if score.is_worse:
            return f"{closed}, so it is worse than the single best, even one picked without hindsight."
        unproven = f"{closed}, so it is not shown to be better than the single best."
        return f"{unproven} Nor is it shown to be worse than one picked without hindsight." if high < 0 else unproven

    def _extras(self, name: str) -> str:
        """What the selector does besides choosing."""
        text = ""
        if alone := self.standings.get(name + ALONE):
            text += f" It first tries a few algorithms briefly; its choice alone gets {cell_text(alone.mean)}."
        if name in self.thrifty:
            text += " It pays only for the feature steps that were worth their time in training."
        return text

    def _scope(self) -> str:
        """Which groups were used, and so which new instances the scores speak for."""
        groups = self.groups.sentence() if len(self.groups) > 1 else _ONE_GROUP
        if self.with_siblings:
            return (
                f"{groups} This split leaves siblings of {counted(self.with_siblings, 'held-out instance')} in "
                "training, so the scores hold for more instances of these groups, and may flatter on new ones."
            )
        return f"{groups} Whole groups were held out." if self.groups.are_shared else groups

    def tables(self) -> dict[str, pd.DataFrame]:
        rows = [{"selector": self.title_of(name), **row} for name, row in self.scores.items()]
        frame = pd.DataFrame(rows).drop(columns=["algorithm", "score_interval"])
        found = {"Selectors on the same held-out instances": frame.rename(columns=lambda name: name.replace("_", " "))}
        return found if self.is_sample else descriptive_tables(found)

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
