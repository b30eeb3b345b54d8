"""One run's path, kept in a model for its report."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TrajectorySample:
    instance: str
    winner: str  # of that instance
    algorithm: str
    steps: list[int]  # counts of accepted solutions
    fitness: list[float]  # at each step
    label: str = "fitness"  # what the problem calls that
