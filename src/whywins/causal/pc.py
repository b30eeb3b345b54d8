"""causal-learn's PC algorithm, in Colombo and Maathuis's stable form, with tiers and a compiled chi-squared test."""

from collections.abc import Iterable, Sequence

import numpy as np
from causallearn.graph.Endpoint import Endpoint
from causallearn.graph.GraphNode import GraphNode
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT_Base, register_ci_test
from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge
from scipy.special.cython_special import chdtrc

from whywins.base.kernel import kernel
from whywins.causal.clustering import design_effects
from whywins.results.statistics import ALPHA

Arrows = set[tuple[int, int]]  # an undecided edge is there both ways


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


class _Test(CIT_Base):
    """Our test, in the form that causal-learn takes."""

    method = "whywins"

    def __init__(self, data: np.ndarray, test: ChiSquared) -> None:
        self.test = test

    def __call__(self, x: int, y: int, given: Iterable[int] = ()) -> float:
        return self.test(int(x), int(y), map(int, given))

    def __deepcopy__(self, memo: dict[int, object]) -> "_Test":
        """Each step of PC copies the graph, and would copy the data with it."""
        return self


register_ci_test(_Test.method, _Test)


def run_pc(
    levels: np.ndarray,
    tiers: Sequence[int],
    depth: int,
    groups: np.ndarray | None = None,
    known: np.ndarray | None = None,
) -> Arrows:
    """`levels` has a column for each variable. No arrow points to an earlier tier."""
    names = [f"v{column}" for column in range(len(tiers))]
    # Tiers forbid no edge both ways, which would make causal-learn invent a collider.
    knowledge = BackgroundKnowledge()
    for name, tier in zip(names, tiers, strict=True):
        knowledge.add_node_to_tier(GraphNode(name), tier)
    found = pc(
        levels,
        ALPHA,
        indep_test=_Test.method,
        test=ChiSquared(levels, tiers, depth, groups, known),
        max_k=depth,
        background_knowledge=knowledge,
        node_names=names,  # without them, the knowledge is silently ignored
        show_progress=False,
    )
    return {(x, y) for x, y in np.argwhere(found.G.graph == Endpoint.TAIL.value).tolist()}


def one_way(arrows: Arrows) -> Arrows:
    return {(x, y) for x, y in arrows if (y, x) not in arrows}
