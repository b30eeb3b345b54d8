"""ASlib scenarios (Bischl et al. 2016), read and written."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from whywins.base.errors import InputError, located
from whywins.base.files import decode, read_bytes, write_text
from whywins.results.folds import make_folds
from whywins.results.table import Measure, ResultsTable, penalised
from whywins.tabular.arff import arff_numbers, read_arff, write_arff

_STATUSES = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]


def read_scenario(folder: Path, measure_name: str | None = None) -> ResultsTable:
    path = folder / "description.txt"
    with located(path):
        try:
            description = yaml.safe_load(decode(read_bytes(path)))
            measure = _measure(description, measure_name)
            steps = _default_steps(description)
        except InputError:
            raise
        except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError) as error:
            raise InputError(f"this is not an ASlib description ({error!r}). Compare it with ASlib's format.") from None
    runs = _runs(folder / "algorithm_runs.arff", measure)
    index = pd.Index(runs["instance"].unique(), name="instance")
    features = _features(folder / "feature_values.arff", description, steps).reindex(index)
    instances = pd.DataFrame({"name": index, "family": ""}, index).join(_feature_costs(folder, steps, index))
    if (path := folder / "cv.arff").exists():
        folds = _numeric(path, ["fold"]).sort_values("repetition", kind="stable").groupby("instance_id")["fold"].first()
        instances["fold"] = folds.reindex(index).fillna(1)
    return ResultsTable(instances, features, runs, measure, tuple(runs["algorithm"].unique()))


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _measure(description: dict[str, Any], wanted: str | None) -> Measure:
    names = [str(name) for name in _as_list(description["performance_measures"])]
    if wanted is not None and wanted not in names:
        raise InputError(f"the scenario has no measure {wanted!r}. Choose from {', '.join(names)}.")
    position = names.index(wanted) if wanted else 0
    directions, kinds = (_as_list(description[key]) for key in ("maximize", "performance_type"))
    directions, kinds = (values * len(names) if len(values) == 1 else values for values in (directions, kinds))
    is_runtime = kinds[position] == "runtime"
    cutoff = description.get("algorithm_cutoff_time")
    cutoff = float(cutoff) if is_runtime and cutoff and cutoff != "?" else None
    times = [name for name, kind in zip(names, kinds, strict=False) if kind == "runtime" and not is_runtime]
    maximise = str(directions[position]).lower() in ("true", "yes")
    return Measure(names[position], maximise, is_runtime, cutoff or None, times[0] if times else None)


def _default_steps(description: dict[str, Any]) -> list[str]:
    """The default steps and those that they require, each after its requirements."""
    known = description.get("feature_steps") or {}
    steps: list[str] = []

    def add(step: str, waiting: tuple[str, ...]) -> None:
        if step not in steps and step not in waiting:
            for required in _as_list(known[step].get("requires")):
                add(required, (*waiting, step))
            steps.append(step)

    for step in _as_list(description.get("default_steps")) or known:
        add(step, ())
    return steps


def _columns(path: Path, names: list[str]) -> pd.DataFrame:
    """A file with its key columns, and `names`, spelled as asked whatever their case."""
    frame = read_arff(path)
    spelling = {name.lower(): name for name in ["instance_id", "repetition", *names]}
    frame = frame.rename(columns=lambda name: name if name in names else spelling.get(name.lower(), name))
    for name in ["instance_id", "repetition", *names]:
        if list(frame.columns).count(name) != 1:
            raise InputError(f"{path}: it needs one attribute named {name!r}. Check it against description.txt.")
    return frame


def _numeric(path: Path, names: list[str]) -> pd.DataFrame:
    frame = _columns(path, names)
    with located(path):
        return pd.DataFrame({n: cells if n == "instance_id" else arff_numbers(cells) for n, cells in frame.items()})


def _runs(path: Path, measure: Measure) -> pd.DataFrame:
    frame = _columns(path, ["algorithm", "runstatus", measure.name, *filter(None, [measure.time])])
    with located(path):
        values, status = arff_numbers(frame[measure.name]), frame["runstatus"].str.lower().to_numpy()
        # A solver stopped at the time limit still has the quality that it had reached.
        stopped_with_value = (status == "timeout") & np.isfinite(values) & (not measure.is_runtime)
        failed = ((status != "ok") & ~stopped_with_value) | np.isinf(values)
        runs = pd.DataFrame({"instance": frame["instance_id"], "algorithm": frame["algorithm"]})
        runs["run"] = runs.groupby(["instance", "algorithm"]).cumcount()
        runs["value"], runs["failed"] = penalised(values, failed, measure)
        if measure.time:
            runs["time"] = arff_numbers(frame[measure.time])
    return runs[runs["value"].notna()].reset_index(drop=True)


def _features(path: Path, description: dict[str, Any], steps: list[str]) -> pd.DataFrame:
    """A feature is available only when every step that provides it is among the default ones."""
    values = _numeric(path, []).drop(columns="repetition").replace([np.inf, -np.inf], np.nan)
    known = description.get("feature_steps") or {}
    unpaid = {str(name) for step in known if step not in steps for name in _as_list(known[step].get("provides"))}
    return values.groupby("instance_id").mean().drop(columns=list(unpaid), errors="ignore")


def _feature_costs(folder: Path, steps: list[str], index: pd.Index) -> pd.DataFrame:
    costs = np.zeros((len(index), len(steps)))
    solved = np.zeros(costs.shape, bool)
    names = [str(step) for step in steps]
    if (path := folder / "feature_costs.arff").exists():
        costs = _numeric(path, names).groupby("instance_id")[names].mean().reindex(index).fillna(0).to_numpy()
    if (path := folder / "feature_runstatus.arff").exists():
        statuses = _columns(path, names).set_index("instance_id")[names].map(str.lower)
        solved = (statuses == "presolved").groupby(level=0).all().reindex(index, fill_value=False).to_numpy(bool)
    already_solved = np.cumsum(solved, axis=1) - solved > 0
    return pd.DataFrame({"feature_cost": (costs * ~already_solved).sum(axis=1), "presolved": solved.any(axis=1)}, index)


def write_scenario(table: ResultsTable, folder: Path, name: str) -> list[Path]:
    measure, runs, instances = table.measure, table.runs, table.instances
    keys = pd.DataFrame({"instance_id": instances["name"].to_numpy(), "repetition": 1})
    measures = {measure.name: runs["value"].to_numpy()}
    if measure.cutoff:
        measures[measure.name] = np.minimum(measures[measure.name], measure.cutoff)
    if measure.time:
        measures[measure.time] = runs["time"].to_numpy()
    status = np.where(runs["failed"], "timeout" if measure.is_runtime else "crash", "ok")
    fold = np.zeros(len(table), int)
    for number, (_, test) in enumerate(make_folds(instances) if len(table) > 1 else [], 1):
        fold[test] = number
    presolved = np.where(instances.get("presolved", np.zeros(len(table), bool)), "presolved", "ok")
    files = {
        "algorithm_runs": pd.DataFrame(
            {
                "instance_id": instances["name"].to_numpy()[table.run_rows],
                "repetition": runs["run"].to_numpy() + 1,
                "algorithm": runs["algorithm"].to_numpy(str),
                **measures,
                "runstatus": pd.Categorical(status, _STATUSES),
            }
        ),
        "feature_values": pd.concat([keys, table.features.reset_index(drop=True)], axis=1),
        "feature_runstatus": keys.assign(all=pd.Categorical(presolved, ["ok", "presolved"])),
        "feature_costs": keys.assign(all=np.asarray(instances.get("feature_cost", 0.0))),
        "cv": keys.assign(fold=fold),
    }
    written = [write_arff(folder / f"{stem}.arff", frame) for stem, frame in files.items()]
    features = list(table.features.columns)
    description = {
        "scenario_id": name,
        "performance_measures": list(measures),
        "maximize": [measure.maximise, False][: len(measures)],
        "performance_type": ["runtime" if measure.is_runtime else "solution_quality", "runtime"][: len(measures)],
        "algorithm_cutoff_time": measure.cutoff or "?",
        **dict.fromkeys(["algorithm_cutoff_memory", "features_cutoff_time", "features_cutoff_memory"], "?"),
        "features_deterministic": features,
        "features_stochastic": None,
        "metainfo_algorithms": {
            algorithm: {"configuration": "", "deterministic": bool(runs["run"].max() == 0)}
            for algorithm in table.algorithms
        },
        "number_of_feature_steps": 1,
        "feature_steps": {"all": {"provides": list(features)}},
        "default_steps": ["all"],
    }
    return [*written, write_text(folder / "description.txt", yaml.safe_dump(description, sort_keys=False))]
