"""Whether a factor changes the expected gap, and how large an effect the data still allow.

The test is the projected covariance measure of Lundborg, Kim, Shah and Samworth. A surface that was fitted to
earlier rows proposes the factor's effect, and later rows show whether their gaps follow it. Factors are drawn at
random, so a poor surface costs power and never gives a false cause.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from whywins.intervention.causes.design import Observations
from whywins.intervention.causes.surface import Surface
from whywins.results.statistics import Estimate, estimate_mean, pooled

_PARTS = 3  # of a factor's first look. The first part only trains, and each later one is tested before it does.
_RESIDUE = 1e-9  # of the gaps' size


@dataclass(frozen=True)
class EffectLimit:
    variance: float  # the most that the factor's effect may have
    change: float  # from end to end of the factor's range, if an effect of that variance is steady
    p_value: float  # against its having none


class EffectTests:
    """It keeps its surfaces, so a further look costs one more."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self._held_out: list[tuple[Surface, np.ndarray]] = []  # each with the rows that it foretells
        self._looks = 0
        self._seen: set[int] = set()

    def extend(self, observations: Observations) -> None:
        """Take in the looks that are new."""
        self.observations = observations
        every_factor = range(len(observations.factors))
        for number in range(self._looks, len(observations.looks)):
            look = observations.looks[number]
            rows = np.flatnonzero(observations.look == number)
            blocks = rows.reshape(-1, look.block_size)
            parts = [blocks] if look.varied <= self._seen else np.array_split(blocks, _PARTS)[1:]
            for part in parts:
                self._held_out.append((Surface.fit(observations, np.arange(part.min()), every_factor), part.ravel()))
            self._seen |= look.varied
        self._looks = len(observations.looks)

    def joint_effect(self, factors: Sequence[int]) -> Estimate | None:
        """How far held-out gaps follow the effect that needs all these factors: 1 wholly, and 0 not at all."""
        observations = self.observations
        is_varied = observations.varying(factors)
        proposed = np.full(len(is_varied), np.nan)
        unexplained = np.full(len(is_varied), np.nan)
        for surface, rows in self._held_out:
            if not is_varied[rows].all():
                continue
            # Each of the two has its own draws, or their shared error would pass for an effect.
            proposed[rows] = surface.joint_effect(rows, factors, self.rng)
            fitted = surface.at(observations.places[rows], observations.is_typical[rows])
            without = fitted - surface.joint_effect(rows, factors, self.rng)
            unexplained[rows] = observations.gaps.values[rows] - without
        return slope(observations, unexplained, proposed)


def main_effect_p_value(observations: Observations, factor: int) -> float:
    """By the factor's planned contrasts. They need no rows to train on, so they see a plain effect in heavy noise."""
    contrasts = observations.factors[factor].planned_contrasts[observations.places[:, factor]]
    gaps = np.where(observations.varying([factor]), observations.gaps.values, np.nan)
    p_values = [found.p_value for term in contrasts.T if (found := slope(observations, gaps, term))]
    return len(p_values) * min(p_values) if p_values else 1.0


def effect_bound(observations: Observations, factor: int, residuals: np.ndarray, alpha: float) -> EffectLimit | None:
    """An equivalence test, on all the factor's contrasts, and on its trend times the others' planned contrasts.

    `residuals` are the gaps less what the established causes explain. The limit is too low with chance `alpha`.
    """
    factors = observations.factors
    own = factors[factor].contrasts[observations.places[:, factor]]
    others = [each.planned_contrasts[places] for each, places in zip(factors, observations.places.T, strict=True)]
    del others[factor]
    terms = [*own.T, *(own[:, 0] * term for other in others for term in other.T)]
    responses = np.where(observations.varying([factor]), residuals, np.nan)
    slopes = [found for term in terms if (found := slope(observations, responses, term))]
    if not slopes:
        return None
    statistic = sum((each.mean / each.error) ** 2 for each in slopes)
    # The noncentrality's upper limit, but never below what a perfectly quiet sample would leave open.
    noncentrality = np.fmax(special.chndtrinc(statistic, len(slopes), alpha), special.chdtri(1, alpha))
    variance = noncentrality * np.mean([each.error**2 for each in slopes])
    change = np.sqrt(variance) * np.ptp(own[:, 0])
    return EffectLimit(float(variance), float(change), float(special.chdtrc(len(slopes), statistic)))


def slope(observations: Observations, responses: np.ndarray, regressor: np.ndarray) -> Estimate | None:
    """Within blocks, over the rows where both are known, and pooled over the looks by their precision."""
    least_error = _RESIDUE * (np.abs(observations.gaps.values).mean() or 1.0)
    estimates = []
    for number, look in enumerate(observations.looks):
        rows = np.flatnonzero((observations.look == number) & ~np.isnan(responses + regressor))
        if not len(rows):
            continue
        width = look.block_size if look.is_fresh else len(rows)
        x = _centred(regressor[rows], width)
        y = _centred(responses[rows], width)
        if (x**2).mean() > _RESIDUE * (regressor[rows] ** 2).mean():
            found = estimate_mean(x * y / (x**2).mean(), observations.block[rows])
            estimates.append(Estimate(found.mean, max(found.error, least_error / x.std()), found.freedom))
    return pooled(estimates) if estimates else None


def _centred(values: np.ndarray, width: int) -> np.ndarray:
    blocks = values.reshape(-1, width)
    return (blocks - blocks.mean(axis=1, keepdims=True)).ravel()
