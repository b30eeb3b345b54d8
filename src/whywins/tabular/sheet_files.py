"""A table as a spreadsheet saves it: CSV with any separator, Excel, Parquet, JSON or Markdown."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whywins.base.errors import InputError, notice
from whywins.base.reading import decode, is_workbook
from whywins.tabular.documents import JSON_START, is_markdown, json_records, markdown_rows, workbook_rows
from whywins.tabular.headers import Row, find_header, heading_key, read_tiers, several_header_rows
from whywins.tabular.numbers import FAILURES, is_number
from whywins.tabular.sheet import BEYOND_LIMIT, Sheet, plain_text

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 10_000_000
_HEAD_ROWS = 60  # among which the separator and the header are looked for
_HEAD_CHARACTERS = 200_000
_SIGNATURE_BYTES = 2000
_CELLS_PER_CHUNK = 500_000
_UNREAD_FORMATS = {  # by how their files begin
    rb"\xd0\xcf\x11\xe0": "an old Excel file",
    rb"PK.{28}mimetypeapplication/vnd.oasis": "an OpenDocument file",
    rb"PK\x03\x04|\x1f\x8b|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd": "a compressed file",
    rb"SQLite format": "an SQLite database",
    rb"\x80[\x02-\x05]": "a pickle",
    rb"%PDF": "a PDF",
    rb"(?i)\W*<(!doctype html|html|table|div)": "HTML",
    rb"\W*<(\?xml|\w+[ >].*</)": "XML",
    rb".*\\begin\{(tabular|longtable)": "LaTeX",
    rb"(?i)(.*\n)?@relation\s": "ARFF, outside the folder of an ASlib scenario",
}
_NO_SEPARATOR = "\x1f"  # for a table of one column
_CELLS = ""  # as the separator of a workbook
_LEAST_REGULARITY = 1 / 3  # title rows and remarks may make up the rest of a short table
_WEIGHT_OF_SPACES = 0.5  # cells hold spaces far more often than other separators
Statistic = Callable[[np.ndarray], float]
_SUM_WORDS = (
    "total totals grandtotal sum summe gesamt gesamtsumme gesamtergebnis insgesamt somme totalgénéral suma "
    "totalgeneral totale somma soma totaal summa razem celkem итого всего сумма 合计 总计 合計 합계"
)
_MEAN_WORDS = (
    "mean average avg mittelwert durchschnitt moyenne promedio média gemiddelde medelvärde średnia průměr "
    "среднее 平均 平均值 평균"
)
_MEDIAN_WORDS = "median médiane mediana mediaan медиана"
_SUMMARIES: dict[str, Statistic] = {
    **dict.fromkeys(_SUM_WORDS.split(), np.nansum),
    **dict.fromkeys(_MEAN_WORDS.split(), np.nanmean),
    **dict.fromkeys(_MEDIAN_WORDS.split(), np.nanmedian),
}
FEWEST_ROWS = 2  # a summary of one row cannot be told from a second row
is_as_rounded = partial(np.isclose, rtol=0.005, atol=0.005)  # to three digits, or to two decimals


@dataclass(frozen=True)
class SheetOptions:
    decimal: str | None = None
    title: str | None = None  # of the sheet to read in a workbook
    title_option: str | None = None  # how a user gives that
    named: Sequence[str] = ()  # headings that the user has named, which show where the header is
    row_names: bool = False  # whether the first column may lack its heading
    of_results: bool = False  # then the header may have two rows, and the caller judges doubtful summaries


_UNSTATED = SheetOptions()


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and data.endswith(b"PAR1")


def read_sheet(data: bytes, options: SheetOptions = _UNSTATED) -> Sheet:
    if options.title is not None and not is_workbook(data):
        raise InputError(f"this is no workbook, so it has no sheets. Leave out {options.title_option}.")
    if is_parquet(data):
        return _parquet_sheet(data, options)
    if is_workbook(data):
        return _sheet_of_rows(iter(workbook_rows(data, options.title, options.title_option)), _CELLS, options)
    for start, name in _UNREAD_FORMATS.items():
        if re.match(start, data[:_SIGNATURE_BYTES], re.DOTALL):
            raise InputError(f"this is {name}, which is not read. Save the table as CSV or as .xlsx.")
    return text_sheet(decode(data), options)


def text_sheet(text: str, options: SheetOptions = _UNSTATED) -> Sheet:
    if text.count("\n") > MAX_ROWS + _HEAD_ROWS:
        raise _too_long()
    head = text[:_HEAD_CHARACTERS]
    if JSON_START.match(head):
        import pandas as pd

        return frame_sheet(pd.json_normalize(json_records(text)), options)  # nested fields are headed as `config.seed`
    if is_markdown(head):
        rows, prose = markdown_rows(text)
        return replace(_sheet_of_rows(iter(rows), "|", options), caption=prose)
    separator = max(";\t|, ", key=lambda candidate: _regularity(head, candidate))
    if not _regularity(head, separator):
        separator = _NO_SEPARATOR
    if separator == " ":
        text = text.replace("\t", " ")
    return _sheet_of_rows(_text_rows(text, separator), separator, options)


def frame_sheet(frame: "pd.DataFrame", options: SheetOptions) -> Sheet:
    """An index that is named, or holds text, becomes the first columns."""
    if len(frame) > MAX_ROWS:
        raise _too_long()
    titles = [str(name or "") for name in frame.columns.names]
    is_named = any(frame.index.names) or frame.index.dtype.kind not in "iu"
    frame = frame.reset_index(drop=not is_named)
    headings = list(map(str, frame.columns))
    tiers = None
    if len(titles) > 1:
        rows = [list(map(str, frame.columns.get_level_values(level))) for level in range(len(titles))]
        tiers = read_tiers(rows, len(headings))
        if not (tiers and options.of_results):
            raise several_header_rows()
        tiers = replace(tiers, titles=(titles[-2], titles[-1]))
        headings = tiers.headings
    columns = _named(headings, [_column(cells) for _, cells in frame.items()])
    return Sheet(columns, np.arange(1, len(frame) + 1), decimal="point", tiers=tiers)


def _column(cells: "pd.Series") -> pa.ChunkedArray:
    """Numbers and flags keep their type, durations are in seconds, and all else is text."""
    if cells.dtype.kind == "m":
        cells = cells.dt.total_seconds()
    elif cells.dtype.kind == "O":
        cells = cells.astype("string")
    column = pa.chunked_array(pa.array(cells))
    is_typed = any(test(column.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean))
    return column if is_typed else pc.cast(column, pa.string())


def _parquet_sheet(data: bytes, options: SheetOptions) -> Sheet:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        if file.metadata.num_rows > MAX_ROWS:
            raise _too_long()
        return frame_sheet(file.read().to_pandas(), options)
    except InputError:
        raise
    except Exception as error:  # damaged pandas metadata fails in many ways
        raise InputError(f"the Parquet file is damaged ({error}). Write it again.") from None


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
    share = count / len(rows)
    if share <= _LEAST_REGULARITY:
        return 0.0
    return share * _WEIGHT_OF_SPACES if separator == " " else share


def _sheet_of_rows(rows: Iterator[tuple[int, list[str]]], separator: str, options: SheetOptions) -> Sheet:
    head = [Row(*row) for row in islice(rows, _HEAD_ROWS)]
    if not head:
        raise InputError("the file is empty.")
    header = find_header(head, options.named, options.row_names, options.of_results)
    headings = header.headings
    width = len(headings)
    body = chain(head[header.position + 1 :], rows)
    chunks: list[list[pa.Array]] = [[] for _ in headings]
    lines = array("q")
    short = []
    for first in body:
        cells: list[str] = []  # rows are not kept, which spares the garbage collector
        for line, row in chain([first], islice(body, _CELLS_PER_CHUNK // width)):
            if 1 < len(row) < width and not named_statistic(row[0]):
                short.append(line)
            cells += row if len(row) == width else _fitted(line, row, width)
            lines.append(line)
        flat = pc.utf8_trim_whitespace(pa.array(cells, pa.string()))
        for index, column in enumerate(chunks):
            column.append(flat.take(np.arange(index, len(flat), width)))
    # A writer that is killed leaves a short last line, whose last number may lack digits.
    if options.row_names and separator != _CELLS and short and short == [lines[-1]]:
        raise InputError(f"line {short[0]}, the last, is short, so the file may be cut off. Complete or remove it.")
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    caption = " ".join(cell for row in head[: header.position] for cell in row.cells)
    sheet = Sheet(_named(headings, columns), np.array(lines), separator, options.decimal, header.tiers, caption)
    return without_summaries(sheet, refuse_unproven=not options.of_results)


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


def named_statistic(label: str) -> Statistic | None:
    return _SUMMARIES.get(heading_key(label))


def without_summaries(sheet: Sheet, refuse_unproven: bool) -> Sheet:
    """Drop the last rows, if they are labelled as summaries and their numbers show that this is what they are."""
    count = len(sheet.lines)
    kept = count
    while kept > FEWEST_ROWS and named_statistic(_label(sheet, kept - 1)):
        kept -= 1
    if kept == count:
        return sheet
    words = [*_SUMMARIES, *FAILURES, BEYOND_LIMIT]
    columns = [sheet.numbers(heading, skip=words) for heading in sheet.columns if sheet.is_numeric(heading)]
    columns = [cells for cells in columns if not np.isnan(cells[:kept]).all()]
    for row in range(kept, count):
        statistic = _SUMMARIES[heading_key(_label(sheet, row))]
        if any(is_as_rounded(cells[row], statistic(cells[:kept])) for cells in columns):
            continue
        if refuse_unproven:
            raise unproven_summary(sheet.lines[row])
        return sheet
    notice(f"The summary from line {sheet.lines[kept]} on is left out.")
    return sheet.rows(np.arange(kept))


def unproven_summary(line: int) -> InputError:
    return InputError(f"line {line} looks like a summary of the rows above. Remove it, or rename it.")


def _label(sheet: Sheet, row: int) -> str:
    texts = (cells[row].as_py() for cells in sheet.columns.values())
    return next(filter(None, texts), "")
