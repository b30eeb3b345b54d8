"""A table as a spreadsheet saves it: CSV with any separator, Excel or Parquet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whywins.base.archive import is_workbook
from whywins.base.errors import InputError
from whywins.base.files import decode
from whywins.base.notices import notice
from whywins.tabular.numbers import FAILURES, MISSING, is_number
from whywins.tabular.sheet import Sheet, heading_key
from whywins.tabular.spreadsheet import GUARDED_FORMULA

MAX_ROWS = 10_000_000
_HEAD_ROWS = 60
_CELLS_PER_CHUNK = 500_000
_USUAL_HEADINGS = ("instance", "problem", "algorithm", "solver", "id", "name", "item", "label", "weight", "size")
_SUMMARIES = {"total": np.nansum, "totals": np.nansum, "grandtotal": np.nansum, "sum": np.nansum, "mean": np.nanmean,
              "average": np.nanmean, "avg": np.nanmean, "median": np.nanmedian}  # fmt: skip

Row = tuple[int, list[str]]


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and data.endswith(b"PAR1")


def read_sheet(data: bytes, decimal: str | None = None) -> Sheet:
    if is_parquet(data):
        return _parquet_sheet(data)
    if is_workbook(data):
        return _sheet_of_rows(_workbook_rows(data), ",", decimal)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("this is an old Excel file. Save it as .xlsx or as CSV.")
    return text_sheet(decode(data), decimal)


def text_sheet(text: str, decimal: str | None = None) -> Sheet:
    if text.count("\n") > MAX_ROWS + _HEAD_ROWS:
        raise _too_long()
    head = text[:200_000]
    separator = max(";\t|, ", key=lambda candidate: _regularity(head, candidate))
    if not _regularity(head, separator):
        separator = "\x1f"  # one column
    return _sheet_of_rows(_text_rows(text.replace("\t", " ") if separator == " " else text, separator),
                          separator, decimal)  # fmt: skip


def frame_sheet(frame: Any) -> Sheet:
    """A pandas DataFrame. An index that is named, or holds text, becomes its first columns."""
    named = any(frame.index.names) or frame.index.dtype.kind not in "iu"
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


def _text_rows(text: str, separator: str) -> Iterator[Row]:
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip():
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


def _workbook_rows(data: bytes) -> Iterator[Row]:
    from openpyxl import load_workbook

    try:
        pages = load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
        filled = []
        for page in pages:
            page.reset_dimensions()  # some programs write them wrongly, which would cut rows off
            cells = ([_cell_text(cell) for cell in row] for row in page.iter_rows(values_only=True))
            rows = [(line, row) for line, row in enumerate(cells, 1) if "".join(row).strip()]
            if len(rows) > 1:
                filled.append((page.title, rows))
    except Exception as error:  # openpyxl raises whatever its XML parser does
        raise InputError(f"the workbook is damaged ({error}). Save it again.") from None
    if len(filled) > 1:
        titles = ", ".join(title for title, _ in filled)
        raise InputError(f"several sheets hold a table ({titles}). Save the one you mean by itself.")
    return iter(filled[0][1] if filled else [])


def _cell_text(cell: object) -> str:
    return "" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _header_position(head: list[Row]) -> int:
    """The first row as wide as the table, unless it is a title above a wider row of words or above usual headings."""
    filled = [[cell.strip() for cell in cells if cell.strip()] for _, cells in head]
    usual = Counter(map(len, reversed(filled))).most_common(1)[0][0]
    header, *below = (row for row, cells in enumerate(filled) if len(cells) >= max(usual - 1, min(usual, 2)))

    def familiar(row: int) -> bool:
        return any(heading_key(cell) in _USUAL_HEADINGS for cell in filled[row])

    for row in below:
        if familiar(header) or any(is_number(cell) or cell.lower() in MISSING + FAILURES for cell in filled[row]):
            break
        if familiar(row) or len(filled[row]) > len(filled[header]) or usual == 1:
            header = row
    return header


def _sheet_of_rows(rows: Iterator[Row], separator: str, decimal: str | None) -> Sheet:
    head = list(islice(rows, _HEAD_ROWS))
    if not head:
        raise InputError("the file is empty.")
    position = _header_position(head)
    header_line, headings = head[position][0], [cell.strip() for cell in head[position][1]]
    if any(map(is_number, headings)) and not any(heading_key(heading) in _USUAL_HEADINGS for heading in headings):
        raise InputError(
            f"line {header_line} holds numbers where column names are due. Add a header row, such as name,weight."
        )
    width = len(headings)
    body = chain(head[position + 1 :], rows)
    chunks: list[list[pa.Array]] = [[] for _ in headings]
    lines = [np.empty(0, np.int64)]
    while batch := list(islice(body, max(1, _CELLS_PER_CHUNK // width))):
        cells = [row if len(row) == width else _fitted(line, row, width) for line, row in batch]
        flat = pc.utf8_trim_whitespace(pa.array(list(chain.from_iterable(cells)), pa.string()))
        for index, column in enumerate(chunks):
            column.append(flat.take(np.arange(index, len(flat), width)))
        lines.append(np.array([line for line, _ in batch]))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return _without_summaries(Sheet(_named(headings, columns), np.concatenate(lines), separator, decimal))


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
    for position, (heading, cells) in enumerate(zip(headings, columns, strict=True), 1):
        if heading in named:
            raise InputError(f"two columns are named {heading!r}. Rename one.")
        if heading or pc.any(pc.not_equal(pc.cast(cells, pa.string()), "")).as_py():
            named[re.sub(GUARDED_FORMULA, r"\1", heading) or f"column {position}"] = cells
    return named
