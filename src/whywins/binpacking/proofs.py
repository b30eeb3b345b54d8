"""Optima proven here: the best packing in the store against the best lower bound."""

from collections.abc import Sequence
from dataclasses import replace

from whywins.api.registry import BUILT_IN
from whywins.base.parallel import in_parallel
from whywins.binpacking.instance import Instance
from whywins.binpacking.lp_bound import lp_bound
from whywins.experiment.lab import Lab
from whywins.problem.algorithm import run_once
from whywins.store.instances import Bounds

_AT_A_TIME = 32  # bounds are saved this often, so an interrupted proof keeps them


def prove_optima(lab: Lab, instances: Sequence[Instance]) -> dict[str, Bounds]:
    def unproven() -> list[Instance]:
        bounds = lab.store.instances.bounds(instances)
        return [instance for instance in instances if not bounds[instance.key].proven]

    def bound(instance: Instance) -> int:
        return lp_bound(instance, run_once(BUILT_IN["cascade"], instance).assignment)

    lab.run([BUILT_IN["cascade"]], unproven())
    replace(lab, runs=5).run([BUILT_IN["ta-multi"].configured(start="cascade")], unproven())
    left = unproven()
    for start in range(0, len(left), _AT_A_TIME):
        batch = left[start : start + _AT_A_TIME]
        for instance, lower in zip(
            batch, in_parallel(bound, batch, lab.jobs, f"Bounding {start} of {len(left)}"), strict=True
        ):
            lab.store.instances.raise_bound(instance, lower)
    return lab.store.instances.bounds(instances)
