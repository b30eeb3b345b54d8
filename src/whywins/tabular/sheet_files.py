"""A table as a spreadsheet saves it: CSV with any separator, Excel or Parquet."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whywins.base.archive import is_workbook
from whywins.base.errors import InputError
from whywins.base.files import decode
from whywins.base.notices import notice
from whywins.tabular.headers import Row, find_header
from whywins.tabular.numbers import FAILURES, is_number
from whywins.tabular.sheet import Sheet, heading_key, plain_text
from whywins.tabular.workbooks import workbook_rows

MAX_ROWS = 10_000_000
_HEAD_ROWS = 60
_CELLS_PER_CHUNK = 500_000
_SUMMARIES: dict[str, Callable] = dict.fromkeys(("total", "totals", "grandtotal", "sum"), np.nansum)
_SUMMARIES |= dict.fromkeys(("mean", "average", "avg"), np.nanmean) | {"median": np.nanmedian}


@dataclass(frozen=True)
class SheetOptions:
    decimal: str | None = None
    title: str | None = None  # of the sheet to read in a workbook
    title_option: str | None = None  # how a user gives that
    named: Sequence[str] = ()  # headings that the user has named, which show where the header is
    row_names: bool = False  # whether the first column may lack its heading


_UNSTATED = SheetOptions()


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and data.endswith(b"PAR1")


def read_sheet(data: bytes, options: SheetOptions = _UNSTATED) -> Sheet:
    if options.title is not None and not is_workbook(data):
        raise InputError(f"this is no workbook, so it has no sheets. Leave out {options.title_option}.")
    if is_parquet(data):
        return _parquet_sheet(data)
    if is_workbook(data):
        return _sheet_of_rows(iter(workbook_rows(data, options.title, options.title_option)), ",", options)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old Excel file. Save it as .xlsx or as CSV.")
    return text_sheet(decode(data), options)


def text_sheet(text: str, options: SheetOptions = _UNSTATED) -> Sheet:
    if text.count("\n") > MAX_ROWS + _HEAD_ROWS:
        raise _too_long()
    head = text[:200_000]
    separator = max(";\t|, ", key=lambda candidate: _regularity(head, candidate))
    if not _regularity(head, separator):
        separator = "\x1f"  # one column
    if separator == " ":
        text = text.replace("\t", " ")
    return _sheet_of_rows(_text_rows(text, separator), separator, options)


def frame_sheet(frame: Any) -> Sheet:
    """A pandas DataFrame. An index that is named, or holds text, becomes its first columns."""
    named = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    if frame.columns.nlevels > 1:
        raise InputError("the table has several header rows. Keep one, with a heading of its own for each column.")
    frame = frame.reset_index(drop=not named)
    mixed = {name: "string" for name, dtype in frame.dtypes.items() if dtype.kind == "O"}
    columns = [pa.chunked_array(pa.array(cells)) for _, cells in frame.astype(mixed).items()]
    return _typed_sheet([str(name) for name in frame.columns], columns)


def _parquet_sheet(data: bytes) -> Sheet:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        if file.metadata.num_rows > MAX_ROWS:
            raise _too_long()
        return frame_sheet(file.read().to_pandas())
    except InputError:
        raise
    except Exception as error:  # damaged pandas metadata fails in many ways
        raise InputError(f"the Parquet file is damaged ({error}). Write it again.") from None


def _typed_sheet(headings: list[str], columns: list[pa.ChunkedArray]) -> Sheet:
    rows = len(columns[0]) if columns else 0
    if rows > MAX_ROWS:
        raise _too_long()
    is_typed = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    cells = [c if any(test(c.type) for test in is_typed) else pc.cast(c, pa.string()) for c in columns]
    return Sheet(_named(headings, cells), np.arange(1, rows + 1), decimal="point")


def _too_long() -> InputError:
    return InputError(f"the table has more than {MAX_ROWS:,} rows, which is the limit. Split it.")


def _text_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip() and not cells[0].startswith("```"):  # a fence left by pasting
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}. Look for a quote that is never closed.") from None


def _regularity(head: str, separator: str) -> float:
    """How well a separator explains the first rows: the share of them that it splits alike."""
    try:
        rows = [cells for _, cells in islice(_text_rows(head, separator), _HEAD_ROWS)]
    except InputError:
        return 0.0
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0.0
    width, count = widths.most_common(1)[0]
    first = next(cells for cells in rows if len(cells) == width)
    if separator in ", " and all(is_number(cell.strip()) for cell in first):
        return 0.0  # decimal commas or grouped digits under a one-word heading
    return count / len(rows) * (0.5 if separator == " " else 1) if 3 * count > len(rows) else 0.0


def _sheet_of_rows(rows: Iterator[tuple[int, list[str]]], separator: str, options: SheetOptions) -> Sheet:
    head = [Row(*row) for row in islice(rows, _HEAD_ROWS)]
    if not head:
        raise InputError("the file is empty.")
    header = find_header(head, options.named, options.row_names)
    headings = header.headings
    width = len(headings)
    body = chain(head[header.position + 1 :], rows)
    chunks: list[list[pa.Array]] = [[] for _ in headings]
    lines = [np.empty(0, np.int64)]
    while batch := list(islice(body, max(1, _CELLS_PER_CHUNK // width))):
        cells = [row if len(row) == width else _fitted(line, row, width) for line, row in batch]
        flat = pc.utf8_trim_whitespace(pa.array(list(chain.from_iterable(cells)), pa.string()))
        for index, column in enumerate(chunks):
            column.append(flat.take(np.arange(index, len(flat), width)))
        lines.append(np.array([line for line, _ in batch]))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return _without_summaries(Sheet(_named(headings, columns), np.concatenate(lines), separator, options.decimal))


def _without_summaries(sheet: Sheet) -> Sheet:
    """Drop rows such as Total or Mean from the foot of a table, if their numbers show that this is what they are."""

    def summary_of(row: int) -> Any:
        first = next((cell for cells in sheet.columns.values() if (cell := cells[row].as_py())), "")
        return _SUMMARIES.get(heading_key(first))

    kept = len(sheet.lines)
    while kept > 2 and summary_of(kept - 1):
        kept -= 1
    if kept == len(sheet.lines):
        return sheet
    numeric = [heading for heading in sheet.columns if sheet.is_numeric(heading)]
    columns = [sheet.numbers(heading, skip=[*_SUMMARIES, *FAILURES]) for heading in numeric]
    for row in range(kept, len(sheet.lines)):
        stated = (cells for cells in columns if not np.isnan(cells[row]) and not np.isnan(cells[:kept]).all())
        if not any(np.isclose(cells[row], summary_of(row)(cells[:kept]), rtol=0.005, atol=0.005) for cells in stated):
            raise InputError(
                f"line {sheet.lines[row]} looks like a summary of the rows above. Remove it, or rename it."
            )
    notice(f"The summary from line {sheet.lines[kept]} on is left out.")
    return replace(
        sheet, columns={name: cells[:kept] for name, cells in sheet.columns.items()}, lines=sheet.lines[:kept]
    )


def _fitted(line: int, cells: list[str], width: int) -> list[str]:
    if "".join(cells[width:]).strip():
        raise InputError(
            f"line {line} has {len(cells)} cells and the header has {width}. "
            "Put quotes around a cell that holds the separator."
        )
    return (cells + [""] * width)[:width]


def _named(headings: list[str], columns: list[pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    named = {}
    for position, (heading, cells) in enumerate(zip(map(plain_text, headings), columns, strict=True), 1):
        if heading in named:
            raise InputError(f"two columns are named {heading!r}. Rename one.")
        if heading or pc.any(pc.not_equal(pc.cast(cells, pa.string()), "")).as_py():
            named[heading or f"column {position}"] = cells
    return named
