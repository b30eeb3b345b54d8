"""Several rows for one instance and algorithm: repeated runs, checkpoints, or something that must be settled."""

from dataclasses import dataclass

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.results.readers import headings
from whywins.results.readers.cells import BLANK, Cells, departures, first_rows, has_repeats, numbered
from whywins.results.readers.keys import Keys
from whywins.results.readers.options import TableOptions, typed
from whywins.results.readers.roles import Role, Roles
from whywins.tabular.sheet import UNFINISHED

_STEPS_BEYOND_CHANCE = 8  # repeated runs line up like a curve at each step with a chance of a half
_MOST_STALLED = 0.25  # of the steps, for a column to be a run's progress


def is_setting(cells: Cells, heading: str, keys: Keys) -> bool:
    """Whether the rows of an instance and algorithm go through values that someone chose."""
    if not has_repeats(keys.pair):
        return False
    if not has_repeats(keys.run):
        is_measured = cells.is_numeric(heading) and headings.is_trace(heading) and not headings.is_size(heading)
        if is_measured and not headings.is_effort(heading):
            return False
        return cells.is_designed(heading, keys.pair, keys.algorithm)
    return cells.is_designed(heading, keys.run, keys.algorithm) or cells.is_shared(heading, keys.run, keys.instance)


@dataclass(frozen=True)
class Steps:
    """How the results change from row to row of a run, in the order of some effort."""

    count: int
    better: int
    worse: int
    stalled: int  # the effort stays the same
    in_file_order: bool


def _steps(cells: Cells, heading: str, roles: Roles, keys: Keys, maximise: bool) -> Steps:
    effort = cells.sheet.numbers(heading, skip=UNFINISHED)
    order = np.lexsort((effort, keys.run))
    same_run = np.diff(keys.run[order]) == 0
    values = np.array([cells.sheet.numbers(name, skip=UNFINISHED)[order] for name in roles[Role.MEASURE]])
    with np.errstate(invalid="ignore"):
        changes = np.diff(-values if maximise else values)[:, same_run]
        stalled = ~(np.diff(effort[order])[same_run] > 0)
    return Steps(
        count=int(same_run.sum()),
        better=int((changes < 0).sum()),
        worse=int((changes > 0).sum()),
        stalled=int(stalled.sum()),
        in_file_order=bool((np.diff(order)[same_run] > 0).all()),
    )


def find_progress(cells: Cells, roles: Roles, keys: Keys, options: TableOptions) -> list[str]:
    """The columns of evaluations and of seconds, if the rows of a run are its checkpoints."""
    if not has_repeats(keys.run):
        return []
    efforts = [name for name in roles.free if headings.is_effort(name) and cells.is_numeric(name)]
    efforts.sort(key=headings.is_time)
    found = roles[Role.PROGRESS]
    if not found and not all(map(headings.is_time, roles[Role.MEASURE])):
        found = next(([name] for name in efforts if _is_progress(cells, name, roles, keys, options)), [])
    if len(found) == 1:
        others = [name for name in efforts if headings.is_time(name) != headings.is_time(found[0])]
        found += [name for name in others if _rises_with(cells, name, found[0], keys)][:1]
    return found


def _is_progress(cells: Cells, heading: str, roles: Roles, keys: Keys, options: TableOptions) -> bool:
    steps = _steps(cells, heading, roles, keys, options.maximise)
    if steps.stalled > _MOST_STALLED * steps.count or _hidden_settings(cells, roles, keys, heading):
        return False
    is_deliberate = keys.is_labelled.all() or is_setting(cells, heading, keys)
    evidence = steps.better + (steps.count if steps.in_file_order else 0)
    if steps.better and not steps.worse and (is_deliberate or evidence >= _STEPS_BEYOND_CHANCE):
        return True
    only_rises = steps.worse and not steps.better and not options.maximise
    is_log = steps.in_file_order and steps.count >= _STEPS_BEYOND_CHANCE
    if not is_log and not (is_deliberate and only_rises):
        return False
    progress = typed("progress", heading)
    if only_rises:
        progress = f"{progress} with `--maximise`"
    raise InputError(
        f"the rows of a run look like checkpoints along {heading}, but the result does not keep improving. If they "
        f"are, add {progress}. If they are separate runs, add {typed('run-column', heading)}."
    )


def _hidden_settings(cells: Cells, roles: Roles, keys: Keys, effort: str) -> bool:
    """Whether a setting such as a budget tells the rows apart, so that the effort merely follows it."""
    others = [name for name in roles.free if name != effort and not headings.is_trace(name)]
    return any(is_setting(cells, name, keys) for name in others)


def _rises_with(cells: Cells, heading: str, effort: str, keys: Keys) -> bool:
    values = cells.sheet.numbers(heading, skip=UNFINISHED)
    order = np.lexsort((values, cells.sheet.numbers(effort), keys.run))
    steps = np.diff(values[order])[np.diff(keys.run[order]) == 0]
    return bool((steps >= 0).all() and steps.any())


def check_repeats(cells: Cells, roles: Roles, keys: Keys) -> None:
    """Refuse to average rows that may be different things."""
    if not has_repeats(keys.pair):
        return
    differing = [name for name in roles.free if _differs(cells, name, keys)]
    settings = [name for name in differing if is_setting(cells, name, keys)]
    points = keys.run
    if progress := roles[Role.PROGRESS]:
        points = numbered(keys.run, *map(cells.codes, progress))
        # Such as a temperature, which has one value at each checkpoint
        settings = [name for name in settings if not _follows(cells, name, keys, points)]
    unexplained = [
        name for name in differing if departures(cells.codes(name), points).any() and not _is_plain(cells, name)
    ]
    if doubtful := sorted(settings, key=lambda name: _doubt_order(cells, name)) or unexplained:
        raise _unsettled(cells, roles, keys, doubtful)
    again = (first_rows(points)[points] != np.arange(len(points))) & keys.is_labelled
    if again.any() and not progress:
        raise _repeated_run(cells, roles, int(again.argmax()))


def _doubt_order(cells: Cells, heading: str) -> tuple[bool, bool, int]:
    return headings.is_trace(heading), cells.is_numeric(heading), len(cells.levels(heading))


def _follows(cells: Cells, heading: str, keys: Keys, points: np.ndarray) -> bool:
    changes_in_runs = departures(cells.codes(heading), keys.run).any()
    return bool(changes_in_runs and cells.is_numeric(heading) and not departures(cells.codes(heading), points).any())


def _differs(cells: Cells, heading: str, keys: Keys) -> bool:
    return bool(departures(cells.codes(heading), keys.pair).any()) and not is_written_once(cells, heading, keys)


def is_written_once(cells: Cells, heading: str, keys: Keys) -> bool:
    """Whether only the first row of each instance is filled, as when cells were merged."""
    filled = cells.codes(heading) != BLANK
    on_first_rows = filled[first_rows(keys.instance)]
    return bool(on_first_rows.sum() == filled.sum() and on_first_rows.mean() > 0.5 and cells.codes(heading).max() > 0)


def _is_plain(cells: Cells, heading: str) -> bool:
    if headings.is_label(heading) or headings.is_verdict(heading):
        return True
    return headings.is_trace(heading) and (cells.is_numeric(heading) or BLANK in cells.codes(heading))


def _unsettled(cells: Cells, roles: Roles, keys: Keys, doubtful: list[str]) -> InputError:
    heading = doubtful[0]
    levels = cells.levels(heading)
    row = departures(cells.codes(heading), keys.pair).argmax()
    lines = cells.sheet.lines[[first_rows(keys.pair)[keys.pair[row]], row]]
    algorithm = typed("algorithm-column", *roles[Role.ALGORITHM], heading)
    remedies = [f"to keep one value, add {typed('where', f'{heading}={levels[0]}')}"]
    if roles[Role.ALGORITHM]:
        remedies.append(f"to make each an algorithm, {algorithm}")
    elif not cells.is_numeric(heading):
        remedies.append(f"if it names the algorithm, {algorithm} with {typed('measure', roles[Role.MEASURE][0])}")
    remedies.append(f"to make each an instance, {typed('instance-column', *roles[Role.IDENTIFIER], heading)}")
    is_count = cells.is_numeric(heading) and BLANK not in cells.codes(heading)
    if is_count and not roles[Role.PROGRESS] and not headings.is_time(roles[Role.MEASURE][0]):
        remedies.append(f"if it is the effort at a checkpoint, {typed('progress', heading)}")
    remedies.append(f"if the rows are repeated runs, {typed('run-column', *doubtful)}")
    also = f" So do they in {listing(doubtful[1:])}." if doubtful[1:] else ""
    return InputError(
        f"rows of one instance{' and algorithm' if roles[Role.ALGORITHM] else ''}, such as lines {lines[0]} and "
        f"{lines[1]}, differ in {heading} ({listing([level or 'blank' for level in levels], 5)}), so their mean may "
        f"mean nothing.{also} Say what it is: {'; '.join(remedies)}."
    )


def _repeated_run(cells: Cells, roles: Roles, row: int) -> InputError:
    def named(role: Role) -> str:
        return "/".join(cells.sheet.texts(heading)[row] for heading in roles[role])

    owner = f" of {named(Role.ALGORITHM)}" if roles[Role.ALGORITHM] else ""
    efforts = [name for name in roles.free + roles[Role.TIME] if headings.is_effort(name) and cells.is_numeric(name)]
    checkpoints = f" If the rows are checkpoints, add {typed('progress', efforts[0])}." if efforts else ""
    return InputError(
        f"line {cells.sheet.lines[row]} repeats {'/'.join(roles[Role.RUN])} {named(Role.RUN)}{owner} on "
        f"{named(Role.IDENTIFIER)}. Remove one of the two rows, or count both with "
        f"{typed('ignore', *roles[Role.RUN])}.{checkpoints}"
    )
