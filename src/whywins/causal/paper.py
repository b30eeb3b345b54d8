"""The method as Pérez et al. published it: fixed indicators, one algorithm's behaviour, and no tiers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.causal.conditions import Condition
from whywins.causal.discretise import equal_frequency
from whywins.causal.evidence import Evidence
from whywins.causal.fitting import Fit, nothing_to_explain, overall_rule
from whywins.causal.model import EXPLAINED
from whywins.causal.network import Network
from whywins.causal.rule_learning import counted_rule
from whywins.causal.rules import Rule, all_hold
from whywins.causal.structure import learn_network
from whywins.causal.variables import OUTCOME_NAME, SIDES, TIE_NAME, Variable, behaviour_name

INSTANCE_INDICATORS = ("oac", "psv")
_KEPT = "pn, vs"  # the model that the paper keeps
MODELS = {_KEPT: ("asn", "gtn", "pn", "vs"), "ac, al": ("asn", "gtn", "ac", "al")}


def published_evidence(evidence: Evidence) -> Evidence:
    """The paper knows whole runs of independent instances, and who won them."""
    return replace(evidence, groups=None, lead=None, opening={})


def fit_paper(
    evidence: Evidence, a: str, b: str, subsamples: int, seed: int, graph: bool = True, jobs: int | None = 1
) -> Fit:
    """The paper's post-run prediction is its network, so that is learned whatever `graph` says."""
    evidence = published_evidence(evidence)
    wanted = {
        title: [*INSTANCE_INDICATORS, *(behaviour_name(indicator, a) for indicator in indicators)]
        for title, indicators in MODELS.items()
    }
    if absent := sorted({name for names in wanted.values() for name in names} - set(evidence.names)):
        raise InputError(f"--method paper needs {listing(absent)}, which these results lack. Use the default method.")
    if trivial := nothing_to_explain(evidence, a, b):
        return trivial
    networks = {}
    for title in MODELS if subsamples else [_KEPT]:  # a fold needs only the model that predicts
        variables = [equal_frequency(evidence, name) for name in wanted[title]]
        found = learn_network(
            evidence, variables, (a, b, TIE_NAME), tiered=False, subsamples=subsamples, seed=seed, jobs=jobs
        )
        networks[title] = _oriented(found)
    network = networks.pop(_KEPT)
    linked = network.neighbours(OUTCOME_NAME)
    rules = _cells(evidence, a, b, [network[name] for name in INSTANCE_INDICATORS])
    post_run_rules = _cells(evidence, a, b, [v for v in network.variables[:-1] if v.name in linked])
    return Fit(EXPLAINED, rules, post_run_rules, network, networks, network_predicts=True)


def _oriented(network: Network) -> Network:
    """The paper gives the edges that PC leaves open any direction that makes no cycle."""
    edges = []
    for edge in network.edges:
        forward = edge.source in network.parents[edge.target]
        source, target = (edge.source, edge.target) if forward else (edge.target, edge.source)
        edges.append(replace(edge, source=source, target=target, directed=True))
    return replace(network, edges=tuple(edges))


def _cells(evidence: Evidence, a: str, b: str, variables: Sequence[Variable]) -> tuple[Rule, ...]:
    """A rule for each combination of levels that was seen, as in the paper's Table 2, then one for the rest."""
    overall = overall_rule(evidence, a, b)
    ranges = [_level_conditions(variable) for variable in variables if variable.cuts]
    rules = []
    for conditions in product(*ranges) if ranges else []:
        rows = np.flatnonzero(all_hold(conditions, evidence, len(evidence)))
        if len(rows):
            counts = np.bincount(evidence.outcome[rows], minlength=SIDES) + np.array(overall.probabilities)
            rules.append(counted_rule(evidence, a, b, rows, conditions, counts / counts.sum()))
    return (*sorted(rules, key=lambda rule: -rule.count), overall)


def _level_conditions(variable: Variable) -> list[Condition]:
    return [
        Condition(variable.name, low, high, takes_missing=level == variable.missing_level)
        for level, (low, high) in enumerate(pairwise((None, *variable.cuts, None)))
    ]
