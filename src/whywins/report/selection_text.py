"""What a judged selection has to say."""

from dataclasses import replace

import pandas as pd

from whywins.base.findings import TRUST, WHO, Account, cell_text, counted
from whywins.results.caveats import caveats, search_warning
from whywins.results.description import descriptive_tables
from whywins.selection.scoring import ORACLE, SINGLE_BEST, Score
from whywins.selection.selection import ALONE, Selection

_ONE_GROUP = "The held-out instances are of one group, so the intervals cover further instances of that group only."


def account(selection: Selection) -> Account:
    table = selection.table
    provenance = selection.provenance
    scores = [_baselines(selection), *(_selector(selection, name) for name in selection.choices)]
    if not selection.is_sample:
        return Account({WHO: [*search_warning(provenance), *scores]}, {TRUST: caveats(table, provenance)})
    return Account({WHO: scores}, {TRUST: [_scope(selection), *caveats(table, replace(provenance, searched=None))]})


def tables(selection: Selection) -> dict[str, pd.DataFrame]:
    rows = [{"selector": _title(selection, name), **row} for name, row in selection.scores.items()]
    frame = pd.DataFrame(rows).drop(columns=["algorithm", "score_interval"])
    found = {"Selectors on the same held-out instances": frame.rename(columns=lambda name: name.replace("_", " "))}
    return found if selection.is_sample else descriptive_tables(found)


def _title(selection: Selection, name: str) -> str:
    single = f"single best ({selection.standings[SINGLE_BEST].algorithm})"
    return {SINGLE_BEST: single, ORACLE: "oracle"}.get(name, name)


def _baselines(selection: Selection) -> str:
    table = selection.table
    measure = "" if "bound" in table.instances else f"a mean {table.measure.label} of "
    return (
        f"On {counted(len(table), 'held-out instance')}, the {_title(selection, SINGLE_BEST)} gets "
        f"{measure}{_result(selection, SINGLE_BEST)}, and the oracle {_result(selection, ORACLE)}. "
        "The single best is picked with hindsight on these instances."
    )


def _selector(selection: Selection, name: str) -> str:
    sentences = [
        f"The {name} selector gets {_result(selection, name)}.",
        _verdict(selection.standings[name], selection.is_sample),
    ]
    if alone := selection.standings.get(name + ALONE):
        sentences.append(f"It first tries a few algorithms briefly; its choice alone gets {cell_text(alone.mean)}.")
    if name in selection.thrifty:
        sentences.append("It pays only for the feature steps that were worth their time in training.")
    return " ".join(sentences)


def _result(selection: Selection, name: str) -> str:
    score = selection.standings[name]
    if score.optimal is None:
        return cell_text(score.mean)
    unit = selection.table.measure.excess.replace("_", " ")
    return f"{cell_text(score.optimal)} optimal with {cell_text(score.excess)} {unit}"


def _verdict(score: Score, is_sample: bool) -> str:
    if score.gap_closed_interval is None:
        return "One algorithm is best everywhere, so no selector can gain."
    if not is_sample:
        return f"That closes {score.gap_closed:.0%} of the gap on these instances."
    low, high = score.gap_closed_interval
    closed = f"That closes {score.gap_closed:.0%} of the gap (95% interval {low:.0%} to {high:.0%})"
    if low > 0:
        return f"{closed}."
    if score.is_worse:
        return f"{closed}, so it is worse than the single best, even one picked without hindsight."
    unproven = f"{closed}, so it is not shown to be better than the single best."
    return f"{unproven} Nor is it shown to be worse than one picked without hindsight." if high < 0 else unproven


def _scope(selection: Selection) -> str:
    """Which groups were used, and so which new instances the scores speak for."""
    groups = selection.groups.sentence() if len(selection.groups) > 1 else _ONE_GROUP
    if selection.with_siblings:
        return (
            f"{groups} This split leaves siblings of {counted(selection.with_siblings, 'held-out instance')} in "
            "training, so the scores hold for more instances of these groups, and may flatter on new ones."
        )
    return f"{groups} Whole groups were held out." if selection.groups.are_shared else groups
