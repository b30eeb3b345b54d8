"""Several rows for one instance and algorithm: repeated runs, checkpoints, or something that must be settled."""

import numpy as np
import pandas as pd

from whywins.base.errors import listing
from whywins.results.curves import Curves
from whywins.results.readers import headings
from whywins.results.readers.cells import BLANK, Cells, departures, first_rows, has_repeats, numbered
from whywins.results.readers.keys import Keys
from whywins.results.readers.options import Answer, Question, TableOptions
from whywins.results.readers.roles import Role, Roles
from whywins.tabular.headers import heading_key

_STEPS_BEYOND_CHANCE = 8  # repeated runs line up like a curve at each step with a chance of a half
_MOST_STALLED = 0.25  # of the steps, for a column to be a run's progress
EFFORTS = ("evaluations", "seconds")


def is_setting(cells: Cells, heading: str, keys: Keys) -> bool:
    """Whether the rows of an instance and algorithm go through values that someone chose."""
    is_measured = cells.is_numeric(heading) and headings.hints_at_trace(heading) and not headings.is_size(heading)
    if not has_repeats(keys.pair) or (is_measured and not headings.hints_at_effort(heading)):
        return False
    among = keys.algorithm if keys.instance.any() else keys.instance  # on a lone instance, the algorithms must agree
    return cells.is_designed(heading, keys.run if has_repeats(keys.run) else keys.pair, among)


def find_progress(cells: Cells, roles: Roles, keys: Keys, options: TableOptions) -> list[str]:
    """The columns of evaluations and of seconds, if the rows of a run are its checkpoints."""
    if not has_repeats(keys.run):
        return []
    efforts = [name for name in roles.free if headings.hints_at_effort(name) and cells.is_numeric(name)]
    efforts.sort(key=headings.hints_at_time)
    found = roles[Role.PROGRESS]
    if not found and not headings.hints_at_time(roles[Role.MEASURE][0]):
        found = next(([name] for name in efforts if _is_progress(cells, name, roles, keys, options)), [])
    if len(found) == 1:
        others = [name for name in efforts if _is_effort(name) and headings.is_time(name) != headings.is_time(found[0])]
        found += [name for name in others if _rises(_steps(cells, name, found[0], keys)[0])][:1]
    return found


def _is_effort(heading: str) -> bool:
    return headings.is_time(heading) or heading_key(heading) in headings.EFFORT


def _steps(cells: Cells, heading: str, effort: str, keys: Keys) -> tuple[np.ndarray, np.ndarray, bool]:
    """From row to row of each run, in the order of `effort`: the changes of both, and whether that is file order."""
    values, spent = map(cells.sheet.results, (heading, effort))
    order = np.lexsort((spent, keys.run))
    same_run = np.diff(keys.run[order]) == 0
    with np.errstate(invalid="ignore"):
        return np.diff(values[order])[same_run], np.diff(spent[order])[same_run], (np.diff(order)[same_run] > 0).all()


def _rises(changes: np.ndarray) -> bool:
    return bool((changes > 0).any() and not (changes < 0).any())


def _is_progress(cells: Cells, heading: str, roles: Roles, keys: Keys, options: TableOptions) -> bool:
    measure = roles[Role.MEASURE][0]
    changes, spent, in_file_order = _steps(cells, measure, heading, keys)
    others = [name for name in roles.free if name != heading and not headings.hints_at_trace(name)]
    # Where a setting such as a budget tells the rows apart, the effort merely follows it.
    if (~(spent > 0)).mean() > _MOST_STALLED or any(is_setting(cells, name, keys) for name in others):
        return False
    evidence = np.count_nonzero(changes) + in_file_order * len(changes)
    is_deliberate = keys.is_labelled.all() or is_setting(cells, heading, keys) or evidence >= _STEPS_BEYOND_CHANCE
    is_curve = is_deliberate and (_rises(changes) or _rises(-changes))
    maximise = heading_key(measure) in headings.HIGHER if options["maximise"] is None else options["maximise"]
    if is_curve and _rises(changes) == maximise and _is_effort(heading):
        return True
    if not is_curve and not (in_file_order and len(changes) >= _STEPS_BEYOND_CHANCE):
        return False
    direction = {"maximise": True} if _rises(changes) and options["maximise"] is None else {}
    raise Question(
        f"the rows of a run may be checkpoints along {heading}.",
        {"if so": {"progress": [heading]} | direction, "if they are separate runs": {"run_column": [heading]}},
    )


def check_repeats(cells: Cells, roles: Roles, keys: Keys) -> None:
    """Refuse to average rows that may be different things."""
    if not has_repeats(keys.pair):
        return
    differing = [name for name in roles.free if departures(cells.codes(name), keys.pair).any()]
    differing = [name for name in differing if not is_written_once(cells, name, keys)]
    settings = [name for name in differing if is_setting(cells, name, keys)]
    points = keys.run
    if progress := roles[Role.PROGRESS]:
        points = numbered(keys.run, *map(cells.codes, progress))
        # A column such as a temperature changes from one checkpoint to the next.
        settings = [
            name for name in settings if cells.is_constant(name, keys.run) or not cells.is_constant(name, points)
        ]
    settings.sort(key=lambda name: (headings.hints_at_trace(name), cells.is_numeric(name), len(cells.levels(name))))
    unexplained = [name for name in differing if departures(cells.codes(name), points).any()]
    measured = [name for name in unexplained if cells.is_numeric(name) or BLANK in cells.codes(name)]
    plain = [*filter(headings.hints_at_verdict, unexplained), *filter(headings.hints_at_trace, measured)]
    if doubtful := settings or [name for name in unexplained if name not in plain]:
        raise _unsettled(cells, roles, keys, doubtful)
    again = (first_rows(points)[points] != np.arange(len(points))) & keys.is_labelled
    if again.any() and not progress:
        row = again.argmax()
        labels = roles[Role.RUN] + roles[Role.ALGORITHM] + roles[Role.IDENTIFIER]
        run = ", ".join(f"{heading} {cells.sheet.texts(heading)[row]}" for heading in labels)
        raise Question(
            f"line {cells.sheet.lines[row]} repeats {run}. Remove one of the two rows, or name their --progress.",
            {"to count both": {"ignore": roles[Role.RUN]}},
        )


def is_written_once(cells: Cells, heading: str, keys: Keys) -> bool:
    """Whether only the first row of each instance is filled, as when cells were merged."""
    filled = cells.codes(heading) != BLANK
    on_first_rows = filled[first_rows(keys.instance)]
    return bool(on_first_rows.sum() == filled.sum() and on_first_rows.mean() > 0.5 and cells.codes(heading).max() > 0)


def _unsettled(cells: Cells, roles: Roles, keys: Keys, doubtful: list[str]) -> Question:
    heading = doubtful[0]
    levels = cells.levels(heading)
    row = departures(cells.codes(heading), keys.pair).argmax()
    lines = cells.sheet.lines[[first_rows(keys.pair)[keys.pair[row]], row]]
    answers: dict[str, Answer] = {
        "to make each an algorithm": {"algorithm_column": [*roles[Role.ALGORITHM], heading]},
        "to make each an instance": {"instance_column": [*roles[Role.IDENTIFIER], heading]},
        "to keep one": {"where": [f"{heading}={levels[0]}"]},
        "if they are repeated runs": {"run_column": doubtful},
    }
    if roles.is_wide or headings.is_size(heading):
        del answers["to make each an algorithm"]
    if headings.is_metric(heading):  # unlike things are never averaged
        answers = {"to keep one": answers["to keep one"]}
    elif not is_setting(cells, heading, keys) and (cells.is_numeric(heading) or not has_repeats(cells.keys([heading]))):
        answers = {"if they are repeated runs": answers.pop("if they are repeated runs")} | answers
    shown = listing([level or "blank" for level in levels], 4)
    return Question(f"lines {lines[0]} and {lines[1]}, of one instance, differ in {heading} ({shown}).", answers)


def curves_of(points: pd.DataFrame, count: int, sign: int) -> Curves:
    """The curves numbered from 0 to `count`, given points with `curve`, `value` and one or both EFFORTS.

    A point stays if it improves on those before it, or ends its run.
    """
    points = points[np.isfinite(points["value"])]
    points = points.sort_values(["curve", *(effort for effort in EFFORTS if effort in points)], kind="stable")
    numbers = points["curve"].to_numpy()
    best = (points["value"] * sign).groupby(numbers).cummin().to_numpy()
    is_first = np.diff(numbers, prepend=-1) != 0
    is_last = np.diff(numbers, append=count) != 0
    kept = is_first | is_last | (np.diff(best, prepend=np.inf) < 0)
    efforts = points.reindex(columns=EFFORTS)[kept]
    return Curves(
        starts=np.searchsorted(numbers[kept], np.arange(count + 1)),
        evaluations=efforts["evaluations"].to_numpy(float),
        seconds=efforts["seconds"].to_numpy(float),
        values=best[kept] * sign,
    )
