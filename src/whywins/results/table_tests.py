"""What a whole table shows about a difference, where its instances alone show too little. `rows` are masks."""

import numpy as np
from scipy import special

from whywins.results.samples import Contrast
from whywins.results.statistics import ALPHA, Estimate, estimate_mean, without_windfalls

# A false alarm in these tests relabels many instances at once, so together they stay well below ALPHA.
_EDGE_LEVEL = 0.01
_AGREEMENT_LEVEL = 0.005  # one-sided
_FEWEST_FOR_SPREAD = 20  # with fewer instances, the spread between runs is better known than that between instances
_BEYOND_LUCK = 2  # times the steady differences that luck would give
_MOST_TOSSES = 64  # the odds are then beyond any table, and more would overflow
_END_SHARES = (0.1, 0.2, 0.35)  # of the instances, at each end of a feature
_MOST_ROWS_SCANNED = 2000


def differs_anywhere(contrast: Contrast, rows: np.ndarray) -> bool:
    """Whether one side has an edge on average, or the two halves of the runs agree on who is better where."""
    return _halves_agree(contrast, rows) or _mean_gap(contrast, rows).p_value < _EDGE_LEVEL


def differences_repeat(contrast: Contrast, rows: np.ndarray | slice = slice(None)) -> bool:
    """Whether the better side of each instance stays the same on other seeds, even if neither leads overall."""
    repeated = np.zeros(len(contrast.size), bool)
    repeated[rows] = (contrast.a.count[rows] > 1) & (contrast.b.count[rows] > 1)
    return bool(repeated.sum() >= _FEWEST_FOR_SPREAD) and _halves_agree(contrast, repeated)


def is_steady_by_nature(contrast: Contrast, steady: np.ndarray, noisy: np.ndarray) -> bool:
    """Whether differences that every run repeats are more than luck, which can repeat a whole number too."""
    repeats = np.maximum(contrast.a.count, contrast.b.count)
    half_steady = noisy & (np.minimum(contrast.a.variance, contrast.b.variance) == 0)
    # Of n tosses of a coin for each side, this many have one side all alike for each that has the sides opposed.
    odds = 2.0 ** np.minimum(repeats[half_steady] + 1, _MOST_TOSSES) - 4
    if steady.sum() <= _BEYOND_LUCK * (1 / odds).sum():
        return False
    # A solver with rare bad runs looks steadily better wherever they did not come, and pays it back where they did.
    elsewhere = _mean_gap(contrast, noisy)
    pays_back = elsewhere.mean * contrast.fair_gaps[steady].sum() < 0 and elsewhere.p_value < ALPHA
    return not pays_back


def trailer_leads_somewhere(scores: np.ndarray, features: np.ndarray, rows: np.ndarray) -> bool:
    """Whether the side that is behind overall is clearly ahead at one end of some feature."""
    step = len(scores) // _MOST_ROWS_SCANNED + 1
    for_trailer = -np.sign(scores.sum()) * scores[::step]
    values = features[np.flatnonzero(rows)[::step]]
    if not values.size:
        return False
    ordered = np.sort(values, axis=0)
    known = np.count_nonzero(~np.isnan(values), axis=0)
    columns = np.arange(values.shape[1])
    ends = []
    for share in _END_SHARES:
        ends.append(values <= ordered[(share * known).astype(int), columns])
        ends.append(values >= ordered[((1 - share) * known).astype(int), columns])
    is_in = np.hstack(ends)
    z_scores = for_trailer @ is_in / np.sqrt(np.maximum(is_in.sum(axis=0), 1))
    return bool(special.ndtr(-z_scores.max()) * len(z_scores) < _EDGE_LEVEL)


def _halves_agree(contrast: Contrast, rows: np.ndarray) -> bool:
    even, odd = contrast.half_gaps[:, rows]
    agreement = estimate_mean(np.sign(even) * odd + np.sign(odd) * even)
    return bool(agreement.mean > 0 and agreement.p_value < 2 * _AGREEMENT_LEVEL)


def _mean_gap(contrast: Contrast, rows: np.ndarray) -> Estimate:
    """The mean gap on these very instances, for which seeds are the only source of error."""
    if rows.sum() >= _FEWEST_FOR_SPREAD:
        return estimate_mean(without_windfalls(contrast.fair_gaps[rows]))
    scale = np.maximum(contrast.size, contrast.error)[rows]
    variances = (contrast.error[rows] / scale) ** 2
    freedom = variances.sum() ** 2 / (variances**2 / contrast.freedom[rows]).sum()
    total = (contrast.difference[rows] / scale).sum()
    return Estimate(total / len(scale), np.sqrt(variances.sum()) / len(scale), freedom)
