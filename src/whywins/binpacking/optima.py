"""Known optima from a table, matched to instances by name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from whywins.base.archive import is_workbook, open_zip, read_member
from whywins.base.errors import InputError, listing, located
from whywins.base.files import FilePath, decode, read_bytes
from whywins.binpacking.instance import Instance
from whywins.tabular.sheet import Sheet
from whywins.tabular.sheet_files import read_sheet, text_sheet

_OPTIMUM = ("optimum", "optimal", "opt", "optimalbins", "optima")
_BOUNDS = (("lower", "lowerbound", "lb", "bestlb"), ("upper", "upperbound", "ub", "bestub"))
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
        sheet = _sheet(read_bytes(path))
        stated: dict[str, set[float]] = {}
        for name, optimum in zip(
            sheet.texts(next(iter(sheet.headed(["name", "instance"]) or sheet.columns))), _optima(sheet), strict=True
        ):
            if not np.isnan(optimum):
                if not float(optimum).is_integer():
                    raise InputError(f"the optimum of {name} is {optimum:g}. Give a whole number of bins.")
                stated.setdefault(_key(name), set()).add(optimum)
        names = list(zip(_bpplib_names(instances), (_key(instance.name) for instance in instances), strict=True))
        owners = Counter(name for _, name in {i.key: pair for i, pair in zip(instances, names, strict=True)}.values())
        matched = []
        for instance, (full_name, name) in zip(instances, names, strict=True):
            if values := stated.get(full_name) or stated.get(name):
                if len(values) > 1 or (full_name not in stated and owners[name] > 1):
                    raise InputError(f"{instance.name} names several instances or optima. Make the names distinct.")
                matched.append((instance, int(next(iter(values)))))
        if not matched:
            raise InputError(f"it names none of the instances, such as {instances[0].name}. Check its names.")
        return matched


def _sheet(data: bytes) -> Sheet:
    if data.startswith(b"PK") and not is_workbook(data):
        archive = open_zip(data)
        data = b"".join(read_member(archive, member) for member in archive.infolist()[:1])
    if not data.startswith((b"PK", b"PAR1")):
        text = decode(data).lstrip()
        if headless := re.match(r"[^\s,;]+([\t,; ])[0-9]+(\1[0-9]+)?\s*\n", text[:500] + "\n"):
            return text_sheet(
                headless[1].join(["name", "lower", "upper"] if headless[2] else ["name", "optimum"]) + "\n" + text
            )
    return read_sheet(data)


def _optima(sheet: Sheet) -> np.ndarray:
    if headed := sheet.headed(_OPTIMUM):
        return sheet.numbers(headed[0])
    if all(bounds := [sheet.headed(keys) for keys in _BOUNDS]):
        lower, upper = (sheet.numbers(headings[0]) for headings in bounds)
        return np.where(lower == upper, lower, np.nan)
    raise InputError(
        f"no column is headed `optimum`, among {listing(sheet.columns)}. A best known count is not an optimum."
    )


def _key(name: str) -> str:
    return re.sub(r"\s+|\.(bpp|txt)$", "", unicodedata.normalize("NFC", name).casefold())


def _bpplib_names(instances: Sequence[Instance]) -> list[str]:
    """BPPLIB puts the set before the name, and a letter after a name that a file repeats."""
    copies = Counter((i.family, i.name) for i in instances)
    seen = Counter[tuple[str, str]]()
    names = []
    for instance in instances:
        own = instance.family, instance.name
        prefix = next(
            (prefix for stem, prefix in _BPPLIB_PREFIXES.items() if instance.family.lower().startswith(stem)), ""
        )
        names.append(_key(f"{prefix}_{instance.name}{chr(ord('a') + seen[own]) if copies[own] > 1 else ''}"))
        seen[own] += 1
    return names
