"""Weka's IBk with k = 2, except that a query never widens the attribute ranges for later ones."""

import numpy as np

from whywins.base.kernel import inlined, kernel

_TIED = 1e-12  # distances that are equal on paper may differ by rounding
_QUERIES_AT_ONCE = 160  # every inner loop runs over these, which lets it use vector instructions
_ATTRIBUTES_AT_ONCE = 4
_VECTOR = 16  # queries are padded to a multiple of this, so that no loop has a slow remainder


@kernel
def two_nearest_vote(known: np.ndarray, labels: np.ndarray, queries: np.ndarray, classes: int) -> np.ndarray:
    """Both arrays have a row for each attribute, which is scaled to its range among the known instances.

    Every neighbour tied with the second nearest votes, and a tied vote goes to the first class.
    """
    scales = _scales(known)
    points = _scaled(known, scales, 0, known.shape[1], known.shape[1])
    chosen = np.zeros(queries.shape[1], np.int64)
    for start in range(0, queries.shape[1], _QUERIES_AT_ONCE):
        count = min(_QUERIES_AT_ONCE, queries.shape[1] - start)
        width = -(-count // _VECTOR) * _VECTOR
        batch = _scaled(queries, scales, start, count, width)
        distances = np.empty((len(labels), width))
        votes = np.zeros((classes, width))
        first = np.full(width, np.inf)
        second = np.full(width, np.inf)
        for other in range(len(labels)):
            row = distances[other]
            _measure(points, other, batch, row)
            for query in range(width):
                distance = row[query]
                nearest = first[query]
                farther = distance if distance > nearest else nearest
                first[query] = distance if distance < nearest else nearest
                second[query] = farther if farther < second[query] else second[query]
        for other in range(len(labels)):
            row = distances[other]
            tally = votes[labels[other]]
            for query in range(width):
                tally[query] += 1.0 if row[query] <= second[query] + _TIED else 0.0
        for query in range(count):
            for label in range(classes):
                if votes[label, query] > votes[chosen[start + query], query]:
                    chosen[start + query] = label
    return chosen


@kernel
def _scales(known: np.ndarray) -> np.ndarray:
    """The inverse of each attribute's range, or 0 for a constant one."""
    scales = np.empty(len(known))
    for attribute, values in enumerate(known):
        low = high = values[0]
        for value in values:
            low = value if value < low else low
            high = value if value > high else high
        scales[attribute] = 1 / (high - low) if high > low else 0.0
    return scales


@kernel
def _scaled(values: np.ndarray, scales: np.ndarray, start: int, count: int, width: int) -> np.ndarray:
    """Some columns, without the constant attributes, and padded with zeros to whole groups of attributes."""
    groups = max(-(-int(np.count_nonzero(scales)) // _ATTRIBUTES_AT_ONCE), 1)
    scaled = np.zeros((groups * _ATTRIBUTES_AT_ONCE, width))
    filled = 0
    for attribute, scale in enumerate(scales):
        if scale:
            source = values[attribute, start:]
            target = scaled[filled]
            for column in range(count):
                target[column] = source[column] * scale
            filled += 1
    return scaled


@inlined
def _measure(points: np.ndarray, other: int, batch: np.ndarray, row: np.ndarray) -> None:
    """Write each query's squared distance from one known instance into `row`."""
    for k in range(0, len(points), _ATTRIBUTES_AT_ONCE):
        a = points[k, other]
        b = points[k + 1, other]
        c = points[k + 2, other]
        d = points[k + 3, other]
        of_a = batch[k]
        of_b = batch[k + 1]
        of_c = batch[k + 2]
        of_d = batch[k + 3]
        for query in range(len(row)):
            first_two = (of_a[query] - a) ** 2 + (of_b[query] - b) ** 2
            last_two = (of_c[query] - c) ** 2 + (of_d[query] - d) ** 2
            squares = first_two + last_two
            row[query] = row[query] + squares if k else squares
