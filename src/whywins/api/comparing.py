"""Comparing algorithms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Unpack

import numpy as np

from whywins.api.catalogue import spread
from whywins.api.inputs import Inputs, Measuring, inputs_for
from whywins.api.options import Algorithms, Data, Indicators, Judging, run_options
from whywins.base.errors import InputError
from whywins.base.options import with_options
from whywins.base.parallel import one_library_thread
from whywins.causal.evidence import gather
from whywins.causal.rule_learning import learn_regions
from whywins.experiment.plan import Plan
from whywins.experiment.tables import independent_table
from whywins.results.comparison import Comparison, Subsets, compare_table
from whywins.results.dominance import FIRST, dominance
from whywins.results.folds import is_held_out
from whywins.results.table import ResultsTable, WinRule

_MOST_PAIRS_WITH_REGIONS = 6


@with_options
@one_library_thread()
def compare(
    *algorithms: Algorithms,
    on: Data,
    indicators: Indicators = (),
    labels: Mapping[str, str] | None = None,
    independent: bool = True,
    **options: Unpack[Judging],
) -> Comparison:
    """Totals and paired tests on common seeds: overall, by family, by region and by budget.

    Parameters
    ----------
    algorithms
        Names, functions, classes or programs; or one dict of them, by the names to show.
        Imported results give all of theirs by default.
    on
        A collection or a part of one, a list of instances, or a `ResultsTable`.
    problem
        The problem, for instances that do not come from a collection that knows it.
    indicators
        Further functions from an instance to a number, or to numbers by name.
    labels
        Words to show for indicators, by name. They add to the problem's own.
    independent
        Add the paper's domination success, which needs a second set of runs.
    measure, par
        `time` judges by CPU seconds in place of the objective. A run that fails counts as `par` times the time limit:
        by default, 10.
    clock
        The unit of effort: `seconds` or `evaluations`. By default seconds, unless the evaluations are comparable.
    budget, seconds
        Read every run at this many evaluations, or CPU seconds.
    win
        What wins an instance: `quality`, `time`, or `both`, which is quality first and then time.
    tolerance
        Values that differ by at most this share of the larger are equal.
    runs, seed
        Runs of a stochastic algorithm on each instance, and the seed that their seeds come from.
    jobs, scheduler
        Cores to use, by default all; or the address or client of a Dask scheduler.
    time_limit
        Seconds for one run of a user's solver.
    store
        A path or a `Store`. By default, WHYWINS_STORE or `whywins.db`.

    Returns
    -------
    A `Comparison`, with `algorithms`, `pairs`, `families` and `regions`.

    Examples
    --------
    >>> whywins.compare("ts-multi", "ts-single", on="small", runs=3).pairs[0].leader
    'ts-multi'
    """
    measuring = Measuring(indicators=indicators, cheap_only=True, labels=labels or {})

    def second_runs(plan: Plan) -> int:
        is_due = independent and not plan.lab.horizon.is_limited
        stochastic = [algorithm for algorithm in plan.algorithms[1:] if not algorithm.deterministic]
        return plan.lab.count_of_runs(stochastic, len(plan.instances)) if is_due else 0

    with inputs_for(spread(algorithms), on, run_options(options), measuring, further_runs=second_runs) as inputs:
        return comparison_of(inputs, independent)


def comparison_of(inputs: Inputs, independent: bool) -> Comparison:
    if len(inputs.table.algorithms) < 2:
        raise InputError("A comparison needs two or more algorithms. Name another.")
    labels = inputs.labels
    success = _domination_success(inputs) if independent else {}
    comparison = compare_table(inputs.table, _regions(inputs.table), success, inputs.provenance)
    return replace(comparison, labels=labels)


def _domination_success(inputs: Inputs) -> dict[tuple[str, str], float]:
    """The paper's measure, by the paper's rule. At a budget it is left out, since that promises no further runs."""
    if (plan := inputs.plan) is None or plan.lab.horizon.is_limited:
        return {}
    table = replace(inputs.table, win_rule=WinRule(exact=True))
    other = independent_table(plan.lab, plan.algorithms[1:], plan.instances)
    return {
        (a, b): float((dominance(table, a, b, other).outcome == FIRST).mean())
        for a, b in combinations(table.algorithms, 2)
    }


def _regions(table: ResultsTable) -> dict[tuple[str, str], Subsets]:
    """Regions are learned on the training half and tested on the other, or the tests would be biased."""
    pairs: Sequence[tuple[str, str]] = list(combinations(table.algorithms, 2))
    if len(pairs) > _MOST_PAIRS_WITH_REGIONS:
        best, *rest = table.ranked()
        pairs = [(a, b) for a, b in pairs if best in (a, b) and {a, b} & set(rest[:_MOST_PAIRS_WITH_REGIONS])]
    held_out = is_held_out(list(table.instances["name"]), list(table.instances["family"]))
    regions: dict[tuple[str, str], Subsets] = {}
    for a, b in pairs:
        evidence = gather(table, a, b).before_run()
        if len(rules := learn_regions(evidence.rows(~held_out), a, b)) > 1:
            regions[a, b] = {rule.where: np.flatnonzero(rule.covers(evidence, len(table)) & held_out) for rule in rules}
    return regions
