"""The unit of work, and the seeds that runs take."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whywins.binpacking.instance import Instance
from whywins.problem.algorithm import Algorithm, RunFailed, run_once
from whywins.store.runs import Record

MOST_RUNS = 1_000_000


class Task(NamedTuple):
    algorithm: Algorithm
    instance: Instance
    seeds: Sequence[int]

    def records(self) -> Iterator[Record]:
        for seed in self.seeds:
            try:
                solution = run_once(self.algorithm, self.instance, seed)
            except RunFailed as failure:
                yield Record(seed, failure=str(failure))
            else:
                facts = solution.bins, solution.evaluations, solution.fitness, solution.seconds
                yield Record(seed, *facts, behaviour=solution.behaviour)


def seeds_for(algorithm: Algorithm, instance: Instance, runs: int, seed: int) -> range:
    """All algorithms share an instance's seeds. Instances do not, so their luck is independent."""
    if algorithm.deterministic:
        return range(1)
    first = int.from_bytes(hashlib.sha256(f"{instance.key} {seed}".encode()).digest()[:8]) % (2**31 - MOST_RUNS)
    return range(first, first + runs)
