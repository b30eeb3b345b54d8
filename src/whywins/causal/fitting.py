"""The default method: every step from evidence to rules and a network."""

from dataclasses import dataclass, field

import numpy as np

from whywins.causal.discretise import choose_variables
from whywins.causal.evidence import Evidence
from whywins.causal.network import Network
from whywins.causal.rule_learning import counted_rule, learn_rules
from whywins.causal.rules import Rule, probabilities
from whywins.causal.splits import Splitter
from whywins.causal.structure import LEAST_OF_A_SIDE, learn_network
from whywins.causal.variables import SIDES, TIE_NAME

LEAST_INSTANCES = 30


@dataclass(frozen=True)
class Fit:
    status: str  # explained, no pattern, one-sided or too few
    rules: tuple[Rule, ...]  # over instance indicators
    post_run_rules: tuple[Rule, ...]
    network: Network | None = None
    other_networks: dict[str, Network] = field(default_factory=dict)
    network_predicts: bool = False  # after a run, in place of the rules

    def chances(self, evidence: Evidence) -> dict[str, np.ndarray]:
        """Each predictor's probability for each side of each instance."""
        found = {
            "pre_run": probabilities(self.rules, evidence, len(evidence)),
            "post_run": probabilities(self.post_run_rules, evidence, len(evidence)),
        }
        found["network"] = found["naive_bayes"] = found["post_run"]
        if self.network is not None:
            sides = [self.rules[0].sides.index(state) for state in self.network.variables[-1].states]
            for name, infer in {"network": self.network.posterior, "naive_bayes": self.network.naive_bayes}.items():
                found[name] = np.zeros((len(evidence), SIDES))
                found[name][:, sides] = infer(evidence, len(evidence))
        if self.network_predicts:
            found["post_run"] = found["network"]
        return found


def overall_rule(evidence: Evidence, a: str, b: str) -> Rule:
    counts = np.bincount(evidence.outcome, minlength=SIDES) + np.array([1, 1, 0])
    return counted_rule(evidence, a, b, np.arange(len(evidence)), (), counts / counts.sum())


def nothing_to_explain(evidence: Evidence, a: str, b: str) -> Fit | None:
    overall = overall_rule(evidence, a, b)
    if len(evidence) < LEAST_INSTANCES:
        return Fit("too few", (overall,), (overall,))
    if overall.count - overall.wins < LEAST_OF_A_SIDE:
        return Fit("one-sided", (overall,), (overall,))
    return None


def fit_default(evidence: Evidence, a: str, b: str, subsamples: int, seed: int, graph: bool = True) -> Fit:
    if trivial := nothing_to_explain(evidence, a, b):
        return trivial
    splitter, before = Splitter(evidence), evidence.before_run()
    post_run_rules = learn_rules(evidence, a, b, splitter=splitter)
    rules = post_run_rules if before is evidence else learn_rules(before, a, b)
    if len(rules) == len(post_run_rules) == 1:
        return Fit("no pattern", rules, post_run_rules)
    network = None
    if graph and (variables := choose_variables(evidence, rules + post_run_rules, splitter)):
        network = learn_network(evidence, variables, (a, b, TIE_NAME), True, subsamples, seed)
    return Fit("explained", rules, post_run_rules, network)
