"""Predictions, and the warning that an instance is unlike those behind them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.base.findings import Findings, counted
from whywins.causal.variables import knob_of, names_a_choice

if TYPE_CHECKING:
    import pandas as pd

Ranges = Mapping[str, Sequence[float]]
_MARGIN = 0.1  # of an indicator's range in training
_MOST_MARGIN_BELOW = 0.25  # of its lowest value, so that a wide range does not excuse a value near zero
_SUREST_SHOWN = 0.99  # rounding must not promise certainty
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Findings):
    """Equal columns: `name`, `winner`, `probability`, `rule`, `outside_range`, and perhaps more."""

    columns: dict[str, list[Any]]

    @classmethod
    def by_choice(
        cls, names: list[str], options: Mapping[str, Sequence[Any]], chosen: np.ndarray, flags: list[list[str]]
    ) -> "Predictions":
        """Each instance takes the cells of its chosen option."""
        cells = {key: np.fromiter(values, object, len(values))[chosen].tolist() for key, values in options.items()}
        return cls({"name": names, **cells, "outside_range": flags})

    def __len__(self) -> int:
        return len(self.columns["name"])

    def __getitem__(self, row: int) -> dict[str, Any]:
        return {name: cells[row] for name, cells in self.columns.items()}

    @property
    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.columns)

    def conclusions(self) -> list[str]:
        lines = []
        for row in self.to_dict():
            probability = min(row["probability"], _SUREST_SHOWN)
            lines.append(f"{row['name']}: {row['winner']}, with probability {probability:.2f}. {row['rule']}")
            if "probe_evaluations" in row:
                lines[-1] += f" The probe cost {counted(row['probe_evaluations'], 'evaluation')}."
            if row["outside_range"]:
                lines[-1] += (
                    f" Do not rely on this: the model saw nothing like its "
                    f"{listing(row['outside_range'], _MOST_NAMED)}."
                )
        return lines

    def tables(self) -> dict[str, "pd.DataFrame"]:
        return {"Predictions": self.frame}

    def brief_tables(self) -> dict[str, "pd.DataFrame"]:
        return {}

    def to_dict(self) -> Any:  # a list, with a record for each instance
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True)]


def matched_columns(given: Any, needed: Collection[str], optional: Collection[str] = ()) -> dict[str, np.ndarray]:
    """The model's indicators among a user's columns, whatever their letter case, and any other words of its knobs."""
    spelled = {str(name).casefold(): name for name in given} | {name: name for name in given}
    found = {name: spelled.get(name, spelled.get(name.casefold())) for name in (*needed, *optional)}
    columns = {name: np.asarray(given[key], float) for name, key in found.items() if key is not None}
    for name in (*needed, *optional):
        if name in columns or not _knob(name):
            continue
        # `kind=word` is 0 throughout a table in which `kind` is never that word.
        if siblings := [key for key in given if _knob(str(key)) == _knob(name)]:
            columns[name] = np.asarray(given[siblings[0]], float) * 0
    if absent := [name for name in needed if name not in columns]:
        raise InputError(f"The model needs {listing(absent)}. Give a table with those features, by --features.")
    knobs = set(map(_knob, columns)) - {""}
    used = set(found.values())
    unseen = [key for key in given if key not in used and _knob(str(key)) in knobs]
    return columns | {str(key): np.asarray(given[key], float) for key in unseen}


def _knob(name: str) -> str:
    """`kind` for `kind=word`, and empty for any other name."""
    return knob_of(name).casefold() if names_a_choice(name) else ""


def outside_range(
    columns: Mapping[str, np.ndarray], count: int, ranges: Ranges, decisive: Collection[str]
) -> list[list[str]]:
    """For each instance, the indicators beyond the training range, and the words that no training instance had.

    Those that do not decide the prediction get a margin, or one of many would always be just outside.
    """
    flags: list[list[str]] = [[] for _ in range(count)]
    for name, (low, high) in ranges.items():
        if name in columns:
            margin = 0.0 if name in decisive else _MARGIN * (high - low)
            margin_below = min(margin, _MOST_MARGIN_BELOW * abs(low))
            beyond = (columns[name] < low - margin_below) | (columns[name] > high + margin)
            for row in np.flatnonzero(beyond | (np.isnan(columns[name]) & (name in decisive))).tolist():
                flags[row].append(name)
    counts = {_knob(name) for name, ends in ranges.items() if not set(ends) <= {0, 1}}  # such as `degree=1`
    choices = set(map(_knob, ranges)) - counts - {""}
    for name, values in columns.items():
        if name not in ranges and _knob(name) in choices:
            for row in np.flatnonzero(values == 1).tolist():
                flags[row].append(name)
    return flags
