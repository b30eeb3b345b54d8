"""PC's chi-squared test, compiled. It gives the same p-values as causal-learn's."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special.cython_special import chdtrc

from whywins.base.kernel import kernel
from whywins.causal.clustering import design_effects


class ChiSquared:
    """It declines, with p = 0, to condition on more than `depth` variables or on a later tier.

    Sparse tables give false results, and an effect of both variables cannot be their common cause. With
    tiers it also declines conditions that fix one of the two, where the stock test would erase a true edge.

    With `groups`, the statistic is divided by the pair's design effect. `known` has a row of flags for each
    variable, and a test uses only the instances on which its two variables are known.
    """

    def __init__(
        self,
        data: np.ndarray,
        tiers: Sequence[int],
        depth: int,
        groups: np.ndarray | None = None,
        known: np.ndarray | None = None,
    ) -> None:
        self.columns = np.ascontiguousarray(data.T, np.uint8)
        self.sizes = self.columns.max(axis=1).astype(np.int64) + 1
        self.depth = depth
        self.tiered = any(tiers)
        self.later = [sum(1 << z for z, other in enumerate(tiers) if other > tier) for tier in tiers]
        self.known = np.ones(self.columns.shape, bool) if known is None else np.ascontiguousarray(known)
        self.design_effects = design_effects(self.columns, groups)
        # The outcome's edges are only screened here. A mixed model then tests them, with more power.
        outcome = int(np.argmax(tiers))
        self.design_effects[outcome] = self.design_effects[:, outcome] = 1.0
        self.p_values: dict[tuple[int, int], float] = {}

    def __call__(self, x: int, y: int, given: Iterable[int] = ()) -> float:
        conditions = 0
        for z in given:
            conditions |= 1 << z
        if conditions & self.later[x] & self.later[y] or conditions.bit_count() > self.depth:
            return 0.0
        key = (1 << x | 1 << y, conditions)
        if key not in self.p_values:
            self.p_values[key] = self._p_value(x, y, conditions)
        return self.p_values[key]

    def _p_value(self, x: int, y: int, conditions: int) -> float:
        """`conditions` has a bit for each variable."""
        statistic, freedom = _chi_squared(self.columns, self.known, self.sizes, x, y, conditions)
        if freedom:
            return chdtrc(freedom, statistic / self.design_effects[x, y])
        return 0.0 if conditions and self.tiered else 1.0


@kernel
def _chi_squared(
    columns: np.ndarray, known: np.ndarray, sizes: np.ndarray, x: int, y: int, conditions: int
) -> tuple[float, float]:
    width = sizes[x]
    height = sizes[y]
    cell = np.empty(columns.shape[1], np.uint32)
    of_x = columns[x]
    of_y = columns[y]
    for row in range(len(cell)):
        cell[row] = of_x[row] * height + of_y[row]
    cells = width * height
    for z in range(len(sizes)):
        if conditions >> z & 1:
            of_z = columns[z]
            stride = np.uint32(cells)
            for row in range(len(cell)):
                cell[row] += of_z[row] * stride
            cells *= sizes[z]
    counts = np.zeros(cells, np.int64)
    known_x = known[x]
    known_y = known[y]
    for row, index in enumerate(cell):
        counts[index] += known_x[row] & known_y[row]
    statistic = 0.0
    freedom = 0.0
    by_x = np.empty(width, np.int64)
    by_y = np.empty(height, np.int64)
    for start in range(0, cells, width * height):
        by_x[:] = 0
        by_y[:] = 0
        total = 0
        for i in range(width):
            for j in range(height):
                count = counts[start + i * height + j]
                by_x[i] += count
                by_y[j] += count
                total += count
        filled_x = filled_y = 0
        for i in range(width):
            filled_x += by_x[i] > 0
            filled_y = 0
            for j in range(height):
                filled_y += by_y[j] > 0
                if by_x[i] and by_y[j]:
                    expected = by_x[i] * by_y[j] / total
                    statistic += (counts[start + i * height + j] - expected) ** 2 / expected
        freedom += (filled_x - 1) * (filled_y - 1) if total else 0
    return statistic, freedom
