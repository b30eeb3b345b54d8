"""Known optima from a table, matched to instances by name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from whywins.base.errors import InputError, listing, located
from whywins.base.files import FilePath
from whywins.base.reading import decode, is_archive, open_zip, read_bytes, read_member
from whywins.binpacking.instance import Instance
from whywins.tabular.sheet import Sheet
from whywins.tabular.sheet_files import read_sheet, text_sheet

_OPTIMUM = ("optimum", "optimal", "opt", "optimalbins", "optima")
_LOWER = ("lower", "lowerbound", "lb", "bestlb")
_UPPER = ("upper", "upperbound", "ub", "bestub")
# The first line of a table without a header: a name, and an optimum or two bounds.
_ROW_OF_DATA = re.compile(r"[^\s,;]+(?P<separator>[\t,; ])[0-9]+(?P<upper>(?P=separator)[0-9]+)?\s*")
_BPPLIB_PREFIXES = {
    "binpack": "Falkenauer",
    "sch_wae1": "Schwerin1",
    "sch_wae2": "Schwerin2",
    "wae_gau": "Waescher",
    "hard28": "Hard28",
}


def read_optima(path: FilePath, instances: Sequence[Instance]) -> list[tuple[Instance, int]]:
    """A table of name and optimum, or of name, lower and upper bound, which count only where they are equal."""
    with located(path):
        stated = _stated_optima(_sheet(read_bytes(path)))
        names = {instance.key: _key(instance.name) for instance in instances}
        owners = Counter(names.values())  # a copy of an instance is no second owner of its name
        matched = []
        for instance, bpplib_name in zip(instances, _bpplib_names(instances), strict=True):
            name = bpplib_name if bpplib_name in stated else _key(instance.name)
            if name not in stated:
                continue
            if len(stated[name]) > 1 or owners[name] > 1:
                raise InputError(f"{instance.name} names several instances or optima. Make the names distinct.")
            (optimum,) = stated[name]
            matched.append((instance, optimum))
        if not matched:
            raise InputError(f"it names none of the instances, such as {instances[0].name}. Check its names.")
        return matched


def _sheet(data: bytes) -> Sheet:
    """BPPLIB's bounds come as the one file of a zip, without a header."""
    if is_archive(data):
        archive = open_zip(data)
        data = b"".join(read_member(archive, member) for member in archive.infolist()[:1])
    if not data.startswith((b"PK", b"PAR1")):
        text = decode(data).lstrip()
        if row := _ROW_OF_DATA.fullmatch(text.partition("\n")[0]):
            headings = ["name", "lower", "upper"] if row["upper"] else ["name", "optimum"]
            return text_sheet(row["separator"].join(headings) + "\n" + text)
    return read_sheet(data)


def _stated_optima(sheet: Sheet) -> dict[str, set[int]]:
    """Every optimum that is stated under each name."""
    name_column = next(iter(sheet.headed(["name", "instance"]) or sheet.columns))
    stated = defaultdict(set)
    for name, optimum in zip(sheet.texts(name_column), _optima(sheet), strict=True):
        if np.isnan(optimum):
            continue
        if not float(optimum).is_integer():
            raise InputError(f"the optimum of {name} is {optimum:g}. Give a whole number of bins.")
        stated[_key(name)].add(int(optimum))
    return stated


def _optima(sheet: Sheet) -> np.ndarray:
    if headed := sheet.headed(_OPTIMUM):
        return sheet.numbers(headed[0])
    if sheet.headed(_LOWER) and sheet.headed(_UPPER):
        lower = sheet.numbers(sheet.headed(_LOWER)[0])
        upper = sheet.numbers(sheet.headed(_UPPER)[0])
        return np.where(lower == upper, lower, np.nan)
    raise InputError(
        f"no column is headed `optimum`, among {listing(sheet.columns)}. A best known count is not an optimum."
    )


def _key(name: str) -> str:
    return re.sub(r"\s+|\.(bpp|txt)$", "", unicodedata.normalize("NFC", name).casefold())


def _bpplib_names(instances: Sequence[Instance]) -> list[str]:
    """BPPLIB puts the set before the name, and a letter after a name that a file repeats."""
    copies = Counter((instance.family, instance.name) for instance in instances)
    seen: Counter[tuple[str, str]] = Counter()
    names = []
    for instance in instances:
        place = (instance.family, instance.name)
        letter = chr(ord("a") + seen[place]) if copies[place] > 1 else ""
        names.append(_key(f"{_bpplib_prefix(instance.family)}_{instance.name}{letter}"))
        seen[place] += 1
    return names


def _bpplib_prefix(family: str) -> str:
    return next((prefix for stem, prefix in _BPPLIB_PREFIXES.items() if family.lower().startswith(stem)), "")
