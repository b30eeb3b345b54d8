"""Choosing which of a scenario's feature steps are worth their time."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from whywins.causal.variables import knob_of
from whywins.results.table import FeatureStep, ResultsTable
from whywins.selection.charging import charged_costs

_SLIGHT = 0.02  # of the gap between the single best and the oracle; a trial could not resolve a smaller saving


def paying_for(table: ResultsTable, names: Collection[str] | None) -> ResultsTable:
    """The table with the features and the costs of these steps only. None keeps them all."""
    if names is None:
        return table
    kept = [step for step in table.feature_steps if step.name in names]
    unpaid = {feature for step in table.feature_steps if step not in kept for feature in step.provides}
    # A feature of words has become a column for each word, named feature=word.
    columns = [name for name in table.features if name not in unpaid and knob_of(name) not in unpaid]
    fees = table.instances[[step.cost_column for step in kept]].sum(axis=1)
    return replace(
        table,
        instances=table.instances.assign(feature_cost=fees),
        features=table.features[columns],
        feature_steps=tuple(kept),
    )


def choose_steps(table: ResultsTable, unseen_choices: Callable[[ResultsTable], np.ndarray]) -> list[str] | None:
    """The steps that serve these training instances best, or None for all of them.

    `unseen_choices` trains on a table, and chooses for each of its instances without having seen it.
    """
    if not table.feature_steps:
        return None
    candidates = _candidates(table)
    if len(candidates) == 1:
        return None

    def cost(names: list[str]) -> float:
        narrowed = paying_for(table, names)
        choices = unseen_choices(narrowed)
        return float(charged_costs(narrowed)[np.arange(len(table)), choices].mean())

    best = min(candidates, key=cost)
    return None if len(best) == len(table.feature_steps) else best


def _candidates(table: ResultsTable) -> list[list[str]]:
    """All the steps, and then ever fewer, each set being noticeably cheaper than the last."""
    costs = table.costs.to_numpy()
    gap = costs.mean(axis=0).min() - costs.min(axis=1).mean()
    candidates = []
    last_price = np.inf
    for names in reversed(_growing_sets(table)):
        price = charged_costs(paying_for(table, names)).min(axis=1).mean()
        if last_price - price > _SLIGHT * gap:
            candidates.append(names)
            last_price = price
    return candidates


def _growing_sets(table: ResultsTable) -> list[list[str]]:
    """Steps join in order of their cost for each feature, and bring those that they require.

    One that solves instances always stays, since the table does not say what the rest would have cost there.
    """

    def cost_per_feature(step: FeatureStep) -> float:
        return table.instances[step.cost_column].mean() / max(len(step.provides), 1)

    steps = table.feature_steps
    wanted = {step.name for step in steps if step.presolves}
    sets = []
    for joining in sorted(steps, key=cost_per_feature):
        wanted.add(joining.name)
        for step in reversed(steps):
            if step.name in wanted:
                wanted.update(step.requires)
        sets.append([step.name for step in steps if step.name in wanted])
    return sets
