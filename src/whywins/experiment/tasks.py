"""The unit of work, the seeds that runs take, and the meter that holds them to an allowance."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.problem.run import Run
from whywins.store.runs import Span

MOST_RUNS = 1_000_000
_SEED_LIMIT = 2**31  # a solver in C may read its seed as an int

# Added to the user's seed, so that each stage has seeds that no other has seen. Stored runs depend on these values.
REPLICATION_SEEDS = 2**32
ABLATION_SEEDS = 2**34
SURVEY_SEEDS = 2**35
CONFIRMATION_SEEDS = 2**36
SEPARATION_SEEDS = 2**40  # and its multiples


class Task(NamedTuple):
    algorithm: Algorithm
    instance: ProblemInstance
    seeds: Sequence[int]

    def runs(self) -> Iterator[Run]:
        return self.algorithm.runs(self.instance, self.seeds)


def seeds_for(instance: ProblemInstance, runs: int, seed: int) -> range:
    """All algorithms share an instance's seeds. Instances do not, so their luck is independent."""
    mixed = hashlib.sha256(f"{instance.seed_key or instance.key} {seed}".encode())
    first = int.from_bytes(mixed.digest()[:8]) % (_SEED_LIMIT - MOST_RUNS)
    return range(first, first + runs)


def subject_of(instance: ProblemInstance, has_user_code: bool) -> str:
    """Built-in code gives the same result however an instance is written. A user's code may not."""
    return instance.form if has_user_code else instance.key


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

    @contextmanager
    def limited_to(self, allowance: float) -> Iterator[None]:
        """For one stage of the work. Runs that were counted before it count towards this allowance too."""
        whole = self.allowance
        self.allowance = allowance
        try:
            yield
        finally:
            self.allowance = whole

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
