"""Selectors as scikit-learn estimators.

`X` is a DataFrame of features, in which a column `instance` may hold the instances themselves, or simply a
list of instances. `y` has a loss for each instance and algorithm. `predict` gives the column chosen.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from whywins.base.errors import InputError, unknown
from whywins.causal.evidence import Evidence
from whywins.causal.rule_learning import learn_rules
from whywins.causal.variables import INSTANCE
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.problem.settings import converted, split_settings
from whywins.results.dominance import outcomes
from whywins.selection.forest import TREES, fit_forest
from whywins.selection.model import SelectorModel
from whywins.selection.policies import PairwisePolicy, Policy

INSTANCES = "instance"


class Selector(BaseEstimator):
    name: ClassVar[str]
    reads_instances: ClassVar[bool] = False
    learns_from_fitness: ClassVar[bool] = False  # rather than from the objective

    def _train(self, features: pd.DataFrame, instances: Any, losses: pd.DataFrame) -> Policy:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        features, instances = self._parts(X)
        if self.reads_instances and instances is None:
            raise InputError(
                f"{self.name} reads the instances themselves, and these are only features. Use default or causal."
            )
        losses = pd.DataFrame(y)
        self.policy_, self.algorithms_ = self._train(features, instances, losses), losses.columns.to_numpy()
        return self

    def as_algorithm(self, model: SelectorModel) -> Algorithm | None:
        """For a selector that solves an instance itself, rather than choose one algorithm for it."""
        return None

    def predict(self, X: Any) -> np.ndarray:
        return self.algorithms_[self.choose(X)]

    def choose(self, X: Any) -> np.ndarray:
        features, instances = self._parts(X)
        return self.policy_.choose(features, instances, len(features))

    def score(self, X: Any, y: Any) -> float:
        """The mean regret, negated so that higher is better."""
        losses = np.asarray(y, float)
        return float((losses.min(axis=1) - losses[np.arange(len(losses)), self.choose(X)]).mean())

    def _parts(self, X: Any) -> tuple[pd.DataFrame, Sequence[ProblemInstance] | None]:
        if not isinstance(X, pd.DataFrame) and isinstance(X[0], ProblemInstance):
            return pd.DataFrame([instance.cheap_indicators() for instance in X]), list(X)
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


SELECTORS: dict[str, type[Selector]] = {selector.name: selector for selector in (RegretSelector, CausalSelector)}


def find_selector(spec: str | Selector, seed: int, known: Mapping[str, type[Selector]]) -> Selector:
    """As with algorithms, a setting follows the name: `evolved-knn:length=10`."""
    if isinstance(spec, Selector):
        return spec
    name, typed = split_settings(spec)
    if name not in known:
        raise unknown("selector", name, [*known, "all"])
    defaults = known[name]().get_params()
    settings = converted(typed, defaults)
    for key, value in settings.items():
        least = 0 if key == "seed" or isinstance(value, bool) else 1
        if value < least:
            raise InputError(f"{spec}: set {key} to {least} or more.")
    return known[name](**({"seed": seed} if "seed" in defaults else {}) | settings)
