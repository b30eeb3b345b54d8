"""Short lists of rules on the situation: their neighbours, and which to try next."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import TypeVar

import numpy as np

from whywins.intervention.switching.situations import Situations
from whywins.problem.policy import Bound, Box, Case, Policy
from whywins.problem.spaces import Value, are_numbers

_ROWS = 800  # of the situations, on which policies are compared
_BINS = 24  # along each indicator
_SMOOTHNESS = 0.3  # the length of an indicator's effect, as a share of the decisions
MOST_BOUNDS = 3  # in one rule
_EXTENSIONS = 40
_PEELS = 4  # cuts of each indicator
_GENERATIONS = 4
_OFFSPRING = 80
_ELITE = 10
_POOL = 60
_REMEMBERED = 4096  # lists of rules, whose choices a search asks for again and again
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class SettingRule:
    parameter: str
    value: Value
    box: Box


Rules = tuple[SettingRule, ...]  # for each parameter, the first that holds gives its value
# The utility of each list of rules: its posterior mean for 0 draws, and otherwise a row for each joint draw.
Utility = Callable[[Sequence[Rules], int], np.ndarray]


def policies(rules: Rules, usual: Mapping[str, Value]) -> dict[str, Value]:
    """A setting for each parameter that the rules name. A rule without bounds takes the usual value's place."""
    settings = {}
    for name in dict.fromkeys(rule.parameter for rule in rules):
        cases = [Case(rule.box, rule.value) for rule in rules if rule.parameter == name]
        otherwise = usual[name] if cases[-1].box else cases.pop().value
        settings[name] = Policy(cases, otherwise) if cases else otherwise
    return settings


def sides_of(box: Box) -> int:
    return sum((bound.above is not None) + (bound.up_to is not None) for bound in box)


def complexity(rules: Rules) -> int:
    return sum(sides_of(rule.box) for rule in rules)


class RuleSpace:
    """The rules that may be tried, and what each list of them chooses."""

    def __init__(
        self,
        situations: Mapping[str, Situations],
        levels: Mapping[str, Sequence[Value]],
        usual: Mapping[str, Value],
        most_rules: int,
        rng: np.random.Generator,
    ) -> None:
        """Each parameter's `levels` include its usual value, and numbers among them are in order."""
        self.situations = situations
        self.levels = levels
        self.usual = usual
        self.most_rules = most_rules
        self.rng = rng
        self.samples = {name: own.drawn(_ROWS, rng) for name, own in situations.items()}
        self._codes = {name: _codes(own) for name, own in levels.items()}
        self._indicators = list(dict.fromkeys(name for own in situations.values() for name in own.cuts))
        self._main_effects = {name: _main_effects(own, self._indicators) for name, own in self.samples.items()}
        self.choices = lru_cache(_REMEMBERED)(self._choices)

    def _choices(self, rules: Rules, parameter: str) -> np.ndarray:
        """The place of its level in each sampled situation."""
        levels = self.levels[parameter]
        if not rules:
            return np.full(_ROWS, levels.index(self.usual[parameter]), np.int16)
        first = rules[0]
        otherwise = self.choices(rules[1:], parameter)
        if first.parameter != parameter:
            return otherwise
        is_inside = self.samples[parameter].inside(first.box)
        return otherwise + is_inside * (levels.index(first.value) - otherwise)

    def features(self, lists: Sequence[Rules]) -> list[np.ndarray]:
        """For each kernel, a row for each list: its choices, their means, and their means along each indicator."""
        choices = []
        smoothed = []
        for name, codes in self._codes.items():
            chosen = codes[np.array([self.choices(rules, name) for rules in lists])].transpose(0, 2, 1)
            choices.append(chosen)
            smoothed.append(
                (chosen.reshape(-1, _ROWS) @ self._main_effects[name]).reshape(*chosen.shape[:2], -1, _BINS)
            )
        joined = np.concatenate(choices, axis=1)
        along = np.concatenate(smoothed, axis=1).transpose(2, 0, 1, 3).reshape(len(self._indicators), len(lists), -1)
        return [joined.reshape(len(lists), -1) / _ROWS**0.5, joined.mean(axis=2), *along]

    def lower_parts(self, parameter: str, shares: Sequence[float]) -> list[Box]:
        """For each indicator, the situations up to about these shares of the calls."""
        sample = self.samples[parameter]
        boxes = []
        for name, cuts in self.situations[parameter].cuts.items():
            reached = (sample.columns[name][:, None] <= cuts).mean(axis=0)
            boxes += [(Bound(name, up_to=cuts[np.abs(reached - share).argmin()]),) for share in shares]
        return list(dict.fromkeys(boxes))

    def ends(self, parameter: str, shares: Sequence[float]) -> list[Box]:
        """The lowest and the highest situations along each indicator."""
        rest = self.lower_parts(parameter, [1 - share for share in shares])
        return [*self.lower_parts(parameter, shares), *((Bound(one.indicator, above=one.up_to),) for (one,) in rest)]

    def neighbour(self, rules: Rules) -> Rules:
        """A rule is added, dropped or changed."""
        rng = self.rng
        place = int(rng.integers(len(rules) + 1))
        if not rules or (len(rules) < self.most_rules and rng.random() < 0.25):
            return self.tidy((*rules[:place], self._new_rule(), *rules[place:]))
        place = int(rng.integers(len(rules)))
        changed = () if rng.random() < 0.1 else (self._changed(rules[place]),)
        return self.tidy((*rules[:place], *changed, *rules[place + 1 :]))

    def extensions(self, rules: Rules) -> list[Rules]:
        """With one more rule, put first or last."""
        added = [self._new_rule() for _ in range(_EXTENSIONS * (len(rules) < self.most_rules))]
        return [self.tidy((*rules, rule) if place % 2 else (rule, *rules)) for place, rule in enumerate(added)]

    def narrowings(self, rules: Rules) -> list[Rules]:
        """One rule cut short along each indicator in turn, from either side, as in PRIM's peeling."""
        if not rules:
            return []
        place = int(self.rng.integers(len(rules)))
        rule = rules[place]
        narrowed = []
        for name, cuts in self.situations[rule.parameter].cuts.items():
            others = [bound for bound in rule.box if bound.indicator != name]
            own = next((bound for bound in rule.box if bound.indicator == name), Bound(name))
            for cut in self.rng.permutation(cuts)[: _PEELS * (len(others) < MOST_BOUNDS)].tolist():
                for bound in (replace(own, above=cut), replace(own, up_to=cut)):
                    peeled = replace(rule, box=in_order([*others, bound]))
                    narrowed.append(self.tidy((*rules[:place], peeled, *rules[place + 1 :])))
        return narrowed

    def simplifications(self, rules: Rules) -> list[Rules]:
        """Without one rule, or without one side of one bound."""
        simpler = []
        for place, rule in enumerate(rules):
            boxes = []
            for bound, side in product(rule.box, ("above", "up_to")):
                others = [other for other in rule.box if other is not bound]
                opened = replace(bound, above=None) if side == "above" else replace(bound, up_to=None)
                boxes += [in_order([*others, opened])] * (opened != bound)
            changes = [(), *((replace(rule, box=box),) for box in boxes)]
            simpler += [self.tidy((*rules[:place], *changed, *rules[place + 1 :])) for changed in changes]
        return list(dict.fromkeys(simpler))

    def tidy(self, rules: Rules) -> Rules:
        """Without the rules that change no sampled choice."""
        for place, rule in reversed(list(enumerate(rules))):
            without = (*rules[:place], *rules[place + 1 :])
            if self.choices(rules, rule.parameter).tobytes() == self.choices(without, rule.parameter).tobytes():
                rules = without
        return rules

    def _new_rule(self) -> SettingRule:
        parameter = self._any(list(self.levels))
        rule = SettingRule(parameter, self.usual[parameter], ())
        return self._with_another_bound(replace(rule, value=self._any(self.levels[parameter])))

    def _changed(self, rule: SettingRule) -> SettingRule:
        draw = self.rng.random()
        if draw < 0.2 or not rule.box:
            return self._with_another_bound(rule)
        if draw < 0.35 and len(self.levels[rule.parameter]) > 2:
            return self._with_another_value(rule)
        moved = self._any(rule.box)
        others = [bound for bound in rule.box if bound is not moved]
        if draw < 0.9:
            others.append(self._shifted(moved, self.situations[rule.parameter].cuts[moved.indicator]))
        return replace(rule, box=in_order(others))

    def _with_another_value(self, rule: SettingRule) -> SettingRule:
        return replace(rule, value=self._any([level for level in self.levels[rule.parameter] if level != rule.value]))

    def _with_another_bound(self, rule: SettingRule) -> SettingRule:
        cuts = self.situations[rule.parameter].cuts
        name = self._any(list(cuts))
        low, high = sorted([self._any(cuts[name]), self._any(cuts[name])])
        shapes = [Bound(name, above=self._any(cuts[name])), Bound(name, up_to=self._any(cuts[name]))]
        bound = self._any([*shapes, Bound(name, low, high)] if low < high else shapes)
        others = [other for other in rule.box if other.indicator != name][-MOST_BOUNDS + 1 :]
        return replace(rule, box=in_order([*others, bound]))

    def _shifted(self, bound: Bound, cuts: list[float]) -> Bound:
        """One side moves by a step of any size. Past the last cut it is gone."""
        is_low_side = self.rng.random() < 0.5
        limit = bound.limits[0 if is_low_side else 1]
        step = round(len(cuts) ** self.rng.random()) * self._any([-1, 1])
        place = int(np.searchsorted(cuts, limit)) - (limit == -np.inf) + step
        cut = cuts[place] if 0 <= place < len(cuts) else None
        return replace(bound, above=cut) if is_low_side else replace(bound, up_to=cut)

    def _any(self, items: Sequence[_Item]) -> _Item:
        return items[int(self.rng.integers(len(items)))]


def ranked(space: RuleSpace, starts: Sequence[Rules], utility: Utility) -> list[Rules]:
    """The starts and their descendants, the best first by the posterior mean."""
    known: dict[Rules, float] = {}
    new = list(dict.fromkeys(starts))
    for _ in range(_GENERATIONS):
        if new:
            known |= zip(new, utility(new, 0).tolist(), strict=True)
        order = sorted(known, key=known.__getitem__, reverse=True)
        parents = order[:_ELITE]
        offspring = [space.neighbour(parents[place % len(parents)]) for place in range(_OFFSPRING)]
        offspring += space.narrowings(order[0]) + space.extensions(order[0])
        new = [rules for rules in dict.fromkeys(offspring) if rules not in known]
    return order


def proposals(space: RuleSpace, ranking: Sequence[Rules], utility: Utility, count: int) -> list[Rules]:
    """By Thompson sampling, among the best and bolder changes of them."""
    best = ranking[:_ELITE]
    bolder = [space.neighbour(best[place % len(best)]) for place in range(_POOL)]
    pool = list(dict.fromkeys([*best, *bolder, *space.extensions(best[0])]))
    chosen: dict[Rules, None] = {}
    for draw in utility(pool, count):
        chosen[next((pool[place] for place in np.argsort(-draw) if pool[place] not in chosen), pool[0])] = None
    return list(chosen)


def in_order(bounds: Sequence[Bound]) -> Box:
    limited = [bound for bound in bounds if bound.above is not None or bound.up_to is not None]
    return tuple(sorted(limited, key=lambda bound: bound.indicator))


def _codes(levels: Sequence[Value]) -> np.ndarray:
    """A row for each level. Numbers that are nearer in order differ in fewer columns."""
    if len(levels) == 2 or are_numbers(levels):
        return np.tri(len(levels), len(levels) - 1, -1)
    return np.eye(len(levels)) / 2**0.5


def _main_effects(sample: Situations, indicators: Sequence[str]) -> np.ndarray:
    """A row for each situation. For each indicator, `_BINS` columns that give a Matérn kernel along its rank."""
    places = np.arange(_BINS) / _BINS
    factor = np.linalg.cholesky(np.exp(-np.abs(places[:, None] - places) / _SMOOTHNESS))
    parts = []
    for name in indicators:
        ranks = sample.ranks(name) if name in sample.columns else np.full(len(sample), np.nan)
        bins = (np.nan_to_num(ranks) * _BINS).astype(int).clip(max=_BINS - 1)
        parts.append(factor[bins] * ~np.isnan(ranks)[:, None])
    return np.hstack(parts) / len(sample)
