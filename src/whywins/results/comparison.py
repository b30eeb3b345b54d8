"""Algorithms side by side: totals, paired tests, ranks, effort and budgets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from whywins.base.findings import Findings
from whywins.base.labels import Labels
from whywins.base.provenance import Provenance
from whywins.base.rounding import ROUNDING
from whywins.results.budgets import equal_efforts, races
from whywins.results.dominance import PairedRuns, Standing
from whywins.results.horizons import curve_unit, read_progress
from whywins.results.paired_tests import PairCase, tested_pairs
from whywins.results.pairs import Pair, Race
from whywins.results.statistics import ALPHA
from whywins.results.table import ResultsTable
from whywins.results.totals import totals

Subsets = Mapping[str, np.ndarray]  # positions of instances, by the name of a family or a region
_MOST_FAMILIES = 100
_MOST_PAIRS_IN_WORDS = 6


@dataclass(frozen=True)
class Ranking:
    mean_ranks: dict[str, float]  # best first, 1 being the best possible
    p_value: float
    critical_difference: float
    units: int


def ranking(table: ResultsTable) -> Ranking | None:
    """Rank the measure on each instance, and then each group's mean ranks, so that a group counts once."""
    count = len(table.algorithms)
    if count < 3 or len(table) < 2:
        return None
    from scipy.stats import friedmanchisquare, studentized_range  # half a second, which a pair is spared

    costs = table.costs
    values = costs.to_numpy()
    is_whole = (values == np.rint(values)).all()
    tolerance = table.win_rule.tolerance
    if tolerance is None:
        tolerance = 0.0 if is_whole else ROUNDING
    ranks = costs.copy()
    for name in table.algorithms:
        own = costs[[name]].to_numpy()
        differs = np.abs(own - values) > tolerance * np.maximum(np.abs(own), np.abs(values))
        ranks[name] = (count + 1 + (np.sign(own - values) * differs).sum(axis=1)) / 2
    if len(table.groups) > 1:
        ranks = ranks.groupby(table.groups.codes).mean().rank(axis=1)
    all_tied = (ranks == (count + 1) / 2).all(axis=None)
    p_value = 1.0 if all_tied else float(friedmanchisquare(*ranks.to_numpy().T).pvalue)
    critical = studentized_range.ppf(1 - ALPHA, count, np.inf) * math.sqrt(count * (count + 1) / (12 * len(ranks)))
    return Ranking(ranks.mean().sort_values(kind="stable").to_dict(), p_value, float(critical), len(ranks))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Findings):
    """Totals for each algorithm, and a `Pair` of counts and tests for each two: overall, by family and by region."""

    table: ResultsTable
    algorithms: dict[str, dict[str, float]]
    pairs: list[Pair]
    families: list[Pair]
    regions: list[Pair]
    provenance: Provenance
    ranking: Ranking | None = None
    races: list[Race] = field(default_factory=list)  # overall, and then by region
    budget_unit: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)  # indicators in plain words

    def featured_pairs(self) -> list[Pair]:
        """All pairs if they are few, and otherwise those of the best algorithm."""
        if len(self.pairs) <= _MOST_PAIRS_IN_WORDS:
            return self.pairs
        best = self.table.ranked()[0]
        return [pair for pair in self.pairs if best in (pair.a, pair.b)][:_MOST_PAIRS_IN_WORDS]

    @property
    def names(self) -> Labels:
        return Labels(self.labels)


def compare_table(
    table: ResultsTable,
    regions: Mapping[tuple[str, str], Subsets] | None = None,
    independent: Mapping[tuple[str, str], float] | None = None,
    provenance: Provenance | None = None,
    by_family: bool = True,
) -> Comparison:
    """Compare every pair of a table's algorithms, overall, by family and by region.

    `regions` and `independent`, the paper's domination success, are given by pair, in the table's order.
    """
    standings = {name: Standing.of(table, name) for name in table.algorithms}
    by_pair = {(a, b): PairedRuns(table, standings[a], standings[b]) for a, b in combinations(table.algorithms, 2)}
    families = table.instances.groupby("family").indices
    tests_families = by_family and 1 < len(families) <= _MOST_FAMILIES
    overall = [PairCase(a, b, None, np.arange(len(table)), paired) for (a, b), paired in by_pair.items() if len(table)]
    in_families = _cases(by_pair, dict.fromkeys(by_pair, families) if tests_families else {})
    by_region = _cases(by_pair, regions or {})
    successes = independent or {}
    pairs, family_pairs, region_pairs = tested_pairs(overall, in_families, by_region)
    comparison = Comparison(
        table=table,
        algorithms=totals(table),
        pairs=[replace(pair, domination_success=successes.get((pair.a, pair.b))) for pair in pairs],
        families=family_pairs,
        regions=region_pairs,
        provenance=provenance or Provenance(),
        ranking=ranking(table),
    )
    if comparison.provenance.searched:  # ranks and races are only inferences
        return replace(comparison, ranking=None)
    unit = curve_unit(table)
    return _with_budgets(comparison, unit, overall, by_region) if unit and overall else comparison


def _cases(by_pair: Mapping[tuple[str, str], PairedRuns], parts: Mapping[tuple[str, str], Subsets]) -> list[PairCase]:
    return [
        PairCase(a, b, name, rows, by_pair[a, b])
        for (a, b), named_rows in parts.items()
        for name, rows in named_rows.items()
        if len(rows)
    ]


def _with_budgets(comparison: Comparison, unit: str, overall: list[PairCase], by_region: list[PairCase]) -> Comparison:
    progress = read_progress(comparison.table, unit)
    found = races(overall, progress)
    crossovers = {(race.a, race.b): race.crossovers for race in found}
    pairs = []
    for pair, level in zip(comparison.pairs, equal_efforts(overall, progress), strict=True):
        changes = crossovers.get((pair.a, pair.b), [])
        budgets = [change.budget for change in changes]
        intervals = [change.interval for change in changes]
        pairs.append(replace(pair, equal_effort=level, crossovers=budgets, crossover_intervals=intervals))
    if by_region:
        found += races(by_region, progress)
    return replace(comparison, pairs=pairs, races=found, budget_unit=unit)
