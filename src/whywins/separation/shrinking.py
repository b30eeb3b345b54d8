"""A win reduced until none of its smaller instances keeps it, as in delta debugging (Zeller and Hildebrandt).

A reduction ends in a local minimum, so it is repeated from further wins while the allowance lasts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from whywins.problem.instance import ProblemInstance
from whywins.separation.atlas import size_of
from whywins.separation.confirmation import (
    CLOSE_LOOK,
    FAMILY_ALPHA,
    Win,
    least_runs,
    remeasured,
    repeated_wins,
    significant_wins,
)
from whywins.separation.gaps import InstanceRuns
from whywins.separation.trials import Evaluator, RunRequest

_MOST_BATCH = 16
_RETREATS = (1, 0.75, 0.5)  # the steps of a reduction that are tried on fresh seeds, as shares of the way down
_CHECK_SHARE = 0.3  # the most of the allowance for those


@dataclass(frozen=True)
class Reduction:
    start: Win
    steps: Sequence[InstanceRuns]  # ever smaller, from the start on
    is_minimal: bool  # whether every smaller instance of the last was tried

    @property
    def end(self) -> Win:
        return replace(self.start, sample=self.steps[-1])


def smallest_win(trials: Evaluator, wins: Sequence[Win], limit: int, sides: int) -> Reduction:
    """`wins` are one side's, the best first. The last step has the runs that show its win."""
    check = len(_RETREATS) * trials.price(CLOSE_LOOK * trials.lab.runs) if trials.may_be_noisy else 0
    shrinker = _Shrinker(trials, wins[0], limit - min(check, int(_CHECK_SHARE * (limit - trials.spent))))
    by_size = sorted(wins, key=lambda win: size_of(win.sample.instance))
    reductions = []
    for start in dict.fromkeys(chain(*zip(by_size, wins, strict=True))):
        reductions.append(shrinker.reduce(start))
        if not reductions[-1].is_minimal:
            break
    best = min(reductions, key=lambda one: (not one.is_minimal, size_of(one.end.sample.instance), _length(one)))
    return _confirmed(trials, best, limit, FAMILY_ALPHA / sides / len(_RETREATS))


def _length(reduction: Reduction) -> int:
    """Of two examples of one size, the shorter to write has the simpler numbers."""
    return len(str(dict(reduction.end.sample.instance.parts())))


def _confirmed(trials: Evaluator, reduction: Reduction, limit: int, alpha: float) -> Reduction:
    """Shrinking drifts towards gaps that only luck keeps. Failing all else, the start is a win that is known."""
    steps = reduction.steps
    last = len(steps) - 1
    if not last or (not trials.is_noisy and repeated_wins(trials, [reduction.end], limit) and not trials.is_noisy):
        return reduction
    for place in dict.fromkeys(round(share * last) or 1 for share in _RETREATS):
        claim = replace(reduction.start, sample=steps[place])
        runs = min(CLOSE_LOOK * trials.lab.runs, trials.affordable(limit - trials.spent))
        if runs >= least_runs(1) and (
            shown := significant_wins(trials, remeasured(trials, [claim], runs, limit), alpha)
        ):
            return Reduction(reduction.start, [*steps[:place], shown[0].sample], reduction.is_minimal and place == last)
    return Reduction(reduction.start, steps[:1], is_minimal=False)


class _Shrinker:
    def __init__(self, trials: Evaluator, win: Win, limit: int) -> None:
        self._trials = trials
        self._winner = win.winner
        self._limit = limit
        self._rival = win.sample.closest_rival(win.winner)
        self._samples: dict[str, InstanceRuns] = {}
        self._is_spent = False

    def reduce(self, start: Win) -> Reduction:
        """After a cut it goes on from the same place in the list, and it ends when a whole round finds none."""
        steps = [start.sample]
        visited = {self._trials.identity(start.sample.instance)}
        place = round_start = 0
        batch = 1
        while not self._is_spent:
            smaller = self._trials.lab.domain.shrink(steps[-1].instance, place, batch)
            names = list(map(self._trials.identity, smaller))
            new = {name: instance for name, instance in zip(names, smaller, strict=True) if name not in visited}
            if kept := self._first_win(new):
                steps.append(kept)
                visited.add(name := self._trials.identity(kept.instance))
                place = round_start = place + names.index(name)
                batch = 1
            elif len(smaller) == batch:
                place += batch
                batch = min(2 * batch, _MOST_BATCH)
            elif round_start:
                place = round_start = 0
            else:
                break
        return Reduction(start, steps, is_minimal=not self._is_spent)

    def _first_win(self, instances: dict[str, ProblemInstance]) -> InstanceRuns | None:
        """All are run against the closest rival. Under noise, runs then double until one's lead is clear or gone."""
        trials = self._trials
        most_runs = max(trials.lab.runs, least_runs(1))
        samples = [self._samples.setdefault(name, trials.sample(instance)) for name, instance in instances.items()]
        for sample in self._ahead([RunRequest(sample, 1, (self._winner, self._rival)) for sample in samples]):
            runs = 1
            while self._ahead([RunRequest(sample, runs)]):
                if not trials.is_noisy or sample.p_value(self._winner, trials.measure.margin) < FAMILY_ALPHA:
                    return sample
                if runs >= most_runs:
                    break
                runs = min(2 * runs, most_runs)
        return None

    def _ahead(self, requests: Sequence[RunRequest]) -> list[InstanceRuns]:
        met = self._trials.run(requests, self._limit)
        self._is_spent |= met < len(requests)
        samples = [request.sample for request in requests[:met]]
        return [sample for sample in samples if sample.lead(self._winner).gap > self._trials.measure.margin]
