"""A derived algorithm, with its score on instances that took no part in deriving it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from whywins.base.documents import plain
from whywins.base.errors import listing
from whywins.base.findings import Findings, counted
from whywins.base.intervals import split_intervals
from whywins.base.labels import Labels
from whywins.causal.model import CausalModel
from whywins.intervention.ablation_result import EVERYWHERE, Ablation
from whywins.intervention.baselines import BETTER, PARENT, SINGLE, Baseline
from whywins.intervention.components import ComponentEffects
from whywins.intervention.derived import Derived
from whywins.intervention.tuning.search import Step
from whywins.results.caveats import caveats
from whywins.results.comparison import Comparison

BASELINES = "Baselines, on the held-out instances"
CHANGES = "Each change's share of the gain"
_EFFORT_NOISE = 1.1  # effort up to this much beyond the limit may be the luck of the held-out instances


@dataclass(frozen=True, kw_only=True)
class RedesignRequest:
    """What `redesign` was asked besides what its result holds, so that a report can say how to ask again."""

    model: CausalModel
    score_on: str | None  # a collection
    scored_on_objects: bool  # which no command can name
    trials: int
    keep: list[str]
    free: list[str]
    guided: bool
    seed: int


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Redesign(Findings):
    algorithm: Derived
    parent: str
    is_switch: bool
    causes: list[str]  # those on which branches were tried
    effort: float  # the most allowed, as a multiple of the parent's
    baselines: list[Baseline]
    changes: list[Ablation]
    effects: list[ComponentEffects]
    comparison: Comparison
    progress: list[Step]
    runs: int  # of the search and the ablation
    max_runs: int
    request: RedesignRequest

    @property
    def improves_on(self) -> dict[str, bool]:
        return {pair.b: pair.leader == pair.a for pair in self.comparison.pairs if pair.a == self.algorithm.name}

    def verdict(self) -> str:
        """Which baselines it beats, on quality and at what effort."""
        by_name = {baseline.name: baseline for baseline in reversed(self.baselines)}  # one may have two roles
        *clauses, last = [by_name[name].clause() for name in self.improves_on]
        standing = f"{', '.join(clauses)}, and {last}" if clauses else last
        instances = counted(len(self.comparison.table), "held-out instance")
        return (
            "; ".join([f"On {instances}, {self.algorithm.name} {standing}", *self._failures(), *self._idle_parts()])
            + "."
        )

    @property
    def names(self) -> Labels:
        return self.comparison.names

    def conclusions(self) -> list[str]:
        return [self.verdict(), *self.derivation(), *self.cautions()]

    def derivation(self) -> list[str]:
        """Its rule, and where its gain comes from."""
        cost = "" if self.is_switch else f", in {counted(self.runs, 'run')} of the {self.max_runs:,} allowed"
        return [
            f"It was derived on {counted(len(self.algorithm.training_keys), 'other instance')}{cost}. Its rule:",
            *(f"    {line}" for line in self.algorithm.rule),
            *self._without_branches(),
            *self._shares(),
        ]

    def cautions(self) -> list[str]:
        return [*self._overspending(), *caveats(self.comparison.table, self.comparison.provenance)]

    def tables(self) -> dict[str, pd.DataFrame]:
        effects = {title: table for found in self.effects for title, table in found.tables().items()}
        return self.brief_tables() | self.comparison.tables() | effects

    def brief_tables(self) -> dict[str, pd.DataFrame]:
        rivals = [baseline for baseline in self.baselines if baseline.role != SINGLE or self._has_branches]
        baselines = pd.DataFrame(map(vars, rivals)).drop(columns=["beaten", "mean"])
        measure = self.comparison.table.measure.name
        titles = {"name": "baseline", "difference": f"difference in {measure}", "effort_ratio": "effort ratio"}
        tables = {BASELINES: split_intervals(baselines.rename(columns=titles))}
        if self.changes:
            shares = [found.brief_tables()["Differences"].assign(where=found.overall.region) for found in self.changes]
            tables[CHANGES] = pd.concat(shares, ignore_index=True)
        return tables | {"Algorithms": self.comparison.brief_tables()["Algorithms"]}

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.algorithm.name,
            "parent": self.parent,
            "rule": "\n".join(self.algorithm.rule),
            "branches": self.algorithm.to_dict()["branches"],
            "derived_on": len(self.algorithm.training_keys),
            "improves_on": self.improves_on,
            "baselines": plain(self.baselines),
            "changes": [found.to_dict() for found in self.changes],
            "runs": self.runs,
            "max_runs": self.max_runs,
            "progress": plain(self.progress),
            "held_out": self.comparison.to_dict(),
            "effects": [found.to_dict() for found in self.effects],
            "conclusions": self.conclusions(),
        }

    @property
    def _has_branches(self) -> bool:
        return len(self.algorithm.branches) > 1

    @property
    def _is_parent(self) -> bool:
        return not self._has_branches and self.algorithm.members[0].name == self.parent

    def _baseline(self, role: str) -> Baseline:
        return next(baseline for baseline in self.baselines if baseline.role == role)

    def _failures(self) -> list[str]:
        failed = self.comparison.table.means("failed").mean()
        if failed[self.algorithm.name] <= failed[self.parent]:
            return []
        return [
            f"it fails on {failed[self.algorithm.name]:.1%} of its runs, and its parent on {failed[self.parent]:.1%}"
        ]

    def _idle_parts(self) -> list[str]:
        if self.is_switch and not self._has_branches:
            return [f"switching adds nothing, and it is {self.algorithm.members[0].name} unchanged"]
        if self._is_parent and self.effort < 1:
            return ["no setting was found that spends as little as was asked, and it is the parent unchanged"]
        if self._is_parent:
            return ["the search adds nothing, and it is the parent unchanged"]
        idle = []
        parent = self._baseline(PARENT)
        if not self.is_switch and BETTER not in (parent.quality, parent.mean):
            idle.append(f"the search adds nothing {'to quality ' if parent.beaten else ''}that these instances show")
        if not self._has_branches:
            reason = "branches add nothing that could be shown" if self.causes else "no branch could be tried"
            idle.append(f"it is one setting for all, since {reason}")
        elif not (single := self._baseline(SINGLE)).beaten and single.mean != BETTER:
            idle.append("the branches add nothing that these instances show")
        return idle

    def _without_branches(self) -> list[str]:
        if self._has_branches:
            return [f"The best single setting is {self._baseline(SINGLE).name}."]
        if self.causes:
            causes = listing(map(self.names.of, self.causes))
            return [f"It might have branched on {causes}, but no other choice held up in any region."]
        return [
            "No branch was tried. That takes a cause from the model that can be read cheaply before a run, and "
            "enough runs and groups to test it."
        ]

    def _shares(self) -> list[str]:
        if self.is_switch or self._is_parent:
            return []
        if not self.changes:
            return [
                "Too few runs or instances were left to share the gain among the changes. `whywins ablate` does it."
            ]
        lines = []
        for found in self.changes:
            shares = found.overall
            instances = counted(shares.instances, "held-out instance")
            region = "" if shares.region == EVERYWHERE else f" ({shares.region})"
            told = shares.sentence().replace(f". {found.a}'s", ". The variant's")
            told = told.replace(f"{found.a}'s", "the variant's")
            lines.append(f"By ablation on {instances}{region}, {told}")
        changed = sum(branch.algorithm.name != self.parent for branch in self.algorithm.branches)
        if len(self.changes) < changed:
            lines.append("The other branches had too few runs or instances for that. `whywins ablate` does it.")
        return lines

    def _overspending(self) -> list[str]:
        ratio = self._baseline(PARENT).effort_ratio
        if self.is_switch or ratio is None or ratio <= _EFFORT_NOISE * self.effort:
            return []
        return [f"Here it spends {ratio:.0%} of its parent's effort, which is more than the {self.effort:.0%} allowed."]
