"""Predicting the winner on new instances."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np

from whywins.api.access import StoreLike, imported_table, opened
from whywins.api.catalogue import Catalogue
from whywins.api.collecting import read_sources
from whywins.api.model_files import ModelLike, load_either
from whywins.api.options import Data, ProblemLike
from whywins.api.problems import find_domain, instances_of
from whywins.api.provenance import problem_here, require_unchanged
from whywins.base.errors import InputError, listing
from whywins.base.files import FilePath
from whywins.base.options import with_options
from whywins.base.parallel import in_parallel
from whywins.binpacking.formats.options import ReadOptions
from whywins.causal.prediction import Predictions, matched_columns
from whywins.causal.rules import indicators_of
from whywins.causal.variables import BUDGET_NAME, behaviour_name, knob_of
from whywins.intervention.explanation import Explanation
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.selection.model import SelectorModel

if TYPE_CHECKING:
    import pandas as pd

PROBE_EVALUATIONS = 20_000  # about a hundredth of a run of a built-in search
Source: TypeAlias = "FilePath | ProblemInstance | Mapping[str, Any] | pd.DataFrame"


@dataclass(frozen=True)
class _Measured:
    indicators: dict[str, float]
    probe_evaluations: int


def probes_of(pair: Sequence[Algorithm]) -> dict[str, Algorithm]:
    """The openings of those algorithms that can be told to stop."""
    short = {algorithm.name: algorithm.cut_off(PROBE_EVALUATIONS) for algorithm in pair}
    return {name: algorithm for name, algorithm in short.items() if algorithm is not None}


@with_options
def predict(
    model: ModelLike,
    *sources: "Source | Sequence[Source]",
    on: "Data | None" = None,
    features: "FilePath | pd.DataFrame | None" = None,
    problem: ProblemLike = None,
    probe: bool = False,
    budget: float | None = None,
    store: StoreLike = None,
    **reading: Unpack[ReadOptions],
) -> Predictions:
    """The winner of each new instance, its probability, and the rule behind it.

    Parameters
    ----------
    model
        A causal model or a selector, or its file. It is refused if its solvers have changed since.
    sources, on, features
        Instances or their files; or a collection; or a table of features.
    problem
        The model's problem, if that was given as an object in another process.
    probe
        First run both algorithms briefly, and report what that cost.
    budget
        For a model made with `by_budget`, the budget to predict at. By default, the largest.
    store
        As for `compare`.

    The others are as for `read_instances`.

    Returns
    -------
    Predictions: a sequence of dicts, also as the DataFrame `frame`.

    Examples
    --------
    >>> whywins.predict("model.json", on="small:test")[0]["winner"]
    'ts-multi'
    """
    model = load_either(model)
    given = _flattened(sources)
    if bool(given) + (on is not None) + (features is not None) != 1:
        raise InputError("Give either files to predict on, or --on with a collection, or --features with a table.")
    if probe and not (isinstance(model, Explanation) and model.model.probe_rules):
        raise InputError(
            "This model has no probe: that needs the default method, and an algorithm with a `budget` parameter."
        )
    if budget is not None and not (isinstance(model, Explanation) and model.model.budgets):
        raise InputError("This model does not take the budget as an indicator. Make one with `explain --by-budget`.")
    at_budget = {} if budget is None else {BUDGET_NAME: budget}
    provenance = model.provenance
    domain = find_domain(problem) if provenance.runnable and problem is not None else None
    require_unchanged(provenance)
    frames = _feature_tables(model, given, on, features, reading["decimal"], store)
    if frames is not None:
        return _from_tables(model, frames, probe, at_budget)
    if not provenance.runnable:
        raise InputError(f"This model was learned from imported results, and {on} does not have their features.")
    catalogue = Catalogue(store, domain or find_domain(problem_here(provenance), from_file=True))
    if isinstance(on, str):
        with opened(store) as source:
            instances = instances_of(source, on, catalogue.domain)
    else:
        instances = read_sources(given or _flattened([on]), catalogue.domain, reading)
    return _from_instances(model, catalogue, instances, probe, at_budget)


def _flattened(sources: Sequence[object]) -> list[Source]:
    flat: list[Source] = []
    for source in sources:
        flat += source if isinstance(source, list | tuple) else [source]
    return flat


def _feature_tables(
    model: Explanation | SelectorModel,
    given: list[Source],
    on: "Data | None",
    features: "FilePath | pd.DataFrame | None",
    decimal: str | None,
    store: StoreLike,
) -> "list[pd.DataFrame] | None":
    """The tables of features to predict from, or None if instances are to be measured."""
    if on is not None:
        table = imported_table(store, on)
        return None if table is None else [table.features.set_axis(table.instances["name"])]
    if features is None and model.provenance.runnable and not _is_frame(given[0]):
        return None
    if any(isinstance(source, ProblemInstance) for source in given):
        if model.provenance.runnable:
            raise InputError("Give either instances or tables of features, and not both at once.")
        raise InputError("This model was learned from imported results, so it predicts from a table of their features.")
    from whywins.results.readers.feature_tables import read_features

    return [read_features(source, decimal) for source in given or [features]]


def _is_frame(source: object) -> bool:
    if isinstance(source, str | os.PathLike | ProblemInstance | Mapping):  # these are told without loading pandas
        return False
    import pandas as pd

    return isinstance(source, pd.DataFrame)


def _from_tables(
    model: Explanation | SelectorModel, frames: "list[pd.DataFrame]", probe: bool, fixed: dict[str, float]
) -> Predictions:
    import pandas as pd

    if probe:
        raise InputError("A probe runs the algorithms, so it needs instances rather than a table.")
    if len(frames) > 1:  # a word that only another table has is not missing from this one
        names = list(dict.fromkeys(name for frame in frames for name in frame))
        frames = [pd.DataFrame(matched_columns(frame, (), names), frame.index) for frame in frames]
    return model.predict(pd.concat(frames).assign(**fixed))


def _from_instances(
    model: Explanation | SelectorModel,
    catalogue: Catalogue,
    instances: list[ProblemInstance],
    probe: bool,
    fixed: dict[str, float],
) -> Predictions:
    if not instances:
        raise InputError("There are no instances to predict on. Give some.")
    features = catalogue.saved_features(model.provenance)
    probes = probes_of(catalogue.saved_algorithms(model.provenance)) if probe else {}

    def measure(instance: ProblemInstance) -> _Measured:
        values = features.of(instance) | fixed
        spent = 0
        for name, algorithm in probes.items():
            run = algorithm.run(instance, 0)
            values |= {behaviour_name(indicator, name): value for indicator, value in run.behaviour.items()}
            spent += run.evaluations or 0
        return _Measured(values, spent)

    measured = in_parallel(measure, instances, None, "Measuring")
    rows = [each.indicators for each in measured]
    columns = {name: np.array([row.get(name, np.nan) for row in rows]) for name in set().union(*rows)}
    needs = model.policy.needs if isinstance(model, SelectorModel) else indicators_of(model.rules)
    if knobs := [name for name in needs if name not in columns and knob_of(name) in catalogue.domain.knobs]:
        raise InputError(
            f"The model reads the knobs {listing(knobs)}, which only generated instances have. Predict from a table "
            "of features instead, by --features. Or give the problem a feature of each knob's name, or add "
            "--no-knobs, and make the model again."
        )
    names = [instance.title for instance in instances]
    if isinstance(model, SelectorModel):
        return model.predict(columns, names, instances)
    predictions = model.predict(columns, names, probe)
    if not probe:
        return predictions
    costs = {"probe_evaluations": [each.probe_evaluations for each in measured]}
    return replace(predictions, further=predictions.further | costs)
