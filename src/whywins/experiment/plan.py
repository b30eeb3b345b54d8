"""What is to be run, and where."""

from collections.abc import Sequence
from dataclasses import dataclass

from whywins.experiment.lab import Lab
from whywins.problem.algorithm import Algorithm
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance


@dataclass(frozen=True)
class Plan:
    lab: Lab
    algorithms: Sequence[Algorithm]
    instances: Sequence[ProblemInstance]
    features: Features

    @property
    def runs(self) -> int:
        return self.lab.count_of_runs(self.algorithms, len(self.instances))
