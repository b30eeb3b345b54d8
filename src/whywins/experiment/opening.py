"""The opening window: equal work for every run, early enough that most are still undecided."""

import numpy as np

from whywins.problem.run import CHECKPOINT_FACTOR, FIRST_CHECKPOINT
from whywins.results.table import ResultsTable

_ENOUGH_UNDECIDED = 0.8  # of the most runs that any window has undecided; a longer window measures better
_LEAST_UNDECIDED = 0.5


def undecided_span(table: ResultsTable) -> tuple[np.ndarray, np.ndarray]:
    """For each run, the evaluations at its first value, and at the first time that it had its last."""
    curves = table.curves
    assert curves is not None
    lengths = np.diff(curves.starts)
    is_final = curves.values == np.repeat(curves.last(curves.values), lengths)
    finals_so_far = np.concatenate([[0], np.cumsum(is_final)])
    first_final = curves.starts[1:] - np.diff(finals_so_far[curves.starts])
    evaluations = np.append(curves.evaluations, np.nan)
    numbers = table.runs["curve"].to_numpy()
    begun = np.where(lengths > 0, evaluations[curves.starts[:-1]], np.nan)
    settled = np.where(lengths > 0, evaluations[first_final], np.nan)
    # A run that reports no values is undecided until it ends.
    return np.where(lengths == 1, 0, begun)[numbers], settled[numbers]


def opening_window(begun: np.ndarray, settled: np.ndarray) -> int | None:
    """A checkpoint, in evaluations. None if there is none at which half of the runs are under way and undecided."""
    shares = {}
    window = FIRST_CHECKPOINT
    while (settled > window).any():
        shares[window] = float(((begun <= window) & (settled > window)).mean())
        window *= CHECKPOINT_FACTOR
    least = max(_ENOUGH_UNDECIDED * max(shares.values(), default=0), _LEAST_UNDECIDED)
    return max((window for window, share in shares.items() if share >= least), default=None)
