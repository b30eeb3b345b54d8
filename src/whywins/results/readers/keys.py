"""The columns that say whose run a row is: the instance, the algorithm and the run."""

from dataclasses import dataclass

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.results.readers import headings
from whywins.results.readers.cells import Cells, departures, has_repeats, numbered
from whywins.results.readers.headings import headed
from whywins.results.readers.options import Question, TableOptions
from whywins.results.readers.roles import Role, Roles
from whywins.results.readers.sources import FILE_COLUMN
from whywins.results.readers.statuses import holds_statuses, is_flag
from whywins.tabular.headers import heading_key
from whywins.tabular.numbers import MISSING, is_count, is_time_of_day

NUMBERED_ROWS = "row"  # as the instance column of a table that has no such column
HEADER = "header"  # the same, of a table with a column for each instance


@dataclass(frozen=True, eq=False)
class Keys:
    """Each row's instance, algorithm and run, as numbers."""

    instance: np.ndarray
    algorithm: np.ndarray
    pair: np.ndarray  # the instance and the algorithm
    run: np.ndarray  # the pair and the run's label, if it has one
    is_labelled: np.ndarray


def keys_of(cells: Cells, roles: Roles) -> Keys:
    instance = cells.keys(roles[Role.IDENTIFIER])
    algorithm = cells.keys(roles[Role.ALGORITHM])
    pair = numbered(instance, algorithm)
    is_labelled = np.zeros(len(pair), bool)
    for heading in roles[Role.RUN]:
        codes, levels = cells.sheet.coded(heading)
        if len(levels) > 1 or "seed" not in heading.casefold():  # a seed of -1, or a fixed one, tells no runs apart
            is_labelled |= np.array([level.lower() not in (*MISSING, "-1", "-1.0") for level in levels])[codes]
    return Keys(instance, algorithm, pair, numbered(pair, cells.keys(roles[Role.RUN])), is_labelled)


def give_key_roles(cells: Cells, roles: Roles, options: TableOptions, run_columns: list[str]) -> None:
    """A table that is left without a column of algorithms is wide."""
    if not roles[Role.ALGORITHM]:
        roles.give(Role.ALGORITHM, _headed_algorithm(cells, roles))
    roles.give(Role.RUN, headed(roles.free, headings.RUN))
    if not roles[Role.IDENTIFIER]:
        roles.give(Role.IDENTIFIER, _identifier(cells, roles, [name for name in roles.free if name not in run_columns]))
    columns = list(cells.sheet.columns)
    leading = [name for name in columns[: columns.index(roles[Role.IDENTIFIER][0])] if name in roles.free]
    counters = [name for name in leading if len(cells.levels(name)) > 2 and is_count(cells.levels(name))]
    roles.give(Role.LABEL, [name for name in counters if not headings.is_size(name) and not roles[Role.RUN]])
    for name in [name for name in roles.free if cells.sheet.contains(name, "[0-9]:[0-9]", rows=100)]:
        if headings.hints_at(name, headings.MOMENT_WORDS) or is_time_of_day(cells.levels(name)):
            roles.give(Role.LABEL, [name])
    if not roles[Role.ALGORITHM]:
        roles.give(Role.ALGORITHM, _unheaded_algorithm(cells, roles, options, run_columns))
    is_usual = headed(roles[Role.IDENTIFIER], ("instance", "problem", *headings.ROW_LABEL))
    if run_columns and not roles[Role.ALGORITHM] and not (is_usual and run_columns[0].isdigit()):
        raise InputError(
            f"columns {listing(run_columns, 3)} seem to be the runs of one algorithm. Give the folder that has a file "
            "for each algorithm, or add a column `algorithm`. If they are algorithms, list them with --algorithms."
        )


def _headed_algorithm(cells: Cells, roles: Roles) -> list[str]:
    """Of several candidates, the first that has more than one value."""
    plain = headed(roles.free, headings.ALGORITHM)
    names = [name for name in roles.free if not cells.is_numeric(name) or headed([name], headings.INSTANCE)]
    # A `model` or a `tool` may be the instance, so it must stand beside another name.
    likely = [
        name
        for name in headed(names, headings.LIKELY_ALGORITHM)
        if has_repeats(cells.keys([name]))
        and any(not cells.is_constant(name, cells.keys([other])) for other in roles[Role.IDENTIFIER] or names)
    ]
    files = [name for name in roles.free if name == FILE_COLUMN]
    several = [name for name in plain + likely + files if len(cells.levels(name)) > 1]
    return (several or plain)[:1]


def varying_names(cells: Cells, roles: Roles, instance: np.ndarray) -> list[str]:
    """The columns of text that vary within an instance, and so may name the algorithm."""
    texts = [name for name in roles.free if not cells.is_numeric(name) and not cells.is_constant(name, instance)]
    texts = [name for name in texts if not holds_statuses(cells, name) and not is_flag(cells, name)]
    return [name for name in texts if heading_key(name) not in headings.REMARK]


def _unheaded_algorithm(cells: Cells, roles: Roles, options: TableOptions, run_columns: list[str]) -> list[str]:
    """With one column of results, the only text that varies within an instance names the algorithm."""
    instance = cells.keys(roles[Role.IDENTIFIER])
    texts = varying_names(cells, roles, instance)
    if len(texts) != 1 or headings.is_metric(texts[0]):
        return []
    numbers = [name for name in roles.free if cells.is_numeric(name) and not headings.is_label(name)]
    varying = [name for name in numbers if not cells.is_constant(name, instance)]
    if not roles[Role.MEASURE] and not run_columns and (len(varying) != 1 or options["algorithms"]):
        return []
    other = roles[Role.IDENTIFIER][0]
    if not options["instance_column"] and not headed([other], (*headings.INSTANCE, *headings.LIKELY_INSTANCE)):
        names = sorted([texts[0], other], key=lambda name: len(cells.levels(name)))
        answers = {f"for {listing(cells.levels(name), 3)}": {"algorithm_column": [name]} for name in names}
        raise Question(f"either {names[0]} or {names[1]} may name the algorithm.", answers)
    return texts


def usual_identifier(cells: Cells, free: list[str]) -> list[str]:
    """The columns that could identify an instance, the likeliest first."""
    first = [name for name in free[:1] if name in ("column 1", "index") or not cells.is_numeric(name)]
    named = headed(free, (*headings.INSTANCE, "id", "name"))
    return list(dict.fromkeys(named + first + headed(free, headings.LIKELY_INSTANCE)))


def _identifier(cells: Cells, roles: Roles, free: list[str]) -> list[str]:
    algorithm = cells.keys(roles[Role.ALGORITHM])
    candidates = usual_identifier(cells, free)
    if algorithm.any():
        texts = [name for name in free if not cells.is_numeric(name) and not holds_statuses(cells, name)]
        shared = [name for name in candidates + texts[:1] if _is_common(cells, name, algorithm)]
        candidates = shared or headed(candidates, headings.INSTANCE)
    elif candidates[:1] == ["column 1"] and cells.is_numeric("column 1"):  # row numbers, perhaps before names
        candidates = usual_identifier(cells, free[1:]) or candidates
    is_hyperfine = all(map(cells.sheet.has, ("command", "mean", "stddev", "user", "system")))
    if is_hyperfine or (algorithm.any() and not has_repeats(algorithm) and not candidates):
        kind = "hyperfine's summary, with a row for each command" if is_hyperfine else "a row for each algorithm"
        raise InputError(f"this is {kind}, and it names no instances. Give each algorithm's result on each instance.")
    if not candidates:
        leading = _leading_columns(cells, free)
        is_measured = not leading or cells.sheet.contains(leading[0], r"[.,][0-9]*[1-9]")
        if not roles[Role.ALGORITHM] and (is_measured or not has_repeats(cells.keys(leading))):
            numbering = {"to number the rows, each as an instance": {"instance_column": [NUMBERED_ROWS]}}
            raise Question("no column names the instances.", numbering)
        raise Question("no column is headed `instance`.", {"if that names them": {"instance_column": leading or free}})
    # Instance 1 of two functions, or a function in two dimensions, is two instances.
    parts = candidates[:1]
    for name in headed(free, (*headings.INSTANCE, "domain", *headings.DIMENSION)):
        may_name_rows = not _is_common(cells, name, algorithm) if algorithm.any() else name in headed(free, ["file"])
        if name not in parts and not may_name_rows and not cells.is_constant(name, cells.keys(parts)):
            parts.append(name)
    if len(parts) > 1:
        parts += headed(free, headings.DIMENSION)
    return [name for name in free if name in parts]


def _is_common(cells: Cells, heading: str, algorithm: np.ndarray) -> bool:
    """Whether some value stands beside several algorithms, as an instance does and a row number does not."""
    return bool(departures(algorithm, cells.keys([heading])).any())


def _leading_columns(cells: Cells, free: list[str]) -> list[str]:
    """A guess for a question: the first columns, while they repeat their values."""
    chosen: list[str] = []
    for name in free[:-1]:
        is_regular = len(set(np.bincount(cells.keys([*chosen, name])))) <= 2
        if chosen and (not is_regular or 2 * len(cells.levels(name)) > len(cells.sheet.lines)):
            break
        chosen.append(name)
    return chosen
