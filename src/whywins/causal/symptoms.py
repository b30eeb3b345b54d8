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
_OUTLYING = 0.1  # the share of instances, at an end, that spread and drift leave out
_CHECKPOINT_ROUNDING = 1e-5  # checkpoints are stored in single precision
_MOST_ROWS = 5000


class Ranks:
    """Values sorted once, to be ranked among any of the instances."""

    def __init__(self, values: np.ndarray) -> None:
        self.known = np.isfinite(values)
        self._places = np.unique(values, return_inverse=True)[1]

    def centred(self, among: np.ndarray) -> np.ndarray | None:
        """Their ranks less the mean rank. None if nearly all are equal."""
        places = self._places[among]
        counts = np.bincount(places)
        if len(places) - counts.max(initial=0) < _LEAST_VARIED:
            return None
        return (np.cumsum(counts) - (counts + len(places)) / 2)[places]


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
        endings = [Ranks(np.asarray(ending, float)[rows]) for ending in (*shared, *_endings(table, algorithm))]
        for indicator, values in table.behaviour.get(algorithm, {}).items():
            name = behaviour_name(indicator, algorithm)
            if name in evidence.opening and _is_steady(evidence.opening[name], values.to_numpy(float)):
                continue
            ranks = Ranks(values.to_numpy(float)[rows])
            if any(rank_agreement(ranks, ending) >= _RESTATES for ending in endings):
                symptoms.append(name)
    return tuple(symptoms)


def _is_steady(opening: np.ndarray, whole: np.ndarray) -> bool:
    """Whether it already had its last value while the run was undecided, and so cannot be an echo of the end."""
    known = np.isfinite(opening) & np.isfinite(whole)
    if known.sum() < _LEAST_VARIED:
        return False
    low, high = np.quantile(whole[known], [_OUTLYING, 1 - _OUTLYING])
    drift = np.quantile(np.abs(opening - whole)[known], 1 - _OUTLYING)
    return bool(drift < _MOST_DRIFT * (high - low) and _drifts_either_way(opening[known], whole[known]))


def _drifts_either_way(opening: np.ndarray, whole: np.ndarray) -> bool:
    """A count or a best value so far only ever moves one way."""
    changed = ~np.isclose(opening, whole, rtol=_CHECKPOINT_ROUNDING, atol=0)
    return changed.mean() < _MOST_DRIFT or _MOST_DRIFT < (whole > opening)[changed].mean() < 1 - _MOST_DRIFT


def _endings(table: ResultsTable, algorithm: str) -> list[pd.Series]:
    endings = [table.means(column)[algorithm] for column in ("value", "time", "failed", "quality", "fitness")]
    if "bound" in table.instances:
        bound = table.instances["bound"].astype(float)
        excess = (table.values[algorithm] - bound) * table.measure.sign
        endings += [excess, excess / bound.abs(), (excess > 0).where(excess.notna())]
    return endings


def rank_agreement(first: Ranks, second: Ranks) -> float:
    """The size of Spearman's correlation, as a share of the greatest that the ties in `second` allow."""
    known = first.known & second.known
    first_ranks = first.centred(known)
    second_ranks = second.centred(known)
    if first_ranks is None or second_ranks is None:
        return 0.0
    second_squares = second_ranks @ second_ranks
    correlation = first_ranks @ second_ranks / np.sqrt(first_ranks @ first_ranks * second_squares)
    count = len(second_ranks)
    untied_squares = count * (count**2 - 1) / 12
    return float(abs(correlation) / np.sqrt(second_squares / untied_squares))
