"""The chapters of algorithms side by side: a comparison, and selectors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, singledispatch

import pandas as pd

from whywins.base.account import BUDGET, TRUST, WHERE, WHO
from whywins.base.labels import Labels
from whywins.problem.instance import ProblemInstance
from whywins.report import comparison_figures, result_figures
from whywins.report.page import Block, Chapter, Section, folded, table_blocks, taken
from whywins.report.record import Record, command
from whywins.results.comparison import Comparison
from whywins.results.race import Race
from whywins.selection.policy import Policy
from whywins.selection.selection import Selection

_MOST_BARS = 24
_MOST_OPEN_PAIRS = 6


def comparison_chapter(comparison: Comparison) -> Chapter:
    account = comparison.account()
    tables = comparison.tables()
    is_paired_only = all(pair.domination_success is None for pair in comparison.pairs)
    further = ["--no-independent"] if is_paired_only and comparison.provenance.runnable else []
    standings = _standing_blocks(comparison, tables)
    budgets = {title: tables.pop(title) for title in list(tables) if title.endswith(f"in {comparison.budget_unit}")}
    regions = []
    races = []
    for pair in comparison.featured_pairs():
        suffix = f": {pair.a} against {pair.b}" if len(comparison.pairs) > 1 else ""
        if own_regions := [part for part in comparison.regions if (part.a, part.b) == (pair.a, pair.b)]:
            caption = "Regions were learned on some of the instances, and are counted on the others."
            draw = partial(comparison_figures.wins_by_group, own_regions[:_MOST_BARS], comparison.names)
            regions.append(Block(f"Regions{suffix}", caption, draw, folded=bool(suffix)))
        if own_races := [race for race in comparison.races if (race.a, race.b) == (pair.a, pair.b)]:
            blocks = race_blocks(own_races, str(comparison.budget_unit), comparison.names, suffix)
            races += folded(blocks) if suffix else blocks
    return Chapter.of(
        title="Algorithms compared",
        answer=account.answer,
        sections=[
            Section("The standings", account.details.get(WHO, []), standings),
            Section(WHERE, (), [*regions, *folded(table_blocks(tables))]),
            Section(BUDGET, account.details[BUDGET], [*races, *folded(table_blocks(budgets))]),
            Section(TRUST, account.details[TRUST]),
        ],
        names=comparison.names,
        record=Record.of(
            comparison.provenance.to_dict(),
            command("compare", comparison.table.algorithms, comparison.provenance, further),
        ),
    )


def _standing_blocks(comparison: Comparison, tables: dict[str, pd.DataFrame]) -> list[Block]:
    blocks = []
    if comparison.ranking:
        caption = "Each group of instances counts once. A bar joins algorithms that Nemenyi's test cannot tell apart."
        blocks.append(
            Block("Mean ranks", caption, partial(comparison_figures.critical_differences, comparison.ranking))
        )
    profile = partial(comparison_figures.performance_profile, comparison.table)
    caption = "Higher is better."
    if len(comparison.algorithms) > comparison_figures.MOST_PROFILES:
        caption += f" Only the best {comparison_figures.MOST_PROFILES} algorithms are drawn."
    blocks.append(Block("Performance profile", caption, profile))
    caption = "Each total sums, over instances, the mean over runs."
    if "share with top fitness" in tables["Algorithms"]:
        caption += " Top fitness is the highest among these algorithms on an instance, ties included."
    blocks += taken(tables, "Algorithms", caption)
    caption = (
        "Counts are those of the first algorithm in a row, on common seeds. P-values (Holm) and 95% intervals "
        "(Bonferroni) allow for the other rows."
    )
    is_long = len(comparison.pairs) > _MOST_OPEN_PAIRS
    blocks += [replace(block, folded=is_long) for block in taken(tables, "Pairs", caption)]
    return blocks + folded(taken(tables, "Quality and time apart"))


def race_blocks(races: Sequence[Race], unit: str, names: Labels, suffix: str = "") -> list[Block]:
    lead = "Instances ahead less instances behind, with a 95% band. A dotted line marks a change of lead."
    distance = "Means over instances, as a share of the value. Lower is better."
    return [
        Block(f"Lead by budget{suffix}", lead, partial(comparison_figures.lead_by_budget, races, unit, names)),
        Block(
            f"Convergence{suffix}", distance, partial(comparison_figures.convergence, races, unit, names), folded=True
        ),
    ]


def selection_chapter(selection: Selection) -> Chapter:
    blocks = table_blocks(selection.tables())
    if selection.scores["single_best"]["gap_closed"] is not None:
        caption = "With 95% intervals from a paired bootstrap."
        blocks.append(Block("Gap closed", caption, partial(result_figures.gap_closed, selection)))
    for name, policy in selection.policies.items():
        blocks += policy_blocks(policy, name, selection.example)
    return Chapter.of(
        title="Algorithm selection",
        answer={WHO: selection.findings()},
        sections=[Section("The selectors", (), blocks), Section(TRUST, selection.cautions())],
        names=selection.names,
        record=Record.of(selection.provenance.to_dict(), _select_command(selection)),
    )


def _select_command(selection: Selection) -> list[str]:
    asked = selection.provenance
    split = ["--test-on", asked.tested_on] if asked.tested_on else ["--split", asked.split or "folds"]
    selectors = [word for name in selection.choices for word in ("--selector", name)]
    return command("select", selection.table.algorithms, asked, [*split, *selectors])


@singledispatch
def policy_blocks(policy: Policy, name: str, example: ProblemInstance | None) -> Iterator[Block]:
    """A problem's own selectors may have something to show."""
    yield from ()
