"""What the surrogate expects of any setting, and which settings to try next."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from whywins.intervention.tuning.space import Candidate, SearchSpace, Settings
from whywins.intervention.tuning.surrogate import Surrogate
from whywins.intervention.tuning.trials import EFFORT_MARGIN, Performance, merit
from whywins.problem.spaces import Range
from whywins.results.statistics import Estimate

_BATCH = 6  # settings screened between two fits of the surrogate
_SHORTLIST = 60
_ELITES = 6
_DRAWN_ANYWHERE = 60
_DRAWN_NEAR_ELITES = 340
_LEAST_CHANCE = 0.15  # that a proposal moves a parameter that seems idle
_MOST_CHANCE = 0.6
_MOST_MOVED = 4  # parameters in a proposal, on average
# The limit on effort makes a ridge, which a setting can follow only if several of its numbers move together.
_CLIMBS = 2
_CLIMBERS = 10
_STEPS_A_CLIMBER = 20
_CHANCE_OF_A_SWITCH = 0.1  # in a step of a climb
_RACING_OPTIMISM = 0.5  # standard deviations
_EFFORT_SLACK = 1.01


@dataclass(frozen=True, kw_only=True)
class Acquisition:
    space: SearchSpace
    surrogate: Surrogate
    estimates: Mapping[Candidate, Performance]  # those that the surrogate was fitted to
    incumbent_effort: Estimate  # its error is about what a rival's will be, once that has run the whole benchmark

    def gains(self, tried: Sequence[Candidate], optimism: float = 0.0) -> np.ndarray:
        """The surrogate's view and each candidate's own runs, by their precision. At a cliff, the runs decide."""
        quality, doubt = self.surrogate.quality.predict(self._points(tried))
        expected = self.surrogate.gains(quality)
        deviations = (self.surrogate.gains(quality + doubt) - self.surrogate.gains(quality - doubt)) / 2
        observed = np.array([self.estimates[candidate].gain.mean for candidate in tried])
        errors = np.array([self.estimates[candidate].gain.error for candidate in tried])
        own_weights = deviations**2 / (deviations**2 + errors**2)
        return expected + own_weights * (observed - expected) + optimism * deviations * np.sqrt(1 - own_weights)

    def most_promising(self, tried: Sequence[Candidate]) -> Candidate:
        merits = self._merits(self.gains(tried, _RACING_OPTIMISM), self._points(tried))
        return tried[int(merits.argmax())]

    def merits(self, settings: Sequence[Settings], optimism: float = 0.0) -> np.ndarray:
        """`optimism` is in standard deviations of the predicted quality."""
        points = self.space.points(settings)
        quality, doubt = self.surrogate.quality.predict(points)
        return self._merits(self.surrogate.gains(quality + optimism * doubt), points)

    def proposals(self, rng: np.random.Generator) -> list[Candidate]:
        """Thompson sampling among the untried settings that look best."""
        fresh: dict[Candidate, None] = {}
        for settings in self._climbed(self._pool(rng), rng):
            if (candidate := self.space.candidate(settings)) and candidate not in self.estimates:
                fresh[candidate] = None
            if len(fresh) == _SHORTLIST:
                break
        shortlist = list(fresh)
        if len(shortlist) <= _BATCH:
            return shortlist
        points = self._points(shortlist)
        draws = self.surrogate.gains(self.surrogate.quality.samples(points, _BATCH, rng))
        chosen: list[int] = []
        for merits in self._merits(draws, points):
            merits[chosen] = -np.inf
            chosen.append(int(merits.argmax()))
        return [shortlist[place] for place in chosen]

    def _points(self, candidates: Sequence[Candidate]) -> np.ndarray:
        return self.space.points([candidate.settings for candidate in candidates])

    def _merits(self, gains: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Any setting that is likely to be affordable comes before all that are not."""
        log_effort, doubt = self.surrogate.log_effort.predict(points)
        margin = EFFORT_MARGIN * self.incumbent_effort.error / self.incumbent_effort.mean
        lowest = -np.abs(gains).max() - max(abs(estimate.gain.mean) for estimate in self.estimates.values())
        within = np.maximum(merit(gains, np.exp(log_effort) + margin), lowest)
        beyond = lowest * (2 + log_effort)  # below `lowest`, and the cheapest first
        return np.where(log_effort - doubt > math.log(_EFFORT_SLACK), beyond, within)

    def _pool(self, rng: np.random.Generator) -> list[Settings]:
        """Mostly settings near the best, which differ most in the parameters that matter."""
        elites = self._best_first([candidate.settings for candidate in self.estimates])[:_ELITES]
        relevance = np.maximum(self.surrogate.quality.relevance, self.surrogate.log_effort.relevance)
        relevance = self.space.by_parameter(relevance)
        chances = np.maximum(_MOST_CHANCE * relevance / relevance.max(), _LEAST_CHANCE)
        chances *= min(_MOST_MOVED / chances.sum(), 1)
        anywhere = [self.space.drawn(rng) for _ in range(_DRAWN_ANYWHERE)]
        near = [self.space.near(elites[place % len(elites)], chances, rng) for place in range(_DRAWN_NEAR_ELITES)]
        return near + anywhere

    def _climbed(self, pool: list[Settings], rng: np.random.Generator) -> list[Settings]:
        """The pool and steps up from its top, the most hopeful first."""
        is_range = [isinstance(space, Range) for space in self.space.spaces.values()]
        chances = np.where(is_range, _MOST_CHANCE, _CHANCE_OF_A_SWITCH)
        pool = self._best_first(pool, optimism=1.0)
        for _ in range(_CLIMBS):
            steps = [self.space.near(climber, chances, rng) for climber in pool[:_CLIMBERS] * _STEPS_A_CLIMBER]
            pool = self._best_first(pool + steps, optimism=1.0)
        return pool

    def _best_first(self, settings: Sequence[Settings], optimism: float = 0.0) -> list[Settings]:
        distinct = list({tuple(own.values()): own for own in settings}.values())
        return [distinct[place] for place in np.argsort(-self.merits(distinct, optimism), kind="stable")]
