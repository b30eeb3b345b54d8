"""The runs in a long table whose columns have their roles."""

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing
from whywins.results.curves import Curves
from whywins.results.readers import headings
from whywins.results.readers.cells import Cells, numbered
from whywins.results.readers.keys import Keys
from whywins.results.readers.layout import find_measure
from whywins.results.readers.options import Question, TableOptions, listed
from whywins.results.readers.repeats import EFFORTS, curves_of
from whywins.results.readers.roles import Role, Roles
from whywins.results.readers.sources import algorithm_names, loose_spelling, named_algorithms
from whywins.results.readers.statuses import Ending, endings, word_ending
from whywins.results.readers.summaries import lies_below_reference, summary_algorithms, summary_instances
from whywins.results.readers.time_limits import OVERRUN, is_at_limit, require_one_limit
from whywins.results.table import Measure, ResultsTable, penalised
from whywins.tabular.numbers import SPREAD, is_quantity, plain_number
from whywins.tabular.sheet import UNFINISHED, Sheet

LARGEST_RESULT = 1e150  # beyond it, the square of a difference overflows
_LEAST_USUAL_RESULT = 2  # among results that are mostly smaller, -1 may be one more
_USUAL_MARKS = (-1, -99, -999, -9999)  # what scripts write for a run that gave no result
_MOST_MARKS = 8


def read_runs(
    cells: Cells, roles: Roles, keys: Keys, ids: np.ndarray, options: TableOptions
) -> tuple[ResultsTable, np.ndarray, list[str]]:
    """A table without features, whether a run ends in each row of the sheet, and notes for the user.

    Its runs also have `written`, the value before any penalty.
    """
    sheet = cells.sheet
    column = roles[Role.MEASURE][0]
    rows = pd.DataFrame({"instance": ids, "algorithm": algorithm_names(sheet, roles[Role.ALGORITHM])})
    rows["value"], marked = _numbers(sheet, column)
    rows["ending"] = marked | endings(cells, roles[Role.STATUS], listed(options["status"]))
    rows["row"] = np.arange(len(rows))
    lies_below = options["maximise"] is None and lies_below_reference(rows, sheet)
    rows, notes = _without_summaries(rows, sheet, roles, options)
    if sheet.contains(column, SPREAD):
        notes.append("Each cell counts as one run. What follows ± or stands in brackets is not used.")
    if (cutoff := _written_cutoff(sheet, roles, rows["value"].to_numpy(), options)) is not None:
        notes.append(f"The table writes >{cutoff:g} for a run that did not finish, so the cutoff is {cutoff:g}.")
        options = options | {"cutoff": cutoff}
    finished = rows.loc[rows["ending"] <= Ending.FINISHED, "value"].to_numpy()
    measure = find_measure(cells, roles, options, finished, lies_below)
    rows = _with_failures(rows, sheet, next(iter(roles[Role.TIME]), None), measure, options)
    if measure.is_runtime:
        logged = np.fmin(rows["value"], sheet.limits(column)[rows["row"]])
        require_one_limit(rows.assign(value=logged), options["gives_up"])
    curves = None
    if roles[Role.PROGRESS]:
        rows, curves = _ends_and_curves(rows, sheet, roles, keys, measure, options)
    is_blank = rows["value"].isna() & ~rows["failed"]
    runs = rows[~is_blank].reset_index(drop=True)
    if runs.empty:
        raise InputError("the table holds no run. Check the column of results.")
    runs["written"] = runs["value"].where(runs["value"].abs() <= LARGEST_RESULT)
    runs["value"], runs["failed"] = penalised(runs["written"].to_numpy(), runs["failed"].to_numpy(), measure)
    runs["run"] = runs.groupby(["instance", "algorithm"]).cumcount()
    bits = runs.pop("ending")[runs["failed"]].to_numpy()
    if len(bits):
        kinds = [Ending.CRASH, Ending.MEMOUT, Ending.TIMEOUT]
        names = np.select([bits & kind > 0 for kind in kinds], [kind.name.lower() for kind in kinds], "other")
        runs["ending"] = pd.Series(names, runs.index[runs["failed"]])
    blank = rows.loc[is_blank, ["instance", "algorithm"]].reset_index(drop=True)
    index = pd.Index(sorted(runs["instance"].unique()), name="instance")
    table = ResultsTable(
        instances=pd.DataFrame({"name": index, "family": ""}, index),
        features=pd.DataFrame(index=index),
        runs=runs.drop(columns="row"),
        measure=measure,
        algorithms=tuple(runs["algorithm"].unique()),
        curves=curves,
        blank_runs=blank if len(blank) else None,
    )
    return table, np.bincount(rows["row"], minlength=len(ids)) > 0, notes


def _without_summaries(
    rows: pd.DataFrame, sheet: Sheet, roles: Roles, options: TableOptions
) -> tuple[pd.DataFrame, list[str]]:
    """Also without the algorithms that the user has not asked for."""
    known = list(rows["algorithm"].unique())
    wanted = known if roles.is_wide or not options["algorithms"] else named_algorithms(options["algorithms"], known)
    seen: dict[str, str] = {}
    for name in wanted:
        if (other := seen.setdefault(loose_spelling(name), name)) != name:
            raise InputError(f"{other!r} and {name!r} may be one algorithm or two. Spell them alike, or rename one.")
    algorithms = [] if options["algorithms"] else summary_algorithms(rows, roles.is_wide)
    rows = rows[rows["algorithm"].isin(set(wanted) - set(algorithms))]
    instances = summary_instances(rows, sheet.lines)
    notes = [f"Left out, as a summary of the others: {listing(names)}." for names in (algorithms, instances) if names]
    return rows[~rows["instance"].isin(instances)], notes


def _written_cutoff(sheet: Sheet, roles: Roles, values: np.ndarray, options: TableOptions) -> float | None:
    """A cell such as `>3600` among run times is a timeout, and also tells the cutoff."""
    name = roles[Role.MEASURE][0]
    limits = sheet.limits(name)
    if np.isnan(limits).all():
        return None
    limit = float(np.nanmax(limits))
    place = f"line {sheet.lines[np.nanargmax(limits)]} has >{limit:g}"
    if options["maximise"] or headings.is_no_time(name) or roles[Role.TIME] or roles[Role.PROGRESS]:
        raise InputError(f"{place}, which is only a bound on {name}. Give the number, or write `failed`.")
    if options["cutoff"]:
        return None
    if not 0 < np.nanmin(limits) == limit or values[np.isfinite(values)].max(initial=0) > OVERRUN * limit:
        answers = {"to hold them all to that": {"cutoff": float(np.nanmin(limits))}}
        raise Question(f"{place}, but the runs do not seem to share that time limit.", answers)
    return limit


def _with_failures(
    rows: pd.DataFrame, sheet: Sheet, time: str | None, measure: Measure, options: TableOptions
) -> pd.DataFrame:
    row = rows["row"].to_numpy()
    values = rows["value"].to_numpy()
    ending = rows["ending"].to_numpy(copy=True)
    if measure.cutoff:  # tables write the cutoff itself for a run that reached it
        ending[(values > measure.cutoff) | ((values == measure.cutoff) & (ending == 0))] |= Ending.TIMEOUT.value
    # A solver stopped at the time limit still has the quality that it had reached.
    keeps_value = (ending & ~Ending.FINISHED == Ending.TIMEOUT) & np.isfinite(values) & (not measure.is_runtime)
    failed = np.isinf(values) | ((ending > Ending.FINISHED) & ~keeps_value)
    _refuse_marks(np.where(failed, np.nan, values), sheet.lines[row], measure.name, options, measure.is_runtime)
    if time:
        written_times, marked = _numbers(sheet, time)
        times = np.fmin(written_times, sheet.limits(time))[row]
        _refuse_marks(np.where(failed, np.nan, times), sheet.lines[row], time, options, is_time=True)
        is_late = np.isnan(values) & is_at_limit(times, options["cutoff"])
        if options["cutoff"] and not measure.cutoff:
            is_late |= (times > OVERRUN * options["cutoff"]) & ~keeps_value
        by_time = is_late * Ending.TIMEOUT | np.isnan(values) * marked[row]
        return rows.assign(failed=failed | (by_time > 0), time=times, ending=ending | by_time)
    return rows.assign(failed=failed, ending=ending)


def _numbers(sheet: Sheet, heading: str) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers, and how the run ended where a word or a stated number stands in their place."""
    try:
        values = sheet.results(heading)
    except InputError:
        odd = [cell for cell in sheet.coded(heading)[1] if not (is_quantity(cell) or sheet.stands_in_for_number(cell))]
        if not 0 < len(odd) <= _MOST_MARKS or any(map(str.isdigit, "".join(odd))):
            raise
        doubt = f"line {sheet.lines[(sheet.texts(heading) == odd[0]).argmax()]}: {odd[0]!r} is not a number."
        raise Question(doubt, {"if that marks a failed run": {"failed_value": odd}}) from None
    is_marked = np.isin(values, [float(number) for mark in sheet.marks if (number := plain_number(mark, "point"))])
    found = is_marked * Ending.OTHER
    if (is_empty := np.isnan(values)).any():
        codes, levels = sheet.only([heading]).rows(is_empty).coded(heading)
        is_failure = [level.lower() in (*UNFINISHED, *sheet.marks) or "blank" in sheet.marks for level in levels]
        found[is_empty] = np.where(is_failure, [word_ending(level) or Ending.OTHER for level in levels], 0)[codes]
        found[~np.isnan(sheet.limits(heading))] = Ending.TIMEOUT
    return np.where(is_marked, np.nan, values), found


def _refuse_marks(values: np.ndarray, lines: np.ndarray, name: str, options: TableOptions, is_time: bool) -> None:
    """A negative time is no time. Nor is a lone -1, far below all else, likely to be the best result."""
    is_huge = np.isfinite(values) & (np.abs(values) > LARGEST_RESULT)
    odd = is_huge if is_huge.any() else values < 0
    if not odd.any():
        return
    mark = str(values[odd][0]).removesuffix(".0")
    place = f"line {lines[odd.argmax()]}: {name} is {mark}"
    is_alone = (values[odd] == values[odd][0]).all()
    answers = {"if that marks a failed run": {"failed_value": [mark]}}
    if is_huge.any():
        doubt = f"{place}, and results beyond {LARGEST_RESULT:g} are too large to compare. Rescale them."
        raise Question(doubt, answers) if is_alone else InputError(doubt)
    if is_time:
        raise Question(f"{place}, and a time cannot be negative.", answers)
    rest = values[values >= 0]
    stands_apart = is_alone and len(rest) and rest.min() > 0 and np.median(rest) > _LEAST_USUAL_RESULT
    if stands_apart and float(mark) in _USUAL_MARKS and not options["failed_value"]:
        raise Question(f"{place}, and all else is positive.", answers | {"if not": {"failed_value": ["none"]}})


def _ends_and_curves(
    rows: pd.DataFrame, sheet: Sheet, roles: Roles, keys: Keys, measure: Measure, options: TableOptions
) -> tuple[pd.DataFrame, Curves]:
    row = rows["row"].to_numpy()
    points = rows.assign(curve=numbered(keys.run[row]))
    for heading in roles[Role.PROGRESS]:
        unit = "seconds" if headings.hints_at_time(heading) else "evaluations"
        if unit in points:
            raise InputError("--progress takes one column of evaluations and one of seconds. Leave one out.")
        effort = sheet.numbers(heading)[row]
        if (wrong := ~(np.isfinite(effort) & (effort >= 0))).any():
            raise InputError(f"line {sheet.lines[row[wrong.argmax()]]} needs a {heading} of 0 or more. Correct it.")
        points[unit] = effort / 1000 if "ms" in headings.words_of(heading) else effort
    efforts = [unit for unit in EFFORTS if unit in points]
    _refuse_restarts(points, efforts[0], sheet)
    ends = points.sort_values(["curve", *efforts], kind="stable").drop_duplicates("curve", keep="last")
    in_time = points[points["seconds"] <= OVERRUN * options["cutoff"]] if options["cutoff"] else points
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
