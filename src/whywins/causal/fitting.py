"""The default method: every step from evidence to rules and a network."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from whywins.causal.discretise import choose_variables
from whywins.causal.evidence import Evidence
from whywins.causal.model import EXPLAINED, LEAST_INSTANCES, NO_PATTERN, ONE_SIDED, TOO_FEW
from whywins.causal.network import Network, with_confirmed
from whywins.causal.rule_learning import FALSE_PATTERN_RATE, counted_rule, learn_rules
from whywins.causal.rules import Rule, probabilities
from whywins.causal.structure import LEAST_OF_A_SIDE, learn_network
from whywins.causal.variables import BEHAVIOUR, SIDES, TIE_NAME, behaviour_name, behaviour_parts
from whywins.results.dominance import TIE, Dominance
from whywins.results.statistics import estimate_mean


@dataclass(frozen=True)
class Fit:
    status: str
    rules: tuple[Rule, ...]  # over instance indicators
    post_run_rules: tuple[Rule, ...]
    network: Network | None = None
    other_networks: dict[str, Network] = field(default_factory=dict)
    network_predicts: bool = False  # after a run, in place of the rules
    differ: bool = True  # False where the algorithms were tested for a difference, and none was found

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
                found[name][:, sides] = infer(evidence.at_opening(), len(evidence))
        if self.network_predicts:
            found["post_run"] = found["network"]
        return found


class Method(Protocol):
    """A way from evidence to a fit. Without `graph`, it may leave the network out."""

    def __call__(
        self, evidence: Evidence, a: str, b: str, subsamples: int, seed: int, graph: bool = True, jobs: int | None = 1
    ) -> Fit: ...


def overall_rule(evidence: Evidence, a: str, b: str) -> Rule:
    counts = np.bincount(evidence.outcome, minlength=SIDES) + np.array([1, 1, 0])
    return counted_rule(evidence, a, b, np.arange(len(evidence)), (), counts / counts.sum())


def nothing_to_explain(evidence: Evidence, a: str, b: str) -> Fit | None:
    overall = overall_rule(evidence, a, b)
    if len(evidence) < LEAST_INSTANCES:
        return Fit(TOO_FEW, (overall,), (overall,))
    if overall.count - overall.wins < LEAST_OF_A_SIDE:
        return Fit(ONE_SIDED, (overall,), (overall,), differ=bool((evidence.outcome != TIE).any()))
    return None


def fit_default(
    evidence: Evidence, a: str, b: str, subsamples: int, seed: int, graph: bool = True, jobs: int | None = 1
) -> Fit:
    fit = nothing_to_explain(evidence, a, b) or _fit_rules(evidence, a, b)
    can_be_drawn = fit.status != TOO_FEW and len(np.unique(evidence.outcome)) > 1
    # Opening behaviour may tell the winner where no rule does, and what an experiment confirms needs no rule.
    is_open = fit.status == NO_PATTERN and fit.differ and bool(evidence.opening)
    if not (graph and can_be_drawn and (fit.status == EXPLAINED or is_open or evidence.confirmed)):
        return fit
    possible = evidence.possible_causes()
    post_run_rules = () if evidence.opening else fit.post_run_rules  # their cuts are those of whole runs
    variables = choose_variables(possible, fit.rules + post_run_rules)
    if not variables:
        return fit
    network = learn_network(
        possible, variables, (a, b, TIE_NAME), tiered=True, subsamples=subsamples, seed=seed, jobs=jobs
    )
    network = with_confirmed(network, evidence.confirmed)
    if fit.status != NO_PATTERN:
        return replace(fit, network=network)
    return replace(fit, status=EXPLAINED, network=network) if network.causes else fit


def _fit_rules(evidence: Evidence, a: str, b: str) -> Fit:
    if not algorithms_differ(evidence, a, b):
        overall = (overall_rule(evidence, a, b),)
        return Fit(NO_PATTERN, overall, overall, differ=False)
    before = evidence.unrefuted().before_run()
    rules = learn_rules(before, a, b)
    has_behaviour = evidence.before_run() is not evidence
    post_run_rules = learn_rules(evidence, a, b) if has_behaviour else rules
    return Fit(NO_PATTERN if len(rules) == len(post_run_rules) == 1 else EXPLAINED, rules, post_run_rules)


def algorithms_differ(evidence: Evidence, a: str, b: str) -> bool:
    """Whether one wins more often or by more, overall or on some instances, or the two behave differently.

    Between a solver and its copy, indicators still tell where the two tie and which run was lucky. Neither is
    a reason why one beats the other, so nothing is explained until some difference is shown.
    """
    decided = evidence.outcome != TIE
    signs = Dominance(evidence.outcome, evidence.on_quality).signs
    leads = [signs, signs * evidence.on_quality, *([] if evidence.lead is None else [evidence.lead])]
    if evidence.confirmed or evidence.differences_repeat or _any_leans(leads, evidence.groups):
        return True
    return _behave_differently(evidence, a, b) or len(learn_rules(evidence.before_run().rows(decided), a, b)) > 1


def _behave_differently(evidence: Evidence, a: str, b: str) -> bool:
    behaviour = [name for name in evidence.names if evidence.tier(name) == BEHAVIOUR]
    signs = []
    for indicator in sorted({behaviour_parts(name, (a, b))[0] for name in behaviour}):
        of_a = behaviour_name(indicator, a)
        of_b = behaviour_name(indicator, b)
        if of_a not in behaviour or of_b not in behaviour:
            return True
        signs.append(np.nan_to_num(np.sign(evidence[of_a] - evidence[of_b])))
    return _any_leans(signs, evidence.groups)


def _any_leans(differences: list[np.ndarray], groups: np.ndarray | None) -> bool:
    return any(
        estimate_mean(values, groups).excludes_zero(FALSE_PATTERN_RATE / len(differences)) for values in differences
    )
