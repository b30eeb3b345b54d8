"""A causal model's tables."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from whywins.base.errors import listing
from whywins.base.findings import split_intervals
from whywins.causal.accuracy import scores_in
from whywins.causal.conditions import ChoiceCondition, Condition
from whywins.causal.model import TOO_FEW, CausalModel
from whywins.causal.network import Network
from whywins.causal.redraws import Redraws
from whywins.causal.rules import Rule, indicators_of
from whywins.causal.variables import (
    BEHAVIOUR,
    OTHER_WORD,
    OUTCOME_NAME,
    Variable,
    choice_text,
    exact_text,
    exclusive_words,
    knob_of,
    names_a_choice,
)

OUTCOME_LABEL = "who wins"
RULES = "Rules before a run"
POST_RUN_RULES = "Rules after a run"
ACCURACY = "Accuracy on held-out instances"
GAPS = "Size of the gap"
EDGES = "Edges"
PROBABILITIES = "Probability of each winner"
INDICATORS = "Indicators"
_MOST_TWINS = 6
_MOST_SETS_SHOWN = 10
_PREDICTORS = {
    "majority": "Baseline: always the usual winner",
    "random_forest": "Baseline: random forest, before a run",
    "rules": "The rules alone, before a run",
    "pre_run": "This model, before a run",
    "probe": "Rules, after a short probe",
    "naive_bayes": "Baseline: naive Bayes on the graph's variables",
    "network": "The graph's probability tables",
    "post_run": "This model, after a run",
}


def tables(model: CausalModel) -> dict[str, pd.DataFrame]:
    found = {
        RULES: rule_frame(model.rules, model.provenance.is_sample),
        GAPS: gap_frame(model),
        POST_RUN_RULES: rule_frame(model.post_run_rules, model.provenance.is_sample),
        ACCURACY: accuracy_frame(model),
    }
    if model.network is not None:
        edges = pd.DataFrame([edge.attributes() for edge in model.network.edges])
        found[PROBABILITIES] = probability_frame(model.network)
        found[EDGES] = edges.rename(columns=lambda name: name.replace("_", " "))
        found[INDICATORS] = indicator_frame(model, model.network)
    return {title: split_intervals(table) for title, table in found.items() if len(table)}


def accuracy_frame(model: CausalModel) -> pd.DataFrame:
    if model.status == TOO_FEW:
        return pd.DataFrame()
    scores = scores_in(model.accuracy)
    families = model.accuracy.get("families_held_out", {})
    variables = model.network.variables if model.network else ()
    has_behaviour = bool(model.post_run_rules) or any(variable.tier == BEHAVIOUR for variable in variables)
    left_out = ["random_forest" if model.forest else "rules"]  # that one is the model itself
    if not has_behaviour:
        left_out.append("post_run")
    if not model.network:
        left_out += ["network", "naive_bayes"]
    rows = []
    for key, title in _PREDICTORS.items():
        if key in left_out or key not in scores:
            continue
        row = {"predictor": title, "accuracy": scores[key]}
        if model.provenance.is_sample:
            row["95% interval"] = model.accuracy["intervals"][key]
        if families:
            row["families held out"] = families.get(key)
        rows.append(row)
    return pd.DataFrame(rows)


def probability_frame(network: Network, name: str = OUTCOME_NAME) -> pd.DataFrame:
    """A variable's probability table, with the levels of its parents as conditions."""
    table = network.table(name)
    if table.empty:
        return table
    parents = network.parents[name]
    levels = {parent: table.pop(parent) for parent in parents}
    texts = {parent: levels[parent].map(_conditions(network[parent])).tolist() for parent in parents}
    choices = [parent for parent in parents if _is_choice(network[parent])]
    for knob in dict.fromkeys(map(knob_of, choices)):
        first, *others = own = [parent for parent in choices if knob_of(parent) == knob]
        codes = {parent: levels[parent].map(network[parent].labels.index).to_numpy(float) for parent in own}
        if others and (together := _said_at_once(knob, codes)):
            texts = {parent: cells for parent, cells in (texts | {first: together}).items() if parent not in others}
    table.insert(0, "where", [" and ".join(row) for row in zip(*texts.values(), strict=True)] or "any instance")
    return table


def _said_at_once(knob: str, codes: dict[str, np.ndarray]) -> list[str]:
    """The word that each row has of one knob. There is no such text if a row has several."""
    words = exclusive_words(codes)
    if not words:
        return []
    rows = np.column_stack(list(codes.values()))
    return [choice_text(knob, words, [words[row.argmax()] if row.any() else OTHER_WORD]) for row in rows]


def _is_choice(variable: Variable) -> bool:
    is_split_in_two = len(variable.cuts) == 1 and 0 <= variable.cuts[0] < 1
    return is_split_in_two and names_a_choice(variable.name)


def _conditions(variable: Variable) -> dict[str, str]:
    """Each level as a rule would put it."""
    if variable.states:
        return {state: f"{variable.name} is {state}" for state in variable.states}
    spans = pairwise((None, *variable.cuts, None))
    kind = ChoiceCondition if _is_choice(variable) else Condition
    texts = [str(kind(variable.name, above, up_to, takes_missing=False)) for above, up_to in spans]
    return dict(zip(variable.labels, [*texts, f"{variable.name} is missing"], strict=False))


def indicator_frame(model: CausalModel, network: Network) -> pd.DataFrame:
    in_graph = {variable.name: variable for variable in network.variables[:-1]}
    rows = []
    for name in dict.fromkeys([*in_graph, *indicators_of(model.rules + model.post_run_rules)]):
        variable = in_graph.get(name, Variable(name, tier=""))
        label = model.names.of(name)
        row = {
            "indicator": name,
            "label": None if label == name else label,
            "meaning": model.names.meaning(name) or None,
            "merged with": listing(variable.twins, _MOST_TWINS) if variable.twins else None,
        }
        rows.append(row | {f"cut {number}": cut for number, cut in enumerate(variable.cuts, 1)})
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def gap_frame(model: CausalModel) -> pd.DataFrame:
    rows = []
    for rule in model.rules:
        if rule.gap is None:
            continue
        lead = "log speed-up" if rule.gap.is_ratio else "lead"
        row = {"where": rule.where, f"mean {lead} of {model.a}": rule.gap.mean}
        if model.provenance.is_sample:
            row["95% interval"] = rule.gap.interval
        if model.differ and (driver := rule.gap.driver):
            larger = ">" if driver.size_above > driver.size_up_to else "≤"
            row["wider where"] = f"{driver.indicator} {larger} {exact_text(driver.cut)}"
        rows.append(row)
    return pd.DataFrame(rows)


def rule_frame(rules: Sequence[Rule], is_sample: bool) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "where": rule.where,
            "winner": rule.winner,
            **({"clear": rule.clear} if is_sample else {}),
            "wins": rule.wins,
            "instances": rule.count,
            "share": rule.wins / rule.count if rule.count else None,
            **({"95% interval": rule.interval} if is_sample else {}),
            "on": rule.kind if rule.wins else None,
        }
        for rule in rules
    )


def redraws_tables(redraws: Redraws) -> dict[str, pd.DataFrame]:
    return {
        "Over the draws": redraws.draws.agg(["mean", "min", "max"]).T.reset_index(names="quantity"),
        INDICATORS: redraws.indicators,
        "Sets of direct causes": redraws.cause_sets.head(_MOST_SETS_SHOWN),
    }
