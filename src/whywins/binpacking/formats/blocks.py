"""A text file as blocks of numbers, each under the line of words before it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whywins.base.errors import InputError
from whywins.binpacking.formats.weights import exact_float
from whywins.tabular.numbers import decimal_mark, is_number, plain_number

_COMMENT = re.compile(r"(?:(?<!\S)#|//).*")
_LINE_OF_WORDS = re.compile(r"^.*(?:[^\d\s.,;+\-−eE]|(?<![\d.,])[eE]).*$", re.MULTILINE)
_EMPTY_CELLS = re.compile(r"[,;\t ]+$", re.MULTILINE)
_INTEGERS = re.compile(r"[0-9 \t\n]*")
_SEPARATORS = re.compile(r"[;\s]+|,(?![0-9])|(?<![0-9]),")


class NumberRow(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class NumberBlock:
    heading: str
    body: str
    line: int  # the heading's, or 1 if there is none

    @property
    def is_filled(self) -> bool:
        return bool(self.body.strip())


def split_blocks(text: str) -> list[NumberBlock]:
    if _INTEGERS.fullmatch(text):  # the usual case, and quick however large the file
        return [NumberBlock("", text, 1)]
    text = _COMMENT.sub("", text)
    text = _EMPTY_CELLS.sub("", text)
    blocks = []
    heading = ""
    start = 0
    line = 1
    for words in _LINE_OF_WORDS.finditer(text):
        body = text[start : words.start()]
        blocks.append(NumberBlock(heading, body, line))
        heading = words[0].strip()
        start = words.end()
        line += body.count("\n")
    blocks.append(NumberBlock(heading, text[start:], line))
    return [block for block in blocks if block.heading or block.is_filled]


class Numbers:
    """The numbers of a block, and how they lie on its lines."""

    def __init__(self, block: NumberBlock, decimal: str | None) -> None:
        self.heading = block.heading
        self._first_line = block.line
        if _INTEGERS.fullmatch(block.body):
            self._text = block.body
            self.values = np.fromstring(block.body, sep=" ") if block.is_filled else np.zeros(0)
        else:
            self._text = _parted(block.body, decimal)
            self.values = self._decimals(decimal)

    @property
    def on_first_line(self) -> int:
        return len(next(self._rows()).cells)

    def end_in_pairs(self, header: int) -> bool:
        """Whether, past a header of so many numbers, there are lines and each holds two."""
        seen = 0
        for row in self._rows():
            passes_header = seen + len(row.cells) > header
            if passes_header and (seen < header or len(row.cells) != 2):
                return False
            seen += len(row.cells)
        return seen > header

    def _rows(self) -> Iterator[NumberRow]:
        for line, match in enumerate(re.finditer(r"(?m)^.*$", self._text), self._first_line):
            if cells := match[0].split():
                yield NumberRow(line, cells)

    def _decimals(self, stated: str | None) -> np.ndarray:
        cells = self._text.split()
        distinct = sorted(set(cells))
        decimal = decimal_mark(distinct, stated, ",")
        values = {}
        for cell in distinct:
            if (number := plain_number(cell, decimal)) is not None:
                values[cell] = exact_float(number)
        if len(values) < len(distinct):
            line, cell = next((row.line, cell) for row in self._rows() for cell in row.cells if cell not in values)
            raise InputError(f"line {line}: {cell!r} is not a number with a decimal {decimal}. Correct it.")
        return np.array([values[cell] for cell in cells])


def _parted(text: str, decimal: str | None) -> str:
    """The text with a space for every separator."""
    rows = [_SEPARATORS.sub(" ", line).split() for line in text.split("\n")]
    if _commas_separate(rows, decimal):
        rows = [[part for cell in row for part in cell.split(",")] for row in rows]
    return "\n".join(" ".join(row) for row in rows)


def _commas_separate(rows: list[list[str]], decimal: str | None) -> bool:
    """A comma between digits is a separator only if it cannot be a decimal mark."""
    with_comma = [cell for row in rows for cell in row if "," in cell]
    if not with_comma or decimal == "comma":
        return False
    if decimal == "point" or any(cell.count(",") > 1 or not is_number(cell) for cell in with_comma):
        return True
    # Lines such as `6,2`, alone or below two lines of header, could as well be a weight and its quantity.
    is_pair = [len(row) == 1 and "," in row[0] for row in rows if row]
    if all(is_pair[2:]) and len(set(is_pair[:2])) == 1:
        raise InputError(
            f"{with_comma[0]!r} may be one number with a decimal comma, or two numbers. "
            "Say which with --decimal comma or --decimal point."
        )
    return False
