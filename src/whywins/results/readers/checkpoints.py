"""Checkpoints, in any order, made into curves of the best value so far."""

import numpy as np
import pandas as pd

from whywins.results.curves import Curves

EFFORTS = ("evaluations", "seconds")


def curves_of(points: pd.DataFrame, count: int, sign: int) -> Curves:
    """The curves numbered from 0 to `count`, given points with `curve`, `value` and one or both EFFORTS.

    A point stays if it improves on those before it, or ends its run.
    """
    points = points[np.isfinite(points["value"])]
    points = points.sort_values(["curve", *(effort for effort in EFFORTS if effort in points)], kind="stable")
    numbers = points["curve"].to_numpy()
    best = (points["value"] * sign).groupby(numbers).cummin().to_numpy()
    is_first = np.diff(numbers, prepend=-1) != 0
    is_last = np.diff(numbers, append=count) != 0
    kept = is_first | is_last | (np.diff(best, prepend=np.inf) < 0)
    efforts = points.reindex(columns=EFFORTS)[kept]
    return Curves(
        starts=np.searchsorted(numbers[kept], np.arange(count + 1)),
        evaluations=efforts["evaluations"].to_numpy(float),
        seconds=efforts["seconds"].to_numpy(float),
        values=best[kept] * sign,
    )
