"""Numbers as people and spreadsheets spell them, also with an error, a unit or a bound: `12.3 ± 0.4`, `921ms`."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from whywins.base.errors import InputError, unknown

_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_GAPS = "'’ \u00a0\u202f"
_MOST_DECIMALS = 7
MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—")
# Words that stand in for the number of a run that did not finish.
TIMEOUTS = ("timeout", "time out", "timed out", "to", "t/o", "t.o.", "tle", "timelimit", "time limit", "time_limit")
MEMOUTS = ("memout", "mo", "m/o", "oom", "out of memory", "memory limit")
CRASHES = ("crash", "crashed", "error", "fail", "failed", "failure", "segfault", "killed", "abort", "aborted")
FAILURES = (*TIMEOUTS, *MEMOUTS, *CRASHES, "unsolved", "not solved", "unknown", "not_applicable", "other", "dnf")
GROUPING = {"point": f"[,{_GAPS}]", "comma": f"[.{_GAPS}]"}
_COUNT = r"[0-9]+(?:[.,][0-9]+)?"
_DAYS = r"(?:(?P<days>[0-9]+)(?:-| days?,? ))?"  # as Slurm, Python and pandas write them
_CLOCKS = [
    re.compile(rf"{_DAYS}(?P<hours>[0-9]+):(?P<minutes>[0-5][0-9]):(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?)"),
    re.compile(r"(?P<minutes>[0-9]+):(?P<seconds>[0-5][0-9][.,][0-9]+)"),  # as GNU time writes it
    re.compile(rf"(?:(?P<hours>[0-9]+)h ?)?(?P<minutes>[0-9]+)m(?:in)? ?(?P<seconds>{_COUNT}) ?s"),  # as a shell does
    re.compile(r"(?P<hours>[0-9]+)h ?(?P<minutes>[0-9]+)m(?:in)?"),
    re.compile(rf"(?P<minutes>{_COUNT}) ?min(?:ute)?s?"),  # a bare `m` may be metres or millions
    re.compile(rf"(?P<hours>{_COUNT}) ?(?:h|hours?)"),
]
_UNIT_SECONDS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_POWERS = {"%": -2, "ns": -9, "us": -6, "µs": -6, "μs": -6, "ms": -3, "s": 0, "sec": 0, "secs": 0, "seconds": 0}
_WITH_UNIT = re.compile(r"(?P<digits>[+-]?[0-9.,]*[0-9])(?:e(?P<power>[+-]?[0-9]{1,3}))?\s?(?P<unit>\D+)")
_PLUS_MINUS = r"±|\+/?[-−]|\$?\\pm\$?"
_BRACKETED = r"[(\[][-+± ]*[0-9.][-–0-9.,% ]*[)\]]"  # a spread, an interval or a rank
_WITH_SPREAD = re.compile(rf"(.+?)\s*(?:{_BRACKETED}|(?:{_PLUS_MINUS})\s*(?:[0-9.,]\S*(?: \S+)?|(?i:nan)))")
_FEWEST_TIMES_OF_DAY = 4
UNREAD = re.compile(r"\d+:[0-5]\d|<\s*\d*[.,]\d+|\d+[.,]\d+\s*\*")  # 2:30, <0.01, 12.3*
BEYOND = r"^(?:>=?|≥)\s*"  # what stands before the limit that a run did not finish within
SPREAD = f"{_PLUS_MINUS}|{_BRACKETED}"
NOTATION = rf"{SPREAD}|[0-9]:[0-9]|[0-9]\s?[%a-df-zµμ]"  # a column without it is passed over quickly


def _spelling(mark: str, grouping: str) -> str:
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping}{_GAPS}][0-9]{{3}})+)"
    return f"[+−-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"


SPELLINGS = {"point": _spelling(".", ","), "comma": _spelling(",", ".")}
_PATTERNS = {decimal: re.compile(spelling) for decimal, spelling in SPELLINGS.items()}


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _PATTERNS.values())


def is_count(texts: Sequence[str]) -> bool:
    """Whether these count up from 0 or from 1."""
    return any(all(text == str(number) for number, text in enumerate(texts, start)) for start in (0, 1))


def decimals_of(values: np.ndarray) -> int:
    """The fewest decimal places that spell all of these, up to a limit beyond which they count as not rounded."""
    places = (count for count in range(_MOST_DECIMALS) if (values.round(count) == values).all())
    return next(places, _MOST_DECIMALS)


def rounding_error(decimals: int) -> float:
    """The most that rounding moves a number: half a unit of the last place, and a little for binary fractions."""
    return 0.51 * 10.0**-decimals


def decimal_mark(cells: Iterable[str], stated: str | None, separator: str) -> str:
    """Whether a file writes decimals with a point or a comma. `1,234` alone does not tell."""
    if stated is not None:
        if stated not in SPELLINGS:
            raise unknown("decimal mark", stated, SPELLINGS)
        return stated
    votes = dict.fromkeys(SPELLINGS, 0)
    doubtful = {}
    for cell in cells:
        if "," in cell or "." in cell:
            readings = [decimal for decimal, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]
            if len(readings) == 1:
                votes[readings[0]] += 1
            elif readings:
                doubtful["comma" if "," in cell else "point"] = cell
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    usual = "comma" if separator == ";" else "point"
    for mark, cell in doubtful.items():
        if mark != usual:
            raise InputError(
                f"{cell!r} may hold decimals or thousands. Say which mark starts the decimals, "
                "with --decimal point or --decimal comma."
            )
    return usual


def plain_number(text: str, decimal: str) -> str | None:
    """A number in Python's spelling, or None if the text is not one."""
    if not _PATTERNS[decimal].fullmatch(text):
        return None
    return re.sub(GROUPING[decimal], "", text).replace(",", ".").replace("−", "-")


def limit_in(cell: str) -> str | None:
    match = re.match(BEYOND, cell)
    return cell[match.end() :] if match else None


def without_notation(cell: str) -> str:
    """A mean without its spread, a share for a percentage, and seconds for a time. Other text stays as it is.

    The scale goes into an exponent, which reads the same whichever decimal mark the file has.
    """
    if limit := limit_in(cell):
        return f">{without_notation(limit)}"
    if match := _WITH_SPREAD.fullmatch(cell):
        return without_notation(match[1])
    if (match := _WITH_UNIT.fullmatch(cell)) and match["unit"] in _POWERS:
        return f"{match['digits']}e{int(match['power'] or 0) + _POWERS[match['unit']]}"
    for pattern in _CLOCKS:
        if match := pattern.fullmatch(cell):
            counts = {unit: float(count.replace(",", ".")) for unit, count in match.groupdict().items() if count}
            return f"{1e6 * sum(_UNIT_SECONDS[unit] * count for unit, count in counts.items()):.0f}e-6"
    return cell


def is_quantity(cell: str) -> bool:
    """Whether a cell is a number, in any of these notations or in none."""
    return is_number(cell) or is_number(without_notation(cell).removeprefix(">"))


def is_time_of_day(cells: Sequence[str]) -> bool:
    """Whether cells such as `14:00:01` rise down the table within one day. A few durations may happen to."""
    clocks = [cell.zfill(8) for cell in cells if re.fullmatch(r"(0?[1-9]|1[0-9]|2[0-3]):[0-9:.]{5,}", cell)]
    return len(clocks) == len(cells) >= _FEWEST_TIMES_OF_DAY and clocks == sorted(clocks)


def is_duration(cell: str) -> bool:
    return re.search(r"[0-9]:|[0-9]\s?[shmnuµμ]", re.split(SPREAD, cell)[0]) is not None and is_quantity(cell)
