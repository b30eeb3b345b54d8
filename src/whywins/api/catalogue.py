"""Every kind of algorithm by name: built in, a user's own, a saved selector, or derived in a store."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from whywins.api.access import StoreLike, opened, store_exists
from whywins.api.registry import BUILT_IN, find_algorithm, find_indicators
from whywins.base.documents import digest, load_document
from whywins.base.errors import InputError
from whywins.binpacking.solvers.constructive import PAPER_POOL, WIDE_POOL
from whywins.experiment.features import Features
from whywins.intervention.derived import Derived
from whywins.problem.algorithm import Algorithm
from whywins.problem.settings import split_settings
from whywins.selection.model import KIND, SelectorAlgorithm, SelectorModel
from whywins.user_code.solver import OwnSolver

POOLS = {"paper-pool": PAPER_POOL, "wide-pool": WIDE_POOL}
_MOST_NESTING = 20


def resolve(spec: Any, store: StoreLike, from_file: bool = False, depth: int = 0) -> Algorithm:
    def member(name: str) -> Algorithm:
        return resolve(name, store, True, depth + 1)

    if depth > _MOST_NESTING:
        raise InputError(f"{spec} is defined in terms of itself. Save it again under a new name.")
    if isinstance(spec, os.PathLike):
        spec = os.fspath(spec)
    if isinstance(spec, SelectorModel) or (isinstance(spec, str) and spec.lower().endswith(".json")):
        model = load_document(spec, {KIND: SelectorModel.from_dict}) if isinstance(spec, str) else spec
        if "algorithms" not in model.provenance:
            raise InputError(f"{spec} was trained on imported results, so it cannot pack. Use it with `predict`.")
        features = saved_features(model.provenance)
        name = spec if isinstance(spec, str) else f"{model.selector} selector"
        return SelectorAlgorithm(name, model, [member(name) for name in model.algorithms], features.own)
    definitions = {}
    if isinstance(spec, str) and split_settings(spec)[0].lower() not in BUILT_IN and store_exists(store):
        with opened(store) as source:
            definitions = source.definitions()
        name, settings = split_settings(spec)
        if name in definitions:
            return Derived.from_dict(name, definitions[name], member).configured(**settings)
    return find_algorithm(spec, from_file, tuple(definitions))


def resolve_all(specs: Sequence[Any], store: StoreLike, time_limit: float | None = None) -> list[Algorithm]:
    expanded = [name for spec in specs for name in (POOLS.get(spec, [spec]) if isinstance(spec, str) else [spec])]
    return [with_time_limit(resolve(spec, store), time_limit) for spec in expanded]


def with_time_limit(algorithm: Algorithm, seconds: float | None) -> Algorithm:
    return (
        algorithm.configured(time_limit=seconds)
        if seconds is not None and isinstance(algorithm, OwnSolver)
        else algorithm
    )


def spread(algorithms: Sequence[Any]) -> list[Any]:
    """Algorithms may be given one by one or as one list."""
    return list(algorithms[0] if len(algorithms) == 1 and isinstance(algorithms[0], list | tuple) else algorithms)


def describe(algorithms: Sequence[Algorithm], features: Features) -> dict[str, Any]:
    """What a saved model needs to find its algorithms and indicators again, and to notice edits."""
    return {
        "algorithms": {algorithm.name: algorithm.identity for algorithm in algorithms},
        "own_indicators": {source.name: source.code.version for source in features.own},
        "range_cuts": list(features.range_cuts),
    }


def saved_algorithms(provenance: Mapping[str, Any], store: StoreLike) -> list[Algorithm]:
    algorithms = [resolve(name, store, from_file=True) for name in provenance["algorithms"]]
    for algorithm, identity in zip(algorithms, provenance["algorithms"].values(), strict=True):
        _require_unchanged(algorithm.name, digest(algorithm.identity), digest(identity))
    return algorithms


def saved_features(provenance: Mapping[str, Any]) -> Features:
    own = [find_indicators(name, from_file=True) for name in provenance["own_indicators"]]
    for source, version in zip(own, provenance["own_indicators"].values(), strict=True):
        _require_unchanged(source.name, source.code.version, version)
    return Features(own=own, range_cuts=provenance["range_cuts"])


def _require_unchanged(name: str, now: str, then: str) -> None:
    if now != then:
        raise InputError(
            f"{name} has changed since the model was made, so the model may not hold for it. Make the model again."
        )
