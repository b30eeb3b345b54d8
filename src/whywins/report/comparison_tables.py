"""The tables of a comparison: totals as papers print them, pairs, speed-ups and races."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whywins.report.gap_text import gap_column
from whywins.results.comparison import Comparison
from whywins.results.description import descriptive_tables
from whywins.results.pairs import Gap, Pair, Race
from whywins.results.table import ResultsTable
from whywins.results.totals import SHIFT, family_totals, instance_totals

ALGORITHMS = "Algorithms"
PAIRS = "Pairs"
GAPS = "Quality and time apart"
SPEED_UPS = "Speed-ups"
FAMILY_TOTALS = "Totals by family"
INSTANCE_TOTALS = "Results by instance"
_MOST_BRIEF_ROWS = 40  # of totals in a terminal: about a screen
_MOST_SIDE_BY_SIDE = 3  # algorithms whose columns fit a page


def tables(comparison: Comparison) -> dict[str, pd.DataFrame]:
    found = {
        ALGORITHMS: algorithm_frame(comparison),
        PAIRS: pair_frame(comparison.pairs),
        GAPS: gap_frame(comparison.pairs),
    }
    table = comparison.table
    if table.measure.is_runtime:
        found[SPEED_UPS] = speed_up_frame(comparison.pairs)
        found[FAMILY_TOTALS] = family_frame(table)
        if comparison.families:
            found[f"{SPEED_UPS} by family"] = speed_up_frame(comparison.families)
    else:
        found[INSTANCE_TOTALS] = instance_frame(table)
    if comparison.races:
        found[_target_title(comparison)] = target_frame(comparison.races)
    for title, pairs in {
        "By family": comparison.families,
        "By region, on held-out instances": comparison.regions,
    }.items():
        if pairs:
            found[title] = pair_frame(pairs)
    if any(race.crossovers for race in comparison.races):
        found[f"Changes of lead, in {comparison.budget_unit}"] = crossover_frame(comparison.races)
    return found if comparison.provenance.is_sample else descriptive_tables(found)


def brief_titles(comparison: Comparison) -> list[str]:
    table = comparison.table
    if table.measure.is_runtime:
        families = table.instances["family"].nunique()
        fits = families > 1 and (families + 1) * len(table.algorithms) <= _MOST_BRIEF_ROWS
        return [ALGORITHMS, *([FAMILY_TOTALS] if fits else []), PAIRS, SPEED_UPS]
    fits = len(table) * len(table.algorithms) <= _MOST_BRIEF_ROWS
    return [ALGORITHMS, *([INSTANCE_TOTALS] if fits else []), PAIRS, GAPS, _target_title(comparison)]


def _target_title(comparison: Comparison) -> str:
    return f"Time to target, in {comparison.budget_unit}"


def algorithm_frame(comparison: Comparison) -> pd.DataFrame:
    frame = pd.DataFrame([{"algorithm": name, **row} for name, row in comparison.algorithms.items()])
    if comparison.table.measure.is_runtime:  # a mean of steps would be over other instances for each algorithm
        frame = frame.drop(columns="mean_time", errors="ignore")
        frame = frame.rename(columns={"mean": f"mean {comparison.table.measure.label}"})
    return with_headings(frame.dropna(axis=1, how="all"))


def pair_frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    rows = []
    for pair in pairs:
        row: dict[str, object] = {"group": pair.group, "a": pair.a, "b": pair.b}
        row |= {"wins": pair.wins, "ties": pair.ties, "losses": pair.losses}
        row |= {"quality wins": pair.quality_wins, "quality losses": pair.quality_losses}
        low, high = pair.effect_interval
        row |= {"p": pair.p_value, "net share low": low, "net share high": high}
        rows.append(row | {"domination success": pair.domination_success})
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def gap_frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    rows = []
    for pair in pairs:
        row: dict[str, object] = {"a": pair.a, "b": pair.b, "mean a − b": pair.difference}
        row |= {"quality in": gap_column(pair.quality.scale), "quality gap": pair.quality.mean}
        low, high = pair.quality.interval
        row |= {"quality low": low, "quality high": high, "quality p": pair.quality.p_value}
        row |= {"time gap": pair.time.mean, "time p": pair.time.p_value}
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


def speed_up_frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    """Ratios of b's over a's. A bound has no estimate, and an interval that is open at one end or both."""
    rows = []
    for pair in pairs:
        row = {"group": pair.group, "a": pair.a, "b": pair.b, **_ratios("speed-up of a", "95%", pair.time)}
        row["p"] = pair.time.p_value
        row["timeouts"] = "at the limit" if pair.time.is_bound else None
        if pair.steps:
            row |= _ratios("from fewer steps", "steps", pair.steps.count)
            row |= _ratios("from cheaper steps", "cost", pair.steps.cost)
        rows.append(row)
    return pd.DataFrame(rows).dropna(axis=1, how="all")


def _ratios(heading: str, stem: str, gap: Gap) -> dict[str, object]:
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp([np.nan if gap.is_bound else gap.mean, *gap.interval]).tolist()
    return {heading: ratio, f"{stem} low": low, f"{stem} high": high}


def with_headings(totals: pd.DataFrame) -> pd.DataFrame:
    """With headings for a reader."""
    headings = {"best_fitness": "share with top fitness", "shifted_geometric_mean": f"geometric mean, shift {SHIFT:g}"}
    return totals.rename(columns=lambda name: headings.get(name, name.replace("_", " ")))


def family_frame(table: ResultsTable) -> pd.DataFrame:
    return with_headings(family_totals(table)).rename(columns={"mean": f"mean {table.measure.label}"})


def instance_frame(table: ResultsTable) -> pd.DataFrame:
    """A few algorithms stand side by side, and more have a row each. With one run each, the mean is the best."""
    totals = instance_totals(table)
    totals["gap"] *= 100
    if not totals["failed_runs"].any():
        totals = totals.drop(columns="failed_runs")
    if len(table.runs) <= len(totals):
        totals = totals.drop(columns="mean")
    totals = with_headings(totals).rename(columns={"gap": "gap %"})
    count = len(table.algorithms)
    if count > _MOST_SIDE_BY_SIDE:
        return totals
    shared = ["instance", "best known"]
    parts = [totals[shared].iloc[::count]]
    for place, name in enumerate(table.algorithms):
        parts.append(totals.drop(columns=[*shared, "algorithm"]).iloc[place::count].add_prefix(f"{name}: "))
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
