"""Deriving an algorithm from a pair: its regions, and the best variant for each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from whywins.base.documents import digest
from whywins.binpacking.instance import Instance
from whywins.causal.evidence import gather
from whywins.causal.rule_learning import learn_regions
from whywins.experiment.features import CHEAP_FEATURES
from whywins.experiment.lab import Lab
from whywins.experiment.tables import results_table
from whywins.intervention.components import ComponentEffect, ComponentEffects, measure_components, valid_variant
from whywins.intervention.derived import Branch, Derived
from whywins.intervention.duels import Performance, perform
from whywins.problem.algorithm import Algorithm

_RACE_INSTANCES, _RACE_RUNS, _RACE_ROUNDS = 150, 3, 2
_BINS_FOR_A_TIME_FACTOR = (0.0, 0.01, 0.05, 0.3, 3.0)  # how many bins a factor of e in time is worth
_WORTH_A_CHANGE = 0.005
_EVALUATION_SHARE = 0.6  # of the better parent's; a margin, since not all evaluations take equally long


def derive(
    lab: Lab, name: str, parents: Sequence[Algorithm], instances: Sequence[Instance], components: bool, trials: int
) -> tuple[Derived, list[ComponentEffects]]:
    """The regions are the pair's pre-run rules, refitted on these instances and on cheap indicators only."""
    a, b = (parent.name for parent in parents)
    evidence = gather(results_table(lab, parents, instances, CHEAP_FEATURES), a, b).before_run()
    rules = learn_regions(evidence, a, b)
    regions = {rule.where: np.flatnonzero(rule.covers(evidence, len(evidence))) for rule in rules}
    baselines = [perform(lab, parent, instances) for parent in parents]
    studied: dict[str, tuple[Algorithm, ComponentEffects]] = {}
    for parent in parents if components else []:
        # Parents that differ only in designed parameters share one experiment.
        fixed = {key: value for key, value in parent.parameters.items() if key not in parent.design}
        if parent.design and (family := digest({**parent.identity, "parameters": fixed})) not in studied:
            studied[family] = parent, measure_components(lab, parent, instances, regions, trials)
    choices = []
    for rule, rows in zip(rules, regions.values(), strict=True):
        chosen = parents[rule.counts[1] > rule.counts[0]]
        if studied:
            rows = np.random.default_rng(lab.seed).permutation(rows)[:_RACE_INSTANCES]
            race = _Race(
                lab, [instances[row] for row in rows.tolist()], [baseline.rows(rows) for baseline in baselines]
            )
            local = [
                (parent, [e for e in found.effects if e.region == rule.where]) for parent, found in studied.values()
            ]
            chosen = max([chosen, *(race.best_variant(*pair) for pair in local)], key=race.merit)
        choices.append(chosen)
    usual = Counter(choice.name for choice in choices).most_common(1)[0][0]
    branches = [
        Branch(rule.conditions, choice) for rule, choice in zip(rules, choices, strict=True) if choice.name != usual
    ]
    branches.append(Branch((), next(choice for choice in choices if choice.name == usual)))
    return Derived(name, branches, [instance.key for instance in instances]), [found for _, found in studied.values()]


class _Race:
    """Measured effects propose the settings. Running them corrects for what components do together."""

    def __init__(self, lab: Lab, instances: Sequence[Instance], parents: Sequence[Performance]) -> None:
        self.lab, self.instances, self.parents = (replace(lab, runs=min(lab.runs, _RACE_RUNS)), instances, parents)
        self.better = min(parents, key=lambda parent: parent.bins.sum())
        self.known: dict[str, float] = {}

    def merit(self, algorithm: Algorithm) -> float:
        """Wins against both parents, less bins, less any evaluations beyond the allowance."""
        if algorithm.name not in self.known:
            own = perform(self.lab, algorithm, self.instances)
            wins = np.mean([own.beats(parent) for parent in self.parents])
            spent = np.nan_to_num(own.evaluations.sum() / max(self.better.evaluations.sum(), 1))
            self.known[algorithm.name] = float(
                wins - (own.bins - self.better.bins).mean() - max(spent - _EVALUATION_SHARE, 0) - spent / 100
            )
        return self.known[algorithm.name]

    def best_variant(self, parent: Algorithm, effects: Sequence[ComponentEffect]) -> Algorithm:
        def merit(settings: dict[str, Any]) -> float:
            variant = valid_variant(parent, dict(sorted(settings.items())))
            return self.merit(variant) if variant else -np.inf

        best = max([{}, *(_proposal(effects, rate) for rate in _BINS_FOR_A_TIME_FACTOR)], key=merit)
        for _ in range(_RACE_ROUNDS):
            for component, levels in parent.design.items():
                for level in dict.fromkeys([parent.parameters[component], *levels]):
                    # Going back to the parent's own setting is free, which keeps the rule short.
                    margin = -_WORTH_A_CHANGE / 2 if level == parent.parameters[component] else _WORTH_A_CHANGE
                    if merit(best | {component: level}) > merit(best) + margin:
                        best = best | {component: level}
        return valid_variant(parent, dict(sorted(best.items()))) or parent


def _proposal(effects: Sequence[ComponentEffect], rate: float) -> dict[str, Any]:
    def loss(effect: ComponentEffect) -> float:
        return effect.bins.change + rate * effect.log_time.change

    return {effect.component: effect.level for effect in sorted(effects, key=loss, reverse=True) if loss(effect) < 0}
