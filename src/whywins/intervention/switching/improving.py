"""A search for rules that set parameters by the situation, and beat one fixed setting."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from whywins.experiment.measuring import surveyed_decisions
from whywins.intervention.mechanisms import Mechanism
from whywins.intervention.switching.process import PolicyProcess, moderated_errors
from whywins.intervention.switching.rule_lists import (
    Rules,
    RuleSpace,
    SettingRule,
    complexity,
    policies,
    proposals,
    ranked,
)
from whywins.intervention.switching.situations import Situations
from whywins.intervention.tuning.benchmark import Benchmark
from whywins.intervention.tuning.space import Candidate, SearchSpace, Settings
from whywins.intervention.tuning.trials import CLEARLY, EFFORT_MARGIN, Trials, effort_ratio, merit
from whywins.problem.policy import Policy
from whywins.problem.spaces import Range, Space, Value, are_numbers
from whywins.results.statistics import Estimate

MOST_RULES = 5  # which makes six lines with the fixed setting
LEAST_RUNS = 500
_ROUNDS = (36, 90)  # between these, further runs buy rounds rather than larger blocks
_AMPLE_BLOCK = 30
_BATCH = 7
_LEAST_BLOCK = 5
_SLOTS_A_RUN = 0.2
_SURVEYED = 50
_FINAL_SHARE = 0.15  # of the runs, for the test against the fixed setting
_OPENING_SHARE = 1 / 3  # of the rounds
_RANGE_LEVELS = 7
_BOUND_PRICE = 0.02  # as a share of the largest gain
_DISASTER_DOUBT = 0.6  # a loss may come from one rare situation, so it says little of the rest of its rules
_SLIGHT = 0.05  # of the gain
_DRAWS = 400
_CROSSOVERS = 2  # in a batch
_KEPT = 10


@dataclass
class _History:
    lists: list[Rules] = field(default_factory=list)
    blocks: list[int] = field(default_factory=list)
    gains: list[float] = field(default_factory=list)  # over the fixed setting
    variances: list[float] = field(default_factory=list)
    log_efforts: list[float] = field(default_factory=list)  # likewise
    effort_variances: list[float] = field(default_factory=list)


class RuleSearch:
    """The parent of its trials is the fixed setting, so their limit on effort is a multiple of that one's."""

    def __init__(
        self, trials: Trials, space: SearchSpace, benchmark: Benchmark, runs: float, rng: np.random.Generator
    ) -> None:
        self.until = trials.meter.spent + runs
        self.trials = trials
        self.space = space
        self.fixed = fixed = trials.parent
        self.benchmark = benchmark
        self.rng = rng
        self.seen = _History()
        self.quality = PolicyProcess()
        self.log_effort = PolicyProcess()
        self.scale = 0.0  # of the gains
        situations = self._surveyed()
        levels = {name: _levels(space.spaces[name], fixed.settings[name]) for name in situations}
        self.rule_space = RuleSpace(situations, levels, fixed.settings, MOST_RULES, rng) if situations else None

    def improve(self, mechanisms: Sequence[Mechanism], pair: Sequence[Settings]) -> Candidate:
        """The best rules, if they clearly beat the fixed setting on slots that the search never ran."""
        if (space := self.rule_space) is None:
            return self.fixed
        meter = self.trials.meter
        final = min(int(_FINAL_SHARE * (self.until - meter.spent)) // 2, len(self.benchmark) // 2)
        searched = self.benchmark.part(np.arange(final, len(self.benchmark)))
        runs = int(self.until - meter.spent) - 2 * final
        slots = runs // (_BATCH + 1)
        block = max(min(slots // _ROUNDS[0], _AMPLE_BLOCK), slots // _ROUNDS[1], _LEAST_BLOCK)
        block = min(block, len(searched))
        rounds = min(slots // block, _ROUNDS[1])
        opening = self._opening(space, mechanisms, pair)[: int(_OPENING_SHARE * rounds + 1) * _BATCH]
        ranking: list[Rules] = [()]
        for number in range(rounds):
            batch, opening = opening[:_BATCH], opening[_BATCH:]
            part = searched.cycled(number * block, block)
            self._run(batch or self._proposals(space, ranking), part, number)
            if not opening:
                self._fit(space, block)
                best_tried = [self.seen.lists[place] for place in np.argsort(self.seen.gains)[-_KEPT:]]
                ranking = ranked(space, [(), *ranking[:_KEPT], *best_tried], self._utility)
        best = self._candidate(self._simplified(space, ranking[0]))
        return best if best and self._holds(best, self.benchmark.first(final)) else self.fixed

    def _surveyed(self) -> dict[str, Situations]:
        """Of the parameters that may change, and are asked for in situations that vary."""
        part = self.benchmark.first(_SURVEYED)
        instances = [self.trials.instances[row] for row in part.rows.tolist()]
        surveyed = surveyed_decisions(self.trials.lab, self.fixed.algorithm, instances)
        names = [name for name, value in self.fixed.settings.items() if not isinstance(value, Policy)]
        names = [name for name in names if len(self.space.spaces[name].levels) > 1]
        weights = part.weights / self.trials.pilot.units[part.rows]  # as each run counts in the result
        situations = {name: Situations.of([own.get(name) for own in surveyed], weights) for name in names}
        return {name: own for name, own in situations.items() if own.cuts}

    def _opening(self, space: RuleSpace, mechanisms: Sequence[Mechanism], pair: Sequence[Settings]) -> list[Rules]:
        """Each value where a mechanism was found, with either algorithm's elsewhere. Then at the indicators' ends."""
        guided: list[Rules] = []
        blind: list[Rules] = []
        for name, levels in space.levels.items():
            known = space.situations[name].cuts
            found = [tuple(one.conditions) for one in mechanisms if one.parameter == name]
            found = [box for box in found if all(bound.indicator in known for bound in box)]
            elsewhere = [level for level in levels if level in [settings.get(name) for settings in pair]]
            for box, value, other in product(found, levels, elsewhere):
                guided += [space.tidy((SettingRule(name, value, box), SettingRule(name, other, ())))] * (value != other)
            for box, value in product(space.ends(name, (1 / 6, 1 / 2)), levels):
                blind += [(SettingRule(name, value, box),)] * (value != space.usual[name])
        return [*guided, *(blind[place] for place in self.rng.permutation(len(blind)))]

    def _proposals(self, space: RuleSpace, ranking: Sequence[Rules]) -> list[Rules]:
        """The best that was tried only once, crossovers, and Thompson samples.

        A crossover puts a rule that gained alone before the best so far.
        """
        tried = sorted(zip(self.seen.gains, self.seen.lists, strict=True), key=lambda trial: trial[0])
        best_of_kind = {_kind(rules[0]): rules[0] for gain, rules in tried if len(rules) == 1 and gain > 0}
        donors = list(best_of_kind.values())
        chosen = self.rng.permutation(len(donors))[:_CROSSOVERS].tolist()
        crossed = [space.tidy((donors[place], *ranking[0]))[:MOST_RULES] for place in chosen]
        counts = Counter(self.seen.lists)
        second_look = [rules for _, rules in tried if counts[rules] == 1][-1:]
        return list(dict.fromkeys([*second_look, *crossed, *proposals(space, ranking, self._utility, _BATCH)]))[:_BATCH]

    def _candidate(self, rules: Rules) -> Candidate | None:
        return self.space.candidate({**self.fixed.settings, **policies(rules, self.fixed.settings)})

    def _run(self, batch: Sequence[Rules], slots: Benchmark, block: int) -> None:
        trials = self.trials
        candidates = {rules: self._candidate(rules) for rules in [(), *batch]}
        trials.run({self.fixed: slots})
        trials.challenge({one: slots for one in candidates.values() if one}, self.fixed)
        usual = trials.losses(self.fixed, slots)
        weights = slots.weights / self.benchmark.weights.mean()
        gains = np.array([usual - trials.losses(one or self.fixed, slots) for one in candidates.values()]) * weights
        own_luck = gains - np.median(gains, axis=0)
        for (rules, candidate), gain, luck in zip(candidates.items(), gains, own_luck, strict=True):
            efforts = trials.efforts(candidate or self.fixed, slots)
            effort = effort_ratio(efforts, trials.efforts(self.fixed, slots), slots.weights)
            self.seen.lists.append(rules)
            self.seen.blocks.append(block)
            self.seen.gains.append(float(gain.mean()) if candidate else -math.inf)  # its settings do not go together
            self.seen.variances.append(float(luck.var(ddof=1)) / len(slots))
            self.seen.log_efforts.append(math.log(effort.mean))
            self.seen.effort_variances.append((effort.error / effort.mean) ** 2)

    def _fit(self, space: RuleSpace, block: int) -> None:
        """Losses are squashed, so that a disaster does not hide the differences at the top."""
        seen = self.seen
        gains = np.array(seen.gains)
        variances = np.array(seen.variances)
        usual_variance = float(np.median(variances[gains >= np.median(gains)]))
        self.scale = max(float(np.quantile(gains.clip(min=0), 0.95)), CLEARLY * math.sqrt(usual_variance)) or 1.0
        squashed = np.where(gains < 0, self.scale * np.tanh(gains / self.scale), gains)
        errors = moderated_errors(variances.clip(max=4 * usual_variance), block) + 0.01 * self.scale
        errors = np.hypot(errors, _DISASTER_DOUBT * squashed.clip(max=0))
        features = space.features(seen.lists)
        blocks = np.array(seen.blocks)
        self.quality.fit(features, blocks, squashed, errors)
        log_efforts = np.array(seen.log_efforts).clip(-1, 1)
        self.log_effort.fit(features, blocks, log_efforts, moderated_errors(np.array(seen.effort_variances), block))

    def _utility(self, lists: Sequence[Rules], draws: int) -> np.ndarray:
        assert self.rule_space is not None
        features = self.rule_space.features([(), *lists])
        quality = self.quality.predict(features, draws, self.rng)
        log_efforts = self.log_effort.predict(features)
        efforts = np.exp(log_efforts[1:] - log_efforts[0]) / self.trials.limit
        price = _BOUND_PRICE * self.scale * np.array(list(map(complexity, lists)))
        return merit(quality[..., 1:] - quality[..., :1], efforts) - price

    def _simplified(self, space: RuleSpace, rules: Rules) -> Rules:
        """By the one-standard-error rule: a part goes if the gain that it adds is small, and within its own doubt."""
        while simpler := space.simplifications(rules):
            own, *others = self._utility([rules, *simpler], _DRAWS).T
            losses = own - np.array(others)
            margins = np.minimum(losses.std(axis=1), _SLIGHT * own.mean()) - losses.mean(axis=1)
            if margins.max() < 0:
                break
            rules = simpler[int(np.argmax(np.where(margins >= 0, -losses.mean(axis=1), -np.inf)))]
        return rules

    def _holds(self, best: Candidate, benchmark: Benchmark) -> bool:
        trials = self.trials
        trials.run({best: benchmark, self.fixed: benchmark})
        standing = trials.standing(best, benchmark)
        return trials.gains_clearly(standing) and standing.is_affordable


def search_around(
    fixed: Candidate,
    trials: Trials,
    space: SearchSpace,
    benchmark: Benchmark,
    interest: np.ndarray,
    runs: float,
    rng: np.random.Generator,
) -> RuleSearch | None:
    """On the instances of some interest, for which `fixed` was chosen. None if they or the runs are few.

    Each round gets seeds of its own, since rules would be fitted to the luck of a few. Results on small instances
    are noisier against their size, so those are drawn more often.
    """
    rows = np.flatnonzero(interest)
    size = int(runs * _SLOTS_A_RUN)
    repeats = 1 if fixed.algorithm.deterministic else math.ceil(size / len(rows))
    if runs < LEAST_RUNS or repeats * len(rows) < 2 * _LEAST_BLOCK:
        return None
    drawn = Benchmark.drawn(interest[rows] / np.sqrt(trials.pilot.units[rows]), repeats, size, rng)
    fresh = Benchmark(rows[drawn.rows] * repeats + drawn.slots % repeats, rows[drawn.rows], drawn.weights)
    limit = _room_for_effort(trials, fixed, benchmark.within(interest > 0))
    return RuleSearch(trials.around(fixed, repeats, limit), space, fresh, runs, rng)


def _room_for_effort(trials: Trials, fixed: Candidate, benchmark: Benchmark) -> float:
    """What rules may spend, as a multiple of what this setting does. It has been found affordable itself."""
    benchmark = benchmark.part(trials.has_run(fixed, benchmark) & trials.has_run(trials.parent, benchmark))
    effort = trials.standing(fixed, benchmark).effort if len(benchmark) > 1 else Estimate(1.0, 0.0)
    return max(1 / (effort.mean + EFFORT_MARGIN * effort.error), 1.0)


def _kind(rule: SettingRule) -> tuple[object, ...]:
    """All but its cuts."""
    return rule.parameter, rule.value, *((one.indicator, one.above is None, one.up_to is None) for one in rule.box)


def _levels(space: Space, usual: Value) -> list[Value]:
    values = map(space.at, np.linspace(0, 1, _RANGE_LEVELS).tolist()) if isinstance(space, Range) else space.levels
    levels = list(dict.fromkeys([usual, *values]))
    return sorted(levels) if are_numbers(levels) else levels
