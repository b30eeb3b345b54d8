"""Tells a table, a folder of tables, an ASlib scenario and a folder of logs apart, and reads it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing, notice, unknown
from whywins.base.reading import data_files
from whywins.results.readers import headings
from whywins.results.readers.aslib import read_scenario
from whywins.results.readers.cells import Cells, first_rows
from whywins.results.readers.feature_tables import described, feature_roles, joined
from whywins.results.readers.keys import keys_of
from whywins.results.readers.layout import give_roles
from whywins.results.readers.options import TableOptions, asking_once, given, listed
from whywins.results.readers.profiler_logs import log_files, read_logs
from whywins.results.readers.roles import Role
from whywins.results.readers.runs import LARGEST_RESULT, read_runs
from whywins.results.readers.shapes import long_table
from whywins.results.readers.sources import Source, identifiers, open_files, open_sheet, split_names, within
from whywins.results.table import ResultsTable
from whywins.tabular.headers import heading_key
from whywins.tabular.sheet import Sheet
from whywins.tabular.sheet_files import SheetOptions

_SCENARIO_FILES = ("description.txt", "algorithm_runs.arff")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
_OTHER_SUFFIXES = (".json", ".txt", ".md", ".dat")  # beside tables, such files hold settings and notes


def read_source(source: Source, features: Source | None, options: TableOptions, command: Sequence[str]) -> ResultsTable:
    """`command` is how the command line for this begins, if there is one."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path and path.name in _SCENARIO_FILES and path.is_file():
        path = path.parent
    if not path or not path.is_dir():
        return read_table(source, [], features, options, command)
    if any((path / name).exists() for name in _SCENARIO_FILES):
        if features is not None or set(given(options)) - {"measure", "maximise"}:
            raise InputError("An ASlib scenario describes itself. Of the options, only --measure applies to it.")
        table = read_scenario(path, options["measure"])
    elif files := log_files(path):
        table = _read_logs(files, features, options)
    else:
        return read_table(source, _table_files(path, features), features, options, command)
    if options["maximise"] not in (None, table.measure.maximise):
        raise InputError(f"{path} states the opposite direction. Leave out --maximise and --minimise.")
    if table.runs["value"].abs().max() > LARGEST_RESULT:
        raise InputError(f"{path}: it has results beyond {LARGEST_RESULT:g}, which are too large to compare.")
    return table


def _read_logs(files: list[Path], features: Source | None, options: TableOptions) -> ResultsTable:
    allowed = ("maximise", "algorithms", "feature_columns", "ignore", "features_sheet", "decimal")
    for option in sorted(set(given(options)).difference(allowed)):
        raise InputError(f"IOHprofiler and COCO logs describe themselves. Leave out --{option.replace('_', '-')}.")
    table = read_logs(files)
    if options["algorithms"]:
        table = table.only(split_names(options["algorithms"], table.algorithms))
        table = replace(table, runs=table.runs.reset_index(drop=True))
    functions = table.instances["group"]
    codes = functions.str.split("_").str[0]
    parts = functions.to_frame("function").assign(code=codes, function_id=codes.str.removeprefix("f"))
    return with_features(table, table.instances.index.to_frame().join(parts), features, options)


def _table_files(folder: Path, features: Source | None) -> list[Path]:
    beside = Path(features).resolve() if isinstance(features, str | os.PathLike) else None
    files = [file for file in data_files(folder) if file.resolve() != beside]
    tables = [file for file in files if file.suffix.lower() in _TABLE_SUFFIXES]
    tables = tables or [file for file in files if file.suffix.lower() in _OTHER_SUFFIXES]
    scenarios = sorted(path.parent for path in folder.glob("*/algorithm_runs.arff"))
    if scenarios or len(tables) < 2:
        raise InputError(
            f"{folder} is neither an ASlib scenario, nor a folder of IOHprofiler's or COCO's logs, nor one with a "
            f"table for each algorithm. Name what to read, among {listing(scenarios or tables or files, 5)}."
        )
    return tables


def read_table(
    source: Source, files: list[Path], features: Source | None, options: TableOptions, command: Sequence[str]
) -> ResultsTable:
    """The table in `source`, or in its `files` if it is a folder."""
    if options["cutoff"] is not None and not 0 < options["cutoff"] < np.inf:
        raise InputError("--cutoff is a time limit above zero.")
    named = split_names([*listed(options["instance_column"]), *listed(options["algorithms"])])
    opening = SheetOptions(options["decimal"], options["sheet"], "--sheet", named, of_results=True)
    sheet = open_files(files, opening) if files else open_sheet(source, opening)
    with within(source):
        table, parts, notes = asking_once(partial(_read, sheet, has_features=features is not None), options, command)
    for note in notes:
        notice(note)
    table = with_features(table, parts, features, options)
    return replace(table, runs=table.runs.drop(columns="written"))


def _read(sheet: Sheet, options: TableOptions, has_features: bool) -> tuple[ResultsTable, pd.DataFrame, list[str]]:
    """With the parts and other names of each identifier, which a file of features may use, and notes for the user."""
    marks = tuple(mark.lower() for mark in split_names(options["failed_value"]) if mark.lower() != "none")
    long = long_table(replace(sheet, marks=marks), options, has_features)
    cells = long.cells
    roles = long.roles
    keys = keys_of(cells, roles)
    give_roles(cells, roles, keys, options)
    ids = identifiers(cells.sheet, roles[Role.IDENTIFIER])
    table, ended, notes = read_runs(cells, roles, keys, ids, options)
    rows = first_rows(keys.instance)
    names = roles[Role.IDENTIFIER] + headings.headed(roles.free + roles[Role.LABEL], headings.INSTANCE)
    parts = pd.DataFrame({name: cells.sheet.texts(name)[rows] for name in names}, ids[rows])
    parts = parts[~parts.index.duplicated()].reindex(table.instances.index)
    table = described(table, cells, roles, ids, ended, options)
    found = roles.by_heading()
    for heading, (owner, target) in long.melted.items():
        found[heading] = found[target] if not roles.is_wide or owner in table.algorithms else Role.OUTCOME.value
    if long.about is not None:  # its rows are those of the first algorithm
        own_ids = ids[: len(long.about.lines)]
        own_roles = feature_roles(long.about, [], options)
        table = described(table, Cells(long.about), own_roles, own_ids, np.ones(len(own_ids), bool), options)
        found |= own_roles.by_heading()
    return replace(table, roles={heading: found[heading] for heading in long.headings}), parts, notes


def with_features(
    table: ResultsTable, parts: pd.DataFrame, features: Source | None, options: TableOptions
) -> ResultsTable:
    """With the features in a file, if there is one. It may name `parts` of identifiers."""
    if features is not None:
        sheet = open_sheet(features, SheetOptions(options["decimal"], options["features_sheet"], "--features-sheet"))
        with within(features):
            table, roles = joined(table, sheet, parts, options)
        table = replace(table, feature_roles=roles)
    known = [*table.roles, *table.feature_roles]
    names = split_names(
        [*listed(options["behaviour"]), *listed(options["feature_columns"]), *listed(options["ignore"])], known
    )
    for name in [*names, *filter(None, [options["group"]])]:
        if heading_key(name) not in map(heading_key, known):
            raise unknown("column", name, known)
    return table
