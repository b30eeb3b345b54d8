"""Testing a feature, which cannot be set alone, on matched fresh instances."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whywins.base.errors import listing
from whywins.base.parallel import in_parallel
from whywins.causal.variables import number_text
from whywins.intervention.broods import Broods
from whywins.intervention.claims import CONFIRMED, FEATURE, LEAST_CHANGE, Claim, effect_text
from whywins.intervention.matching import Design, MatchedPair, closest_pair
from whywins.intervention.scales import notable, percentiles
from whywins.intervention.subject import Subject
from whywins.problem.instance import ProblemInstance
from whywins.results.statistics import mean_interval

_PILOT_BROODS = 120
_LEAST_PILOT_PAIRS = 8  # with fewer, a design would need too many broods
_PILOT_PAIRS_KEPT = 40  # the closest of them set how far apart a pair may be
_MOST_BROODS_A_PAIR = 6
_MARGINS = (0.25, 0.0)  # of each side of the cut that is nearest to it; a wide one shows an effect better
_MOST_RIVALS = 4
_MOST_ROUNDS = 3
_NOTHING = 1e-12
_ROUNDING = 1e-9
_RIVAL_STRENGTH = 0.7  # of the tested feature's own association with the outcome
_RIVAL_CORRELATION = 0.5
# Another indicator is a confounder if it leaves less unexplained than this share of what the tested one leaves.
_ERROR_OF_A_STRONGER_RIVAL = 1.1  # it also explained the training instances better, so a draw goes to it
_ERROR_OF_A_WEAKER_RIVAL = 0.6


class Sides(NamedTuple):
    """Of the low and of the high members. Each has a row for each indicator and a column for each pair."""

    lows: np.ndarray
    highs: np.ndarray


class FeatureTrials:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.broods = Broods(subject)
        self.played: dict[str, ProblemInstance] = {}

    def test(self, name: str, pairs: int, alpha: float, idle_knobs: Collection[str] = ()) -> Claim:
        """Every knob is held equal, but for those that are known to do nothing."""
        subject = self.subject
        if (cut := subject.cut_of(name)) is None:
            return Claim.untested(name, FEATURE, "The training instances hardly differ in it.")
        typical = subject.typical_change(name, cut)
        if name not in subject.in_rules and abs(typical) < LEAST_CHANGE:
            return Claim.untested(name, FEATURE, "The model expects too small a change from it.")
        claim = Claim(name, FEATURE, f"raising {name} past {number_text(cut)} {effect_text(subject.model.a, typical)}")
        held = self._rivals(name) | {knob: None for knob in subject.table.knobs if knob not in idle_knobs}
        judged = replace(claim, note="Too few instances could be made that differ in it alone.")
        for _ in range(_MOST_ROUNDS):
            if (design := self._design(name, cut, float(np.sign(typical)), held)) is None:
                break
            matched = self._pairs(design, pairs)
            changes = self._changes(matched)
            predicted = float(np.mean([pair.predicted for pair in matched]))
            judged = self._described(claim, design, matched).judged(predicted, subject.change_of(changes, alpha))
            if design.loose or judged.verdict != CONFIRMED:
                return judged.doubted(_moved_too(design.loose))
            if not (confounder := self._find_confounder(name, matched, changes)):
                if drifting := self._drifting_rival(name, matched, changes, idle_knobs):
                    return judged.doubted(_moved_too([drifting]))
                return judged
            # A success that something else explains as well is tried again, with that held still.
            judged = judged.doubted(_moved_too(list(confounder)))
            held |= confounder
        return judged

    def _design(self, name: str, cut: float, direction: float, held: dict[str, float | None]) -> Design | None:
        """The strictest that the pilot's broods can supply. Rivals are let go one at a time."""
        known = self.subject.training[name]
        self.broods.grow_to(_PILOT_BROODS)
        loose: tuple[str, ...] = ()
        while True:
            for margin in _MARGINS:
                low = float(np.quantile(known[known <= cut], 1 - margin))
                high = float(np.quantile(known[known > cut], margin))
                design = Design(name, low, high, direction, held, loose)
                if len(found := self._matches(design, range(_PILOT_BROODS))) >= _LEAST_PILOT_PAIRS:
                    distances = sorted(pair.distance for pair in found)
                    return replace(design, most_distance=distances[:_PILOT_PAIRS_KEPT][-1])
            if not held:
                return None
            freed = {rival: {other: at for other, at in held.items() if other != rival} for rival in held}
            supply = {
                rival: len(self._matches(replace(design, held=rest, loose=(rival,)), range(_PILOT_BROODS)))
                for rival, rest in freed.items()
            }
            rival = max(supply, key=supply.__getitem__)
            held = freed[rival]
            loose = (*loose, rival)

    def _matches(self, design: Design, places: range) -> list[MatchedPair]:
        return list(filter(None, (closest_pair(self.subject, design, place, self.broods[place]) for place in places)))

    def _pairs(self, design: Design, wanted: int) -> list[MatchedPair]:
        found: list[MatchedPair] = []
        for start in range(0, max(_MOST_BROODS_A_PAIR * wanted, _PILOT_BROODS), _PILOT_BROODS):
            if len(found) < wanted:
                self.broods.grow_to(start + _PILOT_BROODS)
                found += self._matches(design, range(start, start + _PILOT_BROODS))
        return found[:wanted]

    def _changes(self, matched: Sequence[MatchedPair]) -> np.ndarray:
        def members(pair: MatchedPair) -> list[ProblemInstance]:
            return self.broods.members(pair.brood, [pair.low, pair.high])

        lows, highs = zip(*in_parallel(members, matched, self.subject.lab.jobs, "Making instances"), strict=True)
        scores = self.subject.play([*lows, *highs])
        self.played |= {instance.key: instance for instance in (*lows, *highs)}
        return scores[len(lows) :] - scores[: len(lows)]

    def _values(self, matched: Sequence[MatchedPair]) -> Sides:
        return _sides([self.broods[pair.brood].values for pair in matched], matched)

    def _rank_shifts(self, matched: Sequence[MatchedPair]) -> dict[str, np.ndarray]:
        """How far each indicator moves within each pair."""
        ranks = _sides([self.broods[pair.brood].ranks for pair in matched], matched)
        return dict(zip(self.subject.training.names, ranks.highs - ranks.lows, strict=True))

    def _described(self, claim: Claim, design: Design, matched: Sequence[MatchedPair]) -> Claim:
        shifts = {name: shift.mean() for name, shift in self._rank_shifts(matched).items() if name != claim.variable}
        row = self.subject.training.names.index(claim.variable)
        low, high = (np.median(side[row]) for side in self._values(matched))
        holding = f", holding {listing(design.held, 6)}" if design.held else ""
        experiment = f"matched instances, median {low:.3g} against {high:.3g}{holding}"
        return replace(claim, experiment=experiment, also_moved=notable(shifts))

    def _find_confounder(
        self, name: str, matched: Sequence[MatchedPair], changes: np.ndarray
    ) -> dict[str, float | None]:
        """Another indicator, with a cut, whose crossings tell which pairs changed better than the tested one's do."""
        errors = {}
        cuts = {}
        for other, lows, highs in zip(self.subject.training.names, *self._values(matched), strict=True):
            candidates = np.unique(np.concatenate([lows, highs]))
            crossings = (highs > candidates[:, None]) * 1.0 - (lows > candidates[:, None])
            unexplained = changes @ changes - (crossings @ changes) ** 2 / np.maximum(np.abs(crossings).sum(axis=1), 1)
            errors[other] = unexplained.min() + 1  # one pair's worth, so that two perfect fits draw
            cuts[other] = float(np.median(candidates[unexplained <= unexplained.min() + _ROUNDING]))
        own = errors.pop(name)
        for other in sorted(errors, key=errors.__getitem__):
            is_stronger = self.subject.strength(other) > self.subject.strength(name)
            if errors[other] < own * (_ERROR_OF_A_STRONGER_RIVAL if is_stronger else _ERROR_OF_A_WEAKER_RIVAL):
                return {other: cuts[other]}
        return {}

    def _drifting_rival(
        self, name: str, matched: Sequence[MatchedPair], changes: np.ndarray, idle_knobs: Collection[str]
    ) -> str | None:
        """One that stayed on its side of its cut, but whose shifts leave nothing for the tested feature to explain."""
        subject = self.subject
        shifts = self._rank_shifts(matched)
        is_strong = {other: subject.strength(other) >= _RIVAL_STRENGTH * subject.strength(name) for other in shifts}
        for other, shift in shifts.items():
            is_rival = other != name and other not in idle_knobs and (is_strong[other] or other in subject.model.causes)
            if not is_rival or not shift.any():
                continue
            own_part = shifts[name] - shift * (shift @ shifts[name]) / (shift @ shift)
            left_over = changes - shift * (shift @ changes) / (shift @ shift)
            evidence = np.sign(changes.mean()) * own_part * left_over
            if mean_interval(evidence)[0] <= _NOTHING:
                return other
        return None

    def _rivals(self, name: str) -> dict[str, float | None]:
        """Indicators that explain the training outcomes about as well and are correlated with it, with their cuts."""
        training = self.subject.training
        own = percentiles(training[name], training[name])
        rivals: dict[str, float | None] = {}
        for other, best in self.subject.best_cuts.items():
            is_strong = best.strength >= _RIVAL_STRENGTH * self.subject.strength(name)
            if other != name and best.cut is not None and is_strong and len(rivals) < _MOST_RIVALS:
                correlation = np.corrcoef(own, percentiles(training[other], training[other]))[0, 1]
                if abs(correlation) > _RIVAL_CORRELATION:
                    rivals[other] = best.cut
        return rivals


def _sides(broods: Sequence[np.ndarray], matched: Sequence[MatchedPair]) -> Sides:
    lows = [brood[:, pair.low] for brood, pair in zip(broods, matched, strict=True)]
    highs = [brood[:, pair.high] for brood, pair in zip(broods, matched, strict=True)]
    return Sides(np.transpose(lows), np.transpose(highs))


def _moved_too(rivals: Sequence[str]) -> str:
    return f"The change came, but {listing(rivals)} moved too and could explain it."
