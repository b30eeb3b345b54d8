"""Temperature scaling: one power that turns the votes of rules, forests and selectors into probabilities."""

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


def best_sharpness(votes: np.ndarray, overall: Sequence[float], named: np.ndarray | int, accuracy: float) -> float:
    """The power at which the mean probability of the `named` sides is their `accuracy` on held-out instances.

    That mean rises with the power. Importing SciPy's root finders would take a tenth of an explanation's time.
    """

    def is_too_sure(sharpness: float) -> bool:
        return sharpened(votes, overall, sharpness)[np.arange(len(votes)), named].mean() >= accuracy

    return float(_POWERS[bisect_left(_POWERS[:-1], True, key=is_too_sure)])
