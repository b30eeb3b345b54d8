"""Training and judging selectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whywins.api.access import instances_of, opened
from whywins.api.catalogue import spread
from whywins.api.registry import find_indicators
from whywins.api.setting import setting_for
from whywins.base.errors import InputError, unknown
from whywins.binpacking.indicators import CHEAP
from whywins.binpacking.selection.per_bin import PER_BIN
from whywins.binpacking.solvers.constructive import BIN_RULES, PAPER_POOL
from whywins.experiment.features import Features
from whywins.results.folds import SPLITS, make_folds
from whywins.selection.evaluation import evaluate_selectors
from whywins.selection.selection import Selection
from whywins.selection.selectors import SELECTORS, Selector, find_selector


def select(
    *algorithms: Any,
    on: Any,
    selector: str | Selector | Sequence[str | Selector] = "default",
    split: str = "folds",
    test_on: Any = None,
    indicators: Sequence[Any] = (),
    **running: Any,
) -> Selection:
    """Judge one selector, several, or `"all"` on the same folds. `test_on` names other instances to judge them on.

    With no algorithms, it takes all those of imported results, or else the paper's four heuristics.
    """
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    seed, test_rows, named = running.get("seed", 0), None, {}
    specs: list[Any] = list(selector) if isinstance(selector, list | tuple) else [selector]
    selectors = {
        spec if isinstance(spec, str) else repr(spec): find_selector(spec, seed) for spec in specs if spec != "all"
    }
    if test_on is not None:
        named, split = (
            {"collection": str(on), "tested_on": str(test_on)} if isinstance(on, str) else {},
            "another collection",
        )
        on, test_rows = _joined(on, test_on, running.get("store"))
    features = Features(CHEAP, [find_indicators(spec) for spec in indicators])
    with setting_for(spread(algorithms), on, features, PAPER_POOL, **running) as setting:
        if "all" in specs:
            selectors |= {
                name: find_selector(name, seed)
                for name, kind in SELECTORS.items()
                if (setting.instances is not None or not kind.reads_items)
                and (name != PER_BIN or set(setting.table.algorithms) <= set(BIN_RULES))
            }
        table = setting.table
        folds = (
            [(np.arange(test_rows[0]), test_rows)]
            if test_rows is not None
            else list(make_folds(table.instances, split, seed))
        )
        provenance = setting.provenance | named | {"split": split, "folds": len(folds)}
        return evaluate_selectors(table, selectors, folds, setting.instances, running.get("jobs"), provenance)


def _joined(on: Any, test_on: Any, store: Any) -> tuple[list[Any], np.ndarray]:
    with opened(store, create=not isinstance(on, str)) as source:
        training, test = instances_of(source, on), instances_of(source, test_on)
    seen = {instance.key for instance in training}
    if not (unseen := [instance for instance in test if instance.key not in seen]):
        raise InputError("Every instance of --test-on is a training instance too. Name other instances.")
    return training + unseen, np.arange(len(unseen)) + len(training)
