"""The best packing that can be found quickly, with a proof of optimality where one is near."""

from typing import Any

from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.instance import Instance
from whywins.binpacking.lp_bound import lp_bound
from whywins.binpacking.solvers import constructive, local_search
from whywins.binpacking.solvers.packer import Attempt, Packer

_SEARCH = local_search.ThresholdAccepting(
    "best", start="cascade", record=False, temperature=0.05, budget=30_000_000, fit=False
)
_PROOF_EFFORT = 150_000_000  # cells of the pricing table, in all: a fraction of a second


class Best(Packer):
    name = "best"

    @property
    def identity(self) -> dict[str, Any]:
        return {"method": self.name, "version": [1, local_search.VERSION, constructive.VERSION]}

    def attempt(self, instance: Instance, seed: int, trace: bool) -> Attempt:
        attempt = _SEARCH.attempt(instance, seed, False)
        bound = lower_bound(instance)
        if attempt.assignment.max() >= bound and len(instance) <= 5000:
            bound = max(bound, lp_bound(instance, attempt.assignment, _PROOF_EFFORT))
        attempt.proven_bound = bound
        return attempt
