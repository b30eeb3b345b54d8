"""Comparing algorithms."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from whywins.api.catalogue import spread
from whywins.api.setting import Setting, setting_for
from whywins.base.errors import InputError
from whywins.causal.evidence import gather
from whywins.causal.rule_learning import learn_regions
from whywins.experiment.features import CHEAP_FEATURES
from whywins.experiment.tables import independent_table
from whywins.results.comparison import Comparison, Groups, compare_table
from whywins.results.dominance import FIRST, dominance
from whywins.results.folds import is_held_out
from whywins.results.table import ResultsTable

_MOST_PAIRS_WITH_REGIONS = 6


def compare(*algorithms: Any, on: Any, independent: bool = True, **running: Any) -> Comparison:
    """Totals and paired tests on common seeds, overall, by family and by region.

    `independent` adds the paper's domination success, which needs a second set of runs.
    """
    with setting_for(spread(algorithms), on, CHEAP_FEATURES, **running) as setting:
        table = setting.table
        if len(table.algorithms) < 2:
            raise InputError("A comparison needs two or more algorithms. Name another.")
        success = _domination_success(setting) if independent else {}
        return compare_table(table, _regions(table), success, setting.provenance)


def _domination_success(setting: Setting) -> dict[tuple[str, str], float]:
    if setting.lab is None or setting.instances is None:
        return {}
    other = independent_table(setting.lab, setting.algorithms[1:], setting.instances)
    pairs = combinations(setting.table.algorithms, 2)
    return {(a, b): float((dominance(setting.table, a, b, other).outcome == FIRST).mean()) for a, b in pairs}


def _regions(table: ResultsTable) -> dict[tuple[str, str], Groups]:
    """Regions are learned on the training half and tested on the other, or the tests would be biased."""
    pairs: Sequence[tuple[str, str]] = list(combinations(table.algorithms, 2))
    if len(pairs) > _MOST_PAIRS_WITH_REGIONS:
        best, *rest = table.ranked()
        pairs = [(a, b) for a, b in pairs if best in (a, b) and {a, b} & set(rest[:_MOST_PAIRS_WITH_REGIONS])]
    held_out = is_held_out(list(table.instances["name"]), list(table.instances["family"]))
    regions: dict[tuple[str, str], Groups] = {}
    for a, b in pairs:
        evidence = gather(table, a, b).before_run()
        if len(rules := learn_regions(evidence.rows(~held_out), a, b)) > 1:
            regions[a, b] = {rule.where: np.flatnonzero(rule.covers(evidence, len(table)) & held_out) for rule in rules}
    return regions
