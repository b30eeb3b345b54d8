"""The values that a knob or a parameter may take."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from whywins.base.errors import InputError
from whywins.problem.conditions import holds, names_in
from whywins.problem.policy import possible_settings

Value = bool | int | float | str
_DIGITS = 4  # of a drawn real number, which keeps names such as cooling=0.9312 short
_LEVEL_PLACES = (0.0, 0.5, 1.0)


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, both included. They are whole if both ends are.

    Parameters
    ----------
    log
        Spread the values evenly on a logarithmic scale.
    when
        For a parameter, knob or edit that matters only under a condition, such as `"method == 'tabu'"`.

    Examples
    --------
    >>> Range(1, 100, log=True).at(0.5)
    7
    """

    low: float
    high: float
    log: bool = False
    when: str | None = None

    def __post_init__(self) -> None:
        if not -math.inf < self.low <= self.high < math.inf or (self.log and self.low <= 0):
            raise InputError(f"{self.low} to {self.high} is no range. Give the low end first, above 0 for a log range.")

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, Integral) and isinstance(self.high, Integral)

    @property
    def levels(self) -> tuple[Value, ...]:
        """A few values that span it."""
        return tuple(dict.fromkeys(map(self.at, _LEVEL_PLACES)))

    def at(self, place: float) -> int | float:
        """The value at a place from 0 to 1."""
        margin = 0.5 if self.is_whole else 0.0  # gives each end its full share
        low = self.low - margin
        high = self.high + margin
        value = low * (high / low) ** place if self.log else low + (high - low) * place
        if self.is_whole:
            return int(min(max(round(value), self.low), self.high))
        unit = value if self.log else high - low
        rounded = round(value, _DIGITS - 1 - math.floor(math.log10(unit))) if unit else value
        return float(min(max(rounded, self.low), self.high))


@dataclass(frozen=True)
class Choice:
    """One of a few values. A plain list means the same, unless a condition is wanted.

    Parameters
    ----------
    when
        For a parameter, knob or edit that matters only under a condition, such as `"restarts > 0"`.

    Examples
    --------
    >>> Choice(["plain", "ring"]).at(0.9)
    'ring'
    """

    values: Sequence[Value]
    when: str | None = None

    @property
    def levels(self) -> tuple[Value, ...]:
        return tuple(self.values)

    def at(self, place: float) -> Value:
        """The value at a place from 0 to 1."""
        return self.values[min(int(place * len(self.values)), len(self.values) - 1)]


Space = Range | Choice


def read_spaces(declared: object, attribute: str) -> dict[str, Space]:
    """From what a user wrote: a tuple of two numbers, perhaps with "log", is a range, and a list is a choice."""
    advice = 'Give each name a range such as (1, 50) or (0.01, 10, "log"), or a list of values.'
    if not isinstance(declared, Mapping):
        raise InputError(f"`{attribute}` must be a dict. {advice}")
    spaces = {}
    for name, written in declared.items():
        if (space := _space(written)) is None:
            raise InputError(f"`{attribute}` gives {written!r:.60} for {name}. {advice}")
        if space.when and (strangers := names_in(space.when) - set(declared)):
            raise InputError(f"The condition of {name} names {strangers.pop()}, which is not in `{attribute}`.")
        spaces[str(name)] = space
    return spaces


def active_settings(settings: Mapping[str, Value], spaces: Mapping[str, Space]) -> dict[str, Value]:
    """Without the parameters whose conditions hold in no situation."""
    active = {name for values in possible_settings(settings) for name in _active_values(values, spaces)}
    return {name: value for name, value in settings.items() if name in active}


def default_value(space: Space) -> Value:
    """For a parameter that is declared without one: the middle of a range, or the first choice."""
    return space.at(0.5) if isinstance(space, Range) else space.values[0]


def middle_settings(spaces: Mapping[str, Space]) -> dict[str, Value]:
    return {name: space.at(0.5) for name, space in spaces.items()}


def are_numbers(values: Iterable[object]) -> bool:
    """On and off count as 1 and 0."""
    return all(isinstance(value, int | float) for value in values)


def _active_values(settings: Mapping[str, Value], spaces: Mapping[str, Space]) -> dict[str, Value]:
    conditions = {name: space.when for name, space in spaces.items() if space.when}
    active = {name: value for name, value in settings.items() if name not in conditions}
    for _ in conditions:  # one condition may name a parameter that has another
        kept = {name for name, when in conditions.items() if holds(when, active)}
        active = {name: value for name, value in settings.items() if name not in conditions or name in kept}
    return active


def _space(written: Any) -> Space | None:
    if isinstance(written, Range):
        return written
    has_two_ends = isinstance(written, tuple) and len(written) >= 2 and written[2:] in ((), ("log",))
    if has_two_ends and all(isinstance(end, Real) and not isinstance(end, bool) for end in written[:2]):
        return Range(_plain(written[0]), _plain(written[1]), log=len(written) == 3)
    when = written.when if isinstance(written, Choice) else None
    listed = written.values if isinstance(written, Choice) else written
    if isinstance(listed, str | Mapping | set) or not hasattr(listed, "__len__"):
        return None
    values = tuple(map(_plain, listed))
    return Choice(values, when) if values and all(isinstance(value, Value | None) for value in values) else None


def _plain(value: Any) -> Any:
    """A numpy scalar as Python's own."""
    return value.item() if hasattr(value, "item") else value
