"""Columns of `mean ± sd` or of `h:mm:ss`, made into plain numbers before any column is given its role."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from whywins.base.errors import InputError
from whywins.base.notices import notice
from whywins.results.readers import headings
from whywins.tabular.notations import is_hours_or_minutes, is_quantity, limit_in, mean_in, seconds_in
from whywins.tabular.numbers import FAILURES, MISSING
from whywins.tabular.sheet import SAMPLE_ROWS, Sheet

_HINTS = r"±|\+/?[-−]|\\pm|[0-9]:[0-9]|[0-9]m ?[0-9]"  # a column with none of these is passed over quickly
_FEWEST_TIMES_OF_DAY = 4  # fewer durations may well happen to rise
_HOUR = 3600


def respelled(sheet: Sheet) -> Sheet:
    columns = {}
    with_spreads = []
    clocked = []
    for heading in sheet.columns:
        if not sheet.contains(heading, _HINTS, SAMPLE_ROWS) or headings.headed(
            [heading], headings.INSTANCE + headings.REMARK
        ):
            continue
        filled = [level for level in sheet.coded(heading)[1] if level.lower() not in MISSING + FAILURES]
        _refuse_hours_or_minutes(heading, filled)
        if not all(map(is_quantity, filled)):
            continue
        if any(map(mean_in, filled)):
            columns[heading] = _rewritten(sheet, heading, lambda cell: mean_in(cell) or cell)
            with_spreads.append(heading)
        elif _are_durations(heading, filled):
            columns[heading] = _rewritten(sheet, heading, _in_seconds)
            clocked.append(heading)
    if with_spreads:
        notice(f"In {', '.join(with_spreads)}, each mean counts as one run, and the spread beside it is not used.")
    return replace(sheet, columns=sheet.columns | columns, durations=tuple(clocked)) if columns else sheet


def _refuse_hours_or_minutes(heading: str, filled: list[str]) -> None:
    doubtful = next(filter(is_hours_or_minutes, filled), None)
    if doubtful and headings.is_time(heading) and not headings.is_moment(heading):
        raise InputError(
            f"column {heading!r}: {doubtful!r} may be hours or minutes. Write it as h:mm:ss, or in seconds."
        )


def _are_durations(heading: str, filled: list[str]) -> bool:
    """Times of day are not. They are headed so, or they rise down the table within one day."""
    seconds = np.array([seconds_in(limit_in(cell) or cell) for cell in filled], float)
    if np.isnan(seconds).any() or headings.is_moment(heading):
        return False
    keeps_rising = len(seconds) >= _FEWEST_TIMES_OF_DAY and (np.diff(seconds) > 0).all()
    return not (keeps_rising and seconds[0] >= _HOUR and seconds[-1] < 24 * _HOUR)


def _in_seconds(cell: str) -> str:
    """With an exponent, which reads the same whichever decimal mark the file has."""
    limit = limit_in(cell)
    seconds = seconds_in(limit or cell)
    if seconds is None:
        return cell
    return f"{'>' if limit else ''}{round(seconds * 1e6)}e-6"


def _rewritten(sheet: Sheet, heading: str, rewrite: Callable[[str], str]) -> pa.ChunkedArray:
    codes, levels = sheet.coded(heading)
    return pa.chunked_array([list(map(rewrite, levels))]).take(codes)
