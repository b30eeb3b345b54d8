"""Runs, indicators, labels and instances, written for other tools."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from whywins.api.access import StoreLike, imported_table, instances_of, opened
from whywins.api.catalogue import resolve_all, spread
from whywins.base.errors import InputError, unknown
from whywins.base.files import FilePath, distinct_identifiers, replacing, write_text
from whywins.base.findings import Receipt, counted
from whywins.binpacking.formats.bpplib import bpplib_text
from whywins.experiment.features import Features
from whywins.experiment.lab import Lab
from whywins.experiment.tables import stored_table
from whywins.results.dominance import winners
from whywins.results.readers.aslib import write_scenario
from whywins.results.table import ResultsTable
from whywins.tabular.spreadsheet import write_csv

FORMATS = ("csv", "parquet", "aslib", "bpplib")


def export(*algorithms: Any, on: str, out: FilePath, format: str = "csv", store: StoreLike = None) -> Receipt:
    """Write what the store holds for a collection into the folder `out`. Nothing is run."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    folder = Path(out)
    if format == "bpplib":
        with opened(store) as source:
            instances = instances_of(source, on)
        stems = distinct_identifiers([instance.name for instance in instances], keep=".-")
        files = [write_text(folder / f"{stem}.txt", bpplib_text(i)) for stem, i in zip(stems, instances, strict=True)]
    else:
        table = _stored(spread(algorithms), on, store)
        if format != "aslib":
            files = [_write(frame, folder / f"{name}.{format}") for name, frame in _frames(table).items()]
        elif table.algorithms:
            files = write_scenario(table, folder, on)
        else:
            raise InputError(f"{on} has no runs yet, and a scenario needs some. Make them with `whywins run`.")
    return Receipt([f"Wrote {counted(len(files), 'file')} in {folder}."], {"files": [str(file) for file in files]})


def _stored(specs: list[Any], on: str, store: StoreLike) -> ResultsTable:
    if (table := imported_table(store, on)) is not None:
        return table.only(specs) if specs else table
    with opened(store) as source:
        instances = instances_of(source, on)
        held = source.runs.algorithms(source.instances.ids(instances).values())
        if specs:
            named = resolve_all(specs, source)
            ids = source.runs.algorithm_ids([(algorithm.identity, algorithm.name) for algorithm in named])
            algorithms = {algorithm.name: number for algorithm, number in zip(named, ids, strict=True)}
            if idle := [name for name, number in algorithms.items() if number not in {row[0] for row in held}]:
                raise InputError(f"{idle[0]} has no runs on {on}. Make them with `whywins run`.")
        else:
            algorithms, versions = {}, Counter[str]()
            for number, name, _, _ in held:  # an edited solver keeps its name, but not its runs
                versions[name] += 1
                algorithms[name if versions[name] == 1 else f"{name} (version {versions[name]})"] = number
        return stored_table(Lab(source), algorithms, instances, Features())


def _frames(table: ResultsTable) -> dict[str, pd.DataFrame]:
    about, measure = table.instances.rename(columns={"name": "instance"}), table.measure
    frames = {"indicators": pd.concat([about[["instance", "family"]], table.features], axis=1)}
    if table.algorithms:
        runs = table.runs.assign(
            instance=about["instance"].to_numpy()[table.run_rows], algorithm=table.runs["algorithm"].astype(str)
        )
        runs = runs.assign(failed=runs["failed"].map({False: "ok", True: "failed"}))
        runs = runs.rename(columns={"value": measure.name, "time": measure.time, "failed": "status"})
        frames["runs"] = runs.rename(
            columns=lambda name: name if name.removeprefix("behaviour ") in runs else name.removeprefix("behaviour ")
        )
        frames["labels"] = about.drop(columns="family").assign(winner=winners(table))
    behaviour = [
        frame.assign(instance=about["instance"], algorithm=name)
        for name, frame in table.behaviour.items()
        if not frame.empty
    ]
    if behaviour:
        frames["behaviour"] = pd.concat(behaviour).set_index(["instance", "algorithm"]).reset_index()
    return frames


def _write(frame: pd.DataFrame, path: Path) -> Path:
    if path.suffix == ".csv":
        return write_csv(path, frame.columns, frame.itertuples(index=False))
    with replacing(path) as scratch:
        frame.to_parquet(scratch, index=False)
    return path
