"""Counting the runs that an experiment needs, and holding it to an allowance."""

import math
from collections.abc import Sequence

from whywins.store.runs import Span


class OverAllowance(Exception):
    """Raised before any of the runs that would pass the allowance is made."""


class Meter:
    """A run counts once, stored already or not, so that results never depend on what a store happens to hold."""

    def __init__(self, allowance: float = math.inf, free: Sequence[Span] = ()) -> None:
        self.allowance = allowance
        self._free = {span.owner: span.seeds for span in free}
        self._counted: set[tuple[int, int, int]] = set()

    @property
    def spent(self) -> int:
        return len(self._counted)

    @property
    def left(self) -> float:
        return self.allowance - self.spent

    def charge(self, spans: Sequence[Span]) -> None:
        needed = {
            (span.version, span.subject, seed)
            for span in spans
            for seed in span.seeds
            if seed not in self._free.get(span.owner, ())
        }
        needed -= self._counted
        if len(needed) > self.left:
            raise OverAllowance
        self._counted |= needed
