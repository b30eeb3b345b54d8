"""Every shape of table, made into one long table: a row for each run, or for each checkpoint of a run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from whywins.base.errors import InputError, listing
from whywins.results.readers import headings
from whywins.results.readers.cells import Cells, has_repeats
from whywins.results.readers.keys import HEADER, NUMBERED_ROWS, Keys, give_key_roles, keys_of, varying_names
from whywins.results.readers.options import Question, TableOptions, listed
from whywins.results.readers.outcomes import contrasts
from whywins.results.readers.roles import Role, Roles, stated_roles
from whywins.results.readers.sources import filtered, named_columns, split_condition, split_names
from whywins.results.readers.statuses import holds_statuses, is_status
from whywins.tabular.headers import Tiers, heading_key
from whywins.tabular.numbers import decimals_of, is_count, rounding_error
from whywins.tabular.sheet import Sheet

Melting = Mapping[str, tuple[str, str]]  # for each heading: whose column it is, and the long column that it goes into
_RUN_HEADING = re.compile(f"({'|'.join(headings.RUN)})?[0-9]+")
_UNIT = re.compile(r"[(\[](ms|s|min|h)[)\]]$")
_SAMPLE = 1000  # rows enough to tell
_FEWEST_ROWS = 3  # in fewer, anything may be chance
_ROUNDED_TERMS = 0.005  # how far a ratio moves when its terms are rounded to three digits
_LIKE_SCALE = 1.5  # objective values of different algorithms are usually within this factor
_OTHER_SCALE = 5.0  # a column this far from candidates that agree closely is another quantity
_SPREADS_APART = 14  # closely: on a log scale, they are this many times nearer to their median than it is


@dataclass(frozen=True, eq=False)
class Long:
    """`roles` has the identifier and the algorithm, and whatever the options or the shape settle."""

    cells: Cells
    roles: Roles
    headings: list[str]  # as the user knows them
    melted: Melting = field(default_factory=dict)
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
    if headings.headed([kind], (*headings.INSTANCE, *headings.LIKELY_INSTANCE)) and not options["algorithm_column"]:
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
    is_named = options["algorithm_column"] or headings.headed([kind], headings.ALGORITHM + headings.LIKELY_ALGORITHM)
    is_short = sum(not _is_quantity(name) for name in instances) > len(sheet.lines)  # most studies have more instances
    if not is_named and not is_short:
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


def _reshaped(table: Long, grid: Melting, role: Role, apart: Sequence[str] = ()) -> Long:
    """The grid's owners take this role, and the first of its long columns is the measure."""
    sheet = table.cells.sheet
    owner = "algorithm" if role == Role.ALGORITHM else "run column"
    sheet = _melted(sheet.only([name for name in sheet.columns if name not in apart]), grid, owner)
    roles = table.roles.among(sheet.columns, but=grid)
    roles.is_wide = role == Role.ALGORITHM
    roles.give(role, [owner])
    roles.give(Role.MEASURE, [next(iter(grid.values()))[1]])
    return Long(Cells(sheet), roles, table.headings, grid)


def _melted(sheet: Sheet, grid: Melting, owner_heading: str) -> Sheet:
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


def algorithm_columns(cells: Cells, roles: Roles, keys: Keys, options: TableOptions, has_features: bool) -> list[str]:
    names = [name for name in varying_names(cells, roles, keys.instance) if not headings.is_metric(name)]
    if names and not options["algorithms"]:
        answers = {f"if {name} does": {"algorithm_column": [name]} for name in names[:2]}
        others = {"if each has a column": {"instance_column": [*roles[Role.IDENTIFIER], *names]}}
        raise Question("no column is headed `algorithm`, but one may name them.", answers | others)
    if options["algorithms"] and not roles[Role.MEASURE]:
        return named_columns(cells.sheet, options["algorithms"])
    numeric = [name for name in roles.free if cells.is_numeric(name) and not _is_plainly_other(cells, name, keys)]
    statuses = own_statuses(cells, roles.free, numeric)
    numeric = [name for name in numeric if name not in statuses]
    doubtful = _doubtful_headings(numeric)
    candidates = [name for name in numeric if name not in doubtful and not headings.hints_at_summary(name)]
    if len(numeric) < 2 or not candidates or roles[Role.MEASURE] or roles[Role.STATUS] or cells.sheet.has("value"):
        raise InputError(
            f"among {listing(cells.sheet.columns, 8)} there is neither a column of algorithm names nor a column for "
            "each algorithm. If each algorithm has a file, give their folder. Otherwise name the column with "
            "--algorithm-column, or the columns with --algorithms and without --measure."
        )
    values = pd.DataFrame({name: _sample(cells, name) for name in candidates})
    percentages = [name for name in candidates if cells.sheet.contains(name, "%", _SAMPLE)]
    doubtful += [name for name in candidates if _is_contrast(values[name], values.loc[:, :name].iloc[:, :-1])]
    doubtful += [name for name in percentages if percentages != candidates and name not in doubtful]
    if not has_features:
        doubtful += _out_of_line(values.drop(columns=doubtful, errors="ignore"))
    if doubtful:
        real = [name for name in numeric if name in candidates or name in doubtful]
        answers = {
            "if not": {"algorithms": [name for name in real if name not in doubtful]},
            "if so": {"algorithms": real},
        }
        raise Question(f"{listing(doubtful, 5)} may hold an algorithm's results or not.", answers)
    return numeric


def _is_plainly_other(cells: Cells, heading: str, keys: Keys) -> bool:
    if re.match(r"feat(ure)?(?![a-z])", heading.lower()) or headings.is_label(heading):
        return True
    is_setting = has_repeats(keys.run) and cells.is_designed(heading, keys.pair, keys.algorithm)
    return is_setting or is_status(cells, heading, heading)


def _doubtful_headings(numeric: list[str]) -> list[str]:
    """Sizes, names of quantities, further statistics of an algorithm, and times that stand beside other results."""
    doubtful = [
        name
        for name in numeric
        if headings.is_size(name) or heading_key(name) in (*headings.QUANTITY, *headings.INSTANCE)
    ]
    ordered = sorted(numeric, key=lambda name: headings.hints_at(name, headings.SPREAD))
    for place, name in enumerate(ordered):
        if any(headings.is_other_statistic(name, earlier) for earlier in ordered[:place]):
            doubtful.append(name)
    times = [name for name in numeric if headings.hints_at_time(name)]
    rest = [name for name in numeric if name not in (*doubtful, *times) and not headings.hints_at_summary(name)]
    is_a_name = len(times) == 1 and not headings.is_time(times[0]) and not any(name in times[0] for name in rest)
    return list(dict.fromkeys(doubtful + (times if rest and not is_a_name else [])))


def _sample(cells: Cells, heading: str) -> pd.Series:
    try:
        values = pd.Series(cells.sheet.results(heading)[:_SAMPLE])
    except InputError:
        return pd.Series(dtype=float)  # the long table's reader asks about the cell
    return values.where(np.isfinite(values))


def _is_contrast(column: pd.Series, earlier: pd.DataFrame) -> bool:
    """Of three columns such as a, b and a/b, each follows from the other two. People write the derived one last."""
    column = column.dropna()
    if not (column % 1 > 0).any() or column.nunique() < _FEWEST_ROWS:
        return False
    rounding = rounding_error(decimals_of(column.to_numpy()))
    is_near = partial(np.allclose, column, rtol=_ROUNDED_TERMS, atol=rounding)
    earlier = earlier.reindex(column.index)
    return any(map(is_near, contrasts(earlier))) and not any(is_near(other) for _, other in earlier.items())


def _out_of_line(values: pd.DataFrame) -> list[str]:
    """One such column may hide another, so the rest are looked at again."""
    found = [name for name in values if _is_out_of_line(values[name], values.drop(columns=name))]
    return found + _out_of_line(values.drop(columns=found)) if found else []


def _is_out_of_line(column: pd.Series, others: pd.DataFrame) -> bool:
    """Whether a column differs in kind from two or more that agree."""
    column = column[others.count(axis=1) > 1].dropna()
    if len(column) < _FEWEST_ROWS:
        return False
    others = others.loc[column.index]
    middle = others.median(axis=1)
    gap = _factors(column / middle).median()
    never_finishes = (column == column.mode()[0]).all() and (column >= others.max(axis=1)).all()
    if never_finishes or not gap > _LIKE_SCALE:
        return False
    fractions = (others % 1 > 0).sum() / others.notna().sum()
    own = (column % 1 > 0).mean()
    if abs(own - fractions.mean()) > 0.5 and min(own, fractions.max()) == 0:  # whole numbers on one side only
        return True
    spread = _factors(others.div(middle, axis=0)).median().median()  # a median, as others may be out of line too
    return bool(gap > _OTHER_SCALE and np.log(gap) > _SPREADS_APART * np.log(spread))


def _factors(ratios: pd.Series | pd.DataFrame) -> pd.Series | pd.DataFrame:
    """How many times greater or smaller."""
    sizes = ratios.abs()
    return sizes.where(sizes >= 1, 1 / sizes)


def own_statuses(cells: Cells, free: list[str], algorithms: list[str]) -> dict[str, tuple[str, str]]:
    """The owner and the long column of each status, as `walk` or `walk_time` and `status` for `walk_status`."""
    found: dict[str, tuple[str, str]] = {}
    for heading in free:
        words = headings.words_of(heading)
        for title, stem in ((words[-1], words[:-1]), (words[0], words[1:])) if words[1:] else ():
            if is_status(cells, heading, title) or (title == "result" and holds_statuses(cells, heading)):
                owners = [name for name in algorithms if name != heading and {*stem} <= {*headings.words_of(name)}]
                found |= {heading: (min(owners, key=len), title)} if owners else {}
    return found
