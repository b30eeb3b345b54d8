"""What the local search kernels take, return and record."""

from typing import NamedTuple

import numpy as np

from whywins.base.kernel import kernel
from whywins.binpacking.solvers.switches import Switches
from whywins.problem.run import CHECKPOINT_FACTOR, EFFORT_COLUMNS, EVALUATIONS, FIRST_CHECKPOINT
from whywins.problem.trajectory import NAMES, write_indicators

SEARCH_MEANINGS = {
    "gtn": "the number of temperatures, or of blocks of 100 tabu iterations",
    "feasible": "the share of attempted moves that were feasible",
}
BEHAVIOUR = (*NAMES, *SEARCH_MEANINGS)
NOTE_COLUMNS = EFFORT_COLUMNS + len(BEHAVIOUR)
MOST_NOTES = 32  # more checkpoints than any budget passes
NEVER = 2**62  # a count of evaluations that no run reaches
_STAGES = EFFORT_COLUMNS + len(NAMES)


class Search(NamedTuple):
    capacity: int
    bins: int  # of the start solution
    bound: int  # the search stops here, as it cannot do better
    spent: int  # evaluations, on the start solution
    budget: int  # evaluations, those included
    neighbourhood: int
    seed: int
    table: np.ndarray  # see `move_table`; at first, of every move that may be switched on
    switches: Switches
    record: bool
    summary: np.ndarray
    trace: np.ndarray
    steps: np.ndarray  # see `Attempt`
    notes: np.ndarray  # a row for each checkpoint, and then one for the end


class Effort(NamedTuple):
    evaluations: int
    bins_saved: int
    checkpoints: int


@kernel
def first_checkpoint(spent: int, record: bool) -> int:
    """The first one that the start solution has not already passed."""
    checkpoint = FIRST_CHECKPOINT
    while checkpoint <= spent:
        checkpoint *= CHECKPOINT_FACTOR
    return checkpoint if record else NEVER


@kernel
def write_note(
    row: np.ndarray, summary: np.ndarray, checkpoint: int, stages: int, feasible: int, attempts: int
) -> None:
    """The behaviour so far, in the order of BEHAVIOUR."""
    row[EVALUATIONS] = checkpoint
    write_indicators(summary, row[EFFORT_COLUMNS:])
    row[_STAGES] = stages
    row[_STAGES + 1] = feasible / max(attempts, 1)
