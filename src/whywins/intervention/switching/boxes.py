"""The boxes of situations that explain the trials so far, if the lead lay evenly within each. A Gibbs sampler."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whywins.intervention.switching.rule_lists import MOST_BOUNDS, in_order, sides_of
from whywins.intervention.switching.situations import Situations
from whywins.problem.policy import Bound, Box

MOST_BOXES = 2
_MOST_CUTS = 48  # of an indicator, in one step
_SIDE_PRICE = 3.0  # in log probability, for each side of a box
_BOX_PRICE = 2.0


@dataclass(frozen=True)
class _ScoredBox:
    score: float
    box: Box


class BoxModel:
    """A trial's share of the lead is linear in its part of each box."""

    def __init__(
        self, sample: Situations, having: np.ndarray, others: np.ndarray, shares: np.ndarray, errors: np.ndarray
    ) -> None:
        """Each trial has a row: of the situations in which it had the winner's value, and of `others` regressors."""
        self.sample = sample
        self.having = (having / errors[:, None]).astype(np.float32)
        self.others = others / errors[:, None]
        self.target = shares / errors

    def sweep(self, boxes: Sequence[Box], rng: np.random.Generator, is_drawn: bool) -> list[Box]:
        """Each box is changed in turn: drawn from its posterior, or else set to the likeliest."""
        boxes = [*boxes, *[()] * (MOST_BOXES - len(boxes))]
        for place in range(MOST_BOXES):
            held = [box for other, box in enumerate(boxes) if other != place and box]
            boxes[place] = self._changed(boxes[place], held, rng, is_drawn)
        return [box for box in boxes if box]

    def likeliest(self, starts: Sequence[Sequence[Box]], rng: np.random.Generator) -> list[Box]:
        return max((self.sweep(boxes, rng, is_drawn=False) for boxes in starts), key=self._score)

    def _score(self, boxes: Sequence[Box]) -> float:
        regressors = np.column_stack([self.others, *(self.having @ self.sample.inside(box) for box in boxes)])
        residuals = self.target - regressors @ np.linalg.lstsq(regressors, self.target)[0]
        price = sum(_BOX_PRICE + _SIDE_PRICE * sides_of(box) for box in boxes)
        return -len(residuals) / 2 * math.log(residuals @ residuals + 1e-9) - price

    def _changed(self, box: Box, held: Sequence[Box], rng: np.random.Generator, is_drawn: bool) -> Box:
        """Any one range is set anew, perhaps in the place of another. No box at all scores zero."""
        taken = [self.sample.inside(other) for other in held]
        basis = np.linalg.qr(np.column_stack([self.others, *(self.having @ inside for inside in taken)]))[0]
        target = self.target - basis @ (basis.T @ self.target)
        having = self.having - (basis @ (basis.T @ self.having)).astype(np.float32)
        choices = [_ScoredBox(rng.gumbel() * is_drawn, ())]
        for kept in {box: None, (): None} | {tuple(each for each in box if each is not gone): None for gone in box}:
            rows = np.flatnonzero(self.sample.inside(kept))
            names = [name for name in self.sample.cuts if name not in {bound.indicator for bound in kept}]
            for name in names if len(kept) < MOST_BOUNDS else []:
                choices.append(self._range(kept, name, rows, having[:, rows], target, rng, is_drawn))
        return max(choices, key=lambda choice: choice.score).box

    def _range(
        self,
        kept: Box,
        name: str,
        rows: np.ndarray,
        having: np.ndarray,
        target: np.ndarray,
        rng: np.random.Generator,
        is_drawn: bool,
    ) -> _ScoredBox:
        """Every range of one indicator at once, from running sums. The Gumbel trick draws one."""
        every = self.sample.cuts[name]
        stride = math.ceil(len(every) / _MOST_CUTS) if is_drawn else 1
        cuts = every[int(rng.integers(stride)) :: stride]
        limits = np.array([-math.inf, *cuts, math.inf])
        below = having @ (self.sample.columns[name][rows, None] <= limits).astype(np.float32)
        products = target @ below
        squares = below.T.astype(float) @ below
        lows, highs = np.triu_indices(len(limits), 1)
        sizes = squares[lows, lows] + squares[highs, highs] - 2 * squares[lows, highs]
        explained = (products[highs] - products[lows]).clip(min=0) ** 2 / (sizes + 1e-6 * squares.max() + 1e-9)
        gains = -len(target) / 2 * np.log1p(-np.minimum(explained / (target @ target + 1e-9), 1 - 1e-9))
        sides = (lows > 0).astype(int) + (highs < len(cuts) + 1)
        own_price = _SIDE_PRICE + math.log(len(cuts)) * is_drawn  # the prior is shared among its cuts
        kept_price = _SIDE_PRICE + math.log(_MOST_CUTS) * is_drawn
        scores = gains - own_price * sides - kept_price * sides_of(kept) - _BOX_PRICE
        best = int(np.argmax(scores + rng.gumbel(size=len(scores)) * is_drawn))
        above, up_to = (float(limit) if math.isfinite(limit) else None for limit in limits[[lows[best], highs[best]]])
        total = float(np.logaddexp.reduce(scores)) + rng.gumbel() if is_drawn else float(scores[best])
        return _ScoredBox(total, in_order([*kept, Bound(name, above, up_to)]))
