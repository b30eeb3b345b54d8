"""Printing results, and writing the files that a command was asked for."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO

import whywins
from whywins.base.files import check_writable
from whywins.base.findings import Findings, cell_text, joined_intervals
from whywins.cli.options import Output, Writing

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 40  # of a table: about a screen
_WIDEST_TEXT = 110  # longer lines are hard to read
_PIPED_TABLE_WIDTH = 200  # so that a row stays on one line in a file
_WIDEST_CELL = 30  # in a table that lacks room
_MOST_NAME_COLUMNS = 2
_COLUMN_GAP = 2
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a name must not be able to steer the terminal


def deliver(compute: Callable[[], Findings], output: bool | Writing) -> None:
    """`output` is a command's options for it, or just whether to print JSON. Paths are checked before the work."""
    wanted = Output(**vars(output)) if isinstance(output, Writing) else Output(json=output)
    folders = [folder for folder in (wanted.figures, wanted.tables) if folder]
    check_writable(wanted.report, "report")
    for folder in folders:
        check_writable(folder / ".new")
    result = compute()
    if wanted.report:
        whywins.write_report(result, wanted.report)
    if wanted.figures:
        whywins.save_figures(result, wanted.figures, width=wanted.figure_width)
    if wanted.tables:
        whywins.save_tables(result, wanted.tables)
    if wanted.json:
        from whywins.base.documents import plain  # it loads numpy, which --help must not

        print(json.dumps(plain(result.to_dict())))
    else:
        print_findings(result)
    for path in (wanted.report, *folders):
        announce(path)


def announce(written: Path | None) -> None:
    if written:
        print(f"Wrote {written}.", file=sys.stderr)


def print_lines(lines: Iterable[str], file: TextIO | None = None) -> None:
    file = file or sys.stdout
    width = min(shutil.get_terminal_size().columns, _WIDEST_TEXT) if file.isatty() else None
    for line in lines:
        text = _printable(line)
        if width and not line.startswith("  whywins "):  # a command must stay whole, to be pasted
            text = textwrap.fill(text, width, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)
        print(text, file=file)


def print_findings(result: Findings) -> None:
    print_lines(result.conclusions())
    for title, numbers in result.brief_tables().items():
        print_lines(["", title])
        _print_table(joined_intervals(numbers))


def _print_table(frame: "pd.DataFrame") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else _PIPED_TABLE_WIDTH)
    headings = [_printable(str(heading)) for heading in frame]
    rows = [[_printable(cell_text(cell)) for cell in row] for row in frame.head(_MOST_ROWS).itertuples(index=False)]
    is_number = [dtype.kind in "iuf" for dtype in frame.dtypes]
    widths = [_least_width(heading, cells) for heading, *cells in zip(headings, *rows, strict=True)]
    names = min([*is_number, True].index(True), _MOST_NAME_COLUMNS)
    is_narrow = sum(_COLUMN_GAP + max(map(len, column)) for column in zip(headings, *rows, strict=True)) > console.width
    for columns in _parts(widths, names, console.width):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for column in columns:
            justify: Literal["left", "right"] = "right" if is_number[column] else "left"
            width = widths[column] if is_narrow else None
            table.add_column(Text(headings[column]), justify=justify, overflow="fold", width=width)
        for row in rows:
            table.add_row(*(Text(row[column]) for column in columns))
        console.print(table)
    if len(frame) > _MOST_ROWS:
        print(f"{len(frame) - _MOST_ROWS} more rows are in the output of --json.")


def _least_width(heading: str, cells: list[str]) -> int:
    """Headings and long texts may wrap, but no word or number may."""
    words = " ".join([heading, *cells]).split()
    return max([*map(len, words), *(min(len(cell), _WIDEST_CELL) for cell in cells)], default=1)


def _parts(widths: list[int], names: int, room: int) -> list[list[int]]:
    """The columns of each part of a table that is too wide. Every part starts with those that name the rows."""
    parts = [list(range(names))]
    for column in range(names, len(widths)):
        if len(parts[-1]) > names and sum(widths[each] + _COLUMN_GAP for each in [*parts[-1], column]) > room:
            parts.append(list(range(names)))
        parts[-1].append(column)
    return parts


def _printable(text: str) -> str:
    return _CONTROL.sub("?", text)
