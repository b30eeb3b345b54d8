"""Bin packing as a problem. Workers import it, so what needs compiled code is loaded late."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from whywins.base.options import defaults
from whywins.binpacking.check import assignment_of, checked_loads, fitness_of
from whywins.binpacking.formats.bpplib import bpplib_text
from whywins.binpacking.instance import Instance
from whywins.binpacking.variation import edited, mutated, smaller_instances
from whywins.problem.problem import Assessment, Problem


class BinPacking(Problem):
    """Pack items into the fewest bins. An answer is a list of bins, or the bin number of each item."""

    objective = "bins"
    knobs = {
        "items": (30, 1000, "log"),
        "capacity": (100, 100_000, "log"),
        "largest": (0.12, 1.0, "log"),
        "narrowness": (0.01, 0.8),
    }
    edits = {
        "count": (0.25, 2.0, "log"),
        "size": (0.1, 0.45),
        "spread": (0.05, 0.6),
        "coarseness": (0.001, 0.1, "log"),
        "tightness": (0.0, 1.0),
        "placebo": (0.0, 1.0),
    }
    meanings = {
        "count": "the factor on the number of items",
        "size": "the mean size of an item, in bins",
        "spread": "the standard deviation of the sizes, over their mean",
        "coarseness": "the step between possible sizes, in bins",
        "tightness": "how full the last bin would be if all the others were full",
        "placebo": "a number that only picks which items are drawn and how they are rounded",
        "capacity": "the capacity of a bin",
        "largest": "the largest size that the generator may draw, in bins",
        "narrowness": "the smallest size that the generator may draw, over the largest",
    }
    answer_keys = ("assignment", "packing", "answer")
    reports_objective = False

    def generate(
        self, rng: np.random.Generator, items: int, capacity: int, largest: float, narrowness: float
    ) -> Instance:
        sizes = largest * (narrowness + (1 - narrowness) * rng.random(items))
        return Instance(np.clip(np.rint(sizes * capacity), 1, capacity).astype(np.int64), capacity)

    def edit(self, instance: Instance, rng: np.random.Generator, **edits: Any) -> Instance:
        return edited(instance, rng, **edits)

    def mutate(self, instance: Instance, rng: np.random.Generator) -> Instance:
        """Other sizes or another order, with the same capacity and number of items."""
        weights = mutated(instance.weights, instance.capacity, rng, least=1, most=instance.capacity)
        return Instance(weights, instance.capacity)

    def shrink(self, instance: Instance) -> Iterator[Instance]:
        return smaller_instances(instance)

    def read(self, path: Path) -> list[Instance]:
        from whywins.binpacking.formats.options import ReadOptions
        from whywins.binpacking.formats.sources import read_path

        return read_path(path, defaults(ReadOptions))

    def features(self, instance: Instance) -> dict[str, float]:
        from whywins.binpacking.indicators import instance_indicators

        return instance_indicators(instance)

    def bound(self, instance: Instance) -> float:
        from whywins.binpacking.bounds import lower_bound

        return lower_bound(instance)

    def evaluate(self, instance: Instance, answer: Any) -> float:
        return self.assess_answer(instance, answer).value

    def assess_answer(self, instance: Instance, answer: Any) -> Assessment:
        return assess_assignment(instance, assignment_of(answer, len(instance)))

    def instance_text(self, instance: Instance) -> str:
        """BPPLIB's form, in the whole numbers that Python solvers see too."""
        return bpplib_text(instance, scaled=True)

    def read_answer(self, text: str) -> Any:
        """JSON, or a line of item positions for each bin."""
        if text.lstrip().startswith(("{", "[")):
            return json.loads(text)
        return [[int(position) for position in line.replace(",", " ").split()] for line in text.splitlines()]


def assess_assignment(instance: Instance, assignment: np.ndarray) -> Assessment:
    loads = checked_loads(instance, assignment)
    return Assessment(len(loads), assignment, fitness_of(instance, loads))
