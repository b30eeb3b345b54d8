"""The unit of work, and the seeds that runs take."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.problem.run import Run

MOST_RUNS = 1_000_000
_SEED_LIMIT = 2**31  # a solver in C may read its seed as an int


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
