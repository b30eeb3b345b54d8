"""What users may pass, and the options that every command with runs shares."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from whywins.base.errors import InputError
from whywins.base.files import FilePath

if TYPE_CHECKING:
    from distributed import Client

    from whywins.api.access import StoreLike
    from whywins.problem.algorithm import Algorithm
    from whywins.problem.instance import ProblemInstance
    from whywins.problem.problem import Problem
    from whywins.results.curves import Horizon
    from whywins.results.table import ResultsTable
    from whywins.results.win_rule import WinRule
    from whywins.selection.model import SelectorModel

# `Any` stands for a user's own objects.
OneAlgorithm: TypeAlias = "FilePath | Callable[..., Any] | Algorithm | SelectorModel"
Algorithms: TypeAlias = "OneAlgorithm | Sequence[OneAlgorithm] | Mapping[str, OneAlgorithm]"
Indicators: TypeAlias = Sequence[str | Callable[..., Any]]
ProblemLike: TypeAlias = "str | Problem | type[Problem] | None"
Instances: TypeAlias = "str | Sequence[ProblemInstance | Mapping[str, Any]]"
Data: TypeAlias = "Instances | ResultsTable"
SchedulerLike: TypeAlias = "str | Client | None"
RUNS = 15  # of a stochastic algorithm on each instance, as in Pérez et al.


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    store: "StoreLike" = None
    problem: ProblemLike = None
    runs: int = RUNS
    seed: int = 0
    jobs: int | None = None
    scheduler: SchedulerLike = None
    time_limit: float | None = None
    budget: float | None = None
    seconds: float | None = None
    win: str = "both"
    tolerance: float | None = None
    exact: bool = False

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError("Give a --seed of 0 or more.")

    @property
    def horizon(self) -> "Horizon":
        from whywins.results.curves import Horizon

        evaluations = math.inf if self.budget is None else self.budget
        seconds = math.inf if self.seconds is None else self.seconds
        return Horizon(evaluations, seconds)

    @property
    def win_rule(self) -> "WinRule":
        from whywins.results.win_rule import WinRule

        return WinRule(self.win, self.tolerance, self.exact)
