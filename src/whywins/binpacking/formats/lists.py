"""Text files of numbers: Scholl and BPPLIB, OR-Library, ESICUP, VPSolver, and bare weights."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from whywins.base.errors import InputError, located
from whywins.binpacking.formats.options import ReadOptions, exact_float, with_quantities
from whywins.binpacking.instance import Instance, check_item_count
from whywins.tabular.numbers import decimal_mark, is_number, plain_number

_COMMENT = re.compile(r"(?:(?<!\S)#|//).*")
_WORDS = re.compile(r"^.*(?:[^\d\s.,;+\-−eE]|(?<![\d.,])[eE]).*$", re.MULTILINE)
_EMPTY_CELLS = re.compile(r"[,;\t ]+$", re.MULTILINE)
_INTEGERS = re.compile(r"[0-9 \t\n]*")
_SEPARATORS = re.compile(r"[;\s]+|,(?![0-9])|(?<![0-9]),")
_MOST_TITLES = 5


class Block:
    """A stretch of lines that hold only numbers, under the line of words before it."""

    def __init__(self, heading: str, text: str, first_line: int, options: ReadOptions) -> None:
        self.heading = heading
        self._text = text
        self._first_line = first_line
        if _INTEGERS.fullmatch(text):
            self.numbers = np.fromstring(text, sep=" ") if text.strip() else np.zeros(0)
        else:
            self._text = _parted(text, options.decimal)
            self.numbers = self._decimals(options.decimal)

    def _decimals(self, stated: str | None) -> np.ndarray:
        cells = self._text.split()
        distinct = set(cells)
        decimal = decimal_mark(sorted(distinct), stated, ",")
        values = {}
        for cell in distinct:
            if (number := plain_number(cell, decimal)) is not None:
                values[cell] = exact_float(number)
        if len(values) < len(distinct):
            line, cell = next((line, cell) for line, row in self.rows() for cell in row if cell not in values)
            raise InputError(f"line {line}: {cell!r} is not a number with a decimal {decimal}. Correct it.")
        return np.array([values[cell] for cell in cells])

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for line, match in enumerate(re.finditer(r"(?m)^.*$", self._text), self._first_line):
            if cells := match[0].split():
                yield line, cells

    def ends_in_pairs(self, header: int) -> bool:
        """Whether, past a header of so many numbers, there are lines and each holds two."""
        seen = 0
        for _, cells in self.rows():
            if seen + len(cells) > header and (seen < header or len(cells) != 2):
                return False
            seen += len(cells)
        return seen > header


def _parted(text: str, decimal: str | None) -> str:
    """White space for every separator. A comma between digits is a separator only if it cannot be a decimal."""
    rows = [_SEPARATORS.sub(" ", line).split() for line in text.split("\n")]
    commas = [cell for row in rows for cell in row if "," in cell]
    if commas and decimal != "comma":
        filled = [row for row in rows if row]
        separates = decimal == "point" or any(cell.count(",") > 1 or not is_number(cell) for cell in commas)
        is_pair = [len(row) == 1 and "," in row[0] for row in filled]
        if not separates and all(is_pair[2:]) and len(set(is_pair[:2])) == 1:
            raise InputError(
                f"{commas[0]!r} may be one number with a decimal comma, or two numbers. "
                "Say which with --decimal comma or --decimal point."
            )
        if separates:
            rows = [[part for cell in row for part in cell.split(",")] for row in rows]
    return "\n".join(" ".join(row) for row in rows)


def split_blocks(text: str) -> list[tuple[str, str, int]]:
    """Each line of words with the numbers below it, and the line on which they start."""
    if _INTEGERS.fullmatch(text):
        return [("", text, 1)]
    text = _EMPTY_CELLS.sub("", _COMMENT.sub("", text))
    marks = [(match.start(), match.end(), match[0].strip()) for match in _WORDS.finditer(text)]
    blocks = []
    line = 1
    for (_, start, heading), (end, _, _) in pairwise(chain([(0, 0, "")], marks, [(len(text), 0, "")])):
        blocks.append((heading, text[start:end], line))
        line += text.count("\n", start, end)
    return blocks


def read_lists(text: str, options: ReadOptions) -> list[Instance] | None:
    """The instances in a file of numbers, or None if it is a table."""
    parts = [part for part in split_blocks(text) if part[0] or part[1].strip()]
    filled = [index for index, part in enumerate(parts) if part[1].strip()]
    if not filled:
        return None
    titles = parts[: filled[0]]
    parts = parts[filled[0] :]
    if all(re.fullmatch(r"'[^']*'", heading) and body.strip() for heading, body, _ in parts):
        return [_named(Block(*part, options), options) for part in parts]
    if len(parts) > 1 and len(parts[0][1].split()) == 1 and len(parts[1][1].strip().split("\n")[0].split()) == 3:
        return _or_library([Block(*part, options) for part in parts], options)
    heading, body, _ = parts[0]
    if re.fullmatch(r"[0-9]\S*", heading):
        raise InputError(f"line {parts[0][2]}: {heading[:40]!r} is neither a number nor a title. Correct or remove it.")
    if len(parts) > 1 and not heading and len(body.split()) > 1:
        raise InputError(f"line {parts[1][2]}: {parts[1][0][:40]!r} is not a number. Correct or remove it.")
    if len(parts) > 1 or len(titles) > _MOST_TITLES or options.weight_column or _heads_a_table(heading, body):
        return None
    return [_single(Block(*parts[0], options), options, "best" in text[:500].lower())]


def _heads_a_table(heading: str, body: str) -> bool:
    """Whether the line of words names the columns below it, rather than being a title."""
    rows = body.strip().split("\n", 3)[:3]
    if any(heading.count(separator) >= rows[0].count(separator) > 0 for separator in ";\t,"):
        return True
    return {len(row.split()) for row in rows} == {len(heading.split())} != {1}


def _count(declared: float, found: float, what: str, remedy: str = "") -> None:
    if declared != found:
        raise InputError(f"the header gives {declared:.15g} {what} and the list has {found:.15g}. Correct one{remedy}.")


def _pairs(numbers: np.ndarray, types: float, capacity: float, options: ReadOptions, name: str = "") -> Instance:
    _count(types, len(numbers) / 2, "item types")
    return with_quantities(numbers[::2], numbers[1::2], options.capacity_for(capacity), name)


def _named(block: Block, options: ReadOptions) -> Instance:
    name = " ".join(block.heading[1:-1].split())
    with located(f"instance {name!r}"):
        instance = _single(block, options, False)
    instance.name = name
    return instance


def _or_library(blocks: list[Block], options: ReadOptions) -> list[Instance]:
    _count(blocks[0].numbers[0], len(blocks) - 1, "instances")
    instances = []
    for block in blocks[1:]:
        with located(f"instance {block.heading!r}"):
            if len(block.numbers) < 3:
                raise InputError("the capacity, the number of items and the best known count are due after its name.")
            capacity, items, _ = block.numbers[:3]  # the best known count is not always the optimum
            _count(items, len(block.numbers) - 3, "items")
            instances.append(Instance(block.numbers[3:], options.capacity_for(capacity), block.heading))
    return instances


def _single(block: Block, options: ReadOptions, mentions_best: bool) -> Instance:
    numbers = block.numbers
    stated = options.stated_capacity()
    check_item_count(len(numbers) / 2 - 3)
    if options.bare or len(numbers) < 2:
        return Instance(numbers, options.capacity_for(None))
    count = numbers[0]
    capacity = numbers[1]
    rest = numbers[2:]
    first_line = len(next(block.rows())[1])
    if first_line == 3 and capacity == len(rest) - 1 and count >= rest[1:].max(initial=0):  # OR-Library's header
        return Instance(rest[1:], options.capacity_for(count), block.heading)
    if first_line == 1 and block.ends_in_pairs(3) and count == 1:  # VPSolver
        return _pairs(rest[1:], rest[0], capacity, options)
    if count != len(rest) and block.ends_in_pairs(2) and (first_line == 1 or count == len(rest) / 2):
        return _pairs(rest, count, capacity, options)
    if len(rest) and (rest[0] == -1 or (mentions_best and count == len(rest) - 1)):
        rest = rest[1:]
    looks_like_header = stated is None or count == len(rest) or (capacity == stated and count > stated)
    if stated is not None and not looks_like_header:
        if block.ends_in_pairs(0) and len(numbers) > 2:
            raise InputError("it has two columns and no header. Head them, as in `weight quantity`, or add --bare.")
        if capacity == stated and abs(count - len(rest)) <= max(2, count / 10) and capacity > rest.max(initial=0):
            _count(count, len(rest), "items", ", or add --bare if every number is a weight")
        return Instance(numbers, stated)
    _count(count, len(rest), "items", ". If the file has no header, give --capacity")
    return Instance(rest, options.capacity_for(capacity))
