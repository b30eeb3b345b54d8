"""A table with two header rows, made into a long one with a column of algorithm names."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from whywins.base.errors import InputError, listing
from whywins.results.readers import headings
from whywins.results.readers.options import TableOptions, typed
from whywins.results.readers.sources import split_names
from whywins.tabular.sheet import Sheet, heading_key
from whywins.tabular.tiers import Tiers

_ALGORITHM = "algorithm"
_UPPER = 0
_LOWER = 1


def stacked(sheet: Sheet, options: TableOptions) -> Sheet:
    """Each row becomes one for each algorithm."""
    if sheet.tiers is None:
        return sheet
    tier = _algorithm_tier(sheet.tiers, options)
    grid = {(pair[tier], pair[1 - tier]): sheet.columns[heading] for heading, pair in sheet.tiers.labels.items()}
    algorithms = _labels(sheet.tiers, tier)
    measures = _labels(sheet.tiers, 1 - tier)
    count = len(sheet.lines)
    rows = np.repeat(np.arange(count), len(algorithms))
    owners = np.tile(np.arange(len(algorithms)), count)
    columns = {name: cells.take(rows) for name, cells in sheet.columns.items() if name not in sheet.tiers.labels}
    if clashes := [name for name in (_ALGORITHM, *measures) if name in columns]:
        raise InputError(
            f"the table has several header rows, and {clashes[0]!r} heads two kinds of column. Rename one."
        )
    columns[_ALGORITHM] = pa.chunked_array([algorithms]).take(owners)
    blank = pa.chunked_array([[""] * count])
    for measure in measures:
        parts = [grid.get((algorithm, measure), blank).cast(pa.string()).fill_null("") for algorithm in algorithms]
        end_to_end = pa.chunked_array([chunk for part in parts for chunk in part.chunks])
        columns[measure] = end_to_end.take(owners * count + rows)
    return replace(sheet, columns=columns, lines=sheet.lines[rows])


def _labels(tiers: Tiers, tier: int) -> list[str]:
    return list(dict.fromkeys(pair[tier] for pair in tiers.labels.values()))


def _algorithm_tier(tiers: Tiers, options: TableOptions) -> int:
    """The options decide, or else the corner of the header, or else which tier reads like measures."""
    upper = _labels(tiers, _UPPER)
    lower = _labels(tiers, _LOWER)
    named = set(split_names(options.algorithms, upper + lower))
    measure = heading_key(options.measure or "")
    titled = headings.headed(tiers.titles, headings.ALGORITHM + headings.LIKELY_ALGORITHM)
    # For each clue, whether it speaks for algorithms in the upper tier, and whether in the lower.
    clues = [
        (measure in map(heading_key, lower), measure in map(heading_key, upper)),
        (bool(named.intersection(upper)), bool(named.intersection(lower))),
        (tiers.titles[_UPPER] in titled, tiers.titles[_LOWER] in titled),
        (_are_measures(lower), _are_measures(upper)),
    ]
    for for_upper, for_lower in clues:
        if for_upper != for_lower:
            return _UPPER if for_upper else _LOWER
    raise InputError(
        f"the table has several header rows, and it is not plain whether {listing(upper, 5)} or {listing(lower, 5)} "
        f"are the algorithms. Name the result, as in {typed('measure', lower[0])} or {typed('measure', upper[0])}."
    )


def _are_measures(labels: Sequence[str]) -> bool:
    """Half will do, since a problem has words of its own. One among many may be a name such as `best-fit`."""
    known = [label for label in labels if headings.is_trace(label) or headings.is_statistic(label)]
    return 2 * len(known) >= len(labels)
