"""Deriving an algorithm from a model: a variant of one parent, or a switch between the two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from whywins.causal.evidence import gather
from whywins.causal.rule_learning import learn_regions
from whywins.causal.rules import indicators_of, regions_of
from whywins.experiment.lab import Lab
from whywins.experiment.tables import results_table
from whywins.experiment.tasks import Meter
from whywins.intervention.components import ComponentEffects, flips_of, measure_components
from whywins.intervention.derived import Branch
from whywins.intervention.explanation import Explanation
from whywins.intervention.mechanisms import Mechanism
from whywins.intervention.switching import improving
from whywins.intervention.switching.experiment import asked_parameters
from whywins.intervention.tuning.benchmark import Benchmark, Pilot
from whywins.intervention.tuning.branching import Brancher
from whywins.intervention.tuning.capping import TimedTrials
from whywins.intervention.tuning.search import Step, Tuner
from whywins.intervention.tuning.space import Candidate, Restricted, SearchSpace, Settings
from whywins.intervention.tuning.tree import Tree
from whywins.intervention.tuning.trials import Trials
from whywins.problem.algorithm import Algorithm
from whywins.problem.features import Features
from whywins.problem.instance import ProblemInstance
from whywins.results.comparison import compare_table
from whywins.results.folds import random_rows
from whywins.results.table import ResultsTable

_MOST_INSTANCES = 4000
# A benchmark takes a twentieth of the runs until it is ample, and a thirtieth beyond.
_LEAST_BENCHMARK = 8
_AMPLE_BENCHMARK = 120
_COMPONENT_SHARE = 0.08  # of the runs
_LEAST_COMPONENT_INSTANCES = 5
_SINGLE_SHARE = 0.33  # of the runs, spent on one setting for all before any region is looked at
_RULE_SHARE = 0.3  # of the runs, where the solver asks for its settings; also any that a fixed setting leaves
_LEAST_FOR_FIXED = 2000  # runs, since rules are built on the fixed setting
_RANDOM_STARTS = 10
_MOST_HYBRIDS = 3
_MOST_CAUSES = 3
_TESTING_EVERY = 3  # one group in so many tests the branches


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """What may change, and at what cost."""

    parent: Algorithm
    free: Sequence[str]
    max_runs: int
    trials: int
    effort: float
    guided: bool
    capping: bool
    seed: int


@dataclass(frozen=True)
class Derivation:
    branches: list[Branch]
    single: Algorithm  # the best for all instances alike
    causes: list[str]  # those on which branches were tried
    runs: int = 0
    seconds: float = 0.0
    effects: list[ComponentEffects] = field(default_factory=list)
    progress: list[Step] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)  # the parameters for which rules were tried


def derive_switch(
    lab: Lab, model: Explanation, pair: Sequence[Algorithm], instances: Sequence[ProblemInstance], features: Features
) -> Derivation:
    """The pair's regions, learned again on these instances from the model's causes, or else its rules' indicators."""
    table = results_table(lab, pair, instances, features)
    names = _among(model.model.causes, table) or _among(indicators_of(model.rules), table)
    a, b = table.algorithms
    rules = learn_regions(gather(replace(table, features=table.features[names]), a, b).before_run(), a, b)
    (overall,) = compare_table(table).pairs
    single = pair[overall.leader == b if overall.leader else overall.losses > overall.wins]
    choices = [single if rule.counts[0] == rule.counts[1] else pair[rule.counts[1] > rule.counts[0]] for rule in rules]
    branches = [
        Branch(rule.conditions, choice)
        for rule, choice in zip(rules, choices, strict=True)
        if choice is not single and rule.conditions
    ]
    return Derivation([*branches, Branch((), single)], single, names)


def derive_variant(
    lab: Lab,
    model: Explanation,
    pair: Sequence[Algorithm],
    instances: Sequence[ProblemInstance],
    features: Features,
    options: SearchOptions,
) -> Derivation:
    """Every step follows from the seed and from the runs, so a second call replays the first from the store."""
    rng = np.random.default_rng([lab.seed, options.seed])
    instances = [instances[row] for row in random_rows(len(instances), _MOST_INSTANCES, rng).tolist()]
    table = results_table(lab, pair, instances, features)
    explained = lab.spans([lab.task(algorithm, instance) for algorithm in pair for instance in instances])
    meter = Meter(options.max_runs, free=explained)
    space = SearchSpace(options.parent, options.free)
    repeats = 1 if options.parent.deterministic else options.trials
    lab = replace(lab, runs=repeats)
    may_switch = options.max_runs >= improving.LEAST_RUNS
    asked = (
        asked_parameters(replace(lab, meter=meter), [options.parent], instances).intersection(options.free)
        if may_switch
        else set()
    )
    if lab.timing.is_measure:
        trials: Trials = TimedTrials(lab, meter, instances, table, space.parent, options.capping)
    else:
        trials = Trials(lab, meter, instances, Pilot.of(table, options.parent.name), space.parent, options.effort)
    interest = trials.pilot.interest if options.guided else np.ones(len(instances))
    names = _among(model.model.causes, table)[:_MOST_CAUSES] if options.guided else []
    causes = {name: table.features[name].fillna(-math.inf).to_numpy(float) for name in names}

    for_fixed = max(int((1 - _RULE_SHARE) * options.max_runs), min(_LEAST_FOR_FIXED, options.max_runs))
    with meter.limited_to(for_fixed if asked else options.max_runs):
        benchmark = Benchmark.drawn(interest, repeats, _benchmark_size(int(meter.allowance)), rng)
        trials.run({space.parent: benchmark})
        suggested, effects = _suggestions(trials, space, model, pair, table, rng) if options.guided else ([], [])
        drawn = [space.drawn(rng) for _ in range(_RANDOM_STARTS)]
        starts = [candidate for settings in suggested + drawn if (candidate := space.candidate(settings))]
        is_testing = rng.permutation(len(table.groups))[trials.pilot.groups] % _TESTING_EVERY == 0
        brancher = Brancher(trials, space, causes, benchmark, is_testing, np.ones(len(instances), bool), rng)
        tree, progress = _searched(brancher, starts)
        tried = names if brancher.can_branch else []
    found = Derivation(
        tree.branches(causes), tree.choice.algorithm, tried, meter.spent, trials.seconds, effects, progress
    )
    if not asked:
        return found
    return _with_rules(found, tree, brancher, interest, asked, model.mechanisms if options.guided else [], pair)


def _suggestions(
    trials: Trials,
    space: SearchSpace,
    model: Explanation,
    pair: Sequence[Algorithm],
    table: ResultsTable,
    rng: np.random.Generator,
) -> tuple[list[Settings], list[ComponentEffects]]:
    """The settings that the model points to, and any effects that were measured to find them."""
    hybrids = _hybrids(model, pair)
    if trials.lab.timing.is_measure:  # a table of effects would need every run to its end
        return hybrids + [{flip.parameter: flip.level} for flip in flips_of(_restricted_parent(space))], []
    effects = _components(trials, space, model, table, rng)
    return [*hybrids, *map(_helpful_settings, effects)], effects


def _with_rules(
    found: Derivation,
    tree: Tree,
    brancher: Brancher,
    interest: np.ndarray,
    asked: set[str],
    mechanisms: Sequence[Mechanism],
    pair: Sequence[Algorithm],
) -> Derivation:
    """Each branch's setting is improved by rules on the situation, with its share of the runs that are left."""
    trials = brancher.trials
    branches = list(found.branches)
    leaves = list(tree.leaves(brancher.causes, np.ones(len(interest), bool)))
    for place, (fixed, inside) in enumerate(leaves):
        runs = trials.meter.left * inside.sum() / sum(later.sum() for _, later in leaves[place:])
        search = improving.search_around(
            fixed, trials, brancher.space, brancher.benchmark, interest * inside, runs, brancher.rng
        )
        if search:
            best = search.improve(mechanisms, [algorithm.parameters for algorithm in pair])
            branches[place] = replace(branches[place], algorithm=best.algorithm)
            found = replace(found, seconds=found.seconds + search.trials.seconds, asked=sorted(asked))
    return replace(found, branches=branches, runs=trials.meter.spent)


def _searched(brancher: Brancher, starts: list[Candidate]) -> tuple[Tree, list[Step]]:
    """If no branch holds, the runs that are left go to the single setting."""
    trials = brancher.trials
    benchmark = brancher.benchmark
    progress = []
    if brancher.can_branch:
        search = Tuner(trials, brancher.space, brancher.choosing, brancher.rng)
        single = search.improve(_SINGLE_SHARE * trials.meter.allowance, starts)
        trials.run({single: benchmark})
        progress = search.steps
        starts = []
        if (tree := brancher.tree(single)).cut:
            tree = brancher.challenged(replace(tree, choice=single))
        if tree.cut:
            return tree, progress
    search = Tuner(trials, brancher.space, benchmark, brancher.rng)
    best = search.finish(trials.meter.allowance, starts)
    return Tree(_worth_changing_to(best, trials, benchmark)), progress + search.steps


def _worth_changing_to(best: Candidate, trials: Trials, benchmark: Benchmark) -> Candidate:
    """If the best setting's gain is not clear, then the best whose gain is, or else the parent."""
    standings = {candidate: trials.standing(candidate, benchmark) for candidate in trials.finished(benchmark)}
    if trials.gains_clearly(standings[best]) or not standings[trials.parent].is_affordable:
        return best
    sure = [candidate for candidate, own in standings.items() if trials.gains_clearly(own) and own.is_affordable]
    return max(sure, key=lambda candidate: standings[candidate].rank, default=trials.parent)


def _benchmark_size(runs: int) -> int:
    return max(runs // 30, min(runs // 20, _AMPLE_BENCHMARK), _LEAST_BENCHMARK)


def _among(names: Sequence[str], table: ResultsTable) -> list[str]:
    """Those that an algorithm can read before it runs."""
    return [name for name in names if name in table.features]


def _hybrids(model: Explanation, pair: Sequence[Algorithm]) -> list[Settings]:
    """Both algorithms, and the worse one with the differences that the ablation found to matter most."""
    if pair[0].method != pair[1].method:
        return []
    hybrids: list[Settings] = [algorithm.parameters for algorithm in pair]
    for shares in [model.ablation.overall, *model.ablation.regions] if model.ablation else []:
        if shares.better is None:
            continue
        better, worse = pair if shares.better == pair[0].name else pair[::-1]
        settings = worse.parameters
        for difference in shares.differences[:_MOST_HYBRIDS]:
            settings = settings | {difference.parameter: better.parameters[difference.parameter]}
            hybrids.append(settings)
    return hybrids


def _restricted_parent(space: SearchSpace) -> Algorithm:
    return Restricted(space.parent.algorithm, list(space.spaces))


def _components(
    trials: Trials, space: SearchSpace, model: Explanation, table: ResultsTable, rng: np.random.Generator
) -> list[ComponentEffects]:
    """Each parameter changed alone, on as many instances as a small share of the runs allows."""
    parent = _restricted_parent(space)
    flips = flips_of(parent)
    count = int(_COMPONENT_SHARE * trials.meter.allowance / max(len(flips), 1))
    if not flips or count < _LEAST_COMPONENT_INSTANCES:
        return []
    rows = rng.permutation(len(table))[: min(count, _AMPLE_BENCHMARK)]
    rules = [
        rule for rule in model.rules if {condition.indicator for condition in rule.conditions} <= {*table.features}
    ]
    regions = regions_of([model.model.overall, *rules], table.features.iloc[rows], len(rows))
    found = measure_components(trials.lab, parent, [trials.instances[row] for row in rows.tolist()], regions, trials=1)
    seen = Benchmark.even(rows * trials.lab.runs, trials.lab.runs)
    candidates = [space.candidate({flip.parameter: flip.level}) for flip in flips]
    trials.run({candidate: seen for candidate in candidates if candidate})
    return [found]


def _helpful_settings(found: ComponentEffects) -> Settings:
    """Each parameter's most helpful level, all at once."""
    overall = [effect for effect in found.effects if effect.region == found.effects[0].region]
    helpful = [effect for effect in overall if effect.loss.change < 0]
    return {effect.component: effect.level for effect in sorted(helpful, key=lambda effect: -effect.loss.change)}
