"""The sentences and tables of a comparison."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whywins.base.findings import cell_text, counted
from whywins.results.caveats import CUT_OFF
from whywins.results.effort import effort_column, effort_unit
from whywins.results.pairs import Pair, p_text
from whywins.results.race import Race
from whywins.results.ranks import Ranking
from whywins.results.statistics import FEW_GROUPS
from whywins.results.table import ResultsTable

_UNEQUAL_EFFORT = 1.1  # a smaller ratio is within what stopping rules vary by


def effort_sentence(table: ResultsTable, pair: Pair) -> str:
    if pair.effort_ratio is None:
        return f"The effort of {pair.a} and {pair.b} was not recorded as a count above zero, so it may be unequal."
    heavier, lighter = (pair.a, pair.b) if pair.effort_ratio >= 1 else (pair.b, pair.a)
    ratio = max(pair.effort_ratio, 1 / pair.effort_ratio)
    spends = f"{heavier} spends {cell_text(round(ratio, 2))} times the {effort_unit(table)} of {lighter}."
    if pair.faster == heavier:  # that test gives each instance the same weight, and a total does not
        spends = f"Though faster on a typical instance, in total {spends}"
    if round(ratio, 2) == 1:
        return f"{pair.a} and {pair.b} spend the same {effort_unit(table)}."
    if ratio < _UNEQUAL_EFFORT or effort_column(table) == "value":
        return spends
    level = pair.equal_effort
    if level is None:
        return f"{spends} The runs have no curves, so the result at equal effort is not known."
    verdict = f"{level.leader} leads" if level.leader else "neither clearly leads"
    return (
        f"{spends} At equal effort {verdict}: {pair.a} wins on {level.wins:,}, ties on {level.ties:,} and loses on "
        f"{level.losses:,} ({p_text(level.p_value)})."
    )


def budget_sentences(table: ResultsTable, races: Sequence[Race], unit: str | None) -> list[str]:
    """Who leads when, and what reading a run early leaves open. A horizon's own caveat says that already."""
    lines = [race_sentence(race, unit) for race in races]
    return [*lines, CUT_OFF] if lines and not table.horizon.is_limited else lines


def race_sentence(race: Race, unit: str | None) -> str:
    clear = [lead for lead in race.leads if lead.leader]
    if not clear:
        return f"Neither {race.a} nor {race.b} clearly leads at any budget."
    if not race.crossovers:
        first = _rough(clear[0].budget)
        last = _rough(clear[-1].budget)
        span = f"at {first}" if first == last else f"from {first} to {last}"
        units = (unit or "").removesuffix("s") if span == "at 1" else unit
        sentence = f"Between {race.a} and {race.b}, every clear lead is {clear[0].leader}'s, {span} {units}."
        if race.leads[-1].leader:
            return sentence
        return f"{sentence} Later leads are too small for this test, which allows for every budget at once."
    changes = [
        f"{change.leader} takes the lead at about {_rough(change.budget)} {unit} ({_rough(*change.interval)})"
        for change in race.crossovers
    ]
    return f"{clear[0].leader} leads at first; {'; '.join(changes)}."


def _rough(*budgets: float) -> str:
    """Budgets lie on a coarse grid, which bears out two digits."""
    return cell_text(tuple(float(f"{budget:.2g}") for budget in budgets))


def ranking_sentence(ranking: Ranking) -> str:
    best, rank = next(iter(ranking.mean_ranks.items()))
    return (
        f"No mean rank is better than that of {best} ({rank:.2f}; Friedman's test, {p_text(ranking.p_value)}). "
        f"Ranks that differ by less than {ranking.critical_difference:.2f} cannot be told apart."
    )


def basis_sentences(table: ResultsTable) -> list[str]:
    """What the tests treat as independent, and what a win is."""
    count = len(table.groups)
    if count in (1, len(table)):
        lines = ["Tests take each instance as independent, so they cover further instances of this same kind only."]
    else:
        source = "as declared" if table.groups.source == "declared" else f"from {table.groups.source}"
        lines = [f"Tests and intervals allow for {counted(count, 'group')} of related instances ({source})."]
        if count < FEW_GROUPS:
            lines[0] += (
                " With so few, the counts hold for these groups, but only a difference that is much the same in each"
                " can be shown to hold for new ones. Finding none does not show that there is none."
            )
    rule = table.win_rule
    if rule.win != "both":
        lines.append(f"Wins are on {rule.win} alone.")
    if rule.tolerance:
        lines.append(f"Values within {100 * rule.tolerance:.3g}% of each other count as equal.")
    if rule.exact:
        lines.append("Means are compared exactly, so rounding and seed noise can decide a win.")
    elif len(table.runs) <= len(table) * len(table.algorithms):
        lines.append(
            "With one run each, seed noise cannot be measured, and each instance's difference is taken as real."
        )
    return lines


def pair_frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    rows = [
        {
            "group": pair.group,
            "a": pair.a,
            "b": pair.b,
            "wins": pair.wins,
            "ties": pair.ties,
            "losses": pair.losses,
            "quality wins": pair.quality_wins,
            "quality losses": pair.quality_losses,
            "p": pair.p_value,
            "net share low": pair.effect_interval[0],
            "net share high": pair.effect_interval[1],
            "domination success": pair.domination_success,
        }
        for pair in pairs
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def apart_frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    rows = [
        {
            "a": pair.a,
            "b": pair.b,
            "mean a − b": pair.difference,
            "low": pair.difference_interval[0],
            "high": pair.difference_interval[1],
            "quality gap": pair.quality_gap,
            "quality p": pair.quality_p_value,
            "time gap": pair.time_gap,
            "time p": pair.time_p_value,
            "effort a / b": pair.effort_ratio,
        }
        for pair in pairs
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def crossover_frame(races: Sequence[Race]) -> pd.DataFrame:
    rows = [
        (race.group or "all", race.a, race.b, change.leader, change.budget, *change.interval)
        for race in races
        for change in race.crossovers
    ]
    return pd.DataFrame(rows, columns=["region", "a", "b", "new leader", "budget", "low", "high"])


def target_frame(races: Sequence[Race]) -> pd.DataFrame:
    rows = [
        {
            "region": race.group or "all",
            "a": race.a,
            "b": race.b,
            "target": f"{target.target} final value",
            "a reaches": target.reached[0],
            "b reaches": target.reached[1],
            "effort of a": target.effort[0],
            "effort of b": target.effort[1],
            "ratio": target.ratio,
            "low": target.ratio_interval[0],
            "high": target.ratio_interval[1],
        }
        for race in races
        for target in race.targets
    ]
    return pd.DataFrame(rows).replace(np.inf, np.nan)
