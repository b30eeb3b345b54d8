"""The built-in algorithms by name."""

from whywins.binpacking.solvers.best import Best
from whywins.binpacking.solvers.cns.algorithm import ConsistentSearch
from whywins.binpacking.solvers.constructive import CONSTRUCTIONS, PAPER_POOL, WIDE_POOL, Constructive
from whywins.binpacking.solvers.local_search import SEARCHES
from whywins.problem.algorithm import Algorithm

BUILT_IN: dict[str, Algorithm] = {
    **{name: Constructive(name) for name in CONSTRUCTIONS},
    **SEARCHES,
    "cns": ConsistentSearch(),
    "best": Best(),
}
POOLS = {"paper-pool": PAPER_POOL, "wide-pool": WIDE_POOL}
