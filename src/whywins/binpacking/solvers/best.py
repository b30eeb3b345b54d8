"""The best packing that can be found within a budget, with a proof of optimality where one is near."""

import math
from dataclasses import dataclass, replace

from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.instance import Instance
from whywins.binpacking.lp_bound import lp_bound
from whywins.binpacking.solvers import constructive, local_search
from whywins.binpacking.solvers.cns import algorithm as cns
from whywins.binpacking.solvers.packer import Attempt, ParameterisedPacker
from whywins.problem.versioned import Identity

VERSION = 2  # raise it whenever a seed would give another run
# Short and cool, so that it mends the packing of `cascade` rather than melts it.
_OPENING = local_search.ThresholdAccepting(
    "best", start="cascade", record=False, temperature=0.05, budget=30_000_000, fit=False
)
_PROOF_EFFORT = 150_000_000  # cells of the pricing table, in all: a fraction of a second
_EVALUATIONS_A_CELL = 2  # of a budget beyond the default, which adds about a tenth to its time
_MOST_ITEMS_TO_PROVE = 5000  # beyond this the LP seldom gets anywhere on its effort
_MOST_ITEMS_TO_SEARCH = 100_000  # beyond this `cns` is slow, as each of its steps looks at every bin


@dataclass(frozen=True, repr=False)
class Best(ParameterisedPacker):
    """Each stage runs only if those before it leave a gap to the lower bound."""

    name: str = "best"
    budget: int = cns.BUDGET

    @property
    def identity(self) -> Identity:
        version = [VERSION, local_search.VERSION, constructive.VERSION, cns.VERSION]
        return {"method": "best", "version": version, "parameters": self.parameters}

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        opening = _OPENING if self.budget >= _OPENING.budget else replace(_OPENING, budget=self.budget)
        attempt = opening.attempt(instance, seed, trace=False)
        bound = lower_bound(instance)
        if attempt.bins > bound and len(instance) <= _MOST_ITEMS_TO_PROVE:
            effort = _PROOF_EFFORT + max(self.budget - cns.BUDGET, 0) // _EVALUATIONS_A_CELL
            bound = max(bound, lp_bound(instance, attempt.assignment, effort))
        can_search = attempt.evaluations < self.budget and len(instance) <= _MOST_ITEMS_TO_SEARCH
        if can_search and attempt.bins > bound:
            persistence = cns.ConsistentSearch.persistence * math.ceil(self.budget / cns.BUDGET)
            search = cns.ConsistentSearch(budget=self.budget, persistence=persistence)
            attempt = search.continued(instance, attempt, bound, seed)
        attempt.proven_bound = bound
        return attempt
