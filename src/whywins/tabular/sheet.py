"""Named columns of cells, read as text or as numbers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whywins.base.errors import InputError, unknown
from whywins.tabular.headers import Tiers, heading_key
from whywins.tabular.numbers import (
    BEYOND,
    FAILURES,
    GROUPING,
    MISSING,
    NOTATION,
    SPELLINGS,
    UNREAD,
    decimal_mark,
    is_duration,
    is_number,
    is_quantity,
    limit_in,
    without_notation,
)
from whywins.tabular.spreadsheet import GUARDED_FORMULA

BEYOND_LIMIT = ">"  # among the words to skip, it stands for every cell such as `>3600`
UNFINISHED = (*FAILURES, BEYOND_LIMIT)
# Samples that are large enough to tell, and that keep a long table quick to read.
SAMPLE_ROWS = 20_000
_SAMPLE_VALUES = 200
_DECIMAL_CELLS = 2_000_000
_DECIMAL_VALUES = 300


def plain_text(cell: str) -> str:
    """A cell in one Unicode spelling, and without the apostrophe that keeps it from being a formula."""
    return unicodedata.normalize("NFC", re.sub(GUARDED_FORMULA, r"\1", cell) if cell.startswith("'") else cell)


@dataclass(frozen=True)
class Sheet:
    """Named columns, and the line of the file that each row came from."""

    columns: dict[str, pa.ChunkedArray]
    lines: np.ndarray
    separator: str = ","
    decimal: str | None = None
    tiers: Tiers | None = None  # if the header had two rows
    caption: str = ""  # the file's name, and any text above the header
    marks: tuple[str, ...] = ()  # further words that stand in for a number, in lower case
    _rewritten: dict[str, pa.ChunkedArray] = field(default_factory=dict, init=False, repr=False)
    _coded: dict[str, tuple[np.ndarray, list[str]]] = field(default_factory=dict, init=False, repr=False)
    _numeric: dict[str, bool] = field(default_factory=dict, init=False, repr=False)

    def column(self, name: str) -> str:
        """The heading that the user means by `name`."""
        if name in self.columns:
            return name
        matches = [heading for heading in self.columns if heading_key(heading) == heading_key(name)]
        if len(matches) != 1:
            raise unknown("column", name, self.columns)
        return matches[0]

    def has(self, name: str) -> bool:
        return name in self.columns or bool(self.headed([heading_key(name)]))

    def rows(self, kept: np.ndarray) -> "Sheet":
        """The rows at these positions, or where this mask is true."""
        if kept.dtype == bool:
            return self if kept.all() else self.rows(np.flatnonzero(kept))
        columns = {heading: cells.take(kept) for heading, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[kept], decimal=self.decimal_mark)

    def only(self, headings: Iterable[str]) -> "Sheet":
        return replace(self, columns={name: self.columns[name] for name in headings}, decimal=self.decimal_mark)

    def headed(self, keys: Iterable[str]) -> list[str]:
        """The columns with one of the given headings, in the order of `keys`."""
        return [heading for key in keys for heading in self.columns if heading_key(heading) == key]

    def coded(self, heading: str) -> tuple[np.ndarray, list[str]]:
        """A column's distinct texts in order of appearance, and before them each row's position among those."""
        if heading not in self._coded:
            encoded = self._strings(heading).combine_chunks().dictionary_encode()
            positions = np.from_dlpack(encoded.indices).astype(np.int32)
            texts = encoded.dictionary.to_pylist()
            if self.contains(heading, r"^'|[^\x00-\x7f]"):  # only these may be one text in two spellings
                levels: dict[str, int] = {}
                merged = [levels.setdefault(plain_text(text), len(levels)) for text in texts]
                positions = np.array(merged, np.int32)[positions]
                texts = list(levels)
            self._coded[heading] = positions, texts
        return self._coded[heading]

    def texts(self, heading: str) -> np.ndarray:
        codes, levels = self.coded(heading)
        return np.array(levels, dtype=object)[codes]

    def is_numeric(self, heading: str) -> bool:
        """Whether most filled cells are numbers. A stray word among them is an error, found later."""
        if not pa.types.is_string(self.columns[heading].type):
            return True
        if heading not in self._numeric:
            distinct = pc.unique(self.columns[heading].slice(0, SAMPLE_ROWS)).slice(0, _SAMPLE_VALUES).to_pylist()
            filled = [cell for cell in distinct if cell and not self.stands_in_for_number(cell)]
            numbers = [cell for cell in filled if is_quantity(cell) or UNREAD.fullmatch(cell)]
            self._numeric[heading] = 2 * len(numbers) >= len(filled)
        return self._numeric[heading]

    def stands_in_for_number(self, cell: str) -> bool:
        return cell.lower() in (*MISSING, *FAILURES, *self.marks, "inf", "-inf") or bool(limit_in(cell))

    def holds_durations(self, heading: str) -> bool:
        return self.contains(heading, NOTATION, SAMPLE_ROWS) and any(map(is_duration, self.coded(heading)[1]))

    def contains(self, heading: str, pattern: str, rows: int | None = None) -> bool:
        """Whether a regular expression is found in some cell of text, among all or the first `rows`."""
        cells = self.columns[heading][:rows]
        return pa.types.is_string(cells.type) and bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())

    def limits(self, heading: str) -> np.ndarray:
        """The number in each cell such as `>3600`, and NaN for the other cells."""
        if not self.contains(heading, BEYOND):
            return np.full(len(self.lines), np.nan)
        cells = self._without_notations(heading)
        limits = pc.if_else(pc.match_substring_regex(cells, BEYOND), pc.replace_substring_regex(cells, BEYOND, ""), "")
        return replace(self, columns=self.columns | {heading: limits}).numbers(heading)

    def numbers(self, heading: str, skip: Sequence[str] = ()) -> np.ndarray:
        """A column as floats. Empty cells, and cells that hold a word in `skip`, are NaN."""
        cells = self.columns[heading]
        if pa.types.is_string(cells.type):
            cells = self._respelled(heading, skip)
        try:
            values = pc.cast(cells, pa.float64(), safe=False)
        except pa.ArrowException:
            raise InputError(f"column {heading!r} does not hold numbers. Correct or remove it.") from None
        return np.array(np.from_dlpack(pc.fill_null(values, np.nan).combine_chunks()))

    def results(self, heading: str) -> np.ndarray:
        """A column as floats, with NaN also where a word says that the run did not finish."""
        return self.numbers(heading, skip=[*UNFINISHED, *self.marks])

    def _respelled(self, heading: str, skip: Sequence[str]) -> pa.ChunkedArray:
        cells = self._strings(heading)
        decimal = self.decimal_mark
        if decimal == "point":
            try:
                return pc.cast(pc.if_else(pc.equal(cells, ""), None, cells), pa.float64())
            except pa.ArrowInvalid:
                pass  # some cell is not in the plainest spelling
        is_skipped = pc.is_in(pc.utf8_lower(cells), pa.array([*MISSING, *skip]))
        cells = pc.if_else(is_skipped, None, self._without_notations(heading))
        if BEYOND_LIMIT in skip:
            cells = pc.if_else(pc.match_substring_regex(cells, BEYOND), None, cells)
        valid = pc.match_substring_regex(cells, f"^(?:{SPELLINGS[decimal]}|[+-]?(?i:inf|infinity))$")
        row = pc.index(valid, False).as_py()
        if row >= 0:
            cell = cells[row].as_py()
            fault = "may be hours or minutes" if ":" in cell else f"is not a number with a decimal {decimal}"
            raise InputError(f"line {self.lines[row]}, column {heading!r}: {cell!r} {fault}. Write a plain number.")
        cells = pc.replace_substring_regex(cells, GROUPING[decimal], "")
        return pc.replace_substring(pc.replace_substring(cells, ",", "."), "−", "-")

    def _without_notations(self, heading: str) -> pa.ChunkedArray:
        if heading not in self._rewritten and self.contains(heading, NOTATION):
            codes, levels = self.coded(heading)
            bare = (level for level in levels if is_number(level) and level.strip("0.,") and level[0] != "-")
            if self.holds_durations(heading) and (number := next(bare, None)) and number not in self.marks:
                raise InputError(f"column {heading!r}: {number} has no unit, and other times have one. Add it.")
            self._rewritten[heading] = pa.chunked_array([list(map(without_notation, levels))]).take(codes)
        return self._rewritten.get(heading, self.columns[heading])

    def _strings(self, heading: str) -> pa.ChunkedArray:
        return pc.fill_null(pc.cast(self.columns[heading], pa.string()), "")

    @cached_property
    def decimal_mark(self) -> str:
        # The first column is left out where it can be: identifiers such as 1.10 are not evidence.
        texts = [cells for cells in self.columns.values() if pa.types.is_string(cells.type)]
        columns = [_marked_numbers(cells.slice(0, _DECIMAL_CELLS // len(texts))) for cells in texts if not self.decimal]
        evidence = chain.from_iterable(columns[1:] if any(columns[1:]) else columns)
        return decimal_mark(evidence, self.decimal, self.separator)


def _marked_numbers(cells: pa.ChunkedArray) -> list[str]:
    marked = pc.filter(cells, pc.match_substring_regex(cells, r"[0-9][.,][0-9]"))
    return [cell if is_number(cell) else without_notation(cell) for cell in marked[:_DECIMAL_VALUES].to_pylist()]
