"""The runs in a table whose columns have their roles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, unknown
from whywins.results.curves import Curves
from whywins.results.readers import headings
from whywins.results.readers.cells import numbered
from whywins.results.readers.checkpoints import EFFORTS, curves_of
from whywins.results.readers.layout import Layout
from whywins.results.readers.measures import OVERRUN, stated_marks
from whywins.results.readers.options import TableOptions, typed
from whywins.results.readers.roles import Role
from whywins.results.readers.sources import algorithm_names, loose_spelling, lower_case, split_names
from whywins.results.readers.statuses import Ending
from whywins.results.table import Measure, penalised
from whywins.tabular.numbers import plain_number
from whywins.tabular.sheet import UNFINISHED, Sheet

_LEAST_USUAL_RESULT = 2  # among results that are mostly smaller, -1 may be one more
_USUAL_MARKS = (-1, -99, -999, -9999)  # what scripts write for a run that gave no result


@dataclass(frozen=True, eq=False)
class Runs:
    frame: pd.DataFrame  # as in a results table, and with `written`, the value before any penalty
    blank: pd.DataFrame
    curves: Curves | None
    ended: np.ndarray  # whether a run ends in each row of the sheet


def read_runs(layout: Layout, ids: np.ndarray, measure: Measure, options: TableOptions) -> Runs:
    rows = pd.concat([_rows(layout, name, ids, measure, options) for name in layout.endings], ignore_index=True)
    if options.algorithms and layout.roles[Role.ALGORITHM]:
        rows = _of_algorithms(rows, options)
    _refuse_two_spellings(rows["algorithm"])
    curves = None
    if layout.roles[Role.PROGRESS]:
        rows, curves = _ends_and_curves(rows, layout, measure, options)
    is_blank = rows["value"].isna() & ~rows["failed"]
    runs = rows[~is_blank].reset_index(drop=True)
    if runs.empty:
        raise InputError("the table holds no run. Check the column of results.")
    written = runs["value"].to_numpy()
    runs["value"], runs["failed"] = penalised(written, runs["failed"].to_numpy(), measure)
    runs["run"] = runs.groupby(["instance", "algorithm"]).cumcount()
    runs["written"] = np.where(np.isfinite(written), written, np.nan)
    blank = rows.loc[is_blank, ["instance", "algorithm"]].reset_index(drop=True)
    ended = np.bincount(rows["row"], minlength=len(ids)) > 0
    return Runs(frame=runs.drop(columns="row"), blank=blank, curves=curves, ended=ended)


def _rows(layout: Layout, heading: str, ids: np.ndarray, measure: Measure, options: TableOptions) -> pd.DataFrame:
    """One column of results, with what each row says of its run."""
    sheet = layout.cells.sheet
    roles = layout.roles
    endings = layout.endings[heading]
    values, is_marked = _numbers(sheet, heading, options)
    # A solver stopped at the time limit still has the quality that it had reached.
    keeps_value = (endings == Ending.STOPPED) & np.isfinite(values) & (not measure.is_runtime)
    failed = is_marked | np.isinf(values) | ((endings >= Ending.STOPPED) & ~keeps_value)
    if measure.cutoff:  # tables write the cutoff itself for a run that reached it
        failed |= (values >= measure.cutoff) & (endings == Ending.UNSTATED)
    _refuse_marks(sheet, heading, np.where(failed, np.nan, values), options, is_time=measure.is_runtime)
    algorithms = algorithm_names(sheet, roles[Role.ALGORITHM]) if roles[Role.ALGORITHM] else heading
    rows = pd.DataFrame({"instance": ids, "algorithm": algorithms, "value": values, "failed": failed})
    if time := roles.one(Role.TIME):
        written_times, is_unfinished = _numbers(sheet, time, options)
        times = np.fmin(written_times, sheet.limits(time))
        rows["time"] = times
        rows["failed"] |= np.isnan(values) & (is_unfinished | _is_at_limit(times, options.cutoff))
        _refuse_marks(sheet, time, np.where(failed, np.nan, times), options, is_time=True)
        if options.cutoff and not measure.cutoff:
            rows["failed"] |= (times > OVERRUN * options.cutoff) & ~keeps_value
    return rows.assign(row=np.arange(len(rows)))


def _is_at_limit(times: np.ndarray, cutoff: float | None) -> np.ndarray:
    """Without a stated cutoff, a limit shows as a longest time that several runs share."""
    if cutoff:
        return OVERRUN * times >= cutoff
    longest = times[np.isfinite(times)].max(initial=0)
    is_longest = (OVERRUN * times >= longest) & (times > 0)
    return np.isposinf(times) | (is_longest & (is_longest.sum() > 1))


def _numbers(sheet: Sheet, heading: str, options: TableOptions) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers, and the rows in which a word or a stated number marks a failure instead."""
    marks = stated_marks(options)
    words = [*UNFINISHED, *marks]
    try:
        values = sheet.numbers(heading, skip=words)
    except InputError as error:
        raise InputError(f"{error} If it marks a failed run, give it to --failed-value.") from None
    is_marked = np.isin(values, [float(number) for mark in marks if (number := plain_number(mark, "point"))])
    if np.isnan(values).any():
        is_marked |= np.isnan(values) if "blank" in marks else lower_case(sheet, heading).isin(words).to_numpy()
        is_marked |= ~np.isnan(sheet.limits(heading))
    return np.where(is_marked, np.nan, values), is_marked


def _refuse_marks(sheet: Sheet, heading: str, values: np.ndarray, options: TableOptions, is_time: bool) -> None:
    """A negative time is no time. Nor is a lone -1, far below all else, likely to be the best result."""
    negative = values < 0
    if not negative.any():
        return
    mark = values[negative][0]
    remedy = f"If it marks a timeout or a failure, add {typed('failed-value', f'{mark:.15g}')}."
    place = f"line {sheet.lines[negative.argmax()]}: {heading} is {mark:.15g}"
    if is_time:
        raise InputError(f"{place}, and a time cannot be negative. {remedy}")
    rest = values[values >= 0]
    stands_apart = (
        len(rest) and (values[negative] == mark).all() and rest.min() > 0 and np.median(rest) > _LEAST_USUAL_RESULT
    )
    if mark in _USUAL_MARKS and stands_apart and not options.failed_value:
        raise InputError(f"{place}, and all else is positive. {remedy} If not, add {typed('failed-value', 'none')}.")


def _of_algorithms(rows: pd.DataFrame, options: TableOptions) -> pd.DataFrame:
    known = list(rows["algorithm"].unique())
    wanted = split_names(options.algorithms, known)
    for name in wanted:
        if name not in known:
            raise unknown("algorithm", name, known)
    return rows[rows["algorithm"].isin(wanted)]


def _ends_and_curves(
    rows: pd.DataFrame, layout: Layout, measure: Measure, options: TableOptions
) -> tuple[pd.DataFrame, Curves]:
    sheet = layout.cells.sheet
    row = rows["row"].to_numpy()
    points = rows.assign(curve=numbered(layout.keys.run[row], pd.factorize(rows["algorithm"])[0]))
    for heading in layout.roles[Role.PROGRESS]:
        unit = "seconds" if headings.is_time(heading) else "evaluations"
        if unit in points:
            raise InputError("--progress takes one column of evaluations and one of seconds. Leave one out.")
        effort = sheet.numbers(heading)[row]
        if (wrong := ~(np.isfinite(effort) & (effort >= 0))).any():
            raise InputError(f"line {sheet.lines[row[wrong.argmax()]]} needs a {heading} of 0 or more. Correct it.")
        points[unit] = effort / 1000 if "ms" in headings.words_of(heading) else effort
    efforts = [unit for unit in EFFORTS if unit in points]
    _refuse_restarts(points, efforts[0], sheet)
    ends = points.sort_values(["curve", *efforts], kind="stable").drop_duplicates("curve", keep="last")
    in_time = points[points["seconds"] <= OVERRUN * options.cutoff] if options.cutoff else points
    curves = curves_of(in_time, len(ends), measure.sign)
    best = curves.last(curves.values)
    answered = points["value"].notna().groupby(points["curve"]).any().to_numpy()
    spent = curves.evaluations if "evaluations" in efforts else curves.seconds
    ends = ends.drop(columns=efforts).assign(value=best, time=curves.last(spent))
    ends["failed"] |= answered & np.isnan(best)
    if "seconds" in efforts:
        ends["seconds"] = curves.last(curves.seconds)
    return ends, curves


def _refuse_restarts(points: pd.DataFrame, unit: str, sheet: Sheet) -> None:
    """Runs that share a label would pass for one run with the best of them all."""
    stalled = points.groupby("curve")[unit].diff() == 0
    again = points.duplicated(["curve", unit]) & (~stalled | (unit == "evaluations"))
    again &= ~points.duplicated(["curve", unit, "value"])
    if again.any():
        raise InputError(
            f"line {sheet.lines[points['row'][again].iloc[0]]} gives a second result at one checkpoint of a run. "
            "If these are several runs, number them in a column `run`, or name that column with --run-column."
        )


def _refuse_two_spellings(names: pd.Series) -> None:
    seen: dict[str, str] = {}
    for name in names.unique():
        if (other := seen.setdefault(loose_spelling(name), name)) != name:
            raise InputError(f"{other!r} and {name!r} may be one algorithm or two. Spell them alike, or rename one.")
