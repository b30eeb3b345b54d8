"""A store together with the settings of an experiment. It runs only what the store lacks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from whywins.base.errors import InputError
from whywins.base.parallel import thread_count
from whywins.experiment.cluster import Scheduler, on_cluster
from whywins.experiment.executors import Done, Sink, on_threads
from whywins.experiment.pace import FailureWatch, Pace
from whywins.experiment.replay import Replayer
from whywins.experiment.tasks import MOST_RUNS, Meter, Task, seeds_for, subject_of
from whywins.experiment.timing import SECONDS, Timing
from whywins.problem.algorithm import Algorithm
from whywins.problem.domain import Domain
from whywins.problem.instance import ProblemInstance
from whywins.problem.run import Run
from whywins.problem.versioned import Uses, Versioned
from whywins.results.curves import WHOLE_RUNS, Horizon
from whywins.results.table import DEFAULT_WIN_RULE, WinRule
from whywins.store.instances import Bounds
from whywins.store.runs import Span
from whywins.store.schema import EVERY_SEED
from whywins.store.store import Store
from whywins.store.versions import identity_text, method_text

RUNS = 15
_MOST_SEED = 2**62  # SQLite must be able to hold it
_MANY_ALGORITHMS = 10  # are registered in one transaction, since each commit waits for the disk


class Redo(Enum):
    """Which stored runs are made again."""

    NONE = auto()
    FAILED = auto()
    WITHOUT_CURVE = auto()

    def applies(self, failed: bool, lacks_curve: bool) -> bool:
        return self is Redo.FAILED if failed else self is Redo.WITHOUT_CURVE and lacks_curve


class _Missing(NamedTuple):
    task: Task  # with the seeds that the store lacks
    span: Span


@dataclass
class RunCount:
    executed: int = 0
    reused: int = 0
    failures: list[str] = field(default_factory=list)  # of the runs just executed
    stored_failures: list[str] = field(default_factory=list)  # of those reused
    reused_by: Counter[str] = field(default_factory=Counter)  # each algorithm's name


@dataclass(frozen=True)
class Lab:
    store: Store
    domain: Domain
    runs: int = RUNS
    seed: int = 0
    jobs: int | None = None
    scheduler: "Scheduler | None" = None
    horizon: Horizon = WHOLE_RUNS
    win_rule: WinRule = DEFAULT_WIN_RULE
    timing: Timing = field(default_factory=Timing)
    meter: Meter | None = None
    # These are shared with the labs derived from this one.
    pace: Pace = field(default_factory=Pace)
    version_ids: dict[str, int] = field(default_factory=dict)
    eras: dict[str, str] = field(default_factory=dict)  # by method
    renewed: set[str] = field(default_factory=set)  # versions of users' code

    def __post_init__(self) -> None:
        thread_count(self.jobs)
        if not 1 <= self.runs <= MOST_RUNS or not 0 <= self.seed < _MOST_SEED:
            raise InputError(f"Give --runs from 1 to {MOST_RUNS:,}, and a --seed of 0 or more.")

    def with_runs(self, most: int) -> "Lab":
        return replace(self, runs=max(min(self.runs, most), 1))

    def task(self, algorithm: Algorithm, instance: ProblemInstance) -> Task:
        seeds = range(1) if algorithm.deterministic else seeds_for(instance, self.runs, self.seed)
        return Task(algorithm, instance, seeds)

    def version_id(self, subject: Versioned) -> int:
        """Settled once, so that a lab reads back the very results that it has saved."""
        identity = identity_text(subject)
        if identity not in self.version_ids:
            self._settle_eras([subject])
            era = self.eras.get(method_text(identity), "")
            version = self.version_ids[identity] = self.store.versions.register(subject, era)
            if limit := subject.imposed_limit:
                self._take_over_runs(subject, version, era, limit)
        return self.version_ids[identity]

    def _settle_eras(self, subjects: Iterable[Versioned]) -> None:
        """Stored results of a user's code are replayed once, however many settings and batches follow."""
        by_method: dict[str, list[Versioned]] = {}
        for subject in subjects:
            if subject.codes and (method := method_text(identity_text(subject))) not in self.eras:
                by_method.setdefault(method, []).append(subject)
        for method, settings in by_method.items():
            for code in settings[0].codes:
                if code.version not in self.renewed:
                    self.renewed.add(code.version)
                    code.renew()
            self.eras[method] = Replayer(self.store, self.domain, self._replayed).era(settings)

    def _take_over_runs(self, subject: Versioned, version: int, era: str, limit: float) -> None:
        for other in self.store.versions.under_other_limits(subject, era):
            with self.store.database.transaction():
                self.store.versions.extend_uses(version, other.uses or {})
                self.store.runs.copy_within(limit, other.id, version)

    def _replayed(self, task: Task) -> Run:
        return self.unstored([task])[0]

    def unstored(self, tasks: Sequence[Task]) -> list[Run]:
        """The one run of each task, made afresh and not kept."""
        runs: dict[int, Run] = {}
        self.execute(tasks, runs.update)
        return [runs[place] for place in range(len(tasks))]

    def execute(self, tasks: Sequence[Task], sink: Sink) -> None:
        """The runs go to the sink as they end, and not to the store."""
        if self.scheduler is None:
            may_be_timed = self.timing.clock == SECONDS or any(task.algorithm.codes for task in tasks)
            on_threads(tasks, self.jobs, sink, in_turns=may_be_timed)
        else:
            on_cluster(tasks, self.scheduler, sink)

    def note_request(self, algorithms: Sequence[Algorithm]) -> None:
        """These runs are a user's own, to be listed and exported. Those of an experiment are only kept."""
        self._settle_eras(algorithms)
        for algorithm in algorithms:
            version = self.version_id(algorithm)
            if algorithm.deterministic:
                self.store.versions.note_request(version, algorithm, seed=EVERY_SEED, runs=0)
            else:
                self.store.versions.note_request(version, algorithm, seed=self.seed, runs=self.runs)

    def run(
        self, algorithms: Sequence[Algorithm], instances: Sequence[ProblemInstance], redo: Redo = Redo.NONE
    ) -> RunCount:
        """A user's own request, which stops early if a solver always fails."""
        tasks = [self.task(algorithm, instance) for instance in instances for algorithm in algorithms]
        return self.complete(tasks, self.spans(tasks), redo, gives_up=redo is not Redo.FAILED)

    def count_of_runs(self, algorithms: Sequence[Algorithm], instances: int) -> int:
        return instances * sum(1 if algorithm.deterministic else self.runs for algorithm in algorithms)

    def spans(self, tasks: Sequence[Task]) -> list[Span]:
        """Where each task's runs are in the store."""
        algorithms = {id(task.algorithm): task.algorithm for task in tasks}
        self._settle_eras(algorithms.values())
        with self.store.database.transaction() if len(algorithms) > _MANY_ALGORITHMS else nullcontext():
            versions = {number: self.version_id(algorithm) for number, algorithm in algorithms.items()}
        has_code = {number: bool(algorithm.codes) for number, algorithm in algorithms.items()}
        keys = [subject_of(task.instance, has_code[id(task.algorithm)]) for task in tasks]
        subjects = self.store.instances.subject_ids(keys)
        return [
            Span(versions[id(task.algorithm)], subjects[key], task.seeds[0], task.seeds[-1] + 1)
            for task, key in zip(tasks, keys, strict=True)
        ]

    def complete(self, tasks: Sequence[Task], spans: Sequence[Span], redo: Redo, gives_up: bool = False) -> RunCount:
        if self.meter:
            self.meter.charge(spans)
        count = RunCount()
        missing = self._missing(tasks, spans, redo, count)
        to_run = [gap.task for gap in missing]
        total = sum(len(task.seeds) for task in to_run)
        count.reused = sum(len(task.seeds) for task in tasks) - total
        saved_uses: dict[int, Uses] = {}
        untried = {task.algorithm.name for task in to_run} - set(count.reused_by)
        watch = FailureWatch(to_run, untried if gives_up else set())
        with self.pace.batch(total, self._longest(to_run)) as advance:

            def sink(done: Done) -> None:
                self._save(missing, done, saved_uses)
                for place, run in done:
                    watch.note(to_run[place].algorithm.name, run)
                    if run.failure:
                        count.failures.append(_failure_text(to_run[place], run.seed, run.failure))
                count.executed += len(done)
                advance(len(done))
                watch.check()

            self.execute(to_run, sink)
        return count

    def _longest(self, tasks: Sequence[Task]) -> float | None:
        """The wall time that a run adds if it reaches its limit. None without limits, or on a cluster."""
        algorithms = {id(task.algorithm): task.algorithm for task in tasks}
        limit = max((algorithm.time_limit or 0.0 for algorithm in algorithms.values()), default=0.0)
        return limit / thread_count(self.jobs) if limit and self.scheduler is None else None

    def _missing(self, tasks: Sequence[Task], spans: Sequence[Span], redo: Redo, count: RunCount) -> list[_Missing]:
        """Also notes in `count` the stored runs and failures that stay."""
        held: dict[tuple[int, int], set[int]] = {span.owner: set() for span in spans}
        for rows in self.store.runs.select(spans, ["seed", "failure", "curve IS NULL"]):
            for place, seed, failure, lacks_curve in rows:
                if redo.applies(bool(failure), lacks_curve):
                    continue
                held[spans[place].owner].add(seed)
                count.reused_by[tasks[place].algorithm.name] += 1
                if failure:
                    count.stored_failures.append(_failure_text(tasks[place], seed, failure))
        missing = []
        for task, span in zip(tasks, spans, strict=True):
            known = held[span.owner]
            if seeds := [seed for seed in task.seeds if seed not in known]:
                known.update(seeds)
                missing.append(_Missing(task._replace(seeds=seeds), span))
        return missing

    def _save(self, missing: Sequence[_Missing], done: Done, saved_uses: dict[int, Uses]) -> None:
        """Runs are saved in one step with what they used, so that none is ever held without it."""
        if not done:
            return
        algorithms = {missing[place].span.version: missing[place].task.algorithm for place, _ in done}
        uses = {version: algorithm.uses for version, algorithm in algorithms.items() if algorithm.codes}
        with self.store.database.transaction():
            for version, used in uses.items():
                if saved_uses.get(version) != used:
                    self.store.versions.extend_uses(version, used)
            self.store.runs.save([(missing[place].span, run) for place, run in done])
            if self.domain.provable:
                found = {(missing[place].task.instance.key, Bounds(best=run.value)) for place, run in done}
                self.store.bounds.tighten(found)
        saved_uses.update(uses)


def _failure_text(task: Task, seed: int, failure: str) -> str:
    return f"{task.algorithm.name} on {task.instance.title}, seed {seed}: {failure}"
