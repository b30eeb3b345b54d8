"""The indicators of an instance that a table or a model uses."""

import math
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from whywins.problem.instance import ProblemInstance
from whywins.problem.spaces import Choice, Space, are_numbers
from whywins.problem.versioned import Code, Versioned


class IndicatorSource(Versioned):
    @abstractmethod
    def measure(self, instance: ProblemInstance, wanted: Collection[str] | None = None) -> dict[str, float]:
        """At least the wanted indicators that it has, or by default all."""

    def work(self, instance: ProblemInstance, wanted: Collection[str]) -> int:
        """What these cost an algorithm that consults them, in evaluations."""
        return 0


@dataclass(frozen=True)
class Features:
    sources: Sequence[IndicatorSource] = ()
    knobs: Mapping[str, Space] | None = None
    left_out: Collection[str] = ()
    only: Sequence[str] = ()  # if any, the measured indicators to keep

    @property
    def codes(self) -> list[Code]:
        return [code for source in self.sources for code in source.codes]

    def without(self, names: Collection[str]) -> "Features":
        return replace(self, left_out={*self.left_out, *names})

    def of(self, instance: ProblemInstance, wanted: Collection[str] | None = None) -> dict[str, float]:
        """Sources are asked in turn, until all that is wanted is known. As in a table, infinity counts as missing."""
        knobs = self.knobs_of(instance)
        values = knobs
        if wanted is None and self.only:
            wanted = self.only
        for source in self.sources:
            if wanted is None or any(name not in values for name in wanted):
                values = source.measure(instance, wanted) | values
        kept = {name: value for name, value in values.items() if self.keeps(name, knobs)}
        return {name: math.nan if math.isinf(value) else value for name, value in kept.items()}

    def keeps(self, name: str, knobs: Collection[str]) -> bool:
        return name not in self.left_out and (not self.only or name in self.only or name in knobs)

    def work(self, instance: ProblemInstance, wanted: Collection[str]) -> int:
        return sum(source.work(instance, wanted) for source in self.sources)

    def knobs_of(self, instance: ProblemInstance) -> dict[str, float]:
        """A number is its own indicator. A choice among words gives one of 0 or 1 for each word."""
        values: dict[str, float] = {}
        for name, space in (self.knobs or {}).items():
            if name not in instance.knobs:
                continue
            if is_categorical(space):
                values |= {level_name(name, word): float(instance.knobs[name] == word) for word in space.levels}
            else:
                values[name] = float(instance.knobs[name])
        return values


NO_FEATURES = Features()


def is_categorical(space: Space) -> bool:
    return isinstance(space, Choice) and not are_numbers(space.levels)


def level_name(knob: str, word: object) -> str:
    return f"{knob}={word}"
