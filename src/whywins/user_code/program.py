"""An external program as a solver. It is started from an argument list, never through a shell."""

import hashlib
import json
import re
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from whywins.base.documents import digest
from whywins.base.errors import InputError, located
from whywins.base.files import FilePath, decode, read_bytes
from whywins.binpacking.instance import Instance
from whywins.user_code.solver import TIME_LIMIT


class Program:
    """In `command`, {instance} stands for a BPPLIB file, {seed} for the seed, and {name} for a parameter.

    Without {instance}, the file's text arrives on standard input. The program prints a line of item
    positions for each bin, or the JSON of what a Python solver would return. A parameter's first value
    is its default.
    """

    def __init__(
        self,
        command: Sequence[str],
        name: str | None = None,
        parameters: Mapping[str, Sequence[Any]] | None = None,
        time_limit: float = TIME_LIMIT,
        deterministic: bool = False,
        folder: FilePath = ".",
    ) -> None:
        if isinstance(command, str) or not command or not all(isinstance(part, str) for part in command):
            raise InputError('A command is a list of words, such as ["./solver", "{instance}", "{seed}"].')
        self.command, self.name, self.folder = (list(command), name or json.dumps(command), Path(folder).absolute())
        self.parameters, self.time_limit, self.deterministic = (dict(parameters or {}), time_limit, deterministic)
        executable = shutil.which(self.folder / command[0] if "/" in command[0] else command[0])
        if executable is None:
            raise InputError(f"The program {command[0]!r} is not found, or may not be executed. Check its path.")
        files = [Path(executable), *(self.folder / part for part in command[1:] if len(part) < 250)]
        contents = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file.is_file()]
        self.fingerprint = digest([self.command, contents])  # an edited script is a new solver

    @classmethod
    def from_file(cls, path: str) -> "Program":
        """A TOML file with the constructor's arguments. Paths in it start from its own folder."""
        with located(path):
            try:
                return cls(**{**tomllib.loads(decode(read_bytes(path))), "name": path, "folder": Path(path).parent})
            except (tomllib.TOMLDecodeError, TypeError) as error:
                raise InputError(f"{error}. It takes command, parameters, time_limit and deterministic.") from None

    def __call__(self, instance: Instance, seed: int, **settings: Any) -> Any:
        text = "\n".join(map(str, [len(instance), instance.capacity, *instance.weights.tolist(), ""]))
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "instance.txt")
            file.write_text(text)
            values = {**settings, "instance": file, "seed": seed}
            command = [re.sub(r"\{(\w+)\}", lambda m: str(values.get(m[1], m[0])), part) for part in self.command]
            ended = subprocess.run(
                command, input=text, capture_output=True, errors="replace", cwd=self.folder, check=False
            )
        if ended.returncode:
            raise RuntimeError(f"the program exited with code {ended.returncode}. {ended.stderr.strip()[-300:]}")
        if ended.stdout.lstrip().startswith(("{", "[")):
            return json.loads(ended.stdout)
        lines = [line for line in ended.stdout.splitlines() if not line.startswith("#")]
        return [[int(position) for position in line.replace(",", " ").split()] for line in lines]
