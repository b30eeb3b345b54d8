"""Whole-run behaviour that restates how the runs ended, and so cannot say why."""

import numpy as np
import pandas as pd

from whywins.causal.evidence import Evidence
from whywins.causal.variables import behaviour_name
from whywins.results.dominance import FIRST, TIE
from whywins.results.table import ResultsTable

_RESTATES = 0.92  # of the greatest possible rank correlation; against a yes or no, an AUC of 0.96
_LEAST_VARIED = 10  # values away from the commonest, for a correlation to mean anything
_MOST_DRIFT = 0.1  # of its spread between instances, for a behaviour to be steady through a run
_MOST_ROWS = 5000


def find_symptoms(table: ResultsTable, evidence: Evidence) -> tuple[str, ...]:
    """Behaviour that ranks instances as its algorithm's time or quality does, or as the gap or the winner does."""
    rows = np.random.default_rng(0).permutation(len(table))[:_MOST_ROWS]
    costs = table.costs
    times = table.means("time")
    a, b = table.algorithms
    shared = [
        costs[a] - costs[b],
        (costs[a] - costs[b]) / (costs[a].abs() + costs[b].abs()),
        times[a] - times[b],
        times[a] / times[b],
        np.where(evidence.outcome == TIE, np.nan, evidence.outcome == FIRST),
    ]
    symptoms = []
    for algorithm in table.algorithms:
        endings = [np.asarray(ending, float)[rows] for ending in (*shared, *_endings(table, algorithm))]
        for indicator, values in table.behaviour.get(algorithm, {}).items():
            name = behaviour_name(indicator, algorithm)
            if name in evidence.opening and _is_steady(evidence.opening[name], values.to_numpy(float)):
                continue
            if any(rank_agreement(values.to_numpy(float)[rows], ending) >= _RESTATES for ending in endings):
                symptoms.append(name)
    return tuple(symptoms)


def _is_steady(opening: np.ndarray, whole: np.ndarray) -> bool:
    """Whether it already had its last value while the run was undecided, and so cannot be an echo of the end."""
    known = np.isfinite(opening) & np.isfinite(whole)
    if known.sum() < _LEAST_VARIED:
        return False
    spread = np.subtract(*np.quantile(whole[known], [0.9, 0.1]))
    return bool(
        np.quantile(np.abs(opening - whole)[known], 0.9) < _MOST_DRIFT * spread
        and _drifts_either_way(opening[known], whole[known])
    )


def _drifts_either_way(opening: np.ndarray, whole: np.ndarray) -> bool:
    """A count or a best value so far only ever moves one way."""
    changed = ~np.isclose(opening, whole, rtol=1e-5, atol=0)
    return changed.mean() < _MOST_DRIFT or _MOST_DRIFT < (whole > opening)[changed].mean() < 1 - _MOST_DRIFT


def _endings(table: ResultsTable, algorithm: str) -> list[pd.Series]:
    endings = [table.means(column)[algorithm] for column in ("value", "time", "failed", "quality", "fitness")]
    if "bound" in table.instances:
        bound = table.instances["bound"].astype(float)
        excess = (table.values[algorithm] - bound) * table.measure.sign
        endings += [excess, excess / bound.abs(), (excess > 0).where(excess.notna())]
    return endings


def rank_agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The size of Spearman's correlation, as a share of the greatest that the ties in `second` allow."""
    known = np.isfinite(first) & np.isfinite(second)
    first_ranks = pd.Series(first[known]).rank().to_numpy()
    second_ranks = pd.Series(second[known]).rank().to_numpy()
    for ranks in (first_ranks, second_ranks):
        if len(ranks) - np.unique(ranks, return_counts=True)[1].max(initial=0) < _LEAST_VARIED:
            return 0.0
    greatest = np.corrcoef(np.arange(len(second_ranks)), np.sort(second_ranks))[0, 1]
    return float(abs(np.corrcoef(first_ranks, second_ranks)[0, 1]) / greatest)
