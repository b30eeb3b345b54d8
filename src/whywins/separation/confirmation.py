"""Wins measured again on fresh seeds. The search took the largest of many gaps, so its own figures prove nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from whywins.results.statistics import ALPHA, Interval, holm
from whywins.separation.gaps import InstanceRuns
from whywins.separation.search import Archive, Offspring
from whywins.separation.trials import Evaluator, RunRequest, agree

# Three families of tests share the level: all the wins, each side's best, and the smallest examples.
FAMILY_ALPHA = ALPHA / 4
CLOSE_LOOK = 4  # times the usual runs, for the one instance of a side that is quoted
_LEAST_REPEATS = 24  # that must all come out the same before solvers are taken to ignore their seeds
_CLOSE_SHARE = 0.4  # the most of the allowance for each side's best


@dataclass(frozen=True, eq=False)
class Win:
    winner: int
    candidate: Offspring
    sample: InstanceRuns  # the runs that its gap is from

    @property
    def gap(self) -> float:
        return self.sample.lead(self.winner).gap

    @property
    def interval(self) -> Interval | None:
        """None if there is no noise to allow for."""
        estimate = self.sample.estimate(self.winner)
        return estimate.interval() if 0 < estimate.error < math.inf else None


@dataclass(frozen=True)
class Verdict:
    wins: list[Win]  # each side's best is the first of its own
    tested: list[Win]


def confirm(trials: Evaluator, archives: Sequence[Archive], limit: int) -> Verdict:
    margin = trials.measure.margin
    by_side = [[Win(side.winner, elite, elite.sample) for elite in side.wins(margin)] for side in archives]
    claims = [claim for claim in chain(*zip_longest(*by_side)) if claim]  # sides take turns, from their best down
    if not trials.is_noisy:
        repeated = repeated_wins(trials, claims, limit)
        if not trials.is_noisy:
            return Verdict(repeated, repeated)
    close = min(len(archives) * trials.price(CLOSE_LOOK * trials.lab.runs), int(_CLOSE_SHARE * (limit - trials.spent)))
    runs = max(trials.lab.runs, least_runs(len(claims)))
    tested = remeasured(trials, claims, runs, limit - close)
    wins = significant_wins(trials, tested, FAMILY_ALPHA)
    best = _best_of_each(claims) | _best_of_each(tested) | _best_of_each(wins)
    runs = min(CLOSE_LOOK * trials.lab.runs, trials.affordable((limit - trials.spent) // max(len(best), 1)))
    again = remeasured(trials, list(best.values()), runs, limit) if runs >= least_runs(len(best)) else []
    looked_at = {(win.winner, win.candidate) for win in again}
    others = [win for win in wins if (win.winner, win.candidate) not in looked_at]
    others.sort(key=lambda win: win.gap, reverse=True)
    tested = again + [win for win in tested if (win.winner, win.candidate) not in looked_at]
    return Verdict(significant_wins(trials, again, FAMILY_ALPHA) + others, tested)


def repeated_wins(trials: Evaluator, claims: Sequence[Win], limit: int) -> list[Win]:
    """Solvers that have shown no noise, but are not declared deterministic, must give every win again exactly."""
    if not trials.may_be_noisy or not claims:
        return list(claims)
    again = remeasured(trials, claims, math.ceil(_LEAST_REPEATS / len(claims)), limit)
    for claim, win in zip(claims, again, strict=False):
        pairs = zip(claim.sample.outcomes, win.sample.outcomes, strict=True)
        trials.is_noisy |= not all(agree(first[0], second[0]) for first, second in pairs)
    return again if sum(win.sample.runs for win in again) >= least_runs(1) else []


def repeat_price(trials: Evaluator, wins: int) -> int:
    return max(wins, 2 * _LEAST_REPEATS) * (trials.price(2) - trials.price(1))


def remeasured(trials: Evaluator, claims: Sequence[Win], runs: int, limit: int) -> list[Win]:
    """As many as the allowance has room for, on fresh seeds."""
    samples = trials.fresh([claim.sample for claim in claims])
    met = trials.run([RunRequest(sample, runs) for sample in samples], limit)
    return [replace(claim, sample=sample) for claim, sample in zip(claims, samples[:met], strict=False)]


def significant_wins(trials: Evaluator, claims: Sequence[Win], alpha: float) -> list[Win]:
    """By Holm's correction, so the chance that any of them is luck is at most `alpha`."""
    p_values = holm([claim.sample.p_value(claim.winner, trials.measure.margin) for claim in claims])
    return [claim for claim, p_value in zip(claims, p_values, strict=True) if p_value < alpha]


def least_runs(tests: int) -> int:
    """With fewer, not even a lead in every run could be told from chance."""
    return math.ceil(math.log2(max(tests, 1) / FAMILY_ALPHA))


def _best_of_each(claims: Sequence[Win]) -> dict[int, Win]:
    return {claim.winner: claim for claim in sorted(claims, key=lambda claim: claim.gap)}
