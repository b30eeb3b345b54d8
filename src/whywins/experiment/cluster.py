"""Running tasks on a Dask cluster."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

import whywins
from whywins.base.errors import InputError, notice
from whywins.experiment.executors import Done, Sink
from whywins.experiment.tasks import Task
from whywins.problem.versioned import Uses

if TYPE_CHECKING:
    from distributed import Client, Future

Scheduler: TypeAlias = "str | Client"
_BATCH_SECONDS = 0.5  # long enough to hide Dask's own cost
_POLL_SECONDS = 0.01
_CONNECT_SECONDS = 10
_BATCHES_A_THREAD = 3  # so that a thread has work while its last answer travels


@dataclass(frozen=True)
class _Answer:
    done: Done
    uses: dict[int, Uses]  # by the position of a task
    seconds_a_task: float


class _Batch:
    """A callable, so that Dask does not search the tasks for its own keys."""

    def __init__(self, tasks: list[tuple[int, Task]]) -> None:
        self.tasks = tasks
        self.version = whywins.__version__

    def __call__(self) -> _Answer:
        if self.version != whywins.__version__:
            raise InputError(f"A worker has whywins {whywins.__version__}. Install {self.version} there too.")
        started = time.perf_counter()
        done = [(place, run) for place, task in self.tasks for run in task.runs()]
        one_of_each = {id(task.algorithm): (place, task) for place, task in self.tasks}
        uses = {place: task.algorithm.uses for place, task in one_of_each.values()}
        return _Answer(done, uses, (time.perf_counter() - started) / len(self.tasks))


def on_cluster(tasks: Sequence[Task], scheduler: Scheduler, sink: Sink) -> None:
    """Dask runs a lost worker's batches again."""
    if not tasks:
        return
    waiting = iter(enumerate(tasks))
    running: set[Future] = set()
    size = 1
    has_workers = True
    with _connected(scheduler, running) as client:
        while True:
            with _cluster_faults():
                threads = sum(client.nthreads().values())
                for _ in range(_BATCHES_A_THREAD * max(threads, 1) - len(running)):
                    if batch := list(islice(waiting, size)):
                        running.add(client.submit(_Batch(batch), pure=False, retries=2))
                ended = [future for future in running if future.done()]
                answers: list[_Answer] = [future.result() for future in ended]
            if not running:
                return
            if has_workers and not threads:
                notice("The scheduler has no workers. Waiting for one: start it with `dask worker`, or press Ctrl-C.")
            has_workers = threads > 0
            if not answers:
                time.sleep(_POLL_SECONDS)
                continue
            running.difference_update(ended)
            for answer in answers:
                for place, uses in answer.uses.items():
                    tasks[place].algorithm.adopt(uses)
            sink([pair for answer in answers for pair in answer.done])
            slowest = max(answer.seconds_a_task for answer in answers)
            size = max(1, min(2 * size, int(_BATCH_SECONDS / slowest)))


@contextmanager
def held_open(scheduler: "Scheduler | None") -> Iterator["Client | None"]:
    """One connection for many small batches."""
    with nullcontext() if scheduler is None else _connected(scheduler, set()) as client:
        yield client


@contextmanager
def _connected(scheduler: Scheduler, running: "set[Future]") -> Iterator["Client"]:
    try:
        import distributed
    except ImportError:
        raise InputError("A cluster needs Dask. Install whywins with its `cluster` extra.") from None
    with ExitStack() as stack:
        if isinstance(scheduler, str):
            _silence_dask(stack)
            try:
                client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError, RuntimeError):
                raise InputError(
                    f"No Dask scheduler answers at {scheduler}. Start one, or check the address."
                ) from None
        else:
            client = scheduler
        try:
            yield client
        finally:
            with suppress(Exception):  # the scheduler may be gone
                if isinstance(scheduler, str):
                    client.close(timeout=2)
                elif running:
                    client.cancel(list(running))


def _silence_dask(stack: ExitStack) -> None:
    """Until the stack closes. A lost connection would fill the screen with tracebacks."""
    logs: list[logging.Handler | logging.Logger] = [logging.getLogger("tornado"), logging.getLogger("asyncio")]
    logs += logging.getLogger("distributed").handlers
    for log in logs:
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL + 1)


@contextmanager
def _cluster_faults() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Dask reports a lost scheduler in many ways
        raise InputError(
            f"The cluster failed ({type(error).__name__}). Finished runs are saved. Check that the scheduler is up "
            "and that every worker has this version of whywins, then run the command again."
        ) from None
