"""How the default selector of format 2 chooses and states its odds. Nothing trains these; only files hold them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whywins.causal.forest import Forest, feature_rows
from whywins.causal.rules import Columns
from whywins.problem.instance import ProblemInstance
from whywins.selection.neighbours import Decay, Neighbours, blocks, weights_by_rank
from whywins.selection.policies import Forecast, ForestPolicy
from whywins.selection.record import Basis, Calibration, Counted, Hits, Odds

_NEIGHBOURS_SHARE = 1 / 3  # of the expected gain; the trees have the rest
_DECAY = Decay(offset=3, power=2)


@dataclass(frozen=True, eq=False, kw_only=True)
class BlendedPolicy(ForestPolicy):
    """It blends trees with the nearest instances. Far from those, it leaves the single best only if all agree."""

    kind: ClassVar[str] = "blended"
    by_group: Forest | None  # grown on resampled groups
    neighbours: Neighbours
    neighbour_losses: np.ndarray  # on the trees' scale
    reach: float  # an instance is of a known group if a training instance is this near

    def fits(self, algorithms: int) -> bool:
        return (
            super().fits(algorithms)
            and (self.by_group is None or (self.by_group.needs, self.by_group.outputs) == (self.needs, algorithms))
            and len(self.neighbours.weights) == len(self.needs)
            and self.neighbour_losses.shape == (len(self.neighbours), algorithms)
        )

    def choose(self, columns: Columns, instances: Sequence[ProblemInstance] | None, count: int) -> np.ndarray:
        rows = feature_rows(columns, self.needs, count)
        losses_nearby = np.empty((count, self.forest.outputs))
        for block in blocks(count):
            weights = weights_by_rank(self.neighbours.distances(rows[block]), _DECAY)
            losses_nearby[block] = weights @ self.neighbour_losses
        gain_nearby = losses_nearby[:, [self.single_best]] - losses_nearby
        by_instance = Forecast.of(self.forest, rows, self.single_best)
        by_group = by_instance if self.by_group is None else Forecast.of(self.by_group, rows, self.single_best)

        is_known = self.are_of_known_groups(columns, count)[:, None]
        trees_gain = np.where(is_known, by_instance.gain, (by_instance.gain + by_group.gain) / 2)
        gain = (1 - _NEIGHBOURS_SHARE) * trees_gain + _NEIGHBOURS_SHARE * gain_nearby
        all_agree = (by_instance.gain > 0) & (by_group.gain > 0) & (gain_nearby > 0)
        forecast = Forecast(
            gain=np.where(is_known | all_agree, gain, 0.0), doubt=np.where(is_known, by_instance.doubt, by_group.doubt)
        )
        caution = np.where(is_known, self.caution, self.caution_on_new_groups)
        return forecast.choices(self.single_best, caution, least_doubt=0.0)

    def are_of_known_groups(self, columns: Columns, count: int) -> np.ndarray:
        rows = feature_rows(columns, self.needs, count)
        are_known = np.empty(count, bool)
        for block in blocks(count):
            are_known[block] = self.neighbours.distances(rows[block]).min(axis=1) <= self.reach
        return are_known


@dataclass(frozen=True)
class BandedCalibration(Calibration):
    """Held-out choices, counted in bands of support."""

    kind: ClassVar[str] = "banded"
    edges: list[float]  # the least support in each band but the first
    bands: list[Hits]

    def __post_init__(self) -> None:
        if len(self.bands) != len(self.edges) + 1 or self.edges != sorted(self.edges):
            raise ValueError("its record is inconsistent")

    def odds(self, support: np.ndarray, algorithms: int) -> list[Odds]:
        counted = Counted.BAND if self.edges else Counted.ALL
        by_band = [Odds(hits.rate(1 / algorithms), Basis(counted, hits, self.of_known_groups)) for hits in self.bands]
        return [by_band[band] for band in np.searchsorted(self.edges, support, "right").tolist()]
