"""What the Threshold Accepting and Tabu Search kernels both take and return."""

from typing import NamedTuple

import numpy as np


class Search(NamedTuple):
    room: int
    bins: int  # of the start solution
    bound: int  # the search stops here, as it cannot do better
    budget: int  # evaluations
    neighbourhood: int
    seed: int
    table: np.ndarray  # see `move_table`
    record: bool
    summary: np.ndarray
    trace: np.ndarray


class Effort(NamedTuple):
    evaluations: int
    feasible: int
    stages: int  # temperatures, or their counterpart
