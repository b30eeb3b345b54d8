"""A run's best value against its effort: a row for each improvement, and a last one for the end of the run."""

import numpy as np

CURVE_COLUMNS = 3
EVALUATIONS, SECONDS, VALUE = range(CURVE_COLUMNS)
NO_CURVE = np.empty((0, CURVE_COLUMNS))
EXACT_POINTS = 128  # a longer curve is thinned
_DIGITS = 2
_SHORTEST_TIME = 1e-4  # nobody reads a run at fewer seconds than this


def thinned(curve: np.ndarray) -> np.ndarray:
    """A curve of bounded length that is still exact at every effort of two significant digits, such as 25,000."""
    if len(curve) <= EXACT_POINTS:
        return curve
    by_evaluations = _rounded_up(np.fmax(curve[:, EVALUATIONS], 1))
    by_seconds = _rounded_up(np.fmax(curve[:, SECONDS], _SHORTEST_TIME))
    kept = np.ones(len(curve), bool)
    kept[1:-2] = ((np.diff(by_evaluations) != 0) | (np.diff(by_seconds) != 0))[1:-1]
    return curve[kept]


def _rounded_up(efforts: np.ndarray) -> np.ndarray:
    step = 10.0 ** (np.floor(np.log10(efforts)) - (_DIGITS - 1))
    return np.ceil(efforts / step) * step
