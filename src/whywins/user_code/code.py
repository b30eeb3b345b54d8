"""A user's function, class or program, called in worker processes."""

import os
import time
import uuid
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from whywins.base.documents import digest
from whywins.base.errors import InputError
from whywins.base.provenance import Whereabouts
from whywins.problem.problem import Problem
from whywins.problem.versioned import Code
from whywins.user_code import trust
from whywins.user_code.clock import Limit
from whywins.user_code.files import file_fingerprint
from whywins.user_code.host import Host
from whywins.user_code.ledger import PYTHON, Ledger
from whywins.user_code.observer import LIBRARY, NAMED, Sighting
from whywins.user_code.processes import JobFailed, Worker, keep_idle, take_idle
from whywins.user_code.protocol import Description
from whywins.user_code.sources import CALL, WHOLE, Location

Described = TypeVar("Described", bound=Description)
Loader = Callable[[Host, Location], Described]
_P = ParamSpec("_P")
_Answer = TypeVar("_Answer")

JOB_LIMIT = Limit(300, most_wall=600)  # for any job but a run: loading may compile, and reading may be of a large file
_ledgers: dict[str, Ledger] = {}  # by load, so that the copies of a piece of code on a Dask worker share one
_loaded: dict[Hashable, "UserCode[Any]"] = {}


class UserCode(Generic[Described]):
    """Making one runs the code's module, so trust is checked before."""

    def __init__(self, name: str, location: Location, loader: Loader[Described]) -> None:
        self.name = name
        self.location = replace(location, compiled=digest([location.edition, location.versions]))
        self.loader = loader
        self._part = WHOLE if loader is Host.load_problem else CALL
        self._load_id = uuid.uuid4().hex
        self._renewed = 0
        self._files = {str(file): file_fingerprint(file) for file in location.code_files}
        worker, self.description = self._started()
        if "numba" in location.libraries:  # its cache would outlive an edit to a file that the module has read
            self.location = replace(location, compiled=digest([self.location.compiled, self.uses]))
            worker.stop()
        keep_idle(worker)

    @classmethod
    def load(cls, name: str, location: Location, loader: Loader[Described]) -> "UserCode[Described]":
        """Workers that have loaded the same code are used again, if nothing that it uses has changed."""
        variables = frozenset(os.environ.items())  # a worker keeps those that it was started with
        key = loader, location.edition, location.versions, location.home, location.here, variables
        if key not in _loaded or not _loaded[key].matches(_loaded[key].uses):
            _loaded[key] = cls(name, location, loader)
        return _loaded[key]

    def part(self, part: str) -> Self:
        """The same code in the same workers, with the version of one of its parts."""
        view = copy(self)
        view._part = part
        return view

    @property
    def version(self) -> str:
        return self.location.parts[self._part].version

    @property
    def edition(self) -> str:
        return self.location.edition

    @property
    def uses(self) -> dict[str, str]:
        return self._ledger.uses

    def whereabouts(self) -> Whereabouts:
        location = self.location
        return Whereabouts(self.name, self.version, str(location.home), str(location.here), self._files)

    def renew(self) -> None:
        self._renewed = self._ledger.since_ns = time.time_ns()
        self._ledger.searched.clear()

    def matches(self, uses: Mapping[str, str]) -> bool:
        return self._ledger.matches(uses)

    def adopt(self, uses: Mapping[str, str]) -> None:
        self._ledger.adopt(uses)

    @contextmanager
    def worker(self, problem: Problem | Code | None = None, new: bool = False) -> Iterator[Worker]:
        """A worker that has this code loaded, and the problem too."""
        wanted = problem._load_id if isinstance(problem, UserCode) else type(problem).__name__
        worker = self._renewed_worker(None if new else take_idle(self._load_id, wanted))
        try:
            if problem and worker.problem != wanted:
                assert isinstance(problem, Problem | UserCode)
                worker.send(Host.use_problem, problem.location if isinstance(problem, UserCode) else problem)
                self._await_loading(worker)
                worker.problem = wanted
            worker.has_worked = True
            yield worker
        except BaseException:
            worker.stop()  # it may be in the middle of a job
            raise
        keep_idle(worker)

    def receive(self, worker: Worker, limit: Limit) -> Any:
        """What the work used is noted however it ended."""
        try:
            return worker.receive(limit)
        finally:
            self._note(worker.news())

    def call(
        self, job: Callable[Concatenate[Host, _P], _Answer], *arguments: _P.args, **keywords: _P.kwargs
    ) -> _Answer:
        with self.worker() as worker:
            worker.send(job, *arguments, **keywords)
            answer = self.receive(worker, JOB_LIMIT)
        self.note_named_files()
        return answer

    def note_named_files(self) -> None:
        """Compiled code and programs read unseen. Call it before a result is passed on, once outputs have shown."""
        if self._part not in self._ledger.searched:
            self._note([Sighting(NAMED, os.path.normpath(file)) for file in self.location.named_files(self._part)])
            self._ledger.searched.add(self._part)

    @property
    def _ledger(self) -> Ledger:
        if self._load_id not in _ledgers:
            _ledgers[self._load_id] = Ledger(self.name, self.location.home, self.location.here)
        return _ledgers[self._load_id]

    def _note(self, sightings: list[Sighting]) -> None:
        if sightings and (files := self._ledger.enter(sightings)):
            trust.extend(self.name, self.location, files)

    def _renewed_worker(self, worker: Worker | None) -> Worker:
        """Modules that have served an earlier command are imported afresh, since they keep what they once read."""
        if worker and worker.has_worked and worker.renewed < self._renewed:
            with suppress(InputError):  # not every module can be imported twice
                self._load_into(worker)
        worker = worker if worker and worker.is_alive else self._started()[0]
        worker.renewed = max(worker.renewed, self._renewed)
        return worker

    def _started(self) -> tuple[Worker, Described]:
        if not all(part.has_its_variables for part in self.location.parts.values()):
            raise InputError(f"A variable that {self.name} names differs between machines. Set it alike on all.")
        if not self.location.scripts:
            self._note([Sighting(LIBRARY, library) for library in (PYTHON, *self.location.libraries)])
        worker = Worker(self._load_id)
        return worker, self._load_into(worker)

    def _load_into(self, worker: Worker) -> Described:
        worker.problem = None
        try:
            worker.send(self.loader, self.location)
            description: Described = self._await_loading(worker)
            self._ledger.declare(description)
        except BaseException:
            worker.stop()
            raise
        return description

    def _await_loading(self, worker: Worker) -> Any:
        try:
            return self.receive(worker, JOB_LIMIT)
        except JobFailed as failure:
            raise InputError(f"{self.name} cannot be loaded: {failure}. Correct it, or check the name.") from None
