"""Temperature scaling: one power that makes a predictor's votes honest probabilities on held-out groups."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

_DOUBT = 0.01  # added to the vote of each side that is not rarer than this, since a unanimous vote can be wrong
_POWERS = np.arange(50, 4001) / 1000  # from votes that say next to nothing, to votes that are far too modest


def sharpened(votes: np.ndarray, overall: Sequence[float], sharpness: float) -> np.ndarray:
    """`overall` is each side's share of all instances."""
    doubt = _DOUBT * (np.asarray(overall) > _DOUBT)
    powers = (votes + doubt) ** sharpness
    return powers / powers.sum(axis=1, keepdims=True)


def best_sharpness(votes: np.ndarray, overall: Sequence[float], outcome: np.ndarray) -> float:
    """The power at which the mean stated probability is the share of held-out predictions that were right.

    That mean rises with the power. Importing SciPy's root finders would take a tenth of an explanation's time.
    """
    accuracy = (votes.argmax(axis=1) == outcome).mean()

    def is_too_sure(sharpness: float) -> bool:
        return sharpened(votes, overall, sharpness).max(axis=1).mean() >= accuracy

    return float(_POWERS[bisect_left(_POWERS[:-1], True, key=is_too_sure)])
