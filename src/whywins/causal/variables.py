"""Indicators as a model knows them: their names and tiers, the words of a knob, and the cuts that make levels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np

KNOB = "knob"
INSTANCE = "instance"
BEHAVIOUR = "behaviour"
OUTCOME = "outcome"
TIERS = (KNOB, INSTANCE, BEHAVIOUR, OUTCOME)
BUDGET_NAME = "budget"
RULES = "rules"  # this and the next are the two predictors
FOREST = "forest"
OUTCOME_NAME = "dominance"
TIE_NAME = "tie"
SIDES = 3  # the first algorithm, the second, and a tie
UNKNOWN = 255  # the level of opening behaviour on an instance whose runs were already decided
_LEAST_WITH_COMMAS = 10_000
OTHER_WORD = ""  # among a knob's words, it stands for those without an indicator


def behaviour_name(indicator: str, algorithm: str) -> str:
    return f"{indicator}[{algorithm}]"


def behaviour_parts(name: str, algorithms: tuple[str, ...]) -> tuple[str, str]:
    """The indicator and the algorithm that `behaviour_name` joined."""
    algorithm = next(algorithm for algorithm in algorithms if name.endswith(f"[{algorithm}]"))
    return name[: -len(algorithm) - 2], algorithm


@dataclass(frozen=True)
class Variable:
    name: str
    tier: str
    cuts: tuple[float, ...] = ()
    missing_level: int = 0  # one past the last range, if missing values are a level of their own
    states: tuple[str, ...] = ()  # of the outcome, which has no cuts
    twins: tuple[str, ...] = ()  # indicators that the data cannot tell apart from this one

    @property
    def labels(self) -> tuple[str, ...]:
        if self.states:
            return self.states
        ranges = [span_text(low, high) for low, high in pairwise((None, *self.cuts, None))]
        return (*ranges, "missing") if self.missing_level == len(ranges) else tuple(ranges)

    def levels(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), self.missing_level, np.searchsorted(self.cuts, values)).astype(np.uint8)


def exact_text(value: float) -> str:
    """For a number that is already as round as it may be, such as a cut."""
    return f"{value:,.12g}" if abs(value) >= _LEAST_WITH_COMMAS else f"{value:.12g}"


def span_text(low: float | None, high: float | None) -> str:
    if low is None:
        return "any value" if high is None else f"≤ {exact_text(high)}"
    return f"> {exact_text(low)}" if high is None else f"{exact_text(low)} to {exact_text(high)}"


class NamedColumns(Protocol):
    @property
    def names(self) -> Sequence[str]: ...

    def __getitem__(self, name: str, /) -> np.ndarray: ...


def names_a_choice(name: str) -> bool:
    """An equals sign also stands within brackets, as in `pn[ta-multi:cooling=0.9]`."""
    knob, _, word = name.partition("=")
    is_in_brackets = knob.count("[") > knob.count("]") or knob.count("(") > knob.count(")")
    return bool(knob and word) and not is_in_brackets


def knob_of(name: str) -> str:
    return name.partition("=")[0]


def folded_knob(name: str) -> str:
    """`kind` for `Kind=word`, and empty for a name that is no choice."""
    return knob_of(name).casefold() if names_a_choice(name) else ""


def word_of(name: str) -> str:
    return name.partition("=")[2]


def words_of_knob(knob: str, indicators: NamedColumns) -> tuple[str, ...]:
    return exclusive_words({name: indicators[name] for name in indicators.names if name.startswith(f"{knob}=")})


def exclusive_words(columns: Mapping[str, np.ndarray]) -> tuple[str, ...]:
    """The words of which each instance has exactly one. There are none if an instance may have several."""
    values = np.array(list(columns.values()))
    known = values[:, ~np.isnan(values).all(axis=0)]
    if not np.isin(known, (0, 1)).all() or (known.sum(axis=0) > 1).any():
        return ()
    words = tuple(map(word_of, columns))
    return words if known.any(axis=0).all() else (*words, OTHER_WORD)


def choice_text(knob: str, words: Sequence[str], taken: Collection[str]) -> str:
    """The shorter of the two ways to say that a knob's word is among `taken`."""
    inside = [word for word in words if word in taken]
    outside = [word for word in words if word not in taken]
    if OTHER_WORD in outside or (OTHER_WORD not in inside and len(inside) <= len(outside)):
        return f"{knob} = {' or '.join(inside)}"
    return f"{knob} is not {outside[0]}" if len(outside) == 1 else f"{knob} is neither {' nor '.join(outside)}"
