"""Running tasks on this machine's threads and handing their runs back as they finish."""

from collections import deque
from collections.abc import Callable, Sequence

from whywins.base.parallel import working
from whywins.experiment.tasks import Task
from whywins.problem.run import Run

Done = list[tuple[int, Run]]  # each with the position of its task
Sink = Callable[[Done], None]


def on_threads(tasks: Sequence[Task], jobs: int | None, sink: Sink) -> None:
    finished: deque[tuple[int, Run]] = deque()
    stopped = False

    def work(place: int) -> None:
        for run in tasks[place].runs():
            finished.append((place, run))
            if stopped:
                break

    def flush() -> None:
        done = list(finished.copy())
        sink(done)
        for _ in done:  # only now, so that an interrupted save is repeated
            finished.popleft()

    try:
        with working(work, range(len(tasks)), jobs) as busy:
            while busy():
                flush()
    finally:
        stopped = True
        flush()
