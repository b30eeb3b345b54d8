"""The simpler algorithms that a redesign has to beat, and how it fares against each."""

from dataclasses import dataclass

from whywins.results.pairs import Pair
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
    quality: str
    wins: int
    ties: int
    losses: int
    difference: float  # in the mean of the objective
    interval: Interval
    effort_ratio: float | None

    @classmethod
    def of(cls, pair: Pair, role: str) -> "Baseline":
        return cls(
            name=pair.b,
            role=role,
            beaten=pair.leader == pair.a,
            quality={pair.a: BETTER, pair.b: WORSE, None: LEVEL}[pair.better_quality],
            wins=pair.wins,
            ties=pair.ties,
            losses=pair.losses,
            difference=pair.difference,
            interval=pair.difference_interval,
            effort_ratio=pair.effort_ratio,
        )

    @classmethod
    def itself(cls, name: str, instances: int) -> "Baseline":
        """A redesign without branches is its own best single setting."""
        return cls(
            name=name,
            role=SINGLE,
            beaten=False,
            quality=LEVEL,
            wins=0,
            ties=instances,
            losses=0,
            difference=0.0,
            interval=(0.0, 0.0),
            effort_ratio=1.0,
        )

    def clause(self) -> str:
        titles = {PARENT: f"its parent {self.name}", SINGLE: f"the {SINGLE}", CONTAINED: f"{self.name} alone"}
        title = titles.get(self.role, self.name)
        effort = "" if self.effort_ratio is None else f" at {_effort_text(self.effort_ratio)}"
        if self.quality == LEVEL and self.beaten:
            return f"beats {title} by {self.wins:,} wins to {self.losses:,} (not on mean quality){effort}"
        if self.quality == LEVEL:
            return f"is no better than {title} on quality{effort}"
        return f"{'beats' if self.quality == BETTER else 'loses to'} {title} on quality{effort}"


def _effort_text(ratio: float) -> str:
    return f"{ratio:.0%} of its effort" if ratio < 2 else f"{ratio:,.1f} times its effort"
