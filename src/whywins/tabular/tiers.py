"""Headers of two rows, such as algorithms above measures, as pandas and spreadsheets write them."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

Cells = list[str]


@dataclass(frozen=True)
class Tiers:
    """Columns that form a grid have a label in each tier. The others, such as the instance, have one heading."""

    headings: list[str]  # of every column
    labels: dict[str, tuple[str, str]]  # the upper and the lower, by the heading of each column in the grid
    titles: tuple[str, str]  # what the labels of each tier are, where the corner says so


def read_tiers(rows: Sequence[Cells], width: int) -> Tiers | None:
    """From the rows above the data. None unless they are plainly two tiers."""
    block = [([unicodedata.normalize("NFC", cell) for cell in cells] + [""] * width)[:width] for cells in rows]
    index_names = _index_names(block)
    if index_names:
        block = block[:-1]
    lead = len(index_names) or 1
    tiers = [cells for cells in block if any(cells[lead:])]
    if len(tiers) > 2:  # a row that says the same of every column tells none apart
        tiers = [cells for cells in tiers if len(set(filter(None, cells[lead:]))) > 1]
    if len(tiers) != 2:
        return None
    upper, lower = tiers
    spanned: Iterator[str] = accumulate(upper[lead:], lambda left, own: own or left)  # a merged cell is written once
    pairs = list(zip(spanned, lower[lead:], strict=True))
    in_grid = _groups_in_grid(pairs)
    headings = index_names or [lower[0] or upper[0]]
    labels = {}
    for column, (above, below) in enumerate(pairs, lead):
        heading = below or upper[column]
        if above in in_grid and below:
            heading = f"{above} / {below}"
            labels[heading] = (above, below)
        headings.append(heading)
    filled = list(filter(None, headings))
    if not labels or len(set(filled)) < len(filled):
        return None
    return Tiers(headings, labels, (upper[0], lower[0]))


def _index_names(block: Sequence[Cells]) -> Cells:
    """pandas gives the names of the first columns a row of their own, below the tiers."""
    if len(block) < 3:
        return []
    last = block[-1]
    count = max(column for column, cell in enumerate(last, 1) if cell)
    is_below_corner = not any(cell for cells in block[-3:-1] for cell in cells[1:count])
    return last[:count] if is_below_corner else []


def _groups_in_grid(pairs: Sequence[tuple[str, str]]) -> set[str]:
    """The upper labels that have some lower label in common with another."""
    distinct = {pair for pair in pairs if all(pair)}
    spread = Counter(below for _, below in distinct)
    return {above for above, below in distinct if spread[below] > 1}
