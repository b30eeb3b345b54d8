"""From a results table to a finished model of one pair."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from whywins.base.documents import plain
from whywins.base.errors import InputError, unknown
from whywins.causal.evaluation import details, held_out_chances, scores
from whywins.causal.evidence import Evidence, gather
from whywins.causal.fitting import LEAST_INSTANCES, Fit, fit_default, overall_rule
from whywins.causal.model import CausalModel
from whywins.causal.paper import fit_paper
from whywins.causal.rule_learning import learn_rules
from whywins.causal.rules import Rule, indicators_of, probabilities
from whywins.causal.variables import TIE_NAME
from whywins.results.caveats import caveats
from whywins.results.folds import make_folds
from whywins.results.table import ResultsTable

METHODS = {"default": fit_default, "paper": fit_paper}
SUBSAMPLES = 50
_MOST_POINTS = 2000


def find_method(method: str) -> Callable[..., Fit]:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    return METHODS[method]


def learn_model(
    table: ResultsTable,
    method: str = "default",
    subsamples: int = SUBSAMPLES,
    seed: int = 0,
    probes: ResultsTable | None = None,
    meanings: Mapping[str, str] | None = None,
    provenance: Mapping[str, Any] | None = None,
) -> CausalModel:
    """`table` holds the two algorithms. `probes` holds short runs of them on the same instances."""
    fit_with = find_method(method)
    if subsamples < 1:
        raise InputError("Edge stability needs at least one subsample.")
    a, b = table.algorithms
    if TIE_NAME in (a, b):
        raise InputError(f"An algorithm is named {TIE_NAME!r}, as the third outcome is. Rename it.")
    evidence = gather(table, a, b)
    fit = fit_with(evidence, a, b, subsamples, seed)
    in_fold = partial(fit_with, a=a, b=b, subsamples=0, seed=seed)
    accuracy: dict[str, Any] = dict.fromkeys(("pre_run", "post_run", "majority", "naive_bayes", "random_forest"))
    probe_rules: tuple[Rule, ...] = ()
    if len(table) > 1:
        folds = list(make_folds(table.instances, seed=seed))
        chances = held_out_chances(evidence, folds, in_fold)
        if probes is not None and len(table) >= LEAST_INSTANCES:
            probed = gather(probes, a, b)
            probed = Evidence(probed.names, probed.tiers, probed.values, evidence.outcome, evidence.on_quality)
            probe_rules = learn_rules(probed, a, b)
            for train, test in folds:
                chances["probe"][test] = probabilities(
                    learn_rules(probed.rows(train), a, b), probed.rows(test), len(test)
                )
        accuracy |= scores(chances, evidence.outcome) | details(chances, evidence.outcome)
    if fit.status == "explained" and table.instances["family"].nunique() > 1:
        chances = held_out_chances(evidence, make_folds(table.instances, "families"), partial(in_fold, graph=False))
        by_family = scores(chances, evidence.outcome)
        accuracy["families_held_out"] = {k: by_family[k] for k in ("pre_run", "post_run", "majority", "random_forest")}
    shown = np.sort(np.random.default_rng(seed).permutation(len(evidence))[:_MOST_POINTS])
    return CausalModel(
        a=a,
        b=b,
        method=method,
        status=fit.status,
        overall=overall_rule(evidence, a, b),
        rules=fit.rules,
        post_run_rules=fit.post_run_rules if fit.post_run_rules != fit.rules else (),
        probe_rules=probe_rules,
        network=fit.network,
        other_networks=fit.other_networks,
        accuracy=plain(accuracy),
        ranges=table.ranges(),
        points={name: evidence[name][shown].tolist() for name in indicators_of(fit.rules)},
        outcomes=evidence.outcome[shown].tolist(),
        meanings=dict(meanings or {}),
        notes=caveats(table, provenance or {}, counts_excess=False),
        provenance={
            "collection": None,
            "measure": table.measure.label,
            "instances": len(table),
            "seed": seed,
            "subsamples": subsamples,
        }
        | dict(provenance or {}),
    )
