"""Testing a behaviour. A parameter that moves it proves something about the parameter only.

The behaviour is the mechanism if different parameters that move it change the outcome in proportion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whywins.base.errors import listing
from whywins.causal.variables import behaviour_name, behaviour_parts
from whywins.experiment.tables import results_table
from whywins.intervention.claims import (
    BEHAVIOUR,
    CONFIRMED,
    INCONCLUSIVE,
    LEAST_CHANGE,
    REFUTED,
    Change,
    Claim,
    effect_text,
)
from whywins.intervention.levers import Lever, levers_of
from whywins.intervention.scales import notable, percentiles, win_scores
from whywins.intervention.subject import Subject, associated_score
from whywins.results.statistics import mean_interval
from whywins.results.table import ResultsTable

_LEAST_DOSE = 0.1  # a shift of the behaviour, as a share of the training instances
_LEAST_MEASURED = 10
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


class MechanismTrials:
    """The levers run on the model's own instances and seeds, so the runs before them are there already."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    def owner(self, name: str) -> int:
        model = self.subject.model
        return (model.a, model.b).index(behaviour_parts(name, (model.a, model.b))[1])

    def runs_an_instance(self, names: Sequence[str]) -> int:
        """At one run each."""
        return sum(len(levers_of(self.subject.pair[side], ends_only=True)) for side in set(map(self.owner, names)))

    def test(self, names: Sequence[str], instances: int, runs: int, alpha: float) -> list[Claim]:
        claims: dict[str, Claim] = {}
        sides = sorted(set(map(self.owner, names)))
        for side in sides:
            own = [name for name in names if self.owner(name) == side]
            claims |= dict(zip(own, self._test_side(side, own, instances, runs, alpha / len(sides)), strict=True))
        return [claims[name] for name in names]

    def _test_side(self, side: int, names: list[str], instances: int, runs: int, alpha: float) -> list[Claim]:
        subject = self.subject
        owner = subject.pair[side]
        claims = [Claim(name, BEHAVIOUR, f"{name} is a mechanism behind who wins") for name in names]
        if not (levers := levers_of(owner, ends_only=True)):
            return [replace(claim, note=f"{owner.name} declares no parameter that could move it.") for claim in claims]
        rows = np.sort(subject.order[:instances])
        table = results_table(
            replace(subject.lab.with_runs(runs), win_rule=subject.win_rule),
            [
                *subject.pair,
                *(lever.algorithm for lever in levers if lever.algorithm.name != subject.pair[1 - side].name),
            ],
            [subject.instances[row] for row in rows.tolist()],
            opening=subject.table.opening_window or False,
        )
        before = win_scores(table, subject.model.a, subject.model.b)
        groups = subject.table.groups.rows(rows).codes
        sensitivity = subject.sensitivity(runs)
        changes = {}
        for lever in levers:
            pair = [subject.model.a, subject.model.b]
            pair[side] = lever.algorithm.name
            changes[lever] = Change.of(win_scores(table, *pair) - before, alpha / len(levers), groups, sensitivity)
        room = (-float(before.mean()), 1 - float(before.mean()))
        indicators = subject.table.behaviour[owner.name].columns
        responses = {
            behaviour_name(name, owner.name): self._responses(table, side, name, changes, room) for name in indicators
        }
        judged = [_judged(claim, responses.get(claim.variable, []), subject.model.a) for claim in claims]
        return [_beside_rivals(claim, judged, responses) for claim in judged]

    def _responses(
        self, table: ResultsTable, side: int, indicator: str, changes: dict[Lever, Change], room: tuple[float, float]
    ) -> list[Response]:
        """Of the levers that clearly move the behaviour: in the opening window, if it is measured there."""
        subject = self.subject
        owner = subject.pair[side].name
        is_early = indicator in subject.table.opening.get(owner, ())
        training = (subject.table.opening if is_early else subject.table.behaviour)[owner][indicator].to_numpy()
        frames = table.opening if is_early else table.behaviour
        responses = []
        for lever, change in changes.items():
            if not all(indicator in frames.get(name, ()) for name in (owner, lever.algorithm.name)):
                continue
            old, new = (frames[name][indicator].to_numpy() for name in (owner, lever.algorithm.name))
            measured = ~np.isnan(old + new)
            if measured.sum() < _LEAST_MEASURED:
                continue
            shifts = percentiles(new[measured], training) - percentiles(old[measured], training)
            low, high = mean_interval(shifts)
            if low * high > 0 and abs(shifts.mean()) >= _LEAST_DOSE:
                old_score, new_score = (
                    associated_score(values[measured], training, subject.scores) for values in (old, new)
                )
                responses.append(
                    Response(lever, float(shifts.mean()), change, float((new_score - old_score).mean()), room)
                )
        return responses


def _judged(claim: Claim, responses: list[Response], first: str) -> Claim:
    if not responses:
        return replace(claim, note="No parameter moves it far enough to test it.")
    effective = sorted(
        (response for response in responses if response.change.is_clear), key=lambda r: -abs(r.change.observed)
    )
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


def _beside_rivals(claim: Claim, claims: list[Claim], responses: dict[str, list[Response]]) -> Claim:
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
