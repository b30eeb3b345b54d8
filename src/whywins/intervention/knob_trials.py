"""Testing a knob exactly: the same seed and the same other knobs, with this one moved across its cut."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from whywins.base.parallel import in_parallel
from whywins.causal.conditions import Condition
from whywins.causal.variables import number_text
from whywins.intervention.claims import CONFIRMED, INCONCLUSIVE, KNOB, REFUTED, Change, Claim, effect_text
from whywins.intervention.dependence import find_dependence, middle_cut
from whywins.intervention.knob_shapes import bends, telling_contrast
from whywins.intervention.subject import Subject
from whywins.problem.features import level_name
from whywins.problem.generation import knobs_like, new_seed
from whywins.problem.instance import ProblemInstance
from whywins.problem.spaces import Value

_STREAM = 1
_MARGIN = 0.25  # of each side of the cut that is nearest to it, and too close to show an effect
_LEAST_TURN = 0.2  # in the share of wins, across another cut and against the tested one
_WHOLE_RANGE = Condition("", above=None, up_to=None, takes_missing=False)
Members = Sequence[ProblemInstance]


@dataclass(frozen=True)
class _Finding:
    action: str
    change: Change
    among: np.ndarray  # the training instances that it is about


class KnobTrials:
    """All knobs share the fresh instances that they start from, so each pair costs one further instance."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._made: dict[tuple[int, str], ProblemInstance] = {}
        self.played: dict[str, ProblemInstance] = {}

    def test(self, name: str, pairs: int, alpha: float, is_claimed: bool) -> Claim:
        """`name` is a knob's indicator: the knob itself, or one of its words, as in `layout=ring`."""
        subject = self.subject
        if (cut := self._cut(name)) is None:
            return Claim.untested(name, KNOB, "The training instances do not differ in it.")
        knob = self.knob_of(name)
        span = self._span(name, cut) if name == knob else _WHOLE_RANGE
        lows, highs = self._pairs(name, cut, span, pairs)
        scores = subject.play([*lows, *highs])
        changes = scores[pairs:] - scores[:pairs]
        before = self._knob_columns(lows)
        after = self._knob_columns(highs)
        if name == knob:
            found = self._of_a_number(name, cut, span, subject.change_of(changes, alpha))
            moved = f"median {_median_text(before[name])} against {_median_text(after[name])}"
        else:
            found = self._of_a_word(name, lows, changes, alpha)
            moved = "to this word from another"

        held = {other: values for other, values in before.items() if self.knob_of(other) != knob}
        dependence = find_dependence(changes, held, alpha)
        if dependence and not found.change.is_clear:  # the average hides it, so the claim is about one half
            condition = dependence.stronger.condition
            among = found.among & condition.holds(subject.training[condition.indicator])
            found = _Finding(f"where {condition}, {found.action}", dependence.stronger.change, among)
        predicted = self._association(subject.training[name] > cut, found.among)
        claim = self._judged(name, found.action, predicted, found.change, is_claimed)
        if claim.verdict == REFUTED and bends(changes, before[name], after[name], alpha):
            claim = replace(claim, verdict=INCONCLUSIVE, note="It changes who wins, but not steadily in one direction.")
        if is_claimed or claim.verdict == CONFIRMED:  # an idle knob's instances would only repeat the others
            self.played |= {instance.key: instance for instance in (*lows, *highs)}
        return replace(
            claim,
            experiment=f"the same seed, with only this knob changed: {moved}",
            dependence=dependence.sentence(name) if dependence else "",
        )

    def _pairs(self, name: str, cut: float, span: Condition, count: int) -> tuple[Members, Members]:
        """The low and the high members."""
        subject = self.subject
        knob = self.knob_of(name)
        known = subject.training[name]
        is_low = span.holds(known) & (known <= cut)
        is_high = span.holds(known) & (known > cut)
        low_values = self._values_of(knob, is_low & (known <= np.quantile(known[is_low], 1 - _MARGIN)))
        high_values = self._values_of(knob, is_high & (known >= np.quantile(known[is_high], _MARGIN)))

        def make_pair(place: int) -> tuple[ProblemInstance, ProblemInstance]:
            def moved_to(values: list[Value]) -> ProblemInstance:
                return self._instance(place, {knob: values[subject.rng(_STREAM, place, 1).integers(len(values))]})

            start = self._instance(place, {})
            own = subject.features.knobs_of(start)[name]
            if not span.holds(np.array(own)):
                return moved_to(low_values), moved_to(high_values)
            return (moved_to(low_values), start) if own > cut else (start, moved_to(high_values))

        lows, highs = zip(*in_parallel(make_pair, range(count), subject.lab.jobs, "Making instances"), strict=True)
        return lows, highs

    def _span(self, name: str, cut: float) -> Condition:
        """The values about the cut, up to the rules' cuts at which the effect turns back."""
        known = self.subject.training[name]
        ends = sorted({-np.inf, *self.subject.cuts_in_rules(name), cut, np.inf})
        place = ends.index(cut)
        steps = [self._association(known > end, (known > low) & (known <= high)) for low, end, high in _triples(ends)]
        direction = np.sign(steps[place - 1])
        turns = [end for end, step in zip(ends[1:-1], steps, strict=True) if step * direction <= -_LEAST_TURN]
        above = max((end for end in turns if end < cut), default=None)
        up_to = min((end for end in turns if end > cut), default=None)
        return Condition(name, above, up_to, takes_missing=False)

    def _of_a_number(self, name: str, cut: float, span: Condition, change: Change) -> _Finding:
        action = f"raising {name} past {number_text(cut)}"
        if span.above is not None:
            action += f" from above {number_text(span.above)}"
        if span.up_to is not None:
            action += f" but not beyond {number_text(span.up_to)}"
        return _Finding(action, change, span.holds(self.subject.training[name]))

    def _of_a_word(self, name: str, lows: Members, changes: np.ndarray, alpha: float) -> _Finding:
        """Against the other words together or, where those differ among themselves, against one of them."""
        subject = self.subject
        knob = self.knob_of(name)
        words = np.array([str(instance.knobs[knob]) for instance in lows])
        pooled = subject.change_of(changes, alpha)
        if contrast := telling_contrast(changes, words, pooled, alpha):
            among = subject.training[name] + subject.training[level_name(knob, contrast.instead_of)] > 0
            return _Finding(f"setting {name} instead of {contrast.instead_of}", contrast.change, among)
        others = " or ".join(np.unique(words))
        return _Finding(f"setting {name} instead of {others}", pooled, np.ones(len(subject.training), bool))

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


def _median_text(values: np.ndarray) -> str:
    """The effect is that of the whole move, and not of a small step across the cut."""
    return number_text(float(f"{np.median(values):.3g}"))


def _triples(ends: Sequence[float]) -> Iterator[tuple[float, float, float]]:
    return zip(ends, ends[1:], ends[2:], strict=False)
