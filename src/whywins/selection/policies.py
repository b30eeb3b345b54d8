"""What a trained selector keeps. Policies are plain data, so they save as JSON and load without scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self

import numpy as np

from whywins.base.documents import Tagged
from whywins.causal.experience import Experience
from whywins.causal.forest import Forest, feature_rows
from whywins.causal.rules import Columns, Rule, indicators_of, probabilities
from whywins.problem.instance import ProblemInstance
from whywins.selection.schedules import Planner, Tries

# Trees that all agree may still have missed a rare disaster: this is one tree in a hundred losing by the usual spread.
_LEAST_DOUBT = 0.1


class SelectionPolicy(Tagged):
    experience: Experience | None = None

    @property
    def needs(self) -> Sequence[str]:
        """The features that `choose` reads."""
        return ()

    def fits(self, algorithms: int) -> bool:
        """Whether it chooses among this many, as a damaged file's may not."""
        raise NotImplementedError

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        """The position of the chosen algorithm for each instance."""
        raise NotImplementedError

    def support(self, columns: Columns, choices: np.ndarray) -> np.ndarray:
        """How clear each choice is, from 0 to 1, or NaN if this policy cannot tell. It is no probability yet."""
        return np.full(len(choices), np.nan)

    def are_of_known_groups(self, columns: Columns, count: int) -> np.ndarray:
        """Whether each instance could have siblings in training. A policy that cannot tell takes them all to."""
        return np.ones(count, bool) if self.experience is None else self.experience.are_siblings(columns, count)

    def tries(self, columns: Columns, choices: np.ndarray) -> Tries | None:
        """What to try briefly on each instance before its choice, if this policy makes schedules."""
        return None

    def details(self) -> dict[str, object]:
        """What a reader may want to know of it, by name."""
        return {}


@dataclass(frozen=True)
class Forecast:
    """What trees expect, with a row for each instance and a column for each algorithm."""

    gain: np.ndarray  # the mean of the trees' gains over a baseline algorithm
    doubt: np.ndarray  # the root mean square of their losses to it, since a large gain is no risk

    @classmethod
    def of(cls, forest: Forest, rows: np.ndarray, baseline: int, voters: np.ndarray | None = None) -> Self:
        """`voters` says, for each tree and row, whether the tree has a say there. By default all do."""
        if voters is None:
            voters = np.ones((len(forest.roots), len(rows)), bool)
        sums = np.empty((len(rows), forest.outputs))
        squares = np.empty_like(sums)
        for block, losses in forest.predictions(rows):
            gains = np.subtract(losses[:, :, [baseline]], losses, dtype=float)
            gains[~voters[:, block]] = 0.0
            sums[block] = gains.sum(axis=0)
            squares[block] = np.square(np.minimum(gains, 0.0)).sum(axis=0)
        counts = np.maximum(voters.sum(axis=0), 1)[:, None]
        return cls(gain=sums / counts, doubt=np.sqrt(squares / counts))

    def choices(
        self, baseline: int, caution: float | np.ndarray = 0.0, least_doubt: float = _LEAST_DOUBT
    ) -> np.ndarray:
        """The algorithm whose gain most exceeds `caution` times its doubt, or the baseline if none does."""
        assured = self.gain - caution * np.maximum(self.doubt, least_doubt)
        return np.where(assured.max(axis=1) > 0, assured.argmax(axis=1), baseline)


@dataclass(frozen=True, eq=False)
class ForestPolicy(SelectionPolicy):
    """It chooses the least loss that its trees expect, and leaves the single best with caution."""

    kind: ClassVar[str] = "forest"
    forest: Forest
    single_best: int = 0
    caution: float = 0.0
    caution_on_new_groups: float = 0.0
    experience: Experience | None = None
    planner: Planner | None = None
    medians: dict[str, float] = field(default_factory=dict)  # of the features that no training instance lacked

    @property
    def needs(self) -> Sequence[str]:
        return self.forest.needs

    def fits(self, algorithms: int) -> bool:
        return (
            self.forest.outputs == algorithms
            and self.single_best in range(algorithms)
            and (self.experience is None or self.experience.names == self.needs)
            and (self.planner is None or self.planner.fits(algorithms, len(self.needs)))
        )

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        caution = np.full((count, 1), self.caution)
        if self.caution_on_new_groups != self.caution:
            caution[~self.are_of_known_groups(columns, count)] = self.caution_on_new_groups
        forecast = Forecast.of(self.forest, self._rows(columns, count), self.single_best)
        return forecast.choices(self.single_best, caution)

    def support(self, columns: Columns, choices: np.ndarray) -> np.ndarray:
        """The share of the trees that put the choice among the best."""
        support = np.empty(len(choices))
        for block, losses in self.forest.predictions(self._rows(columns, len(choices))):
            of_choices = losses[:, np.arange(losses.shape[1]), choices[block]]
            support[block] = (of_choices <= losses.min(axis=2)).mean(axis=0)
        return support

    def tries(self, columns: Columns, choices: np.ndarray) -> Tries | None:
        if self.planner is None:
            return None
        return self.planner.plan(feature_rows(columns, self.needs, len(choices)), choices)

    def _rows(self, columns: Columns, count: int) -> np.ndarray:
        """Trees that never saw a feature blank would take a blank for its lowest value."""
        rows = feature_rows(columns, self.needs, count)
        np.copyto(rows, [self.medians.get(name, np.nan) for name in self.needs], where=np.isnan(rows))
        return rows


class PairRules(NamedTuple):
    first: int
    second: int
    rules: tuple[Rule, ...]


@dataclass(frozen=True, eq=False)
class PairwisePolicy(SelectionPolicy):
    """The pre-run rules of each pair. It chooses the algorithm that fares best against its hardest rival."""

    kind: ClassVar[str] = "pairwise"
    pairs: list[PairRules]
    preference: list[int]  # the algorithms from best to worst overall, which settles ties

    @property
    def needs(self) -> Sequence[str]:
        return indicators_of([rule for pair in self.pairs for rule in pair.rules])

    def fits(self, algorithms: int) -> bool:
        named = {algorithm for pair in self.pairs for algorithm in (pair.first, pair.second)}
        return sorted(self.preference) == list(range(algorithms)) and named <= set(self.preference)

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        worst = np.ones((count, len(self.preference)))
        for pair in self.pairs:
            chances = probabilities(pair.rules, columns, count)
            lead = chances[:, 0] - chances[:, 1]
            worst[:, pair.first] = np.minimum(worst[:, pair.first], lead)
            worst[:, pair.second] = np.minimum(worst[:, pair.second], -lead)
        return np.array(self.preference)[worst[:, self.preference].argmax(axis=1)]

    def support(self, columns: Columns, choices: np.ndarray) -> np.ndarray:
        """The chance that the choice does not lose to its hardest rival."""
        risks = np.zeros((len(choices), len(self.preference)))
        for pair in self.pairs:
            chances = probabilities(pair.rules, columns, len(choices))
            risks[:, pair.first] = np.maximum(risks[:, pair.first], chances[:, 1])
            risks[:, pair.second] = np.maximum(risks[:, pair.second], chances[:, 0])
        return 1 - risks[np.arange(len(choices)), choices]
