"""The runs of a search. They keep to an allowance, and go to a journal instead of the store's table of runs.

A search is a function of its seed and its runs' outcomes. So one that was killed resumes by starting again, and
finds in the journal every outcome up to where it stopped.
"""

import hashlib
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from whywins.experiment.executors import Done
from whywins.experiment.lab import Lab, Redo
from whywins.experiment.tasks import MOST_RUNS, SEPARATION_SEEDS, Task, seeds_for, subject_of
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.problem.run import Run
from whywins.separation.gaps import CostScale, InstanceRuns, difference
from whywins.store.runs import FACTS, Outcome

_SAVE_SECONDS = 1.0  # each save waits for the disk
_KEY_BYTES = 8


class RunRequest(NamedTuple):
    sample: InstanceRuns
    runs: int  # that it is to have in all
    algorithms: Collection[int] | None = None  # by default, all


class Evaluator:
    """A run counts once, in the journal already or not, so that results never depend on what a store holds."""

    def __init__(self, lab: Lab, algorithms: Sequence[Algorithm], search: str, allowance: int) -> None:
        self.lab = lab
        self.algorithms = algorithms
        self.measure = CostScale.of(lab)
        self.is_noisy = self.measure.is_clocked  # or, from when it is seen, whether a result depends on the seed
        self.allowance = allowance
        self.spent = 0
        self.executed = 0
        self.failures: list[str] = []
        self._repeats = [self.measure.is_clocked or not algorithm.deterministic for algorithm in algorithms]
        self._has_code = [bool(algorithm.codes) for algorithm in algorithms]
        self._versions = [lab.version_id(algorithm) for algorithm in algorithms]
        self._search = search
        self._stages = 0
        self._known = lab.store.journals.read(search)
        self._used: set[str] = set()
        self._unsaved: dict[str, Outcome] = {}
        self._saved_at = time.monotonic()
        self._progress = ExitStack()
        self._advance: Callable[[int], None] | None = None

    @property
    def may_be_noisy(self) -> bool:
        return any(self._repeats)

    def price(self, runs: int) -> int:
        """Of a new sample with so many runs of each algorithm."""
        return sum(runs if repeats else 1 for repeats in self._repeats)

    def affordable(self, runs: int) -> int:
        """The most runs of each algorithm that a new sample can have for so many in all."""
        return (runs - self._repeats.count(False)) // max(sum(self._repeats), 1)

    def identity(self, instance: ProblemInstance) -> str:
        return subject_of(instance, any(self._has_code))

    def sample(self, instance: ProblemInstance, stage: int = 0) -> InstanceRuns:
        seeds = seeds_for(instance, MOST_RUNS, self.lab.seed + (stage + 1) * SEPARATION_SEEDS)
        return InstanceRuns(instance, seeds, [[] for _ in self.algorithms])

    def fresh(self, samples: Sequence[InstanceRuns]) -> list[InstanceRuns]:
        """The same instances with seeds that nothing has used. A deterministic run needs no second look."""
        self._stages += 1
        renewed = [self.sample(sample.instance, self._stages) for sample in samples]
        for old, new in zip(samples, renewed, strict=True):
            for algorithm, repeats in enumerate(self._repeats):
                if not repeats:
                    new.add(algorithm, old.outcomes[algorithm][0])
        return renewed

    def of_collection(self, instances: Sequence[ProblemInstance]) -> list[InstanceRuns]:
        """One run each, shared with other commands through the store."""
        lab = self.lab.with_runs(1)
        tasks = [lab.task(algorithm, instance) for instance in instances for algorithm in self.algorithms]
        spans = lab.spans(tasks)
        self.executed += lab.complete(tasks, spans, Redo.NONE, gives_up=True).executed
        self.spent += len(tasks)
        samples = [self.sample(instance) for instance in instances]
        for rows in lab.store.runs.select(spans, FACTS):
            for place, *facts in rows:
                row, algorithm = divmod(place, len(self.algorithms))
                outcome = self.measure.outcome(Run(*facts), self.algorithms[algorithm].name)
                self._enter(samples[row], algorithm, outcome)
                samples[row].runs = 1
        return samples

    @contextmanager
    def under_way(self) -> Iterator[None]:
        """Only a search that ends by itself knows which of the journal's outcomes it has no use for."""
        journals = self.lab.store.journals
        try:
            with self._progress:
                yield
        finally:
            self._save()
        journals.rewrite(self._search, {key: outcome for key, outcome in self._known.items() if key in self._used})

    def run(self, requests: Sequence[RunRequest], limit: int) -> int:
        """Meet the requests in turn while the runs spent stay within `limit`. Returns how many were met."""
        needed: list[tuple[InstanceRuns, int, list[int]]] = []
        met = 0
        for request in requests:
            missing = self._missing(request)
            price = sum(len(seeds) for _, _, seeds in missing)
            if price and self.spent + price > limit:
                break
            self.spent += price
            needed += missing
            met += 1
        self._complete(needed)
        for sample, runs, algorithms in requests[:met]:
            if algorithms is None or len(algorithms) == len(self.algorithms):
                sample.runs = max(sample.runs, runs)
        return met

    def answers(self, instance: ProblemInstance, seed: int) -> list[Run]:
        """A run of each algorithm that keeps its answer."""
        self.spent += len(self.algorithms)
        self.executed += len(self.algorithms)
        seeds = [0 if algorithm.deterministic else seed for algorithm in self.algorithms]
        return [one.run(instance, own, keep_answer=True) for one, own in zip(self.algorithms, seeds, strict=True)]

    def _missing(self, request: RunRequest) -> list[tuple[InstanceRuns, int, list[int]]]:
        sample = request.sample
        missing = []
        for algorithm in request.algorithms or range(len(self.algorithms)):
            seeds = sample.seeds[: request.runs] if self._repeats[algorithm] else range(1)
            if new := list(seeds[len(sample.outcomes[algorithm]) :]):
                missing.append((sample, algorithm, new))
        return missing

    def _complete(self, needed: Sequence[tuple[InstanceRuns, int, list[int]]]) -> None:
        keys = [{seed: self._key(sample, algorithm, seed) for seed in seeds} for sample, algorithm, seeds in needed]
        tasks = []
        owners = []
        for (sample, algorithm, _), own in zip(needed, keys, strict=True):
            if seeds := [seed for seed, key in own.items() if key not in self._known and key not in self._used]:
                tasks.append(Task(self.algorithms[algorithm], sample.instance, seeds))
                owners.append(own)
            self._used.update(own.values())

        def sink(done: Done) -> None:
            for place, run in done:
                key = owners[place][run.seed]
                self._known[key] = self._unsaved[key] = self.measure.outcome(run, tasks[place].algorithm.name)
            self.executed += len(done)
            self._show(len(done), pending=sum(len(task.seeds) for task in tasks))
            if time.monotonic() - self._saved_at >= _SAVE_SECONDS:
                self._save()

        if tasks:
            self.lab.execute(tasks, sink)
        for (sample, algorithm, _), own in zip(needed, keys, strict=True):
            for key in own.values():
                self._enter(sample, algorithm, self._known[key])

    def _show(self, ended: int, pending: int) -> None:
        """Progress begins with the first run that the journal lacks."""
        if self._advance is None:
            self._advance = self._progress.enter_context(self.lab.pace.batch(self.allowance - self.spent + pending))
        self._advance(ended)

    def _enter(self, sample: InstanceRuns, algorithm: int, outcome: Outcome) -> None:
        sample.add(algorithm, outcome)
        self.is_noisy |= not agree(sample.outcomes[algorithm][0], outcome)
        if outcome.failure:
            self.failures.append(outcome.failure)

    def _key(self, sample: InstanceRuns, algorithm: int, seed: int) -> str:
        subject = subject_of(sample.instance, self._has_code[algorithm])
        text = f"{self._versions[algorithm]} {self.measure} {subject} {seed}"
        return hashlib.blake2b(text.encode(), digest_size=_KEY_BYTES).hexdigest()

    def _save(self) -> None:
        """Outcomes are saved in one step with what their code used, as runs are."""
        store = self.lab.store
        if self._unsaved:
            with store.database.transaction():
                for algorithm, version in zip(self.algorithms, self._versions, strict=True):
                    if algorithm.codes:
                        store.versions.extend_uses(version, algorithm.uses)
                store.journals.append(self._search, self._unsaved)
        self._unsaved = {}
        self._saved_at = time.monotonic()


def agree(first: Outcome, second: Outcome) -> bool:
    if first.cost is None or second.cost is None:
        return first.cost is second.cost
    return not difference(first.cost, second.cost)
