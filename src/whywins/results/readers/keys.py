"""The columns that say whose run a row is: the instance, the algorithm and the run."""

from dataclasses import dataclass

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.results.readers import headings
from whywins.results.readers.cells import Cells, first_rows, has_repeats, numbered
from whywins.results.readers.headings import headed
from whywins.results.readers.options import TableOptions, typed
from whywins.results.readers.roles import Role, Roles
from whywins.results.readers.statuses import holds_statuses, is_flag
from whywins.tabular.numbers import MISSING


@dataclass(frozen=True, eq=False)
class Keys:
    """Each row's instance, algorithm and run, as numbers. All rows of a wide table have algorithm 0."""

    instance: np.ndarray
    algorithm: np.ndarray
    pair: np.ndarray  # the instance and the algorithm
    run: np.ndarray  # the pair and the run's label, if it has one
    is_labelled: np.ndarray


def find_keys(cells: Cells, roles: Roles, options: TableOptions) -> Keys:
    if not roles[Role.ALGORITHM]:
        roles.give(Role.ALGORITHM, _headed_algorithm(cells, roles))
    if not roles[Role.IDENTIFIER]:
        roles.give(Role.IDENTIFIER, _identifier(cells, roles))
    roles.give(Role.RUN, headed(roles.free, headings.RUN))
    instance = cells.keys(roles[Role.IDENTIFIER])
    if not roles[Role.ALGORITHM]:
        roles.give(Role.ALGORITHM, _unheaded_algorithm(cells, roles, instance, options))
    algorithm = cells.keys(roles[Role.ALGORITHM])
    pair = numbered(instance, algorithm)
    is_labelled = np.zeros(len(pair), bool)
    for heading in roles[Role.RUN]:
        is_labelled |= _labels_a_run(cells, heading)
    return Keys(instance, algorithm, pair, numbered(pair, cells.keys(roles[Role.RUN])), is_labelled)


def _labels_a_run(cells: Cells, heading: str) -> np.ndarray:
    """A seed of -1, or one that never changes, does not tell runs apart."""
    codes, levels = cells.sheet.coded(heading)
    if len(levels) == 1 and "seed" in heading.casefold():
        return np.zeros(len(codes), bool)
    return np.array([level.lower() not in (*MISSING, "-1", "-1.0") for level in levels])[codes]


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
    several = [name for name in plain + likely if len(cells.levels(name)) > 1]
    return (several or plain)[:1]


def _unheaded_algorithm(cells: Cells, roles: Roles, instance: np.ndarray, options: TableOptions) -> list[str]:
    """With one column of results, the only text that varies within an instance names the algorithm."""
    varying = [name for name in roles.free if not cells.is_constant(name, instance)]
    texts = [name for name in varying if not cells.is_numeric(name) and not holds_statuses(cells, name)]
    texts = [name for name in texts if not is_flag(cells, name)]
    numbers = [name for name in varying if cells.is_numeric(name) and not headed([name], headings.ROW_LABEL)]
    has_one_result = roles[Role.MEASURE] or (len(numbers) == 1 and not options.algorithms)
    if len(texts) != 1 or not has_one_result:
        return []
    other = roles[Role.IDENTIFIER][0]
    if not options.instance_column and not headed([other], (*headings.INSTANCE, *headings.ROW_NAME)):
        raise InputError(
            f"it is not plain whether {texts[0]} or {other} names the algorithm. "
            f"Add {typed('algorithm-column', texts[0])} or {typed('algorithm-column', other)}."
        )
    return texts


def usual_identifier(cells: Cells, free: list[str]) -> list[str]:
    """The columns that could identify an instance, the likeliest first."""
    first = [name for name in free[:1] if name in ("column 1", "index") or not cells.is_numeric(name)]
    named = headed(free, headings.INSTANCE) + cells.sheet.headed(headings.ROW_NAME)
    return [name for name in dict.fromkeys(named + first) if name in free]


def _identifier(cells: Cells, roles: Roles) -> list[str]:
    algorithm = cells.keys(roles[Role.ALGORITHM])
    free = [name for name in roles.free if not headed([name], headings.RUN)]
    candidates = usual_identifier(cells, free)
    if algorithm.any():
        texts = [name for name in free if not cells.is_numeric(name) and not holds_statuses(cells, name)]
        shared = [name for name in candidates + texts[:1] if _is_common(cells, name, algorithm)]
        candidates = shared or headed(candidates, headings.INSTANCE)
    elif candidates[:1] == ["column 1"] and cells.is_numeric("column 1"):  # row numbers, perhaps before names
        candidates = usual_identifier(cells, free[1:]) or candidates
    if not candidates:
        raise InputError(
            f"no column is plainly the instance identifier, among {listing(cells.sheet.columns)}. "
            f"Name one or several, as in {typed('instance-column', *_leading_columns(cells, free))}."
        )
    return _with_further_parts(cells, candidates[0], free, algorithm)


def _is_common(cells: Cells, heading: str, algorithm: np.ndarray) -> bool:
    """Whether some value stands beside several algorithms, as an instance does and a row number does not."""
    keys = cells.keys([heading])
    return bool((algorithm != algorithm[first_rows(keys)][keys]).any())


def _with_further_parts(cells: Cells, first: str, free: list[str], algorithm: np.ndarray) -> list[str]:
    """Instance 1 of two functions, or a function in two dimensions, is two instances."""
    parts = [first]
    for name in headed(free, (*headings.INSTANCE, *headings.DIMENSION)):
        may_name_rows = not _is_common(cells, name, algorithm) if algorithm.any() else name in headed(free, ["file"])
        if name != first and not may_name_rows and not cells.is_constant(name, cells.keys(parts)):
            parts.append(name)
    if len(parts) > 1:
        parts += headed(free, headings.DIMENSION)
    return [name for name in free if name in parts]


def _leading_columns(cells: Cells, free: list[str]) -> list[str]:
    """A guess for a message: the first columns, while they repeat their values."""
    chosen = free[:1]
    for name in free[1:-1]:
        is_regular = len(set(np.bincount(cells.keys([*chosen, name])))) <= 2
        if not is_regular or 2 * len(cells.levels(name)) > len(cells.sheet.lines):
            break
        chosen.append(name)
    return chosen
