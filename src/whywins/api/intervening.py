"""Experiments on a model, or on a pair of algorithms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

from whywins.api.access import StoreLike
from whywins.api.catalogue import Catalogue, spread
from whywins.api.inputs import Measuring, completed, planned, reopened, timing_of
from whywins.api.model_files import ModelLike, load_explanation
from whywins.api.options import (
    Algorithms,
    Indicators,
    Instances,
    OneAlgorithm,
    Place,
    ProblemLike,
    SchedulerLike,
    Scoring,
    Timed,
    distinct_names,
    run_options,
)
from whywins.api.provenance import as_recorded, requested, versions
from whywins.base.errors import InputError
from whywins.base.options import with_options
from whywins.base.parallel import one_library_thread
from whywins.causal.evidence import gather
from whywins.causal.rule_learning import learn_regions
from whywins.causal.rules import regions_of
from whywins.experiment.measuring import feature_frame
from whywins.experiment.plan import Plan
from whywins.experiment.tables import results_table
from whywins.experiment.timing import EVALUATIONS
from whywins.intervention.ablation import ablate_pair, require_differences, runs_of_hybrids
from whywins.intervention.ablation_result import Ablation
from whywins.intervention.causes.experiment import most_instances
from whywins.intervention.components import TRIALS, ComponentEffects, ComponentsRequest, measure_components
from whywins.intervention.explanation import Explanation, Verification, VerificationRequest
from whywins.intervention.verification import PAIRS, of_imported_results, verify_model


@with_options
@one_library_thread()
def verify(
    model: ModelLike,
    pairs: int = PAIRS,
    also: Sequence[str] = (),
    seed: int = 0,
    jobs: int | None = None,
    scheduler: SchedulerLike = None,
    store: StoreLike = None,
    problem: ProblemLike = None,
    **timed: Unpack[Timed],
) -> Verification:
    """Repeat a model's experiment on fresh instances, for every knob and edit.

    Parameters
    ----------
    model
        A causal model, or its file.
    pairs
        Blocks of four fresh instances, in which the knobs and edits vary together.
    also
        Further indicators to give a verdict on. One that cannot be set is not testable.
    seed
        For the fresh instances and their runs.
    jobs, scheduler, store, problem
        As for `compare`.
    measure, par, clock
        The model's own. Any others are refused, since its claims are not about those.

    Returns
    -------
    A result with `claims`.

    Examples
    --------
    >>> checked = whywins.verify("model.json", pairs=20)
    >>> [claim.variable for claim in checked.claims if claim.verdict == "confirmed"]
    ['size', 'count']
    """
    model = load_explanation(model)
    if not model.provenance.runnable:
        return of_imported_results(model)
    place = Place(store=store, jobs=jobs, scheduler=scheduler, problem=problem)
    options = run_options({**place, **timed, "seed": seed})
    with reopened(model, options) as plan:
        _require_own_timing(model, plan)
        plan.lab.pace.expect(plan.lab.count_of_runs(plan.algorithms, most_instances(pairs)))
        table = results_table(plan.lab, plan.algorithms, plan.instances, plan.features)
        further = distinct_names(also)
        request = VerificationRequest(pairs=pairs, runs=plan.lab.runs, seed=seed, also=further, versions=versions())
        return verify_model(model, plan, table, request)


def _require_own_timing(model: Explanation, plan: Plan) -> None:
    made = model.provenance
    own = timing_of(as_recorded(run_options({}), made), plan.algorithms)
    if plan.lab.timing != replace(own, clock=made.effort or EVALUATIONS):
        raise InputError("The model was made with another --measure, --par or --clock. Give those to `explain` first.")


@with_options
@one_library_thread()
def components(
    model: ModelLike,
    algorithm: "OneAlgorithm | None" = None,
    trials: int = TRIALS,
    jobs: int | None = None,
    scheduler: SchedulerLike = None,
    store: StoreLike = None,
    problem: ProblemLike = None,
    **timed: Unpack[Timed],
) -> ComponentEffects:
    """The effect of each parameter of an algorithm, changed alone from its own settings, in each of a model's regions.

    Parameters
    ----------
    model
        A causal model, or its file.
    algorithm
        By default, the model's first.
    trials
        The most runs of each setting on each instance.
    jobs, scheduler, store, problem, measure, par, clock
        As for `compare`. The last three are by default the model's.

    Returns
    -------
    A result with `effects` and `graph()`.

    Examples
    --------
    >>> whywins.components("model.json", trials=1).effects[0].setting
    'swap10=off'
    """
    model = load_explanation(model)
    place = Place(store=store, jobs=jobs, scheduler=scheduler, problem=problem)
    options = run_options({**place, **timed})
    with reopened(model, options) as plan:
        lab = plan.lab
        features = feature_frame(lab, plan.instances, plan.features)
        rules = [model.model.overall] if model.model.budgets else model.rules
        regions = regions_of(rules, features, len(features))
        by_name = {known.name: known for known in plan.algorithms}
        if algorithm is None or (isinstance(algorithm, str) and algorithm in by_name):
            spec: str | None = algorithm or model.a
            studied = by_name[algorithm or model.a]
        else:
            spec = algorithm if isinstance(algorithm, str) else None
            studied = Catalogue(lab.store, lab.domain).resolve(algorithm)
        found = measure_components(lab, studied, plan.instances, regions, trials)
    asked = requested(None, as_recorded(options, model.provenance))
    request = ComponentsRequest(model=model, algorithm=spec, trials=trials, provenance=asked)
    return replace(found, labels=model.model.labels, request=request)


@with_options
@one_library_thread()
def ablate(
    *algorithms: Algorithms,
    on: Instances,
    indicators: Indicators = (),
    labels: Mapping[str, str] | None = None,
    max_runs: int | None = None,
    **options: Unpack[Scoring],
) -> Ablation:
    """Run the hybrids between two settings of one method, and share out the gap among their differences.

    Parameters
    ----------
    max_runs
        The most runs of hybrids. By default, as many as 400 instances need.

    The others are as for `compare`.

    Returns
    -------
    A result with `differences`, the largest share first, and the same for each of its `regions`.

    Examples
    --------
    >>> whywins.ablate("ts-multi", "ts-single", on="small", runs=3).differences[0].setting
    'swap11=on'
    """
    if len(specs := spread(algorithms)) != 2:
        raise InputError("Name two settings of one method, as in anneal:cooling=0.8 and anneal:cooling=0.99.")
    asked = run_options(options)
    with planned(specs, on, asked, Measuring(indicators=indicators, cheap_only=True)) as plan:
        allowance = float("inf") if max_runs is None else max_runs
        differences = require_differences(*plan.algorithms)
        plan.lab.pace.expect(runs_of_hybrids(len(differences), len(plan.instances), asked["runs"], allowance))
        inputs = completed(plan, replace(requested(on, asked), labels=dict(labels or {}), max_runs=max_runs))
        words = inputs.labels
        a, b = inputs.table.algorithms
        evidence = gather(inputs.table, a, b).before_run()
        regions = regions_of(learn_regions(evidence, a, b), evidence, len(evidence))
        assert inputs.plan is not None
        found = ablate_pair(
            inputs.plan.lab, plan.algorithms, plan.instances, inputs.table.groups.codes, regions, allowance
        )
    if found is None:
        raise InputError(f"{max_runs} runs are too few to try the hybrids on enough instances. Raise --max-runs.")
    found = found.descriptive() if inputs.provenance.searched else found
    return replace(found, provenance=inputs.provenance, labels=words)
