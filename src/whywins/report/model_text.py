"""What a model found by observation, in words. Each part gives some, or none where it has nothing to say."""

import math

from whywins.base.errors import listing
from whywins.base.findings import WHY, Account, counted
from whywins.base.labels import Naming
from whywins.causal.accuracy import scores_in
from whywins.causal.model import EXPLAINED, LEAST_INSTANCES, ONE_SIDED, PAPER, TOO_FEW, CausalModel
from whywins.causal.redraws import Redraws
from whywins.causal.rules import Rule
from whywins.causal.variables import TIE_NAME, exact_text
from whywins.intervention.explanation import Explanation
from whywins.report.gap_text import lead_sentence, number_text
from whywins.results.pairs import QUALITY, TIME, Gap, Scale
from whywins.results.statistics import FEW_GROUPS

_MOST_NAMED = 8


def why_unexplained(model: CausalModel) -> list[str]:
    overall = model.overall
    if model.status == TOO_FEW:
        return [
            f"There are too few instances to learn where each wins: {LEAST_INSTANCES} is the least, and hundreds are "
            "better."
        ]
    if model.status == ONE_SIDED:
        usual = model.rules[0]
        always = "always" if usual.wins == usual.count else "nearly always"
        who = f"The two {always} tie" if usual.winner == TIE_NAME else f"{usual.winner} {always} wins"
        if usual.winner == TIE_NAME and overall.wins == overall.count:
            return []  # the tally says so
        if left_out := model.provenance.left_out:
            who += f" where both have a result ({counted(left_out, 'instance')} had none for one of them)"
        return [f"{who}, so there is no pattern to explain."]
    if model.status == EXPLAINED:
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


def tally(model: CausalModel) -> str:
    overall = model.overall
    wins, losses, ties = overall.counts
    return (
        f"Of {counted(overall.count, 'instance')}, {model.a} wins {wins:,} ({overall.on_quality[0]:,} on quality) and "
        f"{model.b} wins {losses:,} ({overall.on_quality[1]:,} on quality)" + (f"; {ties:,} are ties." if ties else ".")
    )


def mean_gap(model: CausalModel) -> list[str]:
    gap = model.overall.gap
    if gap is None or gap.interval is None:
        return []
    scale = Scale(TIME if gap.is_ratio else QUALITY, model.measure, gap.is_ratio)
    return [lead_sentence(Gap(scale, gap.mean, gap.interval, p_value=math.nan), model.a, model.b)]


def region_sentence(rule: Rule, names: Naming) -> str:
    where = names.in_region(rule.where)
    return f"By observation, {rule.winner} wins {rule.wins:,} of {rule.count:,} where {where}, {rule.manner}."


def gap_size(model: CausalModel, names: Naming) -> list[str]:
    """What makes the gap large or small, whoever wins."""
    gap = model.overall.gap
    if not gap or not (driver := gap.driver) or not model.differ:
        return []
    measure = "log run time" if gap.is_ratio else model.measure
    if choice := model.names.choice(driver.indicator):
        return [
            f"By observation, the size of the gap in {measure} goes with {choice.subject}: it averages "
            f"{number_text(driver.size_above)} where that is {choice.word}, "
            f"and {number_text(driver.size_up_to)} elsewhere."
        ]
    return [
        f"By observation, the size of the gap in {measure} goes with {names.of(driver.indicator)}: it averages "
        f"{number_text(driver.size_up_to)} where that is at most {exact_text(driver.cut)}, and "
        f"{number_text(driver.size_above)} elsewhere."
    ]


def budgets(model: CausalModel) -> list[str]:
    if not model.budgets or len(model.rules) == 1:
        return []
    return [
        f"For the rules each instance was read at one of {len(model.budgets)} budgets, from "
        f"{exact_text(model.budgets[0])} to {exact_text(model.budgets[-1])}, so each counts once."
    ]


def observed_causes(explanation: Explanation, names: Naming) -> str:
    model = explanation.model
    named = [_cause_text(model, cause, names) for cause in by_observation(explanation)]
    if not named:
        return "No stable edge of the graph points to the outcome."
    sentence = f"By observation, not experiment, the graph points to {'; and to '.join(named)}."
    if model.method == PAPER:
        sentence += " As published, there are no tiers and open directions are filled in, so arrows may be wrong."
    return sentence


def twins(explanation: Explanation, names: Naming) -> list[str]:
    return [
        f"As for {names.of(cause)}, the data cannot tell it from {listing(names.each(alike), _MOST_NAMED)}."
        for cause in by_observation(explanation)
        if (alike := _twins_of(explanation.model, cause))
    ]


def symptoms(model: CausalModel) -> list[str]:
    if not model.symptoms or model.status != EXPLAINED:
        return []
    named = listing(map(model.names.of, model.symptoms), _MOST_NAMED)
    return [f"Symptoms, which over a whole run only restate its time or quality: {named}."]


def trust(model: CausalModel) -> list[str]:
    """The groups, and the accuracy on those held out."""
    sentences = [model.grouping.sentence] if model.grouping and model.status != TOO_FEW else []
    accuracy = scores_in(model.accuracy)
    if not accuracy:
        return sentences
    if model.status == EXPLAINED:
        sentences.append(_accuracy_text(model))
    intervals = model.accuracy["intervals"]
    is_clearly_better = intervals["random_forest"][0] > max(intervals["rules"][1], accuracy["majority"])
    if is_clearly_better and not (model.forest and model.status == EXPLAINED):
        forest = accuracy["random_forest"]
        sentences.append(
            f"A random forest predicts clearly better ({forest:.1%}), so there is a pattern that these rules miss."
        )
    return sentences


def _accuracy_text(model: CausalModel) -> str:
    accuracy = scores_in(model.accuracy)
    held_out = "groups" if model.grouping and model.grouping.source != "none" else "instances"
    predictor = "a forest names" if model.forest else "the rules name"
    alone = f" (the rules alone, {accuracy['rules']:.1%})" if model.forest else ""
    is_gain = model.accuracy["intervals"]["pre_run"][0] > accuracy["majority"]
    is_unclear = not is_gain and accuracy["pre_run"] > accuracy["majority"]
    text = (
        f"On held-out {held_out} {predictor} the winner before a run {accuracy['pre_run']:.1%} of the time{alone}, "
        f"{'which is not clearly better than' if is_unclear else 'against'} {accuracy['majority']:.1%} for always "
        "naming the usual winner."
    )
    families = model.accuracy.get("families_held_out")
    are_the_groups = model.grouping and model.grouping.source == "families"
    if families and not are_the_groups and any(families[key] != accuracy[key] for key in ("pre_run", "majority")):
        text += f" On families never seen, it is {families['pre_run']:.1%} against {families['majority']:.1%}."
    return text


def by_observation(explanation: Explanation) -> list[str]:
    return [cause for cause, basis in explanation.evidence.items() if basis == "observation"]


def strongest_rules(model: CausalModel) -> list[Rule]:
    if model.status != EXPLAINED:
        return []
    strongest = []
    for side in (0, 1):
        if clear := [rule for rule in model.rules if rule.conditions and rule.side == side and rule.clear]:
            strongest.append(max(clear, key=_margin))
    return strongest


def _margin(rule: Rule) -> int:
    return rule.wins - (rule.count - rule.wins)


def _twins_of(model: CausalModel, cause: str) -> tuple[str, ...]:
    return model.network[cause].twins if model.network and cause in model.network.names else ()


def _cause_text(model: CausalModel, cause: str, names: Naming) -> str:
    text = names.of(cause)
    if alike := _twins_of(model, cause):
        text += f", or {counted(len(alike), 'indicator')} moving with it"
    if cause in model.at_run_end:
        text += ", which is known only at a run's end and may follow from the result"
    return text


def redraws_account(redraws: Redraws) -> Account:
    top = redraws.cause_sets.iloc[0]
    means = redraws.draws.mean()
    lines = [
        f"{counted(len(redraws.draws), 'draw')} gave {counted(len(redraws.cause_sets), 'set')} of direct causes. "
        f"The commonest, in {top['share of draws']:.0%} of them, is: {top['direct causes']}.",
        f"On the instances not drawn, mean accuracy after a run is {means['post_run']:.1%}, against "
        f"{means['naive_bayes']:.1%} for naive Bayes and {means['majority']:.1%} for the usual winner.",
    ]
    return Account({WHY: lines})
