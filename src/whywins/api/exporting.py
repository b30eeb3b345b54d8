"""Runs, indicators, labels and instances, written for other tools."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from whywins.api.access import StoreLike, imported_table, opened_for
from whywins.api.catalogue import Catalogue, Named, spread, vouch_for
from whywins.api.options import Algorithms, Data, Instances, ProblemLike
from whywins.api.problems import workload_of
from whywins.api.stores import labelled_versions
from whywins.base.documents import plain
from whywins.base.errors import InputError, unknown
from whywins.base.files import FilePath, check_writable, distinct_identifiers, overwriting, replacing, write_text
from whywins.binpacking.domain import packing_instance
from whywins.binpacking.formats.bpplib import bpplib_text
from whywins.experiment.lab import Lab
from whywins.experiment.tables import TablePlan, stored_table
from whywins.experiment.tasks import seeds_for, subject_of
from whywins.experiment.timing import timed_out
from whywins.problem.algorithm import MOST_SEEDS
from whywins.problem.instance import ProblemInstance
from whywins.results.dominance import winners
from whywins.results.effort import is_clocked
from whywins.results.readers.aslib import write_scenario
from whywins.results.receipts import Exported
from whywins.results.table import BEHAVIOUR_PREFIX, ResultsTable
from whywins.store.runs import Span
from whywins.store.schema import EVERY_SEED
from whywins.store.store import Store
from whywins.store.versions import Version
from whywins.tabular.spreadsheet import write_csv

FORMATS = ("csv", "parquet", "aslib", "bpplib", "json")
_OF_INSTANCES: dict[str, tuple[str, Callable[[ProblemInstance], str]]] = {
    "bpplib": ("txt", lambda instance: bpplib_text(packing_instance(instance))),
    "json": ("json", lambda instance: json.dumps(plain(instance.parts())) + "\n"),
}


def export(
    *algorithms: Algorithms,
    on: Data,
    out: FilePath,
    format: str = "csv",
    problem: ProblemLike = None,
    overwrite: bool = False,
    store: StoreLike = None,
) -> Exported:
    """Write the runs that have been asked for on a collection, or its instances. No solver is run.

    Parameters
    ----------
    algorithms
        By default, all that have runs there.
    out
        The folder to write in.
    format
        `csv`, `parquet` or `aslib` for results, `bpplib` for bin packing instances, and `json` for any instances.
    overwrite
        Replace files even if whywins did not write them.
    on, problem, store
        As for `compare`.

    Returns
    -------
    A receipt with `files`.

    Examples
    --------
    >>> len(whywins.export("ts-multi", "ts-single", on="small", out="tables").files)
    4
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    folder = Path(out)
    with overwriting(overwrite):
        if format in _OF_INSTANCES:
            files = _write_instances(on, folder, format, problem, store)
        else:
            table = _stored(spread(algorithms), on, problem, store)
            name = on if isinstance(on, str) else folder.absolute().name
            files = _write_results(table, folder, format, name)
    return Exported(files=[str(file) for file in files], folder=folder)


def _write_instances(on: Data, folder: Path, format: str, problem: ProblemLike, store: StoreLike) -> list[Path]:
    suffix, text_of = _OF_INSTANCES[format]
    with opened_for(store, on) as source:
        instances = workload_of(source, cast(Instances, on), problem).instances
    stems = distinct_identifiers([instance.title for instance in instances], keep=".-")
    files = [folder / f"{stem}.{suffix}" for stem in stems]
    for file in files:
        check_writable(file, "export")
    return [write_text(file, text_of(instance), "export") for file, instance in zip(files, instances, strict=True)]


def _write_results(table: ResultsTable, folder: Path, format: str, name: str) -> list[Path]:
    if format == "aslib":
        if not table.algorithms:
            raise InputError(f"{name} has no runs yet, and a scenario needs some. Make them with `whywins run`.")
        return write_scenario(table, folder, name)
    frames = {folder / f"{stem}.{format}": frame for stem, frame in _frames(table).items()}
    for file in frames:
        check_writable(file, "export")
    return [_write(frame, file) for file, frame in frames.items()]


def _stored(specs: list[Named], on: Data, problem: ProblemLike, store: StoreLike) -> ResultsTable:
    if (table := imported_table(store, on)) is not None:
        return table.only([str(named.spec) for named in specs]) if specs else table
    vouch_for([named.spec for named in specs])
    with opened_for(store, on) as source:
        workload = workload_of(source, cast(Instances, on), problem)
        if specs:
            algorithms = Catalogue(source, workload.domain).resolve_all(specs)
            versions = {algorithm.name: source.versions.find(algorithm) for algorithm in algorithms}
        else:
            versions = dict(labelled_versions(source.versions.all()))
        held = {}
        for name, version in versions.items():
            requested = _requested_spans(source, version, workload.instances) if version else {}
            if any(source.runs.select(list(requested), ["seed"])):
                held[name] = requested
        if specs and (idle := [name for name in versions if name not in held]):
            raise InputError(f"{idle[0]}, as it now stands, has no runs there. Make them with `whywins run`.")
        layout = TablePlan(
            names=list(held),
            spans=[span for found in held.values() for span in found],
            rows=np.array([row for found in held.values() for row in found.values()], int),
            columns=np.repeat(np.arange(len(held)), [len(found) for found in held.values()]),
        )
        return stored_table(Lab(source, workload.domain), layout, workload.instances, workload.domain.features())


def _requested_spans(store: Store, version: Version, instances: Sequence[ProblemInstance]) -> dict[Span, int]:
    """Each with the position of its instance. Runs that only an experiment asked for are left out."""
    keys = [subject_of(instance, bool(version.code)) for instance in instances]
    subjects = store.instances.subject_ids(keys)
    series = store.versions.series(version.id)
    rows = {}
    for row, (instance, key) in enumerate(zip(instances, keys, strict=True)):
        for seeds in _requested_seeds(series, instance):
            rows[Span(version.id, subjects[key], seeds.start, seeds.stop)] = row
    return rows


def _requested_seeds(series: dict[int, int], instance: ProblemInstance) -> list[range]:
    if EVERY_SEED in series:
        return [range(MOST_SEEDS - 1)]
    return [seeds_for(instance, runs, seed) for seed, runs in series.items()]


def _frames(table: ResultsTable) -> dict[str, pd.DataFrame]:
    """By the stem of each file's name."""
    about = table.instances.rename(columns={"name": "instance"})
    frames = {"indicators": pd.concat([about[["instance", "family"]], table.features], axis=1)}
    if table.algorithms:
        frames["runs"] = _runs_frame(table)
        labels = about.drop(columns=["family", "failure_value"], errors="ignore")
        frames["labels"] = labels.assign(winner=winners(table))
    behaviour = [
        frame.assign(instance=about["instance"], algorithm=name)
        for name, frame in table.behaviour.items()
        if not frame.empty
    ]
    if behaviour:
        frames["behaviour"] = pd.concat(behaviour).set_index(["instance", "algorithm"]).reset_index()
    return frames


def _runs_frame(table: ResultsTable) -> pd.DataFrame:
    runs = table.runs.drop(columns=["curve", "ending"], errors="ignore")
    if is_clocked(table):  # its seconds stand there twice
        runs = runs.drop(columns=["seconds"])
    runs["instance"] = table.instances["name"].to_numpy()[table.run_rows]
    runs["algorithm"] = runs["algorithm"].astype(str)
    runs["failed"] = np.select([~runs["failed"], timed_out(table)], ["ok", "timeout"], "failed")
    runs = runs.rename(columns={"value": table.measure.name, "time": table.measure.time, "failed": "status"})
    plain_names = {name: name.removeprefix(BEHAVIOUR_PREFIX) for name in runs}
    return runs.rename(columns={name: plain for name, plain in plain_names.items() if plain not in runs})


def _write(frame: pd.DataFrame, path: Path) -> Path:
    if path.suffix == ".csv":
        return write_csv(path, frame.columns, frame.itertuples(index=False), "export")
    with replacing(path, "export") as scratch:
        frame.to_parquet(scratch, index=False)
    return path
