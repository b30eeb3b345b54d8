"""Reports, figures and tables as files."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from matplotlib.figure import Figure

from whywins.base.errors import InputError, unknown
from whywins.base.files import FilePath, check_writable, distinct_identifiers, replacing, write_text
from whywins.base.findings import Findings
from whywins.base.intervals import split_intervals
from whywins.report.layout import blocks, chapters
from whywins.report.page import Chapter
from whywins.report.record import Record
from whywins.report.style import PAGE_WIDTH, styled
from whywins.report.table_text import TextTable
from whywins.tabular.spreadsheet import write_csv

FIGURE_FORMATS: tuple[str, ...] = ("svg", "pdf", "png")
_MOST_ROWS = 200
_WIDTHS = (3, 20)  # in inches; in less, the labels leave no room for the data
_COMMAND = re.compile(r"`((?:whywins |--)[^`]*)`")  # in a sentence
_UNDATED = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
    "png": {},
}


def write_report(
    result: Findings | Mapping[str, Findings],
    path: FilePath,
    title: str | None = None,
    record: Mapping[str, Any] | None = None,
) -> Path:
    """One self-contained HTML page of a result, or of several by title."""
    results = result if isinstance(result, Mapping) else {"": result}
    parts = [chapter for name, part in results.items() for chapter in chapters(part, name)]
    return write_page(parts, path, title or parts[0].title, Record.of(record or {}))


def write_page(parts: Sequence[Chapter], path: FilePath, title: str, record: Record | None = None) -> Path:
    environment = Environment(
        loader=PackageLoader("whywins.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.get_template("report.html")
    with styled():
        page = template.render(
            title=title,
            chapters=parts,
            record=record or Record(),
            svg=_svg,
            split_commands=_COMMAND.split,
            text_table=TextTable.of,
            most_rows=_MOST_ROWS,
        )
    return write_text(path, page)


def figures(result: object, width: float = PAGE_WIDTH) -> dict[str, Figure]:
    """A result's matplotlib figures, by name."""
    if not _WIDTHS[0] <= width <= _WIDTHS[1]:
        raise InputError(f"Give a figure width from {_WIDTHS[0]} to {_WIDTHS[1]}. It is in inches.")
    drawn = [(block.title, block.draw) for block in blocks(result) if block.draw]
    with styled(width):
        return {name: draw() for name, (_, draw) in zip(_stems([title for title, _ in drawn]), drawn, strict=True)}


def save_figures(
    result: object,
    folder: FilePath,
    formats: Sequence[str] = FIGURE_FORMATS,
    prefix: str = "",
    width: float = PAGE_WIDTH,
) -> list[Path]:
    """Write each of a result's figures as SVG, PDF and PNG."""
    stems = {f"{prefix}-{name}" if prefix else name: figure for name, figure in figures(result, width).items()}
    files = {Path(folder, f"{stem}.{kind}"): figure for stem, figure in stems.items() for kind in formats}
    for file in files:
        check_writable(file)
    return [save_figure(figure, file) for file, figure in files.items()]


def save_figure(figure: Figure, path: FilePath) -> Path:
    path = Path(path)
    if (kind := path.suffix.lower()[1:]) not in FIGURE_FORMATS:
        raise unknown("figure format", kind, FIGURE_FORMATS)
    with styled(figure.get_figwidth()), replacing(path) as scratch:
        figure.savefig(scratch, format=kind, metadata=_UNDATED[kind])
    return path


def save_tables(result: Findings, folder: Path, prefix: str) -> list[Path]:
    tables = result.tables()
    stems = [f"{prefix}-{stem}" if prefix else stem for stem in _stems(list(tables))]
    files = [folder / f"{stem}.{kind}" for stem in stems for kind in ("csv", "tex")]
    for file in files:
        check_writable(file)
    for stem, table in zip(stems, tables.values(), strict=True):
        numbers = split_intervals(table)
        write_csv(folder / f"{stem}.csv", numbers.columns, numbers.itertuples(index=False))
        write_text(folder / f"{stem}.tex", TextTable.of(numbers, result.names).latex())
    return files


def _stems(titles: list[str]) -> list[str]:
    return [stem.lower().replace("_", "-") for stem in distinct_identifiers(titles)]


def _svg(draw: Callable[[], Figure]) -> Markup:
    """Without its prologue, namespaces and group names, which would clash between the figures of a page."""
    buffer = io.StringIO()
    draw().savefig(buffer, format="svg", metadata=_UNDATED["svg"])
    return Markup(re.sub(r"(?s)^.*?(?=<svg)| xmlns(:\w+)?=\"[^\"]*\"| id=\"\w+_\d+\"(?=>)", "", buffer.getvalue()))
