"""What `--json` prints of each analysis. Scripts read these keys, so they may be added to but not changed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import singledispatch
from typing import Any

from whywins.base.documents import plain
from whywins.base.labels import Naming
from whywins.causal.model import CausalModel
from whywins.causal.network import Network
from whywins.causal.redraws import Redraws
from whywins.causal.rules import Rule
from whywins.causal.variables import FOREST, RULES
from whywins.intervention.ablation_result import Ablation, Shares
from whywins.intervention.baselines import Baseline
from whywins.intervention.claims import EDIT, KNOB, Claim, Experiment
from whywins.intervention.components import ComponentEffects
from whywins.intervention.explanation import Explanation, Verification
from whywins.intervention.laws import Growth, Scaling
from whywins.intervention.redesign import Redesign
from whywins.intervention.survey import Survey
from whywins.report.experiment_text import cause_clause
from whywins.report.gap_text import gap_column
from whywins.results.caveats import bound_facts
from whywins.results.comparison import Comparison
from whywins.results.effort import effort_unit
from whywins.results.pairs import Pair
from whywins.results.totals import SHIFT, family_totals, instance_totals
from whywins.selection.selection import BASELINES, Selection
from whywins.separation.result import Example, Separation, answer_data

Document = dict[str, Any]
# All that a pair says of instances that a search picked. They are no sample, so any other key is null.
_COUNTED_OF_PAIR = {
    *("a", "b", "group", "win", "is_runtime", "failed", "effort_unit", "effort_ratio"),
    *("wins", "ties", "losses", "quality_wins", "time_wins", "quality_losses", "time_losses", "ahead", "behind"),
    *("effect", "difference", "quality_gap", "time_gap"),
}


def document(result: object) -> Any:
    return plain(contents(result))


@singledispatch
def contents(result: object) -> Document:
    """By key. The values may still be records, tuples and arrays."""
    raise NotImplementedError(type(result).__name__)


def _attributes(record: object, *names: str) -> Document:
    return {name: getattr(record, name) for name in names}


def _fields_and(record: object, *properties: str) -> Document:
    return plain(record) | _attributes(record, *properties)


def _with_null(record: Mapping[str, Any], keys: Iterable[str]) -> Document:
    return {**record, **dict.fromkeys(keys)}


@contents.register
def _comparison(comparison: Comparison) -> Document:
    table = comparison.table
    is_sample = comparison.provenance.is_sample
    totals: Document
    if table.measure.is_runtime:
        totals = {"shift": SHIFT, "by_family": family_totals(table).to_dict("records")}
    else:
        totals = {"by_instance": instance_totals(table).to_dict("records")}
    return {
        "instances": len(table),
        "searched": comparison.provenance.searched or 0,
        "measure": table.measure.label,
        **bound_facts(table),
        "groups": {"count": len(table.groups), "source": table.groups.source},
        **_attributes(table, "win_rule", "horizon"),
        "effort_unit": effort_unit(table),
        "pairs": [_pair(pair, is_sample) for pair in comparison.pairs],
        "algorithms": comparison.algorithms,
        **totals,
        "families": [_pair(pair, is_sample) for pair in comparison.families],
        "regions": [_pair(pair, is_sample) for pair in comparison.regions],
        **_attributes(comparison, "ranking", "races", "budget_unit"),
        "provenance": comparison.provenance.to_dict(),
        "conclusions": comparison.conclusions(),
    }


def _pair(pair: Pair, is_sample: bool) -> Document:
    record = _fields_and(pair, "leader", "better_quality", "faster", "quality_gap", "time_gap") | {
        "quality_p_value": pair.quality.p_value,
        "time_p_value": pair.time.p_value,
    }
    return record if is_sample else _with_null(record, record.keys() - _COUNTED_OF_PAIR)


@contents.register
def _survey(survey: Survey) -> Document:
    return {"algorithms": survey.comparison.algorithms, "models": list(map(contents, survey.models))}


@contents.register
def _explanation(explanation: Explanation) -> Document:
    pair = explanation.comparison
    experiment = explanation.experiment
    return _model(explanation.model) | {
        "comparison": pair and _pair(pair, explanation.provenance.is_sample),
        "conclusions": explanation.conclusions(),
        **_attributes(explanation, "status", "causes", "evidence", "cleared", "explained", "explained_interval"),
        "scale": explanation.scale and str(explanation.scale),
        "follows": experiment and experiment.follows,
        "claims": [_claim(claim, experiment, explanation) for claim in explanation.claims],
        "laws": [_law(growth, scaling) for scaling in explanation.scalings for growth in scaling.growths],
        **_attributes(explanation, "mechanisms", "switches", "differences"),
        "ablation": explanation.ablation and contents(explanation.ablation),
        "experiment_runs": explanation.cost.runs if explanation.cost else 0,
    }


def _model(model: CausalModel) -> Document:
    wins, losses, ties = model.overall.counts
    is_sample = model.provenance.is_sample
    return {
        **_attributes(model, "a", "b", "method", "status"),
        "accuracy": model.accuracy if is_sample else _with_null(model.accuracy, model.accuracy.keys() & {"intervals"}),
        "instances": model.overall.count,
        "wins": wins,
        "losses": losses,
        "ties": ties,
        **_graph(model.network),
        **_attributes(model, "symptoms", "at_run_end", "refuted", "labels", "budgets"),
        "differ": model.differ if is_sample else None,
        "groups": model.grouping,
        "gap": _rule(model.overall, is_sample)["gap"],
        "predictor": FOREST if model.forest else RULES,
        "other_models": {title: _graph(network) for title, network in model.other_networks.items()},
        "rules": [_rule(rule, is_sample) for rule in model.rules],
        "post_run_rules": [_rule(rule, is_sample) for rule in model.post_run_rules],
        "provenance": replace(model.provenance, instance_keys=[]).to_dict(),
    }


def _graph(network: Network | None) -> Document:
    if network is None:
        return {"causes": [], "edges": [], "variables": []}
    edges = [edge.attributes() for edge in network.every_edge]
    return {"causes": network.causes, "edges": edges, "variables": network.variables}


def _rule(rule: Rule, is_sample: bool) -> Document:
    return {
        "text": str(rule) if is_sample else rule.description,
        **_attributes(rule, "where", "conditions", "winner", "wins", "count"),
        "probability": rule.probabilities[rule.side],
        "interval": rule.interval if is_sample else None,
        "on": rule.kind,
        "clear": rule.clear if is_sample else None,
        "gap": rule.gap if is_sample else rule.gap and replace(rule.gap, interval=None),
    }


def _claim(claim: Claim, experiment: Experiment | None, model: Explanation) -> Document:
    names = Naming(model.names)
    words = cause_clause(claim, experiment.scale, (model.a, model.b), names) if experiment and claim.is_cause else ""
    record = _fields_and(claim, "observed", "interval", "size")
    record["with"] = record.pop("acts_with")
    gap = f"the gap in {experiment.scale.measure}" if experiment else "the gap"
    record["claim"] = words or f"{gap} depends on {names.of(claim.variable)}"
    record["note"] = "" if claim.kind in (KNOB, EDIT) else "It is measured, and cannot be set."
    return record


def _law(growth: Growth, scaling: Scaling) -> Document:
    return {
        **_fields_and(growth.law, "held"),
        **_attributes(scaling, "evidence", "measure", "crossings"),
        "range": (scaling.low, scaling.high),
        "rival": growth.rival and _fields_and(growth.rival, "held"),
        **_attributes(growth, "runs", "timeouts", "left_out"),
    }


@contents.register
def _verification(verification: Verification) -> Document:
    experiment = verification.experiment
    return {
        **_attributes(verification.model, "a", "b"),
        "scale": experiment and str(experiment.scale),
        "explained": experiment and experiment.explained,
        "explained_interval": experiment and experiment.explained_interval,
        "claims": [_claim(claim, experiment, verification.model) for claim in verification.claims],
        "conclusions": verification.conclusions(),
        "provenance": verification.request or {},
    }


@contents.register
def _ablation(ablation: Ablation) -> Document:
    record = plain(ablation) | {"provenance": ablation.provenance.to_dict() if ablation.provenance else {}}
    del record["overall"]
    regions = list(map(_shares, ablation.regions))
    return {**_shares(ablation.overall), **record, "regions": regions, "conclusions": ablation.conclusions()}


def _shares(shares: Shares) -> Document:
    return plain(shares) | {"unit": gap_column(shares.scale)}


@contents.register
def _components(found: ComponentEffects) -> Document:
    return {
        **_attributes(found, "algorithm", "unit"),
        "effects": [_fields_and(effect, "setting") for effect in found.effects],
        "conclusions": found.conclusions(),
    }


@contents.register
def _redesign(redesign: Redesign) -> Document:
    derived = redesign.algorithm
    is_sample = redesign.comparison.provenance.is_sample
    return {
        "name": derived.name,
        "parent": redesign.parent,
        "rule": "\n".join(derived.rule),
        "branches": derived.named_branches,
        "derived_on": len(derived.training_keys),
        **_attributes(redesign, "asked", "improves_on", "runs", "max_runs", "progress"),
        "search_seconds": redesign.seconds,
        "baselines": [_baseline(baseline, is_sample) for baseline in redesign.baselines],
        "changes": list(map(contents, redesign.changes)),
        "held_out": contents(redesign.comparison),
        "effects": list(map(contents, redesign.effects)),
        "conclusions": redesign.conclusions(),
    }


def _baseline(baseline: Baseline, is_sample: bool) -> Document:
    record = plain(baseline)
    if is_sample:
        return record
    return record | {"interval": None, "time": record["time"] and _with_null(record["time"], ("interval", "p_value"))}


@contents.register
def _selection(selection: Selection) -> Document:
    first = selection.choices.columns[0]
    scores = selection.scores
    details: dict[str, Document] = {}
    for name, policy in selection.policies.items():
        for key, value in policy.details().items():
            details.setdefault(key, {})[name] = value
    groups = selection.groups
    return {
        "selector": first,
        "algorithms": selection.table.algorithms,
        "instances": len(selection.table),
        "measure": selection.table.measure.label,
        **scores[first],
        **{name: selection.standings[name].mean for name in BASELINES},
        "groups": {"count": len(groups), "source": groups.source, "with_siblings": selection.with_siblings},
        "shown_worse": [
            name for name in selection.choices if selection.is_sample and selection.standings[name].is_worse
        ],
        **bound_facts(selection.table),
        "selectors": {name: row for name, row in scores.items() if name not in BASELINES},
        "baselines": {name: scores[name] for name in BASELINES},
        **details,
        "conclusions": selection.conclusions(),
        "provenance": selection.provenance.to_dict(),
    }


@contents.register
def _separation(separation: Separation) -> Document:
    return {
        "collection": separation.request.collection if separation.found else None,
        **_attributes(separation, "instances", "sides"),
        "scale": str(separation.scale),
        "smallest": list(map(_example, separation.smallest)),
        "axes": [axis.name for axis in separation.axes],
        **_attributes(separation, "found", "moves", "evidence", "candidates", "runs", "executed"),
        "reused": max(separation.runs - separation.executed, 0),
        "failed": len(separation.failures),
        "provenance": separation.provenance.to_dict(),
        "conclusions": separation.conclusions(),
    }


def _example(example: Example) -> Document:
    answers = {name: answer_data(answer) for name, answer in example.answers.items()}
    return vars(example) | {"instance": example.instance.parts(), "answers": answers}


@contents.register
def _redraws(redraws: Redraws) -> Document:
    frames = _attributes(redraws, "draws", "indicators", "cause_sets")
    return {title: frame.to_dict("records") for title, frame in frames.items()}
