"""Running trial algorithms, and reading off who wins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whywins.binpacking.instance import Instance
from whywins.experiment.lab import Lab
from whywins.experiment.tables import failure_bins
from whywins.experiment.tasks import Task
from whywins.problem.algorithm import Algorithm
from whywins.results.dominance import FIRST, outcomes


@dataclass(frozen=True, eq=False)
class Performance:
    """Means over the runs of each task."""

    bins: np.ndarray
    evaluations: np.ndarray
    behaviour: pd.DataFrame

    def beats(self, other: "Performance") -> np.ndarray:
        return outcomes(self.bins - other.bins, self.evaluations - other.evaluations) == FIRST

    def rows(self, chosen: np.ndarray) -> "Performance":
        return Performance(self.bins[chosen], self.evaluations[chosen], self.behaviour.iloc[chosen])


def perform(lab: Lab, algorithm: Algorithm, instances: Sequence[Instance]) -> Performance:
    return perform_tasks(lab, [lab.task(algorithm, instance) for instance in instances])


def perform_tasks(lab: Lab, tasks: Sequence[Task]) -> Performance:
    bins, evaluations, behaviour = [], [], []
    for task, records in zip(tasks, lab.trials(tasks), strict=True):
        finished = [record for record in records if record.failure is None]
        bins.append(np.mean([failure_bins(task.instance) if r.failure else r.bins for r in records]))
        counts = [record.evaluations for record in finished if record.evaluations is not None]
        evaluations.append(sum(counts) / len(counts) if counts else np.nan)
        names = dict.fromkeys(name for record in finished for name in record.behaviour)
        seen = {name: [r.behaviour[name] for r in finished if name in r.behaviour] for name in names}
        behaviour.append({name: sum(values) / len(values) for name, values in seen.items()})
    return Performance(np.array(bins), np.array(evaluations), pd.DataFrame(behaviour, range(len(tasks))))
