"""What a user may say about a results table, and how a message spells it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TableOptions:
    """Whatever is left out is read from the table. `read_results` describes each option."""

    measure: str | None = None
    maximise: bool = False
    behaviour: Sequence[str] = ()
    cutoff: float | None = None
    time: str | None = None
    algorithms: Sequence[str] = ()
    instance_column: Sequence[str] = ()
    algorithm_column: Sequence[str] = ()
    run_column: Sequence[str] = ()
    progress: Sequence[str] = ()
    where: Sequence[str] = ()
    status: str | None = None
    failed_value: Sequence[str] = ()
    group: str | None = None
    feature_columns: Sequence[str] = ()
    ignore: Sequence[str] = ()
    sheet: str | None = None
    features_sheet: str | None = None
    decimal: str | None = None


def typed(option: str, *values: str) -> str:
    """An option as it must be typed in a shell."""
    return f"`--{option} {shlex.quote(','.join(values))}`"
