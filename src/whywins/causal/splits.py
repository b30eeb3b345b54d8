"""The best cut of each indicator, and how likely so good a cut is by chance."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from whywins.base.kernel import kernel
from whywins.causal.evidence import Evidence
from whywins.causal.grouped_cuts import grouped_limits
from whywins.causal.variables import SIDES, round_between

_MISSING = 255  # the code of a missing value; the codes below it are quantile bins
_NEGLIGIBLE_GAIN = 2.0  # cuts whose G statistics differ by less fit the data equally well
_PLAUSIBLE_GAIN = 7.35  # bounds the 95% confidence set of a threshold, by likelihood ratio: -2 ln(1 - sqrt(0.95))


class Split(NamedTuple):
    column: int
    code: int  # the last bin on the low side
    missing_goes_low: bool
    gain: float  # the G statistic, held down to what the groups bear out
    p_value: float  # allowing for every cut of this indicator that was tried


class Splitter:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.codes = np.empty(evidence.values.shape, np.uint8)
        for codes, values in zip(self.codes, evidence.values, strict=True):
            known = np.sort(values)[: np.count_nonzero(~np.isnan(values))]
            tops = np.unique(known[np.linspace(0, len(known) - 1, min(len(known), _MISSING - 1)).astype(int)])
            _encode(values, np.concatenate([tops, np.full(256 - len(tops), np.inf)]), codes)
        counts = np.arange(len(evidence) + 1.0)
        self._x_log_x = counts * np.log(np.maximum(counts, 1))
        self.least = max(10, len(evidence) // 200)

    def best(self, rows: np.ndarray, columns: np.ndarray) -> list[Split]:
        """Each column's best cut among these rows, the least likely by chance first."""
        if len(rows) < 2 * self.least or not len(columns):
            return []
        outcome = self.evidence.outcome[rows]
        limits = grouped_limits(self.codes, columns, rows, outcome, self.evidence.groups)
        found = _best_cuts(self.codes, columns, rows, outcome, self.least, self._x_log_x, limits)
        gains = found[:, 0]
        tried = found[:, 3]
        # Neighbouring cuts are nearly the same test. This is Miller and Siegmund's allowance for that.
        independent = np.minimum(tried, 1 + gains * math.log(len(rows) / self.least - 1 + 1e-9))
        p_values = chdtrc(max(np.count_nonzero(np.bincount(outcome) >= 3) - 1, 1), gains) * np.maximum(independent, 1)
        return [
            Split(int(columns[k]), int(found[k, 1]), bool(found[k, 2]), float(gains[k]), float(p_values[k]))
            for k in np.lexsort((-gains.round(6), p_values))
            if tried[k]
        ]

    def goes_low(self, split: Split, rows: np.ndarray) -> np.ndarray:
        codes = self.codes[split.column][rows]
        return (codes <= split.code) | ((codes == _MISSING) & split.missing_goes_low)

    def cut(self, split: Split, rows: np.ndarray) -> float | None:
        """A round number in the gap at the cut. None if it parts known values from missing ones."""
        values = self.evidence.values[split.column][rows]
        codes = self.codes[split.column][rows]
        high = values[(codes > split.code) & (codes != _MISSING)]
        return round_between(float(values[codes <= split.code].max()), float(high.min())) if len(high) else None

    def roundest_cut(self, split: Split, rows: np.ndarray) -> float | None:
        """The cut with the fewest digits among those that fit about as well as the best."""
        exact = self.cut(split, rows)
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
        for allowance, lengths in ((_NEGLIGIBLE_GAIN, (1, 2, 3)), (_PLAUSIBLE_GAIN, (2, 3))):
            for cut in (float(f"{exact:.{digits}g}") for digits in lengths):
                if fit(cut) > best - allowance:
                    return cut
        return exact


@kernel
def _encode(values: np.ndarray, tops: np.ndarray, codes: np.ndarray) -> None:
    for row, value in enumerate(values):
        code = 0
        for step in (128, 64, 32, 16, 8, 4, 2, 1):
            code += step * (tops[code + step - 1] < value)
        codes[row] = code if value == value else _MISSING


@kernel
def _best_cuts(
    codes: np.ndarray,
    columns: np.ndarray,
    rows: np.ndarray,
    outcome: np.ndarray,
    least: int,
    x_log_x: np.ndarray,
    limits: np.ndarray,
) -> np.ndarray:
    """For each column: the best gain, its bin, the side of missing values, and the number of cuts tried."""
    found = np.zeros((len(columns), 4))
    total = np.zeros(SIDES, np.int64)
    for side in outcome:
        total[side] += 1
    unsplit = x_log_x[total[0]] + x_log_x[total[1]] + x_log_x[total[2]] - x_log_x[len(rows)]
    for place, column in enumerate(columns):
        counts = np.zeros((_MISSING + 1, SIDES), np.int64)
        column_codes = codes[column]
        for position, row in enumerate(rows):
            counts[column_codes[np.uint64(row)], np.uint64(outcome[position])] += 1
        missing = counts[_MISSING, 0] + counts[_MISSING, 1] + counts[_MISSING, 2]
        for missing_low in range(2 if missing else 1):
            a = counts[_MISSING, 0] * missing_low
            b = counts[_MISSING, 1] * missing_low
            tie = counts[_MISSING, 2] * missing_low
            for code in range(_MISSING):
                if counts[code, 0] + counts[code, 1] + counts[code, 2] == 0:
                    continue
                a = a + counts[code, 0]
                b = b + counts[code, 1]
                tie = tie + counts[code, 2]
                low = a + b + tie
                if low < least or len(rows) - low < least:
                    continue
                fit = x_log_x[a] + x_log_x[b] + x_log_x[tie] - x_log_x[low] - x_log_x[len(rows) - low]
                fit += x_log_x[total[0] - a] + x_log_x[total[1] - b] + x_log_x[total[2] - tie]
                found[place, 3] += 1
                gain = 2 * (fit - unsplit)
                if len(limits):
                    gain = min(gain, limits[place, missing_low, code])
                if gain > found[place, 0] or found[place, 3] == 1:
                    found[place, 0] = max(gain, 0.0)
                    found[place, 1] = code
                    found[place, 2] = missing_low if missing else 2 * low > len(rows)
    return found
