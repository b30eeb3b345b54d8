"""A user's function, class or program, called in worker processes."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whywins.base.errors import InputError
from whywins.problem.problem import Problem
from whywins.problem.versioned import Code
from whywins.user_code import trust
from whywins.user_code.fingerprints import PYTHON, file_fingerprint
from whywins.user_code.ledger import Ledger
from whywins.user_code.processes import JobFailed, Worker, keep_idle, take_idle
from whywins.user_code.protocol import Description
from whywins.user_code.sources import Location

SOLVER = "solver"
PROBLEM = "problem"
INDICATORS = "indicators"
LOAD_SECONDS = 300
_ledgers: dict[str, Ledger] = {}  # by load, so that the copies of a piece of code on a Dask worker share one
_loaded: dict[tuple[str, str, Path, Path], "UserCode"] = {}


class UserCode:
    """Making one runs the code's module, so trust is checked before."""

    def __init__(self, name: str, location: Location, role: str) -> None:
        self.name = name
        self.location = location
        self.role = role
        self._load()

    @classmethod
    def load(cls, name: str, location: Location, role: str) -> "UserCode":
        """Workers that have loaded the same code are used again, if nothing that it uses has changed."""
        key = role, location.version, location.home, location.here
        if key in _loaded:
            _loaded[key].refresh()
        else:
            _loaded[key] = cls(name, location, role)
        return _loaded[key]

    @property
    def version(self) -> str:
        return self.location.version

    @property
    def uses(self) -> dict[str, str]:
        return self._ledger.uses

    @property
    def starts_programs(self) -> bool:
        return self._ledger.starts_programs

    def whereabouts(self) -> dict[str, Any]:
        location = self.location
        return {
            "name": self.name,
            "version": self.version,
            "home": str(location.home),
            "here": str(location.here),
            "files": self._files,
        }

    def refresh(self) -> None:
        if not self.matches(self.uses):
            self._load()

    def matches(self, uses: Mapping[str, str]) -> bool:
        return self._ledger.matches(uses)

    def adopt(self, uses: Mapping[str, str]) -> None:
        self._ledger.adopt(uses)

    @contextmanager
    def worker(self, problem: Problem | Code | None = None) -> Iterator[Worker]:
        """A worker that has this code loaded, and the problem too."""
        wanted = problem._load_id if isinstance(problem, UserCode) else type(problem).__name__ if problem else None
        worker = take_idle(self._load_id, wanted) or self._started()[0]
        try:
            if worker.problem != wanted:
                self._prepare(worker, "use_problem", problem.location if isinstance(problem, UserCode) else problem)
                worker.problem = wanted
            yield worker
        except BaseException:
            worker.stop()  # it may be in the middle of a job
            raise
        keep_idle(self._load_id, worker)

    def receive(self, worker: Worker, seconds: float) -> Any:
        """What the work used is noted however it ended."""
        try:
            return worker.receive(seconds)
        finally:
            if (entries := worker.news()) and (files := self._ledger.enter(entries, worker.started_ns)):
                trust.extend(self.name, self.location, files)

    def call(self, job: str, *arguments: object, seconds: float = LOAD_SECONDS) -> Any:
        with self.worker() as worker:
            worker.send(job, *arguments)
            return self.receive(worker, seconds)

    @property
    def _ledger(self) -> Ledger:
        if self._load_id not in _ledgers:
            _ledgers[self._load_id] = Ledger(self.name, self.location.home, self.location.here)
        return _ledgers[self._load_id]

    def _load(self) -> None:
        self._load_id = uuid.uuid4().hex
        self._files = {str(file): file_fingerprint(file) for file in self.location.code_files}
        is_program = bool(self.location.scripts)
        for library in () if is_program else (PYTHON, *self.location.libraries):
            self._ledger.add_library(library)
        worker, self.description = self._started()
        keep_idle(self._load_id, worker)

    def _started(self) -> tuple[Worker, Description]:
        worker = Worker()
        try:
            description = self._prepare(worker, f"load_{self.role}", self.location)
            self._ledger.declared_outputs = list(description.writes)
            self._ledger.declare(description.uses)
        except BaseException:
            worker.stop()
            raise
        return worker, description

    def _prepare(self, worker: Worker, job: str, code: object) -> Any:
        worker.send(job, code)
        try:
            return self.receive(worker, LOAD_SECONDS)
        except JobFailed as failure:
            raise InputError(f"{self.name} cannot be loaded: {failure}. Correct it, or check the name.") from None
