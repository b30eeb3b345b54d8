"""Filling the store with runs and proofs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from whywins.api.access import StoreLike, instances_of, opened
from whywins.api.catalogue import resolve_all, spread
from whywins.base.errors import InputError
from whywins.base.findings import Receipt, counted
from whywins.binpacking.instance import Instance
from whywins.binpacking.proofs import prove_optima
from whywins.experiment.features import Features
from whywins.experiment.lab import RUNS, Lab

if TYPE_CHECKING:
    from whywins.results.table import ResultsTable


def run(
    *algorithms: Any,
    on: str | Sequence[Instance],
    runs: int = RUNS,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Any = None,
    time_limit: float | None = None,
    retry_failed: bool = False,
    store: StoreLike = None,
) -> Receipt:
    """Compute the runs that the store lacks. `scheduler` is a Dask address or client."""
    if not algorithms:
        raise InputError("Name the algorithms to run. `whywins list` shows them.")
    with opened(store, create=not isinstance(on, str)) as source:
        instances, solvers = instances_of(source, on), resolve_all(spread(algorithms), source, time_limit)
        executed, reused, failures = Lab(source, runs, seed, jobs, scheduler).run(solvers, instances, retry_failed)
    lines = [f"Executed {counted(executed, 'run')} and reused {reused:,}."]
    if failures:
        lines += [
            f"{counted(len(failures), 'run')} failed. --retry-failed tries them again. The first:",
            *sorted(failures)[:3],
        ]
    return Receipt(
        lines, {"executed": executed, "reused": reused, "failed": len(failures), "failures": sorted(failures)[:100]}
    )


def results_table(*algorithms: Any, on: Any, **running: Any) -> "ResultsTable":
    """The DataFrames of features, behaviour and runs, with missing runs computed first."""
    from whywins.api.setting import setting_for

    with setting_for(spread(algorithms), on, Features(), **running) as setting:
        return setting.table


def prove(on: str | Sequence[Instance], jobs: int | None = None, store: StoreLike = None) -> Receipt:
    """Prove what optima can be: better packings, against the L2 and LP bounds."""
    with opened(store, create=not isinstance(on, str)) as source:
        instances = instances_of(source, on)
        source.instances.add(instances)
        bounds = prove_optima(Lab(source, jobs=jobs), instances)
    still_open = {i.name: (bounds[i.key].lower, bounds[i.key].best) for i in instances if not bounds[i.key].proven}
    proven = len(instances) - len(still_open)
    line = f"The optimum of {proven:,} of {counted(len(instances), 'instance')} is known."
    line += " The others count against a lower bound." if still_open else ""
    return Receipt([line], {"instances": len(instances), "proven": proven, "open": still_open})
