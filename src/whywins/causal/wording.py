"""A causal model in plain words and tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from whywins.base.errors import listing
from whywins.base.findings import counted
from whywins.causal.rules import Rule, indicators_of
from whywins.causal.variables import BEHAVIOUR, OUTCOME_NAME, behaviour_parts

if TYPE_CHECKING:
    import pandas as pd

    from whywins.causal.model import CausalModel

RULES, POST_RUN_RULES, ACCURACY = "Rules before a run", "Rules after a run", "Accuracy on held-out instances"
PROBABILITIES, INDICATORS = "Probability of each winner", "Indicators"
_PREDICTORS = {
    "majority": "Baseline: always the usual winner",
    "random_forest": "Baseline: random forest, before a run",
    "pre_run": "This model, before a run",
    "probe": "This model, after a short probe",
    "naive_bayes": "Baseline: naive Bayes on the graph's variables",
    "network": "The graph's probability tables",
    "post_run": "This model, after a run",
}


def conclusions(model: "CausalModel") -> list[str]:
    overall, accuracy = model.overall, model.accuracy
    (wins, losses, ties), quality = overall.counts, overall.on_quality
    tally = (
        f"Of {counted(overall.count, 'instance')}, {model.a} wins {wins:,} ({quality[0]:,} on quality) and "
        f"{model.b} wins {losses:,} ({quality[1]:,} on quality)" + (f"; {ties:,} are ties." if ties else ".")
    )
    if model.status != "explained":
        always = "always" if overall.wins == overall.count else "nearly always"
        verdict = {
            "too few": "There are too few instances to explain anything: 30 is the least, and hundreds are better.",
            "one-sided": (f"The two {always} tie" if overall.side == 2 else f"{overall.winner} {always} wins")
            + ", so there is no pattern to explain.",
            "no pattern": "No indicator says more about the winner than chance would, so no cause is claimed.",
        }
        if model.status == "no pattern" and not model.ranges:
            return ["These results have no instance features to explain them by. Import some with --features.", tally]
        return [verdict[model.status], tally, *_missed(model), *model.notes]
    lines = [tally]
    if len(model.rules) == 1:
        lines.append("Nothing known before a run tells the winner; only the runs' behaviour does.")
    for side in (0, 1):
        if clear := [rule for rule in model.rules if rule.conditions and rule.side == side and rule.clear]:
            lines.append(str(max(clear, key=lambda rule: 2 * rule.wins - rule.count)))
    lines.append(_causes(model))
    if model.method == "paper":
        lines[-1] += " As published, there are no tiers and open directions are filled in, so arrows may be wrong."
    gain = accuracy["intervals"]["pre_run"][0] > accuracy["majority"]
    lines.append(
        f"On held-out instances the rules name the winner before a run {accuracy['pre_run']:.1%} of the time, "
        f"{'against' if gain else 'which is not clearly better than'} {accuracy['majority']:.1%} for always naming "
        "the usual winner."
    )
    if families := accuracy.get("families_held_out"):
        lines[-1] += (
            f" On families that they never saw, it is {families['pre_run']:.1%} against {families['majority']:.1%}."
        )
    return lines + _missed(model) + model.notes


def _missed(model: "CausalModel") -> list[str]:
    """Rules of single cuts can miss a pattern, and the forest then shows it."""
    intervals = model.accuracy.get("intervals")
    if not intervals or intervals["random_forest"][0] <= intervals["pre_run"][1]:
        return []
    forest = model.accuracy["random_forest"]
    return [f"A random forest predicts clearly better ({forest:.1%}), so there is a pattern that these rules miss."]


def _causes(model: "CausalModel") -> str:
    if model.network is None or not model.causes:
        return "No stable edge points to the outcome, so no direct cause is claimed."
    named = []
    for cause in model.causes:
        twins = model.network[cause].twins
        asides = [meaning(model, cause), f"the data cannot tell it from {listing(twins, 4)}" if twins else ""]
        named.append(f"{cause} ({'; '.join(filter(None, asides))})" if any(asides) else cause)
    return f"The graph's direct causes of who wins: {', '.join(named)}. They rest on observation, not experiment."


def meaning(model: "CausalModel", name: str) -> str:
    if name in model.meanings or name in model.ranges or name == OUTCOME_NAME:
        return model.meanings.get(name, "")
    return model.meanings.get(behaviour_parts(name, (model.a, model.b))[0], "")


def tables(model: "CausalModel") -> dict[str, "pd.DataFrame"]:
    import pandas as pd

    found = {RULES: rule_frame(model.rules)}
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
