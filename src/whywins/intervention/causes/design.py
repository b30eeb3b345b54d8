"""The instances of an experiment, and the gaps on them. It is a randomised block design, extended look by look."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from whywins.base.parallel import in_parallel
from whywins.experiment.lab import Lab
from whywins.experiment.tables import task_table
from whywins.intervention.causes.factors import (
    Factor,
    are_independent,
    edits_of,
    knobs_of,
    places_of,
    settings_at,
    spread_places,
)
from whywins.intervention.claims import EDIT, KNOB
from whywins.problem.algorithm import Algorithm
from whywins.problem.generation import is_fair_sample
from whywins.problem.instance import ProblemInstance
from whywins.problem.spaces import middle_settings
from whywins.results.dominance import PairedRuns
from whywins.results.gaps import Gaps

BLOCK_SIZE = 4
LEAST_BLOCKS = 12
MOST_INSTANCES = 1200  # in one look; a Gaussian process gains little from more, and slows sharply
_LEAST_OWN_INSTANCES = 30


@dataclass(frozen=True, eq=False)
class Look:
    """One batch of instances. Those of a block share their original, their random numbers and their runs' seeds."""

    instances: Sequence[ProblemInstance]
    places: np.ndarray  # a row for each instance, and a column for each factor
    varied: frozenset[int]  # the factors that were drawn for each instance; the others were drawn for its block
    block_size: int  # 1 for the collection's own instances
    runs: int  # of each algorithm on each instance

    @property
    def is_fresh(self) -> bool:
        """Whether its instances were made for the experiment."""
        return self.block_size > 1


@dataclass(frozen=True, eq=False)
class Observations:
    """The looks end to end, with a row for each instance."""

    factors: Sequence[Factor]
    looks: Sequence[Look]
    gaps: Gaps
    places: np.ndarray
    look: np.ndarray
    block: np.ndarray
    is_typical: np.ndarray  # false for unedited instances among edited ones, whose gaps shares are not about

    @classmethod
    def of(cls, factors: Sequence[Factor], looks: Sequence[Look], gaps: Gaps) -> "Observations":
        sizes = [len(look.instances) for look in looks]
        is_first = np.concatenate([np.arange(len(look.instances)) % look.block_size == 0 for look in looks])
        is_fresh = np.repeat([look.is_fresh for look in looks], sizes)
        has_edits = any(factor.kind == EDIT for factor in factors) and is_fresh.any()
        return cls(
            factors=factors,
            looks=looks,
            gaps=gaps,
            places=np.vstack([look.places for look in looks]),
            look=np.repeat(np.arange(len(looks)), sizes),
            block=np.cumsum(is_first),
            is_typical=is_fresh | (not has_edits),
        )

    @property
    def typical_instances(self) -> list[ProblemInstance]:
        return list(compress((instance for look in self.looks for instance in look.instances), self.is_typical))

    def varying(self, factors: Collection[int]) -> np.ndarray:
        """The rows that can show an effect of these factors."""
        return np.array([not look.varied.isdisjoint(factors) for look in self.looks])[self.look]


class Design:
    """What can be set on a collection, and the instances that setting it gives."""

    def __init__(
        self, lab: Lab, pair: Sequence[Algorithm], instances: Sequence[ProblemInstance], seed: int, knobs: bool = True
    ) -> None:
        self.lab = lab
        self.pair = pair
        self.seed = seed
        self.rng = np.random.default_rng([lab.seed, seed])
        drawn = [instance for instance in instances if not instance.searched]  # a search picks knobs by their outcome
        generated = [instance for instance in drawn if instance.knobs] if lab.domain.can_generate else []
        self.knobs = knobs_of(lab.domain, generated) if knobs else []
        self.factors = [*self.knobs, *edits_of(lab.domain)]
        originals = generated if self.knobs else instances
        self.originals = [originals[row] for row in self.rng.permutation(len(originals)).tolist()]
        self._blocks = 0

    @cached_property
    def own_look(self) -> Look | None:
        """The collection itself, if its knobs were drawn at random: then its runs are an experiment already."""
        instances = self.originals[:MOST_INSTANCES]
        if not self.knobs or len(instances) < _LEAST_OWN_INSTANCES or not is_fair_sample(self.originals):
            return None
        places = places_of(self.factors, instances, self.rng)
        if not are_independent(self.knobs, places[:, : len(self.knobs)]):
            return None
        return Look(instances, places, frozenset(range(len(self.knobs))), block_size=1, runs=self.lab.runs)

    def block_cost(self, runs: int) -> int:
        return BLOCK_SIZE * sum(1 if algorithm.deterministic else runs for algorithm in self.pair)

    def fresh_look(self, varied: Collection[int], blocks: int, runs: int) -> Look:
        """New blocks, in each of which the `varied` factors cover their ranges while the others are held."""
        numbers = range(self._blocks, self._blocks + blocks)
        self._blocks += blocks
        originals = [self.originals[number % len(self.originals)] for number in numbers]
        regenerates = any(self.factors[column].kind == KNOB for column in varied)
        if regenerates:
            held = spread_places(self.factors, blocks, self.rng)
        else:
            held = places_of(self.factors, originals, self.rng)
        places = np.repeat(held, BLOCK_SIZE, axis=0)
        for column in sorted(varied):
            places[:, column] = self.factors[column].spread(blocks, BLOCK_SIZE, self.rng).ravel()

        def make(row: int) -> ProblemInstance:
            block = row // BLOCK_SIZE
            return self._instance(originals[block], places[row], numbers[block], regenerates)

        instances = in_parallel(make, range(len(places)), self.lab.jobs, "Making instances")
        return Look(instances, places, frozenset(varied), BLOCK_SIZE, runs)

    def paired(self, looks: Sequence[Look]) -> PairedRuns:
        """The runs of all the looks in one table, so that a failure has the same penalty in each."""
        labs = [replace(self.lab, runs=look.runs) for look in looks]
        columns = {
            algorithm.name: [
                lab.task(algorithm, instance)
                for lab, look in zip(labs, looks, strict=True)
                for instance in look.instances
            ]
            for algorithm in self.pair
        }
        return PairedRuns.of_pair(task_table(self.lab, columns))

    def _instance(
        self, original: ProblemInstance, places: np.ndarray, block: int, regenerates: bool
    ) -> ProblemInstance:
        domain = self.lab.domain
        seed = [self.lab.seed, self.seed, block]
        instance = original
        if regenerates:
            constant = middle_settings(domain.knobs) | dict(original.knobs)
            instance = domain.generate([*seed, 1], settings_at(self.factors, places, domain.knobs, constant))
            instance.name = "a generated instance"
        if domain.edits:
            constant = middle_settings(domain.edits)
            instance = domain.edit(instance, [*seed, 2], settings_at(self.factors, places, domain.edits, constant))
        instance.name = f"experiment {block}"
        instance.group = instance.seed_key = f"experiment {self.seed} {block}"
        return instance
