"""Temperature scaling: one power that makes a predictor's votes honest probabilities on held-out groups."""

from collections.abc import Sequence

import numpy as np

_DOUBT = 0.01  # added to the vote of each side that is not rarer than this, since a unanimous vote can be wrong
_SHARPNESS_RANGE = (0.05, 4.0)


def sharpened(votes: np.ndarray, overall: Sequence[float], sharpness: float) -> np.ndarray:
    """`overall` is each side's share of all instances."""
    doubt = _DOUBT * (np.asarray(overall) > _DOUBT)
    powers = (votes + doubt) ** sharpness
    return powers / powers.sum(axis=1, keepdims=True)


def best_sharpness(votes: np.ndarray, overall: Sequence[float], outcome: np.ndarray) -> float:
    """The power at which the mean stated probability is the share of held-out predictions that were right."""
    from scipy.optimize import minimize_scalar

    accuracy = (votes.argmax(axis=1) == outcome).mean()

    def miss(sharpness: float) -> float:
        return abs(sharpened(votes, overall, sharpness).max(axis=1).mean() - accuracy)

    return float(minimize_scalar(miss, bounds=_SHARPNESS_RANGE).x)
