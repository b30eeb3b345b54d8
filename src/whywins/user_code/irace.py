"""A target-runner written for irace, with its parameters and instance files, as a solver and a problem."""

import keyword
import math
import os
import re
import shlex
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whywins.base.documents import digest
from whywins.base.errors import InputError, located
from whywins.base.files import decode, read_bytes
from whywins.base.ownership import content_digest
from whywins.problem.problem import Infeasible, Problem
from whywins.problem.spaces import Choice, Range, Space, Value, active_settings
from whywins.user_code.program import Program
from whywins.user_code.reporter import Reporter

PROBLEM_NAME = "irace"
_LINE = re.compile(
    r"""(?P<name>[\w.]+)\s+"(?P<switch>[^"]*)"\s+(?P<kind>[irco])(?P<log>\s*,\s*log)?\s*"""
    r"""\((?P<domain>(?:"[^"]*"|[^")])*)\)\s*(?:\|(?P<when>.*))?"""
)
_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|#.*""")
_R_WORDS = {
    "%in%": " in ",
    "%%": "%",
    "&&": " and ",
    "&": " and ",
    "||": " or ",
    "|": " or ",
    "!=": "!=",
    "!": " not ",
    "TRUE": "True",
    "FALSE": "False",
}
_R_TOKEN = re.compile(r"""("[^"]*"|'[^']*')|%in%|%%|&&?|\|\|?|!=?|\bTRUE\b|\bFALSE\b|[A-Za-z_][\w.]*""")
_R_VECTOR = re.compile(r"""\bc\(((?:"[^"]*"|[^")])*)\)""")
_R_CONVERSION = re.compile(r"\bas\.(?:numeric|integer|character)\b")
_MOST_ID = 2**31  # runners may read an identifier as a 32-bit integer
_BOUND_MARGIN = 2  # the runner stops itself at its bound, so ours must come later


class InstanceFiles(Problem):
    """Instances that are files for a target-runner, whose cost is the objective. It is `--problem irace`.

    An instance is a dict with the file's `path`. Extend the class to give `features` beyond the file's size.

    Examples
    --------
    >>> class Graphs(InstanceFiles):
    ...     def features(self, instance):
    ...         return {"edges": open(instance["path"]).read().count("\\ne ")}
    """

    objective = "cost"
    meanings = {"bytes": "the size of the instance file", "lines": "the number of lines in the instance file"}

    def read(self, path: Path) -> dict[str, str]:
        return {"path": str(path), "sha256": content_digest(path)}

    def features(self, instance: dict[str, str]) -> dict[str, float]:
        content = Path(instance["path"]).read_bytes()
        return {"bytes": len(content), "lines": len(content.splitlines())}

    def evaluate(self, instance: dict[str, str], answer: float) -> float:
        if answer == math.inf:
            raise Infeasible("the runner rejected the configuration with Inf")
        return answer


@dataclass(frozen=True)
class _Parameter:
    name: str
    switch: str
    space: Space


class TargetRunner(Program):
    """`parameters.txt` lies beside the runner, or where `scenario.txt` says. Defaults come from the first
    configuration in the scenario's file of them, and are otherwise the first choice or the middle of a range."""

    def __init__(self, path: str) -> None:
        runner = Path(os.path.abspath(path))
        scenario = _scenario(runner.parent / "scenario.txt")
        parameter_file = runner.parent / scenario.get("parameterFile", "parameters.txt")
        with located(parameter_file):
            parameters, self.forbidden = _read_parameters(decode(read_bytes(parameter_file)))
        self.spaces = {parameter.name: parameter.space for parameter in parameters}
        super().__init__([str(runner)], path, self.spaces, folder=runner.parent)
        self.command = [os.path.join(os.curdir, runner.name)]
        self.switches = {parameter.name: parameter.switch for parameter in parameters}
        bound = float(scenario.get("boundMax", 0))
        self.bound = [scenario["boundMax"]] if bound else []
        self.time_limit = max(self.time_limit, _BOUND_MARGIN * bound)
        self.deterministic = scenario.get("deterministic", "0").upper() in ("1", "TRUE")
        self.definitions = [parameter_file]
        if configurations := scenario.get("configurationsFile"):
            with located(runner.parent / configurations):
                self.defaults = self._first_configuration(decode(read_bytes(runner.parent / configurations)))

    def __call__(self, instance: Mapping[str, str], seed: int, report: Reporter, **settings: Value) -> float:
        if not isinstance(self._problem, InstanceFiles):
            raise InputError(f"a target-runner needs instances imported with --problem {PROBLEM_NAME}")
        file = Path(instance["path"])
        if not file.is_file() or content_digest(file) != instance["sha256"]:
            raise InputError(f"{file} has gone or changed since it was imported. Import it again")
        active = active_settings(settings, self.spaces)
        switches = " ".join(f"{self.switches[name]}{_spelled(value)}" for name, value in active.items())
        # Runners name their scratch files by these two numbers and the seed, so they must tell runs apart.
        identifiers = [zlib.crc32(text.encode()) % _MOST_ID for text in (switches, instance["path"])]
        command = [*self.command, *map(str, identifiers), str(seed), str(file), *self.bound, *shlex.split(switches)]
        with self.output_of(command) as lines:
            printed = "".join(lines)
        try:
            return float(printed.strip().splitlines()[-1].split()[0])
        except (ValueError, IndexError):
            raise InputError(f"the runner printed {printed[-200:]!r}, and a cost is due") from None

    def _declarations(self) -> list[object]:
        return [digest([self.switches, self.bound])]

    def _first_configuration(self, text: str) -> dict[str, Value]:
        rows = [shlex.split(line) for line in _lines(text)]
        if len(rows) < 2:
            return {}
        values = dict(zip(map(_identifier, rows[0]), rows[1][-len(rows[0]) :], strict=False))
        defaults: dict[str, Value] = {}
        for name, space in self.spaces.items():
            if values.get(name, "NA") not in ("NA", "<NA>"):
                defaults[name] = values[name] if isinstance(space, Choice) else type(space.low)(float(values[name]))
        return defaults


def is_target_runner(name: str) -> bool:
    """By irace's usual name, or as any file with a `parameters.txt` beside it."""
    file = Path(name)
    if not os.path.isfile(file) or file.suffix == ".toml":
        return False
    return file.name.startswith(("target-runner", "target_runner")) or (file.parent / "parameters.txt").is_file()


def _lines(text: str) -> Iterator[str]:
    return filter(None, (_COMMENT.sub(r"\1", line).strip() for line in text.splitlines()))


def _scenario(file: Path) -> dict[str, str]:
    text = decode(file.read_bytes()) if file.is_file() else ""
    pairs = (re.split(r"\s*(?:=|<-)\s*", line, maxsplit=1) for line in _lines(text))
    return {pair[0]: pair[1].strip("\"'") for pair in pairs if len(pair) == 2 and pair[1].strip("\"'")}


def _read_parameters(text: str) -> tuple[list[_Parameter], list[str]]:
    parameters: dict[str, _Parameter] = {}
    forbidden = []
    section = ""
    for line in _lines(text):
        if line.startswith("["):
            section = line.lower()
        elif section == "[forbidden]":
            forbidden.append(_condition(line))
        elif not section:
            if not (match := _LINE.fullmatch(line)):
                raise InputError(f'{line!r} is not of the form: name "switch" type (domain) | condition.')
            name = _identifier(match["name"])
            space, limits = _space(match, parameters)
            parameters[name] = _Parameter(name, match["switch"], space)
            forbidden += limits
    return list(parameters.values()), forbidden


def _space(match: re.Match[str], earlier: dict[str, _Parameter]) -> tuple[Space, list[str]]:
    """A range that ends at another parameter is widened to that one's range, and what lies beyond is forbidden."""
    values = [value.strip().strip("\"'") for value in re.findall(r"""\s*("[^"]*"|'[^']*'|[^,]+)""", match["domain"])]
    when = _condition(match["when"]) if match["when"] else None
    if match["kind"] in "co":
        return Choice(values, when), []
    ends = []
    forbidden = []
    for value, sign in zip(values, "<>", strict=False):
        other = earlier.get(_identifier(value))
        if other and isinstance(other.space, Range):
            ends.append(other.space.low if sign == "<" else other.space.high)
            forbidden.append(f"{_identifier(match['name'])} {sign} {other.name}")
        elif re.fullmatch(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?", value):
            ends.append(float(value))
    if len(ends) != 2 or len(values) != 2:
        raise InputError(f"the range of {match['name']} needs two ends, each a number or an earlier parameter.")
    kind = int if match["kind"] == "i" else float
    return Range(kind(ends[0]), kind(ends[1]), bool(match["log"]), when), forbidden


def _condition(expression: str) -> str:
    """From R's spelling to Python's."""
    listed = _R_VECTOR.sub(r"[\1]", _R_CONVERSION.sub("", expression))
    return _R_TOKEN.sub(lambda token: token[1] or _R_WORDS.get(token[0]) or _identifier(token[0]), listed).strip()


def _identifier(name: str) -> str:
    plain = name.replace(".", "_")
    return f"{plain}_" if keyword.iskeyword(plain) or plain in ("seed", "instance", "report", "time_limit") else plain


def _spelled(value: Value) -> str:
    """Runners expect plain decimals, as irace writes them."""
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)
