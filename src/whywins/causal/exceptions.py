"""The part of a rule's region in which another side wins, for instances where the forest overrules the rule."""

from dataclasses import dataclass
from functools import cache, reduce

import numpy as np

from whywins.causal.conditions import Condition, condition_type, conditions_text, narrowed, with_words
from whywins.causal.experience import Experience
from whywins.causal.rules import Rule
from whywins.causal.variables import TIE_NAME

_MOST_CONDITIONS = 3
_CUTS = 24  # tried on each indicator
_PRIOR_LOSSES = 3  # so that a wide part with a few exceptions goes before a tiny pure one
_CONVINCING = 0.7  # a part with this merit needs no further condition
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class _Part:
    merit: float  # the side's share of wins, less a margin
    next_merits: np.ndarray  # with each further condition
    sentence: str


class Exceptions:
    """Narrower regions within one rule."""

    def __init__(self, rule: Rule, experience: Experience) -> None:
        self.rule = rule
        self._experience = experience
        inside = rule.covers(experience, len(experience))
        self.outcome = experience.outcome[inside]
        self.conditions = [
            condition for name in experience.names for condition in _conditions(name, experience[name], inside)
        ]
        met = [condition.holds(experience[condition.indicator][inside]) for condition in self.conditions]
        self.met = np.reshape(met, (len(met), len(self.outcome))).astype(np.float32)
        self.above = np.array([-np.inf if part.above is None else part.above for part in self.conditions])
        self.up_to = np.array([np.inf if part.up_to is None else part.up_to for part in self.conditions])
        self.indicators = np.array([experience.names.index(part.indicator) for part in self.conditions], int)
        self._part = cache(self._part_of)

    def describe(self, values: np.ndarray, side: int) -> str:
        """A narrower rule that covers the instance and names this side. It is sought to fit, so it has no interval.

        `values` are the instance's indicators, in the order of the experience.
        """
        values = values[self.indicators]
        usable = (values > self.above) & (values <= self.up_to)
        added: tuple[int, ...] = ()
        part = self._part(side, added)
        while usable.any() and len(added) < _MOST_CONDITIONS and part.merit < _CONVINCING:
            merits = usable * part.next_merits
            if merits.max() <= part.merit + _ROUNDING:
                break
            added = (*added, int(merits.argmax()))
            part = self._part(side, added)
        return part.sentence

    def _part_of(self, side: int, added: tuple[int, ...]) -> _Part:
        inside = self.met[list(added)].prod(axis=0)
        wins = inside * (self.outcome == side)
        return _Part(
            merit=float(wins.sum() / (inside.sum() + _PRIOR_LOSSES)),
            next_merits=(self.met @ wins) / (self.met @ inside + _PRIOR_LOSSES),
            sentence=self._sentence([self.conditions[k] for k in added], side, int(wins.sum()), int(inside.sum())),
        )

    def _sentence(self, added: list[Condition], side: int, wins: int, count: int) -> str:
        winner = self.rule.sides[side]
        verb = "the two tie on" if winner == TIE_NAME else f"{winner} wins"
        if added and 2 * wins > count:
            where = conditions_text(with_words(reduce(narrowed, added, self.rule.conditions), self._experience))
            return f"Where {where}, {verb} {wins:,} of {count:,} instances, as an exception to the wider rule."
        return (
            f"Where {self.rule.where}, {verb} {self.rule.counts[side]:,} of {self.rule.count:,} instances. "
            "The forest takes this for one of them, though no short rule says why."
        )


def _conditions(name: str, values: np.ndarray, inside: np.ndarray) -> list[Condition]:
    known = values[inside & np.isfinite(values)]
    if not len(known):
        return []
    quantiles = np.quantile(known, np.linspace(0, 1, _CUTS), method="lower")
    cuts = sorted({float(f"{cut:.3g}") for cut in quantiles})
    kind = condition_type(name, values)
    conditions = []
    for cut in cuts:
        conditions.append(kind(name, above=None, up_to=cut, takes_missing=False))
        conditions.append(kind(name, above=cut, up_to=None, takes_missing=False))
    return conditions
