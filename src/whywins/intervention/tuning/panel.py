"""The runs on which settings are compared. A slot is one seed of one instance."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Panel:
    """Weights undo the unequal chances, so that a weighted mean estimates the plain mean over instances."""

    slots: np.ndarray
    rows: np.ndarray  # each slot's instance
    weights: np.ndarray

    @classmethod
    def drawn(cls, interest: np.ndarray, repeats: int, size: int, rng: np.random.Generator) -> "Panel":
        """Sequential Poisson sampling: each instance gets slots in proportion to its interest, up to `repeats`."""
        keys = ((rng.random(len(interest))[:, None] + np.arange(repeats)) / interest[:, None]).ravel()
        order = np.argsort(keys, kind="stable")
        threshold = keys[order[size]] if size < len(keys) else np.inf
        slots = rng.permutation(order[:size])
        rows = slots // repeats
        return cls(slots, rows, 1 / np.minimum(threshold * interest[rows], repeats))

    @classmethod
    def even(cls, slots: np.ndarray, repeats: int) -> "Panel":
        return cls(slots, slots // repeats, np.ones(len(slots)))

    def __len__(self) -> int:
        return len(self.slots)

    def part(self, chosen: np.ndarray) -> "Panel":
        return Panel(self.slots[chosen], self.rows[chosen], self.weights[chosen])

    def within(self, instances: np.ndarray) -> "Panel":
        """The slots of the instances where this mask is true."""
        return self.part(instances[self.rows])
