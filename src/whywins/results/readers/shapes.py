"""Every shape of table, made into one long table: a row for each run, or for each checkpoint of a run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from whywins.base.errors import InputError, listing
from whywins.results.readers import headings
from whywins.results.readers.cells import Cells, has_repeats
from whywins.results.readers.keys import HEADER, NUMBERED_ROWS, give_key_roles, keys_of
from whywins.results.readers.options import Question, TableOptions, listed
from whywins.results.readers.roles import Role, Roles, stated_roles
from whywins.results.readers.sources import filtered, named_columns, split_condition, split_names
from whywins.results.readers.wide_columns import algorithm_columns, own_statuses
from whywins.tabular.headers import Tiers, heading_key
from whywins.tabular.numbers import is_count
from whywins.tabular.sheet import Sheet

Grid = Mapping[str, tuple[str, str]]  # for each heading: whose column it is, and the long column that it goes into
_RUN_HEADING = re.compile(f"({'|'.join(headings.RUN)})?[0-9]+")
_UNIT = re.compile(r"[(\[](ms|s|min|h)[)\]]$")


@dataclass(frozen=True, eq=False)
class Long:
    """`roles` has the identifier and the algorithm, and whatever the options or the shape settle."""

    cells: Cells
    roles: Roles
    headings: list[str]  # as the user knows them
    melted: Grid = field(default_factory=dict)
    about: Sheet | None = None  # a wide table's columns that describe the instance, and are not repeated for each run


def long_table(sheet: Sheet, options: TableOptions, has_features: bool) -> Long:
    if not options["instance_column"]:
        _ask_if_rows_are_algorithms(sheet, options)
    is_turned = HEADER in listed(options["instance_column"]) and not sheet.has(HEADER)
    if sheet.tiers is not None:
        # In a turned table the corner heads the rows, and the instances stand where the algorithms would.
        tier = _algorithm_tier(replace(sheet.tiers, titles=("", "")) if is_turned else sheet.tiers, options)
        grid = {heading: (pair[tier], pair[1 - tier]) for heading, pair in sheet.tiers.labels.items()}
        sheet = _melted(sheet, grid, HEADER if is_turned else "algorithm")
    elif is_turned:
        grid = {name: (name, options["measure"] or "value") for name in _unclaimed_numbers(sheet, options)}
        if not grid:
            raise InputError(f"no column of numbers is left to be an instance, among {listing(sheet.columns, 8)}.")
        sheet = _melted(sheet, grid, HEADER)
    if NUMBERED_ROWS in listed(options["instance_column"]) and not sheet.has(NUMBERED_ROWS):
        numbers = pa.chunked_array([np.arange(len(sheet.lines)) + 1])
        sheet = replace(sheet, columns={NUMBERED_ROWS: numbers} | sheet.columns)
    sheet, filters = filtered(sheet, listed(options["where"]))
    cells = Cells(sheet)
    roles = stated_roles(sheet, options)
    keys = headings.headed(filters, (*headings.INSTANCE, *headings.ALGORITHM, *headings.RUN))
    constant = [name for name in filters if name in roles.free and len(cells.levels(name)) == 1]
    roles.give(Role.FILTER, [name for name in constant if name not in keys])
    runs = _run_columns(cells, roles, options)
    give_key_roles(cells, roles, options, runs)
    table = Long(cells, roles, list(sheet.columns))
    if not roles[Role.ALGORITHM]:
        return _from_wide(table, options, has_features)
    if not runs or roles[Role.MEASURE]:
        return table
    return _reshaped(table, {heading: (heading, options["measure"] or "value") for heading in runs}, Role.RUN)


def _ask_if_rows_are_algorithms(sheet: Sheet, options: TableOptions) -> None:
    """Its columns may then be instances, or measures that must not be mixed. And a `model` may be an instance."""
    texts = [name for name in sheet.columns if not sheet.is_numeric(name)]
    names = named_columns(sheet, options["algorithm_column"]) or texts[:1]
    if not names or headings.headed(set(sheet.columns) - {*names}, (*headings.INSTANCE, *headings.LIKELY_INSTANCE)):
        return
    kind = heading_key(names[0]).removesuffix("s")
    if not options["algorithm_column"] and not headings.headed([kind], headings.ALGORITHM + headings.LIKELY_ALGORITHM):
        return
    if options["algorithms"] and set(split_names(options["algorithms"])).isdisjoint(sheet.coded(names[0])[1]):
        return
    if sheet.tiers is None:
        sheet = filtered(sheet, listed(options["where"]))[0]
    if has_repeats(Cells(sheet).keys(names + headings.headed(sheet.columns, headings.RUN))):
        return
    numbers = _unclaimed_numbers(sheet, options)
    others = [name for name in numbers if headings.is_size(name) or headings.hints_at_trace(name)]
    instances = [name for name in numbers if name not in others or sheet.tiers]
    if len(instances) < 2 or _run_columns(Cells(sheet), Roles(numbers), options):
        return
    turning = {"algorithm_column": names, "instance_column": [HEADER]}
    turning |= {"ignore": others} if others and not sheet.tiers else {}
    answers = {f"if {listing(instances, 3)} are instances": turning}
    if (kind not in headings.ALGORITHM or sheet.tiers) and not options["algorithm_column"]:
        answers["if the rows are instances"] = {"instance_column": names}
    raise Question("each row seems to be an algorithm.", answers)


def _unclaimed_numbers(sheet: Sheet, options: TableOptions) -> list[str]:
    """The columns of numbers that have no role by an option or by their heading."""
    free = stated_roles(sheet, options | {"instance_column": (), "measure": None, "time": None}).free
    claimed = headings.headed(free, headings.RUN) + list(filter(headings.is_label, free))
    claimed += [split_condition(sheet, condition)[0] for condition in listed(options["where"]) if sheet.tiers is None]
    return [name for name in free if sheet.is_numeric(name) and name not in claimed]


def _run_columns(cells: Cells, roles: Roles, options: TableOptions) -> list[str]:
    """Columns headed `seed 7`, or by bare numbers that count up or that the user has named as runs."""
    numbered = [name for name in roles.free + roles[Role.RUN] if _RUN_HEADING.fullmatch(heading_key(name))]
    bare = [name for name in numbered if name.isdigit()]
    is_stated = set(bare) <= set(roles[Role.RUN])
    runs = numbered if is_stated or is_count(bare) else [name for name in numbered if name not in bare]
    return runs if len(runs) > 1 and not set(runs) & set(split_names(options["algorithms"])) else []


def _from_wide(table: Long, options: TableOptions, has_features: bool) -> Long:
    cells = table.cells
    roles = table.roles
    keys = keys_of(cells, roles)
    algorithms = algorithm_columns(cells, roles, keys, options, has_features)
    measure = options["measure"] or "value"
    grid = {name: (name, measure) for name in algorithms} | own_statuses(cells, roles.free, algorithms)
    references = cells.sheet.headed(headings.REFERENCE)  # which tell the direction of the results beside them
    numbers = [name for name in roles.free if name not in (*grid, *references) and cells.is_numeric(name)]
    apart = [name for name in numbers if not has_repeats(keys.instance) or cells.is_constant(name, keys.instance)]
    apart += roles[Role.FEATURE] + roles[Role.BEHAVIOUR]
    return replace(_reshaped(table, grid, Role.ALGORITHM, apart), about=cells.sheet.only(apart))


def _reshaped(table: Long, grid: Grid, role: Role, apart: Sequence[str] = ()) -> Long:
    """The grid's owners take this role, and the first of its long columns is the measure."""
    sheet = table.cells.sheet
    owner = "algorithm" if role == Role.ALGORITHM else "run column"
    sheet = _melted(sheet.only([name for name in sheet.columns if name not in apart]), grid, owner)
    roles = table.roles.among(sheet.columns, but=grid)
    roles.is_wide = role == Role.ALGORITHM
    roles.give(role, [owner])
    roles.give(Role.MEASURE, [next(iter(grid.values()))[1]])
    return Long(Cells(sheet), roles, table.headings, grid)


def _melted(sheet: Sheet, grid: Grid, owner_heading: str) -> Sheet:
    """Each row becomes one for each owner, such as an algorithm or a run."""
    owners = list(dict.fromkeys(owner for owner, _ in grid.values()))
    rows = np.tile(np.arange(len(sheet.lines)), len(owners))
    kept = {name: cells for name, cells in sheet.columns.items() if name not in grid}
    columns = {name: cells.take(rows) for name, cells in kept.items()}
    sources = {place: heading for heading, place in grid.items()}
    for target in dict.fromkeys([owner_heading, *(target for _, target in grid.values())]):
        if target in kept:
            raise InputError(f"{target!r} heads two kinds of column, perhaps in several header rows. Rename one.")
        columns[target] = _end_to_end(sheet, [sources.get((owner, target)) for owner in owners])
    columns[owner_heading] = pa.chunked_array([owners]).take(np.repeat(np.arange(len(owners)), len(sheet.lines)))
    return replace(sheet, columns=columns, lines=sheet.lines[rows], decimal=sheet.decimal_mark)


def _end_to_end(sheet: Sheet, names: Sequence[str | None]) -> pa.ChunkedArray:
    units = {match[1]: name for name in names if name and (match := _UNIT.search(name))}
    if len(units) > 1:
        raise InputError(f"{listing(units.values())} are in different units. Convert them to one.")
    blank = pa.chunked_array([pa.nulls(len(sheet.lines), pa.string())])
    parts = [sheet.columns[name] if name else blank for name in names]
    if len({part.type for part in parts}) > 1 or blank.type == parts[0].type:
        parts = [part.cast(pa.string()).fill_null("") for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks])


def _algorithm_tier(tiers: Tiers, options: TableOptions) -> int:
    """0 for the upper header row. The options decide, or else the corner, or else which row holds known measures."""
    rows = [list(dict.fromkeys(labels)) for labels in zip(*tiers.labels.values(), strict=True)]
    named = set(split_names(options["algorithms"], rows[0] + rows[1]))
    titled = headings.headed(tiers.titles, headings.ALGORITHM + headings.LIKELY_ALGORITHM)
    # For each clue, whether it speaks for algorithms in the upper row, and whether in the lower.
    clues = [
        [heading_key(options["measure"] or "") in map(heading_key, other) for other in reversed(rows)],
        [bool(named.intersection(labels)) for labels in rows],
        [title in titled for title in tiers.titles],
        [2 * sum(map(_is_quantity, other)) >= len(other) for other in reversed(rows)],
    ]
    for clue in clues:
        if sum(clue) == 1:
            return clue.index(True)
    raise Question(
        "the table has several header rows, and either may name the algorithms.",
        {f"for {listing(rows[tier], 3)}": {"measure": rows[1 - tier][0]} for tier in (0, 1)},
    )


def _is_quantity(label: str) -> bool:
    known = {*headings.QUANTITY, *headings.ALSO_LOWER, *headings.USED_UP, *headings.STATISTIC, "status"}
    return headings.is_time(label) or heading_key(label) in known
