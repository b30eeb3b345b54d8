"""The rows of the one sheet in an Excel workbook that holds the table."""

import io
import shlex

from whywins.base.errors import InputError, listing, unknown
from whywins.tabular.headers import Row
from whywins.tabular.numbers import is_number
from whywins.tabular.sheet import heading_key

_PROSE_TITLES = ("readme", "notes", "about", "info", "legend", "description", "instructions", "metadata")


def workbook_rows(data: bytes, title: str | None, option: str | None) -> list[Row]:
    """The sheet with this title, or the only one with a table. `option` is how a user gives the title."""
    pages = _pages(data)
    if title is not None:
        alike = [known for known in pages if known.casefold() == title.casefold()]
        if not alike:
            raise unknown("sheet", title, pages)
        return pages[alike[0]]
    filled = [name for name, rows in pages.items() if len(rows) > 1]
    tables = [name for name in filled if heading_key(name) not in _PROSE_TITLES and _has_numbers(pages[name])] or filled
    if len(tables) > 1:
        remedy = (
            f"Choose one, as in `{option} {shlex.quote(tables[0])}`" if option else "Save the one you mean by itself"
        )
        raise InputError(f"several sheets hold a table ({listing(tables)}). {remedy}.")
    return pages[tables[0]] if tables else []


def _has_numbers(rows: list[Row]) -> bool:
    return any(is_number(cell.strip()) for row in rows for cell in row.cells)


def _pages(data: bytes) -> dict[str, list[Row]]:
    from openpyxl import load_workbook

    pages = {}
    try:
        for page in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            page.reset_dimensions()  # some programs write them wrongly, which would cut rows off
            rows = ([_cell_text(cell) for cell in row] for row in page.iter_rows(values_only=True))
            pages[page.title] = [Row(line, cells) for line, cells in enumerate(rows, 1) if "".join(cells).strip()]
    except Exception as error:  # openpyxl raises whatever its XML parser does
        raise InputError(f"the workbook is damaged ({error}). Save it again.") from None
    return pages


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # the digits that Excel keeps
    return "" if cell is None else str(cell)
