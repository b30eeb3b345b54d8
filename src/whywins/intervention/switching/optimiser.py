"""Bayesian optimisation over short lists of rules.

Policies are alike as far as they choose alike in the surveyed situations (Wilson, Fern and Tadepalli, 2014), so a trial
of one tells about many that were never run.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import TypeVar

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize

from whywins.intervention.switching.situations import Situations
from whywins.problem.policy import Bound, Box, Case, Policy
from whywins.problem.spaces import Value

_ROWS = 800  # of the situations, on which policies are compared
_BINS = 24  # along each indicator
_SMOOTHNESS = 0.3  # the length of an indicator's effect, as a share of the decisions
_LIKENESSES = (0.3, 0.03)  # shares of decisions over which two policies become unrelated
_RELEARN = 1.3  # the kernel is fitted again when the trials have grown by this factor
_JITTER = 1e-5
_LOG_WEIGHTS = (-9.0, 5.0)
MOST_BOUNDS = 3  # in one rule
_PRIOR_RUNS = 30
_EXTENSIONS = 40
_PEELS = 4  # cuts of each indicator
_GENERATIONS = 4
_OFFSPRING = 80
_ELITE = 10
_POOL = 60
_REMEMBERED = 4096  # lists of rules, whose choices a search asks for again and again
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Rule:
    parameter: str
    value: Value
    box: Box


Rules = tuple[Rule, ...]  # for each parameter, the first that holds gives its value
# The worth of each list of rules: its posterior mean for 0 draws, and otherwise a row for each joint draw.
Worth = Callable[[Sequence[Rules], int], np.ndarray]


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

    def _new_rule(self) -> Rule:
        parameter = self._any(list(self.levels))
        rule = Rule(parameter, self.usual[parameter], ())
        return self._with_another_bound(replace(rule, value=self._any(self.levels[parameter])))

    def _changed(self, rule: Rule) -> Rule:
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

    def _with_another_value(self, rule: Rule) -> Rule:
        return replace(rule, value=self._any([level for level in self.levels[rule.parameter] if level != rule.value]))

    def _with_another_bound(self, rule: Rule) -> Rule:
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


class Process:
    """A Gaussian process of one outcome. Its kernel is a weighted sum, and the likelihood sets the weights.

    Trials of one block share their instances and seeds, and so their luck.
    """

    def __init__(self) -> None:
        self._log_weights: np.ndarray | None = None
        self._learned_on = 0

    def fit(self, features: list[np.ndarray], blocks: np.ndarray, values: np.ndarray, errors: np.ndarray) -> None:
        self._features = features
        self._scale = float(np.sqrt(np.mean(values**2))) or 1.0
        targets = values / self._scale
        noise = np.diag((errors / self._scale) ** 2 + 1e-6)
        kernels = np.array([*_kernels(features, features), blocks[:, None] == blocks])
        if self._log_weights is None or len(values) >= _RELEARN * self._learned_on:
            self._log_weights = _most_likely(kernels, noise, targets)
            self._learned_on = len(values)
        self._weights = np.exp(self._log_weights)
        self._factor = _factor(self._weights, kernels, noise)
        self._solved = cho_solve(self._factor, targets)

    def predict(self, features: list[np.ndarray], draws: int = 0, rng: np.random.Generator | None = None) -> np.ndarray:
        """The mean, or with `draws` a row for each draw of the whole function."""
        across = self._covariance(features, self._features)
        means = across @ self._solved
        if not draws or rng is None:
            return self._scale * means
        explained = solve_triangular(self._factor[0], across.T, lower=True)
        spectrum, vectors = np.linalg.eigh(self._covariance(features, features) - explained.T @ explained)
        deviations = rng.standard_normal((draws, len(means))) * np.sqrt(spectrum.clip(min=0)) @ vectors.T
        return self._scale * (means + deviations)

    def _covariance(self, first: list[np.ndarray], second: list[np.ndarray]) -> np.ndarray:
        kernels = _kernels(first, second)
        return np.tensordot(self._weights[: len(kernels)], kernels, 1)


def moderated_errors(variances: np.ndarray, runs: int) -> np.ndarray:
    """A few runs say little of their own spread, so each trial's is drawn towards the usual one (Smyth, 2004)."""
    return np.sqrt((runs * variances + _PRIOR_RUNS * np.median(variances)) / (runs + _PRIOR_RUNS))


def ranked(space: RuleSpace, starts: Sequence[Rules], worth: Worth) -> list[Rules]:
    """The starts and their descendants, the best first by the posterior mean."""
    known: dict[Rules, float] = {}
    new = list(dict.fromkeys(starts))
    for _ in range(_GENERATIONS):
        if new:
            known |= zip(new, worth(new, 0).tolist(), strict=True)
        order = sorted(known, key=known.__getitem__, reverse=True)
        parents = order[:_ELITE]
        offspring = [space.neighbour(parents[place % len(parents)]) for place in range(_OFFSPRING)]
        offspring += space.narrowings(order[0]) + space.extensions(order[0])
        new = [rules for rules in dict.fromkeys(offspring) if rules not in known]
    return order


def proposals(space: RuleSpace, ranking: Sequence[Rules], worth: Worth, count: int) -> list[Rules]:
    """By Thompson sampling, among the best and bolder changes of them."""
    best = ranking[:_ELITE]
    bolder = [space.neighbour(best[place % len(best)]) for place in range(_POOL)]
    pool = list(dict.fromkeys([*best, *bolder, *space.extensions(best[0])]))
    chosen: dict[Rules, None] = {}
    for draw in worth(pool, count):
        chosen[next((pool[place] for place in np.argsort(-draw) if pool[place] not in chosen), pool[0])] = None
    return list(chosen)


def in_order(bounds: Sequence[Bound]) -> Box:
    limited = [bound for bound in bounds if bound.above is not None or bound.up_to is not None]
    return tuple(sorted(limited, key=lambda bound: bound.indicator))


def _codes(levels: Sequence[Value]) -> np.ndarray:
    """A row for each level. Numbers that are nearer in order differ in fewer columns."""
    if len(levels) == 2 or all(isinstance(level, int | float) for level in levels):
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


def _kernels(first: list[np.ndarray], second: list[np.ndarray]) -> np.ndarray:
    """A constant, a linear one for each kind of feature, and two that fall with the share of choices that differ."""
    linear = [own @ other.T for own, other in zip(first, second, strict=True)]
    differing = (first[0] ** 2).sum(axis=1)[:, None] + (second[0] ** 2).sum(axis=1) - 2 * linear[0]
    return np.array(
        [np.ones_like(differing), *(np.exp(-differing.clip(min=0) / each) for each in _LIKENESSES), *linear]
    )


def _factor(weights: np.ndarray, kernels: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, bool]:
    """Cholesky's, of the trials' covariance. The jitter allows for policies that were tried twice."""
    covariance = np.tensordot(weights, kernels, 1)
    return cho_factor(covariance + noise + _JITTER * covariance.diagonal().max() * np.eye(len(noise)), lower=True)


def _most_likely(kernels: np.ndarray, noise: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The logarithms of the kernels' weights."""

    def loss(log_weights: np.ndarray) -> tuple[float, np.ndarray]:
        weights = np.exp(log_weights)
        factor = _factor(weights, kernels, noise)
        inverse = cho_solve(factor, np.eye(len(targets)))
        solved = inverse @ targets
        slopes = weights * np.tensordot(kernels, inverse - np.outer(solved, solved), 2) / 2
        return targets @ solved / 2 + np.log(np.diag(factor[0])).sum(), slopes

    start = np.full(len(kernels), -2.0)
    return minimize(loss, start, jac=True, bounds=[_LOG_WEIGHTS] * len(kernels), options={"maxiter": 40}).x
