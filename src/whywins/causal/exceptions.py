"""The part of a rule's region in which another side wins, for instances where the forest overrules the rule."""

from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from whywins.base.rounding import significant
from whywins.causal.conditions import Condition, condition_type, narrowed, with_words
from whywins.causal.experience import Experience
from whywins.causal.rules import Rule

_MOST_CONDITIONS = 3
_QUANTILES = np.linspace(0, 1, 24)  # tried on each indicator
_PRIOR_LOSSES = 3  # so that a wide part with a few exceptions goes before a tiny pure one
_CONVINCING = 0.7  # a part with this merit needs no further condition
_ROUNDING = 1e-6


class RuleException(NamedTuple):
    """Where, within a rule's region, another side wins."""

    rule: Rule
    side: int
    conditions: tuple[Condition, ...] | None  # None if no short rule was found, and the counts are of the whole region
    wins: int
    size: int


class _Subregion(NamedTuple):
    wins: int
    size: int
    next_merits: np.ndarray  # with each further condition

    @property
    def merit(self) -> float:
        """The side's share of wins, less a margin."""
        return self.wins / (self.size + _PRIOR_LOSSES)


class ExceptionSearch:
    """Narrower regions within one rule."""

    def __init__(self, rule: Rule, experience: Experience) -> None:
        self.rule = rule
        self._experience = experience
        inside = rule.covers(experience, len(experience))
        self.outcome = experience.outcome[inside]
        values = experience.values[:, inside]
        cuts = list(map(_cuts, values))
        # A condition is a place in these arrays: each cut as an upper limit, and then as a lower one.
        self.indicators = np.repeat(np.arange(len(cuts)), [2 * len(own) for own in cuts])
        self.cuts = np.repeat([cut for own in cuts for cut in own], 2)
        is_upper = np.arange(len(self.cuts)) % 2 == 0
        self.above = np.where(is_upper, -np.inf, self.cuts)
        self.up_to = np.where(is_upper, self.cuts, np.inf)
        self.met = self._meet(values).astype(np.float32)
        self._part = cache(self._part_of)
        self._exception = cache(self._exception_of)

    def _meet(self, values: np.ndarray) -> np.ndarray:
        """From indicators by instances to conditions by instances."""
        tested = values[self.indicators]
        return (tested > self.above[:, None]) & (tested <= self.up_to[:, None])

    def _condition(self, place: int) -> Condition:
        name = self._experience.names[self.indicators[place]]
        cut = float(self.cuts[place])
        above, up_to = (cut, None) if place % 2 else (None, cut)
        return condition_type(name, self._experience[name])(name, above, up_to, takes_missing=False)

    def covering(self, values: np.ndarray, sides: np.ndarray) -> list[RuleException]:
        """For each instance, a narrower rule that covers it and names its side. Sought to fit, it has no interval.

        `values` has a row for each indicator, in the order of the experience, and a column for each instance.
        """
        usable = np.ascontiguousarray(self._meet(values).T)
        return [
            self._exception(side, self._sought(own, side)) for own, side in zip(usable, sides.tolist(), strict=True)
        ]

    def _sought(self, usable: np.ndarray, side: int) -> tuple[int, ...]:
        added: tuple[int, ...] = ()
        part = self._part(side, added)
        while len(usable) and len(added) < _MOST_CONDITIONS and part.merit < _CONVINCING:
            merits = usable * part.next_merits
            best = int(merits.argmax())
            if merits[best] <= part.merit + _ROUNDING:
                break
            added = (*added, best)
            part = self._part(side, added)
        return added

    def _part_of(self, side: int, added: tuple[int, ...]) -> _Subregion:
        inside = self.met[list(added)].prod(axis=0)
        wins = inside * (self.outcome == side)
        next_merits = (self.met @ wins) / (self.met @ inside + _PRIOR_LOSSES)
        return _Subregion(int(wins.sum()), int(inside.sum()), next_merits)

    def _exception_of(self, side: int, places: tuple[int, ...]) -> RuleException:
        wins, count, _ = self._part(side, places)
        if not places or 2 * wins <= count:
            return RuleException(self.rule, side, None, self.rule.counts[side], self.rule.count)
        conditions = reduce(narrowed, map(self._condition, places), self.rule.conditions)
        return RuleException(self.rule, side, with_words(conditions, self._experience), wins, count)


def _cuts(values: np.ndarray) -> list[float]:
    """Evenly spaced quantiles, to three digits."""
    known = np.sort(values[np.isfinite(values)])
    quantiles = known[((len(known) - 1) * _QUANTILES).astype(int)] if len(known) else known
    return sorted({significant(cut, 3) for cut in set(quantiles.tolist())})
