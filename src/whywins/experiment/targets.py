"""What results are counted against on each instance: its optimum where that is proven or stated, or else a bound."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whywins.base.errors import InputError
from whywins.experiment.lab import Lab
from whywins.experiment.measuring import measured
from whywins.problem.domain import BOUND
from whywins.problem.instance import ProblemInstance

_ROUNDING = 1e-9  # a bound and an objective may add the same terms in another order


def target_frame(lab: Lab, instances: Sequence[ProblemInstance], best_values: np.ndarray) -> pd.DataFrame:
    """The columns `bound`, `proven` and `stated`, or none. `best_values` are of the runs at hand.

    A stated optimum that a run has beaten, or that a bound rules out, was none, and is dropped.
    """
    domain = lab.domain
    sign = -1 if domain.maximise else 1
    stated = sign * np.array([instance.stated_optimum for instance in instances], float)
    best = sign * best_values
    lower = np.full(len(instances), np.nan)
    if domain.bounds:
        lower = sign * np.array([values[BOUND] for values in measured(lab, instances, domain.bounds)], float)
        lower[np.isinf(lower)] = np.nan
    if domain.provable:
        known = lab.store.bounds.of(instance.key for instance in instances)
        stored_lower, stored_best = np.array([known[instance.key] for instance in instances], float).T
        lower = np.fmax(lower, stored_lower)
        best = np.fmin(best, stored_best)
    proven = np.isclose(best, lower, rtol=_ROUNDING, atol=0)
    if (beaten := (best < lower) & ~proven).any() and domain.bounds:
        row = int(beaten.argmax())
        raise InputError(
            f"{domain.bounds.name} gives {sign * lower[row]:.12g} for {instances[row].title}, and an answer there "
            f"scores {sign * best[row]:.12g}. No answer may beat a bound: correct that method, or evaluate."
        )
    is_stated = ~np.isnan(stated) & ~(stated < lower) & ~(best < stated) & ~proven
    target = np.where(is_stated, stated, np.where(proven, best, lower))
    if np.isnan(target).all():
        return pd.DataFrame(index=range(len(instances)))
    return pd.DataFrame({"bound": sign * target, "proven": proven, "stated": is_stated})
