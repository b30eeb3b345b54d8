"""Studies: steps in TOML that each call one public function. Every step is checked before the first one runs."""

import inspect
import json
import os
import re
import shlex
import tomllib
import types
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

import whywins
from whywins.api.access import StoreLike, opened
from whywins.api.options import SchedulerLike
from whywins.api.provenance import versions
from whywins.api.reports import save_figures, save_tables
from whywins.base.errors import InputError, located, notice, unknown
from whywins.base.files import FilePath, check_writable, overwriting, write_text
from whywins.base.findings import Findings
from whywins.base.reading import decode, read_bytes
from whywins.intervention.explanation import Explanation
from whywins.report.output import chapters_by_title, write_page
from whywins.report.page import Record, fact_rows
from whywins.results.receipts import Receipt, Studied

ACTIONS = (
    "fetch",
    "generate",
    "sample",
    "import_instances",
    "import_results",
    "run",
    "prove",
    "compare",
    "explain",
    "select",
    "verify",
    "ablate",
    "components",
    "redesign",
    "separate",
    "evolve",
    "redraw",
)
_SHARED = ("runs", "seed")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}
_PATH_KEYS = ("source", "sources", "features", "optima")
_DATA = "{data}"
_STEPS_NOTE = "This runs every step. The steps' own commands need the study's store."


@dataclass(frozen=True)
class StudyStep:
    action: str
    arguments: dict[str, Any]

    @property
    def function(self) -> Callable[..., Findings]:
        return getattr(whywins, self.action)

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    @property
    def runs_algorithms(self) -> bool:
        """In an import, `algorithms` names columns."""
        return self.action != "import_results"


@dataclass(frozen=True)
class Study:
    title: str
    shared: dict[str, int]  # given to each step that takes them
    steps: dict[str, StudyStep]


def read_study(file: Path, miniature: bool) -> Study:
    try:
        written = tomllib.loads(decode(read_bytes(file)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML ({error}). Correct it.") from None
    title = str(written.pop("title", file.stem))
    listed = written.pop("step", None)
    if not isinstance(listed, list) or not listed or not all(isinstance(step, dict) for step in listed):
        raise InputError("it has no steps. Start each with [[step]].")
    shared = _at_scale(written, miniature)
    if strangers := set(shared) - set(_SHARED):
        raise unknown("setting", strangers.pop(), ["title", *_SHARED, "miniature"])
    for name, value in shared.items():
        _check_kind(name, value, int)
    steps: dict[str, StudyStep] = {}
    for number, table in enumerate(listed, 1):
        arguments = _at_scale(table, miniature)
        action = arguments.pop("do", None)
        name = str(arguments.pop("id", f"{number}-{action}"))
        with located(f"step {name}"):
            if name in steps or not re.fullmatch(r"[\w-]+", name):
                raise InputError("give each step its own id, of letters, digits and hyphens.")
            if not arguments.pop("skip", False):
                step = StudyStep(_action_named(action), arguments)
                _check(step, earlier=steps)
                steps[name] = step
    return Study(title, shared, steps)


def _at_scale(table: dict[str, Any], miniature: bool) -> dict[str, Any]:
    """The table with or without its small settings, and with its keys as Python spells them."""
    small = table.pop("miniature", {})
    chosen = table | small if miniature else table
    return {key.replace("-", "_"): value for key, value in chosen.items()}


def _action_named(written: object) -> str:
    action = "import_instances" if written == "import" else str(written).replace("-", "_")
    if action not in ACTIONS:
        raise unknown("action", action, ACTIONS, "Name one with `do`.")
    return action


def _check(step: StudyStep, earlier: Collection[str]) -> None:
    arguments = step.arguments
    if step.runs_algorithms and not isinstance(arguments.get("algorithms", []), list):
        raise InputError('write the algorithms as a list, such as ["ffd", "djt"].')
    if strangers := set(arguments) - set(step.parameters):
        raise unknown("key", strangers.pop(), sorted(set(step.parameters) - {"store"}))
    for name, parameter in step.parameters.items():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if name in arguments:
            _check_kind(name, arguments[name], parameter.annotation)
        elif parameter.default is parameter.empty and not is_variadic:
            raise InputError(f"it needs `{name}`. Add it.")
    if "model" in arguments and arguments["model"] not in earlier:
        raise unknown("earlier step", str(arguments["model"]), list(earlier))


def _check_kind(name: str, value: object, annotation: object) -> None:
    """Where a parameter takes only plain values, or a list of them. A number in quotes is the usual slip."""
    alternatives = get_args(annotation) if isinstance(annotation, types.UnionType) else [annotation]
    kinds = set(alternatives) - {types.NoneType}
    accepted = kinds | {int} if float in kinds else kinds
    if get_origin(annotation) is Sequence and get_args(annotation)[0] in _KINDS:
        if not isinstance(value, list):
            raise InputError(f"{name} = {value!r} is of the wrong kind. Write a list, in brackets.")
        for item in value:
            _check_kind(name, item, get_args(annotation)[0])
    elif kinds <= set(_KINDS) and type(value) not in accepted:
        wanted = " or ".join(text for kind, text in _KINDS.items() if kind in kinds)
        advice = ", without quotes" if isinstance(value, str) else ""
        raise InputError(f"{name} = {value!r} is of the wrong kind. Write {wanted}{advice}.")


def study(
    file: FilePath,
    out: FilePath | None = None,
    data: FilePath | None = None,
    miniature: bool = False,
    jobs: int | None = None,
    scheduler: SchedulerLike = None,
    store: StoreLike = None,
    overwrite: bool = False,
) -> Studied:
    """Run a study, and write its tables, figures and report. Finished runs are never repeated.

    Parameters
    ----------
    file
        The study, in TOML.
    out
        The folder to write in. By default, `out` beside the file.
    data
        The folder that `{data}` stands for in the file.
    miniature
        Apply each step's small settings.
    jobs, scheduler, store
        As for `run`. The store is by default `study.db` in `out`.
    overwrite
        Replace files that whywins did not write.

    Returns
    -------
    A receipt with `report`, and each step's conclusions in `steps`.

    Examples
    --------
    >>> with open("study.toml", "w") as file:
    ...     print('title = "Two heuristics"', file=file)
    ...     print('[[step]]', 'id = "pair"', 'do = "compare"', sep="\\n", file=file)
    ...     print('algorithms = ["ffd", "djd"]', 'on = "small"', sep="\\n", file=file)
    >>> whywins.study("study.toml", store="whywins.db").report
    'out/report.html'
    """
    file = Path(file)
    with located(file):
        declared = read_study(file, miniature)
    places = _Places(file.parent, data or os.environ.get("WHYWINS_REFERENCE_DATA"))
    folder = Path(out) if out else file.parent / "out"
    record: dict[str, Any] = {
        "study": file.name,
        "miniature": miniature,
        "seed": declared.shared.get("seed", 0),
        "versions": versions(),
    }
    results: dict[str, Findings] = {}
    with overwriting(overwrite):
        check_writable(folder / "report.html")
        check_writable(folder / "study.json")
        with opened(store or os.environ.get("WHYWINS_STORE") or folder / "study.db", create=True) as source:
            shared = {**declared.shared, "jobs": jobs, "scheduler": scheduler, "store": source}
            for number, (name, step) in enumerate(declared.steps.items(), 1):
                notice(f"Step {number} of {len(declared.steps)}: {name}")
                with located(f"{file}, step {name}"):
                    results[name] = _perform(step, shared, results, places)
                _save(results[name], name, folder)
        steps = {name: {"do": step.action, **step.arguments} for name, step in declared.steps.items()}
        write_text(folder / "study.json", json.dumps(record | {"steps": steps}, indent=1))
        whole = Record([_command(file, out, places.data, store, miniature)], fact_rows(record), _STEPS_NOTE)
        report = write_page(chapters_by_title(results), folder / "report.html", declared.title, whole)
    conclusions = {name: result.conclusions() for name, result in results.items()}
    return Studied(report=str(report), steps=conclusions, **record)


def _command(file: Path, out: FilePath | None, data: FilePath | None, store: StoreLike, miniature: bool) -> str:
    words = ["whywins", "study", str(file)]
    if out:
        words += ["--out", str(out)]
    if data:
        words += ["--data", str(data)]
    if isinstance(store, str | Path):
        words += ["--store", str(store)]
    if miniature:
        words.append("--miniature")
    return shlex.join(words)


@dataclass(frozen=True)
class _Places:
    """Where the files that a study names are, from whichever folder it is run."""

    home: Path
    data: FilePath | None

    def of_data(self, written: str | list[str], optional: bool) -> object:
        if isinstance(written, list):
            return [self.of_data(path, optional) for path in written]
        if _DATA not in written:
            return written if "://" in written else self.home / written
        if self.data:
            return written.replace(_DATA, str(self.data))
        if optional:
            return None
        raise InputError(f"it reads {written}. Say which folder that is with --data.")

    def of_code(self, spec: object) -> object:
        name, colon, rest = str(spec).partition(":")
        file = self.home / name
        return os.path.relpath(file) + colon + rest if file.is_file() else spec


def _perform(
    step: StudyStep, shared: Mapping[str, object], results: Mapping[str, Findings], places: _Places
) -> Findings:
    arguments = {key: value for key, value in shared.items() if key in step.parameters}
    algorithms: list[object] = []
    for key, value in step.arguments.items():
        if key in _PATH_KEYS:
            arguments[key] = places.of_data(value, optional=step.action == "fetch")  # it downloads instead
        elif key == "algorithms" and step.runs_algorithms:
            algorithms = [places.of_code(spec) for spec in value]
        elif key == "indicators":
            arguments[key] = [places.of_code(spec) for spec in value]
        elif key == "problem":
            arguments[key] = places.of_code(value)
        elif key == "model":
            arguments[key] = results[value]
        else:
            arguments[key] = value
    return step.function(*algorithms, **arguments)


def _save(result: Findings, name: str, folder: Path) -> None:
    if not isinstance(result, Receipt):
        save_tables(result, folder / "tables", name)
        save_figures(result, folder / "figures", ("svg", "pdf"), name)
        write_text(folder / "results" / f"{name}.json", json.dumps(result.to_dict(), indent=1))
    if isinstance(result, Explanation):
        result.save(folder / "models" / f"{name}.json")
