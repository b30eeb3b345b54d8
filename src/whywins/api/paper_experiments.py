"""The papers' experiments that repeat a whole fit many times."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from whywins.api.catalogue import spread
from whywins.api.inputs import Measuring, inputs_for
from whywins.api.options import Algorithms, Data, Running, run_options
from whywins.base.errors import InputError
from whywins.base.options import with_options
from whywins.binpacking.domain import packing_instance
from whywins.binpacking.selection.lengths import LengthStudy, study_lengths
from whywins.binpacking.solvers.constructive import PAPER_POOL
from whywins.causal.evidence import gather
from whywins.causal.learning import find_method
from whywins.causal.model import PAPER
from whywins.causal.redraws import Redraws, redraw_models
from whywins.results.folds import random_rows

_LEAST_INSTANCES = 20


@with_options
def evolve(
    *algorithms: Algorithms,
    on: Data,
    lengths: Sequence[int] = (3, 5, 10, 20, 50, 100, 200),
    repeats: int = 30,
    **options: Unpack[Running],
) -> LengthStudy:
    """Run the attribute-evolving EA of Sim, Hart and Paechter many times, on the alternate split.

    Parameters
    ----------
    algorithms
        By default, the paper's four heuristics.
    lengths, repeats
        The chromosome lengths, and the runs of the EA at each.

    The others are as for `compare`.

    Returns
    -------
    A result with each run's scores on the test half, beside those of the fixed attributes.

    Examples
    --------
    >>> len(whywins.evolve(on="small", lengths=[3], repeats=2).runs)
    2
    """
    if repeats < 1 or not lengths or min(lengths) < 1:
        raise InputError("Give lengths and repeats of 1 or more.")
    with inputs_for(spread(algorithms), on, run_options(options), Measuring(cheap_only=True), PAPER_POOL) as inputs:
        if inputs.plan is None or len(inputs.table) < _LEAST_INSTANCES:
            raise InputError(f"Evolving attributes needs {_LEAST_INSTANCES} or more bin packing instances.")
        instances = list(map(packing_instance, inputs.plan.instances))
        return study_lengths(inputs.table, instances, lengths, repeats, options["jobs"], inputs.provenance)


@with_options
def redraw(
    *algorithms: Algorithms,
    on: Data,
    size: int = 324,
    draws: int = 100,
    method: str = "paper",
    **options: Unpack[Running],
) -> Redraws:
    """Fit a pair's model on many random draws of instances, and test each on the instances left over.

    Parameters
    ----------
    size, draws
        The instances in a draw, and the number of draws.
    method
        As for `explain`.

    The others are as for `compare`.

    Returns
    -------
    A result with the accuracy of each draw, and how often each set of causes was found.

    Examples
    --------
    >>> redraws = whywins.redraw("ts-multi", "ts-single", on="small", runs=3, size=30, draws=2)
    >>> list(redraws.cause_sets)
    ['direct causes', 'share of draws']
    """
    find_method(method)  # a wrong name is refused before the runs
    with inputs_for(spread(algorithms), on, run_options(options, exact=method == PAPER), Measuring()) as inputs:
        table = inputs.table
        if len(table.algorithms) != 2 or not 0 < size < len(table) or draws < 1:
            raise InputError(f"Name two algorithms, one or more draws, and a size below {len(table)}.")
        a, b = table.algorithms
        rng = np.random.default_rng(options["seed"])
        samples = [random_rows(len(table), size, rng) for _ in range(draws)]
        return redraw_models(
            gather(table, a, b), a, b, method, samples, replace(inputs.provenance, size=size, method=method)
        )
