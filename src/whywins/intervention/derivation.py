"""Deriving an algorithm from a pair: its regions, and the best variant for each."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from whywins.causal.evidence import gather
from whywins.causal.rule_learning import learn_regions
from whywins.experiment.lab import Lab
from whywins.experiment.tables import results_table
from whywins.intervention.components import ComponentEffects, measure_components
from whywins.intervention.derived import Branch, Derived
from whywins.intervention.levers import levers_of
from whywins.intervention.scales import win_scores
from whywins.problem.algorithm import Algorithm
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.problem.spaces import Value

_RACE_INSTANCES = 150
_RACE_RUNS = 3
_RACE_ROUNDS = 2
_WORTH_A_CHANGE = 0.01  # in the share of wins


def derive(
    lab: Lab,
    name: str,
    parents: Sequence[Algorithm],
    instances: Sequence[ProblemInstance],
    features: Features,
    components: bool,
    trials: int,
) -> tuple[Derived, list[ComponentEffects]]:
    """The regions are the pair's pre-run rules, refitted on these instances."""
    a, b = (parent.name for parent in parents)
    evidence = gather(results_table(lab, parents, instances, features), a, b).before_run()
    rules = learn_regions(evidence, a, b)
    regions = {rule.where: rule.covers(evidence, len(evidence)) for rule in rules}
    tunable = [parent for parent in parents if components and parent.design][:1]
    effects = [measure_components(lab, parent, instances, regions, trials) for parent in tunable]
    choices = []
    for rule, inside in zip(rules, regions.values(), strict=True):
        chosen = parents[rule.counts[1] > rule.counts[0]]
        for parent in tunable:
            rows = np.random.default_rng(lab.seed).permutation(np.flatnonzero(inside))[:_RACE_INSTANCES]
            race = _Race(lab.with_runs(_RACE_RUNS), [instances[row] for row in rows.tolist()], parents)
            chosen = max([chosen, race.best_variant(parent)], key=race.merit)
        choices.append(chosen)
    usual = Counter(choice.name for choice in choices).most_common(1)[0][0]
    branches = [
        Branch(rule.conditions, choice) for rule, choice in zip(rules, choices, strict=True) if choice.name != usual
    ]
    branches.append(Branch((), next(choice for choice in choices if choice.name == usual)))
    return Derived(name, branches, features, [instance.key for instance in instances]), effects


class _Race:
    def __init__(self, lab: Lab, instances: Sequence[ProblemInstance], parents: Sequence[Algorithm]) -> None:
        self.lab = lab
        self.instances = instances
        self.parents = {parent.name: parent for parent in parents}
        self.known: dict[str, float] = {}

    def merit(self, algorithm: Algorithm) -> float:
        """Its share of wins against both parents, which is free of the objective's scale."""
        if algorithm.name not in self.known:
            table = results_table(self.lab, list((self.parents | {algorithm.name: algorithm}).values()), self.instances)
            self.known[algorithm.name] = float(
                np.mean([win_scores(table, algorithm.name, name) for name in self.parents])
            )
        return self.known[algorithm.name]

    def best_variant(self, parent: Algorithm) -> Algorithm:
        best = parent
        settings: dict[str, Value] = {}
        for lever in levers_of(parent) * _RACE_ROUNDS:
            tried = dict(sorted((settings | {lever.parameter: lever.level}).items()))
            if (variant := parent.variant(tried)) and self.merit(variant) > self.merit(best) + _WORTH_A_CHANGE:
                best = variant
                settings = tried
        return best
