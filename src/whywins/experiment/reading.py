"""Stored runs as arrays, read a batch at a time so that memory stays bounded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whywins.problem.run import CURVE_COLUMNS, EFFORT_COLUMNS, EVALUATIONS, SECONDS, VALUE
from whywins.results.curves import Curves, Horizon
from whywins.store.runs import FACTS, Span
from whywins.store.store import Store

_MOST_POINTS = 12_000_000  # of all the curves in a table: about 300 MB
_LEAST_POINTS = 4  # of one curve
_DOUBLE = np.dtype("<f8")  # of stored behaviour and curves
_SINGLE = np.dtype("<f4")  # of stored checkpoints
_NUMBER_TYPES = {"span": int, "seed": int, "value": float, "evaluations": float, "fitness": float, "seconds": float}
_FACT_TYPES = {name: _NUMBER_TYPES.get(name, object) for name in ("span", *FACTS)}


@dataclass(frozen=True)
class StoredRuns:
    facts: pd.DataFrame  # `span`, the position of each run's span, and the FACTS
    behaviour: pd.DataFrame
    curves: Curves


def read_runs(store: Store, spans: Sequence[Span], horizon: Horizon, expected: int) -> StoredRuns:
    """If the `expected` runs are very many, their curves are thinned, but stay exact at the horizon."""
    name_lists = store.runs.name_lists()
    most = max(_MOST_POINTS // max(expected, 1), _LEAST_POINTS)
    facts = []
    behaviour = []
    lengths = [np.zeros(1, int)]
    points = [np.empty((0, CURVE_COLUMNS))]
    for rows in store.runs.select(spans, [*FACTS, "behaviour_names", "behaviour", "curve"]):
        *columns, list_ids, packed, curves = zip(*rows, strict=True)
        facts.append(_fact_frame(columns))
        sizes = np.array([len(name_lists[number]) for number in list_ids]) * _DOUBLE.itemsize
        if (_sizes(packed) != sizes).any() or (_sizes(curves) % (CURVE_COLUMNS * _DOUBLE.itemsize)).any():
            raise store.database.damaged("a run")
        parts = [
            pd.DataFrame(np.frombuffer(content, _DOUBLE).reshape(len(places), len(names)), places, names)
            for names, places, content in _by_name_list(name_lists, list_ids, packed)
        ]
        behaviour.append(pd.concat(parts).sort_index())
        batch_lengths, batch_points = _thinned([curve or b"" for curve in curves], most, horizon)
        has_curve = batch_lengths > 0
        last_values = batch_points[np.cumsum(batch_lengths)[has_curve] - 1, VALUE]
        if (last_values != facts[-1]["value"][has_curve]).any():
            raise store.database.damaged("a run's curve")
        lengths.append(batch_lengths)
        points.append(batch_points)
    joined = np.concatenate(points)
    return StoredRuns(
        facts=pd.concat(facts or [_fact_frame([()] * len(_FACT_TYPES))], ignore_index=True),
        behaviour=_joined_behaviour(behaviour or [pd.DataFrame()]),
        curves=Curves(np.cumsum(np.concatenate(lengths)), joined[:, EVALUATIONS], joined[:, SECONDS], joined[:, VALUE]),
    )


def read_checkpoints(store: Store, spans: Sequence[Span], horizon: Horizon) -> pd.DataFrame:
    """Each run's behaviour at its last checkpoint within the horizon. NaN where it has none."""
    name_lists = store.runs.name_lists()
    batches = []
    for rows in store.runs.select(spans, ["behaviour_names", "checkpoints"]):
        _, list_ids, packed = zip(*rows, strict=True)
        sizes = _sizes(packed)
        widths = np.array([EFFORT_COLUMNS + len(name_lists[number]) for number in list_ids])
        if (sizes % (widths * _SINGLE.itemsize)).any():
            raise store.database.damaged("a run")
        parts = []
        for names, places, content in _by_name_list(name_lists, list_ids, packed):
            notes = np.frombuffer(content, _SINGLE).reshape(-1, EFFORT_COLUMNS + len(names)).astype(float)
            owners = np.repeat(places, sizes[places] // (_SINGLE.itemsize * notes.shape[1]))
            within = horizon.covers(notes[:, EVALUATIONS], notes[:, SECONDS])
            found = pd.DataFrame(notes[within, EFFORT_COLUMNS:], owners[within], names)
            parts.append(found[~found.index.duplicated(keep="last")])
        batches.append(pd.concat(parts).reindex(range(len(rows))))
    return _joined_behaviour(batches)


def _sizes(packed: Sequence[bytes | None]) -> np.ndarray:
    return np.array([len(content or b"") for content in packed])


def _fact_frame(columns: Sequence[Sequence[object]]) -> pd.DataFrame:
    typed = zip(_FACT_TYPES.items(), columns, strict=True)
    return pd.DataFrame({name: np.array(cells, kind) for (name, kind), cells in typed})


def _joined_behaviour(batches: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(batches, ignore_index=True).sort_index(axis=1).replace([np.inf, -np.inf], np.nan)


def _by_name_list(
    name_lists: dict[int, list[str]], list_ids: Sequence[int], packed: Sequence[bytes | None]
) -> Iterator[tuple[list[str], np.ndarray, bytes]]:
    """The runs that have the same indicators: those names, the runs' positions, and their bytes end to end."""
    numbers = np.array(list_ids)
    for number in np.unique(numbers).tolist():
        places = np.flatnonzero(numbers == number)
        yield name_lists[number], places, b"".join([packed[place] or b"" for place in places.tolist()])


def _thinned(curves: list[bytes], most: int, horizon: Horizon) -> tuple[np.ndarray, np.ndarray]:
    points = np.frombuffer(b"".join(curves), _DOUBLE).reshape(-1, CURVE_COLUMNS)
    lengths = np.array([len(curve) for curve in curves]) // (CURVE_COLUMNS * _DOUBLE.itemsize)
    if lengths.max() <= most:
        return lengths, points
    owners = np.repeat(np.arange(len(lengths)), lengths)
    places = np.arange(len(points)) - (np.cumsum(lengths) - lengths)[owners]
    strides = np.ceil(lengths / most).astype(int)
    within = horizon.covers(points[:, EVALUATIONS], points[:, SECONDS])
    is_last_within = within & ~np.append(within[1:], False)
    kept = (places % strides[owners] == 0) | (places >= lengths[owners] - 2) | is_last_within
    return np.bincount(owners[kept], minlength=len(lengths)), points[kept]
