"""What one piece of code has used, each thing with its hash, and whether those things are still the same."""

import os
import sys
import threading
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from whywins.base.errors import InputError
from whywins.user_code import fingerprints, tracer
from whywins.user_code.scripts import files_behind, is_code, patterns_in, variables_in

_FILE = "file"
_HOME, _HERE, _ANYWHERE = "home", "here", "at"  # a path starts from the code's folder, the current one, or neither
_FINGERPRINTS = {
    _FILE: fingerprints.file_fingerprint,
    tracer.PROBED: fingerprints.presence,
    tracer.LISTED: fingerprints.listing_fingerprint,
}
_lock = threading.RLock()


class Entry(NamedTuple):
    """A line of the tracer's journal."""

    kind: str
    subject: str
    detail: str
    relative: str


class Ledger:
    """Paths are kept relative, so that a project that is copied is checked against its own files."""

    def __init__(self, name: str, home: Path, here: Path) -> None:
        self.name = name
        self.home = home
        self.here = here
        self.uses: dict[str, str] = {}
        self.declared_outputs: list[str] = []
        self._outputs: set[Path] = set()
        self._entered: set[Entry] = set()
        self._folders: set[Path] = set()  # that a program was given
        self.starts_programs = False

    def matches(self, uses: Mapping[str, str]) -> bool:
        return all(self._fingerprint(key) == fingerprint for key, fingerprint in uses.items())

    def adopt(self, uses: Mapping[str, str]) -> None:
        with _lock:
            for key, fingerprint in uses.items():
                if self.uses.get(key, fingerprint) != fingerprint:
                    raise self._changed(key.split(" ", 2)[2])
            self.uses = self.uses | dict(uses)  # a new dict, since other threads may be reading the old one

    def add_library(self, name: str, folder: str = "") -> None:
        is_ours = not folder or folder in sys.path
        self._add(f"{tracer.LIBRARY} {name} {'' if is_ours else folder}")

    def declare(self, patterns: Iterable[str]) -> None:
        """Files, folders and patterns that start from the code's folder, or variables written as $NAME."""
        for pattern in patterns:
            if pattern.startswith("$"):
                self._add(f"{tracer.VARIABLE} {_ANYWHERE} {pattern[1:]}")
                continue
            whole = self.home / pattern
            if not (found := sorted(Path(whole.anchor).glob(str(whole.relative_to(whole.anchor))))):
                raise InputError(f"{self.name} says that it uses {pattern}, and there is no such file. Correct `uses`.")
            if "*" in whole.name:
                self._add(self._key(tracer.LISTED, whole.parent))
            for path in (path for top in found for path in (top, *top.rglob("*")) if "__pycache__" not in path.parts):
                self._add(self._key(tracer.LISTED if path.is_dir() else _FILE, path))

    def enter(self, entries: list[Entry], started_ns: int) -> list[Path]:
        """Take in a stretch of the journal, from work that began at `started_ns`. Returns the new files of code."""
        with _lock:
            fresh = [entry for entry in entries if entry not in self._entered]
            self._entered.update(fresh)
            self._outputs.update(Path(entry.subject) for entry in fresh if entry.kind == tracer.WROTE)
            self.starts_programs |= any(entry.kind == tracer.NAMED for entry in fresh)
            named = (Path(entry.subject) for entry in fresh if entry.kind == tracer.NAMED)
            self._folders.update(filter(Path.is_dir, named))
            files = [file for entry in fresh for file in self._enter(entry, started_ns)]
        return [file for file in files if file.is_file() and is_code(file)]

    def _enter(self, entry: Entry, started_ns: int) -> list[Path]:
        path = Path(entry.subject)
        if entry.kind == tracer.LIBRARY:
            self.add_library(entry.subject, entry.detail)
        elif entry.kind == tracer.VARIABLE:
            self._add(f"{tracer.VARIABLE} {_ANYWHERE} {entry.subject}")
        elif self._is_output(path):
            pass
        elif entry.kind in (tracer.PROBED, tracer.LISTED, tracer.MATCHED):
            if (key := self._key(entry.kind, path, bool(entry.relative))) not in self.uses:
                self._add(key)
        elif entry.kind == tracer.READ:
            key = self._key(_FILE, path, bool(entry.relative))
            if self.starts_programs and self._was_made_by_run(path, key, started_ns):
                return []
            if tracer.signature(entry.subject) != entry.detail:
                raise self._changed(entry.subject)
            self._add(key)
            return [path]
        elif path.is_file():
            return self._enter_named(path, bool(entry.relative), int(entry.detail))
        return []

    def _enter_named(self, program: Path, relative: bool, started_ns: int) -> list[Path]:
        files = []
        for file in files_behind(program, self.here, self._folders):
            key = self._key(_FILE, file, relative and file == program)
            try:
                status = file.stat()
                if self._is_output(file) or self._was_made_by_run(file, key, started_ns):
                    continue
            except FileNotFoundError:
                continue  # the scratch file of another run
            if key not in self.uses and min(status.st_mtime_ns, status.st_ctime_ns) > started_ns:
                raise self._changed(str(file))
            self._add(key)
            for variable in variables_in(file):
                self._add(f"{tracer.VARIABLE} {_ANYWHERE} {variable}")
            for pattern in patterns_in(file, self.here):
                if (matched := self._key(tracer.MATCHED, pattern)) not in self.uses:
                    self._add(matched)
            files.append(file)
        return files

    def _was_made_by_run(self, file: Path, key: str, started_ns: int) -> bool:
        """A data file that is new to us, and that changed while a program ran, is that program's output."""
        if key in self.uses or not file.is_file() or is_code(file) or file.stat().st_ctime_ns <= started_ns:
            return False
        self._outputs.add(file)
        return True

    def _is_output(self, file: Path) -> bool:
        return file in self._outputs or any(fnmatch(str(file), str(self.home / name)) for name in self.declared_outputs)

    def _key(self, kind: str, path: Path, relative: bool = False) -> str:
        anchor, folder = (_HERE, self.here) if relative else (_HOME, self.home)
        if path.parts[:2] != folder.parts[:2]:
            return f"{kind} {_ANYWHERE} {path}"
        return f"{kind} {anchor} {os.path.relpath(path, folder)}"

    def _add(self, key: str) -> None:
        self.adopt({key: self._fingerprint(key)})

    def _fingerprint(self, key: str) -> str:
        kind, anchor, subject = key.split(" ", 2)
        if kind == tracer.LIBRARY:
            ours = tuple(folder for folder in sys.path if folder.endswith(tracer.SITE_FOLDERS))
            return fingerprints.library_fingerprint(anchor, (subject,) if subject else ours)
        if kind == tracer.VARIABLE:
            return fingerprints.variable_fingerprint(subject)
        folder = self.here if anchor == _HERE else self.home
        if kind == tracer.MATCHED:
            return fingerprints.matches_fingerprint(subject, folder)
        return _FINGERPRINTS[kind](Path(os.path.normpath(folder / subject)))

    def _changed(self, subject: str) -> InputError:
        return InputError(
            f"{subject or 'A library'} changed while {self.name} was running, or differs between machines. Run the "
            "command again. If the solver writes that file itself, list it in the solver's `writes`."
        )
