"""How a selector's choices fared on held-out instances, which gives its predictions their probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np


class Tally(NamedTuple):
    """How many of some held-out choices were among the best."""

    best: int
    chosen: int
    groups: int | None = None  # that they came from, if whole groups were held out

    @classmethod
    def from_list(cls, saved: Sequence[int]) -> Self:
        tally = cls(*saved)
        if not 0 <= tally.best <= tally.chosen or not 0 <= (tally.groups or 0) <= tally.chosen:
            raise ValueError("its record is inconsistent")
        return tally

    def probability(self, prior: float = 0.5) -> float:
        """By Laplace's rule, so that a short record claims no certainty. Siblings may share luck, so count as one."""
        weight = self.groups or self.chosen
        successes = weight * self.best / max(self.chosen, 1)
        return (successes + 2 * prior) / (weight + 2)

    def __str__(self) -> str:
        return f"{self.best:,} times out of {self.chosen:,}"


class Odds(NamedTuple):
    probability: float
    reason: str  # what the probability was counted from


@dataclass(frozen=True)
class Bands:
    """Held-out choices, tallied by how much support the policy had for them."""

    edges: list[float]  # the least support in each band but the first
    tallies: list[Tally]
    of_known_groups: bool = False  # whether the instances were held out with their siblings left in training

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        edges = [float(edge) for edge in saved["edges"]]
        tallies = [Tally.from_list(tally) for tally in saved["tallies"]]
        if len(tallies) != len(edges) + 1 or edges != sorted(edges):
            raise ValueError("its record is inconsistent")
        return cls(edges, tallies, bool(saved["of_known_groups"]))

    def odds(self, support: np.ndarray, algorithms: int) -> list[Odds]:
        by_band = [Odds(tally.probability(prior=1 / algorithms), self._sentence(tally)) for tally in self.tallies]
        return [by_band[band] for band in np.searchsorted(self.edges, support, "right").tolist()]

    def _sentence(self, tally: Tally) -> str:
        choices = "choices this clear" if self.edges else "the selector's choices"
        record = f"{choices} were among the best {tally}."
        if self.of_known_groups:
            return f"On held-out instances of groups seen in training, {record} A new group may differ."
        if tally.groups:
            return f"On {tally.groups:,} held-out {'group' if tally.groups == 1 else 'groups'}, {record}"
        return f"On held-out instances, {record}"


def overall_odds(tally: Tally) -> Odds:
    """For a policy that cannot tell a clear choice from a close one."""
    record = f"On held-out instances, this choice was among the best {tally}."
    return Odds(tally.probability(), f"{record} That is its average, whatever the instance.")


def blind_odds(tally: Tally, held_out: int) -> Odds:
    """For a choice that may rest on a blank. The algorithm was among the best at least this often."""
    blind = Tally(tally.best, held_out)
    return Odds(
        blind.probability(),
        "A feature is blank, so only the record over all held-out instances counts: "
        f"this algorithm was chosen and among the best {blind}.",
    )
