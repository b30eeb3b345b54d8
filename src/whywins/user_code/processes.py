"""Worker processes: starting them, asking them under a time limit, and keeping idle ones for later."""

import atexit
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any

from whywins.base.parallel import thread_count
from whywins.problem.algorithm import RunFailed

_IDLE_FOR_EACH_CORE = 4


class Worker:
    def __init__(self) -> None:
        self.scratch = tempfile.mkdtemp(prefix="whywins-")
        command = [sys.executable, "-P", "-m", "whywins.user_code.worker", self.scratch]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self.overran = False
        _running.add(self)

    def ask(self, job: str, arguments: tuple[Any, ...], seconds: float) -> Any:
        assert self.process.stdin and self.process.stdout
        timer = threading.Timer(seconds, self._time_out)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump((job, arguments), self.process.stdin)
            self.process.stdin.flush()
            succeeded, answer = pickle.load(self.process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            if self not in _running and not self.overran:
                raise KeyboardInterrupt from None  # stopped by us, which is no failure of the solver
            self.stop()
            ending = f"crashed with exit code {self.process.returncode}"
            raise RunFailed(f"ran past its time limit of {seconds:g} s" if self.overran else ending) from None
        finally:
            timer.cancel()
        if not succeeded:
            raise RunFailed(answer)
        return answer

    def _time_out(self) -> None:
        self.overran = True
        self.stop()

    def stop(self) -> None:
        _running.discard(self)
        with suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL) if hasattr(os, "killpg") else self.process.kill()
        self.process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)


_running: set[Worker] = set()
_idle: list[tuple[str, Worker]] = []  # each with the version of the code that it has loaded
_lock = threading.Lock()


@atexit.register
def stop_workers() -> None:
    _idle.clear()
    for worker in list(_running):
        worker.stop()


def take_idle(version: str) -> Worker | None:
    with _lock:
        place = next((place for place, (loaded, _) in enumerate(_idle) if loaded == version), None)
        return None if place is None else _idle.pop(place)[1]


def keep_idle(version: str, worker: Worker) -> None:
    """The one that has waited longest goes, once too many wait."""
    with _lock:
        if worker in _running:
            _idle.append((version, worker))
        if len(_idle) > _IDLE_FOR_EACH_CORE * thread_count(None):
            _idle.pop(0)[1].stop()
