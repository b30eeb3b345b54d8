"""The sentences and the table of an experiment on knobs and edits, and of its repetition."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from whywins.base.errors import listing
from whywins.base.findings import TRUST, WHERE, WHY, Account, counted, split_intervals
from whywins.base.labels import Labels, Naming
from whywins.causal.variables import folded_knob
from whywins.intervention.claims import (
    CLEARED,
    EDIT,
    INCONCLUSIVE,
    KNOB,
    NEGLIGIBLE_SHARE,
    NOT_TESTABLE,
    REFUTED,
    TURN,
    Change,
    Claim,
    Crossing,
    Curve,
    Experiment,
    Slice,
)
from whywins.intervention.explanation import Verification
from whywins.report.gap_text import amount_text, gap_column, in_words, level_text, number_text, percent_text, share_text
from whywins.results.caveats import search_warning
from whywins.results.pairs import Scale
from whywins.results.statistics import excludes_zero

_ROUNDING = 1e-9  # a share so small is that of a factor which changed nothing

EXPERIMENTS = "Experiments"
_AMPLE = 0.7
_LITTLE = 0.5  # of the gap's variation


def explains_little(experiment: Experiment) -> bool:
    return experiment.varies and experiment.explained is not None and experiment.explained < _LITTLE


def basis(claim: Claim) -> str:
    return "By experiment on edited copies" if claim.kind == EDIT else "By experiment"


def explained_sentence(experiment: Experiment, labels: Labels) -> str | None:
    if experiment.explained is None or experiment.explained_interval is None:
        return None
    gap = f"gap in {experiment.scale.measure}"
    if not experiment.varies:
        return f"The {gap} is not shown to vary by more than seed noise, so no cause is claimed."
    if not experiment.causes:
        return f"How the {gap} varies is unexplained: nothing that was set is shown to change it."
    share = share_text(experiment.explained, experiment.explained_interval)
    first, *others = experiment.causes
    subject = "the causes found explain" if others else f"{labels.of(first.variable)} explains"
    if explains_little(experiment):
        verb = "is" if experiment.explained_interval[1] < _AMPLE else "may be"
        return f"Much of the gap's variation {verb} unexplained: {subject} {share}."
    return f"Of the gap's variation, {subject} {share}, and {percent_text(1 - experiment.explained)} is unexplained."


def cause_clause(claim: Claim, scale: Scale, pair: Sequence[str], names: Naming) -> str:
    """What setting one cause does, as in "raising x from 1 to 9 moves the gap in cost towards A by 3 (2 to 4)"."""
    if claim.change is None:
        return f"who wins depends on {_named(claim, names)}"
    if claim.curve is None:  # format 2 compared a low level with a high one, or a word with others
        action = f"{'setting' if folded_knob(claim.variable) else 'raising'} {_named(claim, names)}"
        amount = amount_text(claim.change.mean, scale, claim.change.interval)
        return f"{action} moves the {scale.measure} towards {pair[claim.change.mean < 0]} by {amount}"

    def move(curve: Curve, change: Change, gap: str) -> str:
        name = _named(claim, names)
        start = level_text(change.start, curve.values)
        end = level_text(change.end, curve.values)
        action = f"{'raising' if curve.is_numeric else 'changing'} {name} from {start} to {end}"
        amount = amount_text(change.mean, scale, change.interval)
        return f"{action} moves {gap} towards {pair[change.mean < 0]} by {amount}{_turning(curve, change)}"

    if not claim.slices and not excludes_zero(claim.change.interval):
        return f"the gap in {scale.measure} depends on {_named(claim, names)}, in no clear direction"
    if not claim.slices:
        return move(claim.curve, claim.change, f"the gap in {scale.measure}")
    gaps = (f"the gap in {scale.measure}", "it")
    return "; ".join(
        f"where {slice_text(part, names)}, {move(part.curve, part.change, gap)}"
        for part, gap in zip(claim.slices, gaps, strict=True)
    )


def slice_text(part: Slice, names: Naming) -> str:
    values = [level_text(value, part.values) for value in part.values]
    return f"{names.of(part.partner)} is {(' to ' if part.is_range else ' or ').join(dict.fromkeys(values))}"


def changes_lead(claim: Claim) -> bool:
    """Whether each algorithm is clearly ahead at some value of this cause."""
    if claim.curve is None or claim.acts_only_jointly:
        return False
    lows, highs = np.array(claim.curve.intervals).T
    return bool(claim.crossings if claim.curve.is_numeric else (lows > 0).any() and (highs < 0).any())


def crossing_sentence(claim: Claim, scale: Scale, pair: Sequence[str], names: Naming) -> str:
    curve = claim.curve
    assert curve is not None
    name = _named(claim, names)
    if not curve.is_numeric:
        lows, highs = np.array(curve.intervals).T
        words = np.array([level_text(word, curve.values) for word in curve.values])
        of_a = f"{pair[0]} leads in {scale.measure} where {name} is {' or '.join(words[lows > 0])}"
        return f"{basis(claim)}, {of_a}, and {pair[1]} where it is {' or '.join(words[highs < 0])}."

    def place(crossing: Crossing) -> str:
        at, low, high = (level_text(value, curve.values) for value in (crossing.at, *crossing.interval))
        return f"{at} ({low} to {high})"

    first, *later = claim.crossings
    change = f"the mean lead in {scale.measure} passes from {pair[first.leader == pair[0]]} to {first.leader}"
    back = "".join(f", and to {each.leader} past {place(each)}" for each in later)
    return f"{basis(claim)}, {change} as {name} rises past {place(first)}{back}."


def peak_sentence(claim: Claim, scale: Scale, pair: Sequence[str], names: Naming) -> str:
    """Where one cause makes the lead widest."""
    curve = claim.curve
    assert curve is not None
    peak = int(np.abs(curve.gaps).argmax())
    gap = curve.gaps[peak]
    value = ("about " if curve.is_numeric else "") + level_text(curve.values[peak], curve.values)
    amount = amount_text(gap, scale, curve.intervals[peak])
    where = f"where {_named(claim, names)} is {value}"
    return f"{basis(claim)}, {pair[gap < 0]} leads most in {scale.measure} {where}, by {amount}."


def has_clear_peak(claim: Claim) -> bool:
    if claim.curve is None or claim.acts_only_jointly:
        return False
    return excludes_zero(claim.curve.intervals[int(np.abs(claim.curve.gaps).argmax())])


def further_sentences(experiment: Experiment, names: Naming) -> list[str]:
    """What acts together, and the verdicts on what is no cause."""
    lines = []
    told: set[frozenset[str]] = set()
    causes = {claim.variable for claim in experiment.causes}
    for claim in experiment.causes:
        partners = [name for name in claim.acts_with if name in causes and {name, claim.variable} not in told]
        told.update(frozenset((name, claim.variable)) for name in partners)
        if partners and not claim.acts_only_jointly:
            lines.append(f"The effect of {names.of(claim.variable)} depends on {in_words(map(names.of, partners))}.")
    if experiment.follows:
        follows = names.of(experiment.follows)
        lines.append(f"The gap follows {follows}: the causes move it, and add little once it is known.")
    has_shares = any(claim.most_share is not None for claim in experiment.claims)  # those of format 2 have none
    limit = f", with under {percent_text(NEGLIGIBLE_SHARE)} of how the gap in {experiment.scale.measure} varies"
    openings = {
        CLEARED: f"Cleared by experiment{limit if has_shares else ''}",
        REFUTED: f"Refuted by experiment{limit if has_shares else ''}",
        INCONCLUSIVE: "Neither confirmed nor cleared, which more runs may settle",
        NOT_TESTABLE: "Untested for want of runs, which --max-runs sets",
    }
    for verdict, opening in openings.items():
        claims = [claim for claim in experiment.with_verdict(verdict) if claim.kind in (KNOB, EDIT)]
        if claims and experiment.explained is not None and verdict == INCONCLUSIVE and not experiment.varies:
            continue
        if claims:
            listed = in_words(names.of(claim.variable) for claim in claims)
            remainder = _remainder(claims, experiment.scale) if verdict in (CLEARED, REFUTED) else ""
            lines.append(f"{opening}: {listed}.{remainder}")
    return lines


def _remainder(cleared: Sequence[Claim], scale: Scale) -> str:
    """A small share of a large variation can still matter, so the limit is also given on the gap's own scale."""
    change = max((claim.most_change or 0.0 for claim in cleared if (claim.most_share or 0.0) > _ROUNDING), default=0.0)
    return f" So small a share may still move the gap by up to {amount_text(change, scale)}." if change else ""


def claim_frame(claims: Sequence[Claim], scale: Scale | None) -> pd.DataFrame:
    """A cause that acts only with another has no one change to show."""
    rows = [
        {
            "variable": claim.variable,
            "kind": claim.kind,
            "verdict": claim.verdict_text,
            "share": claim.share if claim.is_cause else None,
            "at most": None if claim.most_share is None else math.ceil(1000 * claim.most_share) / 1000,
            **_ends(claim),
            "predicted": claim.predicted,
            "observed": claim.observed,
            "interval": claim.interval,
            "unit": gap_column(scale) if claim.change and scale else None,
            "p": claim.p_value,
        }
        for claim in (replace(each, change=None, predicted=None) if each.slices else each for each in claims)
    ]
    return split_intervals(pd.DataFrame(rows).dropna(axis=1, how="all"))


def verification_account(verification: Verification) -> Account:
    names = Naming(verification.names)
    model = verification.model
    pair = (model.a, model.b)
    measured = listing(names.of(claim.variable) for claim in verification.measured)
    untested = (
        [f"Not testable, since they are measured and cannot be set: {measured}."] if verification.measured else []
    )
    if (experiment := verification.experiment) is None:
        reason = "The problem has no knobs or edits" if verification.request else "The results were imported"
        if model.provenance.searched:
            reason = "The instances were picked by a search, not drawn over the knobs, and the problem has no edits"
        return Account({WHY: [f"{reason}, so there is nothing to experiment with.", *untested]})
    answer = [
        *search_warning(model.provenance),
        f"The experiment was repeated on {counted(experiment.instances, 'fresh instance')}, in {experiment.scale}.",
    ]
    for claim in experiment.causes:
        clause = cause_clause(claim, experiment.scale, pair, names)
        novelty = "Confirmed" if claim.claimed else "Newly found"
        if claim.variable in model.cleared:
            novelty = "Found, though the first experiment cleared it as small"
        size = "" if claim.acts_only_jointly or claim.size is None else f" {_SIZES[claim.size]}"
        answer.append(f"{novelty}: {clause}.{size}")
    answer += filter(None, [explained_sentence(experiment, verification.names)])
    crossings = [
        crossing_sentence(claim, experiment.scale, pair, names) for claim in experiment.causes if changes_lead(claim)
    ]
    return Account({WHY: answer}, {WHERE: crossings, WHY: further_sentences(experiment, names), TRUST: untested})


_SIZES = {
    "as predicted": "That is as predicted.",
    "smaller": "That is less than predicted.",
    "larger": "That is more than predicted.",
    "reversed": "The opposite was predicted.",
}


def _ends(claim: Claim) -> dict[str, object]:
    """Words have a column of their own, so that the others hold numbers alone."""
    ends: dict[str, object] = dict.fromkeys(("set to", "from", "to"))
    if claim.change is None or claim.curve is None:
        return ends
    if claim.curve.is_numeric:
        return ends | {"from": claim.change.start, "to": claim.change.end}
    return ends | {"set to": f"{number_text(claim.change.end)}, not {number_text(claim.change.start)}"}


def _named(claim: Claim, names: Naming) -> str:
    return names.of(claim.variable) + (f" (set where {claim.when})" if claim.when else "")


def _turning(curve: Curve, change: Change) -> str:
    """For a curve that rises and then falls, or the reverse."""
    if not curve.is_numeric:
        return ""
    if change.start != curve.values[0]:
        return ", though not steadily"
    if change.end != curve.values[-1]:
        return ", and raising it further moves it back"
    is_steady = np.ptp(curve.gaps) - abs(change.mean) < TURN * np.ptp(curve.gaps)
    return "" if is_steady else ", though not steadily"
