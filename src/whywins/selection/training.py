"""Training one selector on the training part of a table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from whywins.base.errors import InputError
from whywins.base.provenance import Provenance
from whywins.causal.forest import feature_rows
from whywins.problem.instance import ProblemInstance
from whywins.results.statistics import mean_interval
from whywins.results.table import ResultsTable
from whywins.selection.charging import charged_costs, learn_presolvers, planner_for
from whywins.selection.feature_steps import choose_steps, paying_for
from whywins.selection.model import SelectorModel
from whywins.selection.neighbours import Neighbours
from whywins.selection.record import Hits
from whywins.selection.regret import RegretFit, fit_regret
from whywins.selection.schedules import Planner, Try
from whywins.selection.selectors import INSTANCES, RegretSelector, Selector

_MOST_SCHEDULES_TRIED = 300  # planning is slow, and this many show a clear harm
_TREES_PER_TRIAL_TREE = 2  # each set of feature steps gets a forest of its own, so those are smaller


def train(
    selector: Selector,
    table: ResultsTable,
    groups: np.ndarray,
    instances: Sequence[ProblemInstance] | None,
    provenance: Provenance,
) -> SelectorModel:
    """`table`, `groups` and `instances` hold the training instances and no others."""
    if selector.learns_from_fitness and "fitness" not in table.runs:
        raise InputError(f"{selector.name} learns from the fitness of whole runs. Leave out --budget and --seconds.")
    steps = _steps_worth_paying_for(selector, table)
    table = paying_for(table, steps)
    inputs = table.features
    if instances is not None:
        inputs = inputs.assign(**{INSTANCES: np.fromiter(instances, object, len(instances))})
    losses = -table.means("fitness") if selector.learns_from_fitness else table.costs
    fitted = clone(selector).fit(inputs, losses, groups=groups)

    policy = fitted.policy_
    presolvers: list[Try] = []
    if isinstance(fitted, RegretSelector) and fitted.presolve and table.measure.is_runtime and table.measure.cutoff:
        presolvers = learn_presolvers(table, fitted.fit_.unseen_choices)
        policy = replace(fitted.fit_.policy, planner=_planner(table, fitted.fit_, presolvers))
    return SelectorModel(
        selector=selector.name,
        algorithms=list(table.algorithms),
        policy=policy,
        presolvers=presolvers,
        record=[Hits(0, 0)] * len(table.algorithms),
        ranges=table.ranges(),
        provenance=replace(provenance, instance_keys=list(table.instances.index)),
        feature_steps=steps,
        blanks=table.blanks(),
    )


def _planner(table: ResultsTable, fit: RegretFit, presolvers: Sequence[Try]) -> Planner | None:
    """None if training instances clearly cost more with schedules that are planned from the others.

    A few timeouts decide the total, so asking that it be lower would often throw good schedules away.
    """
    features = feature_rows(table.features, fit.policy.needs, len(table))
    # The root keeps minor features in the distance, since a new kind of instance may show in those alone.
    neighbours = Neighbours.of(features[fit.sample], np.sqrt(fit.importances))
    planner = planner_for(table, fit.sample, neighbours, presolvers)

    own_places = np.argsort(fit.sample[:_MOST_SCHEDULES_TRIED])  # among the neighbours, in the table's order
    rows = fit.sample[own_places]
    tried = table.rows(rows)
    choices = fit.unseen_choices[rows]
    with_schedules = charged_costs(tried, presolvers, planner.plan(features[rows], choices, own_places))
    harms = with_schedules - charged_costs(tried, presolvers)
    least_harm, _ = mean_interval(harms[np.arange(len(rows)), choices])
    return None if least_harm > 0 else planner


def _steps_worth_paying_for(selector: Selector, table: ResultsTable) -> list[str] | None:
    if not (isinstance(selector, RegretSelector) and table.measure.is_runtime):
        return None

    def unseen_choices(narrowed: ResultsTable) -> np.ndarray:
        rows = narrowed.features.to_numpy(float)
        trees = max(selector.trees // _TREES_PER_TRIAL_TREE, 1)
        fit = fit_regret(list(narrowed.features), rows, narrowed.costs.to_numpy(), None, trees, selector.seed)
        return fit.unseen_choices

    return choose_steps(table, unseen_choices)
