"""Effects of a knob that one mean over its pairs would hide: words that differ in both directions, and bends."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from whywins.intervention.claims import Change

_LEAST_PAIRS_A_WORD = 5
_ALIKE = 0.5  # of the pooled change, which every word must show for that change to be said of them all
_STRETCHES = 5  # of a knob's range
_TINY = 1e-12


@dataclass(frozen=True)
class WordContrast:
    instead_of: str
    change: Change


def telling_contrast(changes: np.ndarray, words: np.ndarray, pooled: Change, alpha: float) -> WordContrast | None:
    """Of the `words` that each pair moved from, the one with the largest clear change. None if they are alike."""
    distinct, counts = np.unique(words, return_counts=True)
    contrasts = [
        WordContrast(
            str(word), Change.of(changes[words == word], alpha / len(distinct), sensitivity=pooled.sensitivity)
        )
        for word in distinct[counts >= _LEAST_PAIRS_A_WORD]
    ]
    if pooled.is_clear and all(contrast.change.observed / pooled.observed >= _ALIKE for contrast in contrasts):
        return None
    clear = [contrast for contrast in contrasts if contrast.change.is_clear]
    return max(clear, key=lambda contrast: abs(contrast.change.observed), default=None)


def bends(changes: np.ndarray, before: np.ndarray, after: np.ndarray, alpha: float) -> bool:
    """Whether the stretches of its range that a knob left and entered explain the changes, by an F-test."""
    edges = np.unique(np.quantile([before, after], np.linspace(0, 1, _STRETCHES + 1)[1:-1]))
    stretches = np.eye(len(edges) + 1)
    moves = stretches[np.searchsorted(edges, after)] - stretches[np.searchsorted(edges, before)]
    levels, _, rank, _ = np.linalg.lstsq(moves, changes, rcond=None)
    freedom = len(changes) - rank
    if not rank or not freedom:
        return False
    explained = np.square(moves @ levels).sum()
    unexplained = max(np.square(changes).sum() - explained, _TINY)
    return bool(stats.f.sf(explained / rank / (unexplained / freedom), rank, freedom) < alpha)
