"""Which differences between two algorithms are real, and which are the luck of the seeds.

A few runs seldom settle one instance, so its evidence is weighed with that of its group and of the whole table.
No label depends on its instance's features, which would hand their rules to whatever is learned from it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from whywins.results.samples import Contrast
from whywins.results.statistics import ALPHA, Estimate, estimate_mean, without_windfalls

# A false alarm in these tests relabels many instances at once, so together they stay well below ALPHA.
_EDGE_LEVEL = 0.01
_AGREEMENT_LEVEL = 0.005
_OUTLIER_LEVEL = 0.005
_FEWEST_FOR_SPREAD = 20  # with fewer instances, the spread between runs is better known than that between instances
_MIXTURE_ODDS = 0.05  # against a table of equal and unequal instances, so that a small edge is not read as none
_GROUP_DEPARTURE = 0.1  # the prior chance that a group is wholly equal, and that it is wholly unequal
_EQUAL_AMONG_UNLIKE = 1 / 3  # that it is wholly equal, once groups are shown to differ in their edge
_END_SHARES = (0.1, 0.2, 0.35)  # of the instances, at each end of a feature
_MOST_ROWS_SCANNED = 2000

_STEP = 0.25
_SCORES = np.arange(-6, 6 + _STEP, _STEP)  # normal scores of differences, and their true means
_ZERO = len(_SCORES) // 2
_LIKELIHOOD = np.exp(-0.5 * (_SCORES[:, None] - _SCORES) ** 2)  # true mean by observed score
_LIKELIHOOD /= _LIKELIHOOD.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Verdicts:
    side: np.ndarray  # 1 where a is better, -1 where b is, and otherwise 0
    is_equal: np.ndarray  # where the side is 0: whether the two are equal, rather than unequal in an unknown order


def at_face_value(difference: np.ndarray) -> Verdicts:
    return Verdicts(np.sign(difference), difference == 0)


def judge(
    contrast: Contrast,
    groups: np.ndarray,
    features: np.ndarray,
    among: np.ndarray | bool = True,
    known_to_differ: bool = False,
) -> Verdicts:
    """The better side on each instance. Only the instances `among` lend evidence, and only theirs is weighed."""
    observed = np.sign(contrast.difference)
    noisy = (contrast.error > 0) & ~contrast.is_negligible & among
    if not noisy.any():
        return at_face_value(contrast.difference)
    steady = (contrast.error == 0) & (observed != 0) & among
    side = np.where(noisy | steady, 0.0, observed)
    is_equal = side == 0
    steady_is_real = _differs_anywhere(contrast, noisy | steady) or _is_steady_by_nature(contrast, steady, noisy)
    if known_to_differ or _differs_anywhere(contrast, noisy if steady_is_real else noisy | steady):
        scores = _normal_scores(contrast, noisy)
        pooled = _pool(scores, groups[noisy])
        side[noisy] = pooled.side
        if known_to_differ or _each_side_leads_somewhere(scores, features, np.flatnonzero(noisy)):
            # The leader's edge elsewhere is then no reason to doubt the other side's wins.
            side[noisy] = np.where(pooled.is_equal, 0.0, np.sign(scores))
        is_equal[noisy] = pooled.is_equal
    settled = _stands_alone(contrast, noisy) | (steady & steady_is_real)
    return Verdicts(np.where(settled, observed, side), is_equal & ~settled)


def _differs_anywhere(contrast: Contrast, rows: np.ndarray) -> bool:
    """Whether one side has an edge on average, or the two halves of the runs agree on who is better where."""
    return _halves_agree(contrast, rows) or _mean_gap(contrast, rows).p_value < _EDGE_LEVEL


def differences_repeat(contrast: Contrast, rows: np.ndarray | slice = slice(None)) -> bool:
    """Whether the better side of each instance stays the same on other seeds, even if neither leads overall."""
    repeated = np.zeros(len(contrast.size), bool)
    repeated[rows] = (contrast.a.count[rows] > 1) & (contrast.b.count[rows] > 1)
    return bool(repeated.sum() >= _FEWEST_FOR_SPREAD) and _halves_agree(contrast, repeated)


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
    freedom = variances.sum() ** 2 / (variances**2 / _freedom(contrast)[rows]).sum()
    total = (contrast.difference[rows] / scale).sum()
    return Estimate(total / len(scale), np.sqrt(variances.sum()) / len(scale), freedom)


def _is_steady_by_nature(contrast: Contrast, steady: np.ndarray, noisy: np.ndarray) -> bool:
    """Whether differences that every run repeats are more than luck, which can repeat a whole number too."""
    repeats = np.maximum(contrast.a.count, contrast.b.count)
    half_steady = noisy & (np.minimum(contrast.a.variance, contrast.b.variance) == 0)
    # Of n tosses of a coin for each side, this many have one side all alike for each that has the sides opposed.
    odds = 2.0 ** np.minimum(repeats[half_steady] + 1, 64) - 4
    if steady.sum() <= 2 * (1 / odds).sum():
        return False
    # A solver with rare bad runs looks steadily better wherever they did not come, and pays it back where they did.
    elsewhere = _mean_gap(contrast, noisy)
    pays_back = elsewhere.mean * contrast.fair_gaps[steady].sum() < 0 and elsewhere.p_value < ALPHA
    return not pays_back


def _stands_alone(contrast: Contrast, noisy: np.ndarray) -> np.ndarray:
    """The instances that need no help, even if their noise is as large as it is on average."""
    scale = np.maximum(contrast.size, contrast.error)[noisy]
    variances = (contrast.error[noisy] / scale) ** 2
    scores = np.abs(contrast.difference[noisy] / scale) / np.sqrt(np.maximum(variances, variances.mean()))
    p_values = 2 * special.stdtr(_freedom(contrast)[noisy], -scores)
    alone = np.zeros(len(noisy), bool)
    alone[noisy] = p_values < _OUTLIER_LEVEL / len(p_values)
    return alone


def _freedom(contrast: Contrast) -> np.ndarray:
    """The degrees of freedom of each instance's error: those of the sides whose runs vary."""
    return np.maximum(sum((side.count - 1) * (side.variance > 0) for side in (contrast.a, contrast.b)), 1)


def _normal_scores(contrast: Contrast, rows: np.ndarray) -> np.ndarray:
    """Each difference as a score that is standard normal if it is noise."""
    t_scores = contrast.difference[rows] / contrast.error[rows]
    tails = special.stdtr(_freedom(contrast)[rows], -np.abs(t_scores))
    return np.sign(t_scores) * np.minimum(-special.ndtri(tails), _SCORES[-1])


def _pool(scores: np.ndarray, groups: np.ndarray) -> Verdicts:
    """Empirical Bayes: learn how the true differences are spread, and read each score in that light."""
    cells = np.rint(scores / _STEP).astype(int) + _ZERO
    priors, log_odds = _candidate_priors()
    fit = np.log(priors @ _LIKELIHOOD) @ np.bincount(cells, minlength=len(_SCORES))
    prior = special.softmax(fit + log_odds) @ priors
    unequal = _off_zero(prior)
    if_a_better = ((unequal * (_SCORES > 0)) @ _LIKELIHOOD)[cells]
    if_b_better = ((unequal * (_SCORES < 0)) @ _LIKELIHOOD)[cells]
    if_unequal = if_a_better + if_b_better
    all_equal = _EQUAL_AMONG_UNLIKE if _groups_differ(scores, groups) else min(prior[_ZERO], _GROUP_DEPARTURE)
    is_equal = _chance_of_equality(_LIKELIHOOD[_ZERO, cells], if_unequal, prior[_ZERO], groups, all_equal) > 0.5
    likelier = np.sign(if_a_better - if_b_better)
    # Wins are counted and published, so none goes to the side whose own runs were worse.
    is_decided = ~is_equal & (likelier == np.sign(scores))
    return Verdicts(np.where(is_decided, likelier, 0.0), is_equal)


def _each_side_leads_somewhere(scores: np.ndarray, features: np.ndarray, rows: np.ndarray) -> bool:
    """Whether the side that is behind overall is clearly ahead at one end of some feature. `rows` are the scores'."""
    step = len(rows) // _MOST_ROWS_SCANNED + 1
    for_trailer = -np.sign(scores.sum()) * scores[::step]
    values = features[rows[::step]]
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


def _groups_differ(scores: np.ndarray, groups: np.ndarray) -> bool:
    """By analysis of variance. If they do, an edge in some groups says little of the others."""
    codes = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(codes)
    if not 1 < len(sizes) < len(scores):
        return False
    means = np.bincount(codes, scores) / sizes
    between = sizes @ (means - scores.mean()) ** 2 / (len(sizes) - 1)
    within = max(((scores - means[codes]) ** 2).sum() / (len(scores) - len(sizes)), np.finfo(float).eps)
    return bool(special.fdtrc(len(sizes) - 1, len(scores) - len(sizes), between / within) < _EDGE_LEVEL)


def _chance_of_equality(
    if_equal: np.ndarray, if_unequal: np.ndarray, share: float, groups: np.ndarray, all_equal: float
) -> np.ndarray:
    """From the likelihoods of each score. A group has the table's share of equal instances, or all, or none."""
    all_equal = max(all_equal, float(np.finfo(float).tiny))
    odds = np.array([[all_equal], [_GROUP_DEPARTURE], [1 - all_equal - _GROUP_DEPARTURE]])
    shares = np.array([[1.0], [0.0], [share]])
    likelihoods = shares * if_equal + (1 - shares) * if_unequal
    by_group = np.array([np.bincount(groups, np.log(row)) for row in likelihoods])
    weights = special.softmax(by_group + np.log(odds), axis=0)
    return (weights[:, groups] * shares * if_equal / likelihoods).sum(axis=0)


@cache
def _candidate_priors() -> tuple[np.ndarray, np.ndarray]:
    """Ways in which true differences may be spread, a row each, and the log of their prior odds."""
    centres = _SCORES[::2]
    bells = [np.exp(-0.5 * ((_SCORES - centre) / width) ** 2) for centre in centres for width in (0.2, 0.5, 1, 2, 4)]
    shapes = [_off_zero(bell) for bell in bells]
    for side in (1, -1):
        beyond_doubt = side * _SCORES[-1] == _SCORES
        for length in (0.1, 0.25, 0.5, 1, 2, 4, 10):
            tail = _off_zero(np.exp(-np.abs(_SCORES) / length) * (np.sign(_SCORES) == side))
            # Scores are capped, so a long tail piles up at the end.
            piles = (0, 0.2, 0.4, 0.6, 0.8) if length >= 1 else (0,)
            shapes += [(1 - pile) * tail + pile * beyond_doubt for pile in piles]
    equal_shares = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97])
    priors = np.concatenate([(1 - share) * np.array(shapes) + share * (_SCORES == 0) for share in equal_shares])
    odds = np.where(equal_shares > 0, _MIXTURE_ODDS / (len(equal_shares) - 1), 1.0)
    return priors, np.log(np.repeat(odds, len(shapes)))


def _off_zero(weights: np.ndarray) -> np.ndarray:
    """A distribution in proportion to the weights, over the differences that are not zero."""
    weights = np.where(_SCORES == 0, 0.0, weights)
    return weights / weights.sum()
