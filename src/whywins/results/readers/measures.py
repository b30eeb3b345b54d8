"""What the results in a table measure, and the time limit that they were held to."""

from dataclasses import replace

import numpy as np

from whywins.base.errors import InputError
from whywins.base.notices import notice
from whywins.results.readers import headings
from whywins.results.readers.layout import Layout
from whywins.results.readers.options import TableOptions, typed
from whywins.results.readers.roles import Role
from whywins.results.readers.sources import split_names
from whywins.results.table import Measure
from whywins.tabular.sheet import UNFINISHED, heading_key

OVERRUN = 1.01  # a solver that is stopped at the cutoff takes a moment to hand over its answer
_VAGUE_MEASURES = ("value", "performance", "result", "cost")  # may be run times too


def stated_marks(options: TableOptions) -> list[str]:
    """What the user says stands in place of a failed run's result."""
    return [mark.lower() for mark in split_names(options.failed_value) if mark.lower() != "none"]


def _measure_name(layout: Layout, options: TableOptions) -> str:
    columns = layout.roles[Role.MEASURE]
    if layout.roles[Role.ALGORITHM]:
        return columns[0]
    return options.measure or ("runtime" if set(columns) & set(layout.cells.sheet.durations) else "value")


def with_written_cutoff(layout: Layout, options: TableOptions) -> TableOptions:
    """A cell such as `>3600` among run times is a timeout, and also tells the cutoff."""
    sheet = layout.cells.sheet
    columns = layout.roles[Role.MEASURE]
    limits = np.concatenate([sheet.limits(heading) for heading in columns])
    if np.isnan(limits).all():
        return options
    name = _measure_name(layout, options)
    limit = float(np.nanmax(limits))
    line = sheet.lines[np.nanargmax(limits) % len(sheet.lines)]
    is_objective = _is_objective(name)
    if options.maximise or is_objective or layout.roles[Role.TIME] or layout.roles[Role.PROGRESS]:
        raise InputError(
            f"line {line}: >{limit:g} is only a bound on {name}, and no run time. Give the number, or write `failed`."
        )
    if options.cutoff:
        return options
    values = np.concatenate([sheet.numbers(heading, skip=[*UNFINISHED, *stated_marks(options)]) for heading in columns])
    longest = values[np.isfinite(values)].max(initial=0)
    if not 0 < np.nanmin(limits) == limit or longest > OVERRUN * limit:
        raise InputError(
            f"line {line} has >{limit:g}, but the runs do not seem to share that time limit. "
            f"Give the one to hold them to, as in {typed('cutoff', f'{np.nanmin(limits):g}')}."
        )
    notice(f"The table writes >{limit:g} for a run that did not finish, so the cutoff is {limit:g}.")
    return replace(options, cutoff=limit)


def _is_objective(name: str) -> bool:
    return headings.is_quality(name) and heading_key(name) not in _VAGUE_MEASURES


def question_direction(name: str, options: TableOptions) -> None:
    """Say so, if something that is usually maximised is not."""
    chosen = [condition.partition("=")[2] for condition in options.where]
    for text in (name, *chosen):
        if not options.maximise and headings.USUALLY_MAXIMISED.intersection(headings.words_of(text)):
            notice(f"A lower {text} is taken to be better. If a higher one is, import again with --maximise.")


def find_measure(layout: Layout, options: TableOptions) -> Measure:
    roles = layout.roles
    name = _measure_name(layout, options)
    if progress := sorted(roles[Role.PROGRESS], key=headings.is_time):
        if options.time or (options.cutoff and not headings.is_time(progress[-1])):
            raise InputError("--time does not apply to checkpoints, and --cutoff needs their seconds. Leave it out.")
        return Measure(name, options.maximise, time=progress[0])
    time = roles.one(Role.TIME)
    if time and headings.is_time(time) and not headings.is_time(name):  # then the cutoff is on that column
        return Measure(name, options.maximise, time=time)
    is_objective = _is_objective(name)
    if options.cutoff and options.time and (is_objective or options.maximise):
        return Measure(name, options.maximise, time=time)
    if options.cutoff and (options.maximise or (is_objective and not options.measure)):
        raise InputError(
            f"--cutoff is a time limit, and {name} is not plainly a run time. Name the column of times with --time, "
            "or with --measure if it is the result, or leave out --cutoff."
        )
    is_timed = headings.is_time(name) or name in layout.cells.sheet.durations
    is_runtime = options.cutoff is not None or (is_timed and not options.maximise)
    return Measure(name, options.maximise, is_runtime, options.cutoff, time)
