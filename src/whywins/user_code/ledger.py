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
from whywins.user_code.variables import spelled_fingerprint, words_in, words_in_file

_FILE = "file"
# Where a path starts from.
_HOME = "home"  # the code's folder
_HERE = "here"  # the current one
_ANYWHERE = "at"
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
    """Paths are kept relative, so that a project that is copied is checked against its own files.

    A key of `uses` is a kind, an anchor and a subject, with a space between them. `text` is the code's own.
    """

    def __init__(self, name: str, home: Path, here: Path, text: bytes = b"") -> None:
        self.name = name
        self.home = home
        self.here = here
        self.uses: dict[str, str] = {}
        self.declared_outputs: list[str] = []
        self._outputs: set[Path] = set()
        self._entered: set[Entry] = set()
        self._folders: set[Path] = set()  # that a program was given
        self.starts_programs = False
        self._reads_environment = False
        self._unsearched_text = text  # for the names of variables
        self._unsearched_files: set[Path] = set()
        self._words: set[str] = set()

    def matches(self, uses: Mapping[str, str]) -> bool:
        return all(self._fingerprint(key) == fingerprint for key, fingerprint in uses.items())

    def adopt(self, uses: Mapping[str, str]) -> None:
        with _lock:
            for key, fingerprint in uses.items():
                if self.uses.get(key, fingerprint) != fingerprint:
                    kind, _, subject = key.split(" ", 2)
                    raise self._changed("A variable" if kind == tracer.ENVIRONMENT else subject or "A library")
            self.uses = self.uses | dict(uses)  # a new dict, since other threads may be reading the old one

    def add_library(self, name: str, folder: str = "") -> None:
        is_ours = not folder or folder in sys.path
        self._add(f"{tracer.LIBRARY} {name} {'' if is_ours else folder}")

    def declare(self, patterns: Iterable[str]) -> None:
        """Files, folders and patterns that start from the code's folder, or variables written as $NAME."""
        for pattern in patterns:
            if pattern.startswith("$"):
                self._add_variable(pattern[1:])
                continue
            whole = self.home / pattern
            if not (found := sorted(Path(whole.anchor).glob(str(whole.relative_to(whole.anchor))))):
                raise InputError(f"{self.name} says that it uses {pattern}, and there is no such file. Correct `uses`.")
            if "*" in whole.name:
                self._add(self._key(tracer.LISTED, whole.parent))
            below = [path for top in found for path in top.rglob("*")]
            for path in found + below:
                if "__pycache__" not in path.parts:
                    self._add(self._key(tracer.LISTED if path.is_dir() else _FILE, path))

    def enter(self, entries: list[Entry], started_ns: int) -> list[Path]:
        """Take in a stretch of the journal, from work that began at `started_ns`. Returns the new files of code."""
        with _lock:
            fresh = [entry for entry in entries if entry not in self._entered]
            self._entered.update(fresh)
            self._outputs.update(Path(entry.subject) for entry in fresh if entry.kind == tracer.WROTE)
            named = [Path(entry.subject) for entry in fresh if entry.kind == tracer.NAMED]
            self.starts_programs |= bool(named)
            self._folders.update(filter(Path.is_dir, named))
            files = [file for entry in fresh for file in self._enter(entry, started_ns)]
            self._unsearched_files.update(files)
            if self._reads_environment:
                self._add_spelled_variables()
        return [file for file in files if file.is_file() and is_code(file)]

    def _add_variable(self, name: str) -> None:
        self._add(f"{tracer.VARIABLE} {_ANYWHERE} {name}")

    def _add_spelled_variables(self) -> None:
        words = words_in(self._unsearched_text).union(*map(words_in_file, self._unsearched_files))
        self._unsearched_text = b""
        self._unsearched_files.clear()
        if new := words - self._words:
            self._words |= new
            self._add(f"{tracer.ENVIRONMENT} {_ANYWHERE} {' '.join(sorted(new))}")

    def _enter(self, entry: Entry, started_ns: int) -> list[Path]:
        path = Path(entry.subject)
        if entry.kind == tracer.LIBRARY:
            self.add_library(entry.subject, entry.detail)
        elif entry.kind == tracer.VARIABLE:
            self._add_variable(entry.subject)
        elif entry.kind == tracer.ENVIRONMENT:
            self._reads_environment = True
        elif self._is_output(path):
            pass
        elif entry.kind in (tracer.PROBED, tracer.LISTED, tracer.MATCHED):
            self._add_once(self._key(entry.kind, path, bool(entry.relative)))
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
                self._add_variable(variable)
            for pattern in patterns_in(file, self.here):
                self._add_once(self._key(tracer.MATCHED, pattern))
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
        anchor = _HERE if relative else _HOME
        folder = self._folder(anchor)
        if path.parts[:2] != folder.parts[:2]:
            return f"{kind} {_ANYWHERE} {path}"
        return f"{kind} {anchor} {os.path.relpath(path, folder)}"

    def _folder(self, anchor: str) -> Path:
        return self.here if anchor == _HERE else self.home

    def _add_once(self, key: str) -> None:
        """For what the code's own output may change, such as a folder's listing."""
        if key not in self.uses:
            self._add(key)

    def _add(self, key: str) -> None:
        self.adopt({key: self._fingerprint(key)})

    def _fingerprint(self, key: str) -> str:
        kind, anchor, subject = key.split(" ", 2)
        if kind == tracer.LIBRARY:
            ours = tuple(folder for folder in sys.path if folder.endswith(tracer.SITE_FOLDERS))
            return fingerprints.library_fingerprint(anchor, (subject,) if subject else ours)
        if kind == tracer.VARIABLE:
            return fingerprints.variable_fingerprint(subject)
        if kind == tracer.ENVIRONMENT:
            return spelled_fingerprint(set(subject.split()))
        folder = self._folder(anchor)
        if kind == tracer.MATCHED:
            return fingerprints.matches_fingerprint(subject, folder)
        return _FINGERPRINTS[kind](Path(os.path.normpath(folder / subject)))

    def _changed(self, subject: str) -> InputError:
        return InputError(
            f"{subject} changed while {self.name} was running, or differs between machines. Run the "
            "command again. If the solver writes that file itself, list it in the solver's `writes`."
        )
