"""Notes in a journal what a Python process reads, writes and starts.

Workers run it, and so does every Python process below one, as `sitecustomize`. Since that may be another
interpreter, this file uses the standard library alone.
"""

from __future__ import annotations

import glob
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder, SourceFileLoader

JOURNAL_VARIABLE = "WHYWINS_JOURNAL"
READ = "read"
WROTE = "wrote"
PROBED = "probed"  # asked whether it exists
LISTED = "listed"
MATCHED = "matched"  # a pattern of file names
NAMED = "named"  # given to a program or to compiled code, which may read it or write it
LIBRARY = "library"
VARIABLE = "variable"
ENVIRONMENT = "environment"  # copied, searched, or read by a library, so that no variable's name is seen
SITE_FOLDERS = ("site-packages", "dist-packages")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_LOOK_UPS = ("get", "getenv", "getenvb", "__contains__", "pop", "setdefault")
_GLOBBING = ("_iglob", "glob", "rglob")  # their listings matter only as far as the pattern goes
_stat = os.stat


def signature(path: str) -> str:
    """It changes whenever the file does."""
    try:
        status = _stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def library_of(path: str) -> tuple[str, str] | None:
    """The top-level name and the folder of the installed library that a file belongs to."""
    parts = path.split(os.sep)
    for place in range(len(parts) - 2, -1, -1):
        if parts[place] in SITE_FOLDERS:
            return parts[place + 1], os.sep.join(parts[: place + 1])
    return None


def is_installed(path: str) -> bool:
    return path.startswith((_STANDARD_LIBRARY, "<frozen")) or library_of(path) is not None


class Tracer:
    """An entry is a kind, a subject, a detail, and whether the subject was given as a relative path."""

    def __init__(self, journal: str, own_folders: tuple[str, ...] = ()) -> None:
        self.journal = os.open(journal, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0))
        self.own_folders = own_folders
        self.ignored = (os.path.dirname(journal) + os.sep, "/proc/", "/sys/", "/dev/", *own_folders)
        self.seen: set[tuple[str, str, str]] = set()
        self.paused = False
        self.listed_names: dict[str, str] = {}  # each as the very object that listing the environment gave

    def install(self) -> None:
        sys.addaudithook(self._hear)
        self._watch_probes()
        self._watch_variables()
        _bypass_bytecode()

    @contextmanager
    def pause(self) -> Iterator[None]:
        self.paused = True
        try:
            yield
        finally:
            self.paused = False

    def note(self, kind: str, subject: str, detail: str = "", relative: bool = False) -> None:
        entry = kind, subject, "" if kind == NAMED else detail
        if entry not in self.seen:
            self.seen.add(entry)
            os.write(self.journal, os.fsencode("\0".join([kind, subject, detail, "1" if relative else "", ""])))

    def note_path(self, kind: str, given: object, folder: str | os.PathLike[str] | None = None) -> None:
        if not isinstance(given, (str, bytes, os.PathLike)):
            return
        name = os.fsdecode(given)
        path = os.path.abspath(os.path.join(os.fsdecode(folder or ""), name))
        if path.startswith(self.ignored) or "\0" in path:
            return
        if library := library_of(path):
            if kind == READ and not library[0].endswith(("-info", ".pth")):
                name = os.path.basename(path) if library[0] == "__pycache__" else library[0]
                self.note(LIBRARY, name.partition(".")[0], library[1])
        elif not is_installed(path) and "__pycache__" not in path:
            detail = {READ: signature(path), NAMED: str(time.time_ns())}.get(kind, "")
            self.note(kind, path, detail, not os.path.isabs(name))

    def _hear(self, event: str, arguments: tuple) -> None:
        if self.paused:
            return
        if event == "open":
            self.note_path(_kind_of_opening(arguments[2]), arguments[0])
        elif event == "import":
            self.note_path(READ, arguments[1])  # given for compiled modules only
        elif event == "os.rename":
            self.note_path(WROTE, arguments[1])
        elif event in ("os.listdir", "os.scandir") and self._asked_by_user():
            self.note_path(LISTED, arguments[0] or ".")
        elif event == "glob.glob/2" and self._asked_by_user(globbing=True):
            self.note_path(MATCHED, arguments[0], arguments[2])
        elif event in ("pathlib.Path.glob", "pathlib.Path.rglob") and self._asked_by_user(globbing=True):
            depth = "**" if event.endswith("rglob") else ""
            self.note_path(MATCHED, os.path.join(glob.escape(str(arguments[0])), depth, arguments[1]))
        elif event == "sqlite3.connect" and str(arguments[0]).startswith("file:"):
            from urllib.parse import unquote, urlsplit

            self.note_path(NAMED, unquote(urlsplit(str(arguments[0])).path))
        elif event in ("sqlite3.connect", "ctypes.dlopen"):
            self.note_path(NAMED, arguments[0])
        elif event == "subprocess.Popen":
            self._note_command(arguments[1], arguments[2])
        elif event == "os.system":
            self._note_command(arguments[0], None)

    def _note_command(self, command: str | list[str], folder: str | os.PathLike[str] | None) -> None:
        import shutil

        parts = [os.fsdecode(part) for part in (command if isinstance(command, (list, tuple)) else [command])]
        words = [word for part in parts for word in (part, *part.replace("=", " ").split())]
        outputs = re.findall(r"(?:^| )-o (\S+)", " ".join(parts))  # what a compiler builds counts once it is used
        with self.pause():
            for word in words:
                path = os.path.join(os.fsdecode(folder or ""), word)
                if word not in outputs and signature(path):
                    self.note_path(NAMED, word, folder)
            self.note_path(NAMED, shutil.which(words[0]))

    def _asked_by_user(self, globbing: bool = False) -> bool:
        """Whether the nearest caller outside the standard library is the user's code, and not an import."""
        frame = sys._getframe(2)
        while frame.f_back and is_installed(file := frame.f_code.co_filename):
            if "importlib" in file or library_of(file) or (frame.f_code.co_name in _GLOBBING and not globbing):
                return False
            frame = frame.f_back
        return self._is_users(frame.f_code.co_filename)

    def _is_users(self, file: str) -> bool:
        return not (is_installed(file) or file.startswith(self.own_folders) or file == __file__)

    def _watch_probes(self) -> None:
        """Python has no audit event for asking whether a file exists."""

        def stat(path: str, *arguments: object, **keywords: object) -> os.stat_result:
            if not self.paused and self._asked_by_user():
                self.note_path(PROBED, path)
            return _stat(path, *arguments, **keywords)  # type: ignore[arg-type]

        os.stat = stat  # type: ignore[assignment]

    def _watch_variables(self) -> None:
        """A copy asks for every name that it has listed, which is not the same as asking for one."""
        environment = type(os.environ)
        get_item = environment.__getitem__
        iterate = environment.__iter__

        def watched_iteration(variables: os._Environ) -> Iterator[str]:
            self._note_environment()
            return (self.listed_names.setdefault(name, name) for name in iterate(variables))

        def watched_item(variables: os._Environ, name: str) -> str:
            frame = sys._getframe(1)
            while frame.f_back and frame.f_code.co_name in _LOOK_UPS and is_installed(frame.f_code.co_filename):
                frame = frame.f_back
            if self._is_users(frame.f_code.co_filename) and self.listed_names.get(name) is not name:
                self.note(VARIABLE, os.fsdecode(name))
            else:
                self._note_environment()
            return get_item(variables, name)

        environment.__iter__ = watched_iteration  # type: ignore[method-assign]
        environment.__getitem__ = watched_item  # type: ignore[method-assign]

    def _note_environment(self) -> None:
        """If the user's code has led to it, other than by importing a library."""
        if self.paused or (ENVIRONMENT, "", "") in self.seen:
            return
        frame = sys._getframe(2)
        while frame.f_back and is_installed(file := frame.f_code.co_filename) and "importlib" not in file:
            frame = frame.f_back
        if self._is_users(frame.f_code.co_filename):
            self.note(ENVIRONMENT, "")


def _kind_of_opening(flags: int) -> str:
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL):
        return WROTE
    return NAMED if flags & os.O_RDWR else READ


def _bypass_bytecode() -> None:
    """Compile users' modules from source, since cached bytecode misses an edit made within the same second."""
    cached_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> object:
        path = loader.get_filename(name)
        if is_installed(path) or name.partition(".")[0] == "whywins":
            return cached_code(loader, name)
        return loader.source_to_code(loader.get_data(path), path)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment]


def _run_hidden_sitecustomize() -> None:
    elsewhere = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    if (spec := PathFinder.find_spec("sitecustomize", elsewhere)) and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    _run_hidden_sitecustomize()
    if os.path.exists(os.environ.get(JOURNAL_VARIABLE, "")):
        Tracer(os.environ[JOURNAL_VARIABLE]).install()
