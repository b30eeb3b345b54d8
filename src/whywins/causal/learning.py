"""From a results table to a finished model of one pair."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from whywins.base.documents import plain
from whywins.base.errors import InputError, unknown
from whywins.base.provenance import Provenance
from whywins.causal.conditions import with_words
from whywins.causal.evaluation import Validation, Validator
from whywins.causal.evidence import Evidence, budget_ladder, budget_unit, gather, gather_over_budgets
from whywins.causal.experience import MOST_INSTANCES, Experience
from whywins.causal.fitting import Fit, Method, fit_default, overall_rule
from whywins.causal.forest_growing import learn_forest
from whywins.causal.gaps import measure_gap
from whywins.causal.model import LEAST_INSTANCES, PAPER, CausalModel, Grouping
from whywins.causal.network import ExperimentFindings
from whywins.causal.paper import fit_paper, published_evidence
from whywins.causal.rule_learning import learn_rules
from whywins.causal.rules import Rule, indicators_of
from whywins.causal.symptoms import find_symptoms
from whywins.causal.variables import BEHAVIOUR, BUDGET_NAME, TIE_NAME, behaviour_name, knob_of
from whywins.problem import trajectory
from whywins.results.caveats import caveats, speed_up_caveat
from whywins.results.folds import deal_folds, family_codes, identifier_ranks, random_rows
from whywins.results.table import ResultsTable

METHODS: dict[str, Method] = {"default": fit_default, PAPER: fit_paper}
SUBSAMPLES = 50


def find_method(method: str) -> Method:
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
    provenance: Provenance | None = None,
    *,
    findings: ExperimentFindings | None = None,
    evaluate: bool = True,
    over_budgets: bool = False,
    jobs: int | None = None,
) -> CausalModel:
    """Learn where and why one of two algorithms beats the other.

    Parameters
    ----------
    table : the runs of the two algorithms.
    method : "default", or "paper" for the method as published.
    subsamples : how many subsamples measure each edge's stability.
    seed : for the folds, the subsamples and the budgets.
    probes : short runs of the algorithms on the same instances.
    meanings : each indicator in plain words.
    provenance : kept with the model, which adds its own options.
    findings : what an experiment showed.
    evaluate : if false, skip cross-validation. The model then has no accuracy, and its rules predict.
    over_budgets : make the budget an indicator, by reading each instance's runs at one of several.
    jobs : the cores to use. By default, all.

    Returns
    -------
    The model.

    Examples
    --------
    >>> table = whywins.results_table("ts-multi", "ts-single", on="small", runs=3)
    >>> sum(rule.count for rule in learn_model(table, subsamples=1, evaluate=False).rules) == len(table)
    True
    """
    fit_with = find_method(method)
    as_published = fit_with is fit_paper
    _check(table, subsamples, as_published and (over_budgets or findings is not None))
    a, b = table.algorithms
    provenance = provenance or Provenance()
    findings = findings or ExperimentFindings()
    ladder = budget_ladder(table) if over_budgets else None
    evidence = _evidence_of(table, table.algorithms, ladder, seed)
    evidence = published_evidence(evidence) if as_published else _marked(evidence, table, findings)
    probed = None
    if probes is not None and len(table) >= LEAST_INSTANCES and not over_budgets:
        probed = replace(gather(probes, a, b), outcome=evidence.outcome, on_quality=evidence.on_quality)
    fit = fit_with(evidence, a, b, subsamples, seed, jobs=jobs)
    validation = Validation()
    if evaluate and len(table) > 1:

        def in_fold(known: Evidence, graph: bool = True) -> Fit:
            return fit_with(known, a, b, subsamples=0, seed=seed, graph=graph)

        validator = Validator(
            evidence=evidence,
            fold=_folds(table, evidence, seed),
            families=family_codes(table.instances),
            fit=in_fold,
            as_published=as_published,
            jobs=jobs,
        )
        validation = validator.validate(fit, probed)

    post_run_rules = () if fit.post_run_rules == fit.rules else fit.post_run_rules
    ranges = table.ranges()
    meanings = dict(meanings or {})
    if ladder is not None:
        ranges[BUDGET_NAME] = (float(ladder[0]), float(ladder[-1]))
        meanings[BUDGET_NAME] = f"the {budget_unit(table)} allowed"
    shown = random_rows(len(evidence), MOST_INSTANCES, np.random.default_rng(seed))
    whole_runs = gather(table, a, b) if over_budgets else evidence
    in_graph = fit.network.variables if fit.network and not as_published else ()
    model = CausalModel(
        a=a,
        b=b,
        method=method,
        status=fit.status,
        overall=_reported([overall_rule(whole_runs, a, b)], whole_runs)[0],
        rules=_reported(fit.rules, evidence),
        post_run_rules=_reported(post_run_rules, evidence),
        probe_rules=() if probed is None else learn_rules(probed, a, b),
        network=fit.network and replace(fit.network, edits=findings.edits),
        other_networks=fit.other_networks,
        accuracy=plain(validation.accuracy),
        ranges=ranges,
        points={name: evidence[name][shown].tolist() for name in indicators_of(fit.rules)},
        outcomes=evidence.outcome[shown].tolist(),
        meanings=meanings,
        notes=[*caveats(table, provenance, counts_excess=False), *speed_up_caveat(table)],
        provenance=replace(
            provenance, measure=table.measure.label, instances=len(table), seed=seed, subsamples=subsamples
        ),
        measure=table.measure.label,
        at_run_end=[v.name for v in in_graph if v.tier == BEHAVIOUR and v.name not in evidence.opening],
        confirmed=list(evidence.confirmed),
        refuted=list(evidence.refuted),
        differ=fit.differ or validation.forest_predicts,
        grouping=None if as_published else Grouping(table.groups.source, len(table.groups), table.groups.sentence()),
        budgets=[] if ladder is None else ladder.tolist(),
        sharpness=validation.sharpness,
        forest=learn_forest(evidence.before_run()) if validation.forest_predicts else None,
        experience=None if as_published else _experience(evidence.before_run().rows(shown)),
        blanks={} if as_published else table.blanks(),
    )
    return replace(model, symptoms=[name for name in evidence.symptoms if name not in model.causes])


def _check(table: ResultsTable, subsamples: int, extends_paper: bool) -> None:
    if subsamples < 1:
        raise InputError("Edge stability needs at least one subsample.")
    if TIE_NAME in table.algorithms:
        raise InputError(f"An algorithm is named {TIE_NAME!r}, as the third outcome is. Rename it.")
    if extends_paper:
        raise InputError("--method paper takes neither experiments nor the budget. Use the default method.")


def _evidence_of(table: ResultsTable, pair: Sequence[str], ladder: np.ndarray | None, seed: int) -> Evidence:
    a, b = pair
    return gather(table, a, b) if ladder is None else gather_over_budgets(table, a, b, ladder, seed)


def _marked(evidence: Evidence, table: ResultsTable, findings: ExperimentFindings) -> Evidence:
    """With the symptoms, and the experiments' verdicts on the indicators that it holds."""
    confirmed = tuple(name for name in findings.confirmed if name in evidence.names)
    refuted = tuple(name for name in table.knobs if knob_of(name) in findings.cleared)
    symptoms = tuple(name for name in find_symptoms(table, evidence) if name in evidence.names)
    opening = {name: values for name, values in evidence.opening.items() if name not in symptoms}
    recorded_here = trajectory.NAMES if table.curves is not None else ()
    trajectories = [behaviour_name(name, algorithm) for name in recorded_here for algorithm in table.algorithms]
    late = tuple(name for name in trajectories if name not in opening)
    return replace(evidence, opening=opening, symptoms=symptoms, late=late, refuted=refuted, confirmed=confirmed)


def _folds(table: ResultsTable, evidence: Evidence, seed: int) -> np.ndarray:
    """Whole groups. Without any, a scenario's own folds serve."""
    if evidence.groups is not None:
        return deal_folds(evidence.groups, seed)
    if "fold" in table.instances and table.instances["fold"].nunique() > 1:
        return table.instances["fold"].to_numpy()
    return deal_folds(identifier_ranks(table.instances), seed)


def _reported(rules: Sequence[Rule], evidence: Evidence) -> tuple[Rule, ...]:
    """Each rule with its gap."""
    drivers = evidence.unrefuted().before_run()
    reported = []
    for rule in rules:
        rows = np.flatnonzero(rule.covers(evidence, len(evidence)))
        conditions = with_words(rule.conditions, evidence)  # with the words that experiments refuted
        reported.append(replace(rule, conditions=conditions, gap=measure_gap(drivers.rows(rows))))
    return tuple(reported)


def _experience(sample: Evidence) -> Experience | None:
    return Experience.of(sample.names, sample.values, sample.outcome, sample.group_codes()) if sample.names else None
