"""What a trained selector keeps. Policies are plain data, so they save as JSON and load without scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from whywins.base.documents import pack_array, unpack_array
from whywins.causal.rules import Columns, Rule, indicators_of, probabilities
from whywins.problem.instance import ProblemInstance
from whywins.selection.neighbours import Decay, Neighbours, blocks, say_of
from whywins.selection.schedules import Planner, Tries
from whywins.selection.trees import Forecast, Trees

_NEIGHBOURS_SHARE = 1 / 3  # of the expected gain; the trees have the rest
_DECAY = Decay(offset=3, power=2)


class Policy:
    kind: ClassVar[str]
    needs: Sequence[str]  # the features that `choose` reads

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        """The position of the chosen algorithm for each instance."""
        raise NotImplementedError

    def tries(self, columns: Columns, choices: np.ndarray) -> Tries | None:
        """What to try briefly on each instance before its choice, if this policy makes schedules."""
        return None

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def details(self) -> dict[str, Any]:
        """What a reader may want to know of it, by name."""
        return {}

    def _rows(self, columns: Columns, count: int) -> np.ndarray:
        rows = np.empty((count, len(self.needs)))
        for place, name in enumerate(self.needs):
            rows[:, place] = columns[name]
        return rows


@dataclass(frozen=True, eq=False)
class ForestPolicy(Policy):
    """It chooses the least loss that its trees expect."""

    kind: ClassVar[str] = "forest"
    needs: Sequence[str]
    trees: Trees

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> "ForestPolicy":
        return cls(saved["needs"], Trees.from_dict(saved, len(saved["needs"]), algorithms))

    def to_dict(self) -> dict[str, Any]:
        return {"needs": list(self.needs), **self.trees.to_dict()}

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        return self.choose_rows(self._rows(columns, count))

    def choose_rows(self, rows: np.ndarray) -> np.ndarray:
        return self.trees.least_loss(rows)


def cautious_choices(forecast: Forecast, caution: float | np.ndarray, single_best: int) -> np.ndarray:
    """The algorithm whose gain over the single best most exceeds `caution` times its doubt, if any does."""
    assured = forecast.gain - caution * forecast.doubt
    return np.where(assured.max(axis=1) > 0, assured.argmax(axis=1), single_best)


@dataclass(frozen=True)
class Tier:
    """Instances that have a training instance within `reach` are chosen for with this caution."""

    reach: float
    caution: float


@dataclass(frozen=True, eq=False)
class RegretPolicy(Policy):
    """It leaves the single best where it expects to gain, and asks for more the farther it is from what it saw."""

    kind: ClassVar[str] = "regret"
    needs: Sequence[str]
    single_best: int
    by_instance: Trees  # grown on resampled instances
    by_group: Trees | None  # grown on resampled groups; it has a say on instances that are not familiar
    neighbours: Neighbours
    neighbour_losses: np.ndarray  # on the trees' scale
    familiar: Tier  # as near as training instances are to each other
    strange: Tier  # as near as they are to other groups
    caution_beyond: float
    planner: Planner | None = None

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> "RegretPolicy":
        features = len(saved["needs"])
        neighbours = Neighbours.from_dict(saved["neighbours"], features)
        neighbour_losses = unpack_array(saved["neighbour_losses"])
        if neighbour_losses.shape != (len(neighbours), algorithms) or saved["single_best"] not in range(algorithms):
            raise ValueError("its algorithms are inconsistent")
        return cls(
            needs=saved["needs"],
            single_best=int(saved["single_best"]),
            by_instance=Trees.from_dict(saved["by_instance"], features, algorithms),
            by_group=Trees.from_dict(saved["by_group"], features, algorithms) if saved["by_group"] else None,
            neighbours=neighbours,
            neighbour_losses=neighbour_losses,
            familiar=Tier(**{key: float(value) for key, value in saved["familiar"].items()}),
            strange=Tier(**{key: float(value) for key, value in saved["strange"].items()}),
            caution_beyond=float(saved["caution_beyond"]),
            planner=Planner.from_dict(saved["planner"], algorithms, len(neighbours)) if saved["planner"] else None,
        )

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "by_instance": self.by_instance.to_dict(),
            "by_group": self.by_group.to_dict() if self.by_group else None,
            "neighbours": self.neighbours.to_dict(),
            "neighbour_losses": pack_array(self.neighbour_losses),
            "planner": self.planner.to_dict() if self.planner else None,
        }

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        rows = self._rows(columns, count)
        choices = np.empty(count, int)
        for block in blocks(count):
            choices[block] = self._choose_rows(rows[block])
        return choices

    def _choose_rows(self, rows: np.ndarray) -> np.ndarray:
        distances = self.neighbours.distances(rows)
        nearest = distances.min(axis=1, keepdims=True)
        is_familiar = nearest <= self.familiar.reach
        caution = np.select(
            [is_familiar, nearest <= self.strange.reach],
            [self.familiar.caution, self.strange.caution],
            self.caution_beyond,
        )
        forecast = self.by_instance.forecast(rows, self.single_best)
        if self.by_group is not None:
            across_groups = self.by_group.forecast(rows, self.single_best)
            forecast = Forecast(
                gain=np.where(is_familiar, forecast.gain, (forecast.gain + across_groups.gain) / 2),
                doubt=np.where(is_familiar, forecast.doubt, across_groups.doubt),
            )
        losses = say_of(distances, _DECAY) @ self.neighbour_losses
        neighbours_gain = losses[:, [self.single_best]] - losses
        gain = (1 - _NEIGHBOURS_SHARE) * forecast.gain + _NEIGHBOURS_SHARE * neighbours_gain
        return cautious_choices(Forecast(gain, forecast.doubt), caution, self.single_best)

    def tries(self, columns: Columns, choices: np.ndarray) -> Tries | None:
        if self.planner is None:
            return None
        rows = self._rows(columns, len(choices))
        tries = Tries.none(len(choices))
        for block in blocks(len(choices)):
            planned = self.planner.plan(self.neighbours.distances(rows[block]), choices[block])
            tries.algorithms[block] = planned.algorithms
            tries.limits[block] = planned.limits
        return tries


class Duel(NamedTuple):
    first: int
    second: int
    rules: tuple[Rule, ...]


@dataclass(frozen=True, eq=False)
class PairwisePolicy(Policy):
    """The pre-run rules of each pair. It chooses the algorithm whose worst duel is the most favourable."""

    kind: ClassVar[str] = "pairwise"
    duels: list[Duel]
    preference: list[int]  # the algorithms from best to worst overall, which settles ties

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> "PairwisePolicy":
        duels = [Duel(first, second, tuple(map(Rule.from_dict, rules))) for first, second, rules in saved["duels"]]
        return cls(duels, saved["preference"])

    def to_dict(self) -> dict[str, Any]:
        return {"duels": self.duels, "preference": self.preference}

    def __post_init__(self) -> None:
        object.__setattr__(self, "needs", indicators_of([rule for duel in self.duels for rule in duel.rules]))

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        worst = np.ones((count, len(self.preference)))
        for duel in self.duels:
            chances = probabilities(duel.rules, columns, count)
            lead = chances[:, 0] - chances[:, 1]
            worst[:, duel.first] = np.minimum(worst[:, duel.first], lead)
            worst[:, duel.second] = np.minimum(worst[:, duel.second], -lead)
        return np.array(self.preference)[worst[:, self.preference].argmax(axis=1)]


POLICIES: dict[str, Any] = {policy.kind: policy for policy in (ForestPolicy, RegretPolicy, PairwisePolicy)}
