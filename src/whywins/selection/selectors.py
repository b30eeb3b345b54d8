"""Selectors as scikit-learn estimators.

`X` is a DataFrame of features, in which a column `instance` may hold the `Instance` objects, or simply a
list of instances. `y` has a loss for each instance and algorithm. `predict` gives the column chosen.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from whywins.base.errors import InputError, unknown
from whywins.binpacking.indicators import CHEAP, instance_indicators
from whywins.binpacking.instance import Instance
from whywins.binpacking.selection.evolution import ITERATIONS, Fitness, evolve
from whywins.binpacking.selection.per_bin import PER_BIN, bin_rules, training_states
from whywins.binpacking.size_ranges import FIXED_CUTS
from whywins.causal.evidence import Evidence
from whywins.causal.rule_learning import learn_rules
from whywins.causal.variables import INSTANCE
from whywins.problem.settings import converted, split_settings
from whywins.results.dominance import outcomes
from whywins.selection.forest import TREES, fit_forest
from whywins.selection.policies import NeighbourPolicy, PairwisePolicy, Policy, encoded

INSTANCES = "instance"


class Selector(BaseEstimator):
    name: ClassVar[str]
    reads_items: ClassVar[bool] = False
    learns_from_fitness: ClassVar[bool] = False  # the paper labels by Falkenauer fitness, not by bins

    def _train(self, features: pd.DataFrame, instances: Any, losses: pd.DataFrame) -> Policy:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        features, instances = self._parts(X)
        if self.reads_items and instances is None:
            raise InputError(f"{self.name} reads item sizes, so it needs bin packing instances. Use default or causal.")
        losses = pd.DataFrame(y)
        self.policy_, self.algorithms_ = self._train(features, instances, losses), losses.columns.to_numpy()
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.algorithms_[self.choose(X)]

    def choose(self, X: Any) -> np.ndarray:
        features, instances = self._parts(X)
        return self.policy_.choose(features, instances, len(features))

    def score(self, X: Any, y: Any) -> float:
        """The mean regret, negated so that higher is better."""
        losses = np.asarray(y, float)
        return float((losses.min(axis=1) - losses[np.arange(len(losses)), self.choose(X)]).mean())

    def _parts(self, X: Any) -> tuple[pd.DataFrame, Sequence[Instance] | None]:
        if not isinstance(X, pd.DataFrame) and isinstance(X[0], Instance):
            return pd.DataFrame([instance_indicators(i, CHEAP) for i in X]), list(X)
        frame = pd.DataFrame(X).rename(columns=str)
        if INSTANCES in frame and frame[INSTANCES].dtype == object:
            return frame.drop(columns=INSTANCES), list(frame[INSTANCES])
        return frame, None


class RegretSelector(Selector):
    """The default. It chooses the least expected loss, so a near miss costs it less than a disaster.

    With `presolve`, run times that have a cutoff also get a short schedule of algorithms to try first.
    """

    name = "default"

    def __init__(self, trees: int = TREES, presolve: bool = True, seed: int = 0) -> None:
        self.trees, self.presolve, self.seed = trees, presolve, seed

    def _train(self, features: pd.DataFrame, instances: Any, losses: pd.DataFrame) -> Policy:
        policy, self.unseen_choices_ = fit_forest(features, losses.to_numpy(float), self.seed, self.trees)
        return policy


class CausalSelector(Selector):
    """Built from the pre-run rules of each pair's causal model."""

    name = "causal"

    def _train(self, features: pd.DataFrame, instances: Any, losses: pd.DataFrame) -> Policy:
        values, costs = np.ascontiguousarray(features.to_numpy(float).T), losses.to_numpy(float)
        duels = []
        for a, b in combinations(range(costs.shape[1]), 2):
            lead = costs[:, a] - costs[:, b]
            evidence = Evidence(tuple(features), (INSTANCE,) * len(values), values, outcomes(lead), lead != 0)
            duels.append((a, b, learn_rules(evidence, str(losses.columns[a]), str(losses.columns[b]))))
        return PairwisePolicy(duels, np.argsort(costs.mean(axis=0), kind="stable").tolist())


class FixedNeighbours(Selector):
    """The paper's baseline: two nearest neighbours on the ranges cut at 0.25, 0.33 and 0.5."""

    name, reads_items, learns_from_fitness = "fixed-knn", True, True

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

    name, reads_items = PER_BIN, True

    def __init__(self, trees: int = 50, seed: int = 0) -> None:
        self.trees, self.seed = trees, seed

    def _train(self, features: pd.DataFrame, instances: Any, losses: pd.DataFrame) -> Policy:
        rules = bin_rules(list(losses.columns))
        states, results = zip(
            *(pair for instance in instances for pair in training_states(rules, instance)), strict=True
        )
        states_frame = pd.DataFrame(states, columns=CHEAP[: len(states[0])])
        return fit_forest(states_frame, np.array(results), self.seed, self.trees)[0]


SELECTORS: dict[str, type[Selector]] = {
    selector.name: selector
    for selector in (RegretSelector, CausalSelector, EvolvedNeighbours, FixedNeighbours, PerBinSelector)
}


def find_selector(spec: str | Selector, seed: int) -> Selector:
    """As with algorithms, a setting follows the name: `evolved-knn:length=10`."""
    if isinstance(spec, Selector):
        return spec
    name, typed = split_settings(spec)
    if name not in SELECTORS:
        raise unknown("selector", name, [*SELECTORS, "all"])
    defaults = SELECTORS[name]().get_params()
    settings = converted(typed, defaults)
    if any(value < (key not in ("seed", "presolve")) for key, value in settings.items()):
        raise InputError(f"{spec}: each setting must be 1 or more.")
    return SELECTORS[name](**({"seed": seed} if "seed" in defaults else {}) | settings)
