"""Tells a table, an ASlib scenario and a folder of logs apart, and reads it."""

import os
from dataclasses import asdict, replace
from pathlib import Path

from whywins.base.errors import InputError, listing
from whywins.results.readers.aslib import read_scenario
from whywins.results.readers.options import TableOptions
from whywins.results.readers.profiler_logs import log_files, read_logs
from whywins.results.readers.sources import Source, split_names
from whywins.results.readers.tables import add_features, read_table
from whywins.results.table import ResultsTable

_SCENARIO_FILES = ("description.txt", "algorithm_runs.arff")


def read_source(source: Source, features: Source | None, options: TableOptions) -> ResultsTable:
    if not isinstance(source, str | os.PathLike):
        return read_table(source, features, options)
    path = Path(source)
    if path.name in _SCENARIO_FILES and path.is_file():
        path = path.parent
    if not path.is_dir():
        return read_table(source, features, options)
    if any((path / name).exists() for name in _SCENARIO_FILES):
        if features is not None or options != TableOptions(measure=options.measure):
            raise InputError("An ASlib scenario describes itself. Of the options, only --measure applies to it.")
        return read_scenario(path, options.measure)
    if files := log_files(path):
        return _read_logs(files, features, options)
    raise _no_results(path)


def _read_logs(files: list[Path], features: Source | None, options: TableOptions) -> ResultsTable:
    allowed = ("algorithms", "feature_columns", "ignore", "features_sheet", "decimal")
    for option, value in asdict(options).items():
        if value and option not in allowed:
            raise InputError(f"IOHprofiler and COCO logs describe themselves. Leave out --{option.replace('_', '-')}.")
    table = read_logs(files)
    if options.algorithms:
        table = table.only(split_names(options.algorithms, table.algorithms))
        table = replace(table, runs=table.runs.reset_index(drop=True))
    if features is None:
        return table
    functions = table.instances["group"]
    codes = functions.str.split("_").str[0]
    parts = functions.to_frame("function").assign(code=codes, function_id=codes.str.removeprefix("f"))
    return add_features(table, parts, features, options)


def _no_results(folder: Path) -> InputError:
    scenarios = sorted(str(path.parent) for path in folder.glob("*/algorithm_runs.arff"))
    tables = sorted(str(path) for path in folder.iterdir() if path.suffix in (".csv", ".tsv", ".xlsx", ".parquet"))
    remedy = f"Name one of {listing(scenarios + tables, 5)}." if scenarios or tables else "Name a table's file."
    return InputError(
        f"{folder} is a folder, but neither an ASlib scenario nor one of IOHprofiler's or COCO's logs. {remedy}"
    )
