"""Judging a behaviour by how the outcome responded to each lever that moved it."""

from dataclasses import dataclass, replace

import numpy as np

from whywins.base.errors import listing
from whywins.intervention.claims import CONFIRMED, INCONCLUSIVE, LEAST_CHANGE, REFUTED, Change, Claim, effect_text
from whywins.intervention.levers import Lever
from whywins.intervention.scales import notable

_LEAST_MISSED = 2 * LEAST_CHANGE  # a lever refutes a behaviour only if this much was expected of it
_SLOPE_TOLERANCE = 1.5  # the factor by which two levers' intervals may miss each other and still agree
_MOST_SLOPE_RATIO = 2.5  # between their estimates


@dataclass(frozen=True)
class Response:
    """What one lever did to one behaviour, and to the outcome."""

    lever: Lever
    dose: float
    change: Change
    predicted: float  # by the behaviour's association with the outcome
    room: tuple[float, float]  # how far the share of wins could have fallen and risen

    @property
    def slope(self) -> float:
        return self.change.observed / self.dose

    def expected_at(self, slope: float) -> float:
        return float(np.clip(slope * self.dose, *self.room))


def judged_by(claim: Claim, responses: list[Response], first: str) -> Claim:
    if not responses:
        return replace(claim, note="No parameter moves it far enough to test it.")
    effective = [response for response in responses if response.change.is_clear]
    effective.sort(key=lambda response: -abs(response.change.observed))
    slope = float(np.median([response.slope for response in effective])) if effective else 0.0
    for response in sorted(responses, key=lambda response: -abs(response.dose)):
        expected = response.expected_at(slope) if effective else float(np.clip(response.predicted, *response.room))
        # An expectation from the other levers is already on the experiment's scale.
        change = replace(response.change, sensitivity=1.0) if effective else response.change
        if abs(expected) >= _LEAST_MISSED and change.rules_out(expected):
            others = f" What {effective[0].lever.setting} does, it does in another way." if effective else ""
            note = f"{response.lever.setting} moves it, and the outcome does not follow.{others}"
            return replace(_measured(claim, response, expected), verdict=REFUTED, note=note)
    if not effective:
        largest = max(responses, key=lambda response: abs(response.dose))
        note = "No parameter that moves it clearly changes who wins."
        return replace(_measured(claim, largest, largest.predicted), verdict=INCONCLUSIVE, note=note)
    strongest = effective[0]
    claim = _measured(claim, strongest, strongest.predicted)
    settings = listing(response.lever.setting for response in effective)
    if len({response.lever.parameter for response in effective}) < 2:
        reason = "no second parameter moves both, so the verdict is about that parameter"
    elif not _agree(effective, responses, slope):
        reason = "the parameters that move it do not agree in proportion, so the verdict is about those parameters"
    else:
        text = f"raising {claim.variable} {effect_text(first, float(np.sign(slope)))}"
        return replace(claim, claim=text, verdict=CONFIRMED, note=f"Different ways of moving it agree: {settings}.")
    about_parameter = f"{strongest.lever.setting} {effect_text(first, float(np.sign(strongest.change.observed)))}"
    return replace(claim, verdict=INCONCLUSIVE, note=f"{about_parameter}, but {reason}.")


def _measured(claim: Claim, response: Response, predicted: float) -> Claim:
    """The figures are for a rise in the behaviour, as the claim is, though the lever may have lowered it."""
    change = response.change
    direction = np.sign(response.dose)
    low, high = sorted(float(direction * end) for end in change.interval)
    return replace(
        claim,
        experiment=response.lever.algorithm.name,
        pairs=change.pairs,
        predicted=float(direction * predicted),
        observed=float(direction * change.observed),
        interval=(low, high),
    )


def _agree(effective: list[Response], responses: list[Response], slope: float) -> bool:
    """Whether one slope accounts for every lever. A lever that ran out of instances to win or lose may fall short."""
    for response in responses:
        expected = response.expected_at(slope)
        least, most = sorted(np.sign(expected) * np.array(response.change.interval))
        if most < abs(expected) / _SLOPE_TOLERANCE or least > abs(expected) * _SLOPE_TOLERANCE:
            return False
    shares = [response.change.observed / (response.expected_at(slope) or np.inf) for response in effective]
    return min(shares) > 0 and max(shares) <= _MOST_SLOPE_RATIO * min(shares)


def beside_rivals(claim: Claim, claims: list[Claim], responses: dict[str, list[Response]]) -> Claim:
    """Two behaviours that the same levers move cannot both be shown to be the mechanism."""

    def parameters(name: str) -> set[str]:
        return {response.lever.parameter for response in responses[name] if response.change.is_clear}

    shifts = {
        name: response.dose
        for name, moved in responses.items()
        for response in moved
        if name != claim.variable and response.lever.algorithm.name == claim.experiment
    }
    claim = replace(claim, also_moved=notable(shifts))
    if claim.verdict != CONFIRMED:
        return claim
    confirmed = (other.variable for other in claims if other.verdict == CONFIRMED and other.variable != claim.variable)
    rivals = [name for name in confirmed if parameters(name) >= parameters(claim.variable)]
    return claim.doubted(f"The ways of moving it agree, but they all move {listing(rivals)} too.") if rivals else claim
