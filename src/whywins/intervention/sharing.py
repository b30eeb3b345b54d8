"""Sharing out the gap between two settings, from the losses of their hybrids."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from whywins.causal.conditions import Condition
from whywins.causal.variables import KNOB, Variable
from whywins.intervention.ablation_result import Difference, Interaction, Shares
from whywins.intervention.hybrids import HybridPlan
from whywins.problem.algorithm import Algorithm
from whywins.problem.settings import setting_text
from whywins.results.gaps import lead_test
from whywins.results.pairs import Scale
from whywins.results.statistics import ALPHA, estimate_covariance, estimate_ratio, mean_interval

_RESIDUE = 1e-9  # of the gap; shares closer than this differ by rounding
_OVERLAP = 0.15  # how far the effects alone must add up beyond the gap, or short of it, for that to be said


@dataclass(frozen=True, eq=False)
class Split:
    """The instances in two halves, by the value that a cause was set to."""

    variable: Variable
    low: str  # each half, as a rule would put it
    high: str
    is_high: np.ndarray

    @classmethod
    def at(cls, cause: str, cut: float, is_high: np.ndarray) -> "Split":
        low = Condition(cause, above=None, up_to=cut, takes_missing=False)
        high = Condition(cause, above=cut, up_to=None, takes_missing=False)
        return cls(Variable(cause, KNOB, cuts=(cut,)), str(low), str(high), is_high)

    @classmethod
    def by_word(cls, cause: str, word: object, is_high: np.ndarray) -> "Split":
        variable = Variable(cause, KNOB, states=(f"not {word}", str(word)))
        return cls(variable, f"{cause} is not {word}", f"{cause} = {word}", is_high)

    def rows(self, chosen: np.ndarray) -> "Split":
        return replace(self, is_high=self.is_high[chosen])

    def regions(self) -> dict[str, np.ndarray]:
        return {self.low: ~self.is_high, self.high: self.is_high}


@dataclass(frozen=True, kw_only=True)
class Attribution:
    pair: Sequence[Algorithm]
    names: list[str]  # of the parameters that differ
    plan: HybridPlan
    scales: Sequence[Scale]  # those that can decide a win
    losses: Callable[[Scale, np.ndarray], np.ndarray]  # of the instances at these positions, with a row for each
    groups: np.ndarray
    meanings: Mapping[str, str]

    def shares(self, where: str, rows: np.ndarray, alpha: float) -> Shares:
        """On the first scale on which the gap is clear."""
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        first = self.plan.column(self.plan.first)
        second = self.plan.column(self.plan.second)
        losses = {scale: self.losses(scale, rows) for scale in self.scales}
        gaps = {scale: own[:, second] - own[:, first] for scale, own in losses.items()}
        clear = [scale for scale, gap in gaps.items() if lead_test(gap, groups) < alpha / len(gaps)]
        scale = (clear or list(gaps))[0]
        sign = 1 if gaps[scale].mean() >= 0 else -1
        gap = sign * gaps[scale]
        saved = sign * self.plan.contributions(losses[scale], rows)
        alone = self._alone(losses[scale], sign)
        differences = [
            self._difference(place, sign, saved[:, place], alone[:, place], gap if clear else None, groups)
            for place in range(len(self.names))
        ]
        low, high = estimate_ratio(alone.sum(axis=1), gap, groups).interval() if clear else (1.0, 1.0)
        better = self.pair[0] if sign > 0 else self.pair[1]
        gaining_alone = sum((difference.alone or 0) > _OVERLAP for difference in differences)
        return Shares(
            region=where,
            instances=len(rows),
            measure=scale.aspect,
            unit=scale.measure,
            is_ratio=scale.is_ratio,
            better=better.name if clear else None,
            gap=float(gap.mean()),
            gap_interval=mean_interval(gap, groups=groups),
            differences=sorted(differences, key=lambda difference: -difference.change),
            stand_in=low > 1 + _OVERLAP and gaining_alone > 1,
            need_each_other=high < 1 - _OVERLAP,
            rivals=[differences[place].setting for place in _rivals(saved, groups)] if clear else [],
        )

    def interactions(self, splits: Sequence[Split]) -> list[Interaction]:
        """The differences whose Shapley values differ between the halves of a cause. A sole difference is the gap."""
        splits = [split for split in splits if 0 < split.is_high.mean() < 1] if len(self.names) > 1 else []
        found = []
        savings = [(split, self._savings(split)) for split in splits]
        for (split, saved), (place, name) in product(savings, enumerate(self.names)):
            gains = saved[:, place]
            p_value = estimate_covariance(gains, split.is_high, self.groups).p_value * len(splits) * len(self.names)
            if p_value >= ALPHA or np.ptp(gains) <= _RESIDUE * np.abs(saved).max():
                continue
            means = {where: float(gains[inside].mean()) for where, inside in split.regions().items()}
            elsewhere, there = sorted(means, key=lambda where: abs(means[where]))
            sign = 1 if means[there] > 0 else -1
            interaction = Interaction(
                parameter=name,
                setting=setting_text(name, self.pair[::sign][0].parameters[name]),
                meaning=self.meanings.get(name),
                cause=split.variable.name,
                region=there,
                gain_there=sign * means[there],
                gain_elsewhere=sign * means[elsewhere],
                p_value=p_value,
            )
            found.append(interaction)
        return sorted(found, key=lambda each: each.gain_elsewhere - each.gain_there)

    def _savings(self, split: Split) -> np.ndarray:
        """The Shapley values of all instances, with each half's losses taken from that half alone."""
        saved = np.empty((len(self.groups), len(self.names)))
        for rows in map(np.flatnonzero, split.regions().values()):
            saved[rows] = self.plan.contributions(self.losses(self.scales[0], rows), rows)
        return saved

    def _alone(self, losses: np.ndarray, sign: int) -> np.ndarray:
        """What each difference saves when it alone is changed in the worse algorithm."""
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
            interval=None if gap is None else estimate_ratio(saved, gap, groups).interval(),
            alone=None if gap is None else float(alone.sum() / gap.sum()),
            alone_interval=None if gap is None else estimate_ratio(alone, gap, groups).interval(),
        )


def _rivals(saved: np.ndarray, groups: np.ndarray) -> list[int]:
    """The differences, a column each, that are not shown to save less than the one that saves the most."""
    top, *others = np.argsort(-saved.mean(axis=0), kind="stable").tolist()
    residue = _RESIDUE * saved.sum(axis=1).mean()
    return [other for other in others if mean_interval(saved[:, top] - saved[:, other], groups=groups)[0] <= residue]
