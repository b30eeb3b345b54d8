"""A user's function or class, called in worker processes under a time limit."""

import atexit
import hashlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whywins.base.errors import InputError
from whywins.solvers.algorithm import RunFailed

_LOAD_SECONDS = 300


class _Worker:
    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", "whywins.solvers.own.worker"]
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


_running: set[_Worker] = set()
_idle: dict[str, list[_Worker]] = defaultdict(list)


@atexit.register
def stop_workers() -> None:
    _idle.clear()
    for worker in list(_running):
        worker.stop()


@dataclass(frozen=True, eq=False)
class UserCode:
    target: str | bytes  # `module:name`, or a pickle of code that has no importable name
    search_path: list[str]
    description: dict[str, Any]
    version: str

    @classmethod
    def load(cls, code: Any, name: str) -> "UserCode":
        """`code` is `module:name`, `file.py:name`, or the object itself."""
        search_path = [str(Path.cwd()), *(str(Path(entry).absolute()) for entry in sys.path)]
        if not isinstance(code, str):
            import cloudpickle

            try:
                target: str | bytes = cloudpickle.dumps(code)
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(f"{name} cannot be sent to a worker ({error}). Name it as module:name.") from None
        elif (file := Path(code.rpartition(":")[0])).suffix == ".py":
            target, search_path = (
                f"{file.stem}:{code.rpartition(':')[2]}",
                [str(file.absolute().parent), *search_path],
            )
        else:
            target = code
        worker = _Worker()
        try:
            description = worker.ask("load", (target, search_path, {}), _LOAD_SECONDS)
        except RunFailed as failure:
            worker.stop()
            raise InputError(
                f"{name} cannot be loaded: {failure}. Check the name, and that it imports from here."
            ) from None
        content = hashlib.sha256(target if isinstance(target, bytes) else target.encode())
        for path, (_, source) in sorted(description["sources"].items()):
            content.update(path.encode() + source)
        version = str(description.get("fingerprint") or content.hexdigest()[:16])
        _idle[version].append(worker)
        return cls(target, search_path, description, version)

    def call(self, job: str, arguments: tuple[Any, ...], seconds: float) -> Any:
        try:
            worker = _idle[self.version].pop()
        except IndexError:
            worker = _Worker()
            try:
                worker.ask("load", (self.target, self.search_path, self.description["sources"]), _LOAD_SECONDS)
            except RunFailed as failure:
                worker.stop()
                raise InputError(
                    f"Your code cannot be loaded in a worker: {failure}. Install what it needs there."
                ) from None
        try:
            return worker.ask(job, arguments, seconds)
        except KeyboardInterrupt:
            worker.stop()
            raise
        finally:
            if worker in _running:
                _idle[self.version].append(worker)


def name_of(code: Any) -> str:
    """`module:name` where that finds the object again, and otherwise its bare name."""
    name = getattr(code, "__qualname__", None) or getattr(code, "name", None) or type(code).__name__
    module = sys.modules.get(getattr(code, "__module__", ""))
    importable = module is not None and module.__name__ != "__main__" and getattr(module, name, None) is code
    return f"{code.__module__}:{name}" if importable else name.rpartition("<locals>.")[2]
