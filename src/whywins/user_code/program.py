"""An external program as a solver. It is started from an argument list, never through a shell."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, Self

from whywins.base.documents import digest
from whywins.base.errors import InputError, located
from whywins.base.files import FilePath, decode, read_bytes
from whywins.base.ownership import content_digest
from whywins.problem.problem import Problem
from whywins.problem.spaces import Choice, Range, Value
from whywins.user_code.protocol import TIME_LIMIT
from whywins.user_code.reporter import Reporter
from whywins.user_code.scripts import drop_outdated_bytecode, files_behind, is_code
from whywins.user_code.sources import Location

_PROGRESS = "report "
_MOST_ERROR_TEXT = 300


class Program:
    """An external program as a solver.

    It prints its answer. Before that, lines such as `report {"value": 7, "evaluations": 100}` do what a Python
    solver's `report` does, and may also hold an `answer`.

    Parameters
    ----------
    command
        Its words. `{instance}` stands for a file with the instance, whose text also arrives on standard input,
        `{seed}` for the seed, and `{name}` for a parameter.
    name
        What to call it. By default, the command.
    parameters
        The values of each parameter. The first of a list is the default.
    time_limit
        Seconds for one run.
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
    >>> Program(["python", "solver.py", "{instance}", "{seed}"], name="mine").name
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
        behind = [file for top in files for file in files_behind(top, self.folder) if is_code(file)]
        for script in behind:
            drop_outdated_bytecode(script)
        return Location(
            target=pickle.dumps(self),
            version=digest([self.command, [content_digest(file) for file in files], *self._declarations()]),
            home=self.folder,
            here=self.folder,
            search_path=tuple(filter(None, sys.path)),
            scripts=tuple(dict.fromkeys([*self.definitions, *files, *behind])),
        )

    def for_problem(self, problem: Problem) -> Self:
        bound = copy(self)
        bound._problem = problem
        return bound

    def __call__(self, instance: Any, seed: int, report: Reporter, **settings: Value) -> Any:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "instance.txt")
            file.write_text(self._problem.instance_text(instance), encoding="utf-8")
            values = {**settings, "instance": file, "seed": seed}
            command = [_filled_in(word, values) for word in self.command]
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
        """The lines that it prints, as they come."""
        with Path(given).open("rb") as stdin, tempfile.TemporaryFile() as errors:
            process = subprocess.Popen(
                command, stdin=stdin, stdout=subprocess.PIPE, stderr=errors, cwd=self.folder, errors="replace"
            )
            assert process.stdout
            try:
                yield process.stdout
                process.wait()
            finally:
                process.kill()
                process.wait()
                process.stdout.close()
            if process.returncode:
                errors.seek(0)
                complaint = errors.read().decode(errors="replace").strip()[-_MOST_ERROR_TEXT:]
                raise RuntimeError(f"the program exited with code {process.returncode}. {complaint}")

    def _declarations(self) -> list[object]:
        return [self.uses, self.writes] if self.uses or self.writes else []

    def _executable(self) -> Path:
        word = self.command[0]
        found = shutil.which(self.folder / word if Path(word).name != word else word)
        if found is None:
            raise InputError(f"The program {word!r} is not found, or may not be executed. Check its path.")
        return Path(found)


def _filled_in(word: str, values: Mapping[str, object]) -> str:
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
    if "value" in progress:
        report(progress["value"], progress.get("answer"))
