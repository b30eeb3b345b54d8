"""What a run records as it goes: its trajectory, its counts, and their state at each checkpoint."""

from typing import NamedTuple

import numpy as np

from whywins.base.kernel import inlined, kernel
from whywins.binpacking.solvers.search import MOST_NOTES, first_checkpoint
from whywins.problem.run import CHECKPOINT_FACTOR, EFFORT_COLUMNS, EVALUATIONS
from whywins.problem.trajectory import BUFFER, NAMES, new_summary, observe, write_indicators

COUNT_MEANINGS = {
    "rounds": "the number of rounds of tabu search and descent",
    "splits": "the number of times that the loose items were light enough to try in the spare bins",
}
BEHAVIOUR = (*NAMES, *COUNT_MEANINGS)
ROUNDS, SPLITS, HELD, NOTES, CHECKPOINT = range(5)  # the places in a logbook's tally
_COUNT_COLUMN = EFFORT_COLUMNS + len(NAMES)


class Logbook(NamedTuple):
    budget: int
    tally: np.ndarray
    points: np.ndarray  # not yet in the summary
    summary: np.ndarray
    trace: np.ndarray
    notes: np.ndarray  # a row for each checkpoint, and then one for the end


def new_logbook(budget: int, spent: int, record: bool, trace_length: int = 0) -> Logbook:
    tally = np.zeros(CHECKPOINT + 1, np.int64)
    tally[CHECKPOINT] = first_checkpoint(spent, record)
    return Logbook(
        budget=budget,
        tally=tally,
        points=np.empty(BUFFER),
        summary=new_summary(),
        trace=np.empty(trace_length),
        notes=np.zeros((MOST_NOTES, EFFORT_COLUMNS + len(BEHAVIOUR))),
    )


@inlined
def can_afford(log: Logbook, spent: int) -> bool:
    """Asked before a step counts, so that a checkpoint holds just what a run with that budget would."""
    while log.tally[CHECKPOINT] < min(spent, log.budget):
        write_note(log)
        log.tally[NOTES] += 1
        log.tally[CHECKPOINT] *= CHECKPOINT_FACTOR
    return spent <= log.budget


@inlined
def add_point(log: Logbook, point: float) -> None:
    if log.tally[HELD] == BUFFER:
        observe(log.summary, log.points, log.tally[HELD], log.trace)
        log.tally[HELD] = 0
    log.points[log.tally[HELD]] = point
    log.tally[HELD] += 1


@kernel
def write_note(log: Logbook) -> None:
    """The behaviour so far, in the order of BEHAVIOUR."""
    observe(log.summary, log.points, log.tally[HELD], log.trace)
    log.tally[HELD] = 0
    row = log.notes[log.tally[NOTES]]
    row[EVALUATIONS] = log.tally[CHECKPOINT]
    write_indicators(log.summary, row[EFFORT_COLUMNS:])
    row[_COUNT_COLUMN] = log.tally[ROUNDS]
    row[_COUNT_COLUMN + 1] = log.tally[SPLITS]


@kernel
def begin_round(log: Logbook, spent: int) -> bool:
    is_affordable = can_afford(log, spent)
    log.tally[ROUNDS] += is_affordable
    return is_affordable
