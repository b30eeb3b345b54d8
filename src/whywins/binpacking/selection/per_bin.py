"""Choosing a heuristic anew after each bin, from the items that remain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from whywins.base.errors import InputError, listing
from whywins.binpacking.bounds import lower_bound, martello_toth
from whywins.binpacking.indicators import size_indicators
from whywins.binpacking.instance import Instance
from whywins.binpacking.pool import BINS, ITEMS, WEIGHT, WORK, Pool, new_pool
from whywins.binpacking.solvers.bin_rules import BIN_RULES, BinRule, fill_bins
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.binpacking.solvers.constructive import Construction
from whywins.binpacking.solvers.packer import Attempt, Packer, in_file_order
from whywins.problem.versioned import Identity
from whywins.selection.model import KIND, SelectorModel
from whywins.selection.policies import ForestPolicy

PER_BIN = "per-bin"
_MOST_CHOICES = 500  # a larger instance fills several bins between choices, which keeps the time linear
_STAGES = (0.3, 0.6, 0.85)  # how far a construction has got when it yields a training state
_LAST_BIN_WEIGHT = 0.25  # an emptier last bin is nearer to being saved, but counts for less than a whole bin


@dataclass(frozen=True)
class TrainingState:
    indicators: tuple[float, ...]  # of the items that remain
    results: list[float]  # of finishing by each rule


def bin_rules(names: Sequence[str]) -> list[BinRule]:
    others = [name for name in names if name not in BIN_RULES]
    if others:
        raise InputError(f"per-bin cannot use {listing(others)}. It chooses among {listing(BIN_RULES)}.")
    return [BIN_RULES[name] for name in names]


def _indicators_left(pool: Pool, room: int) -> tuple[float, ...]:
    sizes = np.repeat(pool.size[:-1], pool.left[:-1])
    return size_indicators(sizes, room, martello_toth(sizes, room))


def pack_by_bins(policy: ForestPolicy, rules: Sequence[BinRule], instance: Instance) -> Construction:
    pool = new_pool(instance.sizes)
    bound = lower_bound(instance)
    choices = 0
    while pool.tally[ITEMS]:
        chosen = 0  # any rule will do for weightless items
        if pool.tally[WEIGHT]:
            chosen = int(policy.forest.mean(np.array([_indicators_left(pool, instance.reduced_capacity)])).argmin())
        fill_bins(pool, instance.reduced_capacity, bound, rules[chosen], 1 + bound // _MOST_CHOICES)
        choices += 1
    return pool.bin_of, int(pool.tally[WORK]) + choices


def training_states(rules: Sequence[BinRule], instance: Instance) -> Iterator[TrainingState]:
    """States along the best rule's construction, each with the result of finishing by every rule."""
    bound = lower_bound(instance)
    pool = new_pool(instance.sizes)
    for stage in (*_STAGES, 1.0):
        if not pool.tally[WEIGHT]:
            return
        results = [_result_of_finishing(pool, instance, bound, rule) for rule in rules]
        yield TrainingState(_indicators_left(pool, instance.reduced_capacity), results)
        best_rule = rules[int(np.argmin(results))]
        bins_to_stage = int(stage * bound) - pool.tally[BINS]
        fill_bins(pool, instance.reduced_capacity, bound, best_rule, max(bins_to_stage, 1))


def _result_of_finishing(pool: Pool, instance: Instance, bound: int, rule: BinRule) -> float:
    finished = Pool(*(array.copy() for array in pool))
    fill_bins(finished, instance.reduced_capacity, bound, rule, len(instance))
    bins = finished.tally[BINS]
    last_load = instance.sizes[finished.bin_of == bins - 1].sum() / instance.reduced_capacity
    return bins + _LAST_BIN_WEIGHT * last_load


class PerBinPacker(Packer):
    deterministic = True

    def __init__(self, name: str, model: SelectorModel) -> None:
        assert isinstance(model.policy, ForestPolicy)
        self.name = name
        self.policy = model.policy
        self.members = model.algorithms
        self.rules = bin_rules(model.algorithms)
        self.training_keys = frozenset(model.provenance.instance_keys)
        self._version = model.version([])

    @property
    def identity(self) -> Identity:
        return {"method": KIND, "version": self._version, "members": [BUILT_IN[name].identity for name in self.members]}

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        bin_of, work = pack_by_bins(self.policy, self.rules, instance)
        return Attempt(in_file_order(instance, bin_of), work)
