"""The search for the fewest and simplest situations that carry a lead, both ways."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from whywins.intervention.switching.arms import ArmRunner, Ends
from whywins.intervention.switching.boxes import MOST_BOXES, BoxModel
from whywins.intervention.switching.process import PolicyProcess, moderated_errors
from whywins.intervention.switching.rule_lists import (
    Rules,
    RuleSpace,
    SettingRule,
    complexity,
    in_order,
    proposals,
    ranked,
)
from whywins.intervention.switching.situations import Situations
from whywins.intervention.tuning.benchmark import Benchmark
from whywins.problem.policy import Bound, Box

_LEAST_BLOCK = 4  # slots
_CHAINS = 3
_DRAWN = 1
_PARTS = 2
_ROUNDS = 20
_BATCH = 4  # sets of situations in a round, each run both ways
_FIRST_CUTS = (0.2, 0.4, 0.6, 0.8)
_AMPLE_ERROR = 0.1  # of one trial, as a share of the lead; further runs would be wasted
_UNEVEN = 0.1  # the usual misfit of a set, as a share of the lead
_NOISE_MARGIN = 1.5
_LEAST_ERROR = 0.01
_DUE = 0.6  # of an even share of the lead, which a situation must carry to be worth its place
_SMALLNESS = 0.15  # the power of Klösgen's quality function: how much a smaller set is preferred
_BOUND_PRICE = 0.04  # as a share of the lead
_LEAST_SHARE = 0.002  # of the decisions
_KEPT = 10  # of the best sets, from round to round
_ARMS = 2 * _BATCH + 2  # with the two ends


@dataclass(frozen=True)
class _Arm:
    rules: Rules
    is_withheld: bool


@dataclass
class _ArmResults:
    arms: list[_Arm] = field(default_factory=list)
    # For each block, a row for each slot: by what share of the lead each arm beats the mean of them all.
    shares: list[np.ndarray] = field(default_factory=list)


class Locator:
    """Rules say True where the winner's value is given or withheld."""

    def __init__(
        self, runner: ArmRunner, ends: Ends, situations: Situations, benchmark: Benchmark, rng: np.random.Generator
    ) -> None:
        self.runner = runner
        self.ends = ends
        self.benchmark = benchmark
        self.rng = rng
        name = ends.parameter
        self.space = RuleSpace({name: situations}, {name: (False, True)}, {name: False}, MOST_BOXES, rng)
        self.process = PolicyProcess()
        self.trials = _ArmResults()
        self.lead = math.nan
        self.spread = math.nan  # of one run's share of the lead
        self.error = math.inf  # of one trial's
        self._slots_used = 0
        self._everywhere: Rules = (SettingRule(name, True, ()),)
        self._draws: list[list[Box]] = [[]] * _CHAINS
        self._likeliest: list[Box] = []

    def search(self, runs: int) -> list[Box]:
        """The best guess within so many runs. Nothing here is a finding until fresh runs have confirmed it."""
        meter = self.runner.lab.meter
        assert meter is not None
        last_run = meter.spent + runs
        if not self._measure_lead(runs // 10):
            return []
        name = self.ends.parameter
        halves: list[Rules] = [(SettingRule(name, True, box),) for box in self.space.lower_parts(name, _FIRST_CUTS)]
        halves = [self._everywhere, *(halves[place] for place in self.rng.permutation(len(halves)))]
        most_rounds = _ROUNDS + len(halves) // _BATCH
        affordable = (last_run - meter.spent) // (_ARMS * most_rounds)
        block = max(min(math.ceil((self.spread / _AMPLE_ERROR) ** 2), affordable), _LEAST_BLOCK)
        block = min(block, len(self.benchmark))
        opening = halves[: (last_run - meter.spent) // (_ARMS * block) // 2 * _BATCH]
        ranking: list[Rules] = halves
        if block == affordable:  # noise is the limit, so the runs that repeats save buy further rounds
            most_rounds += _ROUNDS // 2
        for _ in range(most_rounds):
            if last_run - meter.spent < _ARMS * block:
                break
            batch, opening = opening[:_BATCH], opening[_BATCH:]
            self._run(batch or self._proposals(ranking), block)
            self.runner.require_sound(self.ends)
            if not opening:
                self._fit()
                ranking = ranked(self.space, [*ranking[:_KEPT], self._rules(self._likeliest), *halves], self._utility)
        return [rule.box for rule in ranked(self.space, ranking[:_KEPT], self._utility)[0] if rule.box]

    def is_uneven(self) -> bool:
        """Whether the sets that were tried carried other shares of the lead than of the decisions.

        The mean of the two ways is used, so that diminishing returns cancel.
        """
        shares = np.concatenate([block.mean(axis=0) for block in self.trials.shares])
        given, withheld = shares.reshape(-1, 2).T
        tried = [arm.rules for arm in self.trials.arms[::2]]
        decisions = np.array([self._covered(rules).mean() for rules in tried])
        is_set = np.array([bool(rules) for rules in tried])
        leads = (given - withheld)[is_set]
        evenly = 2 * decisions[is_set] - 1
        misfits = leads - evenly * (leads @ evenly) / (evenly @ evenly)
        return bool(np.mean(misfits**2) > _NOISE_MARGIN * 2 * self.error**2 + (2 * _UNEVEN) ** 2)

    def _measure_lead(self, runs: int) -> bool:
        """Of the one end over the other, and how much single runs differ in it."""
        benchmark = self.benchmark.first(runs // 2)
        without, having = self.runner.losses([self.ends.without, self.ends.having], benchmark).T
        self.lead = float(np.mean(without - having))
        if self.lead > 0:
            self.spread = float(np.std(without - having)) / self.lead
        return self.lead > 0

    def _run(self, batch: Sequence[Rules], block: int) -> None:
        slots = self.benchmark.cycled(self._slots_used, block)
        self._slots_used += block
        arms = [_Arm(rules, is_withheld) for rules in [(), *batch] for is_withheld in (False, True)]
        algorithms = [
            (self.ends.withheld if arm.is_withheld else self.ends.given)([rule.box for rule in arm.rules])
            for arm in arms
        ]
        losses = self.runner.losses(algorithms, slots)
        self.trials.arms += arms
        self.trials.shares.append((losses.mean(axis=1, keepdims=True) - losses) / self.lead)

    def _fit(self) -> None:
        """The process alone would blur the edges of a set, so the likeliest boxes are among its features."""
        arms = self.trials.arms
        sizes = [shares.shape[1] for shares in self.trials.shares]
        blocks = np.repeat(np.arange(len(sizes)), sizes)
        having = np.array([self._covered(arm.rules) != arm.is_withheld for arm in arms])
        expected = self.process.predict(self._features(arms)) if math.isfinite(self.error) else having.mean(axis=1)
        shares, errors = _evened(self.trials.shares, np.split(expected, np.cumsum(sizes)[:-1]))
        self.error = float(np.median(errors))
        others = np.column_stack([blocks[:, None] == np.unique(blocks), [arm.is_withheld for arm in arms]])
        model = BoxModel(self.space.samples[self.ends.parameter], having, others, shares, errors)
        self._draws = [model.sweep(boxes, self.rng, is_drawn=True) for boxes in ([], *self._draws[:-1])]
        self._likeliest = model.likeliest([[], self._likeliest], self.rng)
        self.process.fit(self._features(arms), blocks, shares, errors)

    def _proposals(self, ranking: Sequence[Rules]) -> list[Rules]:
        """Thompson sampling would keep testing a set that is too wide, since that passes. So half are parts of it."""
        drawn = [self._rules(boxes) for boxes in self._draws if boxes]
        drawn = sorted(drawn, key=lambda rules: self._covered(rules).sum())[:_DRAWN]
        best = ranking[0] or self._everywhere
        parts = [self._part_of(best[int(self.rng.integers(len(best)))]) for _ in range(_PARTS)]
        return list(dict.fromkeys([*drawn, *parts, *proposals(self.space, ranking, self._utility, _BATCH)]))[:_BATCH]

    def _part_of(self, rule: SettingRule) -> Rules:
        """Cut in two along one indicator: as often one of its own as any other."""
        sample = self.space.samples[rule.parameter]
        own = {bound.indicator: bound for bound in rule.box}
        name = self.rng.choice(list(own if own and self.rng.random() < 0.5 else sample.cuts)).item()
        values = sample.columns[name][sample.inside(rule.box)]
        cuts = np.array(self.space.situations[rule.parameter].cuts[name])
        shares = (values[:, None] <= cuts).sum(axis=0) / max(len(values), 1)
        cut = float(cuts[np.abs(shares - self.rng.uniform(0.2, 0.8)).argmin()])
        own[name] = replace(own.get(name, Bound(name)), up_to=cut)
        return self._rules([in_order(list(own.values()))])

    def _rules(self, boxes: Sequence[Box]) -> Rules:
        return tuple(SettingRule(self.ends.parameter, True, box) for box in boxes)

    def _covered(self, rules: Rules) -> np.ndarray:
        return self.space.choices(rules, self.ends.parameter) > 0

    def _features(self, arms: Sequence[_Arm]) -> list[np.ndarray]:
        """With each arm's part of each box, and its usual value, which may act outside the decisions too."""
        lists = [
            (*(replace(rule, value=False) for rule in arm.rules), *self._everywhere) if arm.is_withheld else arm.rules
            for arm in arms
        ]
        features = self.space.features(lists)
        overlaps = np.zeros((len(arms), MOST_BOXES))
        for place, box in enumerate(self._likeliest):
            if (inside := self._covered(self._rules([box]))).any():
                overlaps[:, place] = (features[0][:, inside] > 0).mean(axis=1)
        return [*features, overlaps, np.array([[arm.is_withheld] for arm in arms], float)]

    def _utility(self, lists: Sequence[Rules], draws: int) -> np.ndarray:
        """What the situations carry beyond their share of the decisions, by the lesser of the two ways."""
        arms = [_Arm(rules, is_withheld) for is_withheld in (False, True) for rules in [(), self._everywhere, *lists]]
        given, withheld = np.split(self.process.predict(self._features(arms), draws, self.rng), 2, axis=-1)
        gained = given[..., 1:] - given[..., :1]
        lost = withheld[..., :1] - withheld[..., 1:]
        decisions = np.array([self._covered(rules).mean() for rules in lists])
        due = _DUE * decisions
        beyond = np.minimum(gained[..., 1:] - due * gained[..., :1], lost[..., 1:] - due * lost[..., :1])
        price = _BOUND_PRICE * np.array(list(map(complexity, lists)))
        utility = (beyond - price) * np.maximum(decisions, _LEAST_SHARE) ** -_SMALLNESS
        # The space also breeds rules that say False. Such a list is no union of boxes, and no arm can run it.
        return np.where([all(rule.value for rule in rules) for rules in lists], utility, -np.inf)


def _evened(blocks: Sequence[np.ndarray], expected: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's share and its error, as if every slot had the usual lead.

    A slot's own lead is the slope of its shares on the expected ones, shrunk as far as noise explains their spread.
    """
    expected = [own - own.mean() for own in expected]
    pairs = list(zip(blocks, expected, strict=True))
    slopes = np.array([shares @ own / (own @ own + 1e-9) for shares, own in pairs])
    residuals = [shares - np.outer(slope, own) for (shares, own), slope in zip(pairs, slopes, strict=True)]
    noise = np.mean([(own**2).sum(axis=1) / max(own.shape[1] - 2, 1) for own in residuals])
    doubts = np.array([noise / (own @ own + 1e-9) for own in expected])
    real = max(slopes.var() - doubts.mean(), 0.0)
    excesses = (slopes - slopes.mean()) * (real / (real + doubts + 1e-9))[:, None]
    evened = [shares - np.outer(excess, own) for (shares, own), excess in zip(pairs, excesses, strict=True)]
    slots = len(blocks[0])
    variances = np.concatenate([own.var(axis=0, ddof=1) / slots for own in evened])
    return np.concatenate([own.mean(axis=0) for own in evened]), moderated_errors(variances, slots) + _LEAST_ERROR
