"""The result of judging selectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from whywins.base.documents import plain
from whywins.base.files import FilePath
from whywins.base.findings import Findings, cell_text, counted
from whywins.problem.instance import ProblemInstance
from whywins.results.caveats import bound_facts, caveats
from whywins.results.table import ResultsTable
from whywins.selection.model import SelectorModel
from whywins.selection.policies import Policy

BASELINES = ("single_best", "virtual_best")


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Findings):
    table: ResultsTable  # the held-out instances
    scores: dict[str, dict[str, Any]]  # each selector's, then the baselines'
    choices: pd.DataFrame  # each selector's choice on each held-out instance
    costs: pd.DataFrame  # and what that cost, for paired tests
    provenance: dict[str, Any]
    _train: Callable[[], SelectorModel]
    policies: dict[str, Policy]  # after a single split
    example: ProblemInstance | None

    @cached_property
    def model(self) -> SelectorModel:
        """The first selector: trained on the training part of a single split, or else on every instance."""
        return self._train()

    def save(self, path: FilePath, overwrite: bool = False) -> Path:
        return self.model.save(path, overwrite)

    def title_of(self, name: str) -> str:
        single = f"single best ({self.scores['single_best']['algorithm']})"
        return {"single_best": single, "virtual_best": "oracle"}.get(name, name)

    def conclusions(self) -> list[str]:
        def result(name: str) -> str:
            row = self.scores[name]
            if "optimal" in row:
                excess = self.table.measure.excess
                return f"{cell_text(row['optimal'])} optimal with {cell_text(row[excess])} {excess.replace('_', ' ')}"
            return cell_text(row["score"])

        measure = "" if "bound" in self.table.instances else f"a mean {self.table.measure.label} of "
        lines = [
            f"On {counted(len(self.table), 'held-out instance')}, the {self.title_of('single_best')} gets "
            f"{measure}{result('single_best')}, and the oracle {result('virtual_best')}."
        ]
        for name in self.choices:
            row, verdict = self.scores[name], "One algorithm is best everywhere, so no selector can gain."
            if row["gap_closed"] is not None:
                low, high = row["gap_closed_interval"]
                verdict = f"That closes {row['gap_closed']:.0%} of the gap (95% interval {low:.0%} to {high:.0%})"
                standing = "worse" if high < 0 else "not shown to be better"
                verdict += "." if low > 0 else f", so it is {standing} than the single best."
            if alone := self.scores.get(f"{name}, without presolvers"):
                verdict += (
                    f" It first tries a few algorithms briefly; its choice alone gets {cell_text(alone['score'])}."
                )
            lines.append(f"The {name} selector gets {result(name)}. {verdict}")
        return lines + caveats(self.table, self.provenance)

    def tables(self) -> dict[str, pd.DataFrame]:
        rows = [{"selector": self.title_of(name), **row} for name, row in self.scores.items()]
        frame = pd.DataFrame(rows).drop(columns=["algorithm", "score_interval"])
        return {"Selectors on the same held-out instances": frame.rename(columns=lambda name: name.replace("_", " "))}

    def to_dict(self) -> dict[str, Any]:
        first = self.choices.columns[0]
        details: dict[str, dict[str, Any]] = {}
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
                **{name: self.scores[name]["score"] for name in BASELINES},
                **bound_facts(self.table),
                "selectors": {name: row for name, row in self.scores.items() if name not in BASELINES},
                "baselines": {name: self.scores[name] for name in BASELINES},
                **details,
                "conclusions": self.conclusions(),
                "provenance": self.provenance,
            }
        )
