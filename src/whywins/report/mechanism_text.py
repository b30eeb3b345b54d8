"""The sentences and tables of the experiment on switches."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from whywins.base.errors import listing
from whywins.base.findings import counted, split_intervals
from whywins.base.labels import Naming
from whywins.causal.conditions import Condition
from whywins.causal.variables import exact_text
from whywins.intervention import mechanisms
from whywins.intervention.mechanisms import Mechanism, Occurrence, Switch
from whywins.problem.policy import Bound
from whywins.report.gap_text import number_text, percent_text, share_text

MECHANISMS = "Mechanisms"
OCCURRENCES = "How often their situations arise"
_NO_RANGE = "No set of situations was found to be both enough for the loser and needed by the winner."
Words = str | Callable[[Naming], str]


def sentences(switch: Switch) -> list[Words]:
    """The finding, and then its details."""
    if not switch.mechanisms:
        return [partial(_without_mechanism, switch), *[_NO_RANGE] * (switch.verdict == mechanisms.SPREAD)]
    first, *others = switch.mechanisms
    found: list[Words] = [partial(_finding, switch, first), *(partial(_further_finding, own) for own in others)]
    for mechanism in switch.mechanisms:
        found.append(partial(_both_ways, switch, mechanism))
        if mechanism.alike:
            found.append(
                f"{listing(mechanism.alike)} would pick out nearly the same decisions, and may be what matters."
            )
        found += [partial(_occurrence, own) for own in mechanism.occurrences if own.share_differs or own.count_differs]
        if causes := [own.cause for own in mechanism.occurrences if not (own.share_differs or own.count_differs)]:
            found.append(partial(_unrelated, causes))
    return found


def situations_text(conditions: Sequence[Bound]) -> str:
    return " and ".join(map(_bound_text, conditions))


def tables(switches: Sequence[Switch]) -> dict[str, pd.DataFrame]:
    located = [(switch, mechanism) for switch in switches for mechanism in switch.mechanisms]
    shares = pd.DataFrame(
        {
            "setting": switch.setting,
            "situations": situations_text(mechanism.conditions),
            "decisions": mechanism.decisions,
            "gained": mechanism.share,
            "gained interval": mechanism.interval,
            "lost": mechanism.lost,
            "lost interval": mechanism.lost_interval,
        }
        for switch, mechanism in located
    )
    occurrences = pd.DataFrame(
        {"situations": situations_text(mechanism.conditions), "region": region, "decisions": share, "in a run": count}
        for _, mechanism in located
        for own in mechanism.occurrences
        for region, share, count in zip(own.regions, own.shares, own.counts, strict=True)
    )
    return {MECHANISMS: split_intervals(shares)} | ({OCCURRENCES: occurrences} if len(occurrences) else {})


def _finding(switch: Switch, mechanism: Mechanism, names: Naming) -> str:
    return (
        f"Switched within runs{_among(switch, names)}, {_subject(switch)} earns "
        f"{share_text(mechanism.share, mechanism.interval)} of {_lead(switch)} "
        f"in the {_decisions(mechanism)} of decisions where {_in_words(mechanism.conditions, names)}."
    )


def _further_finding(mechanism: Mechanism, names: Naming) -> str:
    return (
        f"It earns {share_text(mechanism.share, mechanism.interval)} in another {_decisions(mechanism)}, "
        f"where {_in_words(mechanism.conditions, names)}."
    )


def _both_ways(switch: Switch, mechanism: Mechanism, names: Naming) -> str:
    where = _in_words(mechanism.conditions, names)
    gainer = switch.loser if switch.within != switch.winner else f"{switch.winner} without it"
    variant = switch.winner if switch.within != switch.loser else f"{switch.loser} with it"
    text = (
        f"Given {switch.setting} only where {where}, {gainer} gains {percent_text(mechanism.share)} of the lead. "
        f"Denied it only there, {variant} loses {share_text(mechanism.lost, mechanism.lost_interval)}."
    )
    if switch.everywhere is not None and switch.everywhere_interval and switch.everywhere != 1:
        text += f" At every decision it gives {share_text(switch.everywhere, switch.everywhere_interval)}."
        if switch.everywhere_interval[0] > 1 and switch.within is None:
            text += " That passes 100%, since the setting also has a cost outside the choices that ask for it."
    if mechanism.interval[0] > max(switch.everywhere or 1, 1):
        text += " Its share passes 100% because it does harm in other situations."
    return (
        f"{text} These are from {counted(switch.instances, 'instance')} that the search for the situations never ran."
    )


def _occurrence(occurrence: Occurrence, names: Naming) -> str:
    low, high = map(names.in_region, occurrence.regions)
    if occurrence.share_differs:
        first, second = map(_small_percent, occurrence.shares)
        return f"These situations are {first} of the decisions where {low}, and {second} where {high}."
    first, second = map(number_text, occurrence.counts)
    return f"These situations arise {first} times in a run where {low}, and {second} times where {high}."


def _unrelated(causes: Sequence[str], names: Naming) -> str:
    return f"How often they arise does not clearly change with {' or '.join(names.each(causes))}."


def _without_mechanism(switch: Switch, names: Naming) -> str:
    call = f"report.setting({switch.parameter or 'rule'!r}, size=size, step=step)"
    if switch.verdict == mechanisms.UNASKED:
        first = "" if switch.parameter else "make the two algorithms settings of one solver, and "
        return (
            f"To find the situations that earn the lead, {first}call `{call}` at each choice, with what it knows then."
        )
    if switch.verdict == mechanisms.NO_SITUATION:
        return (
            f"The solver asks for {switch.parameter} with nothing that varies. Describe the situation, as in `{call}`."
        )
    if switch.verdict == mechanisms.UNTESTED:
        return (
            f"{switch.setting} was not switched within runs. That takes 10 instances or a generator, and a spare "
            f"{mechanisms.LEAST_RUNS:,} of --max-runs for one setting, or {2 * mechanisms.USUAL_RUNS:,} for two."
        )
    if switch.verdict == mechanisms.FAILS:
        return (
            f"Runs fail when {switch.parameter} changes within them, so no mechanism can be found. Let the solver take "
            f"either value at any call. The first failure: {switch.failure}"
        )
    opening = f"Switched within runs{_among(switch, names)}, {_subject(switch)}"
    if switch.verdict == mechanisms.OUTSIDE:
        return f"{opening} earns next to none of {_lead(switch)}, so it acts outside the choices that ask for it."
    if switch.verdict == mechanisms.UNEVEN:
        return (
            f"{opening} does not earn {_lead(switch)} evenly over the decisions, but no simple set of situations was "
            "confirmed to carry it."
        )
    if switch.verdict == mechanisms.SPREAD:
        return f"{opening} earns its part of {_lead(switch)} in no particular range of {_tried(switch, names)}."
    return (
        f"{opening} gave results that vary too much to say in which situations it earns {_lead(switch)}. "
        "Raise --max-runs, or add instances."
    )


def _tried(switch: Switch, names: Naming) -> str:
    return " or ".join(names.each(switch.variables))


def _subject(switch: Switch) -> str:
    return switch.meaning if switch.meaning and switch.setting.endswith("=on") else switch.setting


def _lead(switch: Switch) -> str:
    return f"{switch.winner}'s lead" if switch.region else "the lead"


def _among(switch: Switch, names: Naming) -> str:
    return f" on instances where {names.in_region(switch.region)}" if switch.region else ""


def _decisions(mechanism: Mechanism) -> str:
    return _small_percent(mechanism.decisions)


def _small_percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.02 else percent_text(share)


def _in_words(conditions: Sequence[Bound], names: Naming) -> str:
    """A name of several words is hard to read between two signs."""
    texts = []
    for bound in conditions:
        if bound.above is None or bound.up_to is None:
            texts.append(names.in_region(_bound_text(bound)))
        else:
            above, up_to = map(exact_text, bound.limits)
            texts.append(f"{names.of(bound.indicator)} is above {above} and at most {up_to}")
    return " and ".join(texts)


def _bound_text(bound: Bound) -> str:
    if bound.word:
        return f"{bound.variable} {'is not' if bound.above is None else '='} {bound.word}"
    return str(Condition(bound.indicator, bound.above, bound.up_to, takes_missing=False))
