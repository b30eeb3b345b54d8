"""Code that has no importable name, as in a script or a notebook: its pickle for a worker, and its essence."""

import functools
import io
import pkgutil
import re
import sys
from types import CodeType
from typing import Any

import cloudpickle

# cloudpickle gives each class a random UUID, which would make a new version in every process.
_CLASS_MARK = re.compile(rb"\x8c\x20[0-9a-f]{12}4[0-9a-f]{3}[89ab][0-9a-f]{15}")
_SHARED_GENERATORS = ("random", "numpy.random")
_MEMOISED = type(functools.cache(len))
_PLACE_IN_FILE = ("co_filename", "co_firstlineno", "co_linetable", "co_lnotab")
_CODE_FIELDS = [
    name
    for name in dir(CodeType)
    if name.startswith("co_") and name not in _PLACE_IN_FILE and not callable(getattr(CodeType, name))
]


class _Sender(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, _MEMOISED) and thing.__module__ == "__main__":
            return _memoised, (thing.__wrapped__, thing.cache_parameters())
        if callable(thing) and isinstance(name := getattr(thing, "__name__", None), str):
            for module in _SHARED_GENERATORS:
                # By value, `from random import shuffle` would draw from a copy that `random.seed` does not reach.
                if getattr(sys.modules.get(module), name, None) is thing:
                    return pkgutil.resolve_name, (f"{module}:{name}",)
        return super().reducer_override(thing)


class _Describer(_Sender):
    def persistent_id(self, thing: Any) -> Any:
        if type(thing) in (set, frozenset):  # their order differs between processes
            return [type(thing).__name__, *sorted(thing, key=repr)]
        if isinstance(thing, CodeType):
            return [getattr(thing, name) for name in _CODE_FIELDS]
        if type(thing).__name__ == "CPUDispatcher":  # numba pickles it apart, with a random mark
            declared = [] if thing._can_compile else thing.nopython_signatures
            return [thing.py_func, thing.targetoptions, str(thing.locals), str(declared)]
        return None


def pickled(code: object) -> bytes:
    return _dumped(_Sender, code)


def essence(code: object) -> bytes:
    """The same in every process, wherever the code stands in its file."""
    return _CLASS_MARK.sub(b"", _dumped(_Describer, code))


def _dumped(kind: type[_Sender], code: object) -> bytes:
    buffer = io.BytesIO()
    kind(buffer).dump(code)
    return buffer.getvalue()


def _memoised(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
