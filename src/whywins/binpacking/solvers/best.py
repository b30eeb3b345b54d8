"""The best packing that can be found within a budget, with a proof of optimality where one is near."""

import math
from dataclasses import dataclass, replace
from typing import Any

from whywins.base.errors import InputError
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.instance import Instance
from whywins.binpacking.lp_bound import lp_bound
from whywins.binpacking.solvers import constructive, local_search
from whywins.binpacking.solvers.cns import algorithm as cns
from whywins.binpacking.solvers.packer import Attempt, Packer
from whywins.problem.settings import converted, with_settings
from whywins.problem.spaces import Value
from whywins.problem.versioned import Identity

VERSION = 2  # raise it whenever a seed would give another run
_OPENING = local_search.ThresholdAccepting(
    "best", start="cascade", record=False, temperature=0.05, budget=30_000_000, fit=False
)
_PROOF_EFFORT = 150_000_000  # cells of the pricing table, in all: a fraction of a second
_EVALUATIONS_A_CELL = 2  # of a budget beyond the default, which adds about a tenth to its time
_MOST_ITEMS_TO_PROVE = 5000
_MOST_ITEMS_TO_SEARCH = 100_000  # beyond this `cns` is slow, as each of its steps looks at every bin


@dataclass(frozen=True, repr=False)
class Best(Packer):
    """Each stage runs only if those before it leave a gap to the lower bound."""

    name: str = "best"
    budget: int = cns.BUDGET

    def __post_init__(self) -> None:
        if not 1 <= self.budget <= cns.MOST_BUDGET:
            raise InputError(f"{self.name}: set budget between 1 and {cns.MOST_BUDGET:g}.")

    @property
    def identity(self) -> Identity:
        version = [VERSION, local_search.VERSION, constructive.VERSION, cns.VERSION]
        return {"method": "best", "version": version, "parameters": self.parameters}

    @property
    def parameters(self) -> dict[str, Value]:
        return {"budget": self.budget}

    def configured(self, **changes: Any) -> "Best":
        settings = converted(changes, self.parameters)
        return replace(self, name=with_settings(self.name, settings), **settings)

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        opening = _OPENING if self.budget >= _OPENING.budget else replace(_OPENING, budget=self.budget)
        attempt = opening.attempt(instance, seed, False)
        bound = lower_bound(instance)
        if attempt.assignment.max() >= bound and len(instance) <= _MOST_ITEMS_TO_PROVE:
            effort = _PROOF_EFFORT + max(self.budget - cns.BUDGET, 0) // _EVALUATIONS_A_CELL
            bound = max(bound, lp_bound(instance, attempt.assignment, effort))
        can_search = attempt.evaluations < self.budget and len(instance) <= _MOST_ITEMS_TO_SEARCH
        if can_search and attempt.assignment.max() >= bound:
            persistence = cns.ConsistentSearch.persistence * math.ceil(self.budget / cns.BUDGET)
            search = cns.ConsistentSearch(budget=self.budget, persistence=persistence)
            attempt = search.continued(instance, attempt, bound, seed)
        attempt.proven_bound = bound
        return attempt
