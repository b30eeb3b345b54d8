"""The conditions of rules, and their wording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whywins.causal.variables import NamedColumns, choice_text, exact_text, names_a_choice, words_of_knob
from whywins.problem.policy import Bound


@dataclass(frozen=True)
class Condition(Bound):
    """A bound on an indicator of instances, which some of them may lack."""

    takes_missing: bool = False
    saw_missing: bool = False  # whether training instances lacked the indicator

    @staticmethod
    def class_for(saved: dict[str, Any]) -> type["Condition"]:
        return ChoiceCondition if "is_choice" in saved else Condition

    def holds(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), self.takes_missing, super().holds(values))

    def __str__(self) -> str:
        if self.above is None and self.up_to is None:
            return f"{self.indicator} is known"
        if self.above is not None and self.up_to is not None and self.above >= self.up_to:
            return f"{self.indicator} is missing"
        text = self._range_text()
        return f"{text} (or is missing)" if self.takes_missing and self.saw_missing else text

    def _range_text(self) -> str:
        if self.up_to is None:
            return f"{self.indicator} > {exact_text(self.above or 0)}"
        at_most = f"{self.indicator} ≤ {exact_text(self.up_to)}"
        return at_most if self.above is None else f"{exact_text(self.above)} < {at_most}"


@dataclass(frozen=True)
class ChoiceCondition(Condition):
    """On an indicator such as `layout=ring`, which is 1 for that word and otherwise 0."""

    is_choice: bool = True  # marks it in JSON
    words: tuple[str, ...] = ()  # all those of its knob, where each instance is known to have just one

    def takes(self, word: str) -> bool:
        return bool(self.holds(np.array(float(word == self.word))))

    def _range_text(self) -> str:
        takes_others, takes_word = self.holds(np.array([0.0, 1.0]))
        if takes_others == takes_word:
            return super()._range_text()
        return f"{self.variable} = {self.word}" if takes_word else f"{self.variable} is not {self.word}"


def condition_type(name: str, values: np.ndarray) -> type[Condition]:
    """The names of counts may have an equals sign too, so the values must agree."""
    is_choice = names_a_choice(name) and np.isin(values[np.isfinite(values)], (0, 1)).all()
    return ChoiceCondition if is_choice else Condition


def with_words(conditions: Sequence[Condition], indicators: NamedColumns) -> tuple[Condition, ...]:
    """Each condition on a choice learns the other words of its knob, which serve only to word it."""
    return tuple(
        replace(condition, words=words_of_knob(condition.variable, indicators))
        if isinstance(condition, ChoiceCondition) and condition.indicator in indicators.names
        else condition
        for condition in conditions
    )


def conditions_text(conditions: Sequence[Condition]) -> str:
    """All that is said of one knob's words is said at once."""
    texts = []
    for condition in conditions:
        text = _knob_text(condition, conditions) if isinstance(condition, ChoiceCondition) else None
        texts.append(text or str(condition))
    return " and ".join(dict.fromkeys(texts))


def _knob_text(condition: ChoiceCondition, conditions: Sequence[Condition]) -> str | None:
    knob = condition.variable
    together = [other for other in conditions if isinstance(other, ChoiceCondition) and other.variable == knob]
    words = condition.words
    if not words or any(other.words != words for other in together):
        return None
    taken = [word for word in words if all(other.takes(word) for other in together)]
    takes_missing = all(other.takes_missing for other in together)
    if not taken:
        return f"{knob} is missing" if takes_missing else None
    if len(taken) == len(words):
        return None if takes_missing else f"{knob} is known"
    text = choice_text(knob, words, taken)
    return f"{text} (or is missing)" if takes_missing and any(other.saw_missing for other in together) else text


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
