"""Testing an instance indicator: matched fresh instances that differ in it, and in as little else as can be."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from whywins.base.parallel import in_parallel
from whywins.binpacking.instance import Instance
from whywins.binpacking.variation import relatives
from whywins.causal.evidence import Evidence
from whywins.causal.model import CausalModel
from whywins.causal.rules import indicators_of, matching
from whywins.causal.splits import Splitter
from whywins.causal.variables import number_text
from whywins.experiment.features import Features
from whywins.experiment.lab import Lab
from whywins.intervention.duels import perform
from whywins.intervention.verdicts import CONFIRMED, LEAST_CHANGE, Claim, effect_text, notable, percentiles
from whywins.problem.algorithm import Algorithm
from whywins.results.dominance import FIRST

CAPACITY = "capacity"  # no indicator, but the experiment can change it, so it is watched like one
_RELATIVES = 80
_LEAST_PAIRS, _LEAST_EXPERIENCE = 12, 10
_MOST_RIVALS, _MOST_ROUNDS = 4, 3
_RIVAL_STRENGTH = 0.7  # of the tested indicator's own association with the outcome
_MARGIN = 0.25  # of each side of the cut that is nearest to it, and too close to show an effect


class InstanceBench:
    """Broods of fresh relatives of training instances. Each brood can supply one pair to each claim."""

    def __init__(
        self,
        lab: Lab,
        model: CausalModel,
        pair: Sequence[Algorithm],
        training: Evidence,
        bases: Sequence[Instance],
        features: Features,
    ) -> None:
        self.lab, self.model, self.pair, self.training = lab, model, pair, training

        def measure(instance: Instance) -> list[float]:
            values = {CAPACITY: instance.room} | features.of(instance)
            return [values.get(name, np.nan) for name in training.names]

        def brood(place: int) -> tuple[list[Instance], list[list[float]]]:
            members = relatives(bases[place], _RELATIVES, np.random.default_rng([lab.seed, place]))
            return members, list(map(measure, members))

        self.broods, measured = zip(*in_parallel(brood, range(len(bases)), lab.jobs, "Making instances"), strict=True)
        self.values = np.moveaxis(np.array(measured), 2, 0)  # by indicator, brood and member
        self.ranks = np.array(
            [percentiles(values, training[name]) for name, values in zip(training.names, self.values, strict=True)]
        )
        splitter, everyone = Splitter(training), np.arange(len(training))
        splits = splitter.best(everyone, np.arange(len(training.names)))
        self.cuts = {training.names[split.column]: splitter.cut(split, everyone) for split in splits}
        self.strength = {training.names[split.column]: split.gain for split in splits}
        self.in_rules = indicators_of(model.rules)

    def test(self, name: str, wanted: int, alpha: float) -> Claim:
        ends = {
            end
            for rule in self.model.rules
            for c in rule.conditions
            if c.indicator == name
            for end in (c.above, c.up_to)
        }
        known = self.training[name]
        cuts = [cut for cut in ends or [self.cuts.get(name)] if cut is not None and (known > cut).any()]
        if not cuts:
            return Claim(name, f"{name} changes who wins", note="The training instances hardly differ in it.")
        # Of several cuts, test the one that changes the most for the most instances.
        cut = max(sorted(cuts), key=lambda cut: abs(self._typical_change(name, cut)) * (known > cut).std())
        low, high, typical = known[known <= cut], known[known > cut], self._typical_change(name, cut)
        if name not in self.in_rules and abs(typical) < LEAST_CHANGE:
            return Claim(name, f"{name} changes who wins", note="The model expects too small a change from it.")
        claim = Claim(name, f"raising {name} past {number_text(cut)} {effect_text(self.model, typical)}")
        values = self.values[self.training.names.index(name)]
        sides = values <= np.quantile(low, 1 - _MARGIN), values >= np.quantile(high, _MARGIN)
        held, loose = self._rivals(name), list[str]()
        for _ in range(_MOST_ROUNDS):
            while len(pairs := self._match(name, sides, typical, held)) < min(_LEAST_PAIRS, wanted):
                if not held:
                    return replace(claim, note="Too few instances could be made that differ in it alone.")
                without = {rival: {other: at for other, at in held.items() if other != rival} for rival in held}
                loose.append(max(held, key=lambda rival: len(self._match(name, sides, typical, without[rival]))))
                held = without[loose[-1]]
            _, predicted, brood, *members = (np.array(part) for part in zip(*pairs[:wanted], strict=True))
            before, after = (self._wins(brood, side) for side in members)
            claim = self._described(claim, brood, members)
            judged = partial(claim.judged, float(predicted.mean()), before, after, alpha)
            # A success that something else explains as well is tried again, with that held still.
            if judged(loose).verdict != CONFIRMED or not (
                found := self._usurper(name, brood, members, after * 1.0 - before)
            ):
                return judged(loose)
            held |= found
        return judged(list(found))

    def _wins(self, brood: np.ndarray, members: np.ndarray) -> np.ndarray:
        instances = [self.broods[b][m] for b, m in zip(brood, members, strict=True)]
        first, second = (perform(self.lab, algorithm, instances) for algorithm in self.pair)
        return first.beats(second)

    def _described(self, claim: Claim, brood: np.ndarray, members: list[np.ndarray]) -> Claim:
        names, (lows, highs) = self.training.names, members
        shifts = dict(zip(names, (self.ranks[:, brood, highs] - self.ranks[:, brood, lows]).mean(axis=1), strict=True))
        del shifts[claim.variable]
        low, high = (np.median(self.values[names.index(claim.variable), brood, side]) for side in members)
        return replace(
            claim, experiment=f"matched instances, median {low:.3g} against {high:.3g}", also_moved=notable(shifts)
        )

    def _usurper(
        self, name: str, brood: np.ndarray, members: list[np.ndarray], changes: np.ndarray
    ) -> dict[str, float]:
        """Another indicator, with a cut, whose crossings tell which pairs changed far better than the tested one's.

        One that does only as well counts too, if it also explained the training instances better.
        """
        fits = {}
        for other, lows, highs in zip(
            self.training.names, *(self.values[:, brood, side] for side in members), strict=True
        ):
            cuts = np.unique(np.concatenate([lows, highs]))
            crossings = (highs > cuts[:, None]) * 1.0 - (lows > cuts[:, None])
            errors = changes @ changes - (crossings @ changes) ** 2 / np.maximum(np.abs(crossings).sum(axis=1), 1)
            fits[other] = errors.min() + 1, float(np.median(cuts[errors <= errors.min() + 1e-9]))
        own = fits.pop(name)[0]
        allowance = {other: 1.1 if self.strength.get(other, 0) > self.strength.get(name, 0) else 0.6 for other in fits}
        better = sorted((fit, other) for other, fit in fits.items() if fit[0] < allowance[other] * own)
        return {other: cut for (_, cut), other in better[:1]}

    def _chance(self, columns: np.ndarray) -> np.ndarray:
        """The rules' probability that the first algorithm wins, for an array with a row for each indicator."""
        flat = dict(zip(self.training.names, columns.reshape(len(columns), -1), strict=True))
        # The paper's table claims nothing for combinations that it hardly saw.
        rules = self.model.rules
        backed = [rule.count >= _LEAST_EXPERIENCE and bool(rule.conditions or not self.in_rules) for rule in rules]
        chances = np.where(backed, [rule.probabilities[FIRST] for rule in rules], np.nan)
        return chances[matching(rules, flat, columns[0].size)].reshape(columns.shape[1:])

    def _typical_change(self, name: str, cut: float) -> float:
        """By the rules, else by the graph, and for an indicator in neither, by its bare association."""
        known = self.training[name]
        low, high = float(np.median(known[known <= cut])), float(np.median(known[known > cut]))
        if name in self.in_rules:
            lowered, raised = self.training.values.copy(), self.training.values.copy()
            lowered[self.training.names.index(name)], raised[self.training.names.index(name)] = low, high
            return float(np.nan_to_num(self._chance(raised) - self._chance(lowered)).mean())
        if name in self.model.causes:
            before, after = (self.model.do({name: value}).probabilities.get(self.model.a, 0.0) for value in (low, high))
            return after - before
        won, above = self.training.outcome == FIRST, known > cut
        return float(won[above].mean() - won[~above].mean())

    def _rivals(self, name: str) -> dict[str, float]:
        """Indicators that explain the training outcomes about as well and are correlated with it, with their cuts."""
        own = percentiles(self.training[name], self.training[name])
        rivals = [
            (other, cut)
            for other, cut in self.cuts.items()
            if other != name
            and cut is not None
            and self.strength[other] >= _RIVAL_STRENGTH * self.strength.get(name, 0.0)
            and abs(np.corrcoef(own, percentiles(self.training[other], self.training[other]))[0, 1]) > 0.5
        ]
        return dict(rivals[:_MOST_RIVALS])

    def _match(
        self, name: str, sides: tuple[np.ndarray, np.ndarray], typical: float, rivals: dict[str, float]
    ) -> list[tuple[float, float, int, int, int]]:
        """Each brood's closest pair, closest first: distance, predicted change, brood, low member, high member."""
        names, column = self.training.names, self.training.names.index(name)
        modelled = {*self.in_rules, *self.model.causes, *rivals}
        weights = np.array([0.0 if other == name else 4.0 if other in modelled else 1.0 for other in names])
        chances, pairs = self._chance(self.values), []
        for brood in range(len(self.broods)):
            lows, highs = np.flatnonzero(sides[0][brood]), np.flatnonzero(sides[1][brood])
            if not len(lows) or not len(highs):
                continue
            low, high = self.values[:, brood, lows, None], self.values[:, brood][:, None, highs]
            moved_alone = np.repeat(low, len(highs), axis=2)
            moved_alone[column] = high[column]
            alone = self._chance(moved_alone)
            predicted = alone - chances[brood, lows, None] if name in self.in_rules else np.full(alone.shape, typical)
            # The rules must expect a change from this indicator, and none from whatever else moved.
            fit = (predicted * np.sign(typical) >= LEAST_CHANGE) & (np.abs(chances[brood, highs] - alone) < 0.05)
            for rival, cut in rivals.items():
                fit &= (low[names.index(rival)] <= cut) == (high[names.index(rival)] <= cut)
            if fit.any():
                gaps = np.square(self.ranks[:, brood, lows, None] - self.ranks[:, brood][:, None, highs])
                distance = np.where(fit, np.tensordot(weights, gaps, 1), np.inf)
                row, col = np.unravel_index(distance.argmin(), distance.shape)
                pairs.append(
                    (float(distance[row, col]), float(predicted[row, col]), brood, int(lows[row]), int(highs[col]))
                )
        return sorted(pairs)
