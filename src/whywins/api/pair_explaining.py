"""The explanation of one pair: a model, tested by experiment where its solvers can be run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from whywins.api.inputs import Inputs, Plan
from whywins.api.predicting import probes_of
from whywins.api.provenance import with_code
from whywins.api.trajectories import sample_trajectories
from whywins.base.notices import notice
from whywins.causal.learning import learn_model
from whywins.causal.model import CausalModel
from whywins.causal.statuses import EXPLAINED
from whywins.experiment.tables import results_table
from whywins.intervention.explanation import Explanation
from whywins.problem import trajectory
from whywins.problem.algorithm import Algorithm
from whywins.results.comparison import compare_table
from whywins.results.comparison_text import budget_sentences, effort_sentence
from whywins.results.table import ResultsTable

if TYPE_CHECKING:
    from whywins.intervention.campaign import Outcome

PAPER = "paper"
_DRAFT_SUBSAMPLES = 10  # for the models that only choose what to test


@dataclass(frozen=True, kw_only=True)
class Request:
    method: str
    subsamples: int
    experiments: bool
    max_runs: int | None  # None for as many as are being explained
    by_budget: bool
    jobs: int | None
    notes: Sequence[str]


def explain_pair(inputs: Inputs, table: ResultsTable, request: Request) -> Explanation:
    """`table` is the part of the inputs that holds the pair."""
    provenance = replace(
        inputs.provenance,
        cautions=[*inputs.provenance.cautions, *request.notes],
        experiments=request.experiments,
        max_runs=request.max_runs,
    )
    labels = inputs.labels
    learn = partial(
        learn_model, table, request.method, seed=provenance.seed, over_budgets=request.by_budget, jobs=request.jobs
    )
    if (plan := inputs.plan) is None:
        model = learn(request.subsamples, provenance=provenance)
        return _with_standing(replace(Explanation.of(model), labels=labels), table)
    by_name = {algorithm.name: algorithm for algorithm in plan.algorithms}
    pair = [by_name[name] for name in table.algorithms]
    learn = partial(learn, meanings={**trajectory.MEANINGS, **plan.lab.domain.meanings})
    draft = partial(learn, min(request.subsamples, _DRAFT_SUBSAMPLES), evaluate=False)
    tested = _experiments(plan, pair, table, draft, request.max_runs) if request.experiments else None
    probes = None if request.method == PAPER else _probed(plan, pair, table)
    provenance = replace(
        with_code(provenance, plan.lab.domain, pair, plan.features),
        instance_keys=list(table.instances.index),
        instance_forms=[instance.form for instance in plan.instances] if provenance.collection is None else [],
    )
    findings = tested.findings if tested else None
    model = learn(request.subsamples, probes=probes, provenance=provenance, findings=findings)
    trajectories = sample_trajectories(plan, pair, table, model)
    explanation = replace(Explanation.of(model), trajectories=trajectories, labels=labels)
    if tested:
        explanation = replace(explanation, claims=tested.claims, ablation=tested.ablation, cost=tested.cost)
    return _with_standing(explanation, table)


def _experiments(
    plan: Plan, pair: Sequence[Algorithm], table: ResultsTable, draft: partial[CausalModel], max_runs: int | None
) -> "Outcome | None":
    """None where a first model leaves nothing to test."""
    # These load SciPy's statistics and networkx, which an explanation without experiments is spared.
    from whywins.intervention.ablation import differences_between
    from whywins.intervention.campaign import run_campaign
    from whywins.intervention.subject import Subject

    first = Explanation.of(draft())
    if first.status != EXPLAINED and not (first.differ and differences_between(*pair)):
        return None
    allowance = len(table.runs) if max_runs is None else max_runs
    notice(
        f"Testing the explanation by experiment, in at most {allowance:,} further runs. --no-experiments skips this."
    )
    subject = Subject(plan.lab, first, pair, plan.instances, plan.features, table)
    return run_campaign(subject, allowance, lambda found: draft(findings=found))


def _with_standing(explanation: Explanation, table: ResultsTable) -> Explanation:
    """With who wins and at what effort, in the words of a comparison."""
    if explanation.method == PAPER:
        return explanation
    comparison = compare_table(table, by_family=False)
    (pair,) = comparison.pairs
    each_has_regions = {rule.winner for rule in explanation.rules} >= {explanation.a, explanation.b}
    noise = pair.noise_sentence()
    return replace(
        explanation,
        standing=[pair.sentence(each_has_regions)],
        notes=[noise, *explanation.notes] if noise else explanation.notes,
        effort=[effort_sentence(table, pair)],
        race=comparison.races[0] if comparison.races else None,
        budget_unit=comparison.budget_unit,
        leads=budget_sentences(table, comparison.races, comparison.budget_unit),
    )


def _probed(plan: Plan, pair: Sequence[Algorithm], table: ResultsTable) -> ResultsTable | None:
    """The table with the behaviour of short runs, which must not be longer than those being explained."""
    if table.horizon.is_limited or not (short := probes_of(pair)):
        return None
    probed = results_table(plan.lab.with_runs(1), list(short.values()), plan.instances)
    return replace(table, behaviour={name: probed.behaviour[probe.name] for name, probe in short.items()}, opening={})
