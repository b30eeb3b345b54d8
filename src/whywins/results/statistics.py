"""Intervals and paired tests. The instance is the unit throughout."""

import math
from statistics import NormalDist

import numpy as np

ALPHA = 0.05
Interval = tuple[float, float]


def share_interval(count: float, total: float, alpha: float = ALPHA) -> Interval:
    """Wilson's score interval."""
    if not total:
        return 0.0, 1.0
    z = NormalDist().inv_cdf(1 - alpha / 2)
    centre = (count + z * z / 2) / (total + z * z)
    half = z * math.sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def mean_interval(values: np.ndarray, alpha: float = ALPHA) -> Interval:
    from scipy.special import stdtrit

    if len(values) < 2:
        return -math.inf, math.inf
    half = stdtrit(len(values) - 1, 1 - alpha / 2) * values.std(ddof=1) / math.sqrt(len(values))
    return float(values.mean() - half), float(values.mean() + half)


def net_share_interval(ups: int, downs: int, total: int, alpha: float = ALPHA) -> Interval:
    """For (ups - downs) / total among pairs, by Bonett and Price. It keeps a width when all pairs agree."""
    up, down = (ups + 1) / (total + 2), (downs + 1) / (total + 2)
    half = NormalDist().inv_cdf(1 - alpha / 2) * math.sqrt((up + down - (up - down) ** 2) / (total + 2))
    return max(up - down - half, -1.0), min(up - down + half, 1.0)


def sign_test(wins: int, losses: int) -> float:
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else 1.0


def signed_rank_test(differences: np.ndarray) -> float:
    from scipy.stats import wilcoxon

    differing = differences[differences != 0]
    return float(wilcoxon(differing).pvalue) if len(differing) else 1.0


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1.0)[np.argsort(order)].tolist()


def ratio_interval(numerators: np.ndarray, denominators: np.ndarray, seed: int = 0) -> Interval:
    """A paired bootstrap of the ratio of two sums."""
    rng, ratios = np.random.default_rng(seed), []
    for _ in range(1000):
        rows = rng.integers(len(numerators), size=len(numerators))
        ratios.append(numerators[rows].sum() / total if (total := denominators[rows].sum()) else 0.0)
    low, high = np.quantile(ratios, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def clearly_positive(gains: np.ndarray) -> bool:
    """Whether the mean is more than one standard error above zero."""
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))
