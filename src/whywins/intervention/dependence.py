"""Whether a knob's effect depends on another knob. Effects that cancel on average are still effects."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.stats import ttest_ind

from whywins.causal.conditions import Condition, condition_type
from whywins.causal.variables import round_between
from whywins.intervention.claims import Change, padded

_LEAST_IN_A_HALF = 8


@dataclass(frozen=True)
class Half:
    """The pairs on one side of another knob's middle."""

    condition: Condition
    change: Change


@dataclass(frozen=True)
class Dependence:
    stronger: Half
    weaker: Half

    def sentence(self, knob: str) -> str:
        halves = (f"{half.change.text()} where {half.condition}" for half in (self.stronger, self.weaker))
        return (
            f"The effect of {knob} depends on {self.stronger.condition.indicator}: in points, {' and '.join(halves)}."
        )


def middle_cut(values: np.ndarray) -> float | None:
    """A round number between the median and the next value. None if the values do not differ."""
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 2:
        return None
    above = min(int(np.searchsorted(distinct, np.nanmedian(values), side="right")), len(distinct) - 1)
    return round_between(float(distinct[above - 1]), float(distinct[above]))


def find_dependence(changes: np.ndarray, held: Mapping[str, np.ndarray], alpha: float) -> Dependence | None:
    """Of the knobs `held` equal within each pair, the one whose halves differ most clearly in their changes.

    The test and the halves' intervals allow for the search.
    """
    p_values = {}
    for name, values in held.items():
        if (cut := middle_cut(values)) is None:
            continue
        below = changes[values <= cut]
        above = changes[values > cut]
        if min(len(below), len(above)) >= _LEAST_IN_A_HALF:
            p_values[name, cut] = ttest_ind(padded(below), padded(above), equal_var=False).pvalue
    if not p_values or min(p_values.values()) >= alpha / len(p_values):
        return None
    name, cut = min(p_values, key=p_values.__getitem__)
    level = alpha / (2 * len(p_values))
    kind = condition_type(name, held[name])
    halves = [
        Half(kind(name, above=None, up_to=cut, takes_missing=False), Change.of(changes[held[name] <= cut], level)),
        Half(kind(name, above=cut, up_to=None, takes_missing=False), Change.of(changes[held[name] > cut], level)),
    ]
    weaker, stronger = sorted(halves, key=lambda half: (half.change.is_clear, abs(half.change.observed)))
    return Dependence(stronger, weaker) if stronger.change.is_clear else None
