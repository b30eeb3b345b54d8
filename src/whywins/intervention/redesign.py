"""A derived algorithm, with its score on instances that took no part in deriving it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from whywins.base.findings import Findings
from whywins.base.labels import Labels
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.baselines import Baseline
from whywins.intervention.components import ComponentEffects
from whywins.intervention.derived import Derived
from whywins.intervention.explanation import Explanation
from whywins.results.comparison import Comparison

if TYPE_CHECKING:  # describing any result loads this module, and the search needs scikit-learn
    from whywins.intervention.tuning.search import Step


@dataclass(frozen=True, kw_only=True)
class RedesignRequest:
    """What `redesign` was asked besides what its result holds, so that a report can say how to ask again."""

    model: Explanation
    score_on: str | None  # a collection
    scored_on_objects: bool  # which no command can name
    trials: int
    keep: list[str]
    free: list[str]
    guided: bool
    capping: bool
    seed: int


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Redesign(Findings):
    algorithm: Derived
    parent: str
    is_switch: bool
    causes: list[str]  # those on which branches were tried
    asked: list[str]  # the parameters for which rules on the situation were tried
    effort: float  # the most allowed, as a multiple of the parent's
    baselines: list[Baseline]
    changes: list[Ablation]
    effects: list[ComponentEffects]
    comparison: Comparison
    progress: list["Step"]
    runs: int  # of the search and the ablation
    seconds: float  # the CPU time of the search's own runs
    max_runs: int
    request: RedesignRequest

    @property
    def improves_on(self) -> dict[str, bool]:
        return {pair.b: pair.leader == pair.a for pair in self.comparison.pairs if pair.a == self.algorithm.name}

    def verdict(self) -> str:
        """Which baselines it beats, on quality and at what effort."""
        return self.account().paragraph

    @property
    def names(self) -> Labels:
        return self.comparison.names

    @property
    def has_branches(self) -> bool:
        return len(self.algorithm.branches) > 1

    @property
    def is_one_setting(self) -> bool:
        return not self.has_branches and not self.algorithm.has_policies

    @property
    def is_parent(self) -> bool:
        return not self.has_branches and self.algorithm.members[0].name == self.parent

    def baseline(self, role: str) -> Baseline:
        return next(baseline for baseline in self.baselines if baseline.role == role)
