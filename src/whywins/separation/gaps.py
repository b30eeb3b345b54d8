"""What a run costs, and how far one algorithm is ahead of the others on a single instance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from whywins.base.errors import InputError
from whywins.base.rounding import ROUNDING
from whywins.experiment.lab import Lab
from whywins.experiment.timing import EVALUATIONS, SECONDS
from whywins.problem.instance import ProblemInstance
from whywins.problem.run import Run
from whywins.results.effort import CLOCK_BIAS, CLOCK_SHIFT
from whywins.results.pairs import QUALITY, TIME, Scale
from whywins.results.statistics import Estimate, estimate_mean, mean_test
from whywins.store.runs import Outcome


@dataclass(frozen=True)
class CostScale:
    """Gaps are differences of costs: in the objective's units, or in the logarithm of a time."""

    scale: Scale
    sign: int = 1
    cutoff: float = math.inf

    @classmethod
    def of(cls, lab: Lab) -> "CostScale":
        if lab.timing.is_measure:
            return cls(Scale(TIME, SECONDS, is_ratio=True), cutoff=lab.timing.cutoff or math.inf)
        if lab.win_rule.win == TIME:
            return cls(Scale(TIME, EVALUATIONS, is_ratio=True))
        return cls(Scale(QUALITY, lab.domain.objective, is_ratio=False), sign=lab.domain.sign)

    @property
    def is_clocked(self) -> bool:
        return self.scale == Scale(TIME, SECONDS, is_ratio=True)

    @property
    def margin(self) -> float:
        """A win is a gap beyond this. Each process has a bias in its clock, which no number of runs averages out."""
        return 2 * CLOCK_BIAS if self.is_clocked else 0.0

    def outcome(self, run: Run, algorithm: str) -> Outcome:
        """A timeout counts at the limit, so the gap over it is a lower bound."""
        if self.is_clocked and run.timed_out:
            return Outcome(math.log(min(run.seconds or self.cutoff, self.cutoff) + CLOCK_SHIFT))
        if run.failure or run.value is None:
            return Outcome(None, failure=f"{algorithm}: {run.failure}")
        if self.is_clocked:
            return Outcome(math.log(min(run.seconds or 0.0, self.cutoff) + CLOCK_SHIFT))
        if self.scale.aspect == QUALITY:
            return Outcome(self.sign * run.value, run.fitness)
        if run.evaluations is None:
            raise InputError(f"{algorithm} reports no evaluations. To search by CPU seconds, use --measure time.")
        return Outcome(math.log(max(run.evaluations, 1)))

    def value(self, cost: float) -> float:
        """In the units that a user knows."""
        if not self.scale.is_ratio:
            return self.sign * cost
        return max(math.exp(cost) - CLOCK_SHIFT, 0.0) if self.is_clocked else round(math.exp(cost), 6)


class Margin(NamedTuple):
    """Leads are ordered by their gaps. Where those are equal, a problem's finer score shows the way."""

    gap: float
    in_fitness: float = 0.0


NO_LEAD = Margin(-math.inf)


@dataclass(eq=False)
class InstanceRuns:
    """Runs on one instance, by algorithm. All take the same seeds in the same order."""

    instance: ProblemInstance
    seeds: range
    outcomes: Sequence[list[Outcome]]
    runs: int = 0  # of every algorithm, where a deterministic one's single run stands for any number
    _leads: dict[int, Margin] = field(default_factory=dict)  # by winner

    def add(self, algorithm: int, outcome: Outcome) -> None:
        self.outcomes[algorithm].append(outcome)
        self._leads.clear()

    def cost(self, algorithm: int) -> float:
        """The mean of the runs that finished."""
        return _mean([outcome.cost for outcome in self.outcomes[algorithm]])

    def rivals(self, winner: int) -> list[int]:
        """Those that have been run. Until all have, a lead is an upper bound."""
        return [other for other, outcomes in enumerate(self.outcomes) if other != winner and outcomes]

    def closest_rival(self, winner: int) -> int:
        return min(self.rivals(winner), key=lambda rival: self._lead_over(winner, rival))

    def lead(self, winner: int) -> Margin:
        """Over the best of the others."""
        if winner not in self._leads:
            self._leads[winner] = min((self._lead_over(winner, one) for one in self.rivals(winner)), default=NO_LEAD)
        return self._leads[winner]

    def differences(self, winner: int, rival: int) -> np.ndarray:
        """On each seed on which both finished."""
        differences = self._by_seed(winner, rival)
        return differences[~np.isnan(differences)]

    def typical_seed(self, winner: int) -> int:
        """Of those on which the winner is ahead, the one whose gap is nearest to the mean."""
        gaps = self._by_seed(winner, self.closest_rival(winner))
        return self.seeds[int(np.argmin(np.where(gaps > 0, np.abs(gaps - np.nanmean(gaps)), np.inf)))]

    def estimate(self, winner: int) -> Estimate:
        return estimate_mean(self.differences(winner, self.closest_rival(winner)))

    def p_value(self, winner: int, margin: float) -> float:
        """Against some rival's being as good: an intersection-union test of one-sided paired t-tests."""
        if self.lead(winner).gap <= margin:
            return 1.0
        excesses = [self.differences(winner, rival) - margin for rival in self.rivals(winner)]
        return max(mean_test(excess) / 2 if excess.sum() > 0 else 1.0 for excess in excesses)

    def _by_seed(self, winner: int, rival: int) -> np.ndarray:
        own, other = (np.array([outcome.cost for outcome in self.outcomes[one]], float) for one in (winner, rival))
        return np.array(
            [difference(*pair) if not math.isnan(sum(pair)) else math.nan for pair in np.broadcast(other, own)]
        )

    def _lead_over(self, winner: int, rival: int) -> Margin:
        return _lead(self.outcomes[winner], self.outcomes[rival])


def _lead(own: Sequence[Outcome], other: Sequence[Outcome]) -> Margin:
    """A failure gives no gap, and an algorithm that fails more often than its rival has no lead."""
    own_cost, other_cost = (_mean([outcome.cost for outcome in outcomes]) for outcomes in (own, other))
    if math.isnan(own_cost + other_cost) or _failure_rate(own) > _failure_rate(other):
        return NO_LEAD
    own_fitness, other_fitness = (_mean([outcome.fitness for outcome in outcomes]) for outcomes in (own, other))
    return Margin(difference(other_cost, own_cost), difference(own_fitness, other_fitness))


def difference(first: float, second: float) -> float:
    """Zero if either is unknown, or if rounding explains it."""
    are_whole = first % 1 == 0 and second % 1 == 0
    is_clear = are_whole or abs(first - second) > ROUNDING * max(abs(first), abs(second))
    return first - second if is_clear else 0.0


def _mean(values: Sequence[float | None]) -> float:
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else math.nan


def _failure_rate(outcomes: Sequence[Outcome]) -> float:
    return sum(outcome.cost is None for outcome in outcomes) / len(outcomes)
