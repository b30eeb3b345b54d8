"""Filling the store with runs and proofs."""

from typing import Unpack

from whywins.api.access import StoreLike, opened_for
from whywins.api.catalogue import spread
from whywins.api.inputs import Measuring, inputs_for, planned
from whywins.api.options import Algorithms, Data, Indicators, Instances, Running, Scoring, run_options
from whywins.api.problems import workload_of
from whywins.base.errors import InputError
from whywins.base.options import with_options
from whywins.binpacking.domain import packing_instance
from whywins.binpacking.proofs import prove_optima
from whywins.experiment.lab import Lab, Redo
from whywins.results.receipts import Executed, Proven
from whywins.results.table import ResultsTable

PROOF_SECONDS = 10.0
_FAILURES_KEPT = 100


@with_options
def run(*algorithms: Algorithms, on: Instances, retry_failed: bool = False, **options: Unpack[Running]) -> Executed:
    """Compute the runs that the store lacks.

    Parameters
    ----------
    algorithms, on, problem, runs, seed, jobs, scheduler, time_limit, store
        As for `compare`.
    retry_failed
        Make failed runs again.

    Returns
    -------
    A receipt with `executed`, `reused`, `failed` and the first `failures`, stored ones included.

    Examples
    --------
    >>> whywins.run("ta-multi", on="small", runs=2).executed
    88
    >>> whywins.run("ta-multi", on="small", runs=3).executed
    44
    """
    with planned(spread(algorithms), on, run_options(options), Measuring()) as plan:
        plan.lab.note_request(plan.algorithms)
        count = plan.lab.run(plan.algorithms, plan.instances, Redo.FAILED if retry_failed else Redo.NONE)
    failures = sorted(count.failures + count.stored_failures)
    return Executed(
        executed=count.executed,
        reused=count.reused,
        failed=len(failures),
        failures=failures[:_FAILURES_KEPT],
        failed_earlier=len(count.stored_failures),
    )


@with_options
def results_table(
    *algorithms: Algorithms, on: Data, indicators: Indicators = (), **options: Unpack[Scoring]
) -> ResultsTable:
    """The features, behaviour and runs of some algorithms, with missing runs computed first.

    Parameters
    ----------
    All are as for `compare`.

    Returns
    -------
    A table with the DataFrames `features`, `values`, `runs` and `behaviour[name]`, and with `curves`.

    Examples
    --------
    >>> whywins.results_table("ffd", "djt", on="small").values.sum().to_dict()
    {'ffd': 775.0, 'djt': 769.0}
    """
    with inputs_for(spread(algorithms), on, run_options(options), Measuring(indicators=indicators)) as inputs:
        return inputs.table


def prove(on: Instances, jobs: int | None = None, store: StoreLike = None, time_limit: float = PROOF_SECONDS) -> Proven:
    """Prove optima of bin packing instances: better packings, against the L2 and LP bounds.

    Parameters
    ----------
    on, jobs, store
        As for `compare`.
    time_limit
        Seconds for the search and the bound of each instance.

    Returns
    -------
    A receipt with the number `proven`, the bounds of those still `open`, and any stated optima found `wrong`.

    Examples
    --------
    >>> whywins.import_instances([whywins.Instance([4, 4, 3, 3, 3, 3], 10)], "order").added
    1
    >>> whywins.prove("order").proven
    1
    """
    if not time_limit > 0:
        raise InputError("Give a --time-limit above zero.")
    with opened_for(store, on) as source:
        workload = workload_of(source, on)
        if not workload.domain.provable:
            raise InputError(
                f"`prove` is for bin packing. For {workload.domain.name}, give the problem a `bound` method."
            )
        instances = list(map(packing_instance, workload.instances))
        bounds = prove_optima(Lab(source, workload.domain, jobs=jobs), instances, time_limit)
    still_open = {}
    wrong = {}
    for instance in instances:
        lower = int(bounds[instance.key].lower or 0)
        best = int(bounds[instance.key].best or 0)
        if lower != best:
            still_open[instance.title] = lower, best
        if instance.stated_optimum is not None and not lower <= instance.stated_optimum <= best:
            wrong[instance.title] = int(instance.stated_optimum)
    return Proven(instances=len(instances), proven=len(instances) - len(still_open), open=still_open, wrong=wrong)
