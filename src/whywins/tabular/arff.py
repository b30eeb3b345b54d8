"""The part of ARFF that ASlib uses. Identifiers stay text, which the usual readers do not ensure."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, located
from whywins.base.files import decode, read_bytes, write_text
from whywins.tabular.sheet_files import MAX_ROWS

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*" """.rstrip()
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|\S+)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)\s*(?=,|$)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(path: Path) -> pd.DataFrame:
    """Every cell as text, indexed by line number."""
    with located(path):
        headings: list[str] = []
        rows: dict[int, list[str]] = {}
        in_data = False
        lines = re.split(r"\r\n?|\n", decode(read_bytes(path)))
        if len(lines) > MAX_ROWS:
            raise InputError(f"the file has more than {MAX_ROWS:,} rows, which is the limit.")
        for number, line in enumerate(map(str.strip, lines), 1):
            if not line.strip(",") or line.startswith("%"):
                continue
            if in_data:
                quoted = "'" in line or '"' in line or " " in line
                cells = rows[number] = list(map(_unquoted, _CELL.findall(line))) if quoted else line.split(",")
                if len(cells) != len(headings):
                    raise InputError(f"line {number} has {len(cells)} values for {len(headings)} attributes.")
            elif attribute := _ATTRIBUTE.match(line):
                headings.append(_unquoted(attribute[1]))
            in_data = in_data or line.lower().startswith("@data")
        if not rows or len(set(headings)) < len(headings):
            raise InputError("an ARFF file needs distinct @attribute names, a @data line and rows below it.")
        return pd.DataFrame(list(rows.values()), list(rows), headings, dtype=object)


def arff_numbers(cells: pd.Series) -> np.ndarray:
    texts = cells.where(~cells.isin(("?", "", "NA")), "nan")
    try:
        return texts.to_numpy().astype(float)
    except ValueError:
        line = texts.index[pd.to_numeric(texts, errors="coerce").isna() & (texts.str.lower() != "nan")][0]
        raise InputError(
            f"line {line}: {cells.name} is {cells[line]!r}. Give a number, or ? if it is missing."
        ) from None


def write_arff(path: Path, frame: pd.DataFrame) -> Path:
    lines = [f"@RELATION {path.stem}", ""]
    columns = []
    for heading, cells in frame.items():
        numeric = cells.dtype.kind in "fiu"
        nominal = isinstance(cells.dtype, pd.CategoricalDtype)
        kind = "NUMERIC" if numeric else f"{{{', '.join(cells.cat.categories)}}}" if nominal else "STRING"
        lines.append(f"@ATTRIBUTE {_quoted(str(heading))} {kind}")
        columns.append(["?" if cell != cell else repr(cell) if numeric else _quoted(cell) for cell in cells.tolist()])
    return write_text(path, "\n".join([*lines, "", "@DATA", *map(",".join, zip(*columns, strict=True)), ""]))


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) < 2 or cell[0] not in "'\"" or cell[0] != cell[-1]:
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w./-]+", text):
        return text
    text = re.sub(r"(['\\])", r"\\\1", text)
    for letter, character in _ESCAPES.items():
        text = text.replace(character, "\\" + letter)
    return f"'{text}'"
