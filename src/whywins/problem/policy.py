"""A parameter's value as a function of the situation in a run: `4 if ones <= 11 else 2 if ones <= 24 else 1`."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from itertools import product
from typing import Any, Self

import numpy as np

from whywins.base.errors import InputError

Situation = Mapping[str, Any]
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = r"[^\W\d]\w*"
_BETWEEN = re.compile(rf"(?:(?P<above>{_NUMBER})\s*<\s*)?(?P<name>{_NAME})\s*(?:<=|≤)\s*(?P<up_to>{_NUMBER})")
_ABOVE = re.compile(rf"(?P<name>{_NAME})\s*>\s*(?P<above>{_NUMBER})")
_WORD = re.compile(rf"(?P<name>{_NAME})\s*(?P<sign>[=!])=\s*['\"]?(?P<word>[\w.+-]+)['\"]?")


@dataclass(frozen=True)
class Bound:
    """One condition on a situation. That on a word has an indicator such as `phase=late`, which is 1 or 0."""

    indicator: str
    above: float | None = None
    up_to: float | None = None

    @property
    def limits(self) -> tuple[float, float]:
        return -math.inf if self.above is None else self.above, math.inf if self.up_to is None else self.up_to

    @property
    def variable(self) -> str:
        return self.indicator.partition("=")[0]

    @property
    def word(self) -> str:
        """Empty for a bound on a number."""
        return self.indicator.partition("=")[2]

    def holds(self, values: np.ndarray) -> np.ndarray:
        low, high = self.limits
        return (values > low) & (values <= high)

    def __str__(self) -> str:
        if self.word:
            return f"{self.variable} {'!=' if self.above is None else '=='} {self.word}"
        if self.up_to is None:
            return f"{self.indicator} > {_numeral(self.above)}"
        at_most = f"{self.indicator} <= {_numeral(self.up_to)}"
        return at_most if self.above is None else f"{_numeral(self.above)} < {at_most}"


Box = tuple[Bound, ...]  # the situations in which all of them hold


@dataclass(frozen=True)
class Case:
    box: Box
    value: Any


class Policy(str):
    """A parameter's value by the situation in a run. The first case that holds gives it.

    It is its own text, and so is named and saved as any value is.

    Attributes
    ----------
    cases
        Each has a `box` of bounds on the situation, and a `value`.
    otherwise
        The value where no case holds, and the one that the solver is called with.

    Examples
    --------
    >>> Policy.parse("4 if ones <= 11 else 2 if ones <= 24 else 1", int).chooser()({"ones": 20})
    2
    """

    cases: tuple[Case, ...]
    otherwise: Any

    def __new__(cls, cases: Sequence[Case], otherwise: Any) -> Self:
        """A case without bounds always holds, though the solver is still called with `otherwise`."""
        clauses = [f"{value_text(case.value)} if {box_text(case.box)}" for case in cases]
        policy = super().__new__(cls, " else ".join([*clauses, value_text(otherwise)]))
        policy.cases = tuple(cases)
        policy.otherwise = otherwise
        return policy

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.cases, self.otherwise

    @classmethod
    def parse(cls, text: str, read_value: Callable[[str], Any]) -> Self:
        *clauses, otherwise = re.split(r"\s+else\s+", text.strip())
        cases = []
        for clause in clauses:
            value, _, conditions = " ".join(clause.split()).partition(" if ")
            box = () if conditions == "asked" else tuple(map(_bound, conditions.split(" and ")))
            cases.append(Case(box, read_value(value)))
        return cls(cases, read_value(otherwise))

    def chooser(self) -> Callable[[Situation], Any]:
        """It raises KeyError for a situation that lacks a variable."""
        cases = [([(bound.indicator, *bound.limits) for bound in case.box], case.value) for case in self.cases]
        bounds = [bound for case in self.cases for bound in case.box]
        otherwise = self.otherwise

        def from_numbers(situation: Situation) -> Any:
            try:
                for box, value in cases:
                    for indicator, low, high in box:
                        if not low < situation[indicator] <= high:
                            break
                    else:
                        return value
            except TypeError:  # such as None, where a variable does not apply
                return from_anything(situation)
            return otherwise

        def from_anything(situation: Situation) -> Any:
            return from_numbers({bound.indicator: indicator_value(bound.indicator, situation) for bound in bounds})

        return from_anything if any(bound.word for bound in bounds) else from_numbers


def indicator_value(indicator: str, situation: Situation) -> float:
    """NaN, which meets no bound, for anything that is no number."""
    variable, is_word, word = indicator.partition("=")
    value = situation[variable]
    if is_word:
        return float(situation_word(value) == word)
    try:
        return math.nan if isinstance(value, str) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def situation_word(value: object) -> str | None:
    """What a condition calls a text, a member of an enumeration, or None. A number has no word."""
    if isinstance(value, Enum):
        value = value.value if isinstance(value, str | int) else value.name
    if value is None:
        return "None"
    return _as_word(value) if isinstance(value, str) else None


@lru_cache
def _as_word(text: str) -> str:
    return re.sub(r"[^\w.+-]", "_", text) or "_"


def looks_like_policy(value: object) -> bool:
    return isinstance(value, str) and re.search(r"\sif\s.+\selse\s", value) is not None


def box_text(box: Sequence[Bound]) -> str:
    return " and ".join(map(str, box)) or "asked"


def value_text(value: object) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


def usual_value(value: Any) -> Any:
    return value.otherwise if isinstance(value, Policy) else value


def possible_values(value: Any) -> list[Any]:
    return [value.otherwise, *(case.value for case in value.cases)] if isinstance(value, Policy) else [value]


def possible_settings(settings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Every combination of values that the policies among them could give."""
    for values in product(*(dict.fromkeys(possible_values(value)) for value in settings.values())):
        yield dict(zip(settings, values, strict=True))


def _bound(text: str) -> Bound:
    if found := _WORD.fullmatch(text):
        indicator = f"{found['name']}={found['word']}"
        return Bound(indicator, above=0.0) if found["sign"] == "=" else Bound(indicator, up_to=0.0)
    if not (found := _BETWEEN.fullmatch(text) or _ABOVE.fullmatch(text)):
        raise InputError(
            f"The condition {text!r} cannot be read. Write it as in left > 7, left <= 21, 7 < left <= 21, "
            "phase == late or phase != late."
        )
    limits = {side: float(limit) for side, limit in found.groupdict().items() if side != "name" and limit}
    return Bound(found["name"], **limits)


def _numeral(number: float | None) -> str:
    return repr(number).removesuffix(".0")
