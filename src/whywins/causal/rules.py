"""Rules in original units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from whywins.causal.conditions import Condition, conditions_text
from whywins.causal.variables import TIE_NAME
from whywins.results.statistics import Interval, share_interval

_MOSTLY = 0.8  # of a side's wins, for them to be called wins on quality
_SELDOM = 0.2  # or on time


class Columns(Protocol):
    def __getitem__(self, name: str, /) -> ArrayLike: ...


@dataclass(frozen=True)
class Driver:
    """The indicator that best parts small gaps from large ones, whoever wins."""

    indicator: str
    cut: float
    size_up_to: float  # the mean size of the gap up to the cut
    size_above: float


@dataclass(frozen=True)
class RegionGap:
    """The first algorithm's mean lead, in the measure's units or as a ratio. It is negative where the second leads."""

    mean: float
    interval: Interval | None  # None with a single group
    driver: Driver | None = None
    is_ratio: bool = False  # a lead in run time is the logarithm of a speed-up


@dataclass(frozen=True)
class Rule:
    """`counts`, `on_quality` and `probabilities` each run over the first side, the second, and ties."""

    conditions: tuple[Condition, ...]
    sides: tuple[str, ...]
    counts: tuple[int, ...]
    on_quality: tuple[int, ...]
    probabilities: tuple[float, ...]
    worth: float = 1.0  # what each instance is worth, in independent instances
    gap: RegionGap | None = None

    @property
    def side(self) -> int:
        return int(np.argmax(self.probabilities))

    @property
    def winner(self) -> str:
        return self.sides[self.side]

    @property
    def count(self) -> int:
        return sum(self.counts)

    @property
    def wins(self) -> int:
        return self.counts[self.side]

    @property
    def interval(self) -> Interval:
        return share_interval(self.worth * self.wins, self.worth * self.count)

    @property
    def clear(self) -> bool:
        """Whether the leading side is ahead of the next by more than chance."""
        of_top_two = sum(sorted(self.counts)[-2:])
        low, _ = share_interval(self.worth * self.wins, self.worth * of_top_two)
        return low > 0.5

    @property
    def kind(self) -> str:
        if self.winner == TIE_NAME:
            return "neither"
        share = self.on_quality[self.side] / max(self.wins, 1)
        if share >= _MOSTLY:
            return "quality"
        return "time" if share <= _SELDOM else "quality or time"

    @property
    def manner(self) -> str:
        """How the winner wins."""
        quality = self.on_quality[self.side]
        if self.kind == "quality or time":
            return f"{quality:,} on quality and {self.wins - quality:,} on time"
        return f"on {self.kind}" if quality in (0, self.wins) else f"mostly on {self.kind}"

    @property
    def where(self) -> str:
        return conditions_text(self.conditions) or "any instance"

    @property
    def place(self) -> str:
        """How a sentence about it opens."""
        return f"Where {self.where}" if self.conditions else "Overall"

    def covers(self, columns: Columns, count: int) -> np.ndarray:
        return all_hold(self.conditions, columns, count)

    @property
    def description(self) -> str:
        """For instances that a search picked, of which nothing is inferred."""
        who = "the two tie on" if self.winner == TIE_NAME else f"{self.winner} wins"
        tally = f"{self.wins:,} of {self.count:,} instances"
        return f"{self.place}, {who} {tally}, which were searched for and are no sample."

    def __str__(self) -> str:
        low, high = self.interval
        share = f"{self.wins:,} of {self.count:,} instances ({self.wins / max(self.count, 1):.0%}"
        tally = f"{share}, 95% interval {low:.0%} to {high:.0%})"
        if self.winner == TIE_NAME:
            return f"{self.place}, the two tie on {tally}."
        if not self.clear:
            return f"{self.place}, it is too close to call: {self.winner} wins {tally}."
        return f"{self.place}, {self.winner} wins {tally}, {self.manner}."


def all_hold(conditions: Sequence[Condition], columns: Columns, count: int) -> np.ndarray:
    """Whether each instance meets every condition."""
    covered = np.ones(count, bool)
    for condition in conditions:
        covered &= condition.holds(np.asarray(columns[condition.indicator], float))
    return covered


def regions_of(rules: Sequence[Rule], columns: Columns, count: int) -> dict[str, np.ndarray]:
    """Each rule's instances as a mask, by its conditions in words."""
    return {rule.where: rule.covers(columns, count) for rule in rules}


def matching(rules: Sequence[Rule], columns: Columns, count: int) -> np.ndarray:
    """The first rule that covers each instance. The last rule takes whatever is left."""
    chosen = np.full(count, len(rules) - 1)
    for number in reversed(range(len(rules) - 1)):
        chosen[rules[number].covers(columns, count)] = number
    return chosen


def probabilities(rules: Sequence[Rule], columns: Columns, count: int) -> np.ndarray:
    return np.array([rule.probabilities for rule in rules])[matching(rules, columns, count)]


def indicators_of(rules: Sequence[Rule]) -> list[str]:
    """The indicators that rules use, the one that decides the most instances first."""
    reach: dict[str, int] = {}
    for rule in rules:
        for condition in rule.conditions:
            reach[condition.indicator] = reach.get(condition.indicator, 0) + rule.count
    return sorted(reach, key=lambda name: -reach[name])
