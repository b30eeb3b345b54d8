"""Training and judging selectors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack, cast

import numpy as np

from whywins.api.access import opened_for
from whywins.api.catalogue import spread, vouch_for
from whywins.api.inputs import Inputs, Measuring, inputs_for
from whywins.api.options import Algorithms, Data, Indicators, Instances, RunOptions, Scoring, run_options
from whywins.api.problems import instances_of, workload_of
from whywins.base.errors import InputError, unknown
from whywins.base.options import with_options
from whywins.base.parallel import one_library_thread
from whywins.binpacking.domain import PACKING
from whywins.binpacking.selection.per_bin import PER_BIN
from whywins.binpacking.selection.selectors import ITEM_SELECTORS
from whywins.binpacking.solvers.bin_rules import BIN_RULES
from whywins.binpacking.solvers.constructive import PAPER_POOL
from whywins.problem.instance import ProblemInstance
from whywins.results.folds import ANOTHER_COLLECTION, SPLITS, make_folds
from whywins.selection.evaluation import evaluate_selectors
from whywins.selection.selection import Selection
from whywins.selection.selectors import SELECTORS, Selector, find_selector

_ALL = "all"
_KNOWN = SELECTORS | ITEM_SELECTORS


@with_options
@one_library_thread()
def select(
    *algorithms: Algorithms,
    on: Data,
    selector: str | Selector | Sequence[str | Selector] = "default",
    split: str = "folds",
    test_on: "Instances | None" = None,
    indicators: Indicators = (),
    knobs: bool = True,
    **options: Unpack[Scoring],
) -> Selection:
    """Train selectors, and judge them on the same held-out instances, beside the single best and the oracle.

    Parameters
    ----------
    algorithms
        By default, all those of imported results, or for bin packing the paper's four heuristics.
    selector
        One selector, several, or `"all"`.
    split
        `folds`, `alternate`, `every-fifth`, `families` or `instances`.
    test_on
        Train on all of `on`, and judge on these instances instead.
    knobs
        As for `explain`.

    The others are as for `compare`.

    Returns
    -------
    A result with `scores`, `choices`, `costs`, and the first selector as `model`.

    Examples
    --------
    >>> print(whywins.select(on="small").scores["default"]["gap_closed"] > 0.5)
    True
    """
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    asked = run_options(options)
    seed = asked["seed"]
    specs = spread(algorithms)
    wanted = [selector] if isinstance(selector, str | Selector) else list(selector)
    if not wanted:
        raise InputError("Name one or more selectors, such as default.")
    selectors = {
        spec if isinstance(spec, str) else repr(spec): find_selector(spec, seed, _KNOWN)
        for spec in wanted
        if spec != _ALL
    }
    collection = on if isinstance(on, str) else None
    training_size = None
    if test_on is not None:
        vouch_for([named.spec for named in specs])
        on, training_size = _joined(cast(Instances, on), test_on, asked)
    measuring = Measuring(indicators=indicators, cheap_only=True, knobs=knobs)
    with inputs_for(specs, on, asked, measuring, PAPER_POOL) as inputs:
        table = inputs.table
        if _ALL in wanted:
            selectors |= {name: find_selector(name, seed, _KNOWN) for name in _usable(inputs)}
        for chosen in selectors.values():
            if chosen.name in ITEM_SELECTORS and not _is_packing(inputs):
                raise InputError(
                    f"{chosen.name} reads item sizes, so it needs bin packing instances. Use default or causal."
                )
        if training_size is None:
            folds = list(make_folds(table.instances, split, seed))
            provenance = replace(inputs.provenance, split=split, folds=len(folds))
        else:
            folds = [(np.arange(training_size), np.arange(training_size, len(table)))]
            provenance = replace(
                inputs.provenance,
                collection=collection,
                split=ANOTHER_COLLECTION,
                tested_on=test_on if isinstance(test_on, str) else None,
                folds=len(folds),
            )
        instances = inputs.plan.instances if inputs.plan else None
        return evaluate_selectors(table, selectors, folds, instances, asked["jobs"], provenance)


def _is_packing(inputs: Inputs) -> bool:
    return inputs.plan is not None and inputs.plan.lab.domain is PACKING


def _usable(inputs: Inputs) -> list[str]:
    """Those that read items learn from whole runs of bin packing algorithms."""
    if not _is_packing(inputs) or inputs.table.horizon.is_limited:
        return list(SELECTORS)
    return [name for name in _KNOWN if name != PER_BIN or set(inputs.table.algorithms) <= set(BIN_RULES)]


def _joined(on: Instances, test_on: Instances, options: RunOptions) -> tuple[list[ProblemInstance], int]:
    """The training instances and then the others, and the number of the former."""
    with opened_for(options["store"], on) as source:
        workload = workload_of(source, on, options["problem"])
        test = instances_of(source, test_on, workload.domain)
    seen = {instance.key for instance in workload.instances}
    unseen = [instance for instance in test if instance.key not in seen]
    if not unseen:
        raise InputError("Every instance of --test-on is a training instance too. Name other instances.")
    return workload.instances + unseen, len(seen)
