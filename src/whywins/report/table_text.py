"""Tables as a reader sees them, on a page or in LaTeX: in words, with even digits and an interval to a column."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whywins.base.findings import cell_text, joined_intervals
from whywins.base.labels import Labels
from whywins.base.rounding import significant
from whywins.causal.variables import OUTCOME_NAME, exact_text
from whywins.report.lettering import capitalised
from whywins.report.model_tables import OUTCOME_LABEL

_OF_REGIONS = ("where", "wider where", "region", "group")  # columns
_OF_INDICATORS = ("variable", "from", "to")
_OF_P_VALUES = re.compile(r"(.* )?p")
_OF_CUTS = re.compile(r"cut \d+")
_OF_MEANS = re.compile(r"mean|score|.*\(PAR.*\)")  # which tell algorithms apart, often in their fourth digit
_SIDES = re.compile(r"\b[ab]\b")  # in the headings of a table of pairs
_DIGITS = 3
_MOST_DECIMALS = 5  # beyond these, each number takes an exponent of its own
_LARGEST_PLAIN = 1e15
_SMALL_SHARE = 0.1
_WIDEST_RANGE = 10_000  # the greatest value over the least, for one count of decimals to suit both
NumberText = Callable[[float], str]


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    is_numeric: bool = False  # numbers, or intervals
    is_region: bool = False


@dataclass(frozen=True)
class TextTable:
    columns: list[Column]
    hidden: int  # rows

    @classmethod
    def of(cls, numbers: pd.DataFrame, names: Labels, most_rows: int | None = None) -> "TextTable":
        table = joined_intervals(numbers.iloc[:most_rows])
        is_of_pairs = {"a", "b"} <= set(table.columns)
        columns = []
        estimates: list[float] = []
        for title, values in table.items():
            title = str(title)
            columns.append(_column(title, _heading(title, is_of_pairs), values, estimates, names))
            has_decimals = values.dtype.kind == "f" and (values.dropna().round() != values.dropna()).any()
            estimates = values.tolist() if has_decimals and not _OF_P_VALUES.fullmatch(title) else []
        return cls(columns, hidden=len(numbers) - len(table))

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def _heading(title: str, is_of_pairs: bool) -> str:
    if is_of_pairs:
        title = _SIDES.sub(lambda side: side[0].upper(), title)
    title = re.sub("^cpu ", "CPU ", title)
    return title if title == "p" else capitalised(title)


def _column(title: str, heading: str, values: pd.Series, estimates: list[float], names: Labels) -> Column:
    """An interval has the digits of the `estimates` before it."""
    cells = values.tolist()
    if intervals := [cell for cell in cells if isinstance(cell, tuple)]:
        write = _even_digits(estimates or [end for interval in intervals for end in interval], _DIGITS)
        texts = [" to ".join(_signed(end, write) for end in cell) if cell else cell_text(None) for cell in cells]
        return Column(heading, texts, is_numeric=True)
    if values.dtype.kind in "iuf":
        write = _number_writer(title, cells)
        return Column(heading, [_signed(cell, write) for cell in cells], is_numeric=True)
    return Column(heading, [_in_words(title, cell, names) for cell in cells], is_region=title in _OF_REGIONS)


def _in_words(title: str, cell: object, names: Labels) -> str:
    if isinstance(cell, str) and title in _OF_REGIONS:
        return names.in_region(cell)
    if isinstance(cell, str) and title in _OF_INDICATORS:
        return OUTCOME_LABEL if cell == OUTCOME_NAME else names.of(cell)
    return cell_text(cell)


def _number_writer(title: str, values: Sequence[float]) -> NumberText:
    if _OF_P_VALUES.fullmatch(title):
        return "{:.2g}".format
    if _OF_CUTS.fullmatch(title):
        return exact_text  # already as round as the data allow
    return _even_digits(values, _DIGITS + bool(_OF_MEANS.fullmatch(title)))


def _even_digits(values: Sequence[float], digits: int) -> NumberText:
    """One count of decimals for a column, enough for its middling value. No value that is not zero looks like zero."""
    sizes = np.abs(np.array(values, float))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    decimals = 0
    if not (sizes == np.rint(sizes)).all():
        decimals = max(digits - 1 - math.floor(math.log10(np.median(sizes))), 0)
        if sizes.max() >= _SMALL_SHARE:
            decimals = min(decimals, digits)  # shares and their like, of which some are small
        is_uneven = sizes.max() > _WIDEST_RANGE * max(sizes.min(), 10.0**-digits)
        if decimals > _MOST_DECIMALS or is_uneven:
            return lambda value: cell_text(significant(value, digits) if value < 10**digits else float(value))

    def write(value: float) -> str:
        if abs(value) >= _LARGEST_PLAIN or (value and abs(value) < 10.0**-decimals):
            return f"{value:.2g}"
        return f"{value:,.{decimals}f}"

    return write


def _signed(value: float, write: NumberText) -> str:
    if pd.isna(value):
        return cell_text(None)
    size = "∞" if math.isinf(value) else write(abs(value))
    return f"−{size}" if value < 0 else size
