"""What is measured once and then kept in the store: indicators, bounds, and the situations in which solvers ask."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, unknown
from whywins.base.parallel import in_parallel
from whywins.base.rounding import ROUNDING
from whywins.experiment.lab import Lab
from whywins.experiment.tasks import SURVEY_SEEDS, Task, seeds_for, subject_of
from whywins.problem.algorithm import Algorithm
from whywins.problem.domain import BOUND
from whywins.problem.features import Features, IndicatorSource
from whywins.problem.instance import ProblemInstance
from whywins.problem.run import Decisions


def identifiers(instances: Sequence[ProblemInstance]) -> pd.Index:
    """Keys. Where one instance is there in several forms, the later ones go by their form, and copies by their row."""
    names: dict[str, None] = {}
    for row, instance in enumerate(instances):
        name = instance.key if instance.key not in names else instance.form
        names[name if name not in names else f"{name} {row}"] = None
    return pd.Index(list(names), name="instance")


def feature_frame(lab: Lab, instances: Sequence[ProblemInstance], features: Features) -> pd.DataFrame:
    """The knobs come first. A feature of the same name as a knob is taken to be that knob."""
    index = identifiers(instances)
    knobs = pd.DataFrame([features.knobs_of(instance) for instance in instances], index, dtype=float)
    parts = [pd.DataFrame(measured(lab, instances, source), index, dtype=float) for source in features.sources]
    frame = pd.concat([pd.DataFrame(index=index), *parts], axis=1)
    if frame.columns.has_duplicates:
        raise InputError(f"Two indicators are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename yours.")
    shared = knobs.columns.intersection(frame.columns)
    if len(shared):
        knobs = knobs.fillna(frame[shared])
    frame = pd.concat([knobs, frame.drop(columns=shared)], axis=1)
    kept = [name for name in frame.columns if features.keeps(name, knobs.columns)]
    require_indicators(features.only, frame.columns)
    return frame[kept].replace([np.inf, -np.inf], np.nan)


def require_indicators(names: Sequence[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown("indicator", name, known)


def measured(lab: Lab, instances: Sequence[ProblemInstance], source: IndicatorSource) -> list[dict[str, float]]:
    version = lab.version_id(source)
    keys = [subject_of(instance, bool(source.codes)) for instance in instances]
    ids = lab.store.instances.subject_ids(keys)
    known = lab.store.versions.indicators(version, ids.values())
    missing = {ids[key]: instance for key, instance in zip(keys, instances, strict=True) if ids[key] not in known}
    if missing:
        values = in_parallel(source.measure, list(missing.values()), lab.jobs, "Measuring")
        computed = dict(zip(missing, values, strict=True))
        lab.store.versions.save_indicators(version, source.uses, computed)
        known |= computed
    return [known[ids[key]] for key in keys]


def surveyed_decisions(
    lab: Lab, algorithm: Algorithm, instances: Sequence[ProblemInstance]
) -> list[dict[str, Decisions]]:
    """For each instance, by parameter. An instance that is listed again gets another seed."""
    if (surveying := algorithm.surveying()) is None:
        return [{} for _ in instances]
    tasks = []
    for place, instance in enumerate(instances):
        repeats = 0 if algorithm.deterministic else sum(earlier is instance for earlier in instances[:place])
        tasks.append(Task(surveying, instance, seeds_for(instance, repeats + 1, lab.seed + SURVEY_SEEDS)[repeats:]))
    spans = lab.spans(tasks)
    if lab.meter:
        lab.meter.charge(spans)
    missing = {span: task for span, task in zip(spans, tasks, strict=True) if lab.store.runs.decisions(span) is None}
    runs = lab.unstored(list(missing.values()))
    with lab.store.database.transaction():
        for span, run in zip(missing, runs, strict=True):
            lab.store.runs.save_decisions(span, run.decisions)
    return [lab.store.runs.decisions(span) or {} for span in spans]


def target_frame(lab: Lab, instances: Sequence[ProblemInstance], best_values: np.ndarray) -> pd.DataFrame:
    """The columns `bound`, `proven` and `stated`, or none. `best_values` are of the runs at hand.

    A stated optimum that a run has beaten, or that a bound rules out, was none, and is dropped.
    """
    domain = lab.domain
    sign = domain.sign
    stated = sign * np.array([instance.stated_optimum for instance in instances], float)
    best = sign * best_values
    lower = np.full(len(instances), np.nan)
    if domain.bounds:
        lower = sign * np.array([values[BOUND] for values in measured(lab, instances, domain.bounds)], float)
        lower[np.isinf(lower)] = np.nan
    if domain.provable:
        known = lab.store.bounds.of(instance.key for instance in instances)
        stored_lower, stored_best = np.array([known[instance.key] for instance in instances], float).T
        lower = np.fmax(lower, stored_lower)
        best = np.fmin(best, stored_best)
    proven = np.isclose(best, lower, rtol=ROUNDING, atol=0)
    if (beaten := (best < lower) & ~proven).any() and domain.bounds:
        row = int(beaten.argmax())
        raise InputError(
            f"{domain.bounds.name} gives {sign * lower[row]:.12g} for {instances[row].title}, and an answer there "
            f"scores {sign * best[row]:.12g}. No answer may beat a bound: correct that method, or evaluate."
        )
    is_stated = ~np.isnan(stated) & ~(stated < lower) & ~(best < stated) & ~proven
    target = np.where(is_stated, stated, np.where(proven, best, lower))
    if np.isnan(target).all():
        return pd.DataFrame(index=range(len(instances)))
    return pd.DataFrame({"bound": sign * target, "proven": proven, "stated": is_stated})
