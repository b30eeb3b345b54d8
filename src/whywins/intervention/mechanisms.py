"""Testing a behaviour. A parameter that moves it proves something about the parameter only.

The behaviour is the mechanism if different parameters that move it change the outcome in proportion.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whywins.causal.variables import behaviour_name, behaviour_parts
from whywins.experiment.tables import results_table
from whywins.intervention.claims import BEHAVIOUR, Change, Claim
from whywins.intervention.levers import Lever, levers_of
from whywins.intervention.responses import Response, beside_rivals, judged_by
from whywins.intervention.scales import percentiles, win_scores
from whywins.intervention.subject import Subject, associated_score
from whywins.results.statistics import mean_interval
from whywins.results.table import ResultsTable

_LEAST_DOSE = 0.1  # a shift of the behaviour, as a share of the training instances
_LEAST_MEASURED = 10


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
        claims = [Claim.untested(name, BEHAVIOUR) for name in names]
        if not (levers := levers_of(owner, ends_only=True)):
            return [replace(claim, note=f"{owner.name} declares no parameter that could move it.") for claim in claims]
        rows = np.sort(subject.order[:instances])
        opponent = subject.pair[1 - side]
        variants = [lever.algorithm for lever in levers if lever.algorithm.name != opponent.name]
        table = results_table(
            replace(subject.lab.with_runs(runs), win_rule=subject.win_rule),
            [*subject.pair, *variants],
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
        judged = [judged_by(claim, responses.get(claim.variable, []), subject.model.a) for claim in claims]
        return [beside_rivals(claim, judged, responses) for claim in judged]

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
            old = frames[owner][indicator].to_numpy()
            new = frames[lever.algorithm.name][indicator].to_numpy()
            measured = ~np.isnan(old + new)
            if measured.sum() < _LEAST_MEASURED:
                continue
            shifts = percentiles(new[measured], training) - percentiles(old[measured], training)
            low, high = mean_interval(shifts)
            dose = float(shifts.mean())
            if low * high > 0 and abs(dose) >= _LEAST_DOSE:
                old_score = associated_score(old[measured], training, subject.scores)
                new_score = associated_score(new[measured], training, subject.scores)
                predicted = float((new_score - old_score).mean())
                responses.append(Response(lever=lever, dose=dose, change=change, predicted=predicted, room=room))
        return responses
