"""An external program as a solver. It is started from an argument list, never through a shell."""

import io
import json
import os
import pickle
import queue
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, Self

from whywins.base.documents import digest
from whywins.base.environment import without_values
from whywins.base.errors import InputError, located
from whywins.base.files import FilePath, content_digest
from whywins.base.reading import decode, read_bytes
from whywins.problem.problem import Problem
from whywins.problem.spaces import Choice, Range, Value
from whywins.user_code.files import code_fingerprint, drop_outdated_bytecode, is_code, named_files, words_in, words_of
from whywins.user_code.protocol import TIME_LIMIT
from whywins.user_code.reporter import Reporter
from whywins.user_code.sources import CALL, Location, Reached

_PROGRESS = "report "
_MOST_ERROR_TEXT = 300
_MOST_OUTPUT = 2**27  # characters, without progress and comments
_LINE_SIZE = 64  # what holding a line costs, in characters
_CHUNK_BYTES = 2**16
_LINGER_SECONDS = 0.3  # once a program has ended, for a child that still passes its output on


class Program:
    """An external program as a solver.

    It prints its answer. Before that, lines such as `report {"value": 7, "evaluations": 100}` do what a Python
    solver's `report` does, and may also hold an `answer`.

    Parameters
    ----------
    command
        Its words. `{instance}` stands for a file with the instance, whose text also arrives on standard input,
        `{seed}` for the seed, `{name}` for a parameter, and `{settings}` for a file of settings by the situation.
    name
        What to call it. By default, the command.
    parameters
        The values of each parameter. The first of a list is the default.
    time_limit
        CPU seconds for one run.
    deterministic
        Whether one run an instance is enough.
    folder
        Where it runs, and where its paths start from.
    uses
        Files, folders, patterns or `$VARIABLES` that it depends on, beyond those that are found unaided.
    writes
        Files that it both writes and reads, which are no part of its version.

    Examples
    --------
    >>> Program(["python3", "solver.py", "{instance}", "{seed}"], name="mine").name
    'mine'
    """

    def __init__(
        self,
        command: Sequence[str],
        name: str | None = None,
        parameters: Mapping[str, object] | None = None,
        time_limit: float = TIME_LIMIT,
        deterministic: bool = False,
        folder: FilePath = ".",
        uses: Sequence[str] = (),
        writes: Sequence[str] = (),
    ) -> None:
        if isinstance(command, str) or not command or not all(isinstance(part, str) for part in command):
            raise InputError('A command is a list of words, such as ["./solver", "{instance}", "{seed}"].')
        self.command = list(command)
        self.name = name or json.dumps(command)
        self.folder = Path(os.path.abspath(folder))
        self.parameters = dict(parameters or {})
        self.defaults: dict[str, Value] = {}  # where they are not the first value of each parameter
        self.time_limit = time_limit
        self.deterministic = deterministic
        self.uses = uses
        self.writes = writes
        self.definitions: list[Path] = []  # the files that it was read from
        self._problem = Problem()
        self._executable()

    @classmethod
    def from_file(cls, path: str) -> "Program":
        """A TOML file with the constructor's arguments. Paths in it start from its own folder."""
        with located(path):
            try:
                arguments = tomllib.loads(decode(read_bytes(path)))
                arguments.update(name=path, folder=Path(path).parent)
                spaces = {name: _space(written) for name, written in arguments.pop("parameters", {}).items()}
                program = cls(**arguments, parameters=spaces)
            except (tomllib.TOMLDecodeError, TypeError, AttributeError) as error:
                raise InputError(
                    f"{error}. It takes command, parameters, time_limit, deterministic, uses and writes."
                ) from None
        program.definitions = [Path(os.path.abspath(path))]
        return program

    def location(self) -> Location:
        """Its version is a hash of the command and of the files in it. What those use shows as it runs."""
        named = [self._executable(), *(self.folder / part for part in self.command[1:])]
        files = [Path(os.path.normpath(file)) for file in named if os.path.isfile(file)]
        words = words_of([*self.command, "__main__.py"]).union(*map(words_in, files))
        behind = named_files(words, {self.folder, *(file.parent for file in files if words_in(file))})
        for script in behind:
            drop_outdated_bytecode(script)
        words = words.union(self.uses, *map(words_in, behind), map(str, behind))
        content = [self.command, list(map(code_fingerprint, files)), *self._declarations()]
        return Location(
            target=pickle.dumps(self),
            edition=digest([self.command, [content_digest(file) for file in files], *self._declarations()]),
            parts={CALL: Reached.of(content, words)},
            home=self.folder,
            here=self.folder,
            search_path=tuple(filter(None, sys.path)),
            scripts=tuple(dict.fromkeys([*self.definitions, *files, *filter(is_code, behind)])),
        )

    @property
    def takes_settings(self) -> bool:
        return "settings" not in self.parameters and any("{settings}" in word for word in self.command)

    def for_problem(self, problem: Problem) -> Self:
        bound = copy(self)
        bound._problem = problem
        return bound

    def __call__(self, instance: Any, seed: int, report: Reporter, **settings: Value) -> Any:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "instance.txt")
            file.write_text(self._problem.instance_text(instance), encoding="utf-8")
            values = {**settings, "instance": file, "seed": seed}
            if self.takes_settings:
                table = values["settings"] = Path(scratch, "settings.txt")
                table.write_text(report.switchboard.table(), encoding="utf-8")
            command = [filled_in(word, values) for word in self.command]
            printed = []
            with self.output_of(command, file) as lines:
                for line in lines:
                    if line.startswith(_PROGRESS):
                        _pass_on(json.loads(line.removeprefix(_PROGRESS)), report)
                    elif not line.startswith("#"):
                        printed.append(line)
        return self._problem.read_answer("".join(printed))

    @contextmanager
    def output_of(self, command: Sequence[str], given: FilePath = os.devnull) -> Iterator[Iterator[str]]:
        """The lines that it prints, as they come. Whatever it leaves running is ended."""
        with Path(given).open("rb") as stdin:
            process: Any = subprocess.Popen(
                command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=self.folder, process_group=0
            )
        complaints: deque[bytes] = deque(maxlen=2)
        listener = _drain(process.stderr, complaints.append)
        try:
            yield _lines_of(process)
            process.wait()
        finally:
            _end(process)
        if process.returncode == -signal.SIGTERM:  # as when a whole job is cancelled, which is no failure of this run
            signal.raise_signal(signal.SIGTERM)
        if process.returncode:
            listener.join(_LINGER_SECONDS)
            complaint = without_values(b"".join(complaints.copy()).decode(errors="replace")).strip()
            raise RuntimeError(f"the program exited with code {process.returncode}. {complaint[-_MOST_ERROR_TEXT:]}")

    def _declarations(self) -> list[object]:
        return [self.uses, self.writes] if self.uses or self.writes else []

    def _executable(self) -> Path:
        word = self.command[0]
        found = shutil.which(self.folder / word if Path(word).name != word else word)
        if found is None:
            raise InputError(f"The program {word!r} is not found, or may not be executed. Check its path.")
        return Path(found)


def _drain(pipe: io.BufferedReader, take: Callable[[bytes], object]) -> threading.Thread:
    """Pass on what comes, in a thread, and then an empty chunk."""

    def read() -> None:
        with pipe, suppress(queue.Full):
            while chunk := pipe.read1(_CHUNK_BYTES):
                take(chunk)
            take(b"")

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    return reader


def _lines_of(process: Any) -> Iterator[str]:
    unfinished = bytearray()
    size = 0
    for chunk in _chunks_of(process):
        ended, newline, begun = chunk.rpartition(b"\n")
        unfinished += ended + newline
        if newline:
            for line in unfinished.decode(errors="replace").splitlines(keepends=True):
                size += 0 if line.startswith((_PROGRESS, "#")) else len(line) + _LINE_SIZE
                yield line
            unfinished.clear()
        unfinished += begun
        if size + len(unfinished) > _MOST_OUTPUT:
            raise InputError("the program printed more than any answer can hold. Begin other lines with #")
    yield unfinished.decode(errors="replace")


def _chunks_of(process: Any) -> Iterator[bytes]:
    """They end soon after the program, even if a child of it holds the pipe open."""
    chunks = queue.Queue[bytes](maxsize=16)
    _drain(process.stdout, partial(chunks.put, timeout=TIME_LIMIT))
    last_seen = time.monotonic()
    while True:
        if process.poll() is None:
            last_seen = time.monotonic()
        elif time.monotonic() > last_seen + _LINGER_SECONDS:
            _end(process)
        try:
            if not (chunk := chunks.get(timeout=_LINGER_SECONDS)):
                return
            yield chunk
        except queue.Empty:
            if process.returncode is not None:
                return


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    with suppress(OSError, AttributeError):  # Windows has no groups, so there its children end with the worker
        os.killpg(process.pid, signal.SIGKILL)


def filled_in(word: str, values: Mapping[str, object]) -> str:
    """Braces around anything but a known name stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda field: str(values.get(field[1], field[0])), word)


def _space(written: Any) -> object:
    """In TOML a list is a choice, and a table such as {low = 1, high = 9} is a range."""
    if not isinstance(written, dict):
        return written
    return Choice(**written) if "values" in written else Range(**written)


def _pass_on(progress: Mapping[str, Any], report: Reporter) -> None:
    report.evaluations = progress.get("evaluations", report.evaluations)
    report.indicators.update(progress.get("indicators", {}))
    if "setting" in progress:
        report.setting(progress["setting"], **progress.get("situation", {}))
    if "value" in progress:
        report(progress["value"], progress.get("answer"))
