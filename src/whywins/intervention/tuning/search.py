"""The best single setting for the instances of a panel: propose, screen on a few runs, and race the promising."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whywins.intervention.tuning.panel import Panel
from whywins.intervention.tuning.space import Candidate, SearchSpace, Settings
from whywins.intervention.tuning.surrogate import Surrogate
from whywins.intervention.tuning.trials import CLEARLY, EFFORT_MARGIN, Mean, Standing, Trials, effort_ratio, merit

_BATCH = 6  # settings screened between two fits of the surrogate
_BLOCKS = 12  # a screening takes one such part of the panel
_LEAST_BLOCK = 5
_LEAST_SEEN = 3  # slots, for a candidate's result to count
_REFERENCES = 3  # the best finished candidates, whose mean on a slot is what the others are measured from
_MOST_FITTED = 250
_POOL = 400
_SHORTLIST = 60
_ELITES = 6
_RANDOM_SHARE = 0.15
_LEAST_CHANCE = 0.15  # that a proposal moves a parameter that seems idle
_MOST_CHANCE = 0.6
_MOST_MOVED = 4  # parameters in a proposal, on average
_HOPELESS_EFFORT = 2.5  # times what is allowed; a screening that starts so ends there
_NEGLIGIBLE = 0.01  # of the gain


@dataclass(frozen=True)
class Step:
    """The best single setting after so many runs."""

    runs: int
    setting: str


class Search:
    def __init__(self, trials: Trials, space: SearchSpace, panel: Panel, rng: np.random.Generator) -> None:
        self.trials = trials
        self.space = space
        self.panel = panel
        self.rng = rng
        self.block = min(max(len(panel) // _BLOCKS, _LEAST_BLOCK), len(panel))
        self.surrogate = Surrogate(space.points([space.parent.settings]).shape[1])
        self.steps: list[Step] = []
        self._estimates: dict[Candidate, Standing] = {}
        self._ranking: list[Candidate] = []
        self._ranked_after = -1

    def improve(self, until: float, starts: Sequence[Candidate] = ()) -> Candidate:
        """Go on until the meter reads `until`, or nothing is left to try. The parent has run the whole panel."""
        self._screen(starts, until)
        while until - self.trials.meter.spent >= self.block:
            self._fit()
            has_raced = self._race(until)
            self.steps.append(Step(self.trials.meter.spent, self.best().algorithm.spec))
            if not self._screen(self._proposals(), until - len(self.panel)) and not has_raced:
                break
        self._fit()
        return self.best()

    def finish(self, until: float, starts: Sequence[Candidate] = ()) -> Candidate:
        """The best setting, with runs kept back to try it without its idle changes."""
        return self._simplified(self.improve(until - len(self.panel), starts), until)

    def best(self) -> Candidate:
        """Among the finished. Where their own runs cannot part them, the trials of their neighbours do."""
        ranked = self._ranked()
        if not self._estimates:
            return ranked[0]
        standings = {candidate: self.trials.standing(candidate, self.panel) for candidate in ranked}
        top = standings[ranked[0]]
        level = [
            candidate
            for candidate, standing in standings.items()
            if standing.is_affordable
            and top.merit - standing.merit <= self.trials.gain(candidate, ranked[0], self.panel).error
        ]
        if len(level) < 2:
            return ranked[0]
        quality, _ = self.surrogate.quality.predict(self.space.points([candidate.settings for candidate in level]))
        merits = [
            standings[candidate].merit + Standing(Mean(gain, 0), standings[candidate].effort).merit
            for candidate, gain in zip(level, self.surrogate.gains(quality).tolist(), strict=True)
        ]
        return level[int(np.argmax(merits))]

    def _simplified(self, candidate: Candidate, until: float) -> Candidate:
        """Without the changes that do nothing, if a trial bears that out."""
        standing = self.trials.standing(candidate, self.panel)
        settings = candidate.settings
        enough = self._predicted_merits([settings])[0] - _NEGLIGIBLE * abs(standing.gain.value)
        for name in self.space.changed(settings):
            reverted = {**settings, name: self.space.parent.settings[name]}
            if self._predicted_merits([reverted])[0] >= enough and self.space.candidate(reverted):
                settings = reverted
        simpler = self.space.candidate(settings)
        if simpler is None or not self._extend(simpler, len(self.panel), until):
            return candidate
        own = self.trials.standing(simpler, self.panel)
        is_level = standing.merit - own.merit <= CLEARLY * self.trials.gain(simpler, candidate, self.panel).error
        return simpler if own.is_affordable and is_level else candidate

    def _ranked(self) -> list[Candidate]:
        """The finished candidates, the best first."""
        if self._ranked_after != self.trials.count:
            finished = self.trials.finished(self.panel)
            self._ranking = sorted(finished, key=lambda one: self.trials.standing(one, self.panel).rank, reverse=True)
            self._ranked_after = self.trials.count
        return self._ranking

    def _estimate(self, candidates: Sequence[Candidate]) -> dict[Candidate, Standing]:
        """How each would stand on the whole panel, from how it differs from the leaders on the slots that it ran."""
        trials = self.trials
        leaders = self._ranked()[:_REFERENCES]
        losses = np.mean([trials.losses(leader, self.panel) for leader in leaders], axis=0)
        efforts = np.mean([trials.efforts(leader, self.panel) for leader in leaders], axis=0)
        reference = trials.standing_of(losses, efforts, self.panel)
        estimates = {}
        for candidate in candidates:
            seen = trials.has_run(candidate, self.panel)
            if seen.sum() < min(_LEAST_SEEN, len(self.panel)):
                continue
            part = self.panel.part(seen)
            lead = Mean.of(losses[seen] - trials.losses(candidate, part), part.weights)
            ratio = effort_ratio(trials.efforts(candidate, part), efforts[seen], part.weights)
            estimates[candidate] = Standing(
                Mean(reference.gain.value + lead.value, lead.error),
                Mean(reference.effort.value * ratio.value, reference.effort.value * ratio.error),
            )
        return estimates

    def _fit(self) -> None:
        self._estimates = self._estimate(self.trials.candidates)
        seen = {candidate: int(self.trials.has_run(candidate, self.panel).sum()) for candidate in self._estimates}
        fitted = sorted(seen, key=lambda candidate: seen[candidate])[::-1][:_MOST_FITTED]
        counts = np.array([seen[candidate] for candidate in fitted])
        standings = [self._estimates[candidate] for candidate in fitted]
        # A few runs may agree by luck, so no candidate counts as steadier than is usual.
        errors = np.array([standing.gain.error for standing in standings])
        errors = np.maximum(errors, np.median(errors * np.sqrt(counts)) / np.sqrt(counts))
        self.surrogate.fit(
            self.space.points([candidate.settings for candidate in fitted]),
            [Mean(standing.gain.value, error) for standing, error in zip(standings, errors.tolist(), strict=True)],
            [standing.effort for standing in standings],
        )

    def _race(self, until: float) -> bool:
        """The most promising challenger doubles its runs for as long as it leads. False if none could run."""
        holder = self._ranked()[0]
        to_beat = self.trials.standing(holder, self.panel)
        hopeful = [
            candidate
            for candidate, estimate in self._estimates.items()
            if not self.trials.has_run(candidate, self.panel).all() and _could_beat(estimate, to_beat)
        ]
        if not hopeful:
            return False
        merits = self._predicted_merits([candidate.settings for candidate in hopeful], optimism=0.5)
        challenger = hopeful[int(merits.argmax())]
        has_run = False
        while self._extend(challenger, int(self.trials.has_run(challenger, self.panel).sum()), until):
            has_run = True
            estimate = self._estimate([challenger])[challenger]
            is_behind = to_beat.is_affordable and estimate.gain.value <= to_beat.merit
            if is_behind or not estimate.is_affordable or self.trials.has_run(challenger, self.panel).all():
                break
        return has_run

    def _extend(self, candidate: Candidate, count: int, until: float) -> bool:
        part = self._next_slots(candidate, max(count, self.block))
        if self.trials.meter.spent + len(part) > until:
            return False
        self.trials.run({candidate: part})
        return True

    def _next_slots(self, candidate: Candidate, count: int) -> Panel:
        """At random, so that no few instances mislead about every candidate."""
        return self.panel.part(
            self.rng.permutation(np.flatnonzero(~self.trials.has_run(candidate, self.panel)))[:count]
        )

    def _screen(self, candidates: Sequence[Candidate], until: float) -> bool:
        affordable = max(int(until - self.trials.meter.spent) // self.block, 0)
        chosen = list(dict.fromkeys(candidates))[:affordable]
        blocks = {candidate: self._next_slots(candidate, self.block) for candidate in chosen}
        glances = {candidate: block.part(np.arange(len(block)) < _LEAST_BLOCK) for candidate, block in blocks.items()}
        self.trials.run(glances)
        self.trials.run(
            {
                candidate: blocks[candidate]
                for candidate, glance in glances.items()
                if len(glance) and self.trials.standing(candidate, glance).effort.value < _HOPELESS_EFFORT
            }
        )
        return bool(chosen)

    def _predicted_merits(self, settings: Sequence[Settings], optimism: float = 0.0) -> np.ndarray:
        points = self.space.points(settings)
        quality, doubt = self.surrogate.quality.predict(points)
        return self._merits(quality + optimism * doubt, points)

    def _merits(self, quality: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Any setting that is likely to be affordable comes before all that are not."""
        log_effort, doubt = self.surrogate.log_effort.predict(points)
        holder = self.trials.standing(self._ranked()[0], self.panel).effort
        margin = EFFORT_MARGIN * holder.error / holder.value
        gains = self.surrogate.gains(quality)
        is_beyond = log_effort - doubt > math.log(1 + _NEGLIGIBLE)
        lowest = -np.abs(gains).max() - max(abs(estimate.gain.value) for estimate in self._estimates.values())
        return np.where(
            is_beyond, lowest * (2 + log_effort), np.maximum(merit(gains, np.exp(log_effort) + margin), lowest)
        )

    def _proposals(self) -> list[Candidate]:
        """Thompson sampling among settings near the best, which differ most in the parameters that matter."""
        pool = self._pool()
        shortlist = [pool[place] for place in np.argsort(-self._predicted_merits(pool, optimism=1.0), kind="stable")]
        tried = set(self._estimates)
        fresh: dict[Candidate, None] = {}
        for settings in shortlist:
            if (candidate := self.space.candidate(settings)) and candidate not in tried:
                fresh[candidate] = None
            if len(fresh) == _SHORTLIST:
                break
        if len(fresh) <= _BATCH:
            return list(fresh)
        candidates = list(fresh)
        points = self.space.points([candidate.settings for candidate in candidates])
        chosen: list[int] = []
        for merits in self._merits(self.surrogate.quality.samples(points, _BATCH, self.rng), points):
            merits[chosen] = -np.inf
            chosen.append(int(merits.argmax()))
        return [candidates[place] for place in chosen]

    def _pool(self) -> list[Settings]:
        known = [candidate.settings for candidate in self._estimates]
        elites = [known[place] for place in np.argsort(-self._predicted_merits(known), kind="stable")[:_ELITES]]
        relevance = self.space.by_parameter(
            np.maximum(self.surrogate.quality.relevance, self.surrogate.log_effort.relevance)
        )
        chances = np.maximum(_MOST_CHANCE * relevance / relevance.max(), _LEAST_CHANCE)
        chances *= min(_MOST_MOVED / chances.sum(), 1)
        drawn = [self.space.drawn(self.rng) for _ in range(int(_RANDOM_SHARE * _POOL))]
        near = [self.space.near(elites[place % len(elites)], chances, self.rng) for place in range(_POOL - len(drawn))]
        return list({tuple(settings.values()): settings for settings in near + drawn}.values())


def _could_beat(estimate: Standing, holder: Standing) -> bool:
    if not holder.is_affordable:
        return estimate.effort.value < holder.effort.value
    return estimate.is_affordable and estimate.gain.value + CLEARLY * estimate.gain.error > holder.merit
