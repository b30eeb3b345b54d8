"""Explaining one pair, from its table of runs to the finished explanation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from whywins.base.errors import notice
from whywins.base.rounding import round_between
from whywins.causal.model import CausalModel
from whywins.causal.network import ExperimentFindings, edit_network
from whywins.causal.rules import Rule, regions_of
from whywins.causal.variables import TIE_NAME
from whywins.experiment.plan import Plan
from whywins.experiment.tasks import Meter
from whywins.intervention import mechanisms
from whywins.intervention.ablation import ablate_pair, differences_between
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.causes.design import Design, Observations
from whywins.intervention.causes.experiment import CauseStudy, find_causes, least_allowance
from whywins.intervention.claims import CLEARED, EDIT, KNOB, Claim, Experiment
from whywins.intervention.explanation import Cost, Explanation
from whywins.intervention.laws import Scaling
from whywins.intervention.scaling.finding import scalings_by_experiment, scalings_by_observation
from whywins.intervention.sharing import Split
from whywins.intervention.switching import experiment as switching
from whywins.problem.features import is_categorical, level_name
from whywins.problem.instance import DataInstance, ProblemInstance
from whywins.results.comparison import compare_table
from whywins.results.dominance import PairedRuns
from whywins.results.gaps import leading_gaps
from whywins.results.table import ResultsTable

_ABLATION_SHARE = 1 / 3  # of the runs, where there are other experiments too
_LEAST_TO_PROBE = 100  # runs allowed, for a few to go on finding out whether the solver asks for its settings

Learner = Callable[[ResultsTable, ExperimentFindings], CausalModel]


def explain_by_experiment(table: ResultsTable, learn: Learner, plan: Plan, max_runs: int | None) -> Explanation:
    """The causes, the model, the differences in design, and the mechanisms. Each step uses those before it."""
    allocation = _allocated(plan, len(table.runs), max_runs)
    study = find_causes(allocation.design, PairedRuns.of_pair(table), plan.features, allocation.for_causes)
    if study:
        table = replace(table, scale=study.experiment.scale)
    model = learn(table, _findings(plan, study))
    observed = explain_by_observation(table, model, _scalings(allocation.design, study))
    ablation = _ablation(allocation, table, model, study)
    switches = _switches(allocation, table, observed, ablation, study)
    if ablation and model.provenance.searched:
        ablation = ablation.descriptive()
    return replace(
        observed,
        experiment=_with_interactions(study.experiment, ablation) if study else None,
        ablation=ablation,
        switches=switches,
        cost=Cost(allocation.meter.spent, allocation.allowance),
        editable=[] if study else _numeric_parts(plan.instances[0]),
    )


def explain_by_observation(
    table: ResultsTable, model: CausalModel, scalings: list[Scaling] | None = None
) -> Explanation:
    """Laws are looked for along a feature, unless an experiment has given the `scalings`."""
    comparison = compare_table(table, provenance=model.provenance, by_family=False)
    scale = table.scale or leading_gaps(PairedRuns.of_pair(table)).scale
    if scalings is None:
        scalings = [] if model.provenance.searched else scalings_by_observation(table, scale)
    return Explanation(
        model=model,
        comparison=comparison.pairs[0],
        scale=scale,
        race=comparison.races[0] if comparison.races else None,
        budget_unit=comparison.budget_unit,
        scalings=scalings,
    )


@dataclass(frozen=True, kw_only=True)
class _Allocation:
    """Which experiments can be made, and their parts of the further runs."""

    plan: Plan  # its lab counts the runs on `meter`
    meter: Meter
    design: Design
    asked: set[str] | None  # the parameters that the solvers ask for as they run; None if that was not looked into
    allowance: int
    for_causes: int
    for_hybrids: float
    most_for_switches: int  # they get what the others leave


def _allocated(plan: Plan, explained: int, max_runs: int | None) -> _Allocation:
    """By default, as many further runs as are being `explained`, and more if a parameter can be switched."""
    own_runs = [plan.lab.task(one, instance) for one in plan.algorithms for instance in plan.instances]
    meter = Meter(free=plan.lab.spans(own_runs))
    lab = replace(plan.lab, meter=meter)
    design = Design(lab, plan.algorithms, plan.instances, seed=0, knobs=plan.features.knobs is not None)
    differences = differences_between(*plan.algorithms)

    asked = None
    is_searched = all(instance.searched for instance in plan.instances)
    if (max_runs is None or max_runs >= _LEAST_TO_PROBE) and not is_searched:
        asked = switching.asked_parameters(lab, plan.algorithms, plan.instances) if differences else set()
    can_switch = asked is not None and not asked.isdisjoint(differences)

    rest = max(explained, least_allowance(design)) if max_runs is None else max_runs - meter.spent
    allowance = meter.spent + rest + mechanisms.USUAL_RUNS * can_switch if max_runs is None else max_runs
    if design.factors or len(differences) > 1 or can_switch:
        notice(f"Experimenting, in at most {allowance:,} further runs. --no-experiments skips this.")
        lab.pace.revise(allowance)
    is_shared = design.factors or (can_switch and max_runs is not None)
    return _Allocation(
        plan=replace(plan, lab=lab),
        meter=meter,
        design=design,
        asked=asked,
        allowance=allowance,
        for_causes=int(rest * (1 - _ABLATION_SHARE)) if len(differences) > 1 else rest,
        for_hybrids=rest * _ABLATION_SHARE if is_shared else rest,
        most_for_switches=mechanisms.USUAL_RUNS * (1 if max_runs is None else 2),
    )


def _switches(
    allocation: _Allocation,
    table: ResultsTable,
    observed: Explanation,
    ablation: Ablation | None,
    study: CauseStudy | None,
) -> list[mechanisms.Switch]:
    if allocation.asked is None:
        return []
    plan = allocation.plan
    assert observed.scale is not None
    lead = switching.clear_lead(plan.algorithms, plan.instances, table, observed.scale, _rules(observed.model))
    if lead is None:
        return []
    runs = min(allocation.allowance - allocation.meter.spent, allocation.most_for_switches)
    return switching.find_mechanisms(plan.lab, lead, allocation.asked, ablation, _causes(study), runs)


def _rules(model: CausalModel) -> Sequence[Rule]:
    """Those over budgets part runs, and not instances."""
    return () if model.budgets else model.rules


def _causes(study: CauseStudy | None) -> switching.CauseSample | None:
    if not (study and study.observations and study.experiment.causes):
        return None
    splits = [_split(claim, study.observations) for claim in study.experiment.causes]
    return switching.CauseSample(study.observations.typical_instances, splits)


def _scalings(design: Design, study: CauseStudy | None) -> list[Scaling] | None:
    if study is None or study.observations is None or study.paired is None:
        return None
    return scalings_by_experiment(design, study.observations, study.paired.table)


def _findings(plan: Plan, study: CauseStudy | None) -> ExperimentFindings:
    """The verdicts on knobs as verdicts on their indicators, and the edits as a network of their own."""
    if study is None or study.observations is None or study.paired is None:
        return ExperimentFindings()
    experiment = study.experiment
    spaces = plan.lab.domain.knobs
    confirmed = []
    for claim in experiment.causes:
        if claim.kind == KNOB and claim.change:
            is_word = is_categorical(spaces[claim.variable])
            confirmed.append(level_name(claim.variable, claim.change.end) if is_word else claim.variable)
    cleared = [claim.variable for claim in experiment.with_verdict(CLEARED) if claim.kind == KNOB]
    edits = [_split(claim, study.observations) for claim in experiment.causes if claim.kind == EDIT]
    winners = study.paired.dominance.outcome[study.observations.is_typical]
    sides = (*study.paired.table.algorithms, TIE_NAME)
    network = edit_network({split.variable: split.is_high for split in edits}, winners, sides) if edits else None
    return ExperimentFindings(tuple(confirmed), tuple(cleared), network)


def _ablation(
    allocation: _Allocation, table: ResultsTable, model: CausalModel, study: CauseStudy | None
) -> Ablation | None:
    """On the experiment's instances, where the causes were set. Without causes, in the rules' regions."""
    plan = allocation.plan
    if not differences_between(*plan.algorithms):
        return None
    lab = plan.lab
    allowance = allocation.for_hybrids
    if study and study.observations and study.experiment.causes:
        observations = study.observations
        rows = observations.look == observations.look[observations.is_typical][0]  # one look has one number of runs
        splits = [_split(claim, observations).rows(rows[observations.is_typical]) for claim in study.experiment.causes]
        look = observations.looks[observations.look[rows][0]]
        regions = {where: inside for split in splits for where, inside in split.regions().items()}
        lab = replace(lab, runs=look.runs)
        groups = observations.block[rows]
        return ablate_pair(lab, plan.algorithms, look.instances, groups, regions, allowance, table.scale, splits)
    regions = regions_of(_rules(model), table.features, len(table))
    return ablate_pair(lab, plan.algorithms, plan.instances, table.groups.codes, regions, allowance, table.scale)


def _with_interactions(experiment: Experiment, ablation: Ablation | None) -> Experiment:
    """A cause also acts with each difference in design whose gain depends on it."""
    interactions = ablation.interactions if ablation else []
    claims = []
    for claim in experiment.claims:
        parameters = [each.parameter for each in interactions if each.cause == claim.variable]
        claims.append(replace(claim, acts_with=[*claim.acts_with, *parameters]))
    return replace(experiment, claims=claims)


def _split(claim: Claim, observations: Observations) -> Split:
    """The typical instances, parted at a cause's median, or by whether it has the word that its change ends at."""
    column = [factor.name for factor in observations.factors].index(claim.variable)
    factor = observations.factors[column]
    values = np.array(factor.values, object)[observations.places[observations.is_typical, column]]
    if not factor.is_numeric:
        assert claim.change is not None
        return Split.by_word(claim.variable, claim.change.end, values == claim.change.end)
    numbers = values.astype(float)
    low, high = np.quantile(numbers, [0.45, 0.55], method="nearest")
    if low == high:
        distinct = np.unique(numbers)
        low, high = distinct[np.clip(np.searchsorted(distinct, low), 0, len(distinct) - 2) + np.arange(2)]
    cut = round_between(float(low), float(high))
    return Split.at(claim.variable, cut, numbers > cut)


def _numeric_parts(instance: ProblemInstance) -> list[str]:
    """Arrays first, since those make the likeliest edit."""
    if not isinstance(instance, DataInstance):
        return []
    parts = {key: value for key, value in instance.data.items() if isinstance(value, np.ndarray | int | float)}
    numeric = [key for key, value in parts.items() if np.asarray(value).dtype.kind in "iuf"]
    return sorted(numeric, key=lambda key: not isinstance(parts[key], np.ndarray))
