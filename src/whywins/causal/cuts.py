"""The best cut of each indicator, and how likely so good a cut is by chance. Rules and the discretiser share it.

Indicators are binned by quantile, so cuts are found by counting. Each is judged by its G statistic, held down to
a score test in a model that gives each group its own chance of each outcome. A cut through groups is then judged
mostly by the differences within them, and one that only parts whole groups against the spread between them.
"""

import math
from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.base.rounding import round_between, significant
from whywins.causal.evidence import Evidence
from whywins.causal.variables import SIDES

NEGLIGIBLE_GAIN = 2.0  # cuts whose G statistics differ by less fit the data equally well
_PLAUSIBLE_GAIN = 7.35  # bounds the 95% confidence set of a threshold, by likelihood ratio: -2 ln(1 - sqrt(0.95))
_LEAST_INSTANCES = 10  # on each side of a cut
_MOST_REGIONS = 200  # in a large table, a side holds at least one part in this many
_GAIN_DIGITS = 6  # gains that differ beyond these differ by rounding
_LEAST_OF_A_SIDE = 3  # instances, for a side to add a degree of freedom
_BISECTIONS = 16
_LEAST_VARIANCE = 1e-9  # of a score; below it there is only rounding
# What an instance adds to its cut's score, to the variance of that score, and to the weight on the low side.
_OFFSET, _OWN_VARIANCE, _CURVATURE, _WEIGHT = range(4)
_TERMS = 4
CODES = 256
MISSING = CODES - 1  # the code of a missing value; the codes below it are bins


class ScoredCut(NamedTuple):
    column: int
    code: int  # the last bin on the low side
    missing_goes_low: bool
    gain: float  # the G statistic, held down to what the groups bear out
    p_value: float  # allowing for every cut of this indicator that was tried


class CutSearch:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.codes = quantile_codes(evidence.values)
        self.least = max(_LEAST_INSTANCES, len(evidence) // _MOST_REGIONS)
        self._groups = np.zeros(len(evidence), int) if evidence.groups is None else evidence.groups
        self._x_log_x = x_log_x_table(len(evidence))

    def best(self, rows: np.ndarray, columns: np.ndarray, levels: np.ndarray | None = None) -> list[ScoredCut]:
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
        return sorted(map(ScoredCut._make, found), key=lambda cut: (cut.p_value, -round(cut.gain, _GAIN_DIGITS)))

    def goes_low(self, cut: ScoredCut, rows: np.ndarray) -> np.ndarray:
        codes = self.codes[cut.column][rows]
        return (codes <= cut.code) | ((codes == MISSING) & cut.missing_goes_low)

    def _exact_threshold(self, cut: ScoredCut, rows: np.ndarray) -> float | None:
        """A round number in the gap at the cut. None if it parts known values from missing ones."""
        values = self.evidence.values[cut.column][rows]
        codes = self.codes[cut.column][rows]
        high = values[(codes > cut.code) & (codes != MISSING)]
        return round_between(float(values[codes <= cut.code].max()), float(high.min())) if len(high) else None

    def roundest_threshold(self, cut: ScoredCut, rows: np.ndarray) -> float | None:
        """The threshold with the fewest digits among those that fit about as well as the best."""
        exact = self._exact_threshold(cut, rows)
        if exact is None:
            return None
        values = self.evidence.values[cut.column][rows]
        outcome = self.evidence.outcome[rows]

        def fit(threshold: float) -> float:
            low = np.where(np.isnan(values), cut.missing_goes_low, values <= threshold)
            counts = np.bincount(low * SIDES + outcome, minlength=2 * SIDES).reshape(2, SIDES)
            sizes = counts.sum(axis=1)
            if sizes.min() < self.least:
                return -math.inf
            return 2 * (self._x_log_x[counts].sum() - self._x_log_x[sizes].sum())

        best = fit(exact)
        # A fourth digit is kept only if the data reject the shorter cuts.
        for allowance, lengths in ((NEGLIGIBLE_GAIN, (1, 2, 3)), (_PLAUSIBLE_GAIN, (2, 3))):
            for rounded in (significant(exact, digits) for digits in lengths):
                if fit(rounded) > best - allowance:
                    return rounded
        return exact


def x_log_x_table(most: int) -> np.ndarray:
    """x ln x for each count from 0 to `most`."""
    counts = np.arange(most + 1.0)
    return counts * np.log(np.maximum(counts, 1))


@inlined
def log_likelihood(first: int, second: int, ties: int, x_log_x: np.ndarray) -> float:
    """Of these counts, at their own shares. Unsigned indices spare numba its check for negative ones."""
    of_sides = x_log_x[np.uint64(first)] + x_log_x[np.uint64(second)] + x_log_x[np.uint64(ties)]
    return of_sides - x_log_x[np.uint64(first + second + ties)]


@kernel
def best_cuts(
    codes: np.ndarray,
    columns: np.ndarray,
    levels: np.ndarray,
    rows: np.ndarray,
    outcome: np.ndarray,
    groups: np.ndarray,
    least: int,
    x_log_x: np.ndarray,
) -> list[tuple[int, int, bool, float, float]]:
    """The best cut of each column whose p-value is below its entry in `levels`, as the fields of a `ScoredCut`.

    `outcome` and `groups` are those of the `rows`. Each side of a cut keeps at least `least` of them.
    """
    model = group_model(outcome, groups)
    totals = np.zeros(SIDES, np.int64)
    for side in outcome:
        totals[side] += 1
    has_every_side = min(totals[0], totals[1], totals[2]) >= _LEAST_OF_A_SIDE
    width = math.log(len(rows) / least - 1)  # of the range of cuts, in log odds
    own_codes = np.empty(len(rows), np.uint8)
    counts = np.empty((CODES, SIDES), np.int64)
    last_codes = np.empty(CODES, np.int64)
    low_sizes = np.empty(CODES, np.int64)
    gains = np.empty(CODES)
    found = []
    for column in columns:
        _count(codes[column], rows, outcome, own_codes, counts)
        has_missing = counts[MISSING, 0] + counts[MISSING, 1] + counts[MISSING, 2] > 0
        tried = best_code = 0
        best_gain = -math.inf
        missing_goes_low = False
        for missing_low in range(1 + has_missing):
            cuts = _g_statistics(counts, totals, missing_low, least, x_log_x, last_codes, low_sizes, gains)
            tried += cuts
            if not cuts:
                continue
            # The groups can only hold a gain down, so they are not asked about a column that fails anyway.
            if len(model.sides) and _p_value(gains[:cuts].max(), has_every_side, tried, width) < levels[column]:
                limits = score_tests(model, outcome, _in_order(own_codes, counts, missing_low), low_sizes[:cuts])
                for cut in range(cuts):
                    gains[cut] = min(gains[cut], limits[cut])
            for cut in range(cuts):
                if gains[cut] > best_gain:
                    best_gain = gains[cut]
                    best_code = last_codes[cut]
                    missing_goes_low = missing_low > 0 if has_missing else 2 * low_sizes[cut] > len(rows)
        p_value = _p_value(best_gain, has_every_side, tried, width) if tried else math.inf
        if p_value < levels[column]:
            found.append((column, best_code, missing_goes_low, best_gain, p_value))
    return found


@inlined
def _p_value(gain: float, has_every_side: bool, tried: int, width: float) -> float:
    """The chi-squared tail, with two degrees of freedom or one, times the number of independent cuts.

    Neighbouring cuts are nearly the same test. This is Miller and Siegmund's allowance for that.
    """
    tail = math.exp(-gain / 2) if has_every_side else math.erfc(math.sqrt(gain / 2))
    return tail * max(min(tried, 1 + gain * width), 1)


@inlined
def _count(codes: np.ndarray, rows: np.ndarray, outcome: np.ndarray, own_codes: np.ndarray, counts: np.ndarray) -> None:
    for code in range(CODES):
        for side in range(SIDES):
            counts[code, side] = 0
    for place, row in enumerate(rows):
        code = codes[np.uint64(row)]
        own_codes[place] = code
        counts[code, np.uint64(outcome[place])] += 1


@inlined
def _g_statistics(
    counts: np.ndarray,
    totals: np.ndarray,
    missing_low: int,
    least: int,
    x_log_x: np.ndarray,
    last_codes: np.ndarray,
    low_sizes: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Fill the last three arrays with an entry for each allowed cut, and return how many there are."""
    filled = 0
    for code in range(MISSING):  # without a branch, which would be guessed wrong half of the time
        last_codes[np.uint64(filled)] = code
        filled += counts[code, 0] + counts[code, 1] + counts[code, 2] > 0
    unsplit = log_likelihood(totals[0], totals[1], totals[2], x_log_x)
    most = totals[0] + totals[1] + totals[2] - least
    first = counts[MISSING, 0] * missing_low
    second = counts[MISSING, 1] * missing_low
    ties = counts[MISSING, 2] * missing_low
    cuts = 0
    for place in range(filled):
        last_code = np.uint64(last_codes[place])
        first += counts[last_code, 0]
        second += counts[last_code, 1]
        ties += counts[last_code, 2]
        if least <= first + second + ties <= most:
            low = log_likelihood(first, second, ties, x_log_x)
            high = log_likelihood(totals[0] - first, totals[1] - second, totals[2] - ties, x_log_x)
            last_codes[cuts] = last_code
            low_sizes[cuts] = first + second + ties
            gains[cuts] = max(2 * (low + high - unsplit), 0.0)
            cuts += 1
    return cuts


@kernel
def _in_order(codes: np.ndarray, counts: np.ndarray, missing_low: int) -> np.ndarray:
    """The positions by code, in a counting sort. Missing values come first if they go low, and otherwise last."""
    next_place = np.empty(CODES, np.uint64)
    start = 0
    for step in range(CODES):
        code = np.uint8(step - missing_low)  # -1 wraps round to the code of missing values
        next_place[code] = start
        start += counts[code, 0] + counts[code, 1] + counts[code, 2]
    order = np.empty(len(codes), np.uint64)
    for position, code in enumerate(codes):
        order[next_place[code]] = position
        next_place[code] += np.uint64(1)
    return order


class GroupModel(NamedTuple):
    """One region's instances. There is a test for each side that counts, and none where groups do not matter."""

    groups: np.ndarray  # each instance's, numbered from 0 without gaps
    sides: np.ndarray  # by test
    shares: np.ndarray  # by test: its weight in Pearson's statistic
    centring: np.ndarray  # by test: what estimating the overall mean takes from the variance
    terms: np.ndarray  # by test and group


@kernel
def group_model(outcome: np.ndarray, groups: np.ndarray) -> GroupModel:
    own_groups, counts = _count_by_group(outcome, groups)
    totals = np.zeros(SIDES)
    for side in outcome:
        totals[side] += 1
    sides = np.empty(SIDES, np.int64)
    present = 0
    for side in range(SIDES):
        sides[present] = side
        present += totals[side] > 0
    tests = SIDES if present == SIDES else present - 1  # of two sides, one tells all
    if len(counts) == 1 or len(counts) == len(outcome):
        tests = 0
    shares = np.ones(tests)
    centring = np.empty(tests)
    terms = np.empty((tests, len(counts), _TERMS))
    for test in range(tests):
        share = totals[sides[test]] / len(outcome)
        centring[test] = _fill_terms(counts, sides[test], share, len(outcome), terms[test])
        if tests > 1:
            shares[test] = 1 - share
    return GroupModel(own_groups, sides[:tests], shares, centring, terms)


@kernel
def score_tests(model: GroupModel, outcome: np.ndarray, order: np.ndarray, low_sizes: np.ndarray) -> np.ndarray:
    """A chi-squared statistic for each cut, which puts the first `low_sizes` instances of `order` on its low side."""
    low_counts = np.zeros(model.terms.shape[1])
    pairs = np.empty(len(order))  # how much each instance raises the square of its group's count
    for place, row in enumerate(order):
        group = np.uint64(model.groups[row])
        pairs[place] = 2 * low_counts[group] + 1
        low_counts[group] += 1
    statistics = np.zeros(len(low_sizes))
    running = np.empty((len(order), 3))
    for test, side in enumerate(model.sides):
        terms = model.terms[test]
        score = spread = low_weight = 0.0
        for place, row in enumerate(order):
            group = np.uint64(model.groups[row])
            score += (outcome[row] == side) + terms[group, _OFFSET]
            spread += terms[group, _OWN_VARIANCE] + terms[group, _CURVATURE] * pairs[place]
            low_weight += terms[group, _WEIGHT]
            running[place, 0] = score
            running[place, 1] = spread
            running[place, 2] = low_weight
        for cut, size in enumerate(low_sizes):
            last = np.uint64(size - 1)
            variance = running[last, 1] - model.centring[test] * running[last, 2] ** 2
            if variance > _LEAST_VARIANCE:
                statistics[cut] += model.shares[test] * running[last, 0] ** 2 / variance
    return statistics


@kernel
def _count_by_group(outcome: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The groups numbered afresh, and each one's count of each side, followed by its size."""
    numbers = np.full(groups.max() + 1, -1)
    own_groups = np.empty(len(groups), np.int64)
    found = 0
    for row, group in enumerate(groups):
        if numbers[group] < 0:
            numbers[group] = found
            found += 1
        own_groups[row] = numbers[group]
    counts = np.zeros((found, SIDES + 1))
    for row, group in enumerate(own_groups):
        counts[group, outcome[row]] += 1
        counts[group, SIDES] += 1
    return own_groups, counts


@kernel
def _fill_terms(counts: np.ndarray, side: int, share: float, total: int, terms: np.ndarray) -> float:
    """Fill in each group's terms for one side, and return that side's centring."""
    sizes = counts[:, SIDES]
    means = np.empty(len(counts))
    squares = share * (1 - share)  # one made-up instance keeps the variance above 0
    for group, size in enumerate(sizes):
        means[group] = counts[group, side] / size
        squares += size * means[group] * (1 - means[group])
    within = squares / (total - len(counts) + 1)
    between = _between_variance(means, sizes, within)
    total_weight = weighted_sum = 0.0
    for group, size in enumerate(sizes):
        terms[group, _WEIGHT] = within / (size * between + within)
        total_weight += terms[group, _WEIGHT] * size
        weighted_sum += terms[group, _WEIGHT] * size * means[group]
    centre = weighted_sum / total_weight
    for group, size in enumerate(sizes):
        mean = means[group]
        weight = terms[group, _WEIGHT]
        own_variance = size * mean * (1 - mean) / max(size - 1, 1)
        terms[group, _OFFSET] = weight * (mean - centre) - mean
        terms[group, _OWN_VARIANCE] = own_variance
        terms[group, _CURVATURE] = (within * weight - own_variance) / size
    return within / total_weight


@kernel
def _between_variance(means: np.ndarray, sizes: np.ndarray, within: float) -> float:
    """Paule and Mandel's estimate: the variance at which the groups' means scatter just as expected."""
    low = 0.0
    high = 1.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        total_weight = weighted_sum = weighted_squares = 0.0
        for group, mean in enumerate(means):
            weight = sizes[group] / (middle * sizes[group] + within)
            total_weight += weight
            weighted_sum += weight * mean
            weighted_squares += weight * mean**2
        if weighted_squares - weighted_sum**2 / total_weight > len(means) - 1:
            low = middle
        else:
            high = middle
    return high


def quantile_codes(values: np.ndarray) -> np.ndarray:
    """The bin of each value, with a row for each indicator and a column for each instance."""
    codes = np.empty(values.shape, np.uint8)
    for own_values, own_codes in zip(values, codes, strict=True):
        tops = np.full(CODES, np.inf)  # the greatest value in each bin
        _find_tops(np.sort(own_values), tops)
        _encode(own_values, tops, own_codes)
    return codes


@kernel
def _encode(values: np.ndarray, tops: np.ndarray, codes: np.ndarray) -> None:
    """A binary search without branches, several times as quick as `searchsorted`."""
    for row, value in enumerate(values):
        code = 0
        for step in (128, 64, 32, 16, 8, 4, 2, 1):
            code += step * (tops[code + step - 1] < value)
        codes[row] = MISSING if np.isnan(value) else code


@kernel
def _find_tops(ordered: np.ndarray, tops: np.ndarray) -> None:
    """Fill `tops` with the distinct values at evenly spaced ranks. Missing values come last in `ordered`."""
    known = len(ordered)
    while known and np.isnan(ordered[known - 1]):
        known -= 1
    count = min(known, MISSING - 1)
    spacing = (known - 1) / max(count - 1, 1)
    filled = 0
    for number in range(count):
        top = ordered[known - 1 if number == count - 1 else int(number * spacing)]
        if not filled or top > tops[filled - 1]:
            tops[filled] = top
            filled += 1
