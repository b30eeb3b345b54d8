"""Intervals in tables: two columns of numbers to compute with, or one column to read."""

from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_INTERVAL = "interval"
_LOW = "low"
_HIGH = "high"


def split_intervals(table: "pd.DataFrame") -> "pd.DataFrame":
    """A column of pairs, such as "95% interval", becomes "95% low" and "95% high"."""
    table = table.copy()
    for title in list(table.columns):
        if not str(title).endswith(_INTERVAL) or table[title].dtype.kind != "O":
            continue
        if not all(isinstance(cell, tuple | list) for cell in table[title].dropna()):
            continue
        place = list(table.columns).index(title)
        pairs = table.pop(title).astype(object)
        for end, suffix in enumerate((_LOW, _HIGH)):
            table.insert(place + end, title.removesuffix(_INTERVAL) + suffix, pairs.str.get(end).astype(float))
    return table


def joined_intervals(table: "pd.DataFrame") -> "pd.DataFrame":
    """The reverse of `split_intervals`."""
    import pandas as pd

    table = table.copy()
    for low, high in pairwise(list(table.columns)):
        stem = str(low).removesuffix(_LOW)
        if (low, high) != (stem + _LOW, stem + _HIGH):
            continue
        place = list(table.columns).index(low)
        pairs = [None if pd.isna(ends[0]) else ends for ends in zip(table.pop(low), table.pop(high), strict=True)]
        table.insert(place, stem + _INTERVAL, pd.Series(pairs, table.index, object))
    return table
