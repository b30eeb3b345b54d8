"""Optima proven here: the best packing in the store against the best lower bound."""

from collections.abc import Sequence
from dataclasses import replace

from whywins.base.parallel import progress, working
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.instance import Instance
from whywins.binpacking.lp_bound import lp_bound
from whywins.binpacking.solution import pack
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.experiment.lab import Lab
from whywins.store.bounds import Bounds

_SEARCH_RUNS = 5


def prove_optima(lab: Lab, instances: Sequence[Instance], seconds: float) -> dict[str, Bounds]:
    """`seconds` limits the search for each instance's bound. A stated optimum counts for nothing here."""
    known = lab.store.bounds

    def unproven() -> list[Instance]:
        bounds = known.of(instance.key for instance in instances)
        return [instance for instance in instances if bounds[instance.key].lower != bounds[instance.key].best]

    known.tighten((instance.key, Bounds(lower=lower_bound(instance))) for instance in instances)
    lab.run([BUILT_IN["cascade"]], unproven())
    replace(lab, runs=_SEARCH_RUNS).run([BUILT_IN["ta-multi"].configured(start="cascade")], unproven())
    _raise_bounds(lab, unproven(), seconds)
    return known.of(instance.key for instance in instances)


def _raise_bounds(lab: Lab, instances: Sequence[Instance], seconds: float) -> None:
    """Bounds are saved as they come, so an interrupted proof keeps them."""
    found: list[tuple[str, Bounds]] = []

    def bound(instance: Instance) -> None:
        start = pack(BUILT_IN["cascade"], instance).assignment
        found.append((instance.key, Bounds(lower=lp_bound(instance, start, seconds=seconds))))

    saved = 0
    with progress("Bounding", len(instances)) as show, working(bound, instances, lab.jobs) as busy:
        is_busy = True
        while is_busy:
            is_busy = busy()
            if fresh := found[saved:]:
                lab.store.bounds.tighten(fresh)
                saved += len(fresh)
            show(saved)
