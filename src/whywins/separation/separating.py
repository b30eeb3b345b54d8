"""The search for separating instances, from the benchmark to the finished result."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing, unknown
from whywins.base.files import distinct_identifiers
from whywins.causal.variables import knob_of
from whywins.experiment.cluster import held_open
from whywins.experiment.lab import Lab
from whywins.experiment.measuring import require_indicators
from whywins.problem.algorithm import Algorithm
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.separation.atlas import AXES, Axis, axis_of, indicator_frame, point_of, principal_variables
from whywins.separation.confirmation import Verdict, Win, confirm, repeat_price
from whywins.separation.gaps import InstanceRuns
from whywins.separation.moves import EDITS, MOVES, MUTATE, moves_of, offered
from whywins.separation.result import (
    DETERMINISTIC,
    REPEATED,
    TESTED,
    Beyond,
    Example,
    Found,
    SearchRequest,
    Separation,
    Side,
)
from whywins.separation.search import Archive, MapElites
from whywins.separation.shrinking import smallest_win
from whywins.separation.trials import Evaluator

_FAMILY = "searched"  # and not the winner, since analyses take a family for something known before a run
_LEAST_RUNS = 20  # of each algorithm
_SHRINKING_SHARE = 0.3  # of the allowance
_CONFIRMING_SHARE = 0.35  # of the rest, under noise
_START_SHARE = 0.05  # of the search's runs for the benchmark, and as much for instances scattered around it
_LEAST_STARTS = 5
_CLEARLY_BEYOND = 0.1  # of an indicator's range or of its end, since a sample seldom reaches its generator's ends
_MOST_MAPPED = 2000  # of the benchmark's instances


@dataclass(frozen=True)
class _StageLimits:
    """How many runs may have been spent when each stage ends. Shrinking has the rest."""

    trials: Evaluator
    confirming: int

    def searching(self, archives: Sequence[Archive]) -> int:
        trials = self.trials
        if trials.is_noisy:
            return int(self.confirming * (1 - _CONFIRMING_SHARE))
        wins = sum(len(archive.wins(trials.measure.margin)) for archive in archives)
        return self.confirming - min(repeat_price(trials, wins), self.confirming // 2)


def find_separation(
    lab: Lab,
    algorithms: Sequence[Algorithm],
    benchmark: Sequence[ProblemInstance],
    features: Features,
    request: SearchRequest,
) -> Separation:
    """Search, confirm and shrink. The new collection is still to be saved."""
    names = [algorithm.name for algorithm in algorithms]
    winners = _winners(names, request)
    kinds = _kinds_of_move(lab, request)
    shrinks = request.shrink and lab.domain.can_shrink
    if request.max_runs < _LEAST_RUNS * len(names):
        raise InputError(f"Give --max-runs of {_LEAST_RUNS * len(names)} or more.")
    if {EDITS, MUTATE} & set(kinds):  # which leave an instance without knobs
        features = replace(features, knobs=None)
    order = np.random.default_rng([lab.seed, 3]).permutation(len(benchmark))
    benchmark = [benchmark[row] for row in order.tolist()]
    mapped = indicator_frame(benchmark[:_MOST_MAPPED], features, lab.jobs)
    require_indicators(request.axes, mapped.columns)

    with held_open(lab.scheduler) as client:
        trials = Evaluator(replace(lab, scheduler=client), algorithms, request.collection or "", request.max_runs)
        for_shrinking = int(request.max_runs * _SHRINKING_SHARE) if shrinks else 0
        allowance = _StageLimits(trials, request.max_runs - for_shrinking)
        search = MapElites(trials, winners, moves_of(kinds), features)
        affordable = allowance.searching([]) // len(names)
        count = max(int(affordable * _START_SHARE), _LEAST_STARTS) if kinds else affordable // 2
        originals = trials.of_collection(benchmark[:count])
        _require_finished_runs(trials, originals)
        with trials.under_way():
            starts = search.scatter(originals, count, allowance.searching([]))
            frame = indicator_frame([start.sample.instance for start in starts], features, lab.jobs)
            axes = _axes(frame, features, benchmark[0], request.axes or lab.domain.map_axes)
            for start, values in zip(starts, frame.to_dict("records"), strict=True):
                start.point = point_of(values, axes)
            search.run(starts, axes, lambda: allowance.searching(search.archives))
            verdict = confirm(trials, search.archives, allowance.confirming)
            by_side = _by_side(verdict, winners)
            smallest = _smallest(trials, by_side) if shrinks else []

    members = {win: _member(win, names, rank, lab.seed) for wins in by_side for rank, win in enumerate(wins, 1)}
    measured = indicator_frame(list(members.values()), features, lab.jobs).set_axis(list(members))
    told = mapped.filter([*dict.fromkeys([*features.of(benchmark[0]), *(axis.name for axis in axes)])])
    sides = []
    for archive, wins in zip(search.archives, by_side, strict=True):
        side = _side(search, archive, wins, verdict, originals)
        if wins:
            beyond = [] if request.start else _beyond(measured.loc[wins], told)
            side = replace(side, best=members[wins[0]].name, beyond=beyond)
        sides.append(side)
    return Separation(
        algorithms=names,
        scale=trials.measure.scale,
        margin=trials.measure.margin,
        sides=sides,
        found=[_found(win, member, names) for win, member in members.items()],
        smallest=smallest,
        members=list(members.values()),
        axes=axes,
        benchmark=mapped.reindex(columns=[axis.name for axis in axes]),
        benchmark_tried=len(originals),
        moves=kinds,
        can_shrink=lab.domain.can_shrink,
        evidence=TESTED if trials.is_noisy else REPEATED if trials.may_be_noisy else DETERMINISTIC,
        candidates=search.candidates,
        runs=trials.spent,
        executed=trials.executed,
        failures=trials.failures,
        request=request,
    )


def _winners(names: Sequence[str], request: SearchRequest) -> list[int]:
    if len(names) < 2 or len(set(names)) < len(names):
        raise InputError("Name two or more algorithms, each once.")
    for name in request.winners:
        if name not in names:
            raise unknown("algorithm among these named", name, names)
    return [place for place, name in enumerate(names) if name in (request.winners or names)]


def _kinds_of_move(lab: Lab, request: SearchRequest) -> list[str]:
    domain = lab.domain
    kinds = offered(domain)
    if request.start:
        if not (domain.can_shrink and request.shrink):
            raise InputError("--start names an instance to shrink, which needs a method shrink(self, instance).")
        return []
    if not kinds and not domain.can_shrink:
        raise InputError(
            f"{domain.name} has no knobs, edits, mutate or shrink, so there is no way to other instances. "
            "Add a method mutate(self, instance, rng) that returns a slightly changed copy."
        )
    for kind in request.moves:
        if kind not in MOVES:
            raise unknown("move", kind, MOVES)
        if kind not in kinds:
            raise InputError(f"{domain.name} has no {kind}. It offers {listing(kinds)}.")
    return [kind for kind in kinds if kind in (request.moves or kinds)]


def _require_finished_runs(trials: Evaluator, originals: Sequence[InstanceRuns]) -> None:
    for place, algorithm in enumerate(trials.algorithms):
        if all(sample.outcomes[place][0].failure for sample in originals):
            first = originals[0].outcomes[place][0].failure
            raise InputError(f"Every run of {algorithm.name} failed. The first, of {first}. Correct the solver.")


def _axes(frame: pd.DataFrame, features: Features, example: ProblemInstance, asked: Sequence[str]) -> list[Axis]:
    """Where too few of the problem's features vary, its knobs come next, and then summaries of the content."""
    if len(asked) > AXES:
        raise InputError(f"A map has {AXES} axes, so name one or two indicators.")
    measured = list(replace(features, knobs=None).of(example))
    knobs = [name for name in frame if knob_of(name) in (features.knobs or ())]
    names = asked or principal_variables(frame, [measured, knobs, list(frame)])
    return [axis_of(frame.reindex(columns=[name])[name]) for name in names]


def _by_side(verdict: Verdict, winners: Sequence[int]) -> list[list[Win]]:
    """A collection holds one form of each instance, which goes to the side that has it nearest its best."""
    by_side = [[win for win in verdict.wins if win.winner == winner] for winner in winners]
    by_rank = sorted(((rank, win) for wins in by_side for rank, win in enumerate(wins)), key=lambda pair: -pair[0])
    owners = {win.sample.instance.key: win for _, win in by_rank}
    return [[win for win in wins if owners[win.sample.instance.key] is win] for wins in by_side]


def _smallest(trials: Evaluator, by_side: Sequence[Sequence[Win]]) -> list[Example]:
    """The sides share what is left of the allowance."""
    names = [algorithm.name for algorithm in trials.algorithms]
    sides = [wins for wins in by_side if wins]
    examples = []
    for done, wins in enumerate(sides):
        share = (trials.allowance - trials.spent) // (len(sides) - done) - len(names)
        if share < 0:
            break
        reduction = smallest_win(trials, wins, trials.spent + share, len(sides))
        win = reduction.end
        sample = win.sample
        seed = sample.typical_seed(win.winner)
        example = Example(
            winner=names[win.winner],
            rival=names[sample.closest_rival(win.winner)],
            gap=win.gap,
            interval=win.interval,
            instance=sample.instance,
            values=_values(trials, sample),
            answers={name: run.answer for name, run in zip(names, trials.answers(sample.instance, seed), strict=True)},
            seed=seed if trials.may_be_noisy else 0,
            minimal=reduction.is_minimal,
        )
        examples.append(example)
    return examples


def _values(trials: Evaluator, sample: InstanceRuns) -> dict[str, float]:
    return {one.name: trials.measure.value(sample.cost(place)) for place, one in enumerate(trials.algorithms)}


def _member(win: Win, names: Sequence[str], rank: int, seed: int) -> ProblemInstance:
    member = copy(win.sample.instance)
    member.name = f"{distinct_identifiers(list(names), keep='-')[win.winner]}-s{seed}-{rank:03d}"
    member.family = _FAMILY
    member.group = win.candidate.ancestry.group
    member.searched = True
    return member


def _found(win: Win, member: ProblemInstance, names: Sequence[str]) -> Found:
    rival = names[win.sample.closest_rival(win.winner)]
    return Found(member.name, names[win.winner], rival, win.gap, win.interval, win.candidate.point)


def _side(
    search: MapElites, archive: Archive, wins: Sequence[Win], verdict: Verdict, originals: Sequence[InstanceRuns]
) -> Side:
    trials = search.trials
    winner = archive.winner
    margin = trials.measure.margin
    apparent = len(archive.wins(margin))
    tested = sum(win.winner == winner for win in verdict.tested)
    closest = [archive.lead(elite).gap for elite in archive.ranked()[:1] if not apparent]
    gaps = [] if trials.is_noisy else [sample.lead(winner).gap for sample in originals]
    return Side(
        winner=trials.algorithms[winner].name,
        count=len(wins),
        cells=len({search.cell(win.candidate) for win in wins}),
        best_gap=wins[0].gap if wins else None,
        interval=wins[0].interval if wins else None,
        values=_values(trials, wins[0].sample) if wins else {},
        tried=archive.tried,
        unconfirmed=tested - sum(win.winner == winner for win in verdict.wins),
        untested=apparent - tested,
        closest=next(iter(closest), None),
        benchmark_wins=sum(gap > margin for gap in gaps) if gaps else None,
        benchmark_gap=max(gaps, default=None),
    )


def _beyond(found: pd.DataFrame, benchmark: pd.DataFrame) -> list[Beyond]:
    records = []
    for name in benchmark.columns.intersection(found.columns):
        low, high = float(benchmark[name].min()), float(benchmark[name].max())
        values = found[name]
        if low - values.min() > _CLEARLY_BEYOND * min(high - low, abs(low)):
            records.append(Beyond(name, int((values < low).sum()), False, (low, high), float(values.min())))
        if values.max() - high > _CLEARLY_BEYOND * min(high - low, abs(high)):
            records.append(Beyond(name, int((values > high).sum()), True, (low, high), float(values.max())))
    return sorted(records, key=lambda record: -record.count)
