"""The part of a rule's region in which a side wins, where the rule does not clearly name the forest's winner."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from whywins.base.kernel import kernel
from whywins.base.rounding import significant
from whywins.causal.conditions import Condition, condition_type, narrowed, with_words
from whywins.causal.experience import Experience
from whywins.causal.rules import Rule

_MOST_CONDITIONS = 3
_QUANTILES = np.linspace(0, 1, 24)  # tried on each indicator
_PRIOR_LOSSES = 3  # so that a wide part with a few exceptions goes before a tiny pure one
_CONVINCING = 0.7  # a part with this merit needs no further condition
_ROUNDING = 1e-6
_NONE = -1


@dataclass(frozen=True)
class RuleException:
    """Where, within a rule's region, a side wins."""

    rule: Rule
    side: int
    conditions: tuple[Condition, ...] | None  # None if no short rule was found, and the counts are of the whole region
    wins: int
    size: int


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
        usable = self._meet(values)
        found = np.empty(len(sides), object)
        for side in np.unique(sides).tolist():
            for rows, exception in self._narrowed(usable, np.flatnonzero(sides == side), side, ()):
                found[rows] = exception
        return found.tolist()

    def _narrowed(
        self, usable: np.ndarray, rows: np.ndarray, side: int, added: tuple[int, ...]
    ) -> Iterator[tuple[np.ndarray, RuleException]]:
        """Each instance adds the best condition that it meets, and those that add the same one go on together."""
        inside = self.met[list(added)].prod(axis=0)
        won = inside * (self.outcome == side)
        wins = int(won.sum())
        count = int(inside.sum())
        merit = wins / (count + _PRIOR_LOSSES)
        if len(added) < _MOST_CONDITIONS and merit < _CONVINCING:
            merits = (self.met @ won) / (self.met @ inside + _PRIOR_LOSSES)
            better = np.flatnonzero(merits > merit + _ROUNDING)
            ranking = better[np.argsort(-merits[better], kind="stable")]
            best = _first_met(usable, rows, ranking)
            for place in sorted(set(best.tolist()) - {_NONE}):
                yield from self._narrowed(usable, rows[best == place], side, (*added, place))
            rows = rows[best == _NONE]
        if len(rows):
            yield rows, self._exception(side, added, wins, count)

    def _exception(self, side: int, places: tuple[int, ...], wins: int, count: int) -> RuleException:
        if not places or 2 * wins <= count:
            return RuleException(self.rule, side, None, self.rule.counts[side], self.rule.count)
        conditions = reduce(narrowed, map(self._condition, places), self.rule.conditions)
        return RuleException(self.rule, side, with_words(conditions, self._experience), wins, count)


@kernel
def _first_met(met: np.ndarray, instances: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    first = np.full(len(instances), _NONE)
    for place, instance in enumerate(instances):
        for condition in conditions:
            if met[condition, instance]:
                first[place] = condition
                break
    return first


def _cuts(values: np.ndarray) -> list[float]:
    """Evenly spaced quantiles, to three digits."""
    known = np.sort(values[np.isfinite(values)])
    quantiles = known[((len(known) - 1) * _QUANTILES).astype(int)] if len(known) else known
    return sorted({significant(cut, 3) for cut in set(quantiles.tolist())})
