"""Selectors as scikit-learn estimators.

`X` is a DataFrame of features, in which a column `instance` may hold the instances themselves, or simply a
list of instances. `y` has a loss for each instance and algorithm. `predict` gives the column chosen.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from whywins.base.errors import InputError, listing, unknown
from whywins.causal.evidence import Evidence
from whywins.causal.prediction import matched_columns
from whywins.causal.rule_learning import learn_rules
from whywins.causal.variables import INSTANCE
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.problem.settings import converted, split_settings
from whywins.results.dominance import outcomes
from whywins.selection.model import SelectorModel
from whywins.selection.policies import PairRules, PairwisePolicy, SelectionPolicy
from whywins.selection.regret import TREES, fit_regret

INSTANCES = "instance"
Cases: TypeAlias = pd.DataFrame | ArrayLike | Sequence[ProblemInstance]  # instances, or their features
Losses: TypeAlias = pd.DataFrame | ArrayLike


@dataclass(frozen=True)
class Examples:
    """What a selector learns from."""

    features: pd.DataFrame
    instances: Sequence[ProblemInstance]  # empty where only their features were given
    losses: pd.DataFrame
    groups: np.ndarray | None  # numbered from 0 without gaps; None where every instance stands alone


class Selector(BaseEstimator):
    name: ClassVar[str]
    reads_instances: ClassVar[bool] = False
    learns_from_fitness: ClassVar[bool] = False  # rather than from the objective

    def _train(self, examples: Examples) -> SelectionPolicy:
        raise NotImplementedError

    def fit(self, X: Cases, y: Losses, groups: ArrayLike | None = None, run_times: bool = False) -> Self:
        """Learn from instances whose losses are known.

        Parameters
        ----------
        X
            Features, or instances.
        y
            A loss for each instance and algorithm. Negate a measure that is maximised.
        groups
            A label for each instance, the same for those that share a recipe.
        run_times
            It has no effect: run times are learned as other losses are.
        """
        self.check_settings()
        features, instances = _features_and_instances(X)
        if self.reads_instances and instances is None:
            raise InputError(
                f"{self.name} reads the instances themselves, and these are only features. Use default or causal."
            )
        losses = pd.DataFrame(y)
        if len(losses) != len(features) or losses.empty or not np.isfinite(losses.to_numpy(float)).all():
            raise InputError("Give a finite loss for each instance and algorithm, with a penalty for a failed run.")
        examples = Examples(
            features=features, instances=instances or [], losses=losses, groups=_group_codes(groups, len(losses))
        )
        self.policy_ = self._train(examples)
        self.algorithms_ = losses.columns.to_numpy()
        self.n_features_in_ = features.shape[1]
        return self

    def check_settings(self) -> None:
        """Every setting is a switch, a seed or a count."""
        for key, value in self.get_params().items():
            least = 0 if key == "seed" else 1
            if isinstance(value, int) and not isinstance(value, bool) and value < least:
                raise InputError(f"{self.name}: set {key} to {least} or more.")

    def as_algorithm(self, model: SelectorModel) -> Algorithm | None:
        """For a selector that solves an instance itself, rather than choose one algorithm for it."""
        return None

    def predict(self, X: Cases) -> np.ndarray:
        """The column of the losses that is chosen for each instance."""
        return self.algorithms_[self.choose(X)]

    def choose(self, X: Cases) -> np.ndarray:
        """The position of that column."""
        features, instances = _features_and_instances(X)
        is_by_position = instances is None and list(features) == list(map(str, range(features.shape[1])))
        if is_by_position and features.shape[1] != self.n_features_in_:
            raise InputError(f"Give the {self.n_features_in_} features of training, not {features.shape[1]}.")
        return self.policy_.choose(matched_columns(features, self.policy_.needs), instances, len(features))

    def score(self, X: Cases, y: Losses) -> float:
        """The mean regret, negated so that higher is better."""
        losses = self._in_order_of_training(y)
        choices = self.choose(X)
        if len(choices) != len(losses):
            raise InputError(f"There are losses for {len(losses):,} instances, and features for {len(choices):,}.")
        chosen = losses[np.arange(len(losses)), choices]
        return float((losses.min(axis=1) - chosen).mean())

    def _in_order_of_training(self, y: Losses) -> np.ndarray:
        """By name if both have names, and otherwise by position."""
        losses = pd.DataFrame(y)
        trained = self.algorithms_.tolist()
        if isinstance(y, pd.DataFrame | Mapping) and set(losses.columns) == set(trained):
            return losses[trained].to_numpy(float)
        positions = list(range(len(trained)))
        both_have_names = trained != positions and list(losses.columns) != positions
        if both_have_names or losses.shape[1] != len(trained):
            raise InputError(f"Give the losses of the algorithms of training: {listing(map(str, trained))}.")
        return losses.to_numpy(float)


def _features_and_instances(described: Cases) -> tuple[pd.DataFrame, Sequence[ProblemInstance] | None]:
    if isinstance(described, Sequence | np.ndarray | pd.Series):
        instances = [item for item in described if isinstance(item, ProblemInstance)]
        if instances:
            return pd.DataFrame([instance.cheap_indicators() for instance in instances]), instances
    frame = pd.DataFrame(described).rename(columns=str)
    if frame.columns.has_duplicates:
        raise InputError(f"Two features are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename one.")
    if INSTANCES in frame and not pd.api.types.is_numeric_dtype(frame[INSTANCES]):
        instances = [item for item in frame[INSTANCES] if not isinstance(item, str)]  # text only names them
        return frame.drop(columns=INSTANCES), instances or None
    return frame, None


def _group_codes(groups: ArrayLike | None, count: int) -> np.ndarray | None:
    if groups is None:
        return None
    codes, labels = pd.factorize(np.asarray(groups), use_na_sentinel=False)
    if len(codes) != count:
        raise InputError(f"There are {len(codes):,} groups for {count:,} instances. Give one for each.")
    return codes if 1 < len(labels) < count else None


class RegretSelector(Selector):
    """The default. It chooses the least expected loss, so a near miss costs it less than a disaster.

    It is a forest of extra trees, which keeps to the single best where its choices lost on held-out instances.

    Parameters
    ----------
    trees
        How many trees the forest has.
    presolve
        Whether `select` gives run times that have a cutoff a schedule of algorithms to try first.
    seed
        The seed of the resampling and of the cuts.

    Attributes
    ----------
    algorithms_
        After `fit`, the columns of the losses. `predict` returns one of them for each instance.

    Examples
    --------
    >>> table = whywins.results_table("ffd", "djt", on="small")
    >>> selector = whywins.RegretSelector().fit(table.features, table.costs, table.groups.codes)
    >>> selector.predict(table.features.head(3)).tolist()
    ['ffd', 'djt', 'djt']
    """

    name = "default"

    def __init__(self, trees: int = TREES, presolve: bool = True, seed: int = 0) -> None:
        self.trees = trees
        self.presolve = presolve
        self.seed = seed

    def _train(self, examples: Examples) -> SelectionPolicy:
        self.fit_ = fit_regret(
            names=list(examples.features.columns),
            rows=np.array(examples.features.to_numpy(float), order="C"),
            losses=examples.losses.to_numpy(float),
            groups=examples.groups,
            trees=self.trees,
            seed=self.seed,
        )
        return self.fit_.policy


class CausalSelector(Selector):
    """It learns the pre-run rules of each pair, and chooses the algorithm that fares best against its hardest rival.

    It has no parameters.

    Attributes
    ----------
    algorithms_
        After `fit`, the columns of the losses. `predict` returns one of them for each instance.

    Examples
    --------
    >>> table = whywins.results_table("ffd", "djt", on="small")
    >>> whywins.CausalSelector().fit(table.features, table.costs).predict(table.features.head(3)).tolist()
    ['ffd', 'djt', 'djt']
    """

    name = "causal"

    def _train(self, examples: Examples) -> SelectionPolicy:
        indicators = tuple(examples.features)
        values = np.ascontiguousarray(examples.features.to_numpy(float).T)
        costs = examples.losses.to_numpy(float)
        algorithms = [str(name) for name in examples.losses.columns]
        pairs = []
        for first, second in combinations(range(len(algorithms)), 2):
            difference = costs[:, first] - costs[:, second]
            evidence = Evidence(
                names=indicators,
                tiers=(INSTANCE,) * len(indicators),
                values=values,
                outcome=outcomes(difference),
                on_quality=difference != 0,
                groups=examples.groups,
            )
            pairs.append(PairRules(first, second, learn_rules(evidence, algorithms[first], algorithms[second])))
        preference = np.argsort(costs.mean(axis=0), kind="stable").tolist()
        return PairwisePolicy(pairs, preference)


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
    if "seed" in defaults:
        settings.setdefault("seed", seed)
    selector = known[name](**settings)
    selector.check_settings()
    return selector
