"""Building causal models, and testing them as they are built."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack, cast, overload

from whywins.api.access import StoreLike, opened
from whywins.api.catalogue import spread
from whywins.api.inputs import Measuring, Plan, inputs_for
from whywins.api.model_files import ModelLike, load_model
from whywins.api.options import Algorithms, Data, Explaining, Indicators, Instances, OneAlgorithm, run_options
from whywins.api.pair_explaining import PAPER, Request, explain_pair
from whywins.api.problems import workload_of
from whywins.base.errors import InputError, listing
from whywins.base.options import with_options
from whywins.binpacking.selection.policy import NeighbourPolicy
from whywins.causal.learning import find_method
from whywins.intervention.explanation import Explanation
from whywins.intervention.survey import Survey, pairs_that_matter
from whywins.results.comparison import compare_table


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
    only = list(dict.fromkeys([only] if isinstance(only, str) else only))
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
