"""The best cut of each indicator, and how likely so good a cut is by chance."""

import math
from typing import NamedTuple

import numpy as np

from whywins.causal.cut_search import best_cuts, x_log_x_table
from whywins.causal.evidence import Evidence
from whywins.causal.quantiles import MISSING, Quantiles
from whywins.causal.variables import SIDES, round_between

NEGLIGIBLE_GAIN = 2.0  # cuts whose G statistics differ by less fit the data equally well
_PLAUSIBLE_GAIN = 7.35  # bounds the 95% confidence set of a threshold, by likelihood ratio: -2 ln(1 - sqrt(0.95))
_LEAST_INSTANCES = 10  # on each side of a cut
_MOST_REGIONS = 200  # in a large table, a side holds at least one part in this many
_GAIN_DIGITS = 6  # gains that differ beyond these differ by rounding


class Split(NamedTuple):
    column: int
    code: int  # the last bin on the low side
    missing_goes_low: bool
    gain: float  # the G statistic, held down to what the groups bear out
    p_value: float  # allowing for every cut of this indicator that was tried


class Splitter:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.codes = Quantiles.of(evidence.values).codes
        self.least = max(_LEAST_INSTANCES, len(evidence) // _MOST_REGIONS)
        self._groups = np.zeros(len(evidence), int) if evidence.groups is None else evidence.groups
        self._x_log_x = x_log_x_table(len(evidence))

    def best(self, rows: np.ndarray, columns: np.ndarray, levels: np.ndarray | None = None) -> list[Split]:
        """Each column's best cut among these rows, the least likely by chance first.

        `levels` has, for every indicator, the p-value from which its cut is of no interest.
        """
        if len(rows) < 2 * self.least or not len(columns):
            return []
        found = best_cuts(
            codes=self.codes,
            columns=columns,
            levels=np.full(len(self.codes), np.inf) if levels is None else levels,
            rows=rows,
            outcome=self.evidence.outcome[rows],
            groups=self._groups[rows],
            least=self.least,
            x_log_x=self._x_log_x,
        )
        return sorted(map(Split._make, found), key=lambda split: (split.p_value, -round(split.gain, _GAIN_DIGITS)))

    def goes_low(self, split: Split, rows: np.ndarray) -> np.ndarray:
        codes = self.codes[split.column][rows]
        return (codes <= split.code) | ((codes == MISSING) & split.missing_goes_low)

    def _exact_cut(self, split: Split, rows: np.ndarray) -> float | None:
        """A round number in the gap at the cut. None if it parts known values from missing ones."""
        values = self.evidence.values[split.column][rows]
        codes = self.codes[split.column][rows]
        high = values[(codes > split.code) & (codes != MISSING)]
        return round_between(float(values[codes <= split.code].max()), float(high.min())) if len(high) else None

    def roundest_cut(self, split: Split, rows: np.ndarray) -> float | None:
        """The cut with the fewest digits among those that fit about as well as the best."""
        exact = self._exact_cut(split, rows)
        if exact is None:
            return None
        values = self.evidence.values[split.column][rows]
        outcome = self.evidence.outcome[rows]

        def fit(cut: float) -> float:
            low = np.where(np.isnan(values), split.missing_goes_low, values <= cut)
            counts = np.bincount(low * SIDES + outcome, minlength=2 * SIDES).reshape(2, SIDES)
            sizes = counts.sum(axis=1)
            if sizes.min() < self.least:
                return -math.inf
            return 2 * (self._x_log_x[counts].sum() - self._x_log_x[sizes].sum())

        best = fit(exact)
        # A fourth digit is kept only if the data reject the shorter cuts.
        for allowance, lengths in ((NEGLIGIBLE_GAIN, (1, 2, 3)), (_PLAUSIBLE_GAIN, (2, 3))):
            for cut in (float(f"{exact:.{digits}g}") for digits in lengths):
                if fit(cut) > best - allowance:
                    return cut
        return exact
