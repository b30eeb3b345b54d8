"""What a user's solver may report and return, brought into one form."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from whywins.binpacking.check import InvalidPacking, without_gaps
from whywins.problem.algorithm import Attempt
from whywins.problem.trajectory import BUFFER, new_summary, observe, trajectory_indicators

_PARTS = ("packing", "assignment", "evaluations", "trajectory", "indicators")


class Reporter:
    """Call it with the fitness of the start solution and of each accepted one; higher is better."""

    def __init__(self, trace: bool = False) -> None:
        self.evaluations = 0
        self.indicators: dict[str, float] = {}
        self._summary = new_summary()
        self._points: list[float] = []
        self._trace: list[float] | None = [] if trace else None

    def __call__(self, fitness: float) -> None:
        self._points.append(fitness)
        if len(self._points) == BUFFER:
            self._flush()

    def _flush(self) -> None:
        if self._points:
            observe(self._summary, np.array(self._points, float), len(self._points), np.empty(0))
            if self._trace is not None:
                self._trace += self._points
            self._points = []

    def attempt(self, answer: Any, items: int, seconds: float) -> Attempt:
        parts = (
            dict(answer)
            if isinstance(answer, Mapping)
            else {p: getattr(answer, p) for p in _PARTS if hasattr(answer, p)}
        )
        for fitness in parts.get("trajectory", ()):
            self(fitness)
        self._flush()
        own = {str(name): float(value) for name, value in {**self.indicators, **parts.get("indicators", {})}.items()}
        behaviour = {name: x for name, x in (trajectory_indicators(self._summary) | own).items() if np.isfinite(x)}
        evaluations = parts.get("evaluations", self.evaluations or None)
        if evaluations is not None and not 0 <= evaluations < 2**63:
            raise ValueError(f"{evaluations} is not a count of evaluations")
        return Attempt(
            _assignment(parts.get("assignment", parts.get("packing", answer)), items),
            None if evaluations is None else int(evaluations),
            behaviour,
            None if self._trace is None else np.array(self._trace, float),
            seconds,
        )


def _assignment(packing: Any, items: int) -> np.ndarray:
    """From either a list of bins, each a list of item positions, or the bin number of each item."""
    if isinstance(packing, str | Mapping) or not hasattr(packing, "__iter__"):
        raise InvalidPacking(f"it is a {type(packing).__name__}, not a list of bins")
    entries = list(packing)
    if not any(hasattr(entry, "__iter__") for entry in entries):
        numbers = np.array(entries)
        if numbers.dtype.kind not in "iu" or (numbers < 0).any():
            raise InvalidPacking("its bin numbers are not whole numbers from 0")
        return without_gaps(numbers)
    bins = [list(entry) for entry in entries]
    positions = np.array([item for content in bins for item in content])
    if positions.dtype.kind not in "iu" or not np.array_equal(np.sort(positions), np.arange(items)):
        raise InvalidPacking(f"its bins must hold each item position from 0 to {items - 1} exactly once")
    assignment = np.empty(items, int)
    assignment[positions] = np.repeat(np.arange(len(bins)), [len(content) for content in bins])
    return without_gaps(assignment)
