"""The map over which a search spreads: two indicators of an instance, and a grid on them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whywins.base.parallel import in_parallel
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance

Coordinates = tuple[float, ...]
Cell = tuple[int | None, ...]
AXES = 2
_LOG_SPAN = 20  # an axis is logarithmic if its largest value is so many times its smallest, and most are small
_OVERHANG = 0.1  # of the grid's side, by which instances may lie outside it before it is drawn again


@dataclass(frozen=True)
class Axis:
    name: str
    is_log: bool = False


def described(instance: ProblemInstance, features: Features, wanted: Sequence[str] | None = None) -> dict[str, float]:
    """Its indicators, and summaries of its content, which stand in where a problem has too few."""
    values = features.of(instance, wanted)
    if wanted is None or any(name not in values for name in wanted):
        return _summaries(instance) | values
    return values


def indicator_frame(instances: Sequence[ProblemInstance], features: Features, jobs: int | None) -> pd.DataFrame:
    rows = in_parallel(lambda instance: described(instance, features), instances, jobs)
    return pd.DataFrame(rows, dtype=float).replace([np.inf, -np.inf], np.nan)


def _summaries(instance: ProblemInstance) -> dict[str, float]:
    summaries = {}
    for name, part in instance.parts().items():
        numbers = np.array(_numbers(part), float)
        if isinstance(part, int | float):
            summaries[name] = float(part)
        elif isinstance(part, str | list) or np.ndim(part):
            summaries[f"length of {name}"] = float(len(part))
            if len(numbers):
                summaries[f"mean of {name}"] = float(numbers.mean())
                summaries[f"spread of {name}"] = float(numbers.std())
                summaries[f"mean step in {name}"] = float(np.abs(np.diff(numbers)).sum() / max(len(numbers) - 1, 1))
    return summaries


def _numbers(part: object) -> Sequence[float] | np.ndarray:
    if isinstance(part, np.ndarray):
        return part.ravel() if part.dtype.kind in "biuf" else []
    if isinstance(part, list):
        return [number for item in part for number in _numbers(item)]
    return [part] if isinstance(part, int | float) else []


def size_of(instance: ProblemInstance) -> int:
    """How many numbers and letters it takes to write."""
    return _size(list(instance.parts().values()))


def _size(part: object) -> int:
    if isinstance(part, list):
        return sum(map(_size, part))
    return len(part) if isinstance(part, str) else int(np.size(part))  # type: ignore[arg-type]


def principal_variables(frame: pd.DataFrame, tiers: Sequence[Sequence[str]]) -> list[str]:
    """McCabe's: in turn, the column whose ranks explain most of what is left of all. Earlier tiers go first."""
    chosen: list[str] = []
    for tier in tiers:
        ranks = frame[[name for name in frame if name in tier or name in chosen]].rank(pct=True).fillna(0.5)
        left = ranks - ranks.mean()
        for name in chosen:
            left = _without(left, name)
        while len(chosen) < AXES and len(usable := left.loc[:, left.abs().max() > 1e-9].columns):
            explained = (left.T @ left[usable]).pow(2).sum() / left[usable].pow(2).sum()
            # A column of few values makes few cells, however much it explains.
            explained *= np.log(frame[usable].nunique().clip(upper=32))
            chosen.append(str(explained.round(9).idxmax()))
            left = _without(left, chosen[-1])
    return chosen


def _without(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    column = frame[name].to_numpy()
    return frame - np.outer(column, column @ frame.to_numpy() / (column @ column))


def axis_of(values: pd.Series) -> Axis:
    low, middle, high = values.quantile([0, 0.5, 1])
    return Axis(str(values.name), is_log=bool(low > 0 and high > _LOG_SPAN * low and 4 * middle < high))


def point_of(values: Mapping[str, float], axes: Sequence[Axis]) -> Coordinates:
    return tuple(float(values.get(axis.name, math.nan)) for axis in axes)


@dataclass(frozen=True)
class Grid:
    """It has cells beyond its ends too, and one for an unknown value."""

    axes: Sequence[Axis]
    ends: Sequence[tuple[float, float]]  # in logarithms on a log axis
    divisions: int

    @classmethod
    def around(cls, points: Sequence[Coordinates], axes: Sequence[Axis], divisions: int) -> "Grid":
        ends = []
        for place, axis in enumerate(axes):
            known = [at for point in points if math.isfinite(at := _coordinate(point[place], axis))] or [0.0]
            ends.append((min(known), max(known)))
        return cls(axes, ends, divisions if len(axes) == AXES else 2 * divisions)

    def cell(self, point: Coordinates) -> Cell:
        shares = self._shares(point)
        return tuple(
            math.floor(share * (self.divisions - 1) + 0.5) if math.isfinite(share) else None for share in shares
        )

    def covers(self, other: "Grid") -> bool:
        ends = zip(self.ends, other.ends, strict=True)
        return all(max(low - start, end - high) <= _OVERHANG * (high - low) for (low, high), (start, end) in ends)

    def _shares(self, point: Coordinates) -> list[float]:
        spans = zip(point, self.axes, self.ends, strict=True)
        return [(_coordinate(value, axis) - low) / (high - low or 1e-9) for value, axis, (low, high) in spans]


def _coordinate(value: float, axis: Axis) -> float:
    if not axis.is_log:
        return value
    return math.log(value) if value > 0 else math.nan
