"""Building causal models, and testing them as they are built."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack, cast, overload

from whywins.api.access import StoreLike, opened
from whywins.api.catalogue import spread
from whywins.api.explain_options import ExplainOptions
from whywins.api.inputs import Inputs, Measuring, Plan, inputs_for
from whywins.api.model_files import ModelLike, load_model
from whywins.api.options import (
    RUNS,
    Algorithms,
    Data,
    Indicators,
    Instances,
    OneAlgorithm,
    ProblemLike,
    RunOptions,
    SchedulerLike,
)
from whywins.api.predicting import probes_of
from whywins.api.problems import workload_of
from whywins.api.provenance import with_code
from whywins.api.trajectories import sample_trajectories
from whywins.base.errors import InputError, listing
from whywins.base.notices import notice
from whywins.binpacking.selection.policy import NeighbourPolicy
from whywins.causal.learning import SUBSAMPLES, find_method, learn_model
from whywins.causal.model import CausalModel
from whywins.causal.survey import Survey, pairs_that_matter
from whywins.experiment.tables import results_table
from whywins.intervention.ablation import differences_between
from whywins.intervention.explanation import Explanation
from whywins.intervention.subject import Subject
from whywins.problem import trajectory
from whywins.problem.algorithm import Algorithm
from whywins.results.comparison import compare_table
from whywins.results.comparison_text import budget_sentences, effort_sentence
from whywins.results.table import ResultsTable

_PAPER = "paper"
_DRAFT_SUBSAMPLES = 10  # for the models that only choose what to test


@dataclass(frozen=True, kw_only=True)
class _Request:
    method: str
    subsamples: int
    experiments: bool
    max_runs: int | None
    by_budget: bool
    jobs: int | None
    notes: Sequence[str]


@overload
def explain(a: OneAlgorithm, b: OneAlgorithm, /, **options: Unpack[ExplainOptions]) -> Explanation: ...
@overload
def explain(*algorithms: Algorithms, **options: Unpack[ExplainOptions]) -> Explanation | Survey: ...
def explain(
    *algorithms: Algorithms,
    on: Data,
    problem: ProblemLike = None,
    method: str = "default",
    experiments: bool = True,
    max_runs: int | None = None,
    indicators: Indicators = (),
    only: Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
    knobs: bool = True,
    ranges: "ModelLike | None" = None,
    by_budget: bool = False,
    subsamples: int = SUBSAMPLES,
    budget: float | None = None,
    seconds: float | None = None,
    win: str = "both",
    tolerance: float | None = None,
    runs: int = RUNS,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: SchedulerLike = None,
    time_limit: float | None = None,
    store: StoreLike = None,
) -> Explanation | Survey:
    """Who wins, where and why, tested by experiment where the solvers can be run.

    Parameters
    ----------
    method
        `default`, or `paper` for the method as published, which has no experiments.
    experiments
        Test the model's claims, and share the gap out among the differences in design.
    max_runs
        The most runs for those experiments. By default, as many as are being explained.
    only
        Explain by these instance indicators alone, and the knobs. Experiments then watch no others.
    knobs
        Use the generator's knobs as indicators. Turn it off to predict on instances from files.
    ranges
        An evolved-knn selector, whose size ranges become indicators.
    by_budget
        Take the budget as one more indicator.
    subsamples
        The number behind each edge's stability.

    The others are as for `compare`.

    Returns
    -------
    An `Explanation` for two algorithms. For more, a survey whose `models` are of the pairs that matter.

    Examples
    --------
    >>> model = whywins.explain("ts-multi", "ts-single", on="small", runs=3)  # doctest: +SKIP
    >>> print(model.conclusions()[0])  # doctest: +SKIP
    """
    find_method(method)  # a wrong name is refused before the runs
    if len(specs := spread(algorithms)) == 1:
        raise InputError("An explanation needs two algorithms. Name another.")
    if max_runs is not None and max_runs < 0:
        raise InputError("Give a --max-runs of 0 or more.")
    options = RunOptions(
        store=store,
        problem=problem,
        runs=runs,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        time_limit=time_limit,
        budget=budget,
        seconds=seconds,
        win=win,
        tolerance=tolerance,
        exact=method == _PAPER,
    )
    cuts: Sequence[float] = ()
    notes: list[str] = []
    if ranges is not None:
        on, cuts, notes = _with_ranges(cast(Instances, on), ranges, store)
    if only := list(dict.fromkeys([only] if isinstance(only, str) else only)):
        notes.append(f"Of the measured indicators, only {listing(only)} took part. Another may lie behind them.")
    request = _Request(
        method=method,
        subsamples=subsamples,
        experiments=experiments and method != _PAPER,
        max_runs=max_runs,
        by_budget=by_budget,
        jobs=jobs,
        notes=notes,
    )
    measuring = Measuring(
        indicators=indicators, range_cuts=cuts, knobs=knobs, opening=method != _PAPER, only=only, labels=labels or {}
    )
    with inputs_for(specs, on, options, measuring) as inputs:
        table = inputs.table
        if len(table.algorithms) < 2:
            raise InputError("These results hold one algorithm, and an explanation needs two.")
        if len(table.algorithms) == 2:
            return _explained(inputs, table, request)
        pairs = pairs_that_matter(table)
        share = replace(request, max_runs=(len(table.runs) if max_runs is None else max_runs) // len(pairs))
        models = [_explained(inputs, table.only(pair), share) for pair in pairs]
        overview = replace(compare_table(table, provenance=inputs.provenance), labels=inputs.labels)
        return Survey(overview, list(models))


def _with_ranges(on: Instances, ranges: ModelLike, store: StoreLike) -> tuple[Instances, Sequence[float], list[str]]:
    """Evolved cuts have seen the labels of their training instances, so those instances are left out."""
    selector = load_model(ranges)
    if isinstance(selector, Explanation) or not isinstance(policy := selector.policy, NeighbourPolicy):
        raise InputError("--ranges takes a selector saved by `select --selector evolved-knn`.")
    with opened(store, create=not isinstance(on, str)) as source:
        instances = workload_of(source, on).instances
    seen = set(selector.provenance.instance_keys)
    if not (unseen := [instance for instance in instances if instance.key not in seen]):
        raise InputError(
            "The ranges were evolved on all of these instances. Evolve them with --split alternate, or explain others."
        )
    if len(unseen) == len(instances):
        return on, policy.cuts, []
    note = f"{len(instances) - len(unseen):,} instances are left out, since the size ranges were evolved on them."
    return unseen, policy.cuts, [note]


def _explained(inputs: Inputs, table: ResultsTable, request: _Request) -> Explanation:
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
        return Explanation.of(model, labels=labels, **_standing(table, model))
    by_name = {algorithm.name: algorithm for algorithm in plan.algorithms}
    pair = [by_name[name] for name in table.algorithms]
    learn = partial(learn, meanings={**trajectory.MEANINGS, **plan.lab.domain.meanings})
    draft = partial(learn, min(request.subsamples, _DRAFT_SUBSAMPLES), evaluate=False)
    tested: dict[str, Any] = {}
    findings = None
    if request.experiments:
        first = Explanation.of(draft())
        if first.status == "explained" or (first.differ and differences_between(*pair)):
            allowance = len(table.runs) if request.max_runs is None else request.max_runs
            notice(
                f"Testing the explanation by experiment, in at most {allowance:,} further runs. "
                "--no-experiments skips this."
            )
            from whywins.intervention.campaign import run_campaign

            subject = Subject(plan.lab, first, pair, plan.instances, plan.features, table)
            outcome = run_campaign(subject, allowance, lambda found: draft(findings=found))
            findings = outcome.findings
            tested = {"claims": outcome.claims, "ablation": outcome.ablation, "cost": outcome.cost}
    probes = None if request.method == _PAPER else _probed(plan, pair, table)
    provenance = replace(
        with_code(provenance, plan.lab.domain, pair, plan.features),
        instance_keys=list(table.instances.index),
        instance_forms=[instance.form for instance in plan.instances] if provenance.collection is None else [],
    )
    model = learn(request.subsamples, probes=probes, provenance=provenance, findings=findings)
    trajectories = sample_trajectories(plan, pair, table, model)
    return Explanation.of(model, trajectories=trajectories, labels=labels, **_standing(table, model), **tested)


def _standing(table: ResultsTable, model: CausalModel) -> dict[str, Any]:
    """Who wins and at what effort, in the words of a comparison."""
    if model.method == _PAPER:
        return {}
    comparison = compare_table(table)
    (pair,) = comparison.pairs
    each_has_regions = {rule.winner for rule in model.rules} >= {model.a, model.b}
    return {
        "standing": [pair.sentence(each_has_regions)],
        "notes": [*filter(None, [pair.noise_sentence()]), *model.notes],
        "effort": [effort_sentence(table, pair)],
        "race": next(iter(comparison.races), None),
        "budget_unit": comparison.budget_unit,
        "leads": budget_sentences(table, comparison.races, comparison.budget_unit),
    }


def _probed(plan: Plan, pair: Sequence[Algorithm], table: ResultsTable) -> ResultsTable | None:
    """The table with the behaviour of short runs, which must not be longer than those being explained."""
    if table.horizon.is_limited or not (short := probes_of(pair)):
        return None
    probed = results_table(plan.lab.with_runs(1), list(short.values()), plan.instances)
    return replace(table, behaviour={name: probed.behaviour[probe.name] for name, probe in short.items()}, opening={})
