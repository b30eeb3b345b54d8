"""The runs on which settings are compared, weighted by the model's own runs. A slot is one seed of one instance."""

from dataclasses import dataclass

import numpy as np

from whywins.results.effort import CLOCK_SHIFT
from whywins.results.table import ResultsTable

CLOCK_TICK = 0.0002  # seconds; shorter runs cannot be told apart by their time
_MOST_COUNT = 20  # whole values that seldom differ by more are counts, and one unit is worth the same everywhere
_UNEVEN_SIZES = 10  # between the first and the ninth decile
_UNEVEN_SPREADS = 1000
_TIE_BREAK = 0.001  # of the usual spread in quality, for the parent's whole effort
# A run's chance is shared out evenly, by effort, and by what can change in quality.
_EVEN_SHARE = 0.25
_EFFORT_SHARE = 0.25
_QUALITY_SHARE = 0.5


@dataclass(frozen=True)
class Benchmark:
    """Weights undo the unequal chances, so that a weighted mean estimates the plain mean over instances."""

    slots: np.ndarray
    rows: np.ndarray  # each slot's instance
    weights: np.ndarray

    @classmethod
    def drawn(cls, interest: np.ndarray, repeats: int, size: int, rng: np.random.Generator) -> "Benchmark":
        """Sequential Poisson sampling: each instance gets slots in proportion to its interest, up to `repeats`."""
        keys = ((rng.random(len(interest))[:, None] + np.arange(repeats)) / interest[:, None]).ravel()
        order = np.argsort(keys, kind="stable")
        threshold = keys[order[size]] if size < len(keys) else np.inf
        slots = rng.permutation(order[:size])
        rows = slots // repeats
        return cls(slots, rows, 1 / np.minimum(threshold * interest[rows], repeats))

    @classmethod
    def even(cls, slots: np.ndarray, repeats: int) -> "Benchmark":
        return cls(slots, slots // repeats, np.ones(len(slots)))

    def __len__(self) -> int:
        return len(self.slots)

    def part(self, chosen: np.ndarray) -> "Benchmark":
        return Benchmark(self.slots[chosen], self.rows[chosen], self.weights[chosen])

    def first(self, count: float) -> "Benchmark":
        """At most so many slots. Their order is random, so these are a fair sample of the rest."""
        return self.part(np.arange(len(self)) < count)

    def cycled(self, start: int, count: int) -> "Benchmark":
        """So many slots from this place on. After the last, the first come again."""
        return self.part(np.arange(start, start + count) % len(self))

    def within(self, instances: np.ndarray) -> "Benchmark":
        """The slots of the instances where this mask is true."""
        return self.part(instances[self.rows])


@dataclass(frozen=True)
class Pilot:
    """Each array has an entry for each instance."""

    units: np.ndarray  # a difference in the objective is divided by this
    worst: np.ndarray  # the highest cost seen, or NaN where every run failed
    effort: np.ndarray  # the parent's
    interest: np.ndarray  # in proportion to the runs that it deserves
    groups: np.ndarray
    counts_evaluations: bool  # or else effort is in seconds
    effort_price: float  # so small that effort only breaks ties in quality

    @classmethod
    def of(cls, table: ResultsTable, parent: str) -> "Pilot":
        costs = (table.runs["value"] * table.measure.sign).mask(table.runs["failed"])
        by_instance = costs.groupby(table.run_rows)
        lowest = by_instance.min().to_numpy()
        worst = by_instance.max().to_numpy()
        spreads = np.nan_to_num(worst - lowest)
        sizes = np.nan_to_num(np.maximum(np.abs(lowest), np.abs(worst)))
        units = _units(spreads, sizes, is_whole=bool((costs.dropna() % 1 == 0).all()))

        evaluations = table.means("time")[parent]
        counts_evaluations = table.measure.time == "evaluations" and bool(evaluations.sum() > 0)
        effort = evaluations if counts_evaluations else table.means("seconds")[parent].clip(lower=CLOCK_TICK)
        effort = effort.fillna(effort.mean()).fillna(CLOCK_TICK).to_numpy()

        room = _room(table, parent, lowest) / units
        interest = _EVEN_SHARE + _EFFORT_SHARE * _relative(effort) + _QUALITY_SHARE * _relative(np.sqrt(room))
        usual_spread = float((spreads / units).mean()) or _TIE_BREAK * float((sizes / units).mean()) or 1.0
        breaks_ties = counts_evaluations and table.win_rule.win != "quality"
        return cls(
            units=units,
            worst=worst,
            effort=effort,
            interest=interest,
            groups=table.groups.codes,
            counts_evaluations=counts_evaluations,
            effort_price=_TIE_BREAK * usual_spread / float(effort.mean()) if breaks_ties else 0.0,
        )

    @classmethod
    def of_run_times(cls, table: ResultsTable, parent: str) -> "Pilot":
        """Times count against the parent's own plus its median: neither hard nor lucky instances then decide alone."""
        seconds = table.means("written")[parent]
        seconds = seconds.fillna(seconds.max()).to_numpy()
        return cls(
            units=seconds + np.median(seconds) + CLOCK_SHIFT,
            worst=table.values.max(axis=1).to_numpy(),
            effort=np.ones(len(table)),
            interest=np.ones(len(table)),
            groups=table.groups.codes,
            counts_evaluations=False,
            effort_price=0.0,
        )


def _units(spreads: np.ndarray, sizes: np.ndarray, is_whole: bool) -> np.ndarray:
    """The objective's own unit, unless a few instances would then decide every mean."""
    varies = spreads > 0
    if not varies.any():
        return np.where(sizes > 0, sizes, sizes.max() or 1.0)
    if is_whole and np.quantile(spreads[varies], 0.9) <= _MOST_COUNT:
        return np.ones(len(spreads))
    grows_with_size = np.log(spreads[varies] / sizes[varies]).std() < np.log(spreads[varies]).std()
    if grows_with_size and _decile_ratio(sizes[varies]) > _UNEVEN_SIZES:
        return np.where(sizes > 0, sizes, np.median(sizes[varies]))
    if _decile_ratio(spreads[varies]) > _UNEVEN_SPREADS:
        return np.where(varies, np.maximum(spreads, np.quantile(spreads[varies], 0.1)), np.median(spreads[varies]))
    return np.ones(len(spreads))


def _room(table: ResultsTable, parent: str, lowest: np.ndarray) -> np.ndarray:
    """How far the parent is from a bound, or else how far the pair are from the best of their runs."""
    room = table.costs.max(axis=1).to_numpy() - lowest
    if "bound" in table.instances:
        to_bound = table.costs[parent].to_numpy() - table.measure.sign * table.instances["bound"].to_numpy()
        room = np.where(np.isnan(to_bound), room, to_bound)
    return np.nan_to_num(room).clip(min=0)


def _decile_ratio(values: np.ndarray) -> float:
    low, high = np.quantile(values, [0.1, 0.9])
    return float(high / low)


def _relative(values: np.ndarray) -> np.ndarray:
    return values / values.mean() if values.any() else np.ones(len(values))
