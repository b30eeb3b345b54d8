"""What the default selector keeps once trained, and how it chooses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from whywins.base.documents import pack_array, unpack_array
from whywins.causal.rules import Columns
from whywins.problem.instance import ProblemInstance
from whywins.selection.neighbours import Decay, Neighbours, blocks, weights_by_rank
from whywins.selection.policy import Policy
from whywins.selection.schedules import Planner, Tries
from whywins.selection.trees import Forecast, Trees

_NEIGHBOURS_SHARE = 1 / 3  # of the expected gain; the trees have the rest
_DECAY = Decay(offset=3, power=2)


def cautious_choices(forecast: Forecast, caution: float | np.ndarray, single_best: int) -> np.ndarray:
    """The algorithm whose gain over the single best most exceeds `caution` times its doubt, if any does."""
    assured = forecast.gain - caution * forecast.doubt
    return np.where(assured.max(axis=1) > 0, assured.argmax(axis=1), single_best)


@dataclass(frozen=True, eq=False)
class RegretPolicy(Policy):
    """It leaves the single best where it expects to gain: on an unfamiliar instance, only if all its models agree."""

    kind: ClassVar[str] = "regret"
    needs: Sequence[str]
    single_best: int
    by_instance: Trees  # grown on resampled instances
    by_group: Trees | None  # grown on resampled groups; they have a say on unfamiliar instances
    neighbours: Neighbours
    neighbour_losses: np.ndarray  # on the trees' scale
    reach: float  # an instance is familiar if a training instance is this near
    familiar_caution: float
    unfamiliar_caution: float
    planner: Planner | None = None

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], algorithms: int) -> Self:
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
            reach=float(saved["reach"]),
            familiar_caution=float(saved["familiar_caution"]),
            unfamiliar_caution=float(saved["unfamiliar_caution"]),
            planner=Planner.from_dict(saved["planner"], algorithms, len(neighbours)) if saved["planner"] else None,
        )

    def to_dict(self) -> dict[str, object]:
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
        is_familiar = self._are_near(distances)[:, None]
        losses_nearby = weights_by_rank(distances, _DECAY) @ self.neighbour_losses
        gain_nearby = losses_nearby[:, [self.single_best]] - losses_nearby
        by_instance = self.by_instance.forecast(rows, self.single_best)
        by_group = by_instance if self.by_group is None else self.by_group.forecast(rows, self.single_best)

        trees_gain = np.where(is_familiar, by_instance.gain, (by_instance.gain + by_group.gain) / 2)
        gain = (1 - _NEIGHBOURS_SHARE) * trees_gain + _NEIGHBOURS_SHARE * gain_nearby
        all_agree = (by_instance.gain > 0) & (by_group.gain > 0) & (gain_nearby > 0)
        forecast = Forecast(
            gain=np.where(is_familiar | all_agree, gain, 0.0),
            doubt=np.where(is_familiar, by_instance.doubt, by_group.doubt),
        )
        caution = np.where(is_familiar, self.familiar_caution, self.unfamiliar_caution)
        return cautious_choices(forecast, caution, self.single_best)

    def _are_near(self, distances: np.ndarray) -> np.ndarray:
        return distances.min(axis=1) <= self.reach

    def support(self, columns: Columns, choices: np.ndarray) -> np.ndarray:
        return self.by_instance.votes(self._rows(columns, len(choices)), choices)

    def are_familiar(self, columns: Columns, count: int) -> np.ndarray:
        rows = self._rows(columns, count)
        are_familiar = np.empty(count, bool)
        for block in blocks(count):
            are_familiar[block] = self._are_near(self.neighbours.distances(rows[block]))
        return are_familiar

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
