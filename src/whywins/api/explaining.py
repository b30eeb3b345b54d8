"""Explaining a pair, or the pairs that matter: a model, tested by experiment where its solvers can be run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack, cast, overload

import numpy as np

from whywins.api.access import StoreLike, opened_for
from whywins.api.catalogue import spread
from whywins.api.inputs import Inputs, Measuring, inputs_for
from whywins.api.model_files import ModelLike, load_model
from whywins.api.options import (
    Algorithms,
    Data,
    Explaining,
    Indicators,
    Instances,
    OneAlgorithm,
    distinct_names,
    run_options,
)
from whywins.api.predicting import probes_of
from whywins.api.problems import workload_of
from whywins.api.provenance import with_code
from whywins.base.errors import InputError, listing
from whywins.base.options import with_options
from whywins.base.parallel import one_library_thread
from whywins.base.provenance import Provenance
from whywins.binpacking.selection.policy import NeighbourPolicy
from whywins.causal.evidence import gather
from whywins.causal.learning import find_method, learn_model
from whywins.causal.model import PAPER, CausalModel, TrajectorySample
from whywins.causal.network import ExperimentFindings
from whywins.experiment.plan import Plan
from whywins.experiment.tables import results_table
from whywins.intervention.explaining import explain_by_experiment, explain_by_observation
from whywins.intervention.explanation import Explanation
from whywins.intervention.survey import Survey, pairs_that_matter
from whywins.problem import trajectory
from whywins.problem.algorithm import Algorithm
from whywins.results.comparison import compare_table
from whywins.results.table import ResultsTable

_POINTS = 300
_MOST_ACCEPTED = 20_000_000  # a longer trajectory would take too much memory
_LEAST_ACCEPTED = 5  # a shorter trajectory would leave its panel blank


@overload
def explain(
    a: OneAlgorithm,
    b: OneAlgorithm,
    /,
    *,
    on: Data,
    indicators: Indicators = ...,
    only: Sequence[str] = ...,
    labels: Mapping[str, str] | None = ...,
    **options: Unpack[Explaining],
) -> Explanation: ...
@overload
def explain(
    *algorithms: Algorithms,
    on: Data,
    indicators: Indicators = ...,
    only: Sequence[str] = ...,
    labels: Mapping[str, str] | None = ...,
    **options: Unpack[Explaining],
) -> Explanation | Survey: ...
@with_options
@one_library_thread()
def explain(
    *algorithms: Algorithms,
    on: Data,
    indicators: Indicators = (),
    only: Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
    **options: Unpack[Explaining],
) -> Explanation | Survey:
    """Who wins, where and why, tested by experiment where the solvers can be run.

    Parameters
    ----------
    method
        `default`, or `paper` for the method as published, which has no experiments.
    experiments
        Set the problem's knobs and edits to find the gap's causes, and share it out among the differences in design.
    max_runs
        The most runs for those experiments. By default, as many as are being explained, or for a
        small collection, enough for 240 fresh instances; and 4,000 more if the solver asks for its settings.
        With 0, a collection's own runs still test its knobs.
    only
        Explain by these instance indicators alone, and the knobs.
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
    >>> model = whywins.explain("ts-multi", "ts-single", on="small", runs=3)
    >>> model.evidence
    {'count': 'experiment'}
    """
    method = options["method"]
    max_runs = options["max_runs"]
    find_method(method)  # a wrong name is refused before the runs
    if len(specs := spread(algorithms)) == 1:
        raise InputError("An explanation needs two algorithms. Name another.")
    if max_runs is not None and max_runs < 0:
        raise InputError("Give a --max-runs of 0 or more.")
    asked = run_options(options, exact=method == PAPER)
    cuts: Sequence[float] = ()
    notes: list[str] = []
    if options["ranges"] is not None:
        on, cuts, notes = _with_ranges(cast(Instances, on), options["ranges"], options["store"])
    only = distinct_names(only)
    if only:
        notes.append(f"Of the measured indicators, only {listing(only)} took part. Another may lie behind them.")
    request = Request(
        method=method,
        subsamples=options["subsamples"],
        experiments=options["experiments"] and method != PAPER,
        max_runs=max_runs,
        by_budget=options["by_budget"],
        jobs=options["jobs"],
        notes=notes,
    )
    measuring = Measuring(
        indicators=indicators,
        range_cuts=cuts,
        knobs=options["knobs"],
        opening=method != PAPER,
        only=only,
        labels=labels or {},
    )

    def experimental_runs(plan: Plan) -> int:
        if not request.experiments:
            return 0
        return plan.runs if max_runs is None else max_runs

    with inputs_for(specs, on, asked, measuring, further_runs=experimental_runs) as inputs:
        table = inputs.table
        if len(table.algorithms) < 2:
            raise InputError("These results hold one algorithm, and an explanation needs two.")
        if len(table.algorithms) == 2:
            return explain_pair(inputs, table, request)
        pairs = pairs_that_matter(table)
        allowance = len(table.runs) if max_runs is None else max_runs
        share = replace(request, max_runs=allowance // len(pairs))
        models = [explain_pair(inputs, table.only(pair), share) for pair in pairs]
        overview = replace(compare_table(table, provenance=inputs.provenance), labels=inputs.labels)
        return Survey(overview, list(models))


def _with_ranges(on: Instances, ranges: ModelLike, store: StoreLike) -> tuple[Instances, Sequence[float], list[str]]:
    """Evolved cuts have seen the labels of their training instances, so those instances are left out."""
    selector = load_model(ranges)
    if isinstance(selector, Explanation) or not isinstance(policy := selector.policy, NeighbourPolicy):
        raise InputError("--ranges takes a selector saved by `select --selector evolved-knn`.")
    with opened_for(store, on) as source:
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
    plan = inputs.plan
    by_name = {algorithm.name: algorithm for algorithm in plan.algorithms} if plan else {}
    pair = [by_name[name] for name in table.algorithms if plan]

    def learn(table: ResultsTable, findings: ExperimentFindings | None = None) -> CausalModel:
        probes = _probed(plan, pair, table) if plan and request.method != PAPER else None
        model = learn_model(
            table,
            request.method,
            request.subsamples,
            seed=inputs.provenance.seed,
            probes=probes,
            meanings={**trajectory.MEANINGS, **plan.lab.domain.meanings} if plan else {},
            provenance=_provenance(inputs, pair, table, request),
            findings=findings,
            over_budgets=request.by_budget,
            jobs=request.jobs,
        )
        trajectories = sample_trajectories(plan, pair, table, model) if plan else []
        return replace(model, trajectories=trajectories, labels=inputs.labels)

    if request.method == PAPER:
        return Explanation(learn(table))
    if plan is None or not request.experiments:
        return explain_by_observation(table, learn(table))
    return explain_by_experiment(table, learn, replace(plan, algorithms=pair), request.max_runs)


def _provenance(inputs: Inputs, pair: Sequence[Algorithm], table: ResultsTable, request: Request) -> Provenance:
    provenance = replace(
        inputs.provenance,
        cautions=[*inputs.provenance.cautions, *request.notes],
        experiments=request.experiments,
        max_runs=request.max_runs,
    )
    if (plan := inputs.plan) is None:
        return provenance
    return replace(
        with_code(provenance, plan.lab.domain, pair, plan.features),
        instance_keys=list(table.instances.index),
        instance_forms=[instance.form for instance in plan.instances] if provenance.collection is None else [],
    )


def _probed(plan: Plan, pair: Sequence[Algorithm], table: ResultsTable) -> ResultsTable | None:
    """The table with the behaviour of short runs, which must not be longer than those being explained."""
    if table.horizon.is_limited or not (short := probes_of(pair)):
        return None
    probed = results_table(plan.lab.with_runs(1), list(short.values()), plan.instances)
    return replace(table, behaviour={name: probed.behaviour[probe.name] for name, probe in short.items()}, opening={})


def sample_trajectories(
    plan: Plan, pair: Sequence[Algorithm], table: ResultsTable, model: CausalModel
) -> list[TrajectorySample]:
    """Each algorithm's run on a typical instance that it wins, beside the other's run there."""
    traced = [algorithm for algorithm in pair if "asn" in table.behaviour[algorithm.name]]
    if not traced or table.horizon.is_limited or model.budgets:
        return []
    evidence = gather(table, model.a, model.b)
    accepted = np.max([table.behaviour[algorithm.name]["asn"] for algorithm in traced], axis=0)
    is_drawable = (accepted >= _LEAST_ACCEPTED) & (accepted < _MOST_ACCEPTED)
    samples = []
    for side, winner in enumerate(table.algorithms):
        rule = next((rule for rule in model.rules if rule.side == side), model.overall)
        won = np.flatnonzero(rule.covers(evidence, len(table)) & (evidence.outcome == side) & is_drawable)
        if not len(won):
            continue
        instance = plan.instances[_typical(won, evidence.on_quality, accepted)]
        for algorithm in traced:
            trace = algorithm.run(instance, plan.lab.task(algorithm, instance).seeds[0], trace=True).trace
            if trace is not None and len(trace):
                steps = np.unique(np.geomspace(1, len(trace), _POINTS).round().astype(int))
                sample = TrajectorySample(
                    instance=instance.title,
                    winner=winner,
                    algorithm=algorithm.name,
                    label=plan.lab.domain.trajectory_name,
                    steps=steps.tolist(),
                    fitness=trace[steps - 1].tolist(),
                )
                samples.append(sample)
    return samples


def _typical(rows: np.ndarray, on_quality: np.ndarray, accepted: np.ndarray) -> int:
    """Among the wins of the usual kind, the one whose runs are of middling length."""
    is_usually_on_quality = on_quality[rows].mean() > 0.5
    usual = rows[on_quality[rows] == is_usually_on_quality]
    by_length = usual[np.argsort(accepted[usual], kind="stable")]
    return int(by_length[len(by_length) // 2])
