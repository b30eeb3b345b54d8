"""Which of a table's first rows hold the headings: one, or two, such as algorithms above measures."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from whywins.base.errors import InputError
from whywins.tabular.numbers import FAILURES, MISSING, UNREAD, is_count, is_number, is_quantity

_NAME_HEADINGS = ("instance", "problem", "dataset", "algorithm", "solver", "id", "name", "item", "label")
_USUAL_HEADINGS = (*_NAME_HEADINGS, "weight", "size")
_TIME_UNITS = ("s", "sec", "secs", "seconds", "ms", "min", "minutes", "h", "hours")
_OTHER_UNITS = ("-", "#", "%", "count", "unit", "units", "kb", "mb", "gb", "m", "km", "kg")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Header:
    position: int  # among the rows that are not blank
    headings: list[str]
    tiers: "Tiers | None" = None


def heading_key(heading: str) -> str:
    """A heading without case, spacing, punctuation or a unit in brackets."""
    folded = unicodedata.normalize("NFKC", heading).casefold()
    return re.sub(r"[\W_]+", "", re.sub(r"\s*[(\[].*[)\]]$", "", folded))


def several_header_rows(place: str = "") -> InputError:
    return InputError(f"the table has several header rows{place}. Keep one, with a heading of its own for each column.")


def find_header(head: list[Row], named: Sequence[str], row_names: bool, two_rows: bool) -> Header:
    """`named` are headings that the user has given. With `row_names`, the first column may lack its heading."""
    rows = [[cell.strip() for cell in row.cells] for row in head]
    familiar = {*_USUAL_HEADINGS, *map(heading_key, named)}
    position = _position(rows, familiar)
    headings = rows[position]
    body = rows[position + 1 :]
    after_corner = list(filter(None, headings[1:]))  # which count up, in a table with a column for each seed
    numbers_runs = two_rows and is_count(after_corner) and (len(after_corner) > 2 or after_corner == ["0", "1"])
    is_familiar = bool(familiar.intersection(map(heading_key, headings))) or numbers_runs
    holds_numbers = any(map(is_number, headings)) and not is_familiar
    if row_names and body and not holds_numbers and not _repeats(headings) and _are_units(body[0]):
        return Header(position + 1, headings)
    if holds_numbers:
        has_several = sum(_filled_count(cells) > 1 for cells in rows[:position]) > 1
    else:
        has_several = _has_several_header_rows(rows, position)
    if two_rows and (has_several or _repeats(headings)) and (header := _tiered_header(rows)):
        return header
    if has_several:
        raise several_header_rows(f", around line {head[position].line}")
    if holds_numbers:
        remedy = "If it is the header, head the first column `instance`" if row_names else "Add a header row"
        otherwise = ", and otherwise add one" if row_names else ", such as name,weight"
        raise InputError(f"line {head[position].line} holds numbers where column names are due. {remedy}{otherwise}.")
    if row_names and _lacks_first_heading(headings, body):
        headings = ["", *headings]
    return Header(position, headings)


def _are_units(cells: list[str]) -> bool:
    """Whether a row without an identifier only gives units. Columns in different units of time cannot be compared."""
    words = {cell.strip("()[]").lower() for cell in cells if cell}
    return not cells[0] and words <= {*_TIME_UNITS, *_OTHER_UNITS} and len(words.intersection(_TIME_UNITS)) <= 1


def _tiered_header(rows: list[list[str]]) -> Header | None:
    """A measure may be headed `error` or `timeout`, so one such word does not make a row of data."""
    for first_data, cells in enumerate(rows):
        results = list(filter(None, cells[1:]))
        if any(map(is_quantity, results)) or (results and all(map(_is_value, results))):
            tiers = read_tiers(rows[:first_data], max(map(len, rows)))
            return Header(first_data - 1, tiers.headings, tiers) if tiers else None
    return None


def _filled_count(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _repeats(headings: list[str]) -> bool:
    return len(set(headings) - {""}) < _filled_count(headings)


def _is_value(cell: str) -> bool:
    return bool(cell) and (is_quantity(cell) or cell.lower() in MISSING + FAILURES or bool(UNREAD.fullmatch(cell)))


def _position(rows: list[list[str]], familiar: set[str]) -> int:
    """The first row as wide as the table, unless it is a title above a wider row of words or above usual headings."""
    filled = [[cell for cell in cells if cell] for cells in rows]
    widths = [len(cells) for cells in filled]
    usual = Counter(reversed(widths)).most_common(1)[0][0]
    first_is_used = bool(rows[-1][0])
    for row, cells in enumerate(rows):  # pandas and R leave the corner above the row names empty
        widths[row] += first_is_used and not cells[0] and not any(map(_is_value, cells))
    header, *below = (row for row, width in enumerate(widths) if width >= max(usual - 1, min(usual, 2)))

    def is_familiar(row: int) -> bool:
        return any(heading_key(cell) in familiar for cell in filled[row])

    for row in below:
        if is_familiar(header) or any(map(_is_value, filled[row])):
            break
        if is_familiar(row) or widths[row] > widths[header] or usual == 1:
            header = row
    return header


def _has_several_header_rows(rows: list[list[str]], position: int) -> bool:
    """Whether words stand above the numbers in more rows than one, as names above quantities do."""
    first_data = next((row for row in range(position + 1, len(rows)) if any(map(_is_value, rows[row]))), None)
    if first_data is None:
        return False
    numeric = [column for column, cell in enumerate(rows[first_data]) if is_quantity(cell)]
    above = [
        [cells[column] for column in numeric if column < len(cells) and cells[column]] for cells in rows[:first_data]
    ]
    if any(len(words) > 1 for words in above[position + 1 :]):
        return True
    is_incomplete = _repeats(rows[position]) or len(above[position]) < len(numeric) - 1
    return is_incomplete and any(_filled_count(cells) > 1 for cells in rows[:position])


def _lacks_first_heading(headings: list[str], body: list[list[str]]) -> bool:
    """R writes no heading above the row names."""
    if not body or any(len(cells) != len(headings) + 1 for cells in body) or not any(cells[-1] for cells in body):
        return False
    names = [cells[0] for cells in body]
    has_own_names = heading_key(headings[0]) in _NAME_HEADINGS
    return len(set(names)) == len(names) and (not has_own_names or all(map(str.isdigit, names)))


@dataclass(frozen=True)
class Tiers:
    """Columns that form a grid have a label in each tier. The others, such as the instance, have one heading."""

    headings: list[str]  # of every column
    labels: dict[str, tuple[str, str]]  # the upper and the lower, by the heading of each column in the grid
    titles: tuple[str, str]  # what the labels of each tier are, where the corner says so


def read_tiers(rows: Sequence[list[str]], width: int) -> Tiers | None:
    """From the rows above the data. None unless they are plainly two tiers."""
    block = [([unicodedata.normalize("NFC", cell) for cell in cells] + [""] * width)[:width] for cells in rows]
    index_names = _index_names(block)
    if index_names:
        block = block[:-1]
    lead = len(index_names) or 1
    tiers = [cells for cells in block if any(cells[lead:])]
    if len(tiers) > 2:  # a row that says the same of every column tells none apart
        tiers = [cells for cells in tiers if len(set(filter(None, cells[lead:]))) > 1]
    if len(tiers) != 2:
        return None
    upper, lower = tiers
    spanned: Iterator[str] = accumulate(upper[lead:], lambda left, own: own or left)  # a merged cell is written once
    pairs = list(zip(spanned, lower[lead:], strict=True))
    in_grid = _groups_in_grid(pairs)
    headings = index_names or [lower[0] or upper[0]]
    labels = {}
    for column, (above, below) in enumerate(pairs, lead):
        heading = below or upper[column]
        if above in in_grid and below:
            heading = f"{above} / {below}"
            labels[heading] = (above, below)
        headings.append(heading)
    filled = list(filter(None, headings))
    if not labels or len(set(filled)) < len(filled):
        return None
    return Tiers(headings, labels, (upper[0], lower[0]))


def _index_names(block: Sequence[list[str]]) -> list[str]:
    """pandas gives the names of the first columns a row of their own, below the tiers."""
    if len(block) < 3:
        return []
    last = block[-1]
    count = max(column for column, cell in enumerate(last, 1) if cell)
    is_below_corner = not any(cell for cells in block[-3:-1] for cell in cells[1:count])
    return last[:count] if is_below_corner else []


def _groups_in_grid(pairs: Sequence[tuple[str, str]]) -> set[str]:
    """The upper labels that have some lower label in common with another."""
    distinct = {pair for pair in pairs if all(pair)}
    spread = Counter(below for _, below in distinct)
    return {above for above, below in distinct if spread[below] > 1}
