"""Experiments on a model, and redesigns derived from it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from whywins.api.access import StoreLike, instances_of, opened
from whywins.api.catalogue import POOLS, resolve, saved_algorithms, saved_features
from whywins.api.comparing import compare
from whywins.api.predicting import load_model
from whywins.api.registry import BUILT_IN
from whywins.api.setting import versions
from whywins.base.errors import InputError, unknown
from whywins.binpacking.instance import Instance
from whywins.causal.model import CausalModel
from whywins.experiment.lab import Lab
from whywins.experiment.tables import feature_frame
from whywins.intervention.components import TRIALS, ComponentEffects, measure_components
from whywins.intervention.derivation import derive
from whywins.intervention.redesign import Redesign
from whywins.intervention.verdicts import Verification
from whywins.intervention.verification import PAIRS, untestable, verify_model
from whywins.problem.algorithm import Algorithm
from whywins.results.folds import is_held_out

MODES = ("components", "switch")
_LEAST_ON_A_SIDE = 10


def verify(
    model: Any,
    pairs: int = PAIRS,
    also: Sequence[str] = (),
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Any = None,
    store: StoreLike = None,
) -> Verification:
    """Test each of a model's claims by experiment. `also` names further indicators to test."""
    model = _causal(model)
    if "algorithms" not in model.provenance:
        return untestable(model)
    with _experiment(model, store, jobs, scheduler) as (lab, pair, instances):
        found = verify_model(lab, model, pair, instances, saved_features(model.provenance), pairs, also, seed)
    return Verification(model, found.claims, found.provenance | {"versions": versions()})


def components(
    model: Any,
    algorithm: Any = None,
    trials: int = TRIALS,
    jobs: int | None = None,
    scheduler: Any = None,
    store: StoreLike = None,
) -> ComponentEffects:
    """The effect of each component of an algorithm (by default the model's first) in each of the model's regions."""
    model = _causal(model)
    with _experiment(model, store, jobs, scheduler) as (lab, pair, instances):
        features = feature_frame(lab, instances, saved_features(model.provenance))
        regions = {rule.where: np.flatnonzero(rule.covers(features, len(instances))) for rule in model.rules}
        return measure_components(
            lab, pair[0] if algorithm is None else resolve(algorithm, lab.store), instances, regions, trials
        )


def redesign(
    model: Any,
    name: str,
    mode: str = "components",
    score_on: Any = None,
    trials: int = TRIALS,
    replace: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
    store: StoreLike = None,
) -> Redesign:
    """Derive an algorithm from a model, save it in the store as `name`, and score it on other instances.

    Those are `score_on`, or `C:test` for a model of `C:train`, or else every second instance of the model's own.
    """
    model = _causal(model)
    if mode not in MODES:
        raise unknown("mode", mode, MODES)
    taken = (
        name.lower() in (*BUILT_IN, *POOLS) or name in (model.a, model.b) or name.lower().endswith((".json", ".toml"))
    )
    if taken or not re.fullmatch(r"\w[\w.+-]*", name):
        raise InputError(f"{name!r} cannot name a new algorithm. Choose an unused name of letters, digits and hyphens.")
    with _experiment(model, store, jobs, scheduler) as (lab, parents, instances):
        training, held_out = _halves(lab, model, instances, score_on)
        derived, effects = derive(lab, name, parents, training, mode == "components", trials)
        if not replace and lab.store.definitions().get(name, derived.to_dict()) != derived.to_dict():
            raise InputError(f"The store has another algorithm named {name}. Choose another name, or add --replace.")
        lab.store.define(name, derived.to_dict())
        running = {"runs": lab.runs, "seed": lab.seed, "jobs": jobs, "scheduler": scheduler, "store": lab.store}
        return Redesign(derived, effects, compare(derived, *parents, on=held_out, **running))


def _causal(model: Any) -> CausalModel:
    if not isinstance(found := load_model(model), CausalModel):
        raise InputError("This is a selector, and a causal model is needed here. Make one with `explain --save`.")
    return found


@contextmanager
def _experiment(
    model: CausalModel, store: StoreLike, jobs: int | None, scheduler: Any
) -> Iterator[tuple[Lab, list[Algorithm], list[Instance]]]:
    """The model's own lab, algorithms and instances."""
    provenance = model.provenance
    if "algorithms" not in provenance:
        raise InputError(
            "This model is of imported results, so there is no solver to run. `select` builds a selector from them."
        )
    with opened(store) as source:
        instances = source.instances.with_keys(
            provenance["instance_keys"], (provenance["collection"] or "").split(":")[0]
        )
        if len(instances) < len(provenance["instance_keys"]):
            raise InputError(
                f"{source.database.path} lacks the model's instances. Name the model's own store with --store."
            )
        yield (
            Lab(source, provenance["runs"], provenance["seed"], jobs, scheduler),
            saved_algorithms(provenance, source),
            instances,
        )


def _halves(
    lab: Lab, model: CausalModel, instances: list[Instance], score_on: Any
) -> tuple[list[Instance], list[Instance]]:
    collection = model.provenance["collection"] or ""
    if score_on is None and collection.endswith(":train") and "," not in collection:
        score_on = collection.removesuffix(":train") + ":test"
    if score_on is None:
        held = is_held_out([instance.name for instance in instances], [instance.family for instance in instances])
        training, held_out = ([i for i, h in zip(instances, held, strict=True) if h == side] for side in (False, True))
    else:
        seen = {instance.key for instance in instances}
        training, held_out = instances, [i for i in instances_of(lab.store, score_on) if i.key not in seen]
    if min(len(training), len(held_out)) < _LEAST_ON_A_SIDE:
        raise InputError(
            f"A redesign needs {_LEAST_ON_A_SIDE} instances to derive from and as many others to be scored on; "
            f"there are {len(training)} and {len(held_out)}. Use a larger collection, or --score-on another."
        )
    return training, held_out
