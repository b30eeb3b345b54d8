"""The chapters of algorithms side by side: a comparison, and selectors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, singledispatch

import pandas as pd

from whywins.base.findings import BUDGET, EFFORT, TRUST, WHERE, WHO
from whywins.base.labels import Labels
from whywins.problem.instance import ProblemInstance
from whywins.report import commands, comparison_figures, result_figures
from whywins.report.comparison_tables import ALGORITHMS, FAMILY_TOTALS, GAPS, INSTANCE_TOTALS, PAIRS, SPEED_UPS
from whywins.report.page import Block, Chapter, Record, Section, folded, table_blocks, taken
from whywins.results.comparison import Comparison
from whywins.results.pairs import Pair, Race
from whywins.results.table import ResultsTable
from whywins.selection.policies import SelectionPolicy
from whywins.selection.scoring import SINGLE_BEST
from whywins.selection.selection import Selection

_MOST_BARS = 12  # more regions than these would not fit a page
_MOST_PANELS = 6
_MOST_OPEN_PAIRS = 6


def comparison_chapter(comparison: Comparison, drawn: Sequence[Pair] = ()) -> Chapter:
    """`drawn` are the pairs that get figures of their own. By default, those that the sentences are about."""
    account = comparison.account()
    tables = comparison.tables()
    standings = _standing_blocks(comparison, tables)
    budgets = {title: tables.pop(title) for title in list(tables) if title.endswith(f"in {comparison.budget_unit}")}
    scatters = []
    regions = []
    races = []
    for pair in drawn or comparison.featured_pairs():
        suffix = f": {pair.a} against {pair.b}" if len(comparison.pairs) > 1 else ""
        if comparison.table.measure.is_runtime:
            caption = (
                f"A point for each instance. Above the diagonal, {pair.a} is faster; the other lines mark a factor "
                "of 10. An instance that an algorithm never solved is in its margin."
            )
            draw = partial(comparison_figures.scatter, comparison.table, pair.a, pair.b)
            scatters.append(Block(f"Run times{suffix}", caption, draw, folded=bool(suffix)))
        if own_regions := [part for part in comparison.regions if (part.a, part.b) == (pair.a, pair.b)]:
            caption = "Regions were learned on some of the instances, and are counted on the others."
            if len(own_regions) > _MOST_BARS:
                caption += f" Only the first {_MOST_BARS} are drawn."
            draw = partial(comparison_figures.wins_by_group, own_regions[:_MOST_BARS], comparison.names)
            regions.append(Block(f"Regions{suffix}", caption, draw, folded=bool(suffix)))
        if own_races := [race for race in comparison.races if (race.a, race.b) == (pair.a, pair.b)]:
            blocks = race_blocks(own_races, str(comparison.budget_unit), comparison.names, suffix)
            races += folded(blocks) if suffix else blocks
    return Chapter.of(
        title="Algorithms compared",
        answer=account.answer,
        sections=[
            Section("The standings", account.details.get(WHO, []), [*standings, *scatters]),
            Section(WHERE, (), [*regions, *folded(table_blocks(tables))]),
            Section(BUDGET if races else EFFORT, account.details[BUDGET], [*races, *folded(table_blocks(budgets))]),
            Section(TRUST, account.details[TRUST]),
        ],
        names=comparison.names,
        record=Record.of(comparison.provenance, commands.for_comparison(comparison)),
    )


def _standing_blocks(comparison: Comparison, tables: dict[str, pd.DataFrame]) -> list[Block]:
    blocks = [_cactus_block(comparison.table)] if comparison.table.measure.is_runtime else []
    is_sample = comparison.provenance.is_sample
    if comparison.ranking:
        caption = "Each group of instances counts once. A bar joins algorithms that Nemenyi's test cannot tell apart."
        blocks.append(
            Block("Mean ranks", caption, partial(comparison_figures.critical_differences, comparison.ranking))
        )
    profile = partial(comparison_figures.performance_profile, comparison.table)
    caption = "The share of instances on which each algorithm is at most so far from the best. Higher is better."
    if len(comparison.algorithms) > comparison_figures.MOST_PROFILES:
        caption += f" Only the best {comparison_figures.MOST_PROFILES} algorithms are drawn."
    blocks.append(Block("Performance profile", caption, profile))
    caption = "Each total sums, over instances, the mean over runs."
    if "share with top fitness" in tables[ALGORITHMS]:
        caption += " Top fitness is the highest among these algorithms on an instance, ties included."
    unsolved = "The shifted geometric mean takes an unsolved run at the time limit."
    if comparison.table.measure.is_runtime:
        caption += f" {unsolved}"
    blocks += taken(tables, ALGORITHMS, caption)
    blocks += folded(taken(tables, FAMILY_TOTALS, unsolved))
    caption = "Of the runs that gave an answer. The gap is that of the mean to the best known, in per cent."
    blocks += folded(taken(tables, INSTANCE_TOTALS, caption))
    seeds = ", on common seeds" if comparison.provenance.runnable else ""
    caption = (
        f"Counts are A's{seeds}. Its net share is its wins less its losses, as a share of the instances. "
        "P-values (Holm) and 95% intervals (Bonferroni) allow for the other rows."
        if is_sample
        else f"Counts are A's{seeds}."
    )
    is_long = len(comparison.pairs) > _MOST_OPEN_PAIRS
    blocks += [replace(block, folded=is_long) for block in taken(tables, PAIRS, caption)]
    caption = (
        "B's geometric mean time over A's, with timeouts censored unless the row says otherwise. Above 1, A is faster."
    )
    blocks += [replace(block, folded=is_long) for block in taken(tables, SPEED_UPS, caption)]
    return blocks + folded(taken(tables, GAPS))


def _cactus_block(table: ResultsTable) -> Block:
    caption = "How many instances each algorithm solves within a time for each. Further right is better."
    if len(table.algorithms) > comparison_figures.MOST_PROFILES:
        caption += f" The best {comparison_figures.MOST_PROFILES} algorithms are named."
    return Block("Cactus plot", caption, partial(comparison_figures.cactus, table))


def race_blocks(races: Sequence[Race], unit: str, names: Labels, suffix: str = "") -> list[Block]:
    drawn = races[:_MOST_PANELS]
    lead = (
        f"Instances on which {races[0].a} is ahead less those on which it is behind, with a 95% band for each budget "
        "alone."
    )
    if any(point.leader for race in drawn for point in race.leads):
        lead += " A marker is a lead in the mean too, which holds when all budgets are tested together."
    if any(race.crossovers for race in drawn):
        lead += " A dotted line marks a change of lead."
    distance = "Means over instances, as a share of the value. Lower is better."
    cut = f" Only the first {_MOST_PANELS - 1} regions are drawn." if len(races) > _MOST_PANELS else ""
    return [
        Block(f"Lead by budget{suffix}", lead + cut, partial(comparison_figures.lead_by_budget, drawn, unit, names)),
        Block(
            f"Convergence{suffix}",
            distance + cut,
            partial(comparison_figures.convergence, drawn, unit, names),
            folded=True,
        ),
    ]


def selection_chapter(selection: Selection) -> Chapter:
    blocks = table_blocks(selection.tables())
    if selection.scores[SINGLE_BEST]["gap_closed_interval"] is not None:
        caption = "With 95% intervals from a paired bootstrap."
        blocks.append(Block("Gap closed", caption, partial(result_figures.gap_closed, selection)))
    for name, policy in selection.policies.items():
        blocks += policy_blocks(policy, name, selection.example)
    return Chapter.of(
        title="Algorithm selection",
        answer=selection.answer(),
        sections=[Section("The selectors", (), blocks), Section(TRUST, selection.details())],
        names=selection.names,
        record=Record.of(selection.provenance, commands.for_selection(selection)),
    )


@singledispatch
def policy_blocks(policy: SelectionPolicy, name: str, example: ProblemInstance | None) -> Iterator[Block]:
    """A problem's own selectors may have something to show."""
    yield from ()
