"""Gives each column of a results table its role: from the options, then from its heading and its cells."""

import re
from dataclasses import dataclass

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.results.readers import headings
from whywins.results.readers.cells import BLANK, Cells
from whywins.results.readers.headings import headed
from whywins.results.readers.keys import Keys, find_keys
from whywins.results.readers.options import TableOptions, typed
from whywins.results.readers.repeats import check_repeats, find_progress, is_setting, is_written_once
from whywins.results.readers.roles import Role, Roles
from whywins.results.readers.sources import filtered, named_columns, split_condition, split_names
from whywins.results.readers.statuses import Ending, endings, is_flag, status_columns
from whywins.results.readers.wide import algorithm_columns, own_statuses
from whywins.tabular.sheet import Sheet, heading_key


@dataclass(frozen=True, eq=False)
class Layout:
    """The columns that are still free in `roles` have one value for each instance: features, or outcomes."""

    cells: Cells
    roles: Roles
    keys: Keys
    endings: dict[str, np.ndarray]  # how each row's run ended, for each column of results


def find_layout(sheet: Sheet, options: TableOptions, has_features: bool) -> Layout:
    sheet, filters = filtered(sheet, options.where)
    cells = Cells(sheet)
    roles = _stated_roles(sheet, options)
    roles.give(Role.FILTER, [name for name in filters if name in roles.free and _only_filters(cells, name)])
    give_grouping_roles(roles)
    keys = find_keys(cells, roles, options)
    if roles[Role.ALGORITHM]:
        statuses = _give_long_roles(cells, roles, keys, options)
    else:
        statuses = _give_wide_roles(cells, roles, keys, options, has_features)
    roles.give(Role.PROGRESS, find_progress(cells, roles, keys, options))
    check_repeats(cells, roles, keys)
    if roles[Role.ALGORITHM] and not roles[Role.TIME] and not roles[Role.PROGRESS]:
        roles.give(Role.TIME, _time_column(cells, roles, keys))
    for heading in roles.free:
        if roles[Role.ALGORITHM]:
            _refuse_mixed_units(cells, heading, roles, keys)
            _refuse_violations(cells, heading, keys)
    for heading in roles.free:
        if role := _role_of_the_rest(cells, heading, roles, keys):
            roles.give(role, [heading])
    ended = {name: _endings(cells, columns, options) for name, columns in statuses.items()}
    return Layout(cells, roles, keys, ended)


def _stated_roles(sheet: Sheet, options: TableOptions) -> Roles:
    roles = Roles(sheet.columns)
    lists = {
        Role.IDENTIFIER: options.instance_column,
        Role.ALGORITHM: options.algorithm_column,
        Role.RUN: options.run_column,
        Role.PROGRESS: options.progress,
    }
    for role, names in lists.items():
        roles.give(role, named_columns(sheet, names))
    give_shared_roles(sheet, roles, options)
    if options.status:
        roles.give(Role.STATUS, [split_condition(sheet, options.status)[0]])
    if options.time:
        roles.give(Role.TIME, [sheet.column(options.time)])
    # In a wide table the measure is only a name.
    if options.measure and (sheet.has(options.measure) or roles[Role.ALGORITHM]):
        roles.give(Role.MEASURE, [sheet.column(options.measure)])
    return roles


def give_shared_roles(sheet: Sheet, roles: Roles, options: TableOptions) -> None:
    """The options whose columns may be in the results or in the file of features."""
    lists = {Role.BEHAVIOUR: options.behaviour, Role.FEATURE: options.feature_columns, Role.IGNORED: options.ignore}
    for role, names in lists.items():
        roles.give(role, [sheet.column(name) for name in split_names(names, list(sheet.columns)) if sheet.has(name)])
    # A group may also be a part of the identifier, or the family.
    group = [sheet.column(options.group)] if options.group and sheet.has(options.group) else []
    if not headed(group, (*headings.INSTANCE, *headings.DIMENSION, "family")):
        roles.give(Role.GROUP, [name for name in group if name in roles.free])


def give_grouping_roles(roles: Roles) -> None:
    """A column headed `group` is the family where another is named as the group."""
    roles.give(Role.FAMILY, [name for name in roles.free if heading_key(name) == "family"][:1])
    groups = [name for name in roles.free if heading_key(name) == "group"][:1]
    if not roles[Role.GROUP]:
        roles.give(Role.GROUP, groups)
    elif not roles[Role.FAMILY]:
        roles.give(Role.FAMILY, groups)


def _only_filters(cells: Cells, heading: str) -> bool:
    keeps_a_role = headed([heading], (*headings.INSTANCE, *headings.ALGORITHM, *headings.RUN, "family", "group"))
    return len(cells.levels(heading)) == 1 and not keeps_a_role


def _give_long_roles(cells: Cells, roles: Roles, keys: Keys, options: TableOptions) -> dict[str, list[str]]:
    """Returns the status columns of each column of results, as `_give_wide_roles` does."""
    if not options.status:
        roles.give(Role.STATUS, status_columns(cells, roles.free, keys.instance))
    if not roles[Role.MEASURE]:
        roles.give(Role.MEASURE, [_measure_column(cells, roles, keys, options)])
    return dict.fromkeys(roles[Role.MEASURE], roles[Role.STATUS])


def _give_wide_roles(
    cells: Cells, roles: Roles, keys: Keys, options: TableOptions, has_features: bool
) -> dict[str, list[str]]:
    if roles[Role.MEASURE] or roles[Role.STATUS]:
        raise InputError(
            f"no column is plainly that of algorithm names, among {listing(roles.free)}. Name it with "
            "--algorithm-column. If each algorithm has a column, leave out --measure and --status."
        )
    roles.give(Role.MEASURE, algorithm_columns(cells, roles, keys, options, has_features))
    own = own_statuses(cells, roles.free, roles[Role.MEASURE])
    roles.give(Role.STATUS, own.values())
    return {name: [own[name]] if name in own else [] for name in roles[Role.MEASURE]}


def _measure_column(cells: Cells, roles: Roles, keys: Keys, options: TableOptions) -> str:
    if options.measure:
        return cells.sheet.column(options.measure)
    free = [name for name in roles.free if not headings.is_label(name)]
    numeric = [name for name in free if cells.is_numeric(name) and (cells.codes(name) != BLANK).any()]
    if len(free) == 1 or len(numeric) == 1:
        return (numeric or free)[0]
    varying = [name for name in numeric if not cells.is_constant(name, keys.instance)] or numeric
    results = [name for name in varying if not is_setting(cells, name, keys)] or varying
    if means := [name for name in results if heading_key(name) in headings.MEAN]:
        results = [name for name in results if not headings.is_spread(name)]
    times = [name for name in results if headings.is_time(name)]
    qualities = [name for name in results if name in means or headings.is_quality(name)]
    if len(results) > 2:  # among several checks of an answer, an error is one more
        qualities = [name for name in qualities if "error" not in headings.words_of(name)]
    # Beside a column that means nothing to us, a plain `time` may only be there to break ties.
    times_may_win = options.cutoff or headed(times, ["runtime", "par10"]) or all(map(headings.is_trace, results))
    usual = [name for name in numeric if heading_key(name) in headings.VALUE]
    usual = [name for name in usual if name in varying] or usual
    for candidates in (usual, results, qualities, times if times_may_win else []):
        if len(candidates) == 1:
            return candidates[0]
        if candidates and candidates is not results:
            break
    if not numeric:
        raise InputError(f"no column holds results, among {listing(cells.sheet.columns)}. Add one with numbers.")
    raise InputError(
        f"it is not plain which column holds the result, among {listing(numeric)}. "
        f"Name it, as in {typed('measure', (usual or qualities or results)[0])}."
    )


def _time_column(cells: Cells, roles: Roles, keys: Keys) -> list[str]:
    if headings.is_time(roles[Role.MEASURE][0]):
        return []
    times = [name for name in roles.free if headings.is_time(name) and cells.is_numeric(name)]
    usual = [name for name in cells.sheet.headed(headings.RUN_TIME) if name in times]
    return (usual or [name for name in times if not cells.is_constant(name, keys.instance)])[:1]


def _refuse_mixed_units(cells: Cells, heading: str, roles: Roles, keys: Keys) -> None:
    words = headings.words_of(heading)
    names_the_unit = words[-1:] in (["unit"], ["units"]) or heading_key(heading) in ("metric", "measure")
    if names_the_unit and not cells.is_numeric(heading) and not cells.is_constant(heading, keys.instance):
        raise InputError(
            f"the results on one instance differ in {heading} ({listing(cells.levels(heading), 5)}). Convert them to "
            f"one. If it says nothing of {roles[Role.MEASURE][0]}, leave it out with {typed('ignore', heading)}."
        )


def _refuse_violations(cells: Cells, heading: str, keys: Keys) -> None:
    """An answer that breaks the constraints often has the best objective."""
    is_named = any(word.startswith(("violat", "infeasib")) for word in headings.words_of(heading))
    if not is_named or not cells.is_numeric(heading) or cells.is_constant(heading, keys.instance):
        return
    zeros = [level for level in cells.levels(heading) if re.fullmatch(r"0([.,]0*)?", level)]
    if zeros:
        raise InputError(
            f"runs with {heading} above 0 may have no valid answer. Count them as failed with "
            f"{typed('status', f'{heading}={zeros[0]}')}, or as they stand with {typed('ignore', heading)}."
        )


def _role_of_the_rest(cells: Cells, heading: str, roles: Roles, keys: Keys) -> Role | None:
    """None for a column that describes the instance."""
    filled = cells.codes(heading) != BLANK
    if headings.is_label(heading) or not filled.any():
        return Role.LABEL
    if cells.is_constant(heading, keys.instance):
        shares = np.bincount(keys.instance, filled) / np.bincount(keys.instance)
        is_for_all_runs = np.median(shares[shares > 0]) == 1
        # Under two header rows, a column that only the first algorithm has would look like merged cells.
        is_merged = cells.sheet.tiers is None and is_written_once(cells, heading, keys)
        return None if is_for_all_runs or is_merged else Role.OUTCOME
    if roles[Role.ALGORITHM] and cells.is_constant(heading, keys.algorithm) and not headings.is_trace(heading):
        return Role.SETTING
    if roles[Role.ALGORITHM] and not roles[Role.STATUS] and is_flag(cells, heading) and not headings.is_trace(heading):
        first, second = [level for level in cells.levels(heading) if level][:2]
        raise InputError(
            f"{heading} may say whether a run succeeded. Give its value for a success, "
            f"{typed('status', f'{heading}={first}')} or {typed('status', f'{heading}={second}')}, "
            f"or leave it out with {typed('ignore', heading)}."
        )
    return Role.OUTCOME


def _endings(cells: Cells, columns: list[str], options: TableOptions) -> np.ndarray:
    found = np.full(len(cells.sheet.lines), Ending.UNSTATED, np.int8)
    for heading in columns:
        listed = split_condition(cells.sheet, options.status)[1] if options.status else None
        successes = None if listed is None else split_names([listed], cells.levels(heading))
        found = np.maximum(found, endings(cells, heading, successes))
    return found
