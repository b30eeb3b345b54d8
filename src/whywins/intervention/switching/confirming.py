"""Testing the situations that a search has proposed, on instances and seeds that it never ran."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from whywins.causal.variables import knob_of
from whywins.intervention.mechanisms import Histogram, Mechanism
from whywins.intervention.switching.arms import ArmRunner, Ends
from whywins.intervention.switching.situations import Situations
from whywins.intervention.tuning.benchmark import Benchmark
from whywins.problem.algorithm import Algorithm
from whywins.problem.policy import Bound, Box
from whywins.results.statistics import ALPHA, Estimate, estimate_mean, estimate_ratio

_LEAST_EXCESS = 0.2  # by which a mechanism's share of the lead passes its share of the decisions, or else doubles it
_ALIKE = 0.9  # Jaccard's index
_BARS = 40


@dataclass(frozen=True)
class _Ways:
    """What a set of situations is worth on each slot."""

    gained: np.ndarray
    lost: np.ndarray


class Confirmer:
    def __init__(
        self,
        runner: ArmRunner,
        benchmark: Benchmark,
        groups: np.ndarray,
        ends: Ends,
        pair: Sequence[Algorithm],
        situations: Situations,
    ) -> None:
        """`pair` is the loser and the winner, and `situations` are those of the search."""
        self.runner = runner
        self.benchmark = benchmark
        self.groups = groups[benchmark.rows]
        self.ends = ends
        self.situations = situations
        loser, winner = runner.losses(pair, benchmark).T
        self.lead = loser - winner
        self.ways = cache(self._ways)

    def share(self, gains: np.ndarray) -> Estimate:
        return estimate_ratio(gains, self.lead, self.groups)

    def mechanism(self, box: Box, tests: int) -> Mechanism | None:
        """The box less the variables that it does not need. None if it needs none."""
        if not (box := self._needed(box, ALPHA / 2 / tests)):
            return None
        ways = self.ways(box)
        gained = self.share(ways.gained)
        lost = self.share(ways.lost)
        whole = self.ways(())
        carried = min(ways.gained.sum() / whole.gained.sum(), ways.lost.sum() / whole.lost.sum())
        decisions = self._decisions(box)
        is_real = all(estimate_mean(way, self.groups).is_positive() for way in (ways.gained, ways.lost, self.lead))
        if not is_real or carried < decisions + min(_LEAST_EXCESS, decisions):
            return None
        return Mechanism(
            parameter=self.ends.parameter,
            conditions=list(box),
            share=gained.mean,
            interval=gained.interval(),
            lost=lost.mean,
            lost_interval=lost.interval(),
            decisions=decisions,
            alike=_alike(self.situations, box),
            histograms=[_histogram(self.situations, box, bound) for bound in box if not bound.word],
        )

    def ends_differ(self) -> bool:
        without, having = self.runner.losses([self.ends.without, self.ends.having], self.benchmark).T
        return estimate_mean(without - having, self.groups).is_positive()

    def is_refuted(self, box: Box) -> bool:
        """Whether, one way or the other, it clearly carries little more of the lead than of the decisions."""
        own = self.ways(box)
        whole = self.ways(())
        most = self.situations.share(box) + _LEAST_EXCESS
        shortfalls = (most * whole.gained - own.gained, most * whole.lost - own.lost)
        return any(estimate_mean(shortfall, self.groups).is_positive() for shortfall in shortfalls)

    def _ways(self, box: Box) -> _Ways:
        ends = self.ends
        arms = [ends.without, ends.given([box]), ends.withheld([box]), ends.having]
        without, given, withheld, having = self.runner.losses(arms, self.benchmark).T
        return _Ways(without - given, withheld - having)

    def _needed(self, box: Box, alpha: float) -> Box:
        """By backward elimination."""
        while box:
            wider = [tuple(other for other in box if other is not bound) for bound in box]
            p_values = [self._chance_of_idleness(box, other) for other in wider]
            if max(p_values) < alpha:
                break
            box = wider[int(np.argmax(p_values))]
        return box

    def _chance_of_idleness(self, box: Box, wider: Box) -> float:
        """An idle condition keeps as much of the lead as it keeps of the decisions. It must keep more both ways."""
        kept = self.situations.share(box) / self.situations.share(wider)
        own = self.ways(box)
        other = self.ways(wider)
        excesses = (own.gained - kept * other.gained, own.lost - kept * other.lost)
        return max(estimate_mean(excess, self.groups).p_positive for excess in excesses)

    def _decisions(self, box: Box) -> float:
        """In the mixtures' own runs, since a switch changes which situations come. It is the larger of the two."""
        mixtures = (self.ends.given([box]), self.ends.withheld([box]))
        surveys = [self.runner.situations([mixture], self.ends.parameter, self.benchmark) for mixture in mixtures]
        return max(situations.share(box) for situations in surveys)


def arms_needed(boxes: Sequence[Box]) -> int:
    """The pair, the two ends, and both ways for everywhere, for each box, and for each box less one bound."""
    return 6 + 2 * sum(1 if len(box) == 1 else 1 + len(box) for box in boxes)


def _alike(situations: Situations, box: Box) -> list[str]:
    """Other variables of which some range holds nearly the same calls."""
    inside = situations.inside(box)
    used = {bound.variable for bound in box}
    alike = []
    for name in situations.cuts:
        values = situations.columns[name]
        if knob_of(name) in used or np.isnan(values[inside]).all():
            continue
        low, high = np.nanquantile(values[inside], [0.01, 0.99], method="nearest")
        other = (values >= low) & (values <= high)
        if situations.weights[inside & other].sum() >= _ALIKE * situations.weights[inside | other].sum():
            alike.append(knob_of(name))
    return list(dict.fromkeys(alike))


def _histogram(situations: Situations, box: Box, bound: Bound) -> Histogram:
    """Whole numbers get bars of a whole width. The rarest values at either end are left out."""
    values = situations.columns[bound.indicator]
    is_finite = np.isfinite(values)
    weights = situations.weights / situations.weights.sum()
    low, high = np.quantile(values[is_finite], [0.005, 0.995], weights=weights[is_finite], method="inverted_cdf")
    limits = [limit for limit in bound.limits if math.isfinite(limit)]
    low = min(low, *limits)
    high = max(high, *limits)
    if (values[is_finite] % 1 == 0).all():
        width = math.ceil((high - low + 1) / _BARS)
        start = math.floor(limits[0]) + 0.5
        edges = start + width * np.arange(math.floor((low - start) / width), math.ceil((high - start) / width) + 1)
    else:
        edges = np.linspace(low, high, _BARS + 1)
    shares = np.histogram(values[is_finite], edges, weights=weights[is_finite])[0]
    inside = np.histogram(values[is_finite], edges, weights=(weights * situations.inside(box))[is_finite])[0]
    return Histogram(bound.indicator, edges.tolist(), shares.tolist(), inside.tolist())
