"""Three or more algorithms at once: Friedman's test and Nemenyi's critical difference."""

import math
from dataclasses import dataclass

import numpy as np

from whywins.results.samples import ROUNDING
from whywins.results.statistics import ALPHA
from whywins.results.table import ResultsTable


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
