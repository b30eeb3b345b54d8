"""The process in which a user's code runs, so that a crash or a hang costs one run and no more."""

import importlib
import inspect
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from whywins.binpacking.check import InvalidPacking
from whywins.binpacking.instance import Instance
from whywins.problem.algorithm import Attempt
from whywins.user_code.answers import Reporter
from whywins.user_code.sources import Sources, restore, sources_of

_DECLARATIONS = ("parameters", "defaults", "deterministic", "time_limit", "fingerprint")


class Host:
    """Each method is a job that the parent process may ask for."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def load(self, target: str | bytes, search_path: tuple[str, ...], sources: Sources) -> dict[str, Any]:
        sys.path[:0] = search_path
        sys.dont_write_bytecode = True  # cached bytecode can miss an edit made within a second
        restore(sources, self.scratch)
        before, module = set(sys.modules), None
        if isinstance(target, bytes):
            self.code = pickle.loads(target)
        else:
            module_name, _, attribute = target.partition(":")
            module = importlib.import_module(module_name)
            self.code = reduce(getattr, attribute.split("."), module)
        if not callable(getattr(self.code, "solve", self.code)):
            raise TypeError("it is neither a function nor a class with a solve method")
        defaults = {
            name: parameter.default
            for name, parameter in list(inspect.signature(self._entry(self.code)).parameters.items())[2:]
            if type(parameter.default) in (bool, int, float, str)
        }
        if inspect.isclass(self.code):
            arguments = inspect.signature(self.code).parameters.values()
            defaults = {p.name: p.default for p in arguments if type(p.default) in (bool, int, float, str)}
        declared = {name: getattr(self.code, name) for name in _DECLARATIONS if hasattr(self.code, name)}
        loaded = [sys.modules[name] for name in set(sys.modules) - before]
        return {"defaults": defaults, **declared, "sources": sources or sources_of(module, loaded)}

    def solve(self, instance: Instance, seed: int, settings: dict[str, Any], trace: bool) -> Attempt:
        reporter, started = Reporter(trace), _cpu_seconds()
        solver = self._entry(self.code(**settings) if inspect.isclass(self.code) else self.code)
        arguments = {} if inspect.isclass(self.code) else settings
        if "report" in inspect.signature(solver).parameters:
            arguments = {**arguments, "report": reporter}
        answer = solver(instance, seed, **arguments)
        return reporter.attempt(answer, len(instance), _cpu_seconds() - started)

    def indicators(self, instance: Instance, name: str) -> dict[str, float]:
        answer = self.code(instance)
        return {
            str(key): float(value) for key, value in (answer if isinstance(answer, Mapping) else {name: answer}).items()
        }

    @staticmethod
    def _entry(code: Any) -> Any:
        return getattr(code, "solve", code)


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _fault(error: BaseException) -> str:
    if isinstance(error, InvalidPacking):
        return f"invalid packing: {error}"
    frames = [
        f
        for f in traceback.extract_tb(error.__traceback__)
        if not f.filename.startswith(("<", str(Path(__file__).parent)))
    ]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {str(error)[:500]}{place}"


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a solver prints must not reach our pipe, or the command's JSON
    threading.Thread(target=_die_with, args=(os.getppid(),), daemon=True).start()
    tempfile.tempdir = sys.argv[1]  # the parent removes it, however this process ends
    host = Host(Path(sys.argv[1]))
    while requests.peek(1):
        job, arguments = pickle.load(requests)
        try:
            reply = pickle.dumps((True, getattr(host, job)(*arguments)))
        except BaseException as error:
            reply = pickle.dumps((False, _fault(error)))
        sys.stdout.flush()
        replies.write(reply)
        replies.flush()


if __name__ == "__main__":
    main()
