"""A store together with the settings of an experiment. It runs only what the store lacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from whywins.base.errors import InputError
from whywins.base.parallel import progress, thread_count
from whywins.binpacking.instance import Instance
from whywins.experiment.executors import Done, on_cluster, on_threads
from whywins.experiment.tasks import MOST_RUNS, Task, seeds_for
from whywins.problem.algorithm import Algorithm
from whywins.store.runs import Record
from whywins.store.store import Store

RUNS = 15


class RunCount(NamedTuple):
    executed: int
    reused: int
    failures: list[str]  # of the runs just executed


@dataclass(frozen=True)
class Lab:
    store: Store
    runs: int = RUNS
    seed: int = 0
    jobs: int | None = None
    scheduler: Any = None

    def __post_init__(self) -> None:
        thread_count(self.jobs)
        if not 1 <= self.runs <= MOST_RUNS or self.seed < 0:
            raise InputError(f"Give --runs from 1 to {MOST_RUNS:,}, and a --seed of 0 or more.")

    def task(self, algorithm: Algorithm, instance: Instance) -> Task:
        return Task(algorithm, instance, seeds_for(algorithm, instance, self.runs, self.seed))

    def run(
        self, algorithms: Sequence[Algorithm], instances: Sequence[Instance], retry_failed: bool = False
    ) -> RunCount:
        tasks = [self.task(algorithm, instance) for instance in instances for algorithm in algorithms]
        return self._complete(tasks, self._ids(tasks, named=True), retry_failed)

    def trials(self, tasks: Sequence[Task]) -> list[list[Record]]:
        """The records of variants that an experiment tries. They are kept, but not listed."""
        ids = self._ids(tasks, named=False)
        self._complete(tasks, ids, False)
        with self.store.database.reading():
            return [
                [self.store.runs.record(*pair, seed) for seed in task.seeds]
                for task, pair in zip(tasks, ids, strict=True)
            ]

    def _ids(self, tasks: Sequence[Task], named: bool) -> list[tuple[int, int]]:
        algorithms = {id(task.algorithm): task.algorithm for task in tasks}
        instances = list({task.instance.key: task.instance for task in tasks}.values())
        if len(self.store.instances.ids(instances)) < len(instances):
            self.store.instances.add(instances)
        instance_ids = self.store.instances.ids(instances)
        algorithm_ids = self.store.runs.algorithm_ids(
            [(a.identity, a.name if named else "") for a in algorithms.values()]
        )
        by_object = dict(zip(algorithms, algorithm_ids, strict=True))
        return [(by_object[id(task.algorithm)], instance_ids[task.instance.key]) for task in tasks]

    def _complete(self, tasks: Sequence[Task], ids: list[tuple[int, int]], retry_failed: bool) -> RunCount:
        missing, owners, planned = [], [], dict[tuple[int, int], set[int]]()
        with self.store.database.reading():
            for task, pair in zip(tasks, ids, strict=True):
                done = self.store.runs.seeds_done(*pair, not retry_failed) | planned.get(pair, set())
                if seeds := [seed for seed in task.seeds if seed not in done]:
                    planned.setdefault(pair, set()).update(seeds)
                    missing.append(task._replace(seeds=seeds))
                    owners.append(pair)
        total, executed, failures = sum(len(task.seeds) for task in missing), 0, list[str]()
        with progress("Running", total) as show:

            def sink(done: Done) -> None:
                nonlocal executed
                if done:
                    self.store.runs.save([(*owners[place], record) for place, record in done])
                for (algorithm, instance, _), record in ((missing[place], r) for place, r in done if r.failure):
                    failures.append(f"{algorithm.name} on {instance.name}, seed {record.seed}: {record.failure}")
                executed += len(done)
                show(executed)

            if self.scheduler is None:
                on_threads(missing, self.jobs, sink)
            else:
                on_cluster(missing, self.scheduler, sink)
        return RunCount(total, sum(len(task.seeds) for task in tasks) - total, failures)
