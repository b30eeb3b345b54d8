"""Optima proven here: the best packing in the store against the best lower bound."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from whywins.base.parallel import progress, working
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.check import checked_loads
from whywins.binpacking.instance import Instance
from whywins.binpacking.lp_bound import lp_bound
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.binpacking.solvers.cns.algorithm import EVALUATIONS_A_SECOND, ConsistentSearch, load_kernels
from whywins.binpacking.solvers.constructive import Constructive
from whywins.experiment.lab import Lab
from whywins.store.instances import Bounds

_SEARCH_RUNS = 5  # of TA, which closes the easy gaps before any LP is solved
_STINT_SECONDS = 0.5  # a search cannot read the clock, so it is given this much work at a time
_FIRST_STINT_SHARE = 0.002  # of the limit: it is wasted wherever the packing is optimal and only the bound is weak


def prove_optima(lab: Lab, instances: Sequence[Instance], seconds: float) -> dict[str, Bounds]:
    """`seconds` limits the work on each instance's gap. A stated optimum counts for nothing here."""
    known = lab.store.bounds

    def unproven() -> list[Instance]:
        bounds = known.of(instance.key for instance in instances)
        return [instance for instance in instances if bounds[instance.key].lower != bounds[instance.key].best]

    known.tighten((instance.key, Bounds(lower=lower_bound(instance))) for instance in instances)
    lab.run([BUILT_IN["cascade"]], unproven())
    search = BUILT_IN["ta-multi"].configured(start="cascade")
    replace(lab, runs=_SEARCH_RUNS).run([search], unproven())
    _close_gaps(lab, unproven(), seconds)
    return known.of(instance.key for instance in instances)


def _close_gaps(lab: Lab, instances: Sequence[Instance], seconds: float) -> None:
    """Bounds are saved as they come, so an interrupted proof keeps them."""
    known = lab.store.bounds.of(instance.key for instance in instances)
    found: list[tuple[str, Bounds]] = []

    def close_gap(instance: Instance) -> None:
        found.append((instance.key, _narrowed(instance, known[instance.key], seconds)))

    if instances:
        load_kernels()  # or the first instances would spend their time limit on compiling
    saved = 0
    with progress("Proving", len(instances)) as show, working(close_gap, instances, lab.jobs) as busy:
        is_busy = True
        while is_busy:
            is_busy = busy()
            if fresh := found[saved:]:
                lab.store.bounds.tighten(fresh)
                saved += len(fresh)
            show(saved)


def _narrowed(instance: Instance, known: Bounds, seconds: float) -> Bounds:
    """A short stint of search; then the LP bound; then more stints, while time is left."""
    lower = int(known.lower or 0)
    best = int(known.best or len(instance))
    attempt = Constructive("cascade").attempt(instance, seed=0, trace=False)
    deadline = time.monotonic() + seconds
    stint = 0
    while lower < best and (left := deadline - time.monotonic()) > 0:
        allowed = min(left if stint else _FIRST_STINT_SHARE * left, _STINT_SECONDS)
        budget = attempt.evaluations + math.ceil(allowed * EVALUATIONS_A_SECOND)
        attempt = ConsistentSearch(budget=budget).continued(instance, attempt, lower, seed=stint)
        best = min(best, len(checked_loads(instance, attempt.assignment)))
        if stint == 0 and lower < best:
            lower = max(lower, lp_bound(instance, attempt.assignment, seconds=deadline - time.monotonic()))
        if attempt.evaluations < budget:  # it has met the bound, or given up
            break
        stint += 1
    return Bounds(lower, best)
