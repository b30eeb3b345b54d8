"""The effective sample size of instances that come in groups. `groups` is None where each stands alone."""

import numpy as np

from whywins.results.statistics import (
    Interval,
    critical_t,
    critical_z,
    group_freedom,
    jackknife_variance,
    share_interval,
    weighted_group_size,
)

_LEAST_EXCEPTIONS = 5  # with fewer, a region cannot show how its exceptions cluster
_ROUNDING = 1e-12


def intraclass_correlation(flags: np.ndarray, groups: np.ndarray) -> float:
    """The share of the variance that lies between groups, by one-way analysis of variance.

    `flags` has a row for each level of a variable. One that never varies counts as wholly clustered.
    """
    sizes = np.bincount(groups)
    filled = sizes > 0
    count = len(groups)
    group_count = int(filled.sum())
    if group_count in (1, count):
        return 0.0
    totals = np.array([np.bincount(groups, row)[filled] for row in flags])
    explained = (totals**2 / sizes[filled]).sum()
    within = (totals.sum() - explained) / (count - group_count)
    between = (explained - (totals.sum(axis=1) ** 2).sum() / count) / (group_count - 1)
    typical_size = (count - (sizes**2).sum() / count) / (group_count - 1)
    variance = between + (typical_size - 1) * within
    return float(np.clip((between - within) / variance, 0, 1)) if variance > _ROUNDING else 1.0


def design_effects(levels: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """For each two rows of `levels`, how far the groups inflate their chi-squared statistic (Scott and Holt)."""
    if groups is None:
        return np.ones((len(levels), len(levels)))
    clustered = [intraclass_correlation(row == np.arange(row.max() + 1)[:, None], groups) for row in levels]
    return 1 + (weighted_group_size(groups) - 1) * np.outer(clustered, clustered)


def effective_share(hits: np.ndarray, groups: np.ndarray | None, rows: np.ndarray) -> float:
    """The effective sample size for the rate of hits among these rows, as a share of their number.

    This is Korn and Graubard's effective size, which also pays for estimating a variance from few groups.
    """
    if groups is None or not len(rows):
        return 1.0
    own_hits = hits[rows]
    own_groups = groups[rows]
    share = own_hits.mean()
    size = weighted_group_size(own_groups)
    if size == 1:
        return 1.0
    if size == len(rows) or min(share, 1 - share) * len(rows) < _LEAST_EXCEPTIONS:
        design_effect = 1 + (size - 1) * intraclass_correlation(hits[None], groups)
    else:
        design_effect = jackknife_variance(own_hits, own_groups) * len(rows) / (share * (1 - share))
    few_groups = (critical_z() / critical_t(group_freedom(own_groups))) ** 2
    return float(max(few_groups / max(design_effect, 1.0), 1 / size))


def grouped_share_interval(hits: np.ndarray, groups: np.ndarray | None) -> Interval:
    share = effective_share(hits, groups, np.arange(len(hits)))
    return share_interval(share * hits.sum(), share * len(hits))
