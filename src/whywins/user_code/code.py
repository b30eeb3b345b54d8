"""A user's function, class or program, called in worker processes."""

import uuid
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from whywins.base.errors import InputError
from whywins.base.provenance import Whereabouts
from whywins.problem.problem import Problem
from whywins.problem.versioned import Code
from whywins.user_code import trust
from whywins.user_code.fingerprints import PYTHON, file_fingerprint
from whywins.user_code.host import Host
from whywins.user_code.ledger import Ledger
from whywins.user_code.processes import JobFailed, Worker, keep_idle, stop_outdated_workers, take_idle
from whywins.user_code.protocol import Description
from whywins.user_code.sources import Location

Described = TypeVar("Described", bound=Description)
Loader = Callable[[Host, Location], Described]
_P = ParamSpec("_P")
_Answer = TypeVar("_Answer")

LOAD_SECONDS = 300  # for any job but a run: loading may compile, and reading may be of a large file
_ledgers: dict[str, Ledger] = {}  # by load, so that the copies of a piece of code on a Dask worker share one
_loaded: dict[Hashable, "UserCode[Any]"] = {}


class UserCode(Generic[Described]):
    """Making one runs the code's module, so trust is checked before."""

    def __init__(self, name: str, location: Location, loader: Loader[Described]) -> None:
        self.name = name
        self.location = location
        self._loader = loader
        self._load()

    @classmethod
    def load(cls, name: str, location: Location, loader: Loader[Described]) -> "UserCode[Described]":
        """Workers that have loaded the same code are used again, if nothing that it uses has changed."""
        key = loader, location.version, location.home, location.here
        if key in _loaded:
            _loaded[key].refresh()
        else:
            _loaded[key] = cls(name, location, loader)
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

    def whereabouts(self) -> Whereabouts:
        location = self.location
        return Whereabouts(self.name, self.version, str(location.home), str(location.here), self._files)

    def refresh(self) -> None:
        stop_outdated_workers()
        if not self.matches(self.uses):
            self._load()

    def matches(self, uses: Mapping[str, str]) -> bool:
        return self._ledger.matches(uses)

    def adopt(self, uses: Mapping[str, str]) -> None:
        self._ledger.adopt(uses)

    @contextmanager
    def worker(self, problem: Problem | Code | None = None) -> Iterator[Worker]:
        """A worker that has this code loaded, and the problem too."""
        wanted = _problem_label(problem)
        worker = take_idle(self._load_id, wanted) or self._started()[0]
        try:
            if worker.problem != wanted:
                assert isinstance(problem, Problem | UserCode)
                worker.send(Host.use_problem, problem.location if isinstance(problem, UserCode) else problem)
                self._await_loading(worker)
                worker.problem = wanted
            yield worker
        except BaseException:
            worker.stop()  # it may be in the middle of a job
            raise
        keep_idle(worker)

    def receive(self, worker: Worker, seconds: float) -> Any:
        """What the work used is noted however it ended."""
        try:
            return worker.receive(seconds)
        finally:
            if (entries := worker.news()) and (files := self._ledger.enter(entries, worker.started_ns)):
                trust.extend(self.name, self.location, files)

    def call(
        self, job: Callable[Concatenate[Host, _P], _Answer], *arguments: _P.args, **keywords: _P.kwargs
    ) -> _Answer:
        with self.worker() as worker:
            worker.send(job, *arguments, **keywords)
            return self.receive(worker, LOAD_SECONDS)

    @property
    def _ledger(self) -> Ledger:
        if self._load_id not in _ledgers:
            location = self.location
            _ledgers[self._load_id] = Ledger(self.name, location.home, location.here, location.text)
        return _ledgers[self._load_id]

    def _load(self) -> None:
        self._load_id = uuid.uuid4().hex
        self._files = {str(file): file_fingerprint(file) for file in self.location.code_files}
        is_program = bool(self.location.scripts)
        if not is_program:
            for library in (PYTHON, *self.location.libraries):
                self._ledger.add_library(library)
        worker, self.description = self._started()
        keep_idle(worker)

    def _started(self) -> tuple[Worker, Described]:
        worker = Worker(self._load_id)
        try:
            worker.send(self._loader, self.location)
            description: Described = self._await_loading(worker)
            self._ledger.declared_outputs = list(description.writes)
            self._ledger.declare(description.uses)
        except BaseException:
            worker.stop()
            raise
        return worker, description

    def _await_loading(self, worker: Worker) -> Any:
        try:
            return self.receive(worker, LOAD_SECONDS)
        except JobFailed as failure:
            raise InputError(f"{self.name} cannot be loaded: {failure}. Correct it, or check the name.") from None


def _problem_label(problem: Problem | Code | None) -> str | None:
    """What tells whether a worker has this problem loaded already."""
    if isinstance(problem, UserCode):
        return problem._load_id
    return None if problem is None else type(problem).__name__
