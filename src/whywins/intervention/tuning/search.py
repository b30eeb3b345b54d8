"""The best single setting for the instances of a benchmark: propose, screen on a few runs, and race the promising."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whywins.intervention.tuning.acquisition import Acquisition
from whywins.intervention.tuning.benchmark import Benchmark
from whywins.intervention.tuning.space import Candidate, SearchSpace
from whywins.intervention.tuning.surrogate import Surrogate, steadied_errors
from whywins.intervention.tuning.trials import CLEARLY, Performance, Trials, effort_ratio
from whywins.results.statistics import Estimate, estimate_weighted_mean

_BLOCKS = 8  # a screening takes one such part of the benchmark
_LEAST_BLOCK = 5
_LEAST_SEEN = 3  # slots, for a candidate's result to count
_REFERENCES = 3  # the best finished candidates, whose mean on a slot is what the others are measured from
_MOST_FITTED = 250
_HOPELESS_EFFORT = 2.5  # times what is allowed; a screening that starts so ends there
_NEGLIGIBLE = 0.01  # of the gain


@dataclass(frozen=True)
class Step:
    """The best single setting after so many runs."""

    runs: int
    setting: str


class Tuner:
    def __init__(self, trials: Trials, space: SearchSpace, benchmark: Benchmark, rng: np.random.Generator) -> None:
        trials.forget_beaten()
        self.trials = trials
        self.space = space
        self.benchmark = benchmark
        self.rng = rng
        self.block = min(max(len(benchmark) // _BLOCKS, _LEAST_BLOCK), len(benchmark))
        self.surrogate = Surrogate(space.points([space.parent.settings]).shape[1])
        self.steps: list[Step] = []
        self._estimates: dict[Candidate, Performance] = {}
        self._ranking: list[Candidate] = []
        self._ranked_after = -1
        self._fitted_after = -1

    def improve(self, until: float, starts: Sequence[Candidate] = ()) -> Candidate:
        """Go on until the meter reads `until`, or nothing is left to try. The parent has run the whole benchmark."""
        self._screen(starts, until)
        while until - self.trials.meter.spent >= self.block:
            self._fit()
            has_raced = self._race(until)
            self._fit()
            self.steps.append(Step(self.trials.meter.spent, self.best().algorithm.spec))
            if not self._screen(self._acquisition.proposals(self.rng), until - len(self.benchmark)) and not has_raced:
                break
        self._fit()
        return self.best()

    def finish(self, until: float, starts: Sequence[Candidate] = ()) -> Candidate:
        """The best setting, with runs kept back to try it without its idle changes."""
        return self._simplified(self.improve(until - len(self.benchmark), starts), until)

    def best(self) -> Candidate:
        """Among the finished. Where their own runs cannot part them, the trials of their neighbours do."""
        leader = self._ranked()[0]
        if not self._estimates:
            return leader
        standings = {candidate: self.trials.standing(candidate, self.benchmark) for candidate in self._ranked()}
        level = [candidate for candidate in standings if self._is_level(candidate, leader, standings[leader].merit)]
        if len(level) < 2:
            return leader
        gains = self._acquisition.gains(level)
        merits = [standings[candidate].with_gain(gain).merit for candidate, gain in zip(level, gains, strict=True)]
        return level[int(np.argmax(merits))]

    @property
    def _acquisition(self) -> Acquisition:
        incumbent_effort = self.trials.standing(self._ranked()[0], self.benchmark).effort
        return Acquisition(
            space=self.space, surrogate=self.surrogate, estimates=self._estimates, incumbent_effort=incumbent_effort
        )

    def _simplified(self, candidate: Candidate, until: float) -> Candidate:
        """Without the changes that do nothing, if a trial bears that out."""
        acquisition = self._acquisition
        settings = candidate.settings
        gain = self.trials.standing(candidate, self.benchmark).gain.mean
        enough = acquisition.merits([settings])[0] - _NEGLIGIBLE * abs(gain)
        for name in self.space.changed(settings):
            reverted = {**settings, name: self.space.parent.settings[name]}
            if acquisition.merits([reverted])[0] >= enough and self.space.candidate(reverted):
                settings = reverted
        simpler = self.space.candidate(settings)
        if simpler is None or self.trials.is_beaten(simpler):
            return candidate
        if not self._extend(simpler, len(self.benchmark), until) or self.trials.is_beaten(simpler):
            return candidate
        return simpler if self._is_level(simpler, candidate, self._without_luck(candidate).merit) else candidate

    def _is_level(self, candidate: Candidate, leader: Candidate, leader_merit: float) -> bool:
        """Whether it is affordable, and not clearly behind."""
        own = self.trials.standing(candidate, self.benchmark)
        error = self.trials.gain(candidate, leader, self.benchmark).error
        return own.is_affordable and leader_merit - own.merit <= CLEARLY * error

    def _ranked(self) -> list[Candidate]:
        """The finished candidates, the best first."""
        if self._ranked_after != self.trials.count:
            finished = self.trials.finished(self.benchmark)
            self._ranking = sorted(
                finished, key=lambda one: self.trials.standing(one, self.benchmark).rank, reverse=True
            )
            self._ranked_after = self.trials.count
        return self._ranking

    def _estimate(self, candidates: Sequence[Candidate]) -> dict[Candidate, Performance]:
        """How each would do on the whole benchmark, from how it differs from the leaders on its own slots."""
        trials = self.trials
        leaders = self._ranked()[:_REFERENCES]
        losses = np.mean([trials.losses(leader, self.benchmark) for leader in leaders], axis=0)
        efforts = np.mean([trials.efforts(leader, self.benchmark) for leader in leaders], axis=0)
        reference = trials.standing_of(losses, efforts, self.benchmark)
        estimates = {}
        for candidate in candidates:
            seen = trials.has_run(candidate, self.benchmark)
            if seen.sum() < min(_LEAST_SEEN, len(self.benchmark)):
                continue
            part = self.benchmark.part(seen)
            lead = estimate_weighted_mean(losses[seen] - trials.losses(candidate, part), part.weights)
            ratio = effort_ratio(trials.efforts(candidate, part), efforts[seen], part.weights)
            estimates[candidate] = Performance(
                Estimate(reference.gain.mean + lead.mean, lead.error),
                Estimate(reference.effort.mean * ratio.mean, reference.effort.mean * ratio.error),
            )
        return estimates

    def _fit(self) -> None:
        if self._fitted_after == self.trials.count:
            return
        self._fitted_after = self.trials.count
        estimates = self._estimate(self.trials.candidates)
        counts = np.array([self.trials.has_run(candidate, self.benchmark).sum() for candidate in estimates])
        candidates = list(estimates)
        points = self.space.points([candidate.settings for candidate in candidates])
        errors = np.array([standing.gain.error for standing in estimates.values()])
        errors = steadied_errors(errors, counts, points, is_brief=counts < len(self.benchmark) / 2)
        self._estimates = {
            candidate: Performance(Estimate(standing.gain.mean, error), standing.effort)
            for (candidate, standing), error in zip(estimates.items(), errors.tolist(), strict=True)
        }
        fitted = np.argsort(counts, kind="stable")[::-1][:_MOST_FITTED]
        standings = [self._estimates[candidates[place]] for place in fitted]
        self.surrogate.fit(points[fitted], [own.gain for own in standings], [own.effort for own in standings])

    def _race(self, until: float) -> bool:
        """The most promising challenger doubles its runs for as long as it leads. False if none could run."""
        to_beat = self._without_luck(self.best())
        hopeful = [
            candidate
            for candidate, estimate in self._estimates.items()
            if self._is_undecided(candidate) and _could_beat(estimate, to_beat)
        ]
        if not hopeful:
            return False
        challenger = self._acquisition.most_promising(hopeful)
        has_run = False
        while self._extend(challenger, int(self.trials.has_run(challenger, self.benchmark).sum()), until):
            has_run = True
            estimate = self._estimate([challenger])[challenger]
            is_behind = to_beat.is_affordable and estimate.gain.mean <= to_beat.merit
            if is_behind or not estimate.is_affordable or not self._is_undecided(challenger):
                break
        return has_run

    def _is_undecided(self, candidate: Candidate) -> bool:
        return not (self.trials.is_beaten(candidate) or self.trials.has_run(candidate, self.benchmark).all())

    def _without_luck(self, incumbent: Candidate) -> Performance:
        """The incumbent was picked for its result, which flatters it and would turn better settings away."""
        standing = self.trials.standing(incumbent, self.benchmark)
        (expected,) = self._acquisition.gains([incumbent])
        return standing.with_gain(min(expected, standing.gain.mean))

    def _extend(self, candidate: Candidate, count: int, until: float) -> bool:
        part = self._next_slots(candidate, max(count, self.block))
        if self.trials.meter.spent + len(part) > until:
            return False
        self.trials.challenge({candidate: part}, self._ranked()[0])
        return True

    def _next_slots(self, candidate: Candidate, count: int) -> Benchmark:
        """At random, so that no few instances mislead about every candidate."""
        return self.benchmark.part(
            self.rng.permutation(np.flatnonzero(~self.trials.has_run(candidate, self.benchmark)))[:count]
        )

    def _screen(self, candidates: Sequence[Candidate], until: float) -> bool:
        affordable = max(int(until - self.trials.meter.spent) // self.block, 0)
        chosen = list(dict.fromkeys(candidates))[:affordable]
        blocks = {candidate: self._next_slots(candidate, self.block) for candidate in chosen}
        glances = {candidate: block.first(_LEAST_BLOCK) for candidate, block in blocks.items()}
        self.trials.challenge(glances, self._ranked()[0])
        hopeful = [
            candidate
            for candidate, glance in glances.items()
            if len(glance)
            and not self.trials.is_beaten(candidate)
            and self.trials.standing(candidate, glance).effort.mean < _HOPELESS_EFFORT
        ]
        self.trials.challenge({candidate: blocks[candidate] for candidate in hopeful}, self._ranked()[0])
        return bool(chosen)


def _could_beat(estimate: Performance, incumbent: Performance) -> bool:
    if not incumbent.is_affordable:
        return estimate.effort.mean < incumbent.effort.mean
    return estimate.is_affordable and estimate.gain.mean + CLEARLY * estimate.gain.error > incumbent.merit
