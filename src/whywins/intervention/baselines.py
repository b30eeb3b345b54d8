"""The simpler algorithms that a redesign has to beat, and how it fares against each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from whywins.intervention.tuning.benchmark import CLOCK_TICK
from whywins.problem.algorithm import Algorithm
from whywins.results.comparison import Comparison
from whywins.results.effort import is_clocked
from whywins.results.pairs import Gap, Pair
from whywins.results.statistics import Interval

PARENT = "parent"
OTHER = "other algorithm"
SINGLE = "best single setting"
CONTAINED = "contained solver"
BETTER = "better"
LEVEL = "level"
WORSE = "worse"


@dataclass(frozen=True)
class Baseline:
    """Verdicts and counts are the redesign's, on the held-out instances."""

    name: str
    role: str
    beaten: bool  # on quality or, where that is level, on the count of wins
    quality: str  # on gaps relative to each instance's values
    mean: str  # on the plain mean of the objective
    wins: int
    ties: int
    losses: int
    difference: float  # in the mean of the objective
    interval: Interval
    effort_ratio: float | None
    effort_is_noise: bool = False  # whether it is in seconds, and not clearly other than 1
    time: Gap | None = None  # the speed-up, where time is the measure

    @classmethod
    def of(cls, pair: Pair, role: str) -> "Baseline":
        standings = {pair.a: BETTER, pair.b: WORSE, None: LEVEL}
        low, high = pair.effort_interval or (0.0, math.inf)
        return cls(
            name=pair.b,
            role=role,
            beaten=pair.leader == pair.a,
            quality=standings[pair.better_quality],
            mean=standings[pair.better_mean],
            wins=pair.wins,
            ties=pair.ties,
            losses=pair.losses,
            difference=pair.difference,
            interval=pair.difference_interval,
            effort_ratio=pair.effort_ratio,
            effort_is_noise=pair.effort_unit == "seconds" and low <= 1 <= high,
            time=pair.time if pair.is_runtime else None,
        )

    @classmethod
    def itself(cls, name: str, instances: int) -> "Baseline":
        """A redesign without branches is its own best single setting."""
        return cls(
            name=name,
            role=SINGLE,
            beaten=False,
            quality=LEVEL,
            mean=LEVEL,
            wins=0,
            ties=instances,
            losses=0,
            difference=0.0,
            interval=(0.0, 0.0),
            effort_ratio=1.0,
        )


def baselines_in(comparison: Comparison, rivals: Mapping[Algorithm, str], single: Algorithm) -> list[Baseline]:
    name = comparison.table.algorithms[0]
    pairs = {pair.b: pair for pair in comparison.pairs if pair.a == name}
    if is_clocked(comparison.table):
        seconds = comparison.table.means("seconds").mean()
        too_short = [rival for rival in pairs if max(seconds[name], seconds[rival]) < CLOCK_TICK]
        pairs |= {rival: replace(pairs[rival], effort_ratio=None) for rival in too_short}
    baselines = [Baseline.of(pairs[rival.name], role) for rival, role in rivals.items()]
    if SINGLE in rivals.values():
        return baselines
    if single.name in pairs:
        return [*baselines, Baseline.of(pairs[single.name], SINGLE)]
    return [*baselines, Baseline.itself(single.name, len(comparison.table))]
