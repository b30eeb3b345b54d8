"""Printing results, and writing the files that a command was asked for."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import whywins
from whywins.base.files import check_writable
from whywins.base.findings import Findings, cell_text
from whywins.base.intervals import joined_intervals
from whywins.cli.groups import Output, Writing

_MOST_ROWS = 40
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a name must not be able to steer the terminal


def deliver(compute: Callable[[], Any], output: bool | Writing, save: Path | None = None) -> None:
    """`output` is a command's options for it, or just whether to print JSON. Paths are checked before the work."""
    wanted = Output(**vars(output)) if isinstance(output, Writing) else Output(json=output)
    folders = [folder for folder in (wanted.figures, wanted.tables) if folder]
    for path in (wanted.report, save, *(folder / ".new" for folder in folders)):
        check_writable(path)
    result = compute()
    if save:
        result.save(save)
    if wanted.report:
        whywins.write_report(result, wanted.report)
    if wanted.figures:
        whywins.save_figures(result, wanted.figures, width=wanted.figure_width)
    if wanted.tables:
        whywins.save_tables(result, wanted.tables)
    if wanted.json:
        print_json(result.to_dict())
    else:
        print_findings(result)
    for path in filter(None, (save, wanted.report, *folders)):
        print(f"Wrote {path}.", file=sys.stderr)


def print_json(document: Any) -> None:
    from whywins.base.documents import plain

    try:
        print(json.dumps(document, allow_nan=False))
    except (TypeError, ValueError):  # converting first would be slow for a million positions
        print(json.dumps(plain(document)))


def print_lines(lines: Iterable[str], file: Any = None) -> None:
    file = file or sys.stdout
    width = min(shutil.get_terminal_size().columns, 110) if file.isatty() else None
    for line in (_CONTROL.sub("?", line) for line in lines):
        print(
            textwrap.fill(line, width, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)
            if width
            else line,
            file=file,
        )


def print_findings(result: Findings) -> None:
    print_lines(result.conclusions())
    for title, numbers in result.brief_tables().items():
        from rich import box
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        frame = joined_intervals(numbers)
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for heading, dtype in frame.dtypes.items():
            table.add_column(Text(str(heading)), justify="right" if dtype.kind in "iuf" else "left", overflow="fold")
        for row in frame.head(_MOST_ROWS).itertuples(index=False):
            table.add_row(*(Text(_CONTROL.sub("?", cell_text(cell))) for cell in row))
        print_lines(["", title])
        Console(width=None if sys.stdout.isatty() else 200).print(table)
        if len(frame) > _MOST_ROWS:
            print(f"{len(frame) - _MOST_ROWS} more rows are in the output of --json.")
