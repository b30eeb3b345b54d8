"""The hybrids between two settings of one method, and the Shapley values that their losses give."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from scipy.stats import fisher_exact

from whywins.problem.algorithm import Algorithm
from whywins.results.statistics import ALPHA

Hybrid = frozenset[int]  # the differences on which it takes the first algorithm's side
ENDS = 2  # the two algorithms themselves


@dataclass(frozen=True)
class HybridPlan:
    """The hybrids that each instance runs. They start with the two ends, and each difference added to either."""

    differences: int
    hybrids: list[list[Hybrid]]
    orders: list[list[int]] | None  # a sampled order of the differences for each instance, or None for every hybrid

    @classmethod
    def enumerated(cls, differences: int, instances: int) -> "HybridPlan":
        sizes = range(2, differences - 1)
        between = [frozenset(chosen) for size in sizes for chosen in combinations(range(differences), size)]
        return cls(differences, [_near_the_ends(differences) + between] * instances, None)

    @classmethod
    def sampled(cls, differences: int, instances: int, rng: np.random.Generator) -> "HybridPlan":
        orders = [rng.permutation(differences).tolist() for _ in range(instances)]
        fixed = _near_the_ends(differences)
        hybrids = [fixed + _chain(order)[2:-2] + _chain(order[::-1])[2:-2] for order in orders]
        return cls(differences, hybrids, orders)

    @property
    def first(self) -> Hybrid:
        return frozenset(range(self.differences))

    @property
    def second(self) -> Hybrid:
        return frozenset()

    def column(self, hybrid: Hybrid) -> int:
        """Of a hybrid that every instance runs."""
        return self.hybrids[0].index(hybrid)

    def breaking(self, breakdowns: np.ndarray) -> set[Hybrid]:
        """Those that break down more often than either end. `breakdowns` has a row for each instance."""
        outcomes = defaultdict(list)
        for hybrids, own in zip(self.hybrids, breakdowns.tolist(), strict=True):
            for hybrid, is_broken in zip(hybrids, own, strict=True):
                outcomes[hybrid].append(is_broken)
        ends = [outcomes[self.first], outcomes[self.second]]
        return {hybrid for hybrid, own in outcomes.items() if fails_more(own, ends, ALPHA)}

    def imputed(self, losses: np.ndarray, is_unknown: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A hybrid that cannot run gets the loss that an additive fit to the instance's other hybrids gives it."""
        losses = losses.copy()
        for place in np.flatnonzero(is_unknown.any(axis=1)).tolist():
            hybrids = self.hybrids[rows[place]]
            takes = np.array([[each in hybrid for each in range(self.differences)] for hybrid in hybrids], float)
            unknown = is_unknown[place]
            start = losses[place, self.column(self.second)]
            effects = np.linalg.lstsq(takes[~unknown], losses[place, ~unknown] - start)[0]
            losses[place, unknown] = start + takes[unknown] @ effects
        return losses

    def contributions(self, losses: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each difference's Shapley value on these instances: what it saves, from the second algorithm to the first."""
        values = []
        for row, own in zip(rows.tolist(), losses, strict=True):
            loss_of = dict(zip(self.hybrids[row], own, strict=True))
            values.append(self._exact(loss_of) if self.orders is None else self._along(self.orders[row], loss_of))
        return np.array(values)

    def _exact(self, loss_of: dict[Hybrid, float]) -> np.ndarray:
        values = np.zeros(self.differences)
        for hybrid, loss in loss_of.items():
            for added in self.first - hybrid:
                weight = 1 / (self.differences * math.comb(self.differences - 1, len(hybrid)))
                values[added] += weight * (loss - loss_of[hybrid | {added}])
        return values

    def _along(self, order: list[int], loss_of: dict[Hybrid, float]) -> np.ndarray:
        """The mean over one order and its reverse."""
        values = np.zeros(self.differences)
        for steps in (order, order[::-1]):
            for added, (before, after) in zip(steps, pairwise(_chain(steps)), strict=True):
                values[added] += (loss_of[before] - loss_of[after]) / 2
        return values


def fails_more(failures: Sequence[bool], ends: Sequence[Sequence[bool]], alpha: float) -> bool:
    """Whether a mixture of two algorithms fails more often than both, by Fisher's test.

    If it does, its penalties would pass for an effect of what was mixed.
    """
    own, *others = ([sum(runs), len(runs) - sum(runs)] for runs in (failures, *ends))
    return any(failures) and all(fisher_exact([own, other], "greater").pvalue < alpha for other in others)


def count_of_all(differences: int) -> int:
    """The hybrids between the ends."""
    return 2**differences - ENDS


def count_of_sampled(differences: int) -> int:
    """Each difference added to either end, and the hybrids between along one order and its reverse."""
    return 2 * differences + 2 * max(differences - 3, 0)


def algorithm_of(hybrid: Hybrid, a: Algorithm, b: Algorithm, names: Sequence[str]) -> Algorithm | None:
    """None if its settings do not go together."""
    if len(hybrid) in (0, len(names)):
        return a if hybrid else b
    taken = [names[difference] for difference in sorted(hybrid)]
    return b.variant({name: a.parameters[name] for name in taken})


def _near_the_ends(differences: int) -> list[Hybrid]:
    everything = frozenset(range(differences))
    singles = [frozenset([difference]) for difference in everything]
    all_but_one = [everything - single for single in singles]
    return list(dict.fromkeys([frozenset(), everything, *singles, *all_but_one]))


def _chain(order: Sequence[int]) -> list[Hybrid]:
    return [frozenset(order[:length]) for length in range(len(order) + 1)]
