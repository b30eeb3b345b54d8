"""From the gaps of an experiment to a verdict on each factor, and the size of each cause."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from whywins.intervention.causes.curves import EffectCurves, crossings
from whywins.intervention.causes.design import Observations
from whywins.intervention.causes.effects import EffectTests, effect_bound, main_effect_p_value
from whywins.intervention.causes.sizes import CauseFit
from whywins.intervention.claims import CONFIRMED, INCONCLUSIVE, NEGLIGIBLE_SHARE, NOT_TESTABLE, REFUTED, Claim
from whywins.results.statistics import ALPHA

_LEAST_ALONE = 0.15  # of a cause's total effect; with less, its own curve would hide what it does
_HINT = 0.05
_SUSPICION = 0.01  # a factor whose contrasts are significant at this level is not cleared, however small they are


class Analysis:
    """The verdicts so far. The chance of any false cause is at most ALPHA, over all factors and `looks`."""

    def __init__(self, looks: int, rng: np.random.Generator) -> None:
        self.looks = looks
        self.rng = rng
        self.tests = EffectTests(rng)
        self.claims: dict[int, Claim] = {}  # by the factor's number

    def with_verdict(self, *verdicts: str) -> list[int]:
        return [column for column, claim in self.claims.items() if claim.verdict in verdicts]

    def judge(self, observations: Observations) -> None:
        """Take in further looks, and decide what they can of the factors that are still open."""
        self.observations = observations
        self.tests.extend(observations)
        factors = observations.factors
        for column in set(range(len(factors))) - set(self.with_verdict(CONFIRMED, REFUTED)):
            claim = Claim(factors[column].name, factors[column].kind, NOT_TESTABLE, when=factors[column].space.when)
            if (rows := observations.varying([column])).any():
                effect = self.tests.joint_effect([column])
                tests = [effect.p_positive if effect else 1.0, main_effect_p_value(observations, column)]
                p_value = min(len(factors) * self.looks * len(tests) * min(tests), 1.0)
                verdict = CONFIRMED if p_value < ALPHA else INCONCLUSIVE
                claim = replace(claim, verdict=verdict, p_value=p_value, pairs=len(np.unique(observations.block[rows])))
            self.claims[column] = claim
        self.causes = CauseFit.fit(observations, sorted(self.with_verdict(CONFIRMED)), self.rng)
        undecided = self.with_verdict(INCONCLUSIVE)
        residuals = self.causes.residuals
        alpha = ALPHA / self.looks  # each look is another chance to clear a cause by luck
        self._bounds = {column: effect_bound(observations, column, residuals, alpha) for column in undecided}
        self.claims |= {column: self._bounded(column) for column in undecided}

    def is_promising(self) -> bool:
        """Whether anything hints that the gap varies. If nothing does, further runs would only measure seed noise."""
        is_hinted = any(bound and bound.p_value < _HINT for bound in self._bounds.values())
        return is_hinted or bool(self.with_verdict(CONFIRMED)) or self.observations.gaps.vary()

    def described(self, a: str, b: str) -> list[Claim]:
        """Every claim, the causes first and by their share, each with its curve and what it acts with."""
        confirmed = sorted(self.with_verdict(CONFIRMED))
        partners = self._partners(confirmed)
        explained = float(np.clip(self.causes.explained().mean, 0, 1))
        claims = dict(sorted(self.claims.items()))
        surface = self.causes.surface.allowing_for_timeouts() if self.causes.surface else None
        for column in confirmed:
            assert surface is not None
            curves = EffectCurves(surface, self.causes.residuals, self.rng)
            curve, change = curves.along(column)
            total, alone = self.causes.indices(column, curve, self.rng)
            claims[column] = replace(
                claims[column],
                share=None if np.isnan(explained) else explained * total,
                acts_with=[self.observations.factors[partner].name for partner in partners[column]],
                curve=curve,
                change=change,
            )
            if partners[column] and alone < _LEAST_ALONE * total:
                claims[column] = replace(claims[column], slices=curves.slices(column, partners[column][0]))
            else:
                claims[column] = replace(claims[column], crossings=crossings(curve, a, b))
        return sorted(claims.values(), key=lambda claim: (claim.verdict != CONFIRMED, -(claim.share or 0)))

    def _bounded(self, column: int) -> Claim:
        claim = self.claims[column]
        gaps = self.observations.gaps.rows(self.observations.is_typical)
        bound = self._bounds[column]
        if bound is None:
            return claim
        if not np.ptp(gaps.values):  # nothing that was set moved the gap at all
            return replace(claim, verdict=REFUTED, share=0.0, most_share=0.0, most_change=0.0)
        if (variance := gaps.variance().mean) <= 0:
            return claim
        most_share = min(bound.variance / variance, 1.0)
        claim = replace(claim, most_share=most_share, most_change=bound.change)
        if most_share < NEGLIGIBLE_SHARE and bound.p_value > _SUSPICION:
            return replace(claim, verdict=REFUTED, share=0.0)
        return claim

    def _partners(self, confirmed: Sequence[int]) -> dict[int, list[int]]:
        """For each cause, the others on which its effect depends, the surest first."""
        effects = {pair: self.tests.joint_effect(pair) for pair in combinations(confirmed, 2)}
        p_values = {pair: effect.p_positive for pair, effect in effects.items() if effect}
        partners: dict[int, list[int]] = {column: [] for column in confirmed}
        for first, second in sorted(p_values, key=p_values.__getitem__):
            if p_values[first, second] < ALPHA / len(effects):
                partners[first].append(second)
                partners[second].append(first)
        return partners
