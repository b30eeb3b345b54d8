"""Tallying held-out choices into a selector's record."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.isotonic import isotonic_regression

from whywins.selection.record import Bands, Tally
from whywins.selection.scoring import Outcomes

_LEAST_IN_BAND = 30  # for a standard error below a tenth
_MOST_BANDS = 10
_RARELY = 0.05  # the share of new groups' instances that may be taken for those of known groups


def by_algorithm(found: Outcomes, algorithms: int) -> list[Tally]:
    return [_tally(found.are_best[found.choices == algorithm], None) for algorithm in range(algorithms)]


def by_familiarity(found: Outcomes, groups: np.ndarray | None = None) -> dict[str, Bands]:
    """The bands for familiar instances and for unfamiliar ones, or none if the policy measures no support.

    `groups` are those of the instances, if whole groups were held out.
    """
    if np.isnan(found.support).any():
        return {}

    def bands_of(kind: np.ndarray) -> Bands:
        rows = kind if kind.sum() >= _LEAST_IN_BAND else slice(None)
        return by_support(found.support[rows], found.are_best[rows], None if groups is None else groups[rows])

    return {"familiar": bands_of(found.are_familiar), "unfamiliar": bands_of(~found.are_familiar)}


def of_known_groups(found: Outcomes) -> dict[str, Bands]:
    """From instances that had siblings in training."""
    return {kind: replace(bands, of_known_groups=True) for kind, bands in by_familiarity(found).items()}


def of_new_groups(found: Outcomes, groups: np.ndarray, among_siblings: Callable[[], Outcomes]) -> dict[str, Bands]:
    """Where new groups hardly ever look familiar, their record says nothing of an instance that does."""
    bands = by_familiarity(found, groups)
    if bands and found.are_familiar.mean() <= _RARELY:
        bands["familiar"] = of_known_groups(among_siblings())["familiar"]
    return bands


def by_support(support: np.ndarray, are_best: np.ndarray, groups: np.ndarray | None = None) -> Bands:
    """Bands of like size, joined wherever more support did no better."""
    edges = _even_edges(support)
    bands = np.searchsorted(edges, support, "right")
    sizes = np.bincount(bands)
    rates = isotonic_regression(np.bincount(bands, are_best) / sizes, sample_weight=sizes)
    edges = edges[~np.isclose(rates[:-1], rates[1:])]
    bands = np.searchsorted(edges, support, "right")
    members = [bands == band for band in range(len(edges) + 1)]
    tallies = [_tally(are_best[rows], None if groups is None else groups[rows]) for rows in members]
    return Bands(edges.tolist(), tallies)


def _even_edges(support: np.ndarray) -> np.ndarray:
    """Choices of equal support stay together, and no band is left short."""
    least = max(_LEAST_IN_BAND, len(support) // _MOST_BANDS)
    values, counts = np.unique(support, return_counts=True)
    edges = []
    banded = 0
    for value, below in zip(values[1:], np.cumsum(counts)[:-1], strict=True):
        if min(below - banded, len(support) - below) >= least:
            edges.append(value)
            banded = below
    return np.array(edges)


def _tally(are_best: np.ndarray, groups: np.ndarray | None) -> Tally:
    return Tally(int(are_best.sum()), len(are_best), None if groups is None else len(np.unique(groups)))
