"""The sentences of a comparison."""

from collections.abc import Mapping, Sequence

from whywins.base.findings import BUDGET, EFFORT, TRUST, WHO, Account, cell_text, counted
from whywins.base.rounding import significant
from whywins.report.gap_text import amount_text, in_words, lead_sentence, number_text
from whywins.results.caveats import CUT_OFF, caveats, search_warning, speed_up_caveat
from whywins.results.comparison import Comparison, Ranking
from whywins.results.gaps import MEASURE_ALPHA
from whywins.results.pairs import Gap, Pair, Race, StepSplit
from whywins.results.statistics import ALPHA, FEW_GROUPS, sign_test
from whywins.results.table import ResultsTable

_UNEQUAL_EFFORT = 1.1  # a smaller ratio is within what stopping rules vary by
_LEAST_P_SHOWN = 1e-300  # below it, doubles run out
_NOTABLE_SHARE = 0.05  # of the instances
_JOINTLY = (
    "The intervals of all the pairs hold jointly, for quality and for time. So a gap is clear only if its p is below "
    f"{MEASURE_ALPHA}, and a pair that is compared alone has narrower intervals."
)


def account(comparison: Comparison) -> Account:
    """Of many algorithms, the ranks are the answer and the pairs are detail."""
    table = comparison.table
    pairs = comparison.featured_pairs()
    if warning := search_warning(comparison.provenance):  # so nothing is inferred from them
        answer = [*warning, *map(count_sentence, pairs)]
        return Account({WHO: answer}, {BUDGET: [], TRUST: caveats(table, comparison.provenance)})
    standings = [" ".join([*lead_sentences(pair), tally_sentence(pair)]) for pair in pairs]
    efforts = list(filter(None, map(effort_sentence, pairs)))
    overall = {(race.a, race.b): race for race in comparison.races if race.group is None}
    races = [overall[pair.a, pair.b] for pair in pairs if (pair.a, pair.b) in overall]
    leads = budget_sentences(races, comparison.budget_unit, is_cut=table.horizon.is_limited)
    trust = [*filter(None, map(noise_sentence, pairs)), *basis_sentences(table), *caveats(table, comparison.provenance)]
    trust += speed_up_caveat(table)
    if len(pairs) == 1:
        return Account({WHO: [headline(comparison), *standings], EFFORT: efforts}, {BUDGET: leads, TRUST: trust})
    trust.append(_JOINTLY)
    ranks = [ranking_sentence(comparison.ranking)] if comparison.ranking else []
    return Account({WHO: [headline(comparison), *ranks]}, {WHO: standings, BUDGET: efforts + leads, TRUST: trust})


def headline(comparison: Comparison) -> str:
    table = comparison.table
    means = {name: comparison.algorithms[name]["mean"] for name in table.ranked()}
    best = cell_text(next(iter(means.values())))
    scope = counted(len(table), "instance")
    return f"Over {scope}, {_first_place(means)} the best mean {table.measure.label} ({best})."


def _first_place(figures: Mapping[str, float]) -> str:
    """The best comes first, and others may equal it."""
    first, *others = figures
    level = [name for name in others if figures[name] == figures[first]]
    return f"{in_words([first, *level])} share" if level else f"{first} has"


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
        f"{set_aside:,} of those may be seed noise, and are not counted as wins on quality. More runs would "
        "settle more of them."
    )


def effort_sentence(pair: Pair) -> str | None:
    """A ratio is given only where it is clearly not 1."""
    if pair.is_runtime:  # the speed-up says it, and a total would count timeouts at the limit
        return steps_sentence(pair.steps, pair.a, pair.b) if pair.steps else None
    if pair.effort_ratio is None or pair.effort_interval is None:
        return f"The effort of {pair.a} and {pair.b} was not recorded as a count above zero, so it may be unequal."
    low, high = pair.effort_interval
    if low >= 1 / _UNEQUAL_EFFORT and high <= _UNEQUAL_EFFORT:
        return f"{pair.a} and {pair.b} spend {'' if low == high == 1 else 'about '}the same {pair.effort_unit}."
    if not (low > 1 or high < 1):
        both = f"{pair.a} and {pair.b}"
        return f"In total {pair.effort_unit}, where long runs count most, {both} cannot be told apart."
    heavier, lighter = (pair.a, pair.b) if low > 1 else (pair.b, pair.a)
    ratio = max(pair.effort_ratio, 1 / pair.effort_ratio)
    spends = f"In total, {heavier} spends {number_text(ratio, 3)} times the {pair.effort_unit} of {lighter}."
    if ratio < _UNEQUAL_EFFORT:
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
    return cell_text(tuple(significant(budget, 2) for budget in budgets))


def ranking_sentence(ranking: Ranking) -> str:
    best = min(ranking.mean_ranks.values())
    test = f"Friedman's test, {_p_text(ranking.p_value)}"
    return (
        f"{_first_place(ranking.mean_ranks)} the best mean rank ({best:.2f}; {test}). "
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
    elif not table.measure.is_runtime and (single := _with_single_runs(table)):
        lines.append(f"The one value of {in_words(single)} on each instance is taken as exact, or as a mean of runs.")
    return lines


def _with_single_runs(table: ResultsTable) -> list[str]:
    counts = table.runs["algorithm"].value_counts()
    return [name for name in table.algorithms if counts[name] <= len(table)]


def bound_sentence(gap: Gap, a: str, b: str) -> str:
    """For a speed-up of which only a bound is known."""
    if not gap.is_clear:
        return f"Neither {a} nor {b} is clearly faster, and too few runs finished to bound the difference."
    faster, slower = (a, b) if gap.mean > 0 else (b, a)
    least = amount_text(min(map(abs, gap.interval)), gap.scale)
    return (
        f"With each timeout counted at the limit, {faster} is faster than {slower} in {gap.scale.measure} by at least "
        f"{least}, on the instances that either of them solved. Too many runs timed out to estimate the speed-up "
        "without a limit, which may be larger or smaller."
    )


def steps_sentence(steps: StepSplit, a: str, b: str) -> str:
    """Neither part is called faster, since a step of one solver need not be the work of a step of the other."""
    name = steps.count.scale.measure
    count = f"Neither {a} nor {b} clearly needs fewer {name}"
    if steps.count.is_clear:
        count = f"{a if steps.count.mean > 0 else b} needs fewer {name}, by {_amount(steps.count)}"
    if not steps.cost.is_clear:
        return f"{count}. Both spend about as long on each."
    quicker = a if steps.cost.mean > 0 else b
    return f"{count}. {quicker} spends less time on each, by {_amount(steps.cost)}, if start-up is counted with them."


def _amount(gap: Gap) -> str:
    return amount_text(gap.mean, gap.scale, gap.interval)
