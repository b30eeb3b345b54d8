"""The situations in which one parameter was asked for, pooled over surveyed runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from whywins.base.rounding import round_between
from whywins.causal.variables import knob_of
from whywins.problem.features import level_name
from whywins.problem.policy import Box
from whywins.problem.run import Decisions

_QUANTILES = 128
_MOST_WORDS = 12  # of a variable; one with more is a name, and no kind of situation


@dataclass(frozen=True, eq=False)
class Situations:
    columns: dict[str, np.ndarray]  # by indicator; NaN meets no bound
    weights: np.ndarray  # the calls that each row stands for
    runs: np.ndarray  # the place of each row's run

    @classmethod
    def of(cls, surveyed: Sequence[Decisions | None], weights: np.ndarray | None = None) -> "Situations":
        """Only variables that every call gave, since a policy could not read any other."""
        runs = [(place, own) for place, own in enumerate(surveyed) if own and own.sample]
        rows = [situation for _, own in runs for situation in own.sample]
        places = np.array([place for place, own in runs for _ in own.sample], int)
        calls = np.array([own.calls / len(own.sample) for _, own in runs for _ in own.sample])
        frame = pd.DataFrame(rows)
        columns = {}
        for name in [name for name in frame if all(name in situation for situation in rows)]:
            cells = frame[name]
            is_word = cells.map(lambda cell: isinstance(cell, str))
            columns[name] = cells.mask(is_word).to_numpy(float)
            words = sorted(cells[is_word].unique())
            if len(words) <= _MOST_WORDS:
                columns |= {level_name(name, word): (cells == word).to_numpy(float) for word in words}
        return cls(columns, calls if weights is None else calls * weights[places], places)

    def __len__(self) -> int:
        return len(self.weights)

    def drawn(self, count: int, rng: np.random.Generator) -> "Situations":
        """So many rows of equal weight, by systematic sampling."""
        order = rng.permutation(len(self))
        shares = np.cumsum(self.weights[order]) / self.weights.sum()
        rows = order[np.searchsorted(shares, (np.arange(count) + 0.5) / count)]
        return Situations({name: own[rows] for name, own in self.columns.items()}, np.ones(count), self.runs[rows])

    @cached_property
    def cuts(self) -> dict[str, list[float]]:
        """Round numbers between quantiles, for each indicator that varies."""
        cuts = {}
        for name, values in self.columns.items():
            is_known = ~np.isnan(values)
            if not is_known.any():
                continue
            levels = np.quantile(
                values[is_known], np.linspace(0, 1, _QUANTILES), weights=self.weights[is_known], method="inverted_cdf"
            )
            finite = np.unique(levels[np.isfinite(levels)]).tolist()
            between = [round_between(low, high) for low, high in pairwise(finite)]
            if found := between + finite[-1:] * bool(levels[-1] == np.inf):
                cuts[name] = found
        return cuts

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(knob_of(name) for name in self.cuts))

    def inside(self, box: Box) -> np.ndarray:
        is_inside = np.ones(len(self), bool)
        for bound in box:
            values = self.columns.get(bound.indicator, np.zeros(len(self)))  # a word that these runs never gave
            is_inside &= bound.holds(values)
        return is_inside

    def share(self, box: Box) -> float:
        """Of all the calls."""
        return float(self.weights[self.inside(box)].sum() / self.weights.sum()) if len(self) else 0.0

    def ranks(self, indicator: str) -> np.ndarray:
        """From 0 to 1. Equal values share their middle rank."""
        return pd.Series(self.columns[indicator]).rank(pct=True).to_numpy()
