"""One algorithm's runs summed up on each instance, and the gaps between two such samples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whywins.base.rounding import ROUNDING
from whywins.results.table import LARGEST_EXACT_WHOLE, ResultsTable, exact_means

_SCALE_RANGE = 4  # how far a borrowed scale may be from an instance's own, so that no instance dominates


@dataclass(frozen=True, eq=False)
class Sample:
    """Costs by instance, lower being better. They are NaN where there is no run."""

    count: np.ndarray
    mean: np.ndarray
    variance: np.ndarray  # between runs; 0 for a single run
    halves: np.ndarray  # two rows: the means of the even runs and of the odd ones. A single run is in both.
    is_whole: bool  # whether every cost is a whole number
    step: float  # the least change from one run of an instance to the next; infinite if there is none


@dataclass(frozen=True, eq=False)
class AlgorithmRuns:
    """Where an algorithm's runs are in a table, in the order of instances and then of runs."""

    positions: np.ndarray  # in `table.runs`
    rows: np.ndarray  # each run's instance
    instances: int

    @classmethod
    def of(cls, table: ResultsTable, name: str) -> "AlgorithmRuns":
        positions = np.flatnonzero((table.runs["algorithm"] == name).to_numpy())
        numbers = table.runs["run"].to_numpy()[positions] if "run" in table.runs else positions
        positions = positions[np.lexsort((numbers, table.run_rows[positions]))]
        return cls(positions, table.run_rows[positions], len(table))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.rows, minlength=self.instances)

    @cached_property
    def firsts(self) -> np.ndarray:
        """The place of each instance's first run."""
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each run's number on its instance, from 0."""
        return np.arange(len(self.rows)) - self.firsts[self.rows]

    def matching(self, rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The places of the runs with these numbers on these instances. Fewer runs are used in turn."""
        return self.firsts[rows] + numbers % np.maximum(self.counts[rows], 1)

    def sample(self, costs: np.ndarray, exact: bool = True) -> Sample:
        """Sum up one cost for each run. Unless `exact`, means that are equal on paper may differ by rounding."""
        known = np.isfinite(costs)
        rows = self.rows[known]
        costs = costs[known]
        count = np.bincount(rows, minlength=self.instances)
        half_cells = self.numbers[known] % 2 * self.instances + rows
        half_sums = np.bincount(half_cells, costs, 2 * self.instances).reshape(2, -1)
        half_counts = np.bincount(half_cells, minlength=2 * self.instances).reshape(2, -1)
        with np.errstate(invalid="ignore"):
            mean = exact_means(rows, costs, self.instances) if exact else half_sums.sum(axis=0) / count
            halves = np.where(half_counts > 0, half_sums / half_counts, mean)
        variance = np.bincount(rows, (costs - mean[rows]) ** 2, self.instances) / np.maximum(count - 1, 1)
        is_whole = bool((costs == np.rint(costs)).all() and np.abs(costs).max(initial=0) < LARGEST_EXACT_WHOLE)
        changes = np.abs(np.diff(costs))
        is_change = (np.diff(rows) == 0) & (changes > ROUNDING * np.abs(costs[1:]))
        return Sample(count, mean, variance, halves, is_whole, step=changes[is_change].min(initial=np.inf))


@dataclass(frozen=True, eq=False)
class Contrast:
    """Two samples of the same instances. A positive gap is a's advantage."""

    a: Sample
    b: Sample
    tolerance: float | None = None

    @cached_property
    def size(self) -> np.ndarray:
        return np.maximum(np.abs(self.a.mean), np.abs(self.b.mean))

    @cached_property
    def typical_size(self) -> float:
        sizes = self.size[self.size > 0]
        return float(np.median(sizes)) if len(sizes) else 1.0

    @cached_property
    def rounding(self) -> np.ndarray:
        """The largest difference on each instance that rounding explains."""
        if self.tolerance == 0 or (self.a.is_whole and self.b.is_whole):
            return np.zeros(len(self.size))
        # What is left of a sum that should be zero has no size of its own to be judged by.
        beside_zero = (self.a.mean == 0) | (self.b.mean == 0)
        reference = np.where(beside_zero, max(self.typical_size, 1.0), min(self.typical_size, 1.0))
        is_residue = self.size <= ROUNDING * reference
        return np.where(is_residue, 2 * self.size, ROUNDING * self.size)

    @cached_property
    def allowance(self) -> np.ndarray:
        """The largest difference on each instance that counts as none."""
        return np.maximum(self.rounding, (self.tolerance or 0.0) * self.size)

    @cached_property
    def difference(self) -> np.ndarray:
        """In the measure's own units. It is 0 within the allowance, and where either has no run."""
        difference = self.b.mean - self.a.mean
        return np.where(np.abs(difference) > self.allowance, difference, 0.0)

    @cached_property
    def relative(self) -> np.ndarray:
        return _ratio(self.difference, self.size)

    @cached_property
    def error(self) -> np.ndarray:
        """The standard error that seeds give the difference. It is 0 where runs differ by rounding at most."""
        error = np.sqrt(_ratio(self.a.variance, self.a.count) + _ratio(self.b.variance, self.b.count))
        return np.where(error > self.rounding, error, 0.0)

    @cached_property
    def freedom(self) -> np.ndarray:
        """The degrees of freedom of each instance's error: those of the sides whose runs vary, or else of both."""
        of_a = self.a.count - 1
        of_b = self.b.count - 1
        of_varying = of_a * (self.a.variance > 0) + of_b * (self.b.variance > 0)
        return np.maximum(np.where(self.error > 0, of_varying, of_a + of_b), 1)

    @cached_property
    def half_gaps(self) -> np.ndarray:
        """Two rows: the difference in each half of the runs, divided by the size of the values in the other half.

        Dividing by a size that holds the same noise would favour the algorithm whose bad runs are rare and large.
        With single runs there is no other half, so the size of a typical instance stands in.
        """
        half_sizes = np.maximum(np.abs(self.a.halves), np.abs(self.b.halves))
        own_size = half_sizes.mean(axis=0)
        is_repeated = np.maximum(self.a.count, self.b.count) > 1
        borrowed = np.where(is_repeated, half_sizes[::-1], self.typical_size)
        scale = np.clip(borrowed, own_size / _SCALE_RANGE, own_size * _SCALE_RANGE)
        differences = self.b.halves - self.a.halves
        return np.where(self.is_negligible, 0.0, _ratio(differences, scale))

    @cached_property
    def is_negligible(self) -> np.ndarray:
        """Whether the difference is within the allowance, and not merely by the luck of the seeds."""
        return (self.difference == 0) & ((self.error == 0) | (self.allowance > self.rounding))

    @cached_property
    def fair_gaps(self) -> np.ndarray:
        """Scale-free gaps for tests. Where the true means are equal they average zero, however skewed the noise."""
        return np.where(self.difference == 0, 0.0, self.half_gaps.mean(axis=0))


def _ratio(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    """Zero where the denominator is zero or unknown."""
    return np.divide(numerators, denominators, out=np.zeros(numerators.shape), where=denominators > 0)
