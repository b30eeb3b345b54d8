"""A results table's source, a file, a folder of files or a DataFrame, opened as a sheet."""

import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from whywins.base.errors import InputError, listing, located, unknown
from whywins.base.files import FilePath
from whywins.base.reading import read_bytes
from whywins.results.readers.options import Marks, Names, listed
from whywins.tabular.headers import heading_key
from whywins.tabular.numbers import plain_number
from whywins.tabular.sheet import Sheet
from whywins.tabular.sheet_files import SheetOptions, frame_sheet, read_sheet

Source: TypeAlias = FilePath | pd.DataFrame
FILE_COLUMN = "source"  # of a folder's table: the part of each file's name that tells it from the others
_RUN_IN_NAME = re.compile(r"(?i)(.+?)[\W_]+(?:seed|run|rep|fold)[\W_]?([0-9]+)")


def within(source: Source) -> AbstractContextManager[None]:
    return located("the DataFrame" if isinstance(source, pd.DataFrame) else source)


def open_sheet(source: Source, options: SheetOptions) -> Sheet:
    with within(source):
        if isinstance(source, pd.DataFrame):
            sheet = frame_sheet(source, options)
        else:
            sheet = read_sheet(read_bytes(source), replace(options, row_names=True))
            sheet = replace(sheet, caption=f"{Path(source).stem} {sheet.caption}")
        if not len(sheet.lines) or not sheet.columns:
            raise InputError("there are no rows below the header.")
        return sheet


def open_files(files: list[Path], options: SheetOptions) -> Sheet:
    """Tables with like headings, one below the other. A line is given with its file's name."""
    sheets = [open_sheet(file, options) for file in files]
    corners = [next(iter(sheet.columns)) for sheet in sheets]  # each file may word the heading of its rows otherwise
    spellings = {corner.casefold(): corners[0] for corner in set(corners) if not sheets[0].has(corner)}
    parts = [{spellings.setdefault(name.casefold(), name): s.columns[name] for name in s.columns} for s in sheets]
    shared = set(spellings.values()).intersection(*parts)
    if 2 * len(shared) <= min(map(len, parts)) or any(sheet.tiers or sheet.has(FILE_COLUMN) for sheet in sheets):
        raise InputError(f"{listing(files, 3)} are not tables with one header in common. Name one of them.")
    for part, sheet, name in zip(parts, sheets, _distinct_names(files), strict=True):
        labels = {FILE_COLUMN: name}
        if (match := _RUN_IN_NAME.fullmatch(name)) and "seed" not in map(heading_key, spellings):
            labels = {FILE_COLUMN: match[1], "seed": match[2]}
        part |= {heading: pa.repeat(label, len(sheet.lines)) for heading, label in labels.items()}
    tables = [pa.table({name: cells.cast(pa.string()) for name, cells in part.items()}) for part in parts]
    whole = pa.concat_tables(tables, promote_options="default")
    lines = [f"{line} of {file.name}" for file, sheet in zip(files, sheets, strict=True) for line in sheet.lines]
    columns = {name: whole[name].fill_null("") for name in whole.column_names}
    caption = f"{files[0].parent.name} {sheets[0].caption}"
    return replace(sheets[0], columns=columns, lines=np.array(lines, object), caption=caption)


def _distinct_names(files: list[Path]) -> list[str]:
    """Their paths, without the words that all of them begin or end with. A number alone is no name."""
    names = [re.split(r"([/_. -]+)", file.with_suffix("").as_posix()) for file in files]
    start, end = (
        sum(1 for _ in takewhile(lambda words: len(set(words)) == 1, zip(*map(order, names), strict=False)))
        for order in (list, reversed)
    )
    if any(len(name) <= start + end or name[start].isdigit() for name in names):
        return [os.path.relpath(file.with_suffix(""), os.path.commonpath(files)) for file in files]
    return ["".join(name[start : len(name) - end]) for name in names]


def named_algorithms(names: Marks, known: Sequence[str]) -> list[str]:
    """Those that an option names, all of which the table must have."""
    named = split_names(names, known)
    for name in named:
        if name not in known:
            raise unknown("algorithm", name, known)
    return named


def split_names(names: Marks, known: Sequence[str] = ()) -> list[str]:
    """Names given singly or as A,B. A comma within a known name stays."""
    found = []
    for name in listed(names):
        parts = [part.strip() for part in unicodedata.normalize("NFC", name).split(",")]
        while parts:
            joined = {glue.join(parts[:count]): count for count in range(2, len(parts) + 1) for glue in (",", ", ")}
            whole = next((text for text in joined if text in known), parts[0])
            found.append(whole)
            parts = parts[joined.get(whole, 1) :]
    return [name for name in dict.fromkeys(found) if name]


def named_columns(sheet: Sheet, names: Names) -> list[str]:
    return [sheet.column(name) for name in split_names(names, list(sheet.columns))]


def filtered(sheet: Sheet, conditions: Sequence[str]) -> tuple[Sheet, list[str]]:
    """The rows that meet each COLUMN=VALUE, and those columns. Values for one column are alternatives."""
    matches: dict[str, np.ndarray] = {}
    for condition in conditions:
        heading, wanted = split_condition(sheet, condition)
        if wanted is None:
            raise InputError(f"--where is {condition!r}. Write it as COLUMN=VALUE.")
        codes, levels = sheet.coded(heading)
        chosen = [level == wanted for level in levels]
        if not any(chosen):
            chosen = [_loosely(level) == _loosely(wanted) for level in levels]
        if not any(chosen):
            raise InputError(f"no row has {heading}={wanted}. Choose from {listing(levels)}.")
        matches[heading] = np.array(chosen)[codes] | matches.get(heading, False)
    if not matches:
        return sheet, []
    kept = np.all(list(matches.values()), axis=0)
    if not kept.any():
        raise InputError("no row meets every --where. Leave one out.")
    return sheet.rows(kept), list(matches)


def split_condition(sheet: Sheet, condition: str) -> tuple[str, str | None]:
    """The column and the value in COLUMN or COLUMN=VALUE. Either may hold an equals sign."""
    condition = unicodedata.normalize("NFC", condition)
    exact = [heading for heading in sheet.columns if f"{condition}=".startswith(f"{heading}=")]
    name = max(exact, key=len, default=condition.partition("=")[0])
    return sheet.column(name), None if name == condition else condition[len(name) + 1 :].strip()


def _loosely(text: str) -> str | float:
    number = plain_number(text, "point")
    return text.casefold() if number is None else float(number)


def identifiers(sheet: Sheet, headings: Sequence[str]) -> np.ndarray:
    """Each row's identifier: its cells in these columns, joined by slashes."""
    parts = [sheet.texts(heading) for heading in headings]
    if (empty := np.all([part == "" for part in parts], axis=0)).any():
        raise InputError(f"line {sheet.lines[empty.argmax()]} has no {headings[0]}. Fill it in, or remove the row.")
    joined = parts[0]
    for part in parts[1:]:
        joined = joined + "/" + part
    return joined


def algorithm_names(sheet: Sheet, headings: Sequence[str]) -> np.ndarray:
    """The first column's cell, then each further one as /heading=cell."""
    names = identifiers(sheet, headings[:1])
    for heading in headings[1:]:
        codes, levels = sheet.coded(heading)
        names = names + np.array([f"/{heading}={level}" if level else "" for level in levels], dtype=object)[codes]
    return names


def loose_spelling(name: str) -> str:
    """The same for names that differ only as typing them twice may make them."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")
