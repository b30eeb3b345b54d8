"""Schedules: algorithms to try briefly before the chosen one, planned from the nearest training instances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from whywins.base.kernel import kernel
from whywins.base.rounding import significant
from whywins.selection.neighbours import Decay, Neighbours, blocks, weights_by_rank

# Settled on simulated run times and on the development scenarios of studies/selectors.
MOST_TRIES = 4
_SHARES_OF_CUTOFF = (0.003, 0.01, 0.03, 0.1, 0.2, 0.33)  # the limits that a try may have
_MOST_OF_CUTOFF = 0.45  # for all tries together, so that the chosen algorithm keeps the larger part
_ERRORS = 0.8  # a try's expected gain must exceed this many standard errors
_TAIL = 0.5  # the smaller, the more a quick neighbour warns that this instance may be slow
_DECAY = Decay(offset=2, power=1.5)


class Try(NamedTuple):
    algorithm: int
    limit: float


@dataclass(frozen=True)
class Tries:
    """A row for each instance and a column for each try, in order. A limit of 0 marks an unused place."""

    algorithms: np.ndarray
    limits: np.ndarray

    @classmethod
    def none(cls, count: int) -> Self:
        return cls(np.zeros((count, MOST_TRIES), np.int64), np.zeros((count, MOST_TRIES)))

    def of(self, row: int) -> list[Try]:
        places = zip(self.algorithms[row].tolist(), self.limits[row].tolist(), strict=True)
        return [Try(algorithm, limit) for algorithm, limit in places if limit]


def limits_of(shares: tuple[float, ...], cutoff: float) -> list[float]:
    """Round numbers, since a user reads them."""
    return [significant(share * cutoff, 3) for share in shares]


def with_try(tries: Sequence[Try], new: Try) -> list[Try]:
    """The shortest runs first."""
    return sorted([*tries, new], key=lambda step: step.limit)


def time_with_try(needed: np.ndarray, limit: np.ndarray | float, rest: np.ndarray) -> np.ndarray:
    """The time spent on each instance if a try comes first, and `rest` follows where it needed more than its limit."""
    return np.where((needed <= limit) & (limit > 0), needed, limit + rest)


@dataclass(frozen=True, eq=False)
class Planner:
    """The run times of the training instances, from which it plans tries for a new one."""

    neighbours: Neighbours
    times: np.ndarray  # algorithms by training instances
    time_left: np.ndarray  # after the presolvers and the features; 0 where an instance is settled by then
    cutoff: float
    penalty: float  # the cost of not finishing

    def fits(self, algorithms: int, features: int) -> bool:
        instances = len(self.neighbours)
        shapes = (self.times.shape, self.time_left.shape, self.neighbours.weights.shape)
        return shapes == ((algorithms, instances), (instances,), (features,))

    def plan(self, rows: np.ndarray, choices: np.ndarray, own_places: np.ndarray | None = None) -> Tries:
        """The training instances that are still unsolved have a say, but not on themselves, at their `own_places`."""
        tries = Tries.none(len(choices))
        is_open = self.time_left > 0
        if not is_open.any():
            return tries
        among_open = replace(
            self, times=np.ascontiguousarray(self.times[:, is_open]), time_left=self.time_left[is_open]
        )
        limits = np.array(limits_of(_SHARES_OF_CUTOFF, self.cutoff))
        for block in blocks(len(choices)):
            distances = self.neighbours.distances(rows[block])
            if own_places is not None:
                distances[np.arange(len(distances)), own_places[block]] = np.inf
            weights = weights_by_rank(np.ascontiguousarray(distances[:, is_open]), _DECAY)
            for row, own_weights in enumerate(weights, block.start):
                for place, step in enumerate(among_open._schedule(choices[row], own_weights, limits)):
                    tries.algorithms[row, place] = step.algorithm
                    tries.limits[row, place] = step.limit
        return tries

    def _schedule(self, choice: int, weights: np.ndarray, limits: np.ndarray) -> list[Try]:
        """Add the try that most lowers the weighted neighbours' cost, while one clearly does."""
        planned: list[Try] = []
        while len(planned) < MOST_TRIES:
            spent = self.times[choice]
            for algorithm, limit in reversed(planned):
                spent = time_with_try(self.times[algorithm], limit, spent)
            taken = sum(step.limit for step in planned)
            allowed = limits[limits + taken <= _MOST_OF_CUTOFF * self.cutoff]
            merits = _merits(self.times, spent, self.time_left, self.penalty, weights, allowed)
            merits[[choice, *(step.algorithm for step in planned)]] = 0
            if not (merits > 0).any():
                break
            algorithm, place = divmod(int(merits.argmax()), len(allowed))
            planned = with_try(planned, Try(algorithm, allowed[place]))
        return planned


@kernel
def _merits(
    times: np.ndarray, costs: np.ndarray, time_left: np.ndarray, penalty: float, weights: np.ndarray, limits: np.ndarray
) -> np.ndarray:
    """For each algorithm and limit, what trying it first saves on the weighted neighbours, less the doubt.

    A delay seldom pushes any one neighbour past the cutoff, which would make it look free. So each that still
    finishes bears a risk, which grows with the share of its time that it needed and the share that the try takes.
    """
    merits = np.empty((len(times), len(limits)))
    present = np.where(costs <= time_left, costs, penalty)
    price_of_delay = 1 + penalty / time_left * _TAIL * (costs / time_left) ** _TAIL
    for algorithm, own_times in enumerate(times):
        for place, limit in enumerate(limits):
            total = 0.0
            squares = 0.0
            for neighbour, time in enumerate(own_times):
                if time <= min(limit, time_left[neighbour]):
                    gain = weights[neighbour] * (present[neighbour] - time)
                    total += gain
                    squares += gain * gain
                elif limit + costs[neighbour] > time_left[neighbour]:
                    total -= weights[neighbour] * (penalty - present[neighbour])
                else:
                    total -= weights[neighbour] * price_of_delay[neighbour] * limit
            merits[algorithm, place] = total - _ERRORS * np.sqrt(squares)
    return merits
