"""Run times as what they are: a timeout says only that a run needs more than the limit, and a crash says nothing."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whywins.results.censored_pairs import GAP, SLOPE, CensoredPairs
from whywins.results.samples import AlgorithmRuns
from whywins.results.statistics import ALPHA, estimate_mean
from whywins.results.table import ResultsTable

_BREAKDOWNS = ("crash", "memout", "not_applicable")
_LEAST_RELIABILITY = 1e-4
_CLEAR_TREND = ALPHA / 50  # every unsolved instance would share the error of a false one


def time_limit(table: ResultsTable) -> float:
    """The cutoff. Where none is stated, a run that timed out needs longer than any that finished."""
    finished = table.runs["value"].to_numpy(float)[~table.runs["failed"].to_numpy(bool)]
    return table.measure.cutoff or float(finished.max(initial=0)) or 1.0


def crashed(table: ResultsTable) -> np.ndarray:
    """Whether each run broke down before the limit. A failure of no stated kind, and of no stated time, timed out."""
    runs = table.runs.reindex(columns=["failed", "ending", "written"])
    is_early = runs["written"] < time_limit(table)
    return (runs["failed"] & (runs["ending"].isin(_BREAKDOWNS) | (runs["ending"].eq("other") & is_early))).to_numpy(
        bool
    )


def capped_times(table: ResultsTable) -> np.ndarray:
    """Each run's time, with the limit for one that failed."""
    return np.where(table.runs["failed"], time_limit(table), table.runs["value"].to_numpy(float))


def positive_times(table: ResultsTable) -> np.ndarray:
    """The same for ratios. A time of zero is below the clock's resolution, and counts as half the least other."""
    times = capped_times(table)
    return np.maximum(times, times[times > 0].min(initial=time_limit(table)) / 2)


@dataclass(frozen=True, eq=False)
class RunTimes:
    """A table's runs, in its order."""

    log_times: np.ndarray  # NaN for a crash
    log_steps: np.ndarray  # NaN unless the run finished, and counted some
    timed_out: np.ndarray
    runs: dict[str, AlgorithmRuns]

    @classmethod
    def of(cls, table: ResultsTable) -> "RunTimes":
        failed = table.runs["failed"].to_numpy(bool)
        is_crash = crashed(table)
        steps = table.runs.reindex(columns=["time"])["time"].to_numpy(float)
        return cls(
            log_times=np.where(is_crash, np.nan, np.log(positive_times(table))),
            log_steps=np.log(np.where((steps > 0) & ~failed, steps, np.nan)),
            timed_out=failed & ~is_crash,
            runs={name: AlgorithmRuns.of(table, name) for name in table.algorithms},
        )

    def paired(self, a: str, b: str, tolerance: float | None = None) -> "PairedTimes":
        """Runs are matched by number, and fewer runs are used in turn. Pairs with a crash are left out.

        Where the shorter time is within `tolerance` of the longer, as a share of it, both runs count as the longer.
        """
        sides = [self.runs[a], self.runs[b]]
        counts = np.array([side.counts for side in sides])
        pairs = np.where(counts.all(axis=0), counts.max(axis=0), 0)
        rows = np.repeat(np.arange(len(pairs)), pairs)
        numbers = np.arange(len(rows)) - (np.cumsum(pairs) - pairs)[rows]
        positions = np.array([side.positions[side.matching(rows, numbers)] for side in sides])
        is_known = ~np.isnan(self.log_times[positions]).any(axis=0)
        positions = positions[:, is_known]
        log_times = self.log_times[positions]
        is_level = -np.expm1(-np.ptp(log_times, axis=0)) <= (tolerance or 0.0)
        timed_out = self.timed_out[positions]
        return PairedTimes(
            instances=len(pairs),
            row=rows[is_known],
            log_times=np.where(is_level, log_times.max(axis=0), log_times),
            log_steps=self.log_steps[positions],
            timed_out=np.where(is_level, timed_out.any(axis=0), timed_out),
        )


@dataclass(frozen=True, eq=False)
class PairedTimes:
    """Two algorithms' runs, with a row for each algorithm and a column for each pair of runs."""

    instances: int
    row: np.ndarray  # each pair's instance
    log_times: np.ndarray  # that of the limit for a timeout
    log_steps: np.ndarray
    timed_out: np.ndarray

    def rows(self, chosen: np.ndarray) -> "PairedTimes":
        """The pairs of the instances at these positions."""
        places = np.full(self.instances, -1)
        places[chosen] = np.arange(len(chosen))
        kept = places[self.row] >= 0
        return replace(
            self,
            instances=len(chosen),
            row=places[self.row[kept]],
            log_times=self.log_times[:, kept],
            log_steps=self.log_steps[:, kept],
            timed_out=self.timed_out[:, kept],
        )

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.row, minlength=self.instances)

    @cached_property
    def is_solved(self) -> np.ndarray:
        """Whether either algorithm ever finished each instance."""
        return self.by_instance(self.timed_out.mean(axis=0)) < 1

    @property
    def capped_gaps(self) -> np.ndarray:
        """Each pair's log speed-up, with timeouts at the limit."""
        return self.log_times[1] - self.log_times[0]

    @property
    def lacks_median(self) -> bool:
        """Whether most runs of either algorithm timed out, so that its typical time was never seen."""
        return bool((self.timed_out @ (1 / self.counts[self.row]) > np.count_nonzero(self.counts) / 2).any())

    def by_instance(self, values: np.ndarray) -> np.ndarray:
        """The mean of each instance's known values, or NaN."""
        is_known = ~np.isnan(values)
        rows = self.row[is_known]
        with np.errstate(invalid="ignore"):
            return np.bincount(rows, values[is_known], self.instances) / np.bincount(rows, minlength=self.instances)

    def noise(self, values: np.ndarray) -> np.ndarray:
        """The variance that seeds and the clock give each instance's mean of these values."""
        squares = (values - self.by_instance(values)[self.row]) ** 2
        return np.nan_to_num(self.by_instance(squares)) / np.maximum(self.counts - 1, 1)

    def pseudo_values(self) -> np.ndarray:
        """One for each instance. Their mean is the mean log speed-up, and has its error. Alone they mean nothing.

        If one algorithm never finished, nothing can be fitted, and they are the gaps with timeouts at the limit.
        """
        if self._is_unfit or self.timed_out.all(axis=1).any():
            return self.by_instance(self.capped_gaps)
        return self.by_instance(self._pseudo_values[GAP])

    def expected_gaps(self) -> tuple[np.ndarray, np.ndarray]:
        """The log speed-up on each instance, given what was seen there, and the variance of its noise.

        An instance that shows nothing has the mean speed-up, so that it speaks for no cause.
        Only a clear trend of the gap with hardness is followed beyond the limit.
        """
        if self._is_unfit:
            gaps = self.by_instance(self.capped_gaps)
            usual = np.nanmean(gaps) if len(self.row) else 0.0
            return np.nan_to_num(gaps, nan=usual), self.noise(self.capped_gaps)
        model = replace(self._pairs, has_slope=self._has_trend())
        of_pairs = model.expected_gaps()
        is_shown = self.counts > 0 if model.has_slope else self.is_solved
        return np.where(is_shown, self.by_instance(of_pairs), model.parameters[GAP]), self.noise(of_pairs)

    def measured_gaps(self) -> tuple[np.ndarray, np.ndarray]:
        """The log speed-ups with no pull towards their mean, and the variance that timeouts add to each.

        Each is the normal measurement that would say as much as the instance's runs do, as in expectation propagation.
        Where neither algorithm finished, it is NaN.
        """
        if self._is_unfit:
            return self.expected_gaps()[0], np.zeros(self.instances)
        model = replace(self._pairs, has_slope=False)
        mean = model.parameters[GAP]
        reliabilities = self.by_instance(model.reliabilities()).clip(_LEAST_RELIABILITY)
        deviations = np.where(self.is_solved, self.by_instance(model.expected_gaps()) - mean, np.nan)
        return mean + deviations / reliabilities, model.gap_variance * (1 / reliabilities - 1)

    def _has_trend(self) -> bool:
        if self.lacks_median:
            return False
        return estimate_mean(self.by_instance(self._pseudo_values[SLOPE])[self.counts > 0]).excludes_zero(_CLEAR_TREND)

    @property
    def _is_unfit(self) -> bool:
        """Whether there is no need of a model, or nothing to fit it to."""
        return not self.timed_out.any() or bool(self.timed_out.all())

    @property
    def _pairs(self) -> CensoredPairs:
        limits = np.full(2, self.log_times.max())
        return CensoredPairs(self.log_times, self.timed_out, limits, 1 / self.counts[self.row])

    @cached_property
    def _pseudo_values(self) -> np.ndarray:
        return self._pairs.pseudo_values()
