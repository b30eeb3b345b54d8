"""Sharing out the gap between two settings, from the losses of their hybrids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whywins.intervention.ablation_result import Difference, Shares
from whywins.intervention.hybrids import HybridPlan
from whywins.intervention.scales import Losses
from whywins.problem.algorithm import Algorithm
from whywins.problem.settings import setting_text
from whywins.results.statistics import mean_interval, mean_test, ratio_interval, without_windfalls

_RESIDUE = 1e-9  # of the gap; shares closer than this differ by rounding
_OVERLAP = 0.15  # how far the effects alone must add up beyond the gap, or short of it, for that to be said


@dataclass(frozen=True, kw_only=True)
class Sharer:
    """The dicts have an entry for each measure, with a row for each instance."""

    pair: Sequence[Algorithm]
    names: list[str]  # of the parameters that differ
    plan: HybridPlan
    measures: dict[str, Losses]
    tested_gaps: dict[str, np.ndarray]
    groups: np.ndarray
    meanings: Mapping[str, str]

    @cached_property
    def contributions(self) -> dict[str, np.ndarray]:
        return {measure: self.plan.contributions(losses.values) for measure, losses in self.measures.items()}

    def shares(self, where: str, rows: np.ndarray, alpha: float) -> Shares:
        """The gap in quality if that is clear, and otherwise the gap in time."""
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        gaps = {measure: values[rows].sum(axis=1) for measure, values in self.contributions.items()}
        clear = [
            measure
            for measure, tested in self.tested_gaps.items()
            if _is_clear(tested[rows], gaps[measure], groups, alpha / len(self.tested_gaps))
        ]
        measure = (clear or list(self.tested_gaps))[0]
        sign = 1 if gaps[measure].mean() >= 0 else -1
        gap = sign * gaps[measure]
        saved = sign * self.contributions[measure][rows]
        alone = self._alone(measure, rows, sign)
        differences = [
            self._difference(place, sign, saved[:, place], alone[:, place], gap if clear else None, groups)
            for place in range(len(self.names))
        ]
        low, high = ratio_interval(alone.sum(axis=1), gap, groups=groups) if clear else (1.0, 1.0)
        better = self.pair[0] if sign > 0 else self.pair[1]
        gaining_alone = sum((difference.alone or 0) > _OVERLAP for difference in differences)
        return Shares(
            region=where,
            instances=len(rows),
            measure=measure,
            unit=self.measures[measure].unit,
            better=better.name if clear else None,
            gap=float(gap.mean()),
            gap_interval=mean_interval(gap, groups=groups),
            differences=sorted(differences, key=lambda difference: -difference.change),
            stand_in=low > 1 + _OVERLAP and gaining_alone > 1,
            need_each_other=high < 1 - _OVERLAP,
            rivals=[differences[place].setting for place in _rivals(saved, groups)] if clear else [],
        )

    def _alone(self, measure: str, rows: np.ndarray, sign: int) -> np.ndarray:
        """What each difference saves when it alone is changed in the worse algorithm."""
        losses = self.measures[measure].values[rows]
        worse = self.plan.second if sign > 0 else self.plan.first
        changed = [self.plan.column(worse ^ {place}) for place in range(len(self.names))]
        return losses[:, [self.plan.column(worse)]] - losses[:, changed]

    def _difference(
        self, place: int, sign: int, saved: np.ndarray, alone: np.ndarray, gap: np.ndarray | None, groups: np.ndarray
    ) -> Difference:
        name = self.names[place]
        better, worse = self.pair[::sign]
        return Difference(
            setting=setting_text(name, better.parameters[name]),
            instead_of=setting_text(name, worse.parameters[name]),
            parameter=name,
            meaning=self.meanings.get(name),
            change=float(saved.mean()),
            share=None if gap is None else float(saved.sum() / gap.sum()),
            interval=None if gap is None else ratio_interval(saved, gap, groups=groups),
            alone=None if gap is None else float(alone.sum() / gap.sum()),
            alone_interval=None if gap is None else ratio_interval(alone, gap, groups=groups),
        )


def _is_clear(tested: np.ndarray, shared_out: np.ndarray, groups: np.ndarray, alpha: float) -> bool:
    """Whether the tested gaps show a lead, and the gap that would be shared out is on the same side."""
    tested = without_windfalls(tested)
    return mean_test(tested, groups) < alpha and tested.sum() * shared_out.sum() > 0


def _rivals(saved: np.ndarray, groups: np.ndarray) -> list[int]:
    """The differences, a column each, that are not shown to save less than the one that saves the most."""
    top, *others = np.argsort(-saved.mean(axis=0), kind="stable").tolist()
    residue = _RESIDUE * saved.sum(axis=1).mean()
    return [other for other in others if mean_interval(saved[:, top] - saved[:, other], groups=groups)[0] <= residue]
