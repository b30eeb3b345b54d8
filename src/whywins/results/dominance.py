"""Who wins each instance: better quality, then less time, and otherwise nobody.

Real differences are told from the luck of the seeds by nonparametric empirical Bayes. Each instance's difference
becomes a score that is standard normal if it is noise. The spread of the true scores over the table is fitted by
maximum likelihood (Kiefer and Wolfowitz, 1956), with a point mass for equal instances, and each instance is read in
that light. Only the runs take part.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from whywins.base.errors import InputError
from whywins.results.effort import is_clocked, within_clock_error
from whywins.results.samples import AlgorithmRuns, Contrast, Sample
from whywins.results.statistics import estimate_mean, rank_shares, with_outliers_capped
from whywins.results.table import ResultsTable

FIRST, SECOND, TIE = range(3)
_ANY_RATIO = 1.0  # a tolerance within which all times lie
_LEVEL = 0.005  # of each test, on each side. A false alarm relabels many instances at once.
_LARGEST_SCORE = 6.0  # beyond doubt
_CELL = 0.25  # scores are counted in cells this wide, so the fit takes as long for any table
_SCORES = np.arange(-_LARGEST_SCORE, _LARGEST_SCORE + _CELL, _CELL)
_EDGES = np.arange(0.75, _LARGEST_SCORE, 0.5)  # a smaller true score cannot be told from none
_TRUE_SCORES = np.concatenate([-_EDGES[::-1], [0.0], _EDGES])
_LIKELIHOOD = special.softmax(-0.5 * (_SCORES[:, None] - _TRUE_SCORES) ** 2, axis=0)
_EM_STEPS = 200


class Dominance(NamedTuple):
    outcome: np.ndarray  # FIRST, SECOND or TIE for each instance
    on_quality: np.ndarray  # whether quality decided it, rather than time

    def rows(self, chosen: np.ndarray) -> "Dominance":
        return Dominance(self.outcome[chosen], self.on_quality[chosen])

    @property
    def signs(self) -> np.ndarray:
        """1 where the first wins, -1 where the second does, and 0 for a tie."""
        return (self.outcome == FIRST).astype(float) - (self.outcome == SECOND)


@dataclass(frozen=True, eq=False)
class Standing:
    """How one algorithm did on each instance."""

    cost: Sample
    time: Sample
    failures: Sample

    @classmethod
    def of(cls, table: ResultsTable, name: str) -> "Standing":
        runs = AlgorithmRuns.of(table, name)
        columns = table.runs.reindex(columns=["value", "time", "failed"]).iloc[runs.positions].astype(float)
        failures = runs.sample(columns["failed"].to_numpy())
        always_fails = (failures.mean == 1)[runs.rows]
        return cls(
            cost=runs.sample(table.measure.sign * columns["value"].to_numpy()),
            time=runs.sample(np.where(always_fails, np.nan, columns["time"])),  # failing sooner is no win
            failures=failures,
        )


@dataclass(frozen=True, eq=False)
class PairedRuns:
    """Two algorithms under a table's rule. Where the measure is a run time, quality is how seldom a run fails."""

    table: ResultsTable
    a: Standing
    b: Standing

    @classmethod
    def of(cls, table: ResultsTable, a: str, b: str, table_of_b: ResultsTable | None = None) -> "PairedRuns":
        return cls(table, Standing.of(table, a), Standing.of(table_of_b or table, b))

    @classmethod
    def of_pair(cls, table: ResultsTable) -> "PairedRuns":
        a, b = table.algorithms
        return cls.of(table, a, b)

    @cached_property
    def is_level_in_time(self) -> bool:
        """Whether the seconds differ by no more than the clock's own error, so that they decide nothing."""
        if not is_clocked(self.table):
            return False
        times = (self.a.cost, self.b.cost) if self.table.measure.is_runtime else (self.a.time, self.b.time)
        return within_clock_error(*times)

    @cached_property
    def cost(self) -> Contrast:
        if self.table.measure.is_runtime and self.is_level_in_time:
            return Contrast(self.a.cost, self.b.cost, _ANY_RATIO)
        return self._contrast(self.a.cost, self.b.cost, self.table.win_rule.tolerance)

    @cached_property
    def quality(self) -> Contrast:
        return self._contrast(self.a.failures, self.b.failures) if self.table.measure.is_runtime else self.cost

    @cached_property
    def time(self) -> Contrast:
        return self.cost if self.table.measure.is_runtime else self._tie_breaker

    @cached_property
    def _tie_breaker(self) -> Contrast:
        if self.is_level_in_time:
            return Contrast(self.a.time, self.b.time, _ANY_RATIO)
        return self._contrast(self.a.time, self.b.time)

    @cached_property
    def dominance(self) -> Dominance:
        return self._decide(allow_for_noise=not self.table.win_rule.exact)

    @cached_property
    def observed(self) -> Dominance:
        """The outcomes with no allowance for noise, so that each rests on its own instance alone."""
        return self._decide(allow_for_noise=False)

    @property
    def _decisive(self) -> Contrast:
        """What is compared first."""
        return {"both": self.cost, "quality": self.quality, "time": self.time}[self.table.win_rule.win]

    def _decide(self, allow_for_noise: bool) -> Dominance:
        def verdicts(contrast: Contrast, among: np.ndarray | bool) -> Verdicts:
            return judge(contrast, among) if allow_for_noise else at_face_value(contrast.difference)

        win = self.table.win_rule.win
        if win == "time" and not self.table.measure.is_runtime and self.table.means("time").isna().all(axis=None):
            raise InputError("These results record no time or evaluations, so --win time does not apply. Leave it out.")
        # A penalty is not a draw from the noise, and would drown the evidence of the other instances.
        unpenalised = (self.a.failures.mean + self.b.failures.mean == 0) | self.table.measure.is_runtime
        first = verdicts(self._decisive, unpenalised)
        side = first.side
        on_quality = (side != 0) & (win != "time")
        if win == "both" and self.table.measure.is_runtime:  # steps are not equal work, so they break no tie
            on_quality = (side != 0) & (self.quality.difference != 0)
        elif win == "both":
            is_level = first.is_equal & ~np.isnan(self.cost.size)
            tie_break = verdicts(self._tie_breaker, among=is_level)
            side = np.where(is_level, tie_break.side, side)
        return Dominance(outcomes(-side), on_quality)

    def _contrast(self, a: Sample, b: Sample, tolerance: float | None = None) -> Contrast:
        return Contrast(a, b, (tolerance or 0.0) if self.table.win_rule.exact else tolerance)


def outcomes(cost_gap: np.ndarray, time_gap: np.ndarray | float = 0.0) -> np.ndarray:
    """Each gap is the first algorithm's less the second's, taken exactly. An unknown time decides nothing."""
    gap = np.where(cost_gap != 0, cost_gap, np.nan_to_num(time_gap))
    return np.where(gap < 0, FIRST, np.where(gap > 0, SECOND, TIE))


def dominance(table: ResultsTable, a: str, b: str, table_of_b: ResultsTable | None = None) -> Dominance:
    """Who wins each instance under `table.win_rule`. `table_of_b` has b's runs of the same instances on other seeds."""
    return PairedRuns.of(table, a, b, table_of_b).dominance


def winners(table: ResultsTable) -> np.ndarray:
    """The algorithm that beats all others that ran on each instance, or "" where none does."""
    standings = [Standing.of(table, name) for name in table.algorithms]
    ran = np.array([standing.cost.count > 0 for standing in standings])
    beats_all = ran.copy()
    for first, second in combinations(range(len(standings)), 2):
        outcome = PairedRuns(table, standings[first], standings[second]).dominance.outcome
        beats_all[first] &= (outcome == FIRST) | ~ran[second]
        beats_all[second] &= (outcome == SECOND) | ~ran[first]
    names = np.array(table.algorithms, dtype=object)
    return np.where(beats_all.any(axis=0), names[beats_all.argmax(axis=0)], "")


@dataclass(frozen=True, eq=False)
class Verdicts:
    side: np.ndarray  # 1 where a is better, -1 where b is, and otherwise 0
    is_equal: np.ndarray  # where the side is 0: whether the two are equal, rather than unequal in an unknown order


def at_face_value(difference: np.ndarray) -> Verdicts:
    return Verdicts(np.sign(difference), difference == 0)


def judge(contrast: Contrast, among: np.ndarray | bool = True) -> Verdicts:
    """The better side on each instance. Those outside `among` lend no evidence, and are taken at face value."""
    verdicts = at_face_value(contrast.difference)
    compared = ~np.isnan(contrast.size) & among
    in_doubt = compared & ~contrast.is_negligible
    if not contrast.error[in_doubt].any():
        return verdicts
    scores = _normal_scores(contrast, in_doubt, _share_half_steady(contrast, compared))
    # Skewed noise bends the scores even where all true means are equal, so the fit must be earned by the means.
    if _differs_anywhere(contrast, in_doubt):
        found = _by_empirical_bayes(scores)
    else:
        found = _each_alone(scores, contrast, in_doubt)
    verdicts.side[in_doubt] = found.side
    verdicts.is_equal[in_doubt] = found.is_equal
    return verdicts


def differences_repeat(contrast: Contrast, rows: np.ndarray | slice = slice(None)) -> bool:
    """Whether the better side of each instance stays the same on other seeds, even if neither leads overall."""
    is_repeated = (contrast.a.count[rows] > 1) & (contrast.b.count[rows] > 1)
    even, odd = contrast.half_gaps[:, rows][:, is_repeated]
    agreement = estimate_mean(np.sign(even) * odd + np.sign(odd) * even)
    return bool(agreement.mean > 0 and agreement.p_value < 2 * _LEVEL)


def _differs_anywhere(contrast: Contrast, rows: np.ndarray) -> bool:
    """Whether the true gaps have a mean or a spread. Neither test is misled by skew."""
    edge = estimate_mean(with_outliers_capped(contrast.fair_gaps[rows]))
    return edge.p_value < 2 * _LEVEL or differences_repeat(contrast, rows)


def _share_half_steady(contrast: Contrast, rows: np.ndarray) -> float:
    """How often one side's runs all agree while the other's vary, which shows how easily both could agree by luck."""
    is_half_steady = (contrast.error > 0) & (np.minimum(contrast.a.variance, contrast.b.variance) == 0)
    return float(is_half_steady[rows].sum() + 1) / (rows.sum() + 1)


def _normal_scores(contrast: Contrast, rows: np.ndarray, luck: float) -> np.ndarray:
    """Student's t, as the normal score of the same tail.

    Coarse values can repeat by `luck`. So runs that all agree get the variance of one run that is a step off,
    times that chance.
    """
    difference = contrast.difference[rows]
    step = np.minimum(min(contrast.a.step, contrast.b.step), np.abs(difference))
    unseen_error = np.sqrt(luck) * step / np.maximum(contrast.a.count, contrast.b.count)[rows]
    error = np.where(contrast.error[rows] > 0, contrast.error[rows], unseen_error)
    tails = special.stdtr(contrast.freedom[rows], -np.abs(difference) / error)
    return np.sign(difference) * np.minimum(-special.ndtri(tails), _LARGEST_SCORE)


def _each_alone(scores: np.ndarray, contrast: Contrast, rows: np.ndarray) -> Verdicts:
    """Only the instances that are significant by themselves, after Bonferroni's correction.

    They must be so against the table's mean noise too, since a rare bad run may have missed them.
    """
    relative_errors = contrast.error[rows] / np.maximum(contrast.size, contrast.error)[rows]
    pooled_scores = contrast.relative[rows] / np.sqrt(np.mean(relative_errors**2))
    p_values = 2 * special.ndtr(-np.minimum(np.abs(scores), np.abs(pooled_scores)))
    return at_face_value(scores * (p_values < _LEVEL / len(scores)))


def _by_empirical_bayes(scores: np.ndarray) -> Verdicts:
    """Each side gets as many wins as it is expected to have, where its scores are best (Shen and Louis, 1998).

    To give each instance its likelier side would hand a minority's narrow wins to the majority.
    """
    cells = np.rint((scores + _LARGEST_SCORE) / _CELL).astype(int)
    counts = np.bincount(cells, minlength=len(_SCORES))
    prior = _fitted_prior(counts)
    joint = _LIKELIHOOD * prior
    is_equal = (joint[:, len(_EDGES)] > joint.sum(axis=1) / 2)[cells]
    share_below = rank_shares(scores)
    a_wins = (scores > 0) & (1 - share_below < prior[_TRUE_SCORES > 0].sum())
    b_wins = (scores < 0) & (share_below < prior[_TRUE_SCORES < 0].sum())
    return Verdicts(np.select([is_equal, a_wins, b_wins], [0.0, 1.0, -1.0]), is_equal)


def _fitted_prior(counts: np.ndarray) -> np.ndarray:
    """The share of the instances that have each true score, by the EM algorithm."""
    likelihood = _LIKELIHOOD[counts > 0]
    shares = counts[counts > 0] / counts.sum()
    prior = np.full(len(_TRUE_SCORES), 1 / len(_TRUE_SCORES))
    for _ in range(_EM_STEPS):
        prior *= (shares / likelihood.dot(prior)).dot(likelihood)
    return prior
