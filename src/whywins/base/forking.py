"""Work in Python on several cores. It holds the GIL, so threads would gain little."""

import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from threadpoolctl import threadpool_limits

from whywins.base.parallel import in_parallel, thread_count

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_MOST_WORKERS = 8  # there are only about ten folds, and each fork takes time
_inherited: list[Callable[[int], object]] = []


def spread(function: Callable[[Item], Answer], items: Sequence[Item], jobs: int | None, title: str) -> list[Answer]:
    """Each item's answer, in order. Forked workers share this process's memory and compiled kernels."""
    workers = min(thread_count(jobs), len(items), _MOST_WORKERS)
    if workers <= 1:
        return [function(item) for item in items]

    def work(place: int) -> Answer:
        return function(items[place])

    with threadpool_limits(1):  # the workers already use every core
        if not _can_fork():
            return in_parallel(function, items, jobs, title)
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
