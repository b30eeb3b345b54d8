"""A causal model in plain words and tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from whywins.base.errors import listing
from whywins.causal.paragraph import (
    confirmed_causes,
    gap_size,
    meaning,
    observed_causes,
    symptoms,
    trust,
    where,
    who_wins,
    why_unexplained,
)
from whywins.causal.rules import Rule, indicators_of
from whywins.causal.variables import BEHAVIOUR, number_text

if TYPE_CHECKING:
    import pandas as pd

    from whywins.causal.model import CausalModel

RULES, POST_RUN_RULES, ACCURACY = "Rules before a run", "Rules after a run", "Accuracy on held-out instances"
GAPS = "Size of the gap"
PROBABILITIES, INDICATORS = "Probability of each winner", "Indicators"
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


def conclusions(model: "CausalModel") -> list[str]:
    parts = (why_unexplained, who_wins, where, gap_size, confirmed_causes, observed_causes, symptoms, trust)
    return [sentence for part in parts for sentence in part(model)] + model.notes


def tables(model: "CausalModel") -> dict[str, "pd.DataFrame"]:
    import pandas as pd

    found = {RULES: rule_frame(model.rules)}
    found[GAPS] = gap_frame(model)
    if model.post_run_rules:
        found[POST_RUN_RULES] = rule_frame(model.post_run_rules)
    accuracy, families = model.accuracy, model.accuracy.get("families_held_out", {})
    has_behaviour = bool(model.post_run_rules) or any(
        v.tier == BEHAVIOUR for v in getattr(model.network, "variables", [])
    )
    rows = [
        {"predictor": title, "accuracy": accuracy[key], "95% interval": tuple(accuracy["intervals"][key])}
        | ({"families held out": families.get(key)} if families else {})
        for key, title in _PREDICTORS.items()
        if accuracy.get(key) is not None
        and (model.forest or key != "rules")
        and not (model.forest and key == "random_forest")
        and (has_behaviour or key != "post_run")
        and (model.network or key not in ("network", "naive_bayes"))
    ]
    if rows and model.status != "too few":
        found[ACCURACY] = pd.DataFrame(rows)
    if model.network is not None:
        found[PROBABILITIES] = model.network.table()
        edges = [edge.to_dict() for edge in model.network.edges]
        found["Edges"] = pd.DataFrame(edges).rename(columns=lambda name: name.replace("_", " "))
        levels = {v.name: v for v in model.network.variables[:-1]}
        names = dict.fromkeys([*levels, *indicators_of(model.rules + model.post_run_rules)])
        glossary = [
            {
                "indicator": name,
                "meaning": meaning(model, name) or None,
                "levels in the graph": "; ".join(levels[name].labels) if name in levels else None,
                "merged with": listing(levels[name].twins, 6) if name in levels and levels[name].twins else None,
            }
            for name in names
        ]
        found[INDICATORS] = pd.DataFrame(glossary).dropna(axis=1, how="all")
    return {title: table for title, table in found.items() if len(table)}


def gap_frame(model: "CausalModel") -> "pd.DataFrame":
    import pandas as pd

    rows = []
    for rule in model.rules:
        if rule.gap is None:
            continue
        row = {"where": rule.where, f"mean lead of {model.a}": rule.gap.mean, "95% interval": rule.gap.interval}
        if model.differ and (driver := rule.gap.driver):
            larger = ">" if driver.size_above > driver.size_up_to else "≤"
            row["wider where"] = f"{driver.indicator} {larger} {number_text(driver.cut)}"
        rows.append(row)
    return pd.DataFrame(rows)


def rule_frame(rules: Sequence[Rule]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(
        {
            "where": rule.where,
            "winner": rule.winner if rule.clear else f"unclear ({rule.winner})",
            "wins": f"{rule.wins:,} of {rule.count:,}",
            "95% interval": "{:.0%} to {:.0%}".format(*rule.interval),
            "on": rule.kind,
        }
        for rule in rules
    )
