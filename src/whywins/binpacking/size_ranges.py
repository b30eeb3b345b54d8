"""The share of an instance's items in each range of sizes: the attributes of Sim, Hart and Paechter."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from whywins.binpacking.instance import Instance

FIXED_CUTS = (0.25, 0.33, 0.5)  # as printed under the paper's Figure 4


def range_shares(instance: Instance, cuts: Sequence[float]) -> np.ndarray:
    """Cuts are ascending shares of the capacity. A range includes its upper end."""
    ascending = instance.sizes[::-1] / instance.reduced_capacity
    up_to = ascending.searchsorted((-np.inf, *cuts, np.inf), side="right")
    return (up_to[1:] - up_to[:-1]) / max(len(instance), 1)


def range_indicators(instance: Instance, cuts: Sequence[float]) -> dict[str, float]:
    names = (f"share_{100 * low:.5g}_to_{100 * high:.5g}" for low, high in pairwise((0, *cuts, 1)))
    return dict(zip(names, range_shares(instance, cuts).tolist(), strict=True))
