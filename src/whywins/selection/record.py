"""How a selector's choices fared on held-out instances, which gives its predictions their probabilities."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar, NamedTuple, Self

import numpy as np

from whywins.base.documents import Tagged
from whywins.causal.calibration import best_sharpness, sharpened


@dataclass(frozen=True)
class Hits:
    """How many of some held-out choices were among the best."""

    best: int
    chosen: int
    groups: int | None = None  # that they came from, if whole groups were held out

    def __post_init__(self) -> None:
        if not 0 <= self.best <= self.chosen or not 0 <= (self.groups or 0) <= self.chosen:
            raise ValueError("its record is inconsistent")

    @classmethod
    def of(cls, are_best: np.ndarray, groups: np.ndarray | None = None) -> Self:
        return cls(int(are_best.sum()), len(are_best), None if groups is None else len(np.unique(groups)))

    def rate(self, prior: float = 0.5) -> float:
        """By Laplace's rule, so that a short record claims no certainty. Siblings may share luck, so count as one."""
        weight = self.groups or self.chosen
        successes = weight * self.best / max(self.chosen, 1)
        return (successes + 2 * prior) / (weight + 2)


class Counted(Enum):
    """Which held-out choices a probability was counted from."""

    ALL = auto()
    SCALED = auto()  # all, and it rises with the policy's support
    BAND = auto()  # those of like support
    ALGORITHM = auto()  # those of the same algorithm
    REGARDLESS = auto()  # those of the same algorithm, out of all the instances


class Basis(NamedTuple):
    counted: Counted
    hits: Hits
    of_known_groups: bool = False


class Odds(NamedTuple):
    probability: float
    basis: Basis


@dataclass(frozen=True)
class Calibration(Tagged):
    """From a policy's support for a choice to the probability that the choice is among the best."""

    of_known_groups: bool  # whether the instances were held out with their siblings left in training

    def odds(self, support: np.ndarray, algorithms: int) -> list[Odds]:
        raise NotImplementedError


@dataclass(frozen=True)
class ScaledCalibration(Calibration):
    """Temperature scaling. Trees disagree on noise too, so the result is drawn towards the overall rate."""

    kind: ClassVar[str] = "scaled"
    hits: Hits
    sharpness: float
    slope: float  # of being among the best on the scaled support, from 0 to 1

    @classmethod
    def fit(cls, support: np.ndarray, are_best: np.ndarray, algorithms: int, groups: np.ndarray | None = None) -> Self:
        """`groups` are those of the instances, if whole groups were held out."""
        hits = Hits.of(are_best, groups)
        votes = _votes(support, algorithms)
        sharpness = best_sharpness(votes, [1.0] * algorithms, 0, hits.rate(1 / algorithms))
        scaled = _scaled(votes, sharpness)
        slope = np.cov(scaled, are_best, bias=True)[0, 1] / scaled.var() if np.ptp(scaled) else 0.0
        return cls(False, hits, sharpness, float(np.clip(slope, 0, 1)))

    def odds(self, support: np.ndarray, algorithms: int) -> list[Odds]:
        rate = self.hits.rate(1 / algorithms)
        probabilities = rate + self.slope * (_scaled(_votes(support, algorithms), self.sharpness) - rate)
        basis = Basis(Counted.SCALED if self.slope else Counted.ALL, self.hits, self.of_known_groups)
        return [Odds(probability, basis) for probability in probabilities.tolist()]


def _votes(support: np.ndarray, algorithms: int) -> np.ndarray:
    """The choice comes first, and its rivals share the rest. Votes are per rival, so that doubt does not mount up."""
    rivals = algorithms - 1
    return np.column_stack([rivals * support, *[1 - support] * rivals])


def _scaled(votes: np.ndarray, sharpness: float) -> np.ndarray:
    return sharpened(votes, [1.0] * votes.shape[1], sharpness)[:, 0]
