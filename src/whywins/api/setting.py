"""Where an analysis gets its table: from imported results, or from runs that it first completes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import whywins
from whywins.api.access import StoreLike, imported_table, instances_of, opened
from whywins.api.catalogue import describe, resolve_all
from whywins.base.errors import InputError
from whywins.base.findings import counted
from whywins.binpacking.instance import Instance
from whywins.experiment.features import NO_FEATURES, Features
from whywins.experiment.lab import RUNS, Lab
from whywins.experiment.tables import results_table
from whywins.problem.algorithm import Algorithm
from whywins.results.table import ResultsTable

_LIBRARIES = ("numpy", "numba", "scikit-learn", "causal-learn")


@dataclass(frozen=True)
class Setting:
    table: ResultsTable
    provenance: dict[str, Any]
    lab: Lab | None = None
    algorithms: Sequence[Algorithm] = field(default_factory=list)
    instances: Sequence[Instance] | None = None


def versions() -> dict[str, str]:
    return {"whywins": whywins.__version__} | {library: version(library) for library in _LIBRARIES}


@contextmanager
def setting_for(
    specs: Sequence[Any],
    on: Any,
    features: Features = NO_FEATURES,
    default: Sequence[str] = (),
    store: StoreLike = None,
    runs: int = RUNS,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Any = None,
    time_limit: float | None = None,
) -> Iterator[Setting]:
    """With no `specs`, imported results give all their algorithms, and instances get `default`."""
    if seed < 0:
        raise InputError("Give a --seed of 0 or more.")
    provenance: dict[str, Any] = {
        "collection": on if isinstance(on, str) else None,
        "seed": seed,
        "versions": versions(),
    }
    if (whole := imported_table(store, on)) is not None:
        if features.own or features.range_cuts:
            raise InputError(
                "Imported results have no items to measure. Add your indicators to their table of features."
            )
        table = whole.only(specs or whole.algorithms)
        yield Setting(table, provenance | {"left_out": len(whole) - len(table)})
        return
    with opened(store, create=not isinstance(on, str)) as source:
        instances, algorithms = instances_of(source, on), resolve_all(specs or default, source, time_limit)
        if not algorithms:
            raise InputError("Name the algorithms, such as ta-multi ta-single. `whywins list` shows them.")
        lab = Lab(source, runs, seed, jobs, scheduler)
        table = results_table(lab, algorithms, instances, features)
        provenance |= {"runs": runs, **describe(algorithms, features), "cautions": _cautions(table, algorithms)}
        yield Setting(table, provenance, lab, algorithms, instances)


def _cautions(table: ResultsTable, algorithms: Sequence[Algorithm]) -> list[str]:
    lines, silent = [], table.means("time").isna().all()
    for algorithm in algorithms:
        if seen := len(algorithm.training_keys.intersection(table.instances.index)):
            lines.append(f"{algorithm.name} was fitted on {counted(seen, 'instance')} among these, which flatters it.")
        if silent[algorithm.name]:
            lines.append(f"{algorithm.name} reports no evaluations, so equal quality counts as a tie.")
    return lines
