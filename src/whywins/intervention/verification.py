"""Turning each claim of a model into a controlled experiment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whywins.base.errors import InputError, unknown
from whywins.binpacking.instance import Instance
from whywins.binpacking.variation import relatives
from whywins.causal.evidence import gather
from whywins.causal.model import CausalModel
from whywins.causal.rules import indicators_of
from whywins.causal.variables import INSTANCE
from whywins.experiment.features import Features
from whywins.experiment.lab import Lab
from whywins.experiment.tables import results_table
from whywins.intervention.behaviour_claims import BehaviourBench
from whywins.intervention.instance_claims import CAPACITY, InstanceBench
from whywins.intervention.verdicts import Claim, Verification
from whywins.problem.algorithm import Algorithm
from whywins.results.statistics import ALPHA

PAIRS = 100
_MOST_TWINS = 2


def claimed_variables(model: CausalModel) -> list[str]:
    """The indicators in the pre-run rules, the graph's direct causes, and those merged with either."""
    names = indicators_of(model.rules) + model.causes
    merged = [(v.name, *v.twins[:_MOST_TWINS]) for v in model.network.variables] if model.network else []
    twins = [twin for group in merged if set(group) & set(names) for twin in group]
    return list(dict.fromkeys(names + twins))


def verify_model(
    lab: Lab,
    model: CausalModel,
    pair: Sequence[Algorithm],
    instances: Sequence[Instance],
    features: Features,
    pairs: int = PAIRS,
    also: Sequence[str] = (),
    seed: int = 0,
) -> Verification:
    """`lab` has the runs and seed of the model's own experiment. Intervals allow for the number of claims."""
    if pairs < 4 or seed < 0:
        raise InputError("Give --pairs of 4 or more, and a --seed of 0 or more.")
    table = results_table(lab, pair, instances, features)
    if CAPACITY not in table.features:
        table = replace(table, features=table.features.assign(**{CAPACITY: [instance.room for instance in instances]}))
    training = gather(table, model.a, model.b)
    before_run = training.before_run()
    for name in also:
        if name not in training.names:
            raise unknown("indicator", name, training.names)
    names = list(dict.fromkeys([*claimed_variables(model), *also]))
    alpha, claims = ALPHA / max(len(names), 1), []
    fresh_lab = replace(lab, seed=lab.seed + (seed + 1) * 2**33)
    rng = np.random.default_rng(fresh_lab.seed)
    usable = [instance for instance in instances if instance.total]
    bases = [usable[place] for place in np.resize(rng.permutation(len(usable)), 3 * pairs)] if names else []
    if of_instances := [name for name in names if training.tier(name) == INSTANCE]:
        bench = InstanceBench(fresh_lab, model, pair, before_run, bases, features)
        claims += [bench.test(name, pairs, alpha) for name in of_instances]
    if of_behaviour := [name for name in names if name not in of_instances]:
        fresh = [relatives(base, 1, rng)[0] for base in bases[: 4 * pairs // 3]]
        turning = BehaviourBench(fresh_lab, model, pair, training, fresh, features)
        claims += [turning.test(name, of_behaviour, alpha) for name in of_behaviour]
    return Verification(model, claims, {"pairs": pairs, "runs": lab.runs, "seed": seed, "interval_level": 1 - alpha})


def untestable(model: CausalModel) -> Verification:
    note = "The results were imported, so there is no solver or generator to experiment with."
    return Verification(
        model, [Claim(name, f"{name} changes who wins", note=note) for name in claimed_variables(model)], {}
    )
