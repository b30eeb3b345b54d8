"""Predicting the winner on new instances."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from whywins.api.access import StoreLike, imported_table, instances_of, opened
from whywins.api.catalogue import saved_algorithms, saved_features
from whywins.api.solving import read_instances
from whywins.base.documents import load_document
from whywins.base.errors import InputError
from whywins.base.parallel import in_parallel
from whywins.binpacking.instance import Instance
from whywins.causal import model as causal
from whywins.causal.model import CausalModel
from whywins.causal.prediction import Predictions
from whywins.causal.variables import behaviour_name
from whywins.problem.algorithm import Algorithm, run_once
from whywins.selection import model as selection
from whywins.selection.model import SelectorModel

PROBE_EVALUATIONS = 20_000


def load_model(model: Any) -> CausalModel | SelectorModel:
    """Open a saved causal model or selector. No code runs."""
    if isinstance(model, str | os.PathLike):
        return load_document(model, {causal.KIND: CausalModel.from_dict, selection.KIND: SelectorModel.from_dict})
    found = getattr(model, "model", model)
    if not isinstance(found, CausalModel | SelectorModel):
        raise InputError("This needs one model: what `explain` gives for two algorithms, or what `select` gives.")
    return found


def probing(pair: Sequence[Algorithm]) -> dict[str, Algorithm]:
    """Short versions of those algorithms that take a budget of evaluations."""
    with_budget = (a for a in pair if a.parameters.get("budget", 0) > PROBE_EVALUATIONS)
    return {algorithm.name: algorithm.configured(budget=PROBE_EVALUATIONS) for algorithm in with_budget}


def predict(
    model: Any,
    *sources: Any,
    on: Any = None,
    features: Any = None,
    probe: bool = False,
    store: StoreLike = None,
    **options: Any,
) -> Predictions:
    """The winner, its probability and the rule behind it, for instances, files, a collection or a table of features.

    `probe` first runs both algorithms briefly, and reports what that cost. The options are those of `read_instances`.
    """
    model = load_model(model)
    packs = "algorithms" in model.provenance
    given = [item for source in sources for item in (source if isinstance(source, list | tuple) else [source])]
    if bool(given) + (on is not None) + (features is not None) != 1:
        raise InputError("Give either files to predict on, or --on with a collection, or --features with a table.")
    if probe and not (isinstance(model, CausalModel) and model.probe_rules):
        raise InputError(
            "This model has no probe: that needs the default method, and an algorithm with a `budget` parameter."
        )
    if on is not None and (table := imported_table(store, on)) is not None:
        return _from_tables(model, [table.features.set_axis(table.instances["name"])], probe)
    if features is not None or (given and (not packs or hasattr(given[0], "columns"))):
        from whywins.results.readers.feature_tables import read_features

        if any(isinstance(source, Instance) for source in given):
            raise InputError(
                "This model was learned from imported results, so it predicts from a table of their features."
            )
        return _from_tables(
            model, [read_features(table, options.get("decimal")) for table in given or [features]], probe
        )
    if not packs:
        raise InputError(f"This model was learned from imported results, and {on} does not have their features.")
    if on is not None:
        with opened(store, create=not isinstance(on, str)) as source:
            given = instances_of(source, on)
    instances = [
        i for item in given for i in ([item] if isinstance(item, Instance) else read_instances(item, **options))
    ]
    return _from_instances(model, instances, probe, store)


def _from_tables(model: CausalModel | SelectorModel, frames: list[Any], probe: bool) -> Predictions:
    import pandas as pd

    if probe:
        raise InputError("A probe runs the algorithms, so it needs instances rather than a table.")
    return model.predict(pd.concat(frames))


def _from_instances(
    model: CausalModel | SelectorModel, instances: list[Instance], probe: bool, store: StoreLike
) -> Predictions:
    features = saved_features(model.provenance)
    probes = probing(saved_algorithms(model.provenance, store)) if probe else {}

    def measure(instance: Instance) -> tuple[dict[str, float], int]:
        values, spent = features.of(instance), 0
        for name, algorithm in probes.items():
            solution = run_once(algorithm, instance)
            values |= {behaviour_name(trait, name): value for trait, value in solution.behaviour.items()}
            spent += solution.evaluations or 0
        return values, spent

    rows, costs = zip(*in_parallel(measure, instances, None, "Measuring"), strict=True)
    columns = {
        name: np.array([row.get(name, np.nan) for row in rows]) for name in {name for row in rows for name in row}
    }
    names = [instance.name for instance in instances]
    if isinstance(model, SelectorModel):
        return model.predict(columns, names, instances)
    predictions = model.predict(columns, names, probe)
    return Predictions(predictions.columns | ({"probe_evaluations": list(costs)} if probe else {}))
