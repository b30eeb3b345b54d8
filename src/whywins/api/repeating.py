"""The papers' experiments that repeat a whole fit many times."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whywins.api.catalogue import spread
from whywins.api.setting import setting_for
from whywins.base.errors import InputError
from whywins.binpacking.selection.lengths import LengthStudy, study_lengths
from whywins.binpacking.solvers.constructive import PAPER_POOL
from whywins.causal.evidence import gather
from whywins.causal.learning import find_method
from whywins.causal.redrawing import Redraws, redraw_models
from whywins.experiment.features import Features


def evolve(
    *algorithms: Any, on: Any, lengths: Sequence[int] = (3, 5, 10, 20, 50, 100, 200), repeats: int = 30, **running: Any
) -> LengthStudy:
    """Run the attribute-evolving EA `repeats` times at each chromosome length, on the alternate split."""
    if repeats < 1 or not lengths or min(lengths) < 1:
        raise InputError("Give lengths and repeats of 1 or more.")
    with setting_for(spread(algorithms), on, default=PAPER_POOL, **running) as setting:
        if setting.instances is None or len(setting.instances) < 20:
            raise InputError("Evolving attributes needs 20 or more bin packing instances.")
        return study_lengths(
            setting.table, setting.instances, lengths, repeats, running.get("jobs"), setting.provenance
        )


def redraw(
    *algorithms: Any, on: Any, size: int = 324, draws: int = 100, method: str = "paper", **running: Any
) -> Redraws:
    """Fit a pair's model on many random draws of instances, and test each on the instances left over."""
    find_method(method)  # a wrong name is refused before the runs
    with setting_for(spread(algorithms), on, Features(), **running) as setting:
        table = setting.table
        if len(table.algorithms) != 2 or not 0 < size < len(table) or draws < 1:
            raise InputError(f"Name two algorithms, one or more draws, and a size below {len(table)}.")
        rng, (a, b) = np.random.default_rng(setting.provenance["seed"]), table.algorithms
        samples = [np.sort(rng.permutation(len(table))[:size]) for _ in range(draws)]
        return redraw_models(
            gather(table, a, b), a, b, method, samples, setting.provenance | {"size": size, "method": method}
        )
