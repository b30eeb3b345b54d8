"""Whether effort is in seconds or in evaluations, and whether stored seconds can still be compared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from whywins.experiment.lab import Lab
from whywins.experiment.tasks import Task
from whywins.experiment.timing import EVALUATIONS, SECONDS, reached_limit
from whywins.problem.algorithm import Algorithm
from whywins.problem.instance import ProblemInstance
from whywins.results.effort import CLOCK_BIAS
from whywins.results.statistics import estimate_mean
from whywins.results.table import ResultsTable

_LEAST_SECONDS = 0.01  # of a run whose time says something about its solver
_LEAST_STOPPED_SECONDS = 0.002  # of CPU, for a run that a clock stops
_MOST_SECONDS = 5.0  # of each algorithm, for making runs again
_MOST_SHARE = 0.02  # of its runs' seconds, where that is more
_STEADY = 0.02  # the spread of seconds that a solver keeps to if it watches its own CPU time
_UNSTEADIER = 3
_RECOUNTS = 2
_RETIMINGS = 6
_DRIFT_ALPHA = 0.01


@dataclass(frozen=True)
class EffortUnit:
    unit: str
    reason: str | None = None  # for seconds, where that was not asked for


@dataclass(frozen=True, eq=False)
class Timekeeper:
    """The runs of a table, whose effort is in evaluations, with the means to make a few of them again."""

    lab: Lab
    table: ResultsTable
    algorithms: Sequence[Algorithm]
    instances: Sequence[ProblemInstance]

    def suitable(self) -> EffortUnit:
        """Evaluations, if every algorithm counts them and no clock decides how many it gets."""
        horizon = self.table.horizon
        if horizon.is_limited:
            return EffortUnit(SECONDS if horizon.seconds < math.inf else EVALUATIONS)
        for algorithm in self.algorithms:
            own = self._runs_of(algorithm)
            if own["time"].isna().all():
                return EffortUnit(SECONDS, f"{algorithm.name} reports no evaluations")
            if reached_limit(own).any() or (algorithm.codes and self._watches_clock(algorithm)):
                return EffortUnit(SECONDS, f"the clock stops runs of {algorithm.name}")
        return EffortUnit(EVALUATIONS)

    def drift(self) -> tuple[str, str, float] | None:
        """Two algorithms, and the factor by which the stored seconds clearly favour the first over fresh ones."""
        runs = self.table.runs.assign(row=self.table.run_rows)
        firsts = runs[(runs["run"] == 0) & ~runs["failed"] & ~reached_limit(runs)]
        stored = firsts.pivot(index="row", columns="algorithm", values="seconds")
        stored = stored.reindex(columns=list(self.table.algorithms)).dropna()
        is_suitable = (stored.min(axis=1) >= _LEAST_SECONDS) & (stored.max(axis=1) <= _MOST_SECONDS / _RETIMINGS)
        stored = stored[is_suitable].head(_RETIMINGS)
        if len(stored) < _RETIMINGS:
            return None
        tasks = [self.lab.task(algorithm, self.instances[row]) for row in stored.index for algorithm in self.algorithms]
        fresh = self.lab.unstored([task._replace(seeds=task.seeds[:1]) for task in tasks])
        slowdowns = np.log(np.array([run.seconds for run in fresh], float).reshape(stored.shape) / stored)
        pairs = list(combinations(self.table.algorithms, 2))
        for a, b in pairs:
            shift = estimate_mean(np.nan_to_num(slowdowns[a] - slowdowns[b]))
            low, high = shift.interval(_DRIFT_ALPHA / len(pairs))
            if max(low, -high) > CLOCK_BIAS:
                return (a, b, math.exp(shift.mean)) if low > 0 else (b, a, math.exp(-shift.mean))
        return None

    def _runs_of(self, algorithm: Algorithm) -> pd.DataFrame:
        runs = self.table.runs.assign(row=self.table.run_rows)
        return runs[runs["algorithm"] == algorithm.name]

    def _watches_clock(self, algorithm: Algorithm) -> bool:
        """It is told its limit, or its seconds are fixed while counts vary, or one seed gives different counts."""
        if "time_limit" in algorithm.parameters and algorithm.imposed_limit is None:
            return True
        own = self._runs_of(algorithm).dropna(subset=["time"])
        usual = own["seconds"].median()
        if usual < _LEAST_STOPPED_SECONDS:
            return False
        every = self.table.runs
        is_fixed = usual >= _LEAST_SECONDS and _spread(own["seconds"]) < _STEADY
        if is_fixed and _spread(every["time"]) > _UNSTEADIER * _spread(every["seconds"]):
            return True
        affordable = max(_MOST_SECONDS, _MOST_SHARE * own["seconds"].sum())
        own = own[own["seconds"] >= usual].nsmallest(_RECOUNTS, "seconds")  # a quick run may have ended by itself
        own = own[own["seconds"].cumsum() <= affordable]
        tasks = [Task(algorithm, self.instances[run.row], [run.seed]) for run in own.itertuples()]
        return [run.evaluations for run in self.lab.unstored(tasks)] != own["time"].tolist()


def _spread(values: pd.Series) -> float:
    """Between the quartiles, as a share of their mean."""
    low, high = values.quantile([0.25, 0.75], interpolation="nearest")
    return float(2 * (high - low) / (high + low)) if high > 0 else 0.0
