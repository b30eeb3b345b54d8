"""Which differences between two algorithms are real, and which are the luck of the seeds.

Each instance is of one of three kinds.

- Plain: its difference is negligible, or it lends no evidence. It is taken at face value.
- Steady: every run repeats its difference. These stand or fall together.
- Noisy: its runs vary. It is equal, unless it is significant alone or the table holds real differences. Then its
  score is weighed with those of its group and of the table.

No label depends on its instance's features, which would hand their rules to whatever is learned from it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from whywins.results.pooling import LARGEST_SCORE, pool
from whywins.results.samples import Contrast
from whywins.results.table_tests import differs_anywhere, is_steady_by_nature, trailer_leads_somewhere

_OUTLIER_LEVEL = 0.005  # over all the noisy instances together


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
    observed = at_face_value(contrast.difference)
    noisy = (contrast.error > 0) & ~contrast.is_negligible & among
    steady = (contrast.error == 0) & ~observed.is_equal & among
    if not noisy.any():
        return observed
    steady_is_real = differs_anywhere(contrast, noisy | steady) or is_steady_by_nature(contrast, steady, noisy)
    in_doubt = noisy if steady_is_real else noisy | steady
    side = np.zeros(len(noisy))
    is_equal = np.ones(len(noisy), bool)
    if known_to_differ or differs_anywhere(contrast, in_doubt):
        scores = _normal_scores(contrast, noisy)
        pooled = pool(scores, groups[noisy])
        # Wins are counted and published, so none goes to the side whose own runs were worse. One against the
        # table's drift is withheld too, unless the side that is behind overall may have a region of its own.
        is_won = ~pooled.is_equal
        if not known_to_differ and not trailer_leads_somewhere(scores, features, noisy):
            is_won &= pooled.likelier_side == np.sign(scores)
        side[noisy] = np.where(is_won, np.sign(scores), 0.0)
        is_equal[noisy] = pooled.is_equal
    stands = ~in_doubt | _stands_alone(contrast, noisy)
    return Verdicts(np.where(stands, observed.side, side), np.where(stands, observed.is_equal, is_equal))


def _stands_alone(contrast: Contrast, noisy: np.ndarray) -> np.ndarray:
    """The instances that need no help, even if their noise is as large as it is on average."""
    scale = np.maximum(contrast.size, contrast.error)[noisy]
    variances = (contrast.error[noisy] / scale) ** 2
    scores = np.abs(contrast.difference[noisy] / scale) / np.sqrt(np.maximum(variances, variances.mean()))
    p_values = 2 * special.stdtr(contrast.freedom[noisy], -scores)
    alone = np.zeros(len(noisy), bool)
    alone[noisy] = p_values < _OUTLIER_LEVEL / len(p_values)
    return alone


def _normal_scores(contrast: Contrast, rows: np.ndarray) -> np.ndarray:
    """Each difference as a score that is standard normal if it is noise."""
    t_scores = contrast.difference[rows] / contrast.error[rows]
    tails = special.stdtr(contrast.freedom[rows], -np.abs(t_scores))
    return np.sign(t_scores) * np.minimum(-special.ndtri(tails), LARGEST_SCORE)
