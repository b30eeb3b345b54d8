"""Results that are written as more than a number: `12.3 ± 0.4`, `1:02:03` and `>3600`."""

import re

from whywins.tabular.numbers import SPELLINGS, is_number

_NUMBER = "|".join(SPELLINGS.values())
_SECONDS = r"[0-9]+(?:[.,][0-9]+)?"
_DAYS = r"(?:(?P<days>[0-9]+)(?:-| days?,? ))?"  # as Slurm, Python and pandas write them
_DURATIONS = [
    re.compile(rf"{_DAYS}(?P<hours>[0-9]+):(?P<minutes>[0-5][0-9]):(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?)"),
    re.compile(r"(?P<minutes>[0-9]+):(?P<seconds>[0-5][0-9][.,][0-9]+)"),  # as GNU time writes it
    re.compile(rf"(?:(?P<hours>[0-9]+)h ?)?(?P<minutes>[0-9]+)m ?(?P<seconds>{_SECONDS})s"),  # as a shell does
]
_UNIT_SECONDS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_HOURS_OR_MINUTES = re.compile(r"[0-9]+:[0-5][0-9]")
_WITH_SPREAD = re.compile(rf"({_NUMBER})\s*(?:±|\+/?[-−]|\$?\\pm\$?)\s*(?:{_NUMBER}|(?i:nan))")
BEYOND = r"^(?:>=?|≥)\s*"  # what stands before the limit that a run did not finish within


def mean_in(cell: str) -> str | None:
    match = _WITH_SPREAD.fullmatch(cell)
    return match[1] if match else None


def limit_in(cell: str) -> str | None:
    match = re.match(BEYOND, cell)
    return cell[match.end() :] if match else None


def seconds_in(cell: str) -> float | None:
    for pattern in _DURATIONS:
        if match := pattern.fullmatch(cell):
            counts = {unit: float(count.replace(",", ".")) for unit, count in match.groupdict().items() if count}
            return sum(_UNIT_SECONDS[unit] * count for unit, count in counts.items())
    return None


def is_hours_or_minutes(cell: str) -> bool:
    """`2:30` may be either."""
    return _HOURS_OR_MINUTES.fullmatch(cell) is not None


def is_quantity(cell: str) -> bool:
    """Whether a cell is a number, in any of these notations or in none."""
    text = limit_in(cell) or cell
    return is_number(text) or mean_in(text) is not None or seconds_in(text) is not None
