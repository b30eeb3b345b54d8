"""The one way in which selectors are judged: the same folds, beside the single best and the oracle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from whywins.base.errors import InputError
from whywins.base.parallel import in_parallel
from whywins.packing.instance import Instance
from whywins.results.comparison import optimal_shares, whole
from whywins.results.folds import make_folds
from whywins.results.statistics import mean_interval, ratio_interval
from whywins.results.table import PENALTY_FACTOR, ResultsTable
from whywins.selection.model import SelectorAlgorithm, SelectorModel
from whywins.selection.per_bin import PER_BIN
from whywins.selection.selection import Selection
from whywins.selection.selectors import INSTANCES, Selector
from whywins.solvers.algorithm import run_once

LEAST_INSTANCES = 10


@dataclass(frozen=True)
class _Trial:
    """One selector's results on the held-out instances."""

    choices: np.ndarray
    costs: np.ndarray  # with the cost of the features
    is_best: np.ndarray
    optimal: np.ndarray | None


def evaluate_selectors(
    table: ResultsTable,
    selectors: Mapping[str, Selector],
    instances: Sequence[Instance] | None = None,
    split: str = "folds",
    seed: int = 0,
    jobs: int | None = None,
    provenance: Mapping[str, Any] | None = None,
    test_rows: np.ndarray | None = None,
) -> Selection:
    """`test_rows`, if given, replaces `split`. The first selector is the one kept as the model."""
    if len(table.algorithms) < 2 or len(table) < LEAST_INSTANCES:
        raise InputError(f"Selection needs two or more algorithms and {LEAST_INSTANCES} or more instances.")
    everything = np.arange(len(table))
    folds = (
        list(make_folds(table.instances, split, seed))
        if test_rows is None
        else [(np.setdiff1d(everything, test_rows), test_rows)]
    )
    tested = np.concatenate([test for _, test in folds])
    inputs = table.features if instances is None else table.features.assign(**{INSTANCES: _objects(instances)})
    costs, labels = table.costs, -table.means("fitness")

    def train(job: tuple[Selector, np.ndarray]) -> Selector:
        selector, rows = job
        return clone(selector).fit(inputs.iloc[rows], (labels if selector.learns_from_fitness else costs).iloc[rows])

    def model_of(selector: Selector, rows: np.ndarray, record: list[tuple[int, int]]) -> SelectorModel:
        known = table.features.iloc[rows].dropna(axis=1, how="all")
        ranges = {name: (float(cells.min()), float(cells.max())) for name, cells in known.items()}
        about = {**(provenance or {}), "split": split, "instance_keys": list(table.instances.index[rows])}
        return SelectorModel(selector.name, list(table.algorithms), selector.policy_, record, ranges, about)

    def attempt(job: tuple[Selector, tuple[np.ndarray, np.ndarray]]) -> tuple[Selector | None, np.ndarray, np.ndarray]:
        selector, (rows, test) = job
        fitted = train((selector, rows))
        choices = fitted.choose(inputs.iloc[test])
        results = costs.to_numpy()[test, choices]
        if selector.name == PER_BIN and instances is not None:
            packer = SelectorAlgorithm(PER_BIN, model_of(fitted, rows, []), [], [])
            results = np.array([run_once(packer, instances[row]).bins for row in test], float)
        return fitted if len(folds) == 1 else None, choices, results

    answers = in_parallel(attempt, [(s, fold) for s in selectors.values() for fold in folds], jobs, "Training")
    charged, optimal = (_charged_costs(table), optimal_shares(table).to_numpy() if "bound" in table.instances else None)
    trials = {}
    for place, (name, selector) in enumerate(selectors.items()):
        own = answers[place * len(folds) : (place + 1) * len(folds)]
        choices, results = (np.concatenate([answer[part] for answer in own]) for part in (1, 2))
        is_best = results <= costs.to_numpy()[tested].min(axis=1)
        if selector.name == PER_BIN:
            trials[name] = _Trial(choices, results, is_best, results <= table.instances["bound"].to_numpy()[tested])
        else:
            trials[name] = _Trial(
                choices, charged[tested, choices], is_best, None if optimal is None else optimal[tested, choices]
            )

    def final_model() -> SelectorModel:
        (name, selector), rows = next(iter(selectors.items())), folds[0][0] if len(folds) == 1 else everything
        chosen = [trials[name].choices == place for place in range(len(table.algorithms))]
        record = [(int(trials[name].is_best[mask].sum()), int(mask.sum())) for mask in chosen]
        return model_of(answers[0][0] or train((selector, rows)), rows, record)

    ranges = {
        name: list(policy.cuts)
        for name, (fitted, _, _) in zip(selectors, answers[:: len(folds)], strict=True)
        if hasattr(policy := getattr(fitted, "policy_", None), "cuts")
    }
    choices = pd.DataFrame({name: np.array(table.algorithms)[trial.choices] for name, trial in trials.items()})
    return Selection(
        table.rows(tested),
        _scores(table, tested, trials, optimal),
        choices.set_axis(table.instances["name"].iloc[tested]),
        {"split": split, "folds": len(folds), "seed": seed, **(provenance or {})},
        final_model,
        ranges,
        None if instances is None else instances[tested[len(tested) // 2]],
    )


def _objects(instances: Sequence[Instance]) -> np.ndarray:
    return np.fromiter(instances, object, len(instances))


def _charged_costs(table: ResultsTable) -> np.ndarray:
    """ASlib's rule: features are paid for before the cutoff is applied, and a presolved instance pays only that."""
    if not table.measure.is_runtime or "feature_cost" not in table.instances:
        return table.costs.to_numpy()
    cutoff = table.measure.cutoff or np.inf
    fee, presolved = (table.instances[part].to_numpy()[table.run_rows] for part in ("feature_cost", "presolved"))
    values = table.runs["value"].to_numpy()
    spent = fee + np.where(presolved, 0.0, values)
    return table.means(np.where(spent > cutoff, PENALTY_FACTOR * cutoff, spent)).to_numpy()


def _scores(
    table: ResultsTable, tested: np.ndarray, trials: dict[str, _Trial], optimal: np.ndarray | None
) -> dict[str, dict[str, Any]]:
    """The single best is chosen with hindsight on the held-out instances, which makes it hard to beat."""
    costs, sign = table.costs.to_numpy()[tested], table.measure.sign
    baselines = {"single_best": np.full(len(tested), costs.mean(axis=0).argmin()), "virtual_best": costs.argmin(axis=1)}
    for name, choices in baselines.items():
        results = costs[np.arange(len(tested)), choices]
        trials = trials | {
            name: _Trial(
                choices, results, results <= costs.min(axis=1), None if optimal is None else optimal[tested, choices]
            )
        }
    single, oracle = trials["single_best"].costs, trials["virtual_best"].costs
    gap, scores = single - oracle, {}
    for name, trial in trials.items():
        low, high = mean_interval(trial.costs * sign)
        row = scores[name] = {
            "score": sign * trial.costs.mean(),
            "score_interval": (low, high),
            "gap_closed": (single - trial.costs).sum() / gap.sum() if gap.any() else None,
            "gap_closed_interval": ratio_interval(single - trial.costs, gap) if gap.any() else None,
            "accuracy": trial.is_best.mean(),
        }
        if trial.optimal is not None:
            label = table.means("fitness").to_numpy()[tested].argmax(axis=1)
            row["optimal"] = whole(trial.optimal.sum())
            row["extra_bins"] = whole(trial.costs.sum() - table.instances["bound"].to_numpy()[tested].sum())
            row["label_accuracy"] = None if name == "virtual_best" else (trial.choices == label).mean()
    scores["single_best"]["algorithm"] = table.algorithms[baselines["single_best"][0]]
    return scores
