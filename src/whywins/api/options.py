"""What users may pass, and the options that several functions share."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypedDict, cast

from whywins.base.errors import InputError, unknown
from whywins.base.files import FilePath
from whywins.base.options import Option, defaults

if TYPE_CHECKING:
    from distributed import Client

    from whywins.api.access import StoreLike
    from whywins.api.model_files import ModelLike
    from whywins.problem.algorithm import Algorithm
    from whywins.problem.instance import ProblemInstance
    from whywins.problem.problem import Problem
    from whywins.results.table import ResultsTable
    from whywins.selection.model import SelectorModel

# `Any` stands for a user's own objects.
OneAlgorithm: TypeAlias = "FilePath | Callable[..., Any] | Algorithm | SelectorModel"
Algorithms: TypeAlias = "OneAlgorithm | Sequence[OneAlgorithm] | Mapping[str, OneAlgorithm]"
Indicators: TypeAlias = Sequence[str | Callable[..., Any]]
ProblemLike: TypeAlias = "str | Problem | type[Problem] | None"
Instances: TypeAlias = "str | Sequence[ProblemInstance | Mapping[str, Any]]"
Data: TypeAlias = "Instances | ResultsTable"
SchedulerLike: TypeAlias = "str | Client | None"
TIME = "time"


_running = partial(Option, panel="Running")
_judging = partial(Option, panel="Judging")


class Place(TypedDict, total=False):
    """Where runs are made and kept."""

    store: Annotated[
        "StoreLike",
        _running("The file of collections and runs. By default WHYWINS_STORE, or whywins.db.", typed=Path | None),
    ]
    jobs: Annotated[int | None, _running("Cores to use. By default, all.")]
    scheduler: Annotated[
        SchedulerLike, _running("Send the runs to the Dask scheduler at this address.", typed=str | None)
    ]
    problem: Annotated[
        ProblemLike, _running("The problem, as file.py:Class. By default, the collection's.", typed=str | None)
    ]


class Running(Place, total=False):
    runs: Annotated[int, _running("Runs of a stochastic algorithm on each instance.", 15)]  # as in Pérez et al.
    seed: Annotated[int, _running("The same seed gives the same result.", 0)]
    time_limit: Annotated[float | None, _running("CPU seconds for one run of your own solver. By default, 60.")]


class Timed(TypedDict, total=False):
    measure: Annotated[str | None, _judging("time, to judge by CPU seconds. By default, the problem's objective.")]
    par: Annotated[float | None, _judging("A timeout counts as this many times the time limit. By default, 10.")]
    clock: Annotated[
        str | None, _judging("Effort in seconds or evaluations. By default seconds, unless counts compare.")
    ]


class Scoring(Timed, Running, total=False):
    """All that the value of a run depends on."""

    budget: Annotated[float | None, _judging("Judge each run by its best value within this many evaluations.")]
    seconds: Annotated[float | None, _judging("Judge each run by its best value within this many CPU seconds.")]


class Judging(Scoring, total=False):
    """All that the winner of an instance depends on."""

    win: Annotated[str, _judging("What wins an instance: quality, time, or both (quality first).", "both")]
    tolerance: Annotated[float | None, _judging("Values within this share of each other are equal: 0.01 is 1%.")]


class RunOptions(Judging, total=False):
    """As `run_options` completes them."""

    exact: bool  # the paper's rule for a win


class Explaining(Judging, total=False):
    method: Annotated[str, Option("default, or paper for the method of Pérez et al.", "default")]
    experiments: Annotated[bool, Option("Test the explanation by experiment, where solvers can be run.", True)]
    max_runs: Annotated[
        int | None,
        Option("The most runs for experiments. By default, as many as are explained, and 4,000 for switches."),
    ]
    knobs: Annotated[bool, Option("Use the generator's knobs as indicators. Instances from files have none.", True)]
    by_budget: Annotated[bool, Option("Learn how the winner changes with the budget.", False, flags=("--by-budget",))]
    ranges: Annotated[
        "ModelLike | None",
        Option("A saved evolved-knn selector, whose size ranges become indicators.", typed=Path | None),
    ]
    subsamples: Annotated[int, Option("Subsamples that measure how stable each edge of the graph is.", 50)]


def run_options(given: Mapping[str, object], exact: bool = False) -> RunOptions:
    """Those of the given options that bear on runs, with defaults for the rest."""
    values = {name: given.get(name, default) for name, default in defaults(Judging).items()}
    options = cast(RunOptions, values | {"exact": exact})
    if options["seed"] < 0:
        raise InputError("Give a --seed of 0 or more.")
    if options["measure"] not in (None, TIME):
        raise unknown("measure", str(options["measure"]), [TIME], "Without --measure, it is the problem's objective.")
    return options


def distinct_names(given: str | Sequence[str]) -> list[str]:
    """Of an option that takes one name or several."""
    return [given] if isinstance(given, str) else list(dict.fromkeys(given))
