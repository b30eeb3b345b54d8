"""Testing a knob exactly: the same seed and the same other knobs, with this one moved across its cut."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from whywins.base.parallel import in_parallel
from whywins.causal.variables import number_text
from whywins.intervention.claims import CONFIRMED, KNOB, Change, Claim, effect_text
from whywins.intervention.dependence import find_dependence, middle_cut
from whywins.intervention.subject import Subject
from whywins.problem.features import level_name
from whywins.problem.generation import knobs_like, new_seed
from whywins.problem.instance import ProblemInstance
from whywins.problem.spaces import Value

_STREAM = 1
_MARGIN = 0.25  # of each side of the cut that is nearest to it, and too close to show an effect


class KnobTrials:
    """All knobs share the fresh instances that they start from, so each pair costs one further instance."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._made: dict[tuple[int, str], ProblemInstance] = {}
        self.played: dict[str, ProblemInstance] = {}

    def test(self, name: str, pairs: int, alpha: float, is_claimed: bool) -> Claim:
        """`name` is a knob's indicator: the knob itself, or one of its words, as in `layout=ring`."""
        subject = self.subject
        knob = self.knob_of(name)
        known = subject.training[name]
        if (cut := self._cut(name)) is None:
            return Claim.untested(name, KNOB, "The training instances do not differ in it.")
        low_values = self._values_of(knob, known <= np.quantile(known[known <= cut], 1 - _MARGIN))
        high_values = self._values_of(knob, known >= np.quantile(known[known > cut], _MARGIN))

        def make_pair(place: int) -> tuple[ProblemInstance, ProblemInstance]:
            start = self._instance(place, {})
            is_high = subject.features.knobs_of(start)[name] > cut
            others = low_values if is_high else high_values
            moved = self._instance(place, {knob: others[subject.rng(_STREAM, place, 1).integers(len(others))]})
            return (moved, start) if is_high else (start, moved)

        lows, highs = zip(*in_parallel(make_pair, range(pairs), subject.lab.jobs, "Making instances"), strict=True)
        scores = subject.play([*lows, *highs])
        changes = scores[pairs:] - scores[:pairs]
        before = self._knob_columns(lows)
        after = self._knob_columns(highs)
        held = {other: values for other, values in before.items() if self.knob_of(other) != knob}
        action = f"raising {name} past {number_text(cut)}" if name == knob else f"setting {name}"
        change = subject.change_of(changes, alpha)
        among = np.ones(len(known), bool)
        dependence = find_dependence(changes, held, alpha)
        if dependence and not change.is_clear:  # the average hides it, so the claim is about one half
            condition = dependence.stronger.condition
            action = f"where {condition}, {action}"
            change = dependence.stronger.change
            among = condition.holds(subject.training[condition.indicator])
        claim = self._judged(name, action, self._association(known > cut, among), change, is_claimed)
        if is_claimed or claim.verdict == CONFIRMED:  # an idle knob's instances would only repeat the others
            self.played |= {instance.key: instance for instance in (*lows, *highs)}
        return replace(
            claim,
            experiment=_experiment(before[name], after[name]),
            dependence=dependence.sentence(name) if dependence else "",
        )

    def _judged(self, name: str, action: str, predicted: float, change: Change, is_claimed: bool) -> Claim:
        """The experiment is exact, so a clear change in either direction shows a cause."""
        expected = predicted if is_claimed else 0.0  # a knob is cleared only if its effect is absent both ways
        effect = effect_text(self.subject.model.a, np.sign(change.observed) if change.is_clear else expected)
        claim = Claim(name, KNOB, f"{action} {effect}", claimed=is_claimed)
        if not is_claimed:
            return replace(claim.judged(0.0, change), size=None)
        if change.is_clear and predicted * change.observed < 0:
            return replace(
                claim.judged(0.0, change), predicted=predicted, size=None, note="The opposite was predicted."
            )
        return claim.judged(predicted, change)

    def _values_of(self, knob: str, is_chosen: np.ndarray) -> list[Value]:
        instances = compress(self.subject.instances, is_chosen)
        return [instance.knobs[knob] for instance in instances if instance.knobs.get(knob) is not None]

    def _association(self, is_high: np.ndarray, among: np.ndarray) -> float:
        """The difference in score between the two sides of the cut, on the training instances `among`."""
        high = self.subject.scores[among & is_high]
        low = self.subject.scores[among & ~is_high]
        return float(high.mean() - low.mean()) if len(high) and len(low) else 0.0

    def _knob_columns(self, instances: Sequence[ProblemInstance]) -> dict[str, np.ndarray]:
        rows = [self.subject.features.knobs_of(instance) for instance in instances]
        return {name: np.array([row[name] for row in rows]) for name in self.subject.table.knobs}

    def knob_of(self, name: str) -> str:
        knobs = self.subject.lab.domain.knobs
        if name in knobs:
            return name
        return next(
            knob for knob, space in knobs.items() if any(level_name(knob, word) == name for word in space.levels)
        )

    def _cut(self, name: str) -> float | None:
        """The model's, or for a knob that it passes over, the middle."""
        subject = self.subject
        if name in (*subject.in_rules, *subject.model.causes) and (cut := subject.cut_of(name)) is not None:
            return cut
        return middle_cut(subject.training[name])

    def _instance(self, place: int, changes: dict[str, Value]) -> ProblemInstance:
        if (place, str(changes)) not in self._made:
            rng = self.subject.rng(_STREAM, place)
            domain = self.subject.lab.domain
            knobs = knobs_like(domain, self.subject.base(place), rng) | changes
            instance = domain.generate(new_seed(rng), knobs)
            instance.name = f"knob experiment {place}"
            instance.group = instance.seed_key = f"knob experiment {self.subject.fresh_lab.seed} {place}"
            self._made[place, str(changes)] = instance
        return self._made[place, str(changes)]


def _experiment(before: np.ndarray, after: np.ndarray) -> str:
    """The effect is that of the whole move, and not of a small step across the cut."""
    start, end = (number_text(float(f"{np.median(values):.3g}")) for values in (before, after))
    return f"the same seed, with only this knob changed: median {start} against {end}"
