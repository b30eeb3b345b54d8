"""The answers to a solver's `report.setting`, and a sample of the situations in which it asked."""

import math
import random
from collections.abc import Callable, Mapping
from typing import Any

from whywins.base.errors import InputError, listing, unknown
from whywins.problem.policy import Policy, Situation, indicator_value, situation_word
from whywins.problem.run import MOST_SAMPLED, Decisions
from whywins.problem.spaces import Value

Answerer = Callable[[Situation], Value]


class Switchboard(dict[str, Answerer]):
    """The function that answers for each parameter. It is made at the first call, so the keys are those asked for."""

    def __init__(self, settings: Mapping[str, Value], sampling_seed: int | None = None) -> None:
        self.settings = settings
        self._policies = {name: value for name, value in settings.items() if isinstance(value, Policy)}
        self._sampling_seed = sampling_seed
        self._reservoirs: dict[str, _Reservoir] = {}

    def __missing__(self, name: str) -> Answerer:
        if name not in self.settings:
            raise unknown("parameter for report.setting named", name, self.settings)
        value = self.settings[name]
        chooser = value.chooser() if isinstance(value, Policy) else lambda _: value
        if self._sampling_seed is not None:
            chooser = self._reservoirs[name] = _Reservoir(chooser, random.Random(self._sampling_seed))
        self[name] = chooser
        return chooser

    @property
    def unasked(self) -> list[str]:
        """The parameters whose policies have had no say."""
        return [name for name in self._policies if name not in self]

    def table(self) -> str:
        """For a program: a line for each case, with its parameter, its value, and then each bound's three parts."""
        lines = []
        for name, policy in self._policies.items():
            for case in policy.cases:
                bounds = [part for bound in case.box for part in (bound.indicator, *bound.limits)]
                lines.append("\t".join(map(str, [name, case.value, *bounds])) + "\n")
        return "".join(lines)

    def decisions(self) -> dict[str, Decisions]:
        return {name: Decisions(reservoir.calls, reservoir.kept) for name, reservoir in self._reservoirs.items()}


def lacking(name: str, variable: str, situation: Situation) -> InputError:
    return InputError(
        f"the rule for {name} reads {variable}, but report.setting was given {listing(situation) or 'nothing'}. "
        "Give every variable at every call, as None where it does not apply"
    )


class _Reservoir:
    """A uniform sample of the situations, by Vitter's algorithm R. Its random numbers are not the solver's."""

    def __init__(self, chooser: Answerer, rng: random.Random) -> None:
        self.calls = 0
        self.kept: list[dict[str, Any]] = []
        self._chooser = chooser
        self._random = rng.random

    def __call__(self, situation: Situation) -> Value:
        self.calls += 1
        if self.calls <= MOST_SAMPLED:
            self.kept.append(_copied(situation))
        elif (place := math.floor(self._random() * self.calls)) < MOST_SAMPLED:
            self.kept[place] = _copied(situation)
        return self._chooser(situation)


def _copied(situation: Situation) -> dict[str, Any]:
    """As words and floats."""
    named = [name for name in situation if name.isidentifier()]
    return {name: situation_word(situation[name]) or indicator_value(name, situation) for name in named}
