"""Algorithms side by side: totals, and paired tests for every pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from whywins.base.documents import plain
from whywins.base.findings import Findings, cell_text, counted
from whywins.results.caveats import bound_facts, caveats
from whywins.results.dominance import FIRST, SECOND, TIE, Dominance, dominance
from whywins.results.statistics import (
    ALPHA,
    Interval,
    holm,
    mean_interval,
    net_share_interval,
    sign_test,
    signed_rank_test,
)
from whywins.results.table import ResultsTable

Groups = Mapping[str, np.ndarray]  # positions of instances, by the name of a family or a region


@dataclass(frozen=True)
class Pair:
    """Counts are a's. P-values and intervals are corrected for the other rows of the same table."""

    a: str
    b: str
    group: str | None
    wins: int
    ties: int
    losses: int
    quality_wins: int
    time_wins: int
    quality_losses: int
    time_losses: int
    p_value: float  # sign test of wins against losses
    effect: float  # the share of wins less the share of losses
    effect_interval: Interval
    difference: float  # a's mean value less b's
    difference_interval: Interval
    difference_p_value: float  # Wilcoxon's signed-rank test
    better_mean: str | None  # the one whose mean value is clearly better
    domination_success: float | None = None  # a's share of wins on independent seeds

    @property
    def leader(self) -> str | None:
        return None if self.p_value >= ALPHA else self.a if self.wins > self.losses else self.b

    def sentence(self) -> str:
        total = self.wins + self.ties + self.losses
        test = f"p = {self.p_value:.2g}" if self.p_value > 1e-300 else "p < 1e-300"
        if self.leader is None:
            return (
                f"{self.a} and {self.b} cannot be told apart: {self.wins} wins, {self.ties} ties and "
                f"{self.losses} losses ({test})."
            )
        other, won, quality, lost = (
            (self.b, self.wins, self.quality_wins, self.losses)
            if self.leader == self.a
            else (self.a, self.losses, self.quality_losses, self.wins)
        )
        yet = f" Yet {other} is better on average." if self.better_mean == other else ""
        return (
            f"{self.leader} beats {other} on {won:,} of {total:,} instances ({quality:,} on quality, "
            f"{won - quality:,} on time), ties on {self.ties:,} and loses on {lost:,} ({test}).{yet}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Findings):
    table: ResultsTable
    algorithms: dict[str, dict[str, Any]]
    pairs: list[Pair]
    families: list[Pair]
    regions: list[Pair]
    provenance: dict[str, Any]

    def conclusions(self) -> list[str]:
        best = self.table.ranked()[0]
        mean = cell_text(self.algorithms[best]["mean"])
        lines = [f"Over {counted(len(self.table), 'instance')}, no algorithm has a better mean "
                 f"{self.table.measure.label} than {best} ({mean})."]  # fmt: skip
        lines += [pair.sentence() for pair in self.pairs if len(self.pairs) <= 6 or best in (pair.a, pair.b)][:9]
        return lines + caveats(self.table, self.provenance)

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = self.brief_tables()
        for title, pairs in {"By family": self.families, "By region, on held-out instances": self.regions}.items():
            if pairs:
                tables[title] = _pair_frame(pairs)
        return tables

    def brief_tables(self) -> dict[str, pd.DataFrame]:
        totals = pd.DataFrame([{"algorithm": name, **row} for name, row in self.algorithms.items()])
        totals = totals.dropna(axis=1, how="all").rename(columns=lambda name: name.replace("_", " "))
        return {"Algorithms": totals, "Pairs": _pair_frame(self.pairs)}

    def to_dict(self) -> dict[str, Any]:
        parts = ("algorithms", "pairs", "families", "regions", "provenance")
        return {
            "instances": len(self.table),
            "measure": self.table.measure.label,
            **bound_facts(self.table),
            **{part: plain(getattr(self, part)) for part in parts},
            "conclusions": self.conclusions(),
        }


def compare_table(
    table: ResultsTable,
    regions: Mapping[tuple[str, str], Groups] | None = None,
    independent: Mapping[tuple[str, str], float] | None = None,
    provenance: dict[str, Any] | None = None,
) -> Comparison:
    duels = {(a, b): dominance(table, a, b) for a, b in combinations(table.algorithms, 2)}
    families = table.instances.groupby("family").indices
    pairs = _tested(table, duels, {pair: {None: np.arange(len(table))} for pair in duels})
    return Comparison(
        table,
        totals(table),
        [replace(pair, domination_success=(independent or {}).get((pair.a, pair.b))) for pair in pairs],
        _tested(table, duels, dict.fromkeys(duels, families) if 1 < len(families) <= 100 else {}),
        _tested(table, duels, regions or {}),
        provenance or {},
    )


def totals(table: ResultsTable) -> dict[str, dict[str, Any]]:
    """Sums over instances of the mean over runs, so that repetitions do not inflate them."""
    failures = table.runs.groupby("algorithm", observed=True)["failed"].sum()
    columns = {"mean": table.values.mean(), "failed_runs": failures}
    if "bound" in table.instances:
        extra = table.values.sub(table.instances["bound"], axis=0).sum()
        columns |= {
            "optimal": optimal_shares(table).sum(),
            "extra_bins": extra,
            "extra_bins_share": extra / max(table.instances["bound"].sum(), 1),
            "best_fitness": best_fitness(table).mean(),
            "evaluations": table.means("time").sum(min_count=len(table)),
            "cpu_seconds": table.means("seconds").sum(),
        }
    elif table.measure.time:
        columns["mean_time"] = table.means("time").mean()
    return {name: {key: whole(column[name]) for key, column in columns.items()} for name in table.algorithms}


def optimal_shares(table: ResultsTable) -> pd.DataFrame:
    """The share of each algorithm's runs that meet each instance's optimum or bound."""
    bounds = table.instances["bound"].to_numpy()[table.run_rows]
    return table.means((table.runs["value"].to_numpy() <= bounds).astype(float))


def best_fitness(table: ResultsTable) -> pd.DataFrame:
    """Whether each algorithm has the best Falkenauer fitness of those in the table, ties included."""
    fitness = table.means("fitness")
    return fitness.eq(fitness.max(axis=1), axis=0)


def whole(number: float) -> int | float:
    return int(number) if float(number).is_integer() else float(number)


def _tested(
    table: ResultsTable,
    duels: Mapping[tuple[str, str], Dominance],
    groups: Mapping[tuple[str, str], Mapping[Any, np.ndarray]],
) -> list[Pair]:
    cases = [(a, b, name, rows) for (a, b), parts in groups.items() for name, rows in parts.items() if len(rows)]
    alpha = ALPHA / max(len(cases), 1)
    pairs = []
    for a, b, name, rows in cases:
        outcome, on_quality = duels[a, b].rows(rows)
        wins, losses, ties = (int((outcome == side).sum()) for side in (FIRST, SECOND, TIE))
        quality_wins, quality_losses = (int(on_quality[outcome == side].sum()) for side in (FIRST, SECOND))
        differences = (table.values[a].to_numpy() - table.values[b].to_numpy())[rows]
        low, high = mean_interval(differences, alpha)
        better_mean = None if low * high <= 0 else a if high * table.measure.sign < 0 else b
        pairs.append(
            Pair(
                a, b, name, wins, ties, losses, quality_wins, wins - quality_wins, quality_losses,
                losses - quality_losses, sign_test(wins, losses), (wins - losses) / len(rows),
                net_share_interval(wins, losses, len(rows), alpha), float(differences.mean()),
                (low, high), signed_rank_test(differences), better_mean,
            )
        )  # fmt: skip
    by_sign, by_rank = holm([p.p_value for p in pairs]), holm([p.difference_p_value for p in pairs])
    return [replace(p, p_value=s, difference_p_value=r) for p, s, r in zip(pairs, by_sign, by_rank, strict=True)]


def _pair_frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    rows = [
        {
            "group": pair.group,
            "a": pair.a,
            "b": pair.b,
            "wins (quality + time)": f"{pair.wins} ({pair.quality_wins} + {pair.time_wins})",
            "ties": pair.ties,
            "losses (quality + time)": f"{pair.losses} ({pair.quality_losses} + {pair.time_losses})",
            "p": pair.p_value,
            "net share of wins": pair.effect_interval,
            "mean a − b": pair.difference_interval,
            "domination success": pair.domination_success,
        }
        for pair in pairs
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")
