"""Testing a knob exactly: the same seed and the same other knobs, with this one moved across its cut."""

from dataclasses import replace

import numpy as np

from whywins.base.parallel import in_parallel
from whywins.causal.variables import number_text, round_between
from whywins.intervention.claims import KNOB, Change, Claim, effect_text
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

    def test(self, name: str, pairs: int, alpha: float) -> Claim:
        """`name` is a knob's indicator: the knob itself, or one of its words, as in `layout=ring`."""
        subject = self.subject
        knob = self.knob_of(name)
        known = subject.training[name]
        if (cut := self._cut(name)) is None:
            return Claim(name, KNOB, f"{name} changes who wins", note="The training instances do not differ in it.")
        low = known <= np.quantile(known[known <= cut], 1 - _MARGIN)
        high = known >= np.quantile(known[known > cut], _MARGIN)
        settings = [
            [subject.instances[row].knobs.get(knob) for row in np.flatnonzero(side).tolist()] for side in (low, high)
        ]
        options = [[value for value in side if value is not None] for side in settings]

        def make_pair(place: int) -> tuple[ProblemInstance, ProblemInstance]:
            start = self._instance(place, {})
            is_high = subject.features.knobs_of(start)[name] > cut
            others = options[not is_high]
            moved = self._instance(place, {knob: others[subject.rng(_STREAM, place, 1).integers(len(others))]})
            return (moved, start) if is_high else (start, moved)

        lows, highs = zip(*in_parallel(make_pair, range(pairs), subject.lab.jobs, "Making instances"), strict=True)
        scores = subject.play([*lows, *highs])
        self.played |= {instance.key: instance for instance in (*lows, *highs)}
        change = Change.of(scores[pairs:] - scores[:pairs], alpha)
        predicted = float(subject.scores[known > cut].mean() - subject.scores[known <= cut].mean())
        action = f"raising {name} past {number_text(cut)}" if name == knob else f"setting {name}"
        # The experiment is exact, so a clear change in either direction shows a cause.
        direction = np.sign(change.observed) if change.is_clear else predicted
        claim = Claim(
            name,
            KNOB,
            f"{action} {effect_text(subject.model.a, direction)}",
            experiment="the same seed, with only this knob changed",
        )
        if change.is_clear and predicted * change.observed < 0:
            return replace(
                claim.judged(0.0, change), predicted=predicted, size=None, note="The opposite was predicted."
            )
        return claim.judged(predicted, change)

    def knob_of(self, name: str) -> str:
        knobs = self.subject.lab.domain.knobs
        if name in knobs:
            return name
        return next(
            knob for knob, space in knobs.items() if any(level_name(knob, word) == name for word in space.levels)
        )

    def _cut(self, name: str) -> float | None:
        """The model's, or for a knob that it passes over, the middle."""
        known = self.subject.training[name]
        distinct = np.unique(known[~np.isnan(known)])
        if len(distinct) < 2:
            return None
        if (
            name in (*self.subject.in_rules, *self.subject.model.causes)
            and (cut := self.subject.cut_of(name)) is not None
        ):
            return cut
        below = min(int(np.searchsorted(distinct, np.nanmedian(known), side="right")), len(distinct) - 1)
        return round_between(float(distinct[below - 1]), float(distinct[below]))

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
