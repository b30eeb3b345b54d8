"""The sentences and tables of a comparison."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whywins.base.account import BUDGET, EFFORT, TRUST, WHO, Account
from whywins.base.findings import cell_text, counted
from whywins.report.gap_text import gap_column, lead_sentence, number_text
from whywins.report.run_time_text import bound_sentence, censoring_sentence, speed_up_frame, steps_sentence
from whywins.report.totals_tables import family_frame, in_words, instance_frame
from whywins.results.caveats import CUT_OFF, caveats, search_warning
from whywins.results.comparison import Comparison
from whywins.results.pairs import Pair
from whywins.results.race import Race
from whywins.results.ranks import Ranking
from whywins.results.statistics import ALPHA, FEW_GROUPS, sign_test
from whywins.results.table import ResultsTable

ALGORITHMS = "Algorithms"
PAIRS = "Pairs"
GAPS = "Quality and time apart"
SPEED_UPS = "Speed-ups"
FAMILY_TOTALS = "Totals by family"
INSTANCE_TOTALS = "Results by instance"
_MOST_BRIEF_ROWS = 40  # of totals in a terminal: about a screen
_UNEQUAL_EFFORT = 1.1  # a smaller ratio is within what stopping rules vary by
_LEAST_P_SHOWN = 1e-300  # below it, doubles run out
_NOTABLE_SHARE = 0.05  # of the instances


def account(comparison: Comparison) -> Account:
    """Of many algorithms, the ranks are the answer and the pairs are detail."""
    table = comparison.table
    pairs = comparison.featured_pairs()
    if warning := search_warning(comparison.provenance):  # so nothing is inferred from them
        answer = [*warning, *map(count_sentence, pairs)]
        return Account({WHO: answer}, {BUDGET: [], TRUST: caveats(table, comparison.provenance)})
    standings = [" ".join([*lead_sentences(pair), tally_sentence(pair)]) for pair in pairs]
    efforts = [effort_sentence(pair) for pair in pairs if pair.steps or not pair.is_runtime]
    overall = {(race.a, race.b): race for race in comparison.races if race.group is None}
    races = [overall[pair.a, pair.b] for pair in pairs if (pair.a, pair.b) in overall]
    leads = budget_sentences(races, comparison.budget_unit, is_cut=table.horizon.is_limited)
    trust = [*filter(None, map(noise_sentence, pairs)), *basis_sentences(table), *caveats(table, comparison.provenance)]
    if table.measure.is_runtime:
        trust.append(censoring_sentence(table))
    if len(pairs) == 1:
        return Account({WHO: [headline(comparison), *standings], EFFORT: efforts}, {BUDGET: leads, TRUST: trust})
    ranks = [ranking_sentence(comparison.ranking)] if comparison.ranking else []
    return Account({WHO: [headline(comparison), *ranks]}, {WHO: standings, BUDGET: efforts + leads, TRUST: trust})


def tables(comparison: Comparison) -> dict[str, pd.DataFrame]:
    is_sample = comparison.provenance.is_sample
    found = {
        ALGORITHMS: algorithm_frame(comparison),
        PAIRS: pair_frame(comparison.pairs, is_sample),
        GAPS: gap_frame(comparison.pairs, is_sample),
    }
    table = comparison.table
    if table.measure.is_runtime:
        found[SPEED_UPS] = speed_up_frame(comparison.pairs, is_sample)
        found[FAMILY_TOTALS] = family_frame(table)
        if comparison.families:
            found[f"{SPEED_UPS} by family"] = speed_up_frame(comparison.families, is_sample)
    else:
        found[INSTANCE_TOTALS] = instance_frame(table)
    if comparison.races:
        found[f"Time to target, in {comparison.budget_unit}"] = target_frame(comparison.races)
    for title, pairs in {
        "By family": comparison.families,
        "By region, on held-out instances": comparison.regions,
    }.items():
        if pairs:
            found[title] = pair_frame(pairs, is_sample)
    if any(race.crossovers for race in comparison.races):
        found[f"Changes of lead, in {comparison.budget_unit}"] = crossover_frame(comparison.races)
    return found


def brief_titles(comparison: Comparison) -> list[str]:
    table = comparison.table
    if table.measure.is_runtime:
        families = table.instances["family"].nunique()
        fits = families > 1 and (families + 1) * len(table.algorithms) <= _MOST_BRIEF_ROWS
        return [ALGORITHMS, *([FAMILY_TOTALS] if fits else []), PAIRS, SPEED_UPS]
    fits = len(table) * len(table.algorithms) <= _MOST_BRIEF_ROWS
    return [
        ALGORITHMS,
        *([INSTANCE_TOTALS] if fits else []),
        PAIRS,
        GAPS,
        f"Time to target, in {comparison.budget_unit}",
    ]


def headline(comparison: Comparison) -> str:
    table = comparison.table
    best = table.ranked()[0]
    mean = cell_text(comparison.algorithms[best]["mean"])
    scope = counted(len(table), "instance")
    return f"Over {scope}, no algorithm has a better mean {table.measure.label} than {best} ({mean})."


def lead_sentences(pair: Pair) -> list[str]:
    """The mean gap in what decides first, and then in the other of quality and time, if that is clear."""
    is_of_time = pair.win == "time" or (pair.is_runtime and pair.win != "quality")
    first, second = (pair.time, pair.quality) if is_of_time else (pair.quality, pair.time)
    gaps = [first, second] if second.is_clear else [first]
    lines = [(bound_sentence if gap.is_bound else lead_sentence)(gap, pair.a, pair.b) for gap in gaps]
    leader = pair.favoured(first.mean)
    if first.is_clear and first.is_tolerated:
        lines[0] += " That is within the tolerance."
    elif (
        first.is_clear
        and first.scale.is_ratio
        and is_of_time == pair.is_runtime
        and pair.plain_leader not in (None, leader)
    ):
        lines[0] += f" Yet {pair.plain_leader} has the better plain mean, in which the largest values count most."
    if any(pair.failed) and not pair.is_runtime:
        of_a, of_b = (f"{number_text(100 * share)}%" for share in pair.failed)
        lines[0] += f" {pair.a} fails in {of_a} of its runs and {pair.b} in {of_b}, and gaps count those at a penalty."
    return lines


def tally_sentence(pair: Pair) -> str:
    """The instances won, and whether that count can be told from chance."""
    count = pair.wins + pair.ties + pair.losses
    if pair.ties == count:
        return f"None of the {counted(count, 'instance')} has a clear winner."
    tally = _counts_text(pair)
    if pair.lopsided:
        return f"{tally}, so {pair.wins_more} is ahead more often, but by less."
    if pair.wins_more:
        return f"{tally}."
    if pair.units < count and sign_test(pair.wins, pair.losses) < ALPHA:
        return f"{tally}, which is not shown to hold beyond these {pair.units} groups."
    return f"{tally}, so neither wins clearly more often."


def count_sentence(pair: Pair) -> str:
    """The instances won, with no claim about any others."""
    return f"{_counts_text(pair)}."


def _counts_text(pair: Pair) -> str:
    of_a = _wins_text(pair.wins, pair.time_wins, pair)
    of_b = _wins_text(pair.losses, pair.time_losses, pair)
    return f"Of {counted(pair.wins + pair.ties + pair.losses, 'instance')}, {pair.a} wins {of_a} and {pair.b} {of_b}"


def _wins_text(wins: int, on_time: int, pair: Pair) -> str:
    if not on_time or pair.is_runtime or pair.win == "time":
        return f"{wins:,}"
    return f"{wins:,} ({'all' if on_time == wins else format(on_time, ',')} on time)"


def noise_sentence(pair: Pair) -> str | None:
    """The plain counts, where allowing for noise has set many of them aside."""
    set_aside = pair.ahead + pair.behind - pair.quality_wins - pair.quality_losses
    if pair.is_runtime or pair.win == "time" or set_aside <= _NOTABLE_SHARE * (pair.wins + pair.ties + pair.losses):
        return None
    return (
        f"By plain means, {pair.a} is ahead of {pair.b} on {pair.ahead:,} and behind on {pair.behind:,}. "
        f"{set_aside:,} of those may be seed noise, and are not counted as wins on quality."
    )


def effort_sentence(pair: Pair) -> str:
    """A ratio is given only where it is clearly not 1."""
    if pair.steps:
        return steps_sentence(pair.steps, pair.a, pair.b)
    if pair.effort_ratio is None or pair.effort_interval is None:
        return f"The effort of {pair.a} and {pair.b} was not recorded as a count above zero, so it may be unequal."
    low, high = pair.effort_interval
    if low >= 1 / _UNEQUAL_EFFORT and high <= _UNEQUAL_EFFORT:
        return f"{pair.a} and {pair.b} spend {'' if low == high == 1 else 'about '}the same {pair.effort_unit}."
    if not (low > 1 or high < 1):
        return f"The total {pair.effort_unit} of {pair.a} and {pair.b} cannot be told apart."
    heavier, lighter = (pair.a, pair.b) if low > 1 else (pair.b, pair.a)
    ratio = max(pair.effort_ratio, 1 / pair.effort_ratio)
    spends = f"In total, {heavier} spends {number_text(ratio, 3)} times the {pair.effort_unit} of {lighter}."
    if ratio < _UNEQUAL_EFFORT or pair.is_runtime:
        return spends
    if (level := pair.equal_effort) is None:
        return f"{spends} The runs have no curves, so the result at equal effort is not known."
    verdict = f"{level.leader} leads" if level.leader else "neither clearly leads"
    record = f"{pair.a} wins on {level.wins:,}, ties on {level.ties:,} and loses on {level.losses:,}"
    return f"{spends} At equal effort {verdict}: {record}."


def budget_sentences(races: Sequence[Race], unit: str | None, is_cut: bool = False) -> list[str]:
    """Who leads when, and what reading a run early leaves open. A horizon's own caveat says that already."""
    lines = [race_sentence(race, unit) for race in races]
    return [*lines, CUT_OFF] if lines and not is_cut else lines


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
        f"No mean rank is better than that of {best} ({rank:.2f}; Friedman's test, {_p_text(ranking.p_value)}). "
        f"Ranks that differ by less than {ranking.critical_difference:.2f} cannot be told apart."
    )


def _p_text(p_value: float) -> str:
    return f"p = {p_value:.2g}" if p_value > _LEAST_P_SHOWN else f"p < {_LEAST_P_SHOWN}"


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


def algorithm_frame(comparison: Comparison) -> pd.DataFrame:
    frame = pd.DataFrame([{"algorithm": name, **row} for name, row in comparison.algorithms.items()])
    if comparison.table.measure.is_runtime:  # a mean of steps would be over other instances for each algorithm
        frame = frame.drop(columns="mean_time", errors="ignore")
        frame = frame.rename(columns={"mean": f"mean {comparison.table.measure.label}"})
    return in_words(frame.dropna(axis=1, how="all"))


def pair_frame(pairs: Sequence[Pair], is_sample: bool) -> pd.DataFrame:
    rows = []
    for pair in pairs:
        row: dict[str, object] = {"group": pair.group, "a": pair.a, "b": pair.b}
        row |= {"wins": pair.wins, "ties": pair.ties, "losses": pair.losses}
        row |= {"quality wins": pair.quality_wins, "quality losses": pair.quality_losses}
        if is_sample:
            low, high = pair.effect_interval
            row |= {"p": pair.p_value, "net share low": low, "net share high": high}
        rows.append(row | {"domination success": pair.domination_success})
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def gap_frame(pairs: Sequence[Pair], is_sample: bool) -> pd.DataFrame:
    rows = []
    for pair in pairs:
        row: dict[str, object] = {"a": pair.a, "b": pair.b, "mean a − b": pair.difference}
        row |= {"quality in": gap_column(pair.quality.scale), "quality gap": pair.quality.mean}
        if is_sample:
            low, high = pair.quality.interval
            row |= {"quality low": low, "quality high": high, "quality p": pair.quality.p_value}
        row["time gap"] = pair.time.mean
        if is_sample:
            row["time p"] = pair.time.p_value
        rows.append(row | {"effort a / b": pair.effort_ratio})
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
