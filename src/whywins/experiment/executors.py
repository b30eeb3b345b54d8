"""Running tasks on this machine's threads or on a Dask cluster. Both hand back records as they finish."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from itertools import islice
from typing import Any

import whywins
from whywins.base.errors import InputError
from whywins.base.parallel import working
from whywins.experiment.tasks import Task
from whywins.store.runs import Record

Done = list[tuple[int, Record]]  # each with the position of its task
Sink = Callable[[Done], None]
_BATCH_SECONDS, _POLL_SECONDS = 0.5, 0.01


def on_threads(tasks: Sequence[Task], jobs: int | None, sink: Sink) -> None:
    finished: deque[tuple[int, Record]] = deque()
    stopped = False

    def work(place: int) -> None:
        for record in tasks[place].records():
            finished.append((place, record))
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


def on_cluster(tasks: Sequence[Task], scheduler: Any, sink: Sink) -> None:
    """`scheduler` is an address or a client. Dask runs a lost worker's batches again."""
    try:
        import distributed
    except ImportError:
        raise InputError("A cluster needs Dask. Install whywins with its `cluster` extra.") from None
    with ExitStack() as stack:
        client = scheduler
        if isinstance(scheduler, str):
            try:
                client = stack.enter_context(distributed.Client(scheduler, timeout=10, set_as_default=False))
            except (OSError, ValueError, RuntimeError):
                raise InputError(
                    f"No Dask scheduler answers at {scheduler}. Start one, or check the address."
                ) from None
        waiting, running, size = iter(enumerate(tasks)), set[Any](), 1
        stack.callback(lambda: client.cancel(list(running)))
        while True:
            room = 3 * max(sum(client.nthreads().values()), 1) - len(running)
            batches = filter(None, (list(islice(waiting, size)) for _ in range(room)))
            running |= {client.submit(_Batch(batch), pure=False, retries=2) for batch in batches}
            if not running:
                return
            if not (ended := {future for future in running if future.done()}):
                time.sleep(_POLL_SECONDS)
                continue
            running -= ended
            try:
                answers = client.gather(list(ended))
            except (CancelledError, distributed.KilledWorker, ImportError) as error:
                raise InputError(
                    f"The cluster failed ({error!r}). Finished runs are saved. Check that the scheduler is up and "
                    "that every worker has this version of whywins, then run the command again."
                ) from None
            sink([pair for done, _ in answers for pair in done])
            size = max(1, min(2 * size, int(_BATCH_SECONDS / max(seconds for _, seconds in answers))))


class _Batch:
    """A callable, so that Dask does not search the tasks for its own keys."""

    def __init__(self, tasks: list[tuple[int, Task]]) -> None:
        self.tasks, self.version = tasks, whywins.__version__

    def __call__(self) -> tuple[Done, float]:
        if self.version != whywins.__version__:
            raise InputError(f"A worker has whywins {whywins.__version__}. Install {self.version} there too.")
        started = time.perf_counter()
        done = [(place, record) for place, task in self.tasks for record in task.records()]
        return done, (time.perf_counter() - started) / len(self.tasks)
