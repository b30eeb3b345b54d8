"""ASlib scenarios (Bischl et al. 2016), read and written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from whywins.base.errors import InputError, located, unknown
from whywins.base.files import check_writable, write_text
from whywins.base.reading import decode, read_bytes
from whywins.results.folds import make_folds
from whywins.results.readers.feature_tables import indicator_columns
from whywins.results.table import FeatureStep, Measure, ResultsTable, penalised
from whywins.tabular.arff import Relation, arff_numbers, arff_text, read_arff

_KEYS = ["instance_id", "repetition"]
Yaml = dict[str, Any]
RUN_STATUSES = ["ok", "timeout", "memout", "not_applicable", "crash", "other"]
_STEP_STATUSES = ["ok", "timeout", "memout", "presolved", "crash", "other", "unknown"]
_RESERVED = ("instance_id", "repetition", "algorithm", "runstatus")


@dataclass(frozen=True)
class Scenario:
    measure: Measure
    steps: list[FeatureStep]  # the default feature steps and those that they require, each after its requirements
    unpaid: set[str]  # features that need some other step
    feature_cutoff: float | None


def read_scenario(folder: Path, measure_name: str | None = None) -> ResultsTable:
    scenario = read_description(folder / "description.txt", measure_name)
    rows = _runs(folder / "algorithm_runs.arff", scenario.measure)
    is_blank = rows["value"].isna()
    runs = rows[~is_blank].reset_index(drop=True)
    if runs.empty:
        raise InputError(f"{folder}: no run has a value of {scenario.measure.name}.")
    index = pd.Index(runs["instance"].unique(), name="instance")
    feature_costs, feature_steps = _feature_costs(folder, scenario, index)
    instances = pd.DataFrame({"name": index, "family": ""}, index).join(feature_costs)
    if (path := folder / "cv.arff").exists():
        folds = _numbers(path, ["repetition", "fold"]).sort_values("repetition", kind="stable")["fold"]
        instances["fold"] = folds.groupby(level=0).first().reindex(index).fillna(1)
    return ResultsTable(
        instances=instances,
        features=_features(folder / "feature_values.arff", scenario).reindex(index),
        runs=runs,
        measure=scenario.measure,
        algorithms=tuple(runs["algorithm"].unique()),
        blank_runs=rows.loc[is_blank, ["instance", "algorithm"]] if is_blank.any() else None,
        feature_steps=feature_steps,
    )


def write_scenario(table: ResultsTable, folder: Path, name: str) -> list[Path]:
    """Write a scenario's six files, once it is known that all of them can be written."""
    texts = {Path(folder, file): text for file, text in scenario_texts(table, name).items()}
    for path in texts:
        check_writable(path, "export")
    return [write_text(path, text, "export") for path, text in texts.items()]


def _relation(path: Path, names: Sequence[str]) -> Relation:
    """A file with its key columns, and `names`, spelled as asked whatever their case."""
    relation = read_arff(path)
    spelling = {name.lower(): name for name in [*_KEYS, *names]}
    cells = relation.cells.rename(columns=lambda name: name if name in names else spelling.get(name.lower(), name))
    for name in [*_KEYS, *names]:
        if list(cells.columns).count(name) != 1:
            raise InputError(f"{path}: it needs one attribute named {name!r}. Check it against description.txt.")
    return Relation(cells, relation.worded)


def _numbers(path: Path, names: list[str]) -> pd.DataFrame:
    cells = _relation(path, names).cells
    with located(path):
        return pd.DataFrame({name: arff_numbers(cells[name]) for name in names}, cells["instance_id"].to_numpy())


def _runs(path: Path, measure: Measure) -> pd.DataFrame:
    cells = _relation(path, ["algorithm", "runstatus", measure.name, *filter(None, [measure.time])]).cells
    with located(path):
        values = arff_numbers(cells[measure.name])
        status = cells["runstatus"].str.lower()
        if (odd := ~status.isin([*RUN_STATUSES, "unknown", "?"])).any():
            with located(f"line {odd.idxmax()}"):
                raise unknown("runstatus", status[odd].iloc[0], RUN_STATUSES)
        failed = (status != "ok").to_numpy() | np.isinf(values)
        runs = pd.DataFrame({"instance": cells["instance_id"], "algorithm": cells["algorithm"]})
        runs["run"] = runs.groupby(["instance", "algorithm"]).cumcount()
        if measure.is_runtime:
            runs["value"], runs["failed"] = penalised(values, failed, measure)
        else:
            # The scenario's author has given each broken run its quality. One that timed out has what it reached.
            has_value = np.isfinite(values)
            runs["value"] = penalised(values, failed & ~has_value, measure)[0]
            runs["failed"] = failed & ~(has_value & (status == "timeout").to_numpy())
        if runs["failed"].any():  # one that is `ok` has failed by running past the cutoff
            runs["ending"] = status.replace({"ok": "timeout", "unknown": "other", "?": "other"})[runs["failed"]]
        if measure.time:
            runs["time"] = arff_numbers(cells[measure.time])
    return runs


def _features(path: Path, scenario: Scenario) -> pd.DataFrame:
    relation = _relation(path, [])
    features: dict[str, np.ndarray] = {}
    with located(path):
        for name, cells in relation.cells.drop(columns=_KEYS).items():
            if name in scenario.unpaid:
                continue
            words = cells.where(cells != "?", "")
            if name in relation.worded and pd.to_numeric(words[words != ""], errors="coerce").isna().any():
                features |= indicator_columns(name, words.str.lower().to_numpy())
            else:
                features[name] = arff_numbers(cells)
    frame = pd.DataFrame(features, relation.cells["instance_id"].to_numpy())
    return frame.replace([np.inf, -np.inf], np.nan).groupby(level=0).mean()


def _feature_costs(folder: Path, scenario: Scenario, index: pd.Index) -> tuple[pd.DataFrame, tuple[FeatureStep, ...]]:
    """What each instance pays, and the steps if there are several to choose among."""
    steps = [step.name for step in scenario.steps]
    solved = np.zeros((len(index), len(steps)), bool)
    cut_off = np.zeros_like(solved)
    if (path := folder / "feature_runstatus.arff").exists():
        statuses = _relation(path, steps).cells.set_index("instance_id")[steps].map(str.lower)
        solved = (statuses == "presolved").groupby(level=0).all().reindex(index, fill_value=False).to_numpy(bool)
        cut_off = (statuses == "timeout").groupby(level=0).any().reindex(index, fill_value=False).to_numpy(bool)
    costs = np.zeros(solved.shape)
    if (path := folder / "feature_costs.arff").exists():
        stated = _numbers(path, steps).groupby(level=0).mean().reindex(index)
        costs = _with_cut_off_steps(stated, cut_off, scenario.feature_cutoff)
    already_solved = np.cumsum(solved, axis=1) - solved > 0
    paid = costs * ~already_solved
    totals = pd.DataFrame({"feature_cost": paid.sum(axis=1), "presolved": solved.any(axis=1)}, index)
    if len(steps) < 2 or not paid.any():
        return totals, ()
    presolves = (solved & ~already_solved).any(axis=0).tolist()
    priced = tuple(replace(step, presolves=flag) for step, flag in zip(scenario.steps, presolves, strict=True))
    return totals.join(pd.DataFrame(paid, index, [step.cost_column for step in priced])), priced


def _with_cut_off_steps(stated: pd.DataFrame, cut_off: np.ndarray, limit: float | None) -> np.ndarray:
    """A step that timed out costs its limit. With none stated, it took at least as long as it ever did."""
    longest = stated.max().fillna(stated.max(axis=None)).fillna(0).to_numpy()
    return np.where(stated.isna(), cut_off * (limit or longest), stated)


def read_description(path: Path, measure_name: str | None) -> Scenario:
    with located(path):
        try:
            # As plain text, so that a step or a feature named `no` or `1.10` keeps its name.
            description = yaml.load(decode(read_bytes(path)), yaml.BaseLoader)
            known = description.get("feature_steps") or {}
            steps = _default_steps(description, known)
            return Scenario(
                measure=_measure(description, measure_name),
                steps=[
                    FeatureStep(step, _as_list(known[step].get("provides")), _as_list(known[step].get("requires")))
                    for step in steps
                ],
                unpaid={name for step in known if step not in steps for name in _as_list(known[step].get("provides"))},
                feature_cutoff=_limit(description.get("features_cutoff_time")),
            )
        except InputError:
            raise
        except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError) as error:
            raise InputError(f"this is not an ASlib description ({error!r}). Compare it with ASlib's format.") from None


def _as_list(value: str | list[str] | None) -> list[str]:
    if isinstance(value, list):
        return value
    return [] if value is None or value.lower() in ("", "?", "~", "null", "na") else [value]


def _limit(value: str | None) -> float | None:
    limits = [float(text) for text in _as_list(value)]
    return limits[0] if limits and 0 < limits[0] < float("inf") else None


def _measure(description: Yaml, wanted: str | None) -> Measure:
    names = [str(name) for name in _as_list(description["performance_measures"])]
    if wanted is not None and wanted not in names:
        raise InputError(f"the scenario has no measure {wanted!r}. Choose from {', '.join(names)}.")
    position = names.index(wanted) if wanted else 0

    def for_each_measure(key: str) -> list[str]:
        values = [value.lower() for value in _as_list(description[key])]
        return values * len(names) if len(values) == 1 else values

    kinds = for_each_measure("performance_type")
    is_runtime = kinds[position] == "runtime"
    times = [name for name, kind in zip(names, kinds, strict=False) if kind == "runtime"]
    return Measure(
        name=names[position],
        maximise=for_each_measure("maximize")[position] in ("true", "yes"),
        is_runtime=is_runtime,
        cutoff=_limit(description.get("algorithm_cutoff_time")) if is_runtime else None,
        time=times[0] if times and not is_runtime else None,
    )


def _default_steps(description: Yaml, known: Yaml) -> list[str]:
    steps: list[str] = []

    def add(step: str, waiting: tuple[str, ...]) -> None:
        if step not in steps and step not in waiting:
            for required in _as_list(known[step].get("requires")):
                add(required, (*waiting, step))
            steps.append(step)

    of_algorithms = description.get("algorithm_feature_steps") or {}
    for step in _as_list(description.get("default_steps")) or known:
        if step in known or step not in of_algorithms:
            add(step, ())
    return steps


def scenario_texts(table: ResultsTable, name: str) -> dict[str, str]:
    """The text of each file, by its name."""
    if not len(table.runs):
        raise InputError("A scenario needs runs, and these results have none.")
    keys = pd.DataFrame({"instance_id": _identifiers(table), "repetition": 1})
    features = table.features.rename(columns=_attribute_name).reset_index(drop=True).astype(float)
    steps = _steps(features)
    measures = _measures(table)
    costs = {step: np.zeros(len(table)) for step in steps}
    costs[next(iter(steps))] += np.asarray(table.instances.get("feature_cost", 0.0), float)  # the first pays for all
    frames = {
        "algorithm_runs": _runs_to_write(table, keys["instance_id"].to_numpy(), measures),
        "feature_values": keys.join(features),
        "feature_runstatus": keys.join(_step_statuses(table, features, steps)),
        "feature_costs": keys.assign(**costs),
        "cv": keys.assign(fold=_folds(table)),
    }
    texts = {f"{stem}.arff": arff_text(f"{stem.upper()}_{name}", frame) for stem, frame in frames.items()}
    description = _description(table, name, list(measures), steps)
    return texts | {"description.txt": yaml.safe_dump(description, sort_keys=False)}


def _attribute_name(name: object) -> str:
    return f"{name}_" if str(name).lower() in _RESERVED else str(name)


def _identifiers(table: ResultsTable) -> np.ndarray:
    """The instances' names. One that several share gains the instance's own identifier."""
    names = table.instances["name"].astype(str)
    return names.mask(names.duplicated(keep=False), names + "/" + names.index.astype(str)).to_numpy(object)


def _steps(features: pd.DataFrame) -> dict[str, list[str]]:
    """Features that are missing on the same instances share a step, since a broken step voids all that it provides."""
    alike: dict[bytes, list[str]] = {}
    for name, cells in features.items():
        alike.setdefault(np.isfinite(cells.to_numpy()).tobytes(), []).append(name)
    if len(alike) <= 1:
        return {"all": list(features)}
    return {f"step_{number}": names for number, names in enumerate(alike.values(), 1)}


def _step_statuses(table: ResultsTable, features: pd.DataFrame, steps: dict[str, list[str]]) -> pd.DataFrame:
    statuses = pd.DataFrame(
        {step: np.where(np.isfinite(features[names]).all(axis=1), "ok", "other") for step, names in steps.items()}
    )
    if "presolved" in table.instances:
        statuses.loc[table.instances["presolved"].to_numpy(bool), list(steps)[-1]] = "presolved"
    return statuses.astype(pd.CategoricalDtype(_STEP_STATUSES))


def _measures(table: ResultsTable) -> dict[str, np.ndarray]:
    """ASlib allows no missing value here, so an unknown time is written as the longest."""
    measure = table.measure
    runs = table.runs
    values = runs["value"].to_numpy(float)
    measures = {_attribute_name(measure.name): np.minimum(values, measure.cutoff or np.inf)}
    if measure.time and "time" in runs and measure.time != measure.name and runs["time"].notna().any():
        measures[_attribute_name(measure.time)] = runs["time"].fillna(runs["time"].max()).to_numpy(float)
    return measures


def _runs_to_write(table: ResultsTable, identifiers: np.ndarray, measures: dict[str, np.ndarray]) -> pd.DataFrame:
    runs = pd.DataFrame(
        {"instance_id": identifiers[table.run_rows], "algorithm": table.runs["algorithm"].to_numpy(str)}
    )
    runs.insert(1, "repetition", runs.groupby(["instance_id", "algorithm"]).cumcount() + 1)
    status = np.where(table.runs["failed"], _endings(table.runs), "ok")
    return runs.join(pd.DataFrame(measures)).assign(runstatus=pd.Categorical(status, RUN_STATUSES))


def _endings(runs: pd.DataFrame) -> np.ndarray:
    """Of those that failed. One of which nothing is said was cut off before it had an answer."""
    if "ending" in runs:
        return runs["ending"].astype(object).fillna("timeout").to_numpy()
    if "failure" in runs:
        is_late = runs["failure"].isna() | runs["failure"].astype(str).str.contains("time limit")
        return np.where(is_late, "timeout", "crash")
    return np.full(len(runs), "other")


def _folds(table: ResultsTable) -> np.ndarray:
    folds = np.ones(len(table), int)
    if len(table) > 1:
        for number, (_, test) in enumerate(make_folds(table.instances), 1):
            folds[test] = number
    return folds


def _description(table: ResultsTable, name: str, measures: list[str], steps: dict[str, list[str]]) -> dict[str, object]:
    measure = table.measure
    runs = table.runs.groupby(["algorithm", "instance"], observed=True).size()
    repeated = set(runs[runs > 1].index.get_level_values("algorithm"))
    return {
        "scenario_id": name,
        "performance_measures": measures,
        "maximize": [bool(measure.maximise), False][: len(measures)],
        "performance_type": ["runtime" if measure.is_runtime else "solution_quality", "runtime"][: len(measures)],
        "algorithm_cutoff_time": float(measure.cutoff) if measure.cutoff else "?",
        "algorithm_cutoff_memory": "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "features_deterministic": [feature for names in steps.values() for feature in names],
        "features_stochastic": [],
        "algorithms_deterministic": [str(name) for name in table.algorithms if name not in repeated],
        "algorithms_stochastic": [str(name) for name in table.algorithms if name in repeated],
        "metainfo_algorithms": {
            str(name): {"configuration": "", "deterministic": name not in repeated} for name in table.algorithms
        },
        "number_of_feature_steps": len(steps),
        "feature_steps": {step: {"provides": names} for step, names in steps.items()},
        "default_steps": list(steps),
    }
