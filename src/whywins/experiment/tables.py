"""The results table of algorithms on instances, with whatever was missing computed first."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from whywins.base.errors import InputError
from whywins.base.parallel import in_parallel
from whywins.binpacking import indicators
from whywins.binpacking.instance import Instance
from whywins.binpacking.size_ranges import range_indicators
from whywins.experiment.features import NO_FEATURES, Features
from whywins.experiment.lab import Lab
from whywins.problem.algorithm import Algorithm
from whywins.results.table import Measure, ResultsTable, exact_means

BINS = Measure("bins", time="evaluations")


def results_table(
    lab: Lab, algorithms: Sequence[Algorithm], instances: Sequence[Instance], features: Features = NO_FEATURES
) -> ResultsTable:
    names = [algorithm.name for algorithm in algorithms]
    if len(set(names)) < len(names):
        raise InputError("An algorithm is named twice. Name each one once.")
    lab.run(algorithms, instances)
    ids = lab.store.runs.algorithm_ids([(algorithm.identity, algorithm.name) for algorithm in algorithms])
    seeds = {
        a.name: np.array([(s[0], s[-1] + 1) for i in instances for s in [lab.task(a, i).seeds]]) for a in algorithms
    }
    table = stored_table(lab, dict(zip(names, ids, strict=True)), instances, features, seeds)
    for name, failures in table.runs.groupby("algorithm", observed=True)["failure"]:
        if failures.notna().all():
            raise InputError(f"Every run of {name} failed. The first: {failures.iloc[0]}. Correct the solver.")
    return table


def stored_table(
    lab: Lab,
    algorithms: dict[str, int],
    instances: Sequence[Instance],
    features: Features,
    seeds: dict[str, np.ndarray] | None = None,
) -> ResultsTable:
    """What the store holds now. `seeds` gives each algorithm's range of seeds on each instance."""
    index = pd.Index([instance.key for instance in instances], name="instance")
    ids = lab.store.instances.ids(instances)
    rows_by_id = pd.Index([ids[key] for key in index])
    penalty = np.array([failure_bins(instance) for instance in instances])
    weight_in_bins = np.array([instance.total / instance.capacity or np.nan for instance in instances])
    parts, behaviour = [], {}
    for code, (name, number) in enumerate(algorithms.items()):
        runs, traits = lab.store.runs.frames(number, ids.values())
        row = rows_by_id.get_indexer(runs["instance"])
        if seeds is not None:
            wanted = ((runs["seed"] >= seeds[name][row, 0]) & (runs["seed"] < seeds[name][row, 1])).to_numpy()
            runs, traits, row = runs[wanted], traits[wanted], row[wanted]
        failed = runs["failure"].notna().to_numpy()
        columns = {
            "instance": pd.Categorical.from_codes(row, index),
            "algorithm": pd.Categorical.from_codes(np.full(len(row), code), list(algorithms)),
            "run": runs.groupby("instance").cumcount(),
            "value": np.where(failed, penalty[row], runs["bins"]),
            "quality": runs["bins"] / weight_in_bins[row],
            "time": runs["evaluations"],
            "failed": failed,
            "fitness": runs["fitness"].fillna(0.0),
        }
        parts.append(
            pd.DataFrame(columns).join(runs[["seed", "seconds", "failure"]]).join(traits.add_prefix("behaviour "))
        )
        known = {trait: cells.notna().to_numpy() for trait, cells in traits.items() if cells.notna().any()}
        means = {
            trait: exact_means(row[seen], traits[trait].to_numpy()[seen], len(index)) for trait, seen in known.items()
        }
        behaviour[name] = pd.DataFrame(means, index)
    bounds = lab.store.instances.bounds(instances)
    about = [(i.name or i.key[:8], i.family, bounds[i.key].target, bounds[i.key].proven) for i in instances]
    return ResultsTable(
        pd.DataFrame(about, index, ["name", "family", "bound", "proven"]),
        feature_frame(lab, instances, features),
        pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["instance", "algorithm", "value"]),
        BINS,
        tuple(algorithms),
        behaviour,
    )


def failure_bins(instance: Instance) -> int:
    """A failed run counts as one bin more than the worst possible packing."""
    return len(instance) + 1


def independent_table(lab: Lab, algorithms: Sequence[Algorithm], instances: Sequence[Instance]) -> ResultsTable:
    """The same experiment on other seeds."""
    return results_table(replace(lab, seed=lab.seed + 2**32), algorithms, instances)


def feature_frame(lab: Lab, instances: Sequence[Instance], features: Features) -> pd.DataFrame:
    index = pd.Index([instance.key for instance in instances], name="instance")
    frames = [pd.DataFrame(index=index)]
    if features.built_in:
        built_in = _cached(lab, instances, f"built-in {indicators.VERSION}", indicators.instance_indicators)
        frames.append(pd.DataFrame(built_in, index)[list(features.built_in)])
    frames += [pd.DataFrame(_cached(lab, instances, own.code.version, own), index) for own in features.own]
    if len(features.range_cuts):
        frames.append(pd.DataFrame([range_indicators(instance, features.range_cuts) for instance in instances], index))
    frame = pd.concat(frames, axis=1)
    if frame.columns.has_duplicates:
        raise InputError(f"Two indicators are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename yours.")
    return frame.replace([np.inf, -np.inf], np.nan)


def _cached(
    lab: Lab, instances: Sequence[Instance], source: str, compute: Callable[[Instance], dict[str, float]]
) -> list[dict[str, float]]:
    known = lab.store.instances.indicators(source, instances)
    if missing := [instance for instance in instances if instance.key not in known]:
        computed = dict(
            zip((i.key for i in missing), in_parallel(compute, missing, lab.jobs, "Measuring"), strict=True)
        )
        lab.store.instances.save_indicators(source, computed)
        known |= computed
    return [known[instance.key] for instance in instances]
