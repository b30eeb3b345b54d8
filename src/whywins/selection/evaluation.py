"""The one way in which selectors are judged: the same folds, beside the single best and the oracle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from whywins.base.errors import InputError
from whywins.base.parallel import in_parallel
from whywins.problem.instance import ProblemInstance
from whywins.results.comparison import optimal_shares, whole
from whywins.results.folds import Fold
from whywins.results.statistics import mean_interval, ratio_interval
from whywins.results.table import ResultsTable
from whywins.selection.charging import charged_costs, learn_schedule
from whywins.selection.model import SelectorModel
from whywins.selection.selection import Selection
from whywins.selection.selectors import INSTANCES, RegretSelector, Selector

LEAST_INSTANCES = 10


class _Judge:
    def __init__(
        self, table: ResultsTable, instances: Sequence[ProblemInstance] | None, provenance: Mapping[str, Any]
    ) -> None:
        self.table, self.instances, self.provenance = table, instances, provenance
        self.costs, self.charged = table.costs.to_numpy(), charged_costs(table)
        self.optimal = optimal_shares(table).to_numpy() if "bound" in table.instances else None
        self.inputs = table.features
        if instances is not None:
            self.inputs = self.inputs.assign(**{INSTANCES: np.fromiter(instances, object, len(instances))})

    def train(self, selector: Selector, rows: np.ndarray) -> SelectorModel:
        table = self.table
        if selector.learns_from_fitness and "fitness" not in table.runs:
            raise InputError(
                f"{selector.name} learns from the fitness of whole runs. Leave out --budget and --seconds."
            )
        losses = -table.means("fitness") if selector.learns_from_fitness else table.costs
        fitted = clone(selector).fit(self.inputs.iloc[rows], losses.iloc[rows])
        presolves = isinstance(fitted, RegretSelector) and fitted.presolve
        schedule = learn_schedule(table, rows, fitted.unseen_choices_) if presolves else []
        about = {**self.provenance, "instance_keys": list(table.instances.index[rows])}
        return SelectorModel(
            selector.name, list(table.algorithms), fitted.policy_, schedule, [], table.ranges(rows), about
        )

    def outcomes(self, selector: Selector, model: SelectorModel, rows: np.ndarray) -> pd.DataFrame:
        """What a model achieves on each of these instances."""
        instances = None if self.instances is None else [self.instances[row] for row in rows.tolist()]
        choices = model.policy.choose(self.table.features.iloc[rows], instances, len(rows))
        found = self.outcomes_of(choices, rows).assign(choice_alone=self.charged[rows, choices])
        if instances and (solver := selector.as_algorithm(model)):
            sign = self.table.measure.sign
            costs = sign * np.array([solver.run(instance, 0).value for instance in instances], float)
            is_optimal = costs <= sign * self.table.instances["bound"].to_numpy()[rows]
            is_best = costs <= self.costs[rows].min(axis=1)
            return found.assign(cost=costs, choice_alone=costs, is_best=is_best, optimal=is_optimal)
        charged = charged_costs(self.table, model.presolvers) if model.presolvers else self.charged
        return found.assign(cost=charged[rows, choices])

    def outcomes_of(self, choices: np.ndarray, rows: np.ndarray) -> pd.DataFrame:
        """What these choices achieve if they cost nothing to make."""
        costs = self.costs[rows, choices]
        found = pd.DataFrame({"choice": choices, "cost": costs, "is_best": costs <= self.costs[rows].min(axis=1)}, rows)
        return found if self.optimal is None else found.assign(optimal=self.optimal[rows, choices])

    def scores(self, found: pd.DataFrame, single: np.ndarray) -> dict[str, Any]:
        rows, costs, sign = found.index.to_numpy(), found["cost"].to_numpy(), self.table.measure.sign
        groups = self.table.groups.codes[rows]
        gap = single - self.costs[rows].min(axis=1)
        scores = {
            "score": sign * costs.mean(),
            "score_interval": mean_interval(sign * costs, groups=groups),
            "gap_closed": (single - costs).sum() / gap.sum() if gap.any() else None,
            "gap_closed_interval": ratio_interval(single - costs, gap, groups=groups) if gap.any() else None,
            "accuracy": found["is_best"].mean(),
        }
        if "optimal" in found:
            scores["optimal"] = whole(found["optimal"].sum())
            excess = costs - sign * self.table.instances["bound"].to_numpy()[rows]
            scores[self.table.measure.excess] = whole(np.nansum(excess))
        if "fitness" in self.table.runs:
            scores["label_accuracy"] = (
                found["choice"] == self.table.means("fitness").to_numpy()[rows].argmax(axis=1)
            ).mean()
        return scores


@dataclass(frozen=True)
class _Fitted:
    model: SelectorModel | None  # kept only where there is a single fold
    outcomes: pd.DataFrame


def evaluate_selectors(
    table: ResultsTable,
    selectors: Mapping[str, Selector],
    folds: Sequence[Fold],
    instances: Sequence[ProblemInstance] | None,
    jobs: int | None,
    provenance: Mapping[str, Any],
) -> Selection:
    """The single best is chosen with hindsight on the held-out instances, which makes it hard to beat."""
    if len(table.algorithms) < 2 or len(table) < LEAST_INSTANCES:
        raise InputError(f"Selection needs two or more algorithms and {LEAST_INSTANCES} or more instances.")
    judge, plan = (
        _Judge(table, instances, provenance),
        [(name, fold) for name in selectors for fold in range(len(folds))],
    )

    def attempt(job: tuple[str, int]) -> _Fitted:
        train, test = folds[job[1]]
        model = judge.train(selectors[job[0]], train)
        return _Fitted(model if len(folds) == 1 else None, judge.outcomes(selectors[job[0]], model, test))

    fitted = dict(zip(plan, in_parallel(attempt, plan, jobs, "Training"), strict=True))
    found = {
        name: pd.concat(fitted[name, fold].outcomes for fold in range(len(folds))).sort_index() for name in selectors
    }
    first = next(iter(selectors))
    tested = found[first].index.to_numpy()
    best = int(judge.costs[tested].mean(axis=0).argmin())
    single = judge.costs[tested, best]
    scores = {}
    for name, outcomes in found.items():
        scores[name] = judge.scores(outcomes, single)
        if (outcomes["cost"] != outcomes["choice_alone"]).any():
            scores[f"{name}, without presolvers"] = judge.scores(outcomes.assign(cost=outcomes["choice_alone"]), single)
    scores["single_best"] = judge.scores(judge.outcomes_of(np.full(len(tested), best), tested), single)
    scores["single_best"]["algorithm"] = table.algorithms[best]
    scores["virtual_best"] = judge.scores(judge.outcomes_of(judge.costs[tested].argmin(axis=1), tested), single)
    scores["virtual_best"].pop("label_accuracy", None)

    def final_model() -> SelectorModel:
        model = fitted[first, 0].model or judge.train(selectors[first], np.arange(len(table)))
        verdicts = (found[first]["is_best"][found[first]["choice"] == place] for place in range(len(table.algorithms)))
        return replace(model, record=[(int(were_best.sum()), len(were_best)) for were_best in verdicts])

    policies = {name: model.policy for name in selectors if (model := fitted[name, 0].model)}
    choices = {name: np.array(table.algorithms)[outcomes["choice"]] for name, outcomes in found.items()}
    names = table.instances["name"].iloc[tested]
    return Selection(
        table.rows(tested),
        scores,
        pd.DataFrame(choices, names),
        pd.DataFrame({name: outcomes["cost"].to_numpy() for name, outcomes in found.items()}, names),
        dict(provenance),
        final_model,
        policies,
        None if instances is None else instances[tested[len(tested) // 2]],
    )
