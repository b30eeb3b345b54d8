"""A user's function or class, called in worker processes."""

import hashlib
import pickle
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whywins.base.errors import InputError
from whywins.problem.algorithm import RunFailed
from whywins.user_code.processes import Worker, keep_idle, take_idle
from whywins.user_code.sources import Sources, are_in_place

_LOAD_SECONDS = 300
Target = str | bytes  # `module:name`, or a pickle of code that has no importable name


@dataclass(frozen=True, eq=False)
class UserCode:
    name: str
    target: Target
    search_path: tuple[str, ...]
    description: dict[str, Any]
    version: str

    @classmethod
    def load(cls, code: Any, name: str) -> "UserCode":
        """`code` is `module:name`, `file.py:name`, or the object itself."""
        target, search_path = _located(code, name)
        if (known := _loaded.get((target, search_path))) and are_in_place(known.description["sources"]):
            return known
        worker, description = _started(name, target, search_path, {})
        content = hashlib.sha256(target if isinstance(target, bytes) else target.encode())
        for path, (_, source) in sorted(description["sources"].items()):
            content.update(path.encode() + source)
        version = str(description.get("fingerprint") or content.hexdigest()[:16])
        keep_idle(version, worker)
        _loaded[target, search_path] = cls(name, target, search_path, description, version)
        return _loaded[target, search_path]

    def call(self, job: str, arguments: tuple[Any, ...], seconds: float) -> Any:
        worker = (
            take_idle(self.version)
            or _started(self.name, self.target, self.search_path, self.description["sources"])[0]
        )
        try:
            return worker.ask(job, arguments, seconds)
        except KeyboardInterrupt:
            worker.stop()
            raise
        finally:
            keep_idle(self.version, worker)


_loaded: dict[tuple[Target, tuple[str, ...]], UserCode] = {}


def _located(code: Any, name: str) -> tuple[Target, tuple[str, ...]]:
    search_path = (str(Path.cwd()), *(str(Path(entry).absolute()) for entry in sys.path))
    if not isinstance(code, str):
        import cloudpickle

        try:
            return cloudpickle.dumps(code), search_path
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"{name} cannot be sent to a worker ({error}). Name it as module:name.") from None
    file, _, attribute = code.rpartition(":")
    if file.endswith(".py"):
        return f"{Path(file).stem}:{attribute}", (str(Path(file).absolute().parent), *search_path)
    return code, search_path


def _started(
    name: str, target: Target, search_path: tuple[str, ...], sources: Sources
) -> tuple[Worker, dict[str, Any]]:
    worker = Worker()
    try:
        return worker, worker.ask("load", (target, search_path, sources), _LOAD_SECONDS)
    except RunFailed as failure:
        worker.stop()
        raise InputError(
            f"{name} cannot be loaded: {failure}. Check the name, and that it imports from here."
        ) from None


def name_of(code: Any) -> str:
    """`module:name` where that finds the object again, and otherwise its bare name."""
    name = getattr(code, "__qualname__", None) or getattr(code, "name", None) or type(code).__name__
    module = sys.modules.get(getattr(code, "__module__", ""))
    importable = module is not None and module.__name__ != "__main__" and getattr(module, name, None) is code
    return f"{code.__module__}:{name}" if importable else name.rpartition("<locals>.")[2]
