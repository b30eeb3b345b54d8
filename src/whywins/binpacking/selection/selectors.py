"""The selectors that read an instance's items, as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from whywins.binpacking.indicators import CHEAP
from whywins.binpacking.instance import Instance
from whywins.binpacking.selection.evolution import ITERATIONS, Fitness, evolve
from whywins.binpacking.selection.per_bin import PER_BIN, PerBinPacker, bin_rules, training_states
from whywins.binpacking.selection.policy import NeighbourPolicy, encoded
from whywins.binpacking.size_ranges import FIXED_CUTS
from whywins.problem.algorithm import Algorithm
from whywins.selection.forest import fit_forest
from whywins.selection.model import SelectorModel
from whywins.selection.policies import Policy
from whywins.selection.selectors import Selector


class FixedNeighbours(Selector):
    """The paper's baseline: two nearest neighbours on the ranges cut at 0.25, 0.33 and 0.5."""

    name, reads_instances, learns_from_fitness = "fixed-knn", True, True

    def _cuts(self, instances: Sequence[Instance], labels: np.ndarray) -> Sequence[float]:
        return FIXED_CUTS

    def _train(self, features: pd.DataFrame, instances: Any, losses: pd.DataFrame) -> Policy:
        labels = losses.to_numpy().argmin(axis=1)
        cuts = self._cuts(instances, labels)
        return NeighbourPolicy(cuts, encoded(instances, cuts), labels)


class EvolvedNeighbours(FixedNeighbours):
    """The paper's system. `length` is the most cuts that a chromosome may have."""

    name = "evolved-knn"

    def __init__(self, length: int = 50, iterations: int = ITERATIONS, seed: int = 0) -> None:
        self.length, self.iterations, self.seed = length, iterations, seed

    def _cuts(self, instances: Sequence[Instance], labels: np.ndarray) -> Sequence[float]:
        return evolve(Fitness(instances, labels), self.length, self.seed, self.iterations)


class PerBinSelector(Selector):
    """It learns from partly packed instances, and chooses anew after each bin. `y` only names the heuristics."""

    name, reads_instances = PER_BIN, True

    def __init__(self, trees: int = 50, seed: int = 0) -> None:
        self.trees, self.seed = trees, seed

    def _train(self, features: pd.DataFrame, instances: Any, losses: pd.DataFrame) -> Policy:
        rules = bin_rules(list(losses.columns))
        states, results = zip(
            *(pair for instance in instances for pair in training_states(rules, instance)), strict=True
        )
        states_frame = pd.DataFrame(states, columns=CHEAP[: len(states[0])])
        return fit_forest(states_frame, np.array(results), self.seed, self.trees)[0]

    def as_algorithm(self, model: SelectorModel) -> Algorithm:
        return PerBinPacker(PER_BIN, model)


ITEM_SELECTORS: dict[str, type[Selector]] = {
    selector.name: selector for selector in (EvolvedNeighbours, FixedNeighbours, PerBinSelector)
}
