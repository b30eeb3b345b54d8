"""A target-runner written for irace, with its scenario and instances, as a solver and a problem."""

import math
import os
import re
import shlex
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from whywins.base.documents import digest
from whywins.base.errors import InputError, located
from whywins.base.files import content_digest
from whywins.base.reading import decode, read_bytes
from whywins.problem.problem import Infeasible, Problem
from whywins.problem.spaces import Value
from whywins.user_code.irace_parameters import Parameters
from whywins.user_code.irace_scenario import IraceScenario, is_scenario, read_instances
from whywins.user_code.program import Program, filled_in
from whywins.user_code.reporter import Reporter

PROBLEM_NAME = "irace"
_MOST_ID = 2**31  # runners may read an identifier as a 32-bit integer
_BOUND_MARGIN = 2  # the runner stops itself at its bound, so ours must come later
_QUOTED = re.compile(r"""'[^']*'|"[^"$`]*"|\\.""")
_FOR_A_SHELL = re.compile(r"[$`<>|;&]")


class InstanceFiles(Problem):
    """Instances that are files for a target-runner, whose cost is the objective. It is `--problem irace`.

    An instance is a dict with the file's `path`, and with any `arguments` that follow it in a list of instances.
    Extend the class to give `features` beyond the file's size.

    Examples
    --------
    >>> class Graphs(InstanceFiles):
    ...     def features(self, instance):
    ...         return {"edges": open(instance["path"]).read().count("\\ne ")}
    """

    objective = "cost"
    meanings = {"bytes": "the size of the instance file", "lines": "the number of lines in the instance file"}

    def read(self, path: Path) -> dict[str, str] | list[dict[str, str]]:
        instances = read_instances(path)
        return instances if len(instances) > 1 else instances[0]

    def features(self, instance: dict[str, str]) -> dict[str, float]:
        if not os.path.isfile(instance["path"]):
            return {}
        content = Path(instance["path"]).read_bytes()
        return {"bytes": len(content), "lines": len(content.splitlines())}

    def evaluate(self, instance: dict[str, str], answer: float) -> float:
        if math.isinf(answer):
            raise Infeasible("the runner rejected the configuration with Inf")
        return answer


class TargetRunner(Program):
    """Named by its own file, or by its scenario's. It is called, and its output is read, as by irace 4.4."""

    def __init__(self, path: str) -> None:
        file = Path(os.path.abspath(path))
        scenario = IraceScenario.read(file) if is_scenario(file) else IraceScenario.beside(file)
        runner = scenario.program("targetRunner") if is_scenario(file) else file
        launcher = scenario.program("targetRunnerLauncher")
        evaluator = scenario.program("targetEvaluator")
        parameter_file = scenario.needed("parameterFile")
        with located(parameter_file):
            self.declared = Parameters(decode(read_bytes(parameter_file)))
        self.forbidden = self.declared.forbidden

        # The command names each program, so that all are part of the version, which survives a move of the folder.
        folder = scenario.needed("execDir")
        programs = [program for program in (launcher, runner, evaluator) if program]
        command = [os.path.join(os.curdir, os.path.relpath(program, folder)) for program in programs]
        super().__init__(command, path, self.declared.spaces, folder=folder)
        self.runner = str(runner)
        self.launcher = launcher and str(launcher)
        self.evaluator = evaluator and str(evaluator)
        self.template = _template(scenario)
        self.bound = scenario.count("boundMax")
        self.penalty = scenario.penalty
        self.retries = scenario.count("targetRunnerRetries")
        self.time_limit = scenario.count("targetRunnerTimeout") or max(self.time_limit, _BOUND_MARGIN * self.bound)
        self.deterministic = bool(scenario.count("deterministic"))
        self.definitions = [parameter_file, *filter(None, [scenario.file])]
        configurations = scenario.path("configurationsFile")
        with located(configurations or parameter_file):
            self.defaults = self.declared.defaults(decode(read_bytes(configurations)) if configurations else "")

    def __call__(self, instance: Mapping[str, str], seed: int, report: Reporter, **settings: Value) -> float:
        if not isinstance(self._problem, InstanceFiles):
            raise InputError(f"a target-runner needs instances imported with --problem {PROBLEM_NAME}")
        file = Path(instance["path"])
        if "sha256" in instance and (not file.is_file() or content_digest(file) != instance["sha256"]):
            raise InputError(f"{file} has gone or changed since it was imported. Import it again")
        switches = self.declared.switches(settings)
        arguments = instance.get("arguments", "")
        # Runners name their scratch files by the two identifiers and the seed, so these must tell runs apart.
        fields = {
            "configurationID": _identifier(switches),
            "instanceID": _identifier(instance["path"] + arguments),
            "seed": seed,
            "instance": f"{{instance}} {arguments}".strip(),
            "bound": self.bound or "",
            "targetRunnerArgs": switches,
        }
        paths = {"instance": instance["path"], "targetRunner": self.runner}
        printed = self._retried([self.launcher or self.runner, *_words(self.template, fields, paths)])
        if self.evaluator:
            race_of_one = "{configurationID} {instanceID} {seed} {instance} 1 {configurationID}"
            cost = _cost(self._printed([self.evaluator, *_words(race_of_one, fields, paths)]), "evaluator")
        else:
            cost = _cost(printed, "runner")
        return self.bound * self.penalty if self.penalty > 1 and self.bound <= cost < math.inf else cost

    def _retried(self, command: list[str]) -> str:
        for _ in range(self.retries):
            with suppress(RuntimeError, InputError):
                printed = self._printed(command)
                if not self.evaluator:
                    _cost(printed, "runner")
                return printed
        return self._printed(command)

    def _printed(self, command: list[str]) -> str:
        with self.output_of(command) as lines:
            return "".join(lines)

    def _declarations(self) -> list[object]:
        return [digest([self.declared.spelling, self.template, self.bound, self.penalty, self.retries])]


def is_target_runner(name: str) -> bool:
    """By irace's usual names, or as any file with one of those beside it."""
    file = Path(name)
    if not os.path.isfile(file) or file.suffix == ".toml":
        return False
    if is_scenario(file) or file.name.startswith(("target-runner", "target_runner")):
        return True
    return any(file.with_name(usual).is_file() for usual in ("parameters.txt", "scenario.txt"))


def _template(scenario: IraceScenario) -> str:
    template = scenario.text("targetCmdline")
    for field in ("{instance}", "{targetRunnerArgs}"):
        if field not in template:
            raise InputError(f"{scenario.file}: targetCmdline must hold {field}.")
    if sign := _shell_sign(template):
        raise InputError(f"{scenario.file}: {sign} in targetCmdline needs a shell. Move that into the runner.")
    if scenario.text("targetRunnerLauncher") and "{targetRunner}" not in template:
        return f"{{targetRunner}} {template}"
    return template


def _words(template: str, fields: Mapping[str, object], paths: Mapping[str, str]) -> list[str]:
    """Split as by a shell, though none is started. Paths go in last, so that each stays whole."""
    line = filled_in(template, fields)
    if sign := _shell_sign(line):
        raise InputError(f"{sign} in `{line}` needs a shell. Put it in single quotes, or move it into the runner")
    return [filled_in(word, paths) for word in shlex.split(line)]


def _shell_sign(line: str) -> str | None:
    found = _FOR_A_SHELL.search(_QUOTED.sub("", line))
    return found[0] if found else None


def _identifier(text: str) -> int:
    return zlib.crc32(text.encode()) % _MOST_ID


def _cost(printed: str, program: str) -> float:
    with suppress(ValueError):
        numbers = [float(word) for word in printed.split()]
        if len(numbers) in (1, 2) and not math.isnan(numbers[0]):
            return numbers[0]
    raise InputError(f"the {program} printed {printed[-200:]!r}. A cost is due, perhaps a time, and nothing else")
