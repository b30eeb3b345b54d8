"""Work on several cores, with a progress bar: on threads where kernels release the GIL, and otherwise in forks."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Protocol, TypeVar

from whywins.base.errors import InputError, notice

Item = TypeVar("Item")
Answer = TypeVar("Answer")
TICK_SECONDS = 0.25
_FIRST_LINE_SECONDS = 5.0
_MOST_LINE_SECONDS = 300.0
_MOST_FORKS = 8  # there are only about ten folds, and each fork takes time
_inherited: list[Callable[[int], object]] = []


def thread_count(jobs: int | None) -> int:
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
    if jobs:
        return jobs
    if sys.platform == "linux":  # where a process may be confined to some of the cores
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def one_library_thread() -> Iterator[None]:
    """Our matrices are small and our workers fill the cores, so BLAS's own threads would only spin."""
    with _thread_pools(len(sys.modules)).limit(limits=1):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the libraries takes milliseconds, and only an import brings another."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def working(work: Callable[[Item], None], items: Sequence[Item], jobs: int | None) -> Iterator[Callable[[], bool]]:
    """Start the work, and yield a function that waits a moment and says whether it is still going on.

    The threads are daemons, unlike a standard executor's, so Ctrl-C need not wait for a long kernel.
    """
    waiting = iter(items)
    ended = queue.SimpleQueue[BaseException | None]()
    stop = threading.Event()
    alive = min(thread_count(jobs), len(items))

    def serve() -> None:
        try:
            for item in waiting:
                if stop.is_set():
                    break
                work(item)
            ended.put(None)
        except BaseException as error:
            ended.put(error)

    def busy() -> bool:
        nonlocal alive
        try:
            while alive:
                if error := ended.get(timeout=TICK_SECONDS):
                    raise error
                alive -= 1
        except queue.Empty:
            pass
        return alive > 0

    for _ in range(alive):
        threading.Thread(target=serve, daemon=True).start()
    try:
        yield busy
    finally:
        stop.set()


def in_parallel(
    function: Callable[[Item], Answer],
    items: Sequence[Item],
    jobs: int | None,
    title: str = "",
    *,
    holds_gil: bool = False,
) -> list[Answer]:
    """Each item's answer, in order. Progress is shown under the `title`, if there is one.

    Threads gain little on a function that `holds_gil`, so it runs in forks, and only its answers come back.
    """
    if len(items) == 1:
        return [function(items[0])]
    return (_in_forks if holds_gil else _on_threads)(function, items, jobs, title)


def _on_threads(
    function: Callable[[Item], Answer], items: Sequence[Item], jobs: int | None, title: str
) -> list[Answer]:
    answers: dict[int, Answer] = {}

    def work(place: int) -> None:
        answers[place] = function(items[place])

    with progress(title, len(items) if title else 0) as show, working(work, range(len(items)), jobs) as busy:
        while busy():
            show(len(answers))
    return [answers[place] for place in range(len(items))]


def _in_forks(function: Callable[[Item], Answer], items: Sequence[Item], jobs: int | None, title: str) -> list[Answer]:
    """Forks share this process's memory and compiled kernels."""
    workers = min(thread_count(jobs), len(items), _MOST_FORKS)
    if workers <= 1:
        return [function(item) for item in items]

    def work(place: int) -> Answer:
        return function(items[place])

    with one_library_thread():
        if not _can_fork():
            return _on_threads(function, items, jobs, title)
        with multiprocessing.get_context("fork").Pool(workers, _inherit, (work,)) as pool:
            return pool.map(_answer, range(len(items)), chunksize=1)  # type: ignore[arg-type]


def _can_fork() -> bool:
    """Another thread might hold a lock that the child would then wait on for ever."""
    return sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.current_process().daemon


def _inherit(work: Callable[[int], object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _inherited.append(work)


def _answer(place: int) -> object:
    return _inherited[-1](place)


class Stopwatch:
    """Wall time that stands still while any thread holds it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._holders = 0
        self._held_since = 0.0
        self._held_for = 0.0

    def __call__(self) -> float:
        with self._lock:
            now = self._held_since if self._holders else self._clock()
            return now - self._held_for

    def hold(self) -> None:
        with self._lock:
            if not self._holders:
                self._held_since = self._clock()
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._held_for += self._clock() - self._held_since


# It is held while a kernel compiles, which happens once and says nothing of the pace to come.
pace_clock = Stopwatch()


class Lines:
    """Progress for a log: a line now and then, ever more seldom."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._pause = _FIRST_LINE_SECONDS
        self._due = clock() + self._pause

    def show(self, line: str) -> None:
        if self._clock() >= self._due:
            notice(line)
            self._pause = min(2 * self._pause, _MOST_LINE_SECONDS)
            self._due = self._clock() + self._pause


class Show(Protocol):
    def __call__(self, done: int, forecast: str = "") -> object: ...


@contextmanager
def progress(title: str, total: int, lines: Lines | None = None) -> Iterator[Show]:
    """A bar on standard error or, where that is a file, lines. Several pieces of work may share their `lines`."""
    if not total or threading.current_thread() is not threading.main_thread():
        yield lambda done, forecast="": None
        return
    if not sys.stderr.isatty():
        log = lines or Lines()
        yield lambda done, forecast="": log.show(f"{title}: {done:,} of {total:,}{'; ' if forecast else ''}{forecast}")
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    time_left = "{task.fields[forecast]}" if lines else TimeRemainingColumn()
    columns = (title, BarColumn(), MofNCompleteColumn(), time_left)
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=total, forecast="")
        yield lambda done, forecast="": bar.update(task, completed=done, forecast=forecast, refresh=True)
