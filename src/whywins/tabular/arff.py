"""ARFF, as Weka specifies it. Identifiers stay text, which the usual readers do not ensure."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, located
from whywins.base.reading import decode, read_bytes
from whywins.tabular.sheet_files import MAX_ROWS

_QUOTED = r"'(?:[^'\\]|\\.)*'" + "|" + r'"(?:[^"\\]|\\.)*"'
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*")
_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)\s*(?=,|$)")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_WEIGHT = re.compile(r",\s*\{[^{}]*\}$")
_NEEDS_CARE = re.compile(r"""['"\s{]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True)
class Attribute:
    name: str
    is_numeric: bool
    default: str  # what a sparse row leaves out


@dataclass(frozen=True, eq=False)
class Relation:
    cells: pd.DataFrame  # as text, indexed by line number
    worded: list[str]  # the attributes that are declared nominal or string


def read_arff(path: Path) -> Relation:
    with located(path):
        attributes: list[Attribute] = []
        rows: dict[int, list[str]] = {}
        in_data = False
        lines = re.split(r"\r\n?|\n", unicodedata.normalize("NFC", decode(read_bytes(path))))
        if len(lines) > MAX_ROWS:
            raise InputError(f"the file has more than {MAX_ROWS:,} rows, which is the limit.")
        for number, line in enumerate(map(_without_comment, lines), 1):
            if in_data and line.strip(","):
                rows[number] = _cells(line, attributes, number)
            elif declared := _ATTRIBUTE.match(line):
                attributes.append(_attribute(_unquoted(declared[1]), declared[2]))
            in_data = in_data or line.lower().startswith("@data")
        names = [attribute.name for attribute in attributes]
        if not rows or len(set(names)) < len(names):
            raise InputError("an ARFF file needs distinct @attribute names, a @data line and rows below it.")
        cells = pd.DataFrame(list(rows.values()), list(rows), names, dtype=object)
        return Relation(cells, [attribute.name for attribute in attributes if not attribute.is_numeric])


def _without_comment(line: str) -> str:
    if "%" in line and (kept := _BEFORE_COMMENT.match(line)):
        line = kept[0]
    return line.strip()


def _attribute(name: str, kind: str) -> Attribute:
    if kind.startswith("{"):
        values = _WORD.findall(kind.strip("{}"))
        return Attribute(name, is_numeric=False, default=_unquoted(values[0]) if values else "?")
    is_numeric = not kind.lower().startswith(("string", "date"))
    return Attribute(name, is_numeric, default="0" if is_numeric else "?")


def _cells(line: str, attributes: list[Attribute], number: int) -> list[str]:
    if not _NEEDS_CARE.search(line):
        cells = line.split(",")
    elif line.startswith("{"):
        cells = _sparse_cells(_WEIGHT.sub("", line), attributes, number)
    else:
        line = _WEIGHT.sub("", line)
        cells = _CELL.findall(line)
        if len(cells) < len(attributes):  # tabs and spaces separate values too
            cells = _WORD.findall(line)
        cells = list(map(_unquoted, cells))
    if len(cells) != len(attributes):
        raise InputError(f"line {number} has {len(cells)} values for {len(attributes)} attributes.")
    return cells


def _sparse_cells(line: str, attributes: list[Attribute], number: int) -> list[str]:
    cells = [attribute.default for attribute in attributes]
    words = _WORD.findall(line[1:].removesuffix("}"))
    try:
        for position, value in zip(words[::2], words[1::2], strict=True):
            cells[int(position)] = _unquoted(value)
    except (ValueError, IndexError):
        raise InputError(f"line {number} is no sparse row. Write it as {{position value, ...}}.") from None
    return cells


def arff_numbers(cells: pd.Series) -> np.ndarray:
    texts = cells.where(~cells.isin(("?", "", "NA")), "nan")
    try:
        return texts.to_numpy().astype(float)
    except ValueError:
        line = texts.index[pd.to_numeric(texts, errors="coerce").isna() & (texts.str.lower() != "nan")][0]
        raise InputError(
            f"line {line}: {cells.name} is {cells[line]!r}. Give a number, or ? if it is missing."
        ) from None


def arff_text(relation: str, frame: pd.DataFrame) -> str:
    """Numbers are NUMERIC, categories are nominal, and all else is STRING."""
    lines = [f"@RELATION {_quoted(relation)}", ""]
    columns = []
    for heading, cells in frame.items():
        if cells.dtype.kind in "fiu":
            kind = "NUMERIC"
            columns.append([repr(cell) if np.isfinite(cell) else "?" for cell in cells.tolist()])
        else:
            kind = f"{{{', '.join(cells.cat.categories)}}}" if cells.dtype == "category" else "STRING"
            columns.append(list(map(_quoted, cells.tolist())))
        lines.append(f"@ATTRIBUTE {_quoted(str(heading))} {kind}")
    return "\n".join([*lines, "", "@DATA", *map(",".join, zip(*columns, strict=True)), ""])


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) < 2 or cell[0] not in "'\"" or cell[0] != cell[-1]:
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w./=-]+", text):
        return text
    text = re.sub(r"(['\\])", r"\\\1", text)
    for letter, character in _ESCAPES.items():
        text = text.replace(character, "\\" + letter)
    return f"'{text}'"
