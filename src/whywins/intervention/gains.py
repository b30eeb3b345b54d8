"""What each change to the parent contributes, measured by ablation on held-out instances."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whywins.experiment.lab import Lab
from whywins.experiment.tasks import ABLATION_SEEDS, Meter
from whywins.intervention.ablation import LEAST_INSTANCES, ablate_pair, differences_between
from whywins.intervention.ablation_result import EVERYWHERE, Ablation
from whywins.intervention.derived import Derived
from whywins.intervention.hybrids import ENDS, count_of_all
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.results.table import ResultsTable

_CHANGED = "where quality changed"


def share_gains(
    lab: Lab, derived: Derived, parent: Algorithm, instances: Sequence[ProblemInstance], table: ResultsTable, runs: int
) -> tuple[list[Ablation], int]:
    """An ablation for each branch that changes something, and the runs that they took of those allowed.

    Runs go to the instances on which the scoring showed a difference. Fresh seeds keep that choice from biasing them.
    """
    known = table.features[list(derived.needs)].to_dict("index").values()
    places = np.array([derived.choose(instance, values) for instance, values in zip(instances, known, strict=True)])
    differs = (table.values[derived.name] != table.values[parent.name]).to_numpy() | table.measure.is_runtime
    meter = Meter()
    lab = replace(lab, seed=lab.seed + ABLATION_SEEDS, meter=meter)
    ablations = []
    for place, branch in enumerate(derived.branches):
        inside = places == place
        region = f"branch {place + 1}" if len(derived.branches) > 1 else EVERYWHERE
        share = runs * inside.mean()
        if LEAST_INSTANCES <= (inside & differs).sum() < inside.sum():
            inside &= differs
            region = f"{region}, {_CHANGED}" if len(derived.branches) > 1 else _CHANGED
        changes = len(differences_between(branch.algorithm, parent))
        is_one_policy = changes == 1 and derived.has_policies  # which has all of the gain
        if not changes or is_one_policy or min(inside.sum(), share / ENDS) < LEAST_INSTANCES:
            continue
        rows = np.random.default_rng(lab.seed).permutation(np.flatnonzero(inside))[: int(share / ENDS)]
        least_hybrids = min(count_of_all(changes), 2 * changes)
        found = ablate_pair(
            lab.with_runs(int(share / ENDS / len(rows))),
            [branch.algorithm, parent],
            [instances[row] for row in rows.tolist()],
            table.groups.codes[rows],
            regions={},
            allowance=share * least_hybrids / (least_hybrids + ENDS),
        )
        if found:
            ablations.append(replace(found, overall=replace(found.overall, region=region)))
    return ablations, meter.spent
