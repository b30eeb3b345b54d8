"""The parts of a model's opening paragraph. Each gives sentences, or none where it has nothing to say."""

from typing import TYPE_CHECKING

from whywins.base.errors import listing
from whywins.base.findings import cell_text, counted
from whywins.causal.rules import Gap, indicators_of
from whywins.causal.variables import OUTCOME_NAME, TIE_NAME, behaviour_parts, number_text
from whywins.results.statistics import FEW_GROUPS

if TYPE_CHECKING:
    from whywins.causal.model import CausalModel


def meaning(model: "CausalModel", name: str) -> str:
    """An indicator in plain words, or nothing."""
    is_behaviour = name.endswith((f"[{model.a}]", f"[{model.b}]"))
    if name in model.meanings or name in model.ranges or name == OUTCOME_NAME or not is_behaviour:
        return model.meanings.get(name, "")
    return model.meanings.get(behaviour_parts(name, (model.a, model.b))[0], "")


def why_unexplained(model: "CausalModel") -> list[str]:
    overall = model.overall
    if model.status == "too few":
        return ["There are too few instances to explain anything: 30 is the least, and hundreds are better."]
    if model.status == "one-sided":
        usual = model.rules[0]
        always = "always" if usual.wins == usual.count else "nearly always"
        who = f"The two {always} tie" if usual.winner == TIE_NAME else f"{usual.winner} {always} wins"
        if usual.winner == TIE_NAME and overall.wins == overall.count:
            return ["No instance, taken alone, shows a difference between the two, so there is no pattern to explain."]
        if left_out := model.provenance.get("left_out"):
            who += f" where both have a result ({counted(left_out, 'instance')} had none for one of them)"
        return [f"{who}, so there is no pattern to explain."]
    if model.status == "explained":
        return []
    sentences = []
    if not model.differ and model.grouping and 1 < model.grouping.count < min(FEW_GROUPS, overall.count):
        sentences.append(
            f"With only {model.grouping.count} groups of instances, no difference between {model.a} and {model.b} "
            "can be told from chance."
        )
    elif not model.differ:
        sentences.append(
            f"These results show no difference between {model.a} and {model.b}: neither wins more often, "
            "or by more, than chance would have it."
        )
    if not model.ranges:
        return [*sentences, "These results have no instance features to explain them by. Import some with --features."]
    return [*sentences, "No indicator says more about the winner than chance would, so no cause is claimed."]


def who_wins(model: "CausalModel") -> list[str]:
    """The tally, and the mean gap."""
    overall = model.overall
    wins, losses, ties = overall.counts
    tally = (
        f"Of {counted(overall.count, 'instance')}, {model.a} wins {wins:,} ({overall.on_quality[0]:,} on quality) and "
        f"{model.b} wins {losses:,} ({overall.on_quality[1]:,} on quality)" + (f"; {ties:,} are ties." if ties else ".")
    )
    gap = gap_text(model, overall.gap)
    return [f"{tally} On average, {gap}." if gap else tally]


def where(model: "CausalModel") -> list[str]:
    """Each algorithm's strongest region, with the gap there."""
    if model.status != "explained":
        return []
    if len(model.rules) == 1:
        return ["No rule tells the winner before a run."]
    sentences = []
    told = []
    for side in (0, 1):
        if clear := [rule for rule in model.rules if rule.conditions and rule.side == side and rule.clear]:
            rule = max(clear, key=lambda rule: 2 * rule.wins - rule.count)
            gap = gap_text(model, rule.gap)
            sentences.append(f"{rule} There, {gap}." if gap else str(rule))
            told.append(rule)
    if glossary := _glossary(model, indicators_of(told)):
        sentences[-1] += f" {glossary}"
    if model.budgets:
        sentences.append(
            f"For these rules each instance was read at one of {len(model.budgets)} budgets, from "
            f"{number_text(model.budgets[0])} to {number_text(model.budgets[-1])}, so each counts once."
        )
    return sentences


def gap_size(model: "CausalModel") -> list[str]:
    """What makes the gap large or small, whoever wins."""
    driver = model.overall.gap and model.overall.gap.driver
    if not driver or not model.differ:
        return []
    return [
        f"The size of the gap goes with {_described(model, driver.indicator)}: it averages "
        f"{_amount(driver.size_up_to)} up to {number_text(driver.cut)}, and {_amount(driver.size_above)} above. "
        "This rests on observation."
    ]


def confirmed_causes(model: "CausalModel") -> list[str]:
    named = [_cause_text(model, cause) for cause, basis in model.evidence.items() if basis == "experiment"]
    return [f"Causes of who wins that rest on experiment: {', '.join(named)}."] if named else []


def observed_causes(model: "CausalModel") -> list[str]:
    """The causes that no experiment has confirmed."""
    if model.status != "explained":
        return []
    if not model.causes:
        return ["No stable edge points to the outcome, so no direct cause is claimed."]
    named = [_cause_text(model, cause) for cause, basis in model.evidence.items() if basis == "observation"]
    if not named:
        return []
    rests = "This rests" if len(named) == 1 else "Each rests"
    sentence = f"The graph's direct causes of who wins: {', '.join(named)}. {rests} on observation, not experiment."
    if model.method == "paper":
        sentence += " As published, there are no tiers and open directions are filled in, so arrows may be wrong."
    return [sentence]


def symptoms(model: "CausalModel") -> list[str]:
    if not model.symptoms or model.status != "explained":
        return []
    return [f"Symptoms, which over a whole run only restate its time or quality: {listing(model.symptoms, 8)}."]


def trust(model: "CausalModel") -> list[str]:
    """The groups, and the accuracy on those held out."""
    sentences = [model.grouping.sentence] if model.grouping and model.status != "too few" else []
    accuracy = model.accuracy
    if accuracy["pre_run"] is None:
        return sentences
    if model.status == "explained":
        sentences.append(_accuracy_text(model))
    intervals = accuracy["intervals"]
    is_clearly_better = intervals["random_forest"][0] > max(intervals["rules"][1], accuracy["majority"])
    if is_clearly_better and not (model.forest and model.status == "explained"):
        forest = accuracy["random_forest"]
        sentences.append(
            f"A random forest predicts clearly better ({forest:.1%}), so there is a pattern that these rules miss."
        )
    return sentences


def _accuracy_text(model: "CausalModel") -> str:
    accuracy = model.accuracy
    held_out = "groups" if model.grouping and model.grouping.source != "none" else "instances"
    predictor = "a forest names" if model.forest else "the rules name"
    alone = f" (the rules alone, {accuracy['rules']:.1%})" if model.forest else ""
    is_gain = accuracy["intervals"]["pre_run"][0] > accuracy["majority"]
    text = (
        f"On held-out {held_out} {predictor} the winner before a run {accuracy['pre_run']:.1%} of the time{alone}, "
        f"{'against' if is_gain else 'which is not clearly better than'} {accuracy['majority']:.1%} for always naming "
        "the usual winner."
    )
    families = accuracy.get("families_held_out")
    if families and not (model.grouping and model.grouping.source == "families"):
        text += f" On families never seen, it is {families['pre_run']:.1%} against {families['majority']:.1%}."
    return text


def gap_text(model: "CausalModel", gap: Gap | None) -> str:
    if gap is None or gap.interval is None or not any(gap.interval):
        return ""
    leader, sign = (model.a, 1) if gap.mean >= 0 else (model.b, -1)
    low, high = sorted(sign * end for end in gap.interval)
    size = f"by {_amount(abs(gap.mean))} (95% interval {_amount(low)} to {_amount(high)})"
    if low > 0:
        return f"{leader} is better in {model.measure} {size}"
    return f"the gap in {model.measure} is within chance: {leader} leads {size}"


def _amount(value: float) -> str:
    return cell_text(float(f"{value:.3g}"))


def _glossary(model: "CausalModel", names: list[str]) -> str:
    meanings = [f"{name} is {meaning(model, name)}" for name in names if meaning(model, name)]
    return f"Here {'; '.join(meanings)}." if meanings else ""


def _described(model: "CausalModel", name: str, *asides: str) -> str:
    notes = "; ".join(filter(None, [meaning(model, name), *asides]))
    return f"{name} ({notes})" if notes else name


def _cause_text(model: "CausalModel", cause: str) -> str:
    twins = model.network[cause].twins if model.network and cause in model.network.names else ()
    return _described(
        model,
        cause,
        f"the data cannot tell it from {listing(twins, 4)}" if twins else "",
        "known only at a run's end, so it may follow from the result" if cause in model.at_run_end else "",
    )
