"""The one way in which selectors are judged: the same folds, beside the single best and the oracle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from whywins.base.errors import InputError
from whywins.base.parallel import in_parallel
from whywins.base.provenance import Provenance
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.results.folds import Fold, folds_of, identifier_ranks
from whywins.results.table import ResultsTable
from whywins.selection.charging import charged_costs
from whywins.selection.feature_steps import paying_for
from whywins.selection.model import SelectorModel
from whywins.selection.record import Hits, ScaledCalibration
from whywins.selection.scoring import Outcomes, Scorer
from whywins.selection.selection import ALONE, Selection
from whywins.selection.selectors import Selector
from whywins.selection.training import train

LEAST_INSTANCES = 10
_RARELY = 0.05  # the share of new groups' instances that may be taken for those of known groups


@dataclass(frozen=True)
class _FoldResult:
    """One selector on one fold."""

    name: str
    model: SelectorModel | None  # kept only where there is a single fold
    outcomes: Outcomes
    is_thrifty: bool  # whether it left some feature steps unpaid


class _Evaluator:
    """Rows are positions in the table, in ascending order."""

    def __init__(
        self,
        table: ResultsTable,
        selectors: Mapping[str, Selector],
        instances: Sequence[ProblemInstance] | None,
        provenance: Provenance,
    ) -> None:
        self.table = table
        self.selectors = selectors
        self.instances = instances
        self.provenance = provenance
        self.scorer = Scorer(table)

    def train(self, name: str, rows: np.ndarray) -> SelectorModel:
        groups = self.table.groups.codes[rows]
        return train(self.selectors[name], self.table.rows(rows), groups, self._instances(rows), self.provenance)

    def on_fold(self, job: tuple[str, Fold], keep_model: bool) -> _FoldResult:
        name, (training, test) = job
        model = self.train(name, training)
        return _FoldResult(
            name=name,
            model=model if keep_model else None,
            outcomes=self._outcomes(name, model, training, test),
            is_thrifty=model.feature_steps is not None,
        )

    def with_record(
        self, model: SelectorModel, name: str, found: Outcomes, rows: np.ndarray, with_siblings: bool
    ) -> SelectorModel:
        """The model that was trained on `rows`, with what `found` says of its chances."""
        algorithms = len(model.algorithms)
        record = [Hits.of(found.are_best[found.choices == algorithm]) for algorithm in range(algorithms)]
        if np.isnan(found.support).any():
            return replace(model, record=record)

        def calibration(held_out: Outcomes, groups: np.ndarray | None, of_known_groups: bool) -> ScaledCalibration:
            fitted = ScaledCalibration.fit(held_out.support, held_out.are_best, algorithms, groups)
            return replace(fitted, of_known_groups=of_known_groups)

        codes = self.table.groups.codes
        has_groups = len(np.unique(codes[found.rows])) > 1 and len(np.unique(codes[rows])) < len(rows)
        of_whole_groups = has_groups and not with_siblings
        on_known = on_new = calibration(found, codes[found.rows] if of_whole_groups else None, with_siblings)
        # Where new groups hardly ever look like known ones, their record says nothing of an instance that does.
        if of_whole_groups and found.pass_for_known.mean() <= _RARELY:
            on_known = calibration(self._among_siblings(name, rows), None, of_known_groups=True)
        return replace(model, record=record, on_known_groups=on_known, on_new_groups=on_new)

    def _among_siblings(self, name: str, rows: np.ndarray) -> Outcomes:
        """Each half of every group is judged by a selector that learned from the other halves."""
        ranks = identifier_ranks(self.table.instances)[rows]
        places = np.argsort(np.lexsort((ranks, self.table.groups.codes[rows])))
        folds = [(rows[training], rows[test]) for training, test in folds_of(places % 2)]
        return Outcomes.joined([self.on_fold((name, fold), keep_model=False).outcomes for fold in folds])

    def _instances(self, rows: np.ndarray) -> list[ProblemInstance] | None:
        return None if self.instances is None else [self.instances[row] for row in rows.tolist()]

    def _outcomes(self, name: str, model: SelectorModel, training: np.ndarray, rows: np.ndarray) -> Outcomes:
        table = paying_for(self.table.rows(rows), model.feature_steps)
        instances = self._instances(rows)
        choices = model.policy.choose(table.features, instances, len(rows))
        found = replace(
            self.scorer.outcomes(rows, choices, training),
            support=model.policy.support(table.features, choices),
            pass_for_known=model.pass_for_known(table.features),
        )
        solver = self.selectors[name].as_algorithm(model)
        if instances and solver:
            return self._solved(found, solver, instances)
        chosen = (np.arange(len(rows)), choices)
        tries = model.policy.tries(table.features, choices)
        costs = charged_costs(table, model.presolvers, tries)[chosen]
        return replace(found, costs=costs, costs_alone=charged_costs(table)[chosen])

    def _solved(self, found: Outcomes, solver: Algorithm, instances: Sequence[ProblemInstance]) -> Outcomes:
        """The outcomes of a selector that solves instances itself, which are not in the table."""
        values = np.array([solver.run(instance, 0).value for instance in instances], float)
        costs = self.table.measure.sign * values
        return replace(
            found,
            costs=costs,
            costs_alone=costs,
            support=np.full(len(costs), np.nan),  # the first choice says little of the whole run
            are_best=costs <= self.scorer.least_costs[found.rows],
            optimal=costs <= self.scorer.bounds(found.rows),
        )


def evaluate_selectors(
    table: ResultsTable,
    selectors: Mapping[str, Selector],
    folds: Sequence[Fold],
    instances: Sequence[ProblemInstance] | None,
    jobs: int | None,
    provenance: Provenance,
) -> Selection:
    """The single best is chosen with hindsight on the held-out instances, which makes it hard to beat."""
    if len(table.algorithms) < 2 or len(table) < LEAST_INSTANCES:
        raise InputError(f"Selection needs two or more algorithms and {LEAST_INSTANCES} or more instances.")
    evaluator = _Evaluator(table, selectors, instances, provenance)
    plan = [(name, fold) for name in selectors for fold in folds]
    results = list(in_parallel(partial(evaluator.on_fold, keep_model=len(folds) == 1), plan, jobs, "Training"))
    found = {
        name: Outcomes.joined([result.outcomes for result in results if result.name == name]) for name in selectors
    }
    first = results[0]
    tested = found[first.name].rows

    scores = {}
    for name, outcomes in found.items():
        scores[name] = evaluator.scorer.score(outcomes)
        if (outcomes.costs != outcomes.costs_alone).any():
            scores[name + ALONE] = evaluator.scorer.score(outcomes.alone())

    groups = table.groups.rows(tested)
    with_siblings = _count_with_siblings(table.groups.codes, folds)

    def final_model() -> SelectorModel:
        rows = folds[0][0] if first.model else np.arange(len(table))
        model = first.model or evaluator.train(first.name, rows)
        return evaluator.with_record(model, first.name, found[first.name], rows, bool(with_siblings))

    names = table.instances["name"].iloc[tested]
    algorithms = np.array(table.algorithms)
    return Selection(
        table=table.rows(tested),
        standings=scores | evaluator.scorer.baselines(tested),
        choices=pd.DataFrame({name: algorithms[outcomes.choices] for name, outcomes in found.items()}, names),
        costs=pd.DataFrame({name: outcomes.costs for name, outcomes in found.items()}, names),
        groups=groups,
        with_siblings=with_siblings,
        thrifty={result.name for result in results if result.is_thrifty},
        provenance=provenance,
        is_sample=not (instances and any(instances[row].searched for row in tested)),
        _train=final_model,
        policies={result.name: result.model.policy for result in results if result.model},
        example=None if instances is None else instances[tested[len(tested) // 2]],
    )


def _count_with_siblings(groups: np.ndarray, folds: Sequence[Fold]) -> int:
    """How many held-out instances had others of their group in training."""
    return sum(int(np.isin(groups[test], groups[training]).sum()) for training, test in folds)
