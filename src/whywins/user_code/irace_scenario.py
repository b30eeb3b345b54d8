"""irace's scenario file: the options that say how a configuration is run, and the instances that it is run on."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from whywins.base.errors import InputError, listing, located, unknown
from whywins.base.files import content_digest
from whywins.base.reading import data_files, decode, read_bytes
from whywins.problem.r_expressions import Token, evaluate, tokens, variable_name, variables_in

_DEFAULTS: dict[str, Any] = {
    "parameterFile": "./parameters.txt",
    "configurationsFile": "",
    "execDir": ".",
    "targetRunner": "./target-runner",
    "targetRunnerLauncher": "",
    "targetCmdline": "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}",
    "targetRunnerRetries": 0,
    "targetRunnerTimeout": 0,
    "targetEvaluator": "",
    "deterministic": 0,
    "maxTime": 0,
    "elitist": 1,
    "capping": None,
    "boundMax": 0,
    "boundPar": 1,
    "trainInstancesDir": "",
    "trainInstancesFile": "",
    "testInstancesDir": "",
    "testInstancesFile": "",
}
# These steer the race alone, so their values are not even read.
_OF_THE_RACE = """
    scenarioFile logFile recoveryFile sampleInstances testInstances testNbElites testIterationElites testType firstTest
    blockSize eachTest targetRunnerData maxExperiments minExperiments budgetEstimation minMeasurableTime parallel
    loadBalancing mpi quiet debugLevel seed softRestart softRestartThreshold elitistNewInstances elitistLimit
    cappingAfterFirstTest cappingType boundType boundDigits boundAsTimeout postselection nbIterations
    nbExperimentsPerIteration minNbSurvival nbConfigurations mu confidence instances
"""
_NOT_IMPLEMENTED = {
    "aclib": "Use a runner that prints its cost.",
    "batchmode": "Use a runner that waits for its run, and --scheduler for a cluster.",
    "targetRunnerParallel": "Use a program as the targetRunner.",
    "repairConfiguration": "Repair the settings in the runner, or list the bad ones under [forbidden].",
    "parameters": "Write them in a parameterFile.",
    "initConfigurations": "Write them in a configurationsFile.",
    "forbiddenFile": "As for irace 4, move its lines under [forbidden] in the parameter file.",
    "digits": "As for irace 4, move it under [global] in the parameter file.",
    "targetRunnerLauncherArgs": "As for irace 4, use targetCmdline.",
}
_ASSIGNMENTS = ("=", "<-")
ListedInstance = dict[str, str]
_ENTRY = re.compile(r"""(?:"([^"]*)"|'([^']*)'|(\S+))\s*(.*)""")
_LIST_NAME = re.compile(r"(.*[-_.])?instances(.list)?|(.*[-_.])?instance.list", re.IGNORECASE)
_LARGEST_LIST = 5_000_000  # bytes
_SAMPLE_LENGTH = 2000  # of a text's start, which tells a list from an instance


@dataclass(frozen=True)
class IraceScenario:
    folder: Path
    file: Path | None = None
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path) -> "IraceScenario":
        variables: dict[str, Any] = {"T": True, "F": False}
        with located(file):
            for statement in _statements(decode(read_bytes(file)).replace("\r", "\n")):
                _assign(statement, variables)
        options = {name: variables[name] for name in _DEFAULTS if variables.get(name) not in (None, "")}
        return cls(file.parent, file, options)

    @classmethod
    def beside(cls, runner: Path) -> "IraceScenario":
        files = scenario_files(runner.parent)
        if (usual := runner.with_name("scenario.txt")) in files:
            return cls.read(usual)
        if len(files) > 1:
            names = listing(file.name for file in files)
            raise InputError(f"{runner} has several scenarios: {names}. Name one of them in place of the runner.")
        return cls.read(files[0]) if files else cls(runner.parent)

    def text(self, option: str) -> str:
        return str(self.options.get(option, _DEFAULTS[option]))

    def count(self, option: str) -> int:
        value = self.options.get(option, _DEFAULTS[option])
        with suppress(ValueError):
            if float(value).is_integer() and float(value) >= 0:
                return int(float(value))
        raise InputError(f"{self.file}: {option} is {value!r}, and a whole number from 0 up is due.")

    def path(self, option: str) -> Path | None:
        return self._place(text) if (text := self.text(option)) else None

    def needed(self, option: str) -> Path:
        if not (path := self._place(self.text(option))).exists():
            raise InputError(f"{path}, the {option}, is not there. Correct the scenario, or name its file.")
        return path

    def program(self, option: str) -> Path | None:
        """A bare name is first looked for on the PATH."""
        text = self.text(option)
        if Path(text).name == text and (installed := shutil.which(text)):
            return Path(installed)
        return self.needed(option) if text else None

    @property
    def penalty(self) -> int:
        """The factor on the cost of a run that reaches `boundMax`."""
        if "capping" in self.options:
            is_capped = bool(self.count("capping"))
        else:
            is_capped = all(map(self.count, ("elitist", "maxTime")))
        return self.count("boundPar") if is_capped and self.count("boundMax") else 1

    def _place(self, text: str) -> Path:
        return Path(os.path.abspath(self.folder / os.path.expanduser(text)))


def is_scenario(file: Path) -> bool:
    name = file.name.lower()
    return (name.startswith("scenario") and name.endswith(".txt")) or name.endswith(("scenario.txt", ".scenario"))


def scenario_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*[Ss]cenario*") if is_scenario(file) and file.is_file())


def _statements(code: str) -> Iterator[list[Token]]:
    """A statement ends with its line, unless a bracket is open or an operator wants more."""
    statement: list[Token] = []
    depth = 0
    for token in tokens(code):
        depth += (token.text in "([{") - (token.text in ")]}")
        if token.text not in "\n;":
            statement.append(token)
        elif statement and not depth and (statement[-1].kind != "sign" or statement[-1].text in ")]}"):
            yield statement
            statement = []
    if statement:
        yield statement


def _assign(statement: list[Token], variables: dict[str, Any]) -> None:
    words = [token.text for token in statement]
    if len(words) < 3 or statement[0].kind != "name" or words[1] not in _ASSIGNMENTS:
        raise InputError(f"`{' '.join(words):.60}` is not implemented. Write each option as name = value.")
    name = words[0]
    expression = " ".join(words[2:])
    if name.startswith("."):  # the user's own, which matters only if an option uses it
        variables.pop(variable_name(name), None)
        with suppress(InputError):
            variables[variable_name(name)] = _value(expression, variables)
    elif name in _DEFAULTS:
        with located(name):
            variables[name] = _value(expression, variables)
    elif name in _NOT_IMPLEMENTED:
        if expression.strip("\"'") not in ("", "0", "FALSE", "F", "NULL", "NA"):
            raise InputError(f"{name} is not implemented. {_NOT_IMPLEMENTED[name]}")
    elif name not in _OF_THE_RACE.split():
        raise unknown("irace option", name, [*_DEFAULTS, *_OF_THE_RACE.split()], "Your own must start with a dot.")


def _value(expression: str, variables: dict[str, Any]) -> Any:
    if strangers := variables_in(expression) - set(variables):
        raise InputError(f"the value of {min(strangers)} is not known. Write it out, with quotes around text.")
    return evaluate(expression, variables)


def read_instances(file: Path) -> list[ListedInstance]:
    """Of a scenario, its training instances. Of a list, its entries. Any other file is one instance."""
    text = _short_text(file)
    if file.name == "scenario.txt" or (is_scenario(file) and "trainInstances" in text):
        return _training_instances(IraceScenario.read(file))
    for scenario in _scenarios_near(file):
        for part in ("train", "test"):
            if scenario.path(f"{part}InstancesFile") == Path(os.path.abspath(file)):
                return _listed_for(scenario, part)
    folders = [file.parent, Path.cwd()]
    if _LIST_NAME.fullmatch(file.stem) or _names_files(text[:_SAMPLE_LENGTH], file, folders):
        return _listed(file, folders)
    return [_of_file(file)]


def _scenarios_near(file: Path) -> list[IraceScenario]:
    scenarios = []
    for folder in (file.parent, file.parent.parent):
        with suppress(InputError):  # a scenario's faults are told when its runner is used
            scenarios.append(IraceScenario.read(folder / "scenario.txt"))
    return scenarios


def _training_instances(scenario: IraceScenario) -> list[ListedInstance]:
    if scenario.path("trainInstancesFile"):
        return _listed_for(scenario, "train")
    if not scenario.path("trainInstancesDir") or not (files := data_files(scenario.needed("trainInstancesDir"))):
        raise InputError("it has no trainInstancesFile, and no trainInstancesDir with files. Import their folder")
    return list(map(_of_file, files))


def _listed_for(scenario: IraceScenario, part: str) -> list[ListedInstance]:
    file = scenario.needed(f"{part}InstancesFile")
    if folder := scenario.path(f"{part}InstancesDir"):
        return _listed(file, [folder], prefix=f"{folder}{os.sep}")
    return _listed(file, [scenario.path("execDir") or scenario.folder, file.parent])


def _listed(file: Path, folders: Sequence[Path], prefix: str = "") -> list[ListedInstance]:
    """Either every entry starts with a file, or none does, as in a list of the names of functions."""
    with located(file):
        entries = _entries(decode(read_bytes(file)))
        files = [_found(first, folders) for first, _ in entries]
        if not entries:
            raise InputError("it lists no instance")
        if any(files) and None in files:
            raise InputError(f"{entries[files.index(None)][0]} is listed, but is not in {folders[0]}")
    instances = []
    for found, (first, arguments) in zip(files, entries, strict=True):
        instance = _of_file(found) if found else {"path": prefix + first}
        instances.append(instance | {"arguments": arguments} if arguments else instance)
    return instances


def _short_text(file: Path) -> str:
    """Empty for a file that is too large to be a list, or is no text."""
    with suppress(InputError):
        if file.stat().st_size <= _LARGEST_LIST:
            return decode(read_bytes(file))
    return ""


def _names_files(text: str, file: Path, folders: Sequence[Path]) -> bool:
    paths = [first for first, _ in _entries(text) if not first.isdigit()]  # numbers are data, whatever files are named
    return any(_found(path, folders) not in (None, file) for path in paths)


def _entries(text: str) -> list[tuple[str, str]]:
    """Each line's first word, and the rest."""
    matches = (_ENTRY.fullmatch(line.partition("#")[0].strip()) for line in text.splitlines())
    return [(match[1] or match[2] or match[3] or "", match[4]) for match in matches if match]


def _found(path: str, folders: Sequence[Path]) -> Path | None:
    places = (Path(os.path.abspath(folder / path)) for folder in folders)
    return next(filter(os.path.isfile, places), None)


def _of_file(file: Path) -> ListedInstance:
    return {"path": str(file), "sha256": content_digest(file)}
