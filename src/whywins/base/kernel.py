"""Decorators for compiled inner loops."""

import hashlib
import re
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from whywins.base.files import cache_folder
from whywins.base.parallel import pace_clock

_SOURCE_ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^from (whywins[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def source_digest(module: str, root: Path = _SOURCE_ROOT) -> str:
    """A hash of a module and of all that it imports from this package.

    Numba's own cache watches one file only, so it would keep a kernel whose helper has changed.
    """
    file = root.joinpath(*module.split(".")).with_suffix(".py")
    if not file.is_file():
        return ""
    source = file.read_text(encoding="utf-8")
    imported = []
    for origin, names in _OWN_IMPORT.findall(source):
        is_package = root.joinpath(*origin.split(".")).is_dir()
        imported += [f"{origin}.{name}" for name in re.findall(r"\w+", names)] if is_package else [origin]
    digests = "".join(source_digest(name, root) for name in imported)
    return hashlib.sha256((source + digests).encode()).hexdigest()[:16]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk.

    Numba has no option for one function's cache folder, so its setting is changed for a moment. A test checks that.
    """
    checked = "-checked" if numba.config.BOUNDSCHECK else ""
    folder = cache_folder("kernels", source_digest(function.__module__) + checked)
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)  # read once, on the next line
    try:
        return numba.njit(cache=folder is not None, nogil=True, error_model="numpy")(function)
    finally:
        numba.config.CACHE_DIR = users_folder


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper of kernels. It may not allocate, which spares it reference counting.

    `_nrt` is a private option, so numba's version is bounded, and a test checks what it does.
    """
    return numba.njit(forceinline=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)


class _Compiling(threading.local):
    depth = 0
    seconds = 0.0


class _CompileClock(event.Listener):
    """Numba holds its compiler lock, perhaps several times over, while it compiles or loads a kernel."""

    def on_start(self, _: event.Event) -> None:
        if not _compiling.depth:
            _compiling.seconds -= time.thread_time()
            pace_clock.hold()
        _compiling.depth += 1

    def on_end(self, _: event.Event) -> None:
        _compiling.depth -= 1
        if not _compiling.depth:
            _compiling.seconds += time.thread_time()
            pace_clock.release()


_compiling = _Compiling()
event.register("numba:compiler_lock", _CompileClock())


def working_seconds() -> float:
    """This thread's CPU time less compilation, which would otherwise be charged to whichever run came first."""
    return time.thread_time() - _compiling.seconds
