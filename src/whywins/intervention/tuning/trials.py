"""The runs of every candidate so far, and how each stands against the parent."""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from whywins.experiment.lab import Lab, Redo
from whywins.experiment.reading import StoredRuns, read_runs
from whywins.experiment.tasks import Meter, Task
from whywins.intervention.tuning.benchmark import CLOCK_TICK, Benchmark, Pilot
from whywins.intervention.tuning.space import Candidate
from whywins.problem.instance import ProblemInstance
from whywins.results.horizons import FAILURE_MARGIN
from whywins.results.statistics import Estimate, estimate_weighted_mean

EFFORT_MARGIN = 1.5  # standard errors kept in hand, so that the limit holds on other instances too
CLEARLY = 2  # standard errors
_FORFEIT = 0.15  # passing the limit by this share forfeits the whole gain
_CLOCK_SLACK = 1.1  # CPU seconds drift with the load on a machine
_FAILURE_SPREADS = 10  # from an instance's best answer to its worst, so that no gain pays for frequent failures
_NO_LIMIT = 1e9  # finite, so that a share of it has a logarithm
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Performance:
    """A gain in quality over the parent, and an effort as a share of what is allowed."""

    gain: Estimate
    effort: Estimate

    def with_gain(self, gain: float) -> "Performance":
        return Performance(replace(self.gain, mean=float(gain)), self.effort)

    @property
    def is_affordable(self) -> bool:
        return self.effort.mean - CLEARLY * self.effort.error <= 1 + _ROUNDING

    @property
    def merit(self) -> float:
        return float(merit(self.gain.mean, self.effort.mean + EFFORT_MARGIN * self.effort.error))

    @property
    def rank(self) -> tuple[bool, float, float]:
        """Higher is better. Among those that spend too much, the cheapest comes first."""
        return self.is_affordable, self.merit if self.is_affordable else -self.effort.mean, self.gain.mean


def is_clear_gain(gain: Estimate) -> bool:
    return gain.mean > CLEARLY * gain.error


def merit(gain: np.ndarray | float, effort: np.ndarray | float) -> np.ndarray:
    """The gain, less a steep charge for effort beyond the limit."""
    return gain - np.abs(gain) * np.clip((effort - 1) / _FORFEIT, 0, None)


class Trials:
    def __init__(
        self,
        lab: Lab,
        meter: Meter,
        instances: Sequence[ProblemInstance],
        pilot: Pilot,
        parent: Candidate,
        limit: float,
    ) -> None:
        """`limit` is the effort allowed, as a multiple of the parent's. The lab's runs are an instance's slots."""
        self.lab = replace(lab, meter=meter)
        self.meter = meter
        self.instances = instances
        self.pilot = pilot
        self.parent = parent
        self.limit = min(limit, _NO_LIMIT) * (1 if pilot.counts_evaluations else _CLOCK_SLACK)
        self._costs: dict[Candidate, np.ndarray] = {}  # NaN where it has not run, and infinite where it failed
        self._efforts: dict[Candidate, np.ndarray] = {}
        self._worst = pilot.worst.copy()
        self._best = pilot.worst.copy()
        self.count = 0  # of the results held
        self.seconds = 0.0  # that their runs took

    def around(self, parent: Candidate, repeats: int, limit: float) -> Self:
        """New trials on the same scale and meter, in which another setting takes the parent's place."""
        self.forget_beaten()
        trials = copy(self)
        trials.lab = replace(self.lab, runs=repeats)
        trials.parent = parent
        trials.limit = limit
        trials._costs = {}
        trials._efforts = {}
        trials.seconds = 0.0
        return trials

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._costs)

    def has_run(self, candidate: Candidate, benchmark: Benchmark) -> np.ndarray:
        return ~np.isnan(self._costs[candidate][benchmark.slots]) if candidate in self._costs else benchmark.slots < 0

    def finished(self, benchmark: Benchmark) -> list[Candidate]:
        return [one for one in self._costs if self.has_run(one, benchmark).all() and not self.is_beaten(one)]

    def run(self, wanted: Mapping[Candidate, Benchmark]) -> None:
        self.forget_beaten()
        needed = [
            (candidate, slot)
            for candidate, benchmark in wanted.items()
            for slot in benchmark.slots[~self.has_run(candidate, benchmark)].tolist()
        ]
        if not needed:
            return
        tasks = [self._task(candidate, slot) for candidate, slot in needed]
        rows = np.array([slot for _, slot in needed]) // self.lab.runs
        self._record(needed, *self._results(tasks, rows))

    def challenge(self, wanted: Mapping[Candidate, Benchmark], incumbent: Candidate) -> None:
        """Runs that matter only if they can beat the incumbent's. Where quality is sought, that shows at their end."""
        self.run(wanted)

    def is_beaten(self, candidate: Candidate) -> bool:
        """Whether a challenge was cut short, so that the candidate's results are only bounds."""
        return False

    def forget_beaten(self) -> None:
        """A setting that lost on some instances may still win on others."""

    def gains_clearly(self, standing: Performance) -> bool:
        return is_clear_gain(standing.gain)

    def _record(self, needed: Sequence[tuple[Candidate, int]], costs: np.ndarray, efforts: np.ndarray) -> None:
        self.count += len(needed)
        for (candidate, slot), cost, effort in zip(needed, costs.tolist(), efforts.tolist(), strict=True):
            if candidate not in self._costs:
                self._costs[candidate] = np.full(len(self.instances) * self.lab.runs, np.nan)
                self._efforts[candidate] = self._costs[candidate].copy()
            row = slot // self.lab.runs
            self._costs[candidate][slot] = cost
            self._efforts[candidate][slot] = self.pilot.effort[row] if math.isnan(effort) else effort
            if math.isfinite(cost):
                self._worst[row] = np.fmax(self._worst[row], cost)
                self._best[row] = np.fmin(self._best[row], cost)

    def losses(self, candidate: Candidate, benchmark: Benchmark) -> np.ndarray:
        """Only differences between candidates mean anything. A failure is far worse than any answer seen."""
        costs = self._costs[candidate][benchmark.slots]
        units = self.pilot.units[benchmark.rows]
        worst = np.nan_to_num(self._worst[benchmark.rows])
        has_failed = np.isinf(costs)
        if has_failed.any():
            spreads = (self._worst - self._best) / self.pilot.units
            usual_spread = spreads[spreads > 0].mean() if (spreads > 0).any() else 0.0
            penalty = np.maximum(FAILURE_MARGIN * np.abs(worst), units * max(_FAILURE_SPREADS * usual_spread, 1))
            costs = np.where(has_failed, worst + penalty, costs)
        return costs / units + self.pilot.effort_price * np.where(has_failed, 0, self.efforts(candidate, benchmark))

    def efforts(self, candidate: Candidate, benchmark: Benchmark) -> np.ndarray:
        return self._efforts[candidate][benchmark.slots]

    def gain(self, candidate: Candidate, rival: Candidate, benchmark: Benchmark) -> Estimate:
        return estimate_weighted_mean(
            self.losses(rival, benchmark) - self.losses(candidate, benchmark), benchmark.weights
        )

    def standing(self, candidate: Candidate, benchmark: Benchmark) -> Performance:
        return self.standing_of(self.losses(candidate, benchmark), self.efforts(candidate, benchmark), benchmark)

    def standing_of(self, losses: np.ndarray, efforts: np.ndarray, benchmark: Benchmark) -> Performance:
        gain = estimate_weighted_mean(self.losses(self.parent, benchmark) - losses, benchmark.weights)
        ratio = effort_ratio(efforts, self.efforts(self.parent, benchmark), benchmark.weights)
        return Performance(gain, Estimate(ratio.mean / self.limit, ratio.error / self.limit))

    def _task(self, candidate: Candidate, slot: int) -> Task:
        row, repeat = divmod(slot, self.lab.runs)
        task = self.lab.task(candidate.algorithm, self.instances[row])
        return task._replace(seeds=task.seeds[repeat : repeat + 1])

    def _stored(self, tasks: Sequence[Task], lab: Lab) -> StoredRuns:
        spans = lab.spans(tasks)
        lab.complete(tasks, spans, Redo.WITHOUT_CURVE)
        stored = read_runs(lab.store, spans, lab.horizon, len(spans))
        self.seconds += float(stored.facts["seconds"].sum())
        return stored

    def _results(self, tasks: Sequence[Task], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cost and the effort of each run, by the model's budget if it has one. `rows` are their instances."""
        lab = self.lab
        stored = self._stored(tasks, lab)
        values = stored.facts["value"].to_numpy()
        if self.pilot.counts_evaluations:
            efforts = stored.facts["evaluations"].clip(upper=lab.horizon.evaluations)
        else:
            efforts = stored.facts["seconds"].clip(upper=lab.horizon.seconds).clip(lower=CLOCK_TICK)
        if lab.horizon.is_limited:
            early = stored.curves.until(lab.horizon)
            values = np.where(stored.curves.are_cut(lab.horizon), early.last(early.values), values)
        costs = np.where(np.isnan(values), np.inf, lab.domain.sign * values)
        return costs, efforts.to_numpy()


def effort_ratio(own: np.ndarray, other: np.ndarray, weights: np.ndarray) -> Estimate:
    """The ratio of the two totals, either of which may be zero."""
    usual = float(np.average(other, weights=weights)) + _ROUNDING
    ratio = (float(np.average(own, weights=weights)) + _ROUNDING) / usual
    return Estimate(ratio, estimate_weighted_mean(own - ratio * other, weights).error / usual)
