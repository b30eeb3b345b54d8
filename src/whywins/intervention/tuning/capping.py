"""Trials of a search for the quickest setting, with adaptive capping (Hutter et al., 2009).

A challenger is beaten once it is behind the incumbent, on the runs so far, by more than luck could make up in their
whole batch. Each run is limited to what is left of that margin, so capping changes what the search costs, and not what
it decides.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whywins.base.parallel import thread_count
from whywins.base.rounding import ROUNDING
from whywins.experiment.lab import Lab
from whywins.experiment.tasks import MOST_RUNS, Meter, Task
from whywins.experiment.timing import reached_limit
from whywins.intervention.tuning.benchmark import Benchmark, Pilot
from whywins.intervention.tuning.space import Candidate
from whywins.intervention.tuning.trials import CLEARLY, Performance, Trials
from whywins.problem.instance import ProblemInstance
from whywins.results.effort import CLOCK_BIAS, CLOCK_SHIFT
from whywins.results.run_times import RunTimes
from whywins.results.table import ResultsTable

_DEVIATIONS = (0.25, 1.0)  # of a log ratio. The model's pair may be more alike than other settings are, or far less.
_LEAST_CAP = 0.02  # seconds; a run cannot be stopped sooner
_CAPS_A_DOUBLING = 4


@dataclass(eq=False)
class _CappedRuns:
    """A challenger's runs. Their order is random, so that the first are a fair sample of the rest."""

    candidate: Candidate
    slots: np.ndarray
    prices: np.ndarray  # of a second in each slot
    to_beat: np.ndarray  # the incumbent's costs there
    deviation: float  # of the log ratio of two settings' times on one slot
    costs: np.ndarray  # of the slots that have run

    @cached_property
    def margin(self) -> float:
        """What luck may add to the whole batch."""
        priced = self.to_beat * self.prices
        error = self.deviation * np.linalg.norm(priced) / priced.sum()
        return float(priced.sum() * math.expm1(CLEARLY * error))

    @cached_property
    def allowed(self) -> np.ndarray:
        """The most that the runs up to each slot may cost."""
        return np.cumsum(self.to_beat * self.prices) + self.margin

    @property
    def spent(self) -> np.ndarray:
        return np.cumsum(self.costs * self.prices[: len(self.costs)])

    @property
    def lost_after(self) -> int:
        """So many runs, or 0 while it has not lost."""
        is_over = self.spent > self.allowed[: len(self.costs)]
        return int(is_over.argmax()) + 1 if is_over.any() else 0

    def cap(self, place: int) -> float:
        """A run that takes longer loses the batch."""
        return float((self.allowed[place] - self.spent.max(initial=0)) / self.prices[place])

    def bounds(self) -> np.ndarray:
        """The costs of a lost batch, had it gone on falling behind at the least pace that it showed."""
        share = self.lost_after / len(self.slots)
        return self.to_beat * (1 + self.margin / (share * self.to_beat @ self.prices))


class TimedTrials(Trials):
    """A run's cost is its penalised time. An answer that is worse than the parent's counts as none."""

    def __init__(
        self,
        lab: Lab,
        meter: Meter,
        instances: Sequence[ProblemInstance],
        table: ResultsTable,
        parent: Candidate,
        capping: bool,
    ) -> None:
        super().__init__(lab, meter, instances, Pilot.of_run_times(table, parent.algorithm.name), parent, math.inf)
        self.capping = capping
        self._sign = lab.domain.sign
        is_own = (table.runs["algorithm"] == parent.algorithm.name).to_numpy()
        self._worst_answers = np.full(len(instances), np.nan)
        np.fmax.at(self._worst_answers, table.run_rows[is_own], self._sign * table.runs["objective"].to_numpy()[is_own])
        self._penalty = lab.timing.par * (lab.timing.cutoff or float(table.runs["written"].max()))
        self._deviation = _deviation(table)
        self._bounded: dict[Candidate, np.ndarray] = {}  # the slots of each one's lost batch

    def challenge(self, wanted: Mapping[Candidate, Benchmark], incumbent: Candidate) -> None:
        """A lost batch is recorded at its bounds, and counts as run in full."""
        batches = [self._batch(candidate, benchmark, incumbent) for candidate, benchmark in wanted.items()]
        batches = [batch for batch in batches if len(batch.slots)]
        tasks = [self._task(batch.candidate, slot) for batch in batches for slot in batch.slots.tolist()]
        self.meter.charge(self.lab.spans(tasks))
        running = batches
        while running:
            self._run_wave(running)
            running = [one for one in running if len(one.costs) < len(one.slots)]
            running = [one for one in running if not (self.capping and one.lost_after)]
        for batch in batches:
            costs = batch.costs
            if batch.lost_after:
                self._bounded[batch.candidate] = batch.slots
                self.lab.pace.skip(len(batch.slots) - len(costs))
                costs = batch.bounds()
            self._record([(batch.candidate, slot) for slot in batch.slots.tolist()], costs, np.ones(len(costs)))

    def is_beaten(self, candidate: Candidate) -> bool:
        return candidate in self._bounded

    def forget_beaten(self) -> None:
        for candidate, slots in self._bounded.items():
            self._costs[candidate][slots] = np.nan
            self.count += 1
        self._bounded.clear()

    def gains_clearly(self, standing: Performance) -> bool:
        """By more than the clock's bias too, or the luckiest of many equal settings would pass."""
        parents_loss = np.nanmean(self._costs[self.parent].reshape(-1, self.lab.runs).T / self.pilot.units)
        return bool(standing.gain.mean - CLEARLY * standing.gain.error > CLOCK_BIAS * min(parents_loss, 1.0))

    def _batch(self, candidate: Candidate, benchmark: Benchmark, incumbent: Candidate) -> _CappedRuns:
        part = benchmark.part(~self.has_run(candidate, benchmark))
        prices = part.weights / self.pilot.units[part.rows]
        return _CappedRuns(
            candidate, part.slots, prices, self._costs[incumbent][part.slots], self._deviation, np.empty(0)
        )

    def _run_wave(self, batches: Sequence[_CappedRuns]) -> None:
        """Each batch makes half as many runs again as it has made, but no more than keep the cores busy."""
        most = MOST_RUNS if self.lab.scheduler else math.ceil(thread_count(self.lab.jobs) / len(batches))
        owners = []
        slots = []
        tasks = []
        for batch in batches:
            done = len(batch.costs)
            for place in range(done, min(done + min(done // 2 + 1, most), len(batch.slots))):
                task = self._task(batch.candidate, int(batch.slots[place]))
                owners.append(batch)
                slots.append(batch.slots[place])
                tasks.append(_capped(task, batch.cap(place)) if self.capping else task)
        costs = self._times(tasks, np.array(slots) // self.lab.runs, replace(self.lab, meter=None))
        for batch, cost in zip(owners, costs, strict=True):
            batch.costs = np.append(batch.costs, cost)

    def _results(self, tasks: Sequence[Task], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._times(tasks, rows, self.lab), np.ones(len(tasks))

    def _times(self, tasks: Sequence[Task], rows: np.ndarray, lab: Lab) -> np.ndarray:
        facts = self._stored(tasks, lab).facts
        seconds = facts["seconds"].to_numpy()
        has_ended = facts["failure"].isna() & ~reached_limit(facts) & (seconds <= (lab.timing.cutoff or math.inf))
        answers = self._sign * facts["value"].where(has_ended).to_numpy()
        is_parents = np.array([task.algorithm is self.parent.algorithm for task in tasks])
        np.fmax.at(self._worst_answers, rows[is_parents], answers[is_parents])
        worst = self._worst_answers[rows]
        is_worse = answers > worst + ROUNDING * np.abs(worst)
        return np.where(has_ended & ~is_worse, seconds, self._penalty) + CLOCK_SHIFT


def _deviation(table: ResultsTable) -> float:
    """How much the log ratio of the model's two algorithms varies from run to run."""
    a, b = table.algorithms
    gaps = RunTimes.of(table).paired(a, b).capped_gaps
    return float(np.clip(gaps.std() if len(gaps) else math.inf, *_DEVIATIONS))


def _capped(task: Task, seconds: float) -> Task:
    """Limits come in steps down from the solver's own, so that the store holds few versions.

    A solver that is told its limit may plan by it, and so keeps it.
    """
    limit = task.algorithm.imposed_limit
    if limit is None or (steps := math.floor(_CAPS_A_DOUBLING * math.log2(limit / max(seconds, _LEAST_CAP)))) < 1:
        return task
    return task._replace(algorithm=task.algorithm.with_time_limit(limit / 2 ** (steps / _CAPS_A_DOUBLING)))
