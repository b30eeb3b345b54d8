"""What the columns of a long table hold: the status, the measure and its direction, the time, and the rest."""

import re

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing
from whywins.results.readers import headings
from whywins.results.readers.cells import BLANK, Cells
from whywins.results.readers.headings import ALSO_LOWER, EITHER, HIGHER, LOWER, QUALITY, UNNAMED, USED_UP, is_time
from whywins.results.readers.keys import HEADER, Keys
from whywins.results.readers.options import Question, TableOptions, listed
from whywins.results.readers.repeats import check_repeats, find_progress, is_setting, is_written_once
from whywins.results.readers.roles import Role, Roles
from whywins.results.readers.sources import split_condition
from whywins.results.readers.statuses import is_flag, status_columns
from whywins.results.table import Measure
from whywins.tabular.headers import heading_key

# The rows of tables whose unnamed results are taken for costs. With any others, such as games, the import asks.
_OF_COSTS = ("instance", "problem", "index", *headings.FUNCTION)
_OF_COSTS_OR_PERCENTAGES = ("benchmark", "hash", "graph", *headings.ROW_LABEL)
_MEASURES = {*QUALITY, *UNNAMED, "best"} - {"result"}  # which is often a verdict's code
_HINTS_AT_HIGHER = {word + ending for word in HIGHER | EITHER for ending in ("", "s")} | {"accuracies"}


def give_roles(cells: Cells, roles: Roles, keys: Keys, options: TableOptions) -> None:
    """The columns that stay free have one value for each instance: they are features, or outcomes."""
    stated = [split_condition(cells.sheet, condition)[0] for condition in listed(options["status"])]
    roles.give(Role.STATUS, stated or status_columns(cells, roles.free, keys.instance))
    roles.give(Role.LABEL, list(filter(headings.is_label, roles.free)))
    if not roles[Role.MEASURE]:
        stated = [cells.sheet.column(options["measure"])] if options["measure"] else []
        roles.give(Role.MEASURE, stated or [measure_column(cells, roles, keys, options)])
    roles.give(Role.PROGRESS, find_progress(cells, roles, keys, options))
    check_repeats(cells, roles, keys)
    if not options["time"] and not roles[Role.PROGRESS]:
        roles.give(Role.TIME, time_column(cells, roles, keys))
    for heading in roles.free:
        if (cells.codes(heading) == BLANK).all():
            roles.give(Role.LABEL, [heading])
        elif not cells.is_constant(heading, keys.instance):
            _check_comparable(cells, heading, roles)
            is_setting = cells.is_constant(heading, keys.algorithm) and not headings.hints_at_trace(heading)
            roles.give(Role.SETTING if is_setting else Role.OUTCOME, [heading])
        elif not _is_of_all_runs(cells, heading, keys):
            roles.give(Role.OUTCOME, [heading])


def _check_comparable(cells: Cells, heading: str, roles: Roles) -> None:
    """Results may be in several units, and an answer that breaks the constraints often has the best objective."""
    words = headings.words_of(heading)
    levels = cells.levels(heading)
    ignoring = {"ignore": [heading]}
    if not cells.is_numeric(heading) and (words[-1:] in (["unit"], ["units"]) or headings.is_metric(heading)):
        raise Question(
            f"the results on one instance differ in {heading} ({listing(levels, 5)}), so convert them to one.",
            {f"only if it says nothing of {roles[Role.MEASURE][0]}": ignoring},
        )
    if cells.is_numeric(heading) and any(word.startswith(("violat", "infeasib")) for word in words):
        for zero in filter(re.compile(r"0([.,]0*)?").fullmatch, levels):
            failing = {"status": [*roles[Role.STATUS], f"{heading}={zero}"]}
            answers = {"to count them as failed": failing, "to keep them": ignoring}
            raise Question(f"runs with {heading} above 0 may have no valid answer.", answers)


def _is_of_all_runs(cells: Cells, heading: str, keys: Keys) -> bool:
    """Whether an instance's one value is given for all its runs, or once, as when cells were merged."""
    shares = np.bincount(keys.instance, cells.codes(heading) != BLANK) / np.bincount(keys.instance)
    # Under two header rows, a column that only the first algorithm has would look like merged cells.
    return np.median(shares[shares > 0]) == 1 or (cells.sheet.tiers is None and is_written_once(cells, heading, keys))


def measure_column(cells: Cells, roles: Roles, keys: Keys, options: TableOptions) -> str:
    """The only result that varies, or else the only one that is headed as a quality, or else the only time."""
    numeric = [name for name in roles.free if cells.is_numeric(name) and (cells.codes(name) != BLANK).any()]
    headed = cells.sheet.headed(_MEASURES)  # such a column of `$12` is to be refused, not passed over
    numeric += [
        name for name in roles.free if name in set(headed) - set(numeric) and cells.sheet.contains(name, r"^\W*\d")
    ]
    if not numeric and len(roles.free) != 1:
        raise InputError(f"no column holds results, among {listing(cells.sheet.columns)}. Add one with numbers.")
    results = [name for name in numeric if not cells.is_constant(name, keys.instance)] or numeric or roles.free
    results = [name for name in results if not is_setting(cells, name, keys)] or results
    if any(heading_key(name) in headings.MEAN for name in results):
        results = [name for name in results if heading_key(name) not in headings.SPREAD]
    times = list(filter(is_time, results))
    rest = [name for name in results if name not in times and heading_key(name) not in USED_UP]
    unknown = [name for name in rest if name in headed or not is_flag(cells, name)]
    qualities = [name for name in (results if unknown else numeric) if name in headed]  # all may find the same cost
    is_timed = not unknown or (options["cutoff"] and not any(map(headings.hints_at_quality, unknown)))
    if len(chosen := qualities or (times if is_timed else []) or results) == 1:
        return chosen[0]
    if len(bare := list(filter(str.isdigit, results))) > 1:
        raise Question(f"columns {listing(bare, 5)} all hold results.", {"if each is a run": {"run_column": bare}})
    codes = [name for name in cells.sheet.headed(["result"]) if len(cells.levels(name)) <= 3]  # such as 10, 20 and 0
    hinted = [name for name in results if headings.hints_at_quality(name) and name not in codes]
    hinted += [*times, *filter(headings.hints_at_time, results)]
    likely = list(dict.fromkeys([*qualities, *hinted, *results]))
    raise Question(f"the result may be any of {listing(likely, 6)}.", {"or the like": {"measure": likely[0]}})


def time_column(cells: Cells, roles: Roles, keys: Keys) -> list[str]:
    """The time beside a quality, which breaks ties."""
    if is_time(roles[Role.MEASURE][0]):
        return []
    times = [name for name in roles.free if headings.hints_at_time(name) and cells.is_numeric(name)]
    times = [name for name in times if is_time(name) or not is_flag(cells, name)]
    varying = [name for name in times if not cells.is_constant(name, keys.instance)]
    usual = [name for name in cells.sheet.headed(headings.RUN_TIME) if name in times] + list(filter(is_time, varying))
    if varying and not usual:
        raise Question(f"{varying[0]} may break ties.", {"if so": {"time": varying[0]}, "if not": {"ignore": varying}})
    return usual[:1]


def find_measure(cells: Cells, roles: Roles, options: TableOptions, values: np.ndarray, lies_below: bool) -> Measure:
    """`values` are those of the runs that finished. `lies_below` is whether most are below a best known one."""
    name = roles[Role.MEASURE][0]
    time = next(iter(roles[Role.TIME]), None)
    if progress := sorted(roles[Role.PROGRESS], key=headings.hints_at_time):
        if options["time"] or (options["cutoff"] and not headings.hints_at_time(progress[-1])):
            raise InputError("--time does not apply to checkpoints, and --cutoff needs their seconds. Leave it out.")
        time = progress[0]
    elif _is_run_time(cells, name, time, options):
        name = "runtime" if name == "value" and cells.sheet.holds_durations(name) else name
        return Measure(name, is_runtime=True, cutoff=options["cutoff"], time=time)
    if options["maximise"] is not None:
        return Measure(name, options["maximise"], time=time)
    if lies_below and heading_key(name) in headings.OF_EITHER_DIRECTION:
        raise _which_way("most results lie below the best known ones.", is_higher_likelier=True)
    return Measure(name, _is_maximised(cells, roles, options, values), time=time)


def _is_run_time(cells: Cells, name: str, time: str | None, options: TableOptions) -> bool:
    if is_time(name) or cells.sheet.holds_durations(name) or (time is None and options["time"] is not None):
        return not options["maximise"]
    if options["cutoff"] and not (time and headings.hints_at_time(time)):  # else it limits that column
        is_quality = options["maximise"] or headings.is_no_time(name)
        if is_quality and not time and (options["maximise"] or _direction(name) or not options["measure"]):
            raise InputError(
                f"--cutoff is a time limit, and {name} is not plainly a run time. Name the column of times with "
                "--time, or with --measure if it is the result, or leave out --cutoff."
            )
        return not (time and is_quality)
    if headings.hints_at_time(name) and options["maximise"] is None:
        timed = {"measure": name, "time": name}
        raise Question(f"{name} may be a run time.", {"if so": timed, "if not": {"maximise": False}})
    return False


def _is_maximised(cells: Cells, roles: Roles, options: TableOptions, values: np.ndarray) -> bool:
    """By the measure's name. One without a name is minimised, unless anything speaks against it."""
    name = roles[Role.MEASURE][0]
    is_unnamed = heading_key(name) in UNNAMED or len(name) == 1
    metrics = list(filter(headings.is_metric, cells.sheet.columns))[:1] if _direction(name) is None else []
    names = [level for heading in metrics for level in cells.levels(heading) if level] or [name]
    directions = set(map(_direction, names))
    if directions >= {True, False}:
        doubt = f"the results are of {listing(names, 4)}, where higher is better for some and lower for others."
        raise Question(doubt, {"or the like": {"where": [f"{metrics[0]}={names[0]}"]}})
    if directions in ({True}, {False}):
        return directions == {True}
    clues = " ".join([*names, *listed(options["where"]), cells.sheet.caption if is_unnamed else ""])
    seems_higher = headings.hints_at(clues, _HINTS_AT_HIGHER)
    lowest, middle, highest = pd.Series(values[np.isfinite(values)]).clip(-1, 101).quantile([0, 0.5, 1])
    is_share = lowest >= 0 and highest <= 1
    rows = roles[Role.IDENTIFIER]
    if (is_unnamed or options["measure"]) and not is_share and not headings.headed(rows, _OF_COSTS):
        is_usual = bool(options["instance_column"] or headings.headed(rows, _OF_COSTS_OR_PERCENTAGES))
        is_usual |= not roles.is_wide and rows == ["task"]
        seems_higher |= not is_usual or (lowest >= 0 and 50 < highest <= 100)
    is_chosen = options["measure"] and "proposed" not in options
    if (is_unnamed or is_chosen) and not (is_share or seems_higher or metrics or HEADER in rows):
        return False
    is_likely = bool(seems_higher or (is_share and middle > 0.25))
    is_likely &= not headings.hints_at(clues, LOWER | ALSO_LOWER - {"best"})
    algorithms = listing(cells.levels(roles[Role.ALGORITHM][0]), 3)  # which shows a table that is read on its side
    raise _which_way(f"the algorithms are {algorithms}, and nothing says which way {name} is better.", is_likely)


def _which_way(doubt: str, is_higher_likelier: bool) -> Question:
    ways = (is_higher_likelier, not is_higher_likelier)
    return Question(doubt, {f"for {'higher' if way else 'lower'}": {"maximise": way} for way in ways})


def _direction(name: str) -> bool | None:
    if heading_key(name) in HIGHER:
        return True
    return False if is_time(name) or heading_key(name) in LOWER | ALSO_LOWER | USED_UP else None
