"""Weka's IBk with k = 2, except that a query never widens the attribute ranges for later ones."""

import numpy as np

from whywins.base.kernel import kernel

_TIED = 1e-12  # distances that are equal on paper may differ by rounding


@kernel
def two_nearest_vote(known: np.ndarray, labels: np.ndarray, queries: np.ndarray, classes: int) -> np.ndarray:
    """Both arrays have a row for each attribute, which is scaled to its range among the known instances.

    Every neighbour tied with the second nearest votes, and a tied vote goes to the first class.
    """
    attributes, count = known.shape
    weights = np.zeros(attributes)
    for attribute in range(attributes):
        low = high = known[attribute, 0]
        for value in known[attribute]:
            low, high = min(low, value), max(high, value)
        weights[attribute] = 1 / (high - low) ** 2 if high > low else 0.0
    chosen, distances, votes = (np.empty(queries.shape[1], np.int64), np.empty(count), np.empty(classes, np.int64))
    for query in range(queries.shape[1]):
        distances[:] = 0.0
        for attribute in range(attributes):
            weight, value, row = weights[attribute], queries[attribute, query], known[attribute]
            if weight:
                for other in range(count):
                    distances[other] += weight * (row[other] - value) ** 2
        first = second = np.inf
        for distance in distances:
            if distance < second:
                first, second = min(first, distance), max(first, distance)
        votes[:] = 0
        for other in range(count):
            if distances[other] <= second + _TIED:
                votes[labels[other]] += 1
        chosen[query] = 0
        for label in range(classes):
            if votes[label] > votes[chosen[query]]:
                chosen[query] = label
    return chosen
