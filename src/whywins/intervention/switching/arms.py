"""The runs of an experiment on one switch: two ends that differ in one parameter, and mixtures of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from whywins.experiment.lab import Lab
from whywins.experiment.measuring import surveyed_decisions
from whywins.experiment.tables import task_table
from whywins.experiment.tasks import Task, seeds_for
from whywins.intervention.hybrids import fails_more
from whywins.intervention.switching.situations import Situations
from whywins.intervention.tuning.benchmark import Benchmark
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.problem.policy import Box, Case, Policy
from whywins.problem.run import OVERRAN
from whywins.results.gaps import losses_on
from whywins.results.pairs import Scale

SURVEYED = 20  # runs of each algorithm whose situations are sampled
_ALPHA_OF_FAILURES = 0.002  # it is tested after every round


class MixturesFail(Exception):
    """With the first of their failures."""


@dataclass(frozen=True)
class Ends:
    parameter: str
    without: Algorithm  # it has the loser's value
    having: Algorithm  # and this the winner's

    def given(self, boxes: Sequence[Box]) -> Algorithm:
        """The winner's value only there."""
        return self._mixture(self.without, self.having, boxes)

    def withheld(self, boxes: Sequence[Box]) -> Algorithm:
        """The winner's value except there."""
        return self._mixture(self.having, self.without, boxes)

    def _mixture(self, usual: Algorithm, other: Algorithm, boxes: Sequence[Box]) -> Algorithm:
        if not boxes:
            return usual
        cases = [Case(box, other.parameters[self.parameter]) for box in boxes]
        return usual.configured(**{self.parameter: Policy(cases, usual.parameters[self.parameter])})


@dataclass(frozen=True, eq=False)
class ArmRunner:
    """Instances to run on. A slot of a benchmark is one seed of one of them, and the first seeds are the lab's own."""

    lab: Lab
    scale: Scale
    instances: Sequence[ProblemInstance]
    repeats: int
    # By algorithm, why each of its runs failed, or None. A timeout is a result where time is the measure.
    failures: dict[str, dict[tuple[str, int], str | None]] = field(default_factory=dict)

    def losses(self, algorithms: Sequence[Algorithm], benchmark: Benchmark) -> np.ndarray:
        """A row for each slot and a column for each algorithm, weighted so that means are over the instances."""
        slots = []
        for row, repeat in zip(benchmark.rows.tolist(), (benchmark.slots % self.repeats).tolist(), strict=True):
            instance = self.instances[row]
            seeds = range(1) if algorithms[0].deterministic else seeds_for(instance, repeat + 1, self.lab.seed)
            slots.append((instance, seeds[-1:]))
        distinct = {algorithm.name: algorithm for algorithm in algorithms}
        columns = {name: [Task(algorithm, *slot) for slot in slots] for name, algorithm in distinct.items()}
        table = task_table(self.lab, columns)
        for run in table.runs.itertuples():
            is_fault = isinstance(run.failure, str) and not (
                table.measure.is_runtime and run.failure.startswith(OVERRAN)
            )
            self.failures.setdefault(run.algorithm, {})[run.instance, run.seed] = run.failure if is_fault else None
        losses = losses_on(self.scale, table)
        places = [list(distinct).index(algorithm.name) for algorithm in algorithms]
        return losses[:, places] * benchmark.weights[:, None]

    def situations(self, algorithms: Sequence[Algorithm], parameter: str, benchmark: Benchmark) -> Situations:
        """Those in which these algorithms ask for the parameter, on the first slots."""
        part = benchmark.first(SURVEYED)
        instances = [self.instances[row] for row in part.rows.tolist()]
        surveyed = [own for algorithm in algorithms for own in surveyed_decisions(self.lab, algorithm, instances)]
        return Situations.of([own.get(parameter) for own in surveyed], np.tile(part.weights, len(algorithms)))

    def require_sound(self, ends: Ends) -> None:
        names = (ends.without.name, ends.having.name)
        mixed = [run for name, runs in self.failures.items() if name not in names for run in runs.values()]
        of_ends = [list(map(bool, self.failures[name].values())) for name in names]
        if fails_more(list(map(bool, mixed)), of_ends, _ALPHA_OF_FAILURES):
            raise MixturesFail(next(filter(None, mixed)))
