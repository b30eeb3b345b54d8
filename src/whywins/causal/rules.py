"""Rules in original units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from whywins.causal.variables import TIE_NAME, number_text
from whywins.results.statistics import Interval, share_interval

_MOSTLY = 0.8  # of a side's wins, for them to be called wins on quality
_SELDOM = 0.2  # or on time


class Columns(Protocol):
    def __getitem__(self, name: str, /) -> ArrayLike: ...


@dataclass(frozen=True)
class Condition:
    indicator: str
    above: float | None
    up_to: float | None
    takes_missing: bool
    saw_missing: bool = False  # whether training instances lacked the indicator

    def holds(self, values: np.ndarray) -> np.ndarray:
        low = -np.inf if self.above is None else self.above
        high = np.inf if self.up_to is None else self.up_to
        return np.where(np.isnan(values), self.takes_missing, (values > low) & (values <= high))

    def __str__(self) -> str:
        if self.above is None and self.up_to is None:
            return f"{self.indicator} is known"
        if self.above is not None and self.up_to is not None and self.above >= self.up_to:
            return f"{self.indicator} is missing"
        text = self._range_text()
        return f"{text} (or is missing)" if self.takes_missing and self.saw_missing else text

    def _range_text(self) -> str:
        if self.up_to is None:
            return f"{self.indicator} > {number_text(self.above or 0)}"
        at_most = f"{self.indicator} ≤ {number_text(self.up_to)}"
        return at_most if self.above is None else f"{number_text(self.above)} < {at_most}"


@dataclass(frozen=True)
class ChoiceCondition(Condition):
    """On an indicator such as `layout=ring`, which is 1 for that word and otherwise 0."""

    is_choice: bool = True  # marks it in JSON

    def _range_text(self) -> str:
        knob, _, word = self.indicator.partition("=")
        takes_others, takes_word = self.holds(np.array([0.0, 1.0]))
        if takes_others == takes_word:
            return super()._range_text()
        return f"{knob} = {word}" if takes_word else f"{knob} is not {word}"


def names_a_choice(name: str) -> bool:
    """An equals sign also stands within brackets, as in `pn[ta-multi:cooling=0.9]`."""
    knob, _, word = name.partition("=")
    is_in_brackets = knob.count("[") > knob.count("]") or knob.count("(") > knob.count(")")
    return bool(knob and word) and not is_in_brackets


def condition_type(name: str, values: np.ndarray) -> type[Condition]:
    """The names of counts may have an equals sign too, so the values must agree."""
    is_choice = names_a_choice(name) and np.isin(values[np.isfinite(values)], (0, 1)).all()
    return ChoiceCondition if is_choice else Condition


def saved_condition(saved: dict[str, Any]) -> Condition:
    return ChoiceCondition(**saved) if "is_choice" in saved else Condition(**saved)


def narrowed(conditions: tuple[Condition, ...], new: Condition) -> tuple[Condition, ...]:
    """The conditions and one more, with each indicator named once."""
    for place, old in enumerate(conditions):
        if old.indicator == new.indicator:
            joined = replace(
                new,
                above=max((x for x in (old.above, new.above) if x is not None), default=None),
                up_to=min((x for x in (old.up_to, new.up_to) if x is not None), default=None),
                takes_missing=old.takes_missing and new.takes_missing,
            )
            return (*conditions[:place], joined, *conditions[place + 1 :])
    return (*conditions, new)


@dataclass(frozen=True)
class Driver:
    """The indicator that best parts small gaps from large ones, whoever wins."""

    indicator: str
    cut: float
    size_up_to: float  # the mean size of the gap up to the cut
    size_above: float


@dataclass(frozen=True)
class Gap:
    """The first algorithm's mean lead in the measure's own units. It is negative where the second leads."""

    mean: float
    interval: Interval | None  # None with a single group
    driver: Driver | None = None

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Gap":
        interval = saved["interval"] and tuple(saved["interval"])
        return cls(saved["mean"], interval, saved["driver"] and Driver(**saved["driver"]))


@dataclass(frozen=True)
class Rule:
    """`counts`, `on_quality` and `probabilities` each run over the first side, the second, and ties."""

    conditions: tuple[Condition, ...]
    sides: tuple[str, ...]
    counts: tuple[int, ...]
    on_quality: tuple[int, ...]
    probabilities: tuple[float, ...]
    worth: float = 1.0  # what each instance is worth, in independent instances
    gap: Gap | None = None

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Rule":
        if not np.isfinite(np.array(saved["probabilities"], float)).all():
            raise ValueError("a rule's probabilities are not numbers")
        return cls(
            conditions=tuple(map(saved_condition, saved["conditions"])),
            sides=tuple(saved["sides"]),
            counts=tuple(saved["counts"]),
            on_quality=tuple(saved["on_quality"]),
            probabilities=tuple(map(float, saved["probabilities"])),
            worth=saved.get("worth", 1.0),
            gap=Gap.from_dict(saved["gap"]) if saved.get("gap") else None,
        )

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
        return " and ".join(map(str, self.conditions)) or "any instance"

    def covers(self, columns: Columns, count: int) -> np.ndarray:
        covered = np.ones(count, bool)
        for condition in self.conditions:
            covered &= condition.holds(np.asarray(columns[condition.indicator], float))
        return covered

    def __str__(self) -> str:
        low, high = self.interval
        share = f"{self.wins:,} of {self.count:,} instances ({self.wins / max(self.count, 1):.0%}"
        tally = f"{share}, 95% interval {low:.0%} to {high:.0%})"
        place = f"Where {self.where}" if self.conditions else "Overall"
        if not self.count:
            return f"{place}, there are only the experiments' instances, and they point to {self.winner}."
        if self.winner == TIE_NAME:
            return f"{place}, the two tie on {tally}."
        if not self.clear:
            return f"{place}, it is too close to call: {self.winner} wins {tally}."
        return f"{place}, {self.winner} wins {tally}, {self.manner}."

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": str(self),
            "where": self.where,
            "conditions": self.conditions,
            "winner": self.winner,
            "probability": self.probabilities[self.side],
            "wins": self.wins,
            "count": self.count,
            "interval": self.interval,
            "on": self.kind,
            "clear": self.clear,
            "gap": self.gap,
        }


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
