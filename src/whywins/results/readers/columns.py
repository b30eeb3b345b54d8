"""What each column of a user's results table is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from whywins.base.errors import InputError, listing
from whywins.tabular.sheet import Sheet

_INSTANCE = ("instance", "instanceid", "instancename", "problem", "problemid", "dataset", "benchmark", "task",
             "file", "filename", "id", "name")  # fmt: skip
_ALGORITHM = ("algorithm", "algorithmid", "algorithmname", "solver", "solvername", "algo", "alg", "method", "heuristic")
_RUN = ("run", "repetition", "rep", "seed", "runid", "runnumber", "trial", "replicate", "repeat")
_STATUS = ("status", "runstatus")
_FAMILY = ("family", "group")
RUN_TIMES = ("runtime", "time", "cputime", "walltime", "seconds", "elapsed", "par10", "times", "runtimes", "timems")
USUALLY_MAXIMISED = ("accuracy", "auc", "f1", "precision", "recall", "profit", "reward", "score", "fitness")
_VALUE = ("value", "performance", "result", "objective", "obj", "cost", "score", "quality", "accuracy", "error", "loss")


@dataclass(frozen=True)
class TableOptions:
    """What a user may say about a table. Whatever is left out is read from the headings."""

    measure: str | None = None
    maximise: bool = False
    behaviour: Sequence[str] = ()
    cutoff: float | None = None
    time: str | None = None
    algorithms: Sequence[str] = ()
    instance_column: str | None = None
    algorithm_column: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Roles:
    instance: str
    algorithm: str | None  # None in a wide table
    values: list[str]
    run: str | None
    status: str | None
    time: str | None
    family: str | None
    behaviour: list[str]
    others: list[str]


def instance_column(sheet: Sheet, stated: str | None = None) -> str:
    if stated:
        return sheet.column(stated)
    first = next(iter(sheet.columns))
    if headed := sheet.headed(_INSTANCE):
        return headed[0]
    if first in ("column 1", "index") or not sheet.is_numeric(first):
        return first
    raise InputError(
        f"no column is plainly the instance identifier, among {listing(sheet.columns)}. "
        "Head one `instance`, or name it with --instance-column."
    )


def row_labels(sheet: Sheet) -> list[str]:
    """Columns that only name or number the rows, as pandas writes its index. They are no features."""
    return sheet.headed(("column1", "unnamed0", "index", "id", "name", "file", "filename"))


def family_column(sheet: Sheet) -> str | None:
    return _first(sheet.headed(_FAMILY))


def find_roles(sheet: Sheet, options: TableOptions, behaviour: Sequence[str]) -> Roles:
    instance = instance_column(sheet, options.instance_column)
    algorithm = sheet.column(options.algorithm_column) if options.algorithm_column else _first(sheet.headed(_ALGORITHM))
    run, status, family = _first(sheet.headed(_RUN)), _first(sheet.headed(_STATUS)), family_column(sheet)
    time = sheet.column(options.time) if options.time else None
    taken = {instance, algorithm, run, status, family, time, *row_labels(sheet), *behaviour}
    free = [heading for heading in sheet.columns if heading not in taken]
    if algorithm is None:
        values = [sheet.column(name) for name in options.algorithms] or [
            name for name in free if sheet.is_numeric(name) and not re.match(r"feat(ure)?(?![a-z])", name.lower())
        ]
        if len(values) < 2 or status or sheet.headed(["value"]):
            raise InputError(
                f"among {listing(sheet.columns)} there is neither a column of algorithm names nor a column "
                "for each algorithm. Head one `algorithm`, or name it with --algorithm-column."
            )
    else:
        values = [sheet.column(options.measure) if options.measure else _value_column(sheet, free)]
        time = time or _first([name for name in sheet.headed(RUN_TIMES) if name in free and name not in values])
        if not options.time and values[0] in sheet.headed(RUN_TIMES):
            time = None
    if overlap := set(values) & set(behaviour):
        raise InputError(f"{overlap.pop()!r} is an outcome, so it cannot be behaviour too. Take it out of --behaviour.")
    others = [heading for heading in free if heading not in values and heading != time]
    return Roles(instance, algorithm, values, run, status, time, family, list(behaviour), others)


def _value_column(sheet: Sheet, free: list[str]) -> str:
    numeric = [heading for heading in free if sheet.is_numeric(heading)]
    for candidates in (free, numeric, sheet.headed(_VALUE), sheet.headed(_VALUE + RUN_TIMES)):
        if len(chosen := [heading for heading in candidates if heading in free]) == 1:
            return chosen[0]
    raise InputError(
        f"it is not plain which column holds the result, among {listing(numeric)}. Name it with --measure."
    )


def _first(headings: list[str]) -> str | None:
    return headings[0] if headings else None
