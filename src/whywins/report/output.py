"""Reports, figures and tables as files."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from matplotlib.figure import Figure

from whywins.base.errors import InputError, unknown
from whywins.base.files import FilePath, check_writable, distinct_identifiers, replacing, write_text
from whywins.base.findings import Findings, split_intervals
from whywins.report.latex import tabular
from whywins.report.layout import blocks, chapters
from whywins.report.lettering import joints
from whywins.report.page import Chapter, Record, fact_rows
from whywins.report.style import PAGE_WIDTH, styled
from whywins.report.table_text import TextTable
from whywins.tabular.spreadsheet import write_csv

FIGURE_FORMATS: tuple[str, ...] = ("svg", "pdf", "png")
_MOST_ROWS = 200
_LEAST_WIDTH = 3  # in inches; in less, the labels leave no room for the data
_MOST_WIDTH = 20
_COMMAND = re.compile(r"`((?:whywins |--)[^`]*)`")  # in a sentence
# An SVG's prologue, its namespaces, and its group names, which would clash between the figures of a page.
_NOT_FOR_A_PAGE = re.compile(r'(?s)^.*?(?=<svg)| xmlns(:\w+)?="[^"]*"| id="\w+_\d+"(?=>)')
_UNDATED = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
    "png": {},
}


def write_report(
    result: Findings | Mapping[str, Findings],
    path: FilePath,
    title: str | None = None,
    record: Mapping[str, object] | None = None,
) -> Path:
    """One self-contained HTML page of a result, or of several by title."""
    parts = chapters_by_title(result if isinstance(result, Mapping) else {"": result})
    usual_title = parts[0].title if len(parts) == 1 else "Who wins, where and why"
    return write_page(parts, path, title or usual_title, Record(rows=fact_rows(record or {})))


def chapters_by_title(results: Mapping[str, Findings]) -> list[Chapter]:
    return [chapter for title, result in results.items() for chapter in chapters(result, title)]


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
            joints=joints,
            text_table=TextTable.of,
            most_rows=_MOST_ROWS,
        )
    return write_text(path, page, "report")


def figures(result: object, width: float = PAGE_WIDTH) -> dict[str, Figure]:
    """A result's matplotlib figures, by name."""
    if not _LEAST_WIDTH <= width <= _MOST_WIDTH:
        raise InputError(f"Give a figure width from {_LEAST_WIDTH} to {_MOST_WIDTH}. It is in inches.")
    drawn = [block for block in blocks(result) if block.draw]
    stems = _stems([block.title for block in drawn])
    with styled(width):
        return {stem: block.draw() for stem, block in zip(stems, drawn, strict=True) if block.draw}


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
        check_writable(file, "table")
    for stem, table in zip(stems, tables.values(), strict=True):
        numbers = split_intervals(table)
        rows = (list(map(_csv_cell, row)) for row in numbers.itertuples(index=False))
        write_csv(folder / f"{stem}.csv", numbers.columns, rows)
        write_text(folder / f"{stem}.tex", tabular(TextTable.of(numbers, result.names)), "table")
    return files


def _csv_cell(cell: object) -> object:
    return ", ".join(map(str, cell)) if isinstance(cell, list) else cell


def _stems(titles: list[str]) -> list[str]:
    return [stem.lower().replace("_", "-") for stem in distinct_identifiers(titles)]


def _svg(draw: Callable[[], Figure]) -> Markup:
    buffer = io.StringIO()
    draw().savefig(buffer, format="svg", metadata=_UNDATED["svg"])
    return Markup(_NOT_FOR_A_PAGE.sub("", buffer.getvalue()))
