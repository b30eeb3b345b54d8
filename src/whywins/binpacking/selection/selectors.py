"""The selectors that read an instance's items, as scikit-learn estimators."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from whywins.binpacking.indicators import CHEAP
from whywins.binpacking.instance import Instance
from whywins.binpacking.selection.evolution import ITERATIONS, Fitness, evolve
from whywins.binpacking.selection.per_bin import PER_BIN, PerBinPacker, bin_rules, training_states
from whywins.binpacking.selection.policy import NeighbourPolicy, encoded
from whywins.binpacking.size_ranges import FIXED_CUTS
from whywins.problem.algorithm import Algorithm
from whywins.selection.model import SelectorModel
from whywins.selection.policies import ForestPolicy, SelectionPolicy
from whywins.selection.regret import grow_loss_forest
from whywins.selection.selectors import Examples, Selector


class FixedNeighbours(Selector):
    """The paper's baseline: two nearest neighbours on the shares of items in ranges cut at 0.25, 0.33 and 0.5.

    It has no parameters, and reads bin packing instances rather than features.

    Attributes
    ----------
    algorithms_
        After `fit`, the columns of the losses. `predict` returns one of them for each instance.

    Examples
    --------
    >>> instances = [whywins.Instance([6, 5, 4], 10), whywins.Instance([2, 2, 1], 10)]
    >>> whywins.FixedNeighbours().fit(instances, [[0, 1], [0, 1]]).predict(instances).tolist()
    [0, 0]
    """

    name = "fixed-knn"
    reads_instances = True
    learns_from_fitness = True

    def _cuts(self, instances: Sequence[Instance], labels: np.ndarray) -> Sequence[float]:
        return FIXED_CUTS

    def _train(self, examples: Examples) -> SelectionPolicy:
        instances = cast(Sequence[Instance], examples.instances)
        labels = examples.losses.to_numpy().argmin(axis=1)
        cuts = self._cuts(instances, labels)
        return NeighbourPolicy(cuts, encoded(instances, cuts), labels)


class EvolvedNeighbours(FixedNeighbours):
    """The paper's system: two nearest neighbours on the shares of items in ranges whose cuts are evolved.

    Parameters
    ----------
    length
        The most cuts that a chromosome may have.
    iterations
        How many children the evolution makes.
    seed
        The seed of the evolution.

    Attributes
    ----------
    algorithms_
        After `fit`, the columns of the losses. `predict` returns one of them for each instance.
    policy_
        After `fit`, it has the evolved `cuts`.

    Examples
    --------
    >>> selector = whywins.EvolvedNeighbours(length=3)
    >>> list(whywins.select(on="small", selector=selector, split="alternate").scores)
    ['EvolvedNeighbours(length=3)', 'single_best', 'virtual_best']
    """

    name = "evolved-knn"

    def __init__(self, length: int = 50, iterations: int = ITERATIONS, seed: int = 0) -> None:
        self.length = length
        self.iterations = iterations
        self.seed = seed

    def _cuts(self, instances: Sequence[Instance], labels: np.ndarray) -> Sequence[float]:
        return evolve(Fitness(instances, labels), self.length, self.seed, self.iterations)


class PerBinSelector(Selector):
    """It learns from partly packed instances, and chooses anew after each bin. `y` only names the heuristics."""

    name = PER_BIN
    reads_instances = True

    def __init__(self, trees: int = 50, seed: int = 0) -> None:
        self.trees = trees
        self.seed = seed

    def _train(self, examples: Examples) -> SelectionPolicy:
        rules = bin_rules(list(examples.losses.columns))
        instances = cast(Sequence[Instance], examples.instances)
        states = [state for instance in instances for state in training_states(rules, instance)]
        indicators = np.array([state.indicators for state in states])
        results = np.array([state.results for state in states])
        names = CHEAP[: indicators.shape[1]]
        return ForestPolicy(grow_loss_forest(names, indicators, results, self.trees, self.seed).forest)

    def as_algorithm(self, model: SelectorModel) -> Algorithm:
        return PerBinPacker(PER_BIN, model)


ITEM_SELECTORS: dict[str, type[Selector]] = {
    selector.name: selector for selector in (EvolvedNeighbours, FixedNeighbours, PerBinSelector)
}
