"""Experiments declared in TOML: steps that each call one public function."""

import inspect
import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

import whywins
from whywins.api.access import StoreLike, opened
from whywins.api.setting import setting_for, versions
from whywins.base.documents import plain
from whywins.base.errors import InputError, located, unknown
from whywins.base.files import FilePath, decode, read_bytes, write_text
from whywins.base.findings import Findings, Receipt, counted
from whywins.base.notices import notice
from whywins.report.output import save_figures, save_tables, write_report

ACTIONS = ("fetch", "generate", "sample", "import_instances", "import_results", "run", "prove", "compare", "explain",
           "select", "verify", "components", "redesign", "evolve", "redraw")  # fmt: skip
_PATHS = ("source", "sources", "features", "optima")
_RUNNING = set(list(inspect.signature(setting_for).parameters)[4:])


def study(
    file: FilePath,
    out: FilePath | None = None,
    data: FilePath | None = None,
    miniature: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
    store: StoreLike = None,
) -> Receipt:
    """Run a study, and write its tables, figures and report in `out`. Finished runs are never repeated.

    `data` is what {data} stands for in the file. `miniature` applies each step's small settings.
    """
    data = data or os.environ.get("WHYWINS_REFERENCE_DATA")
    with located(file):
        title, shared, steps = _read(Path(file), miniature)
    folder = Path(out) if out else Path(file).parent / "out"
    results: dict[str, Findings] = {}
    with opened(store or os.environ.get("WHYWINS_STORE") or folder / "study.db", create=True) as source:
        shared |= {"jobs": jobs, "scheduler": scheduler, "store": source}
        for number, (name, step) in enumerate(steps.items(), 1):
            notice(f"Step {number} of {len(steps)}: {name}")
            with located(f"{file}, step {name}"):
                result = results[name] = _perform(step, shared, results, Path(file).parent, str(data) if data else None)
            if not isinstance(result, Receipt):
                save_tables(result, folder / "tables", name)
                save_figures(result, folder / "figures", ("svg", "pdf"), name)
                write_text(folder / "results" / f"{name}.json", json.dumps(plain(result.to_dict()), indent=1))
            if hasattr(result, "export"):
                result.save(folder / "models" / f"{name}.json")  # type: ignore[attr-defined]
    record = {"study": Path(file).name, "miniature": miniature, "seed": shared.get("seed", 0), "versions": versions()}
    write_text(folder / "study.json", json.dumps(record | {"steps": steps}, indent=1))
    report = write_report(results, folder / "report.html", title, record)
    facts = {"report": str(report), **record, "steps": {name: result.conclusions() for name, result in results.items()}}
    return Receipt(
        [f"Ran {counted(len(steps), 'step')}. The report is {report}, with tables and figures beside it."], facts
    )


def _read(file: Path, miniature: bool) -> tuple[str, dict[str, Any], dict[str, dict[str, Any]]]:
    """Every step is checked before the first one runs."""
    try:
        shared = tomllib.loads(decode(read_bytes(file)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML ({error}). Correct it.") from None
    title, listed, small = (str(shared.pop("title", file.stem)), shared.pop("step", None), shared.pop("miniature", {}))
    if not isinstance(listed, list) or not listed or not all(isinstance(step, dict) for step in listed):
        raise InputError("it has no steps. Start each with [[step]].")
    shared |= small if miniature else {}
    if strangers := set(shared) - {"runs", "seed"}:
        raise unknown("setting", strangers.pop(), ["title", "runs", "seed", "miniature"])
    steps: dict[str, dict[str, Any]] = {}
    for number, step in enumerate(listed, 1):
        small = step.pop("miniature", {})
        step = {key.replace("-", "_"): value for key, value in (step | (small if miniature else {})).items()}
        name = str(step.pop("id", f"{number}-{step.get('do')}"))
        with located(f"step {name}"):
            if name in steps or not re.fullmatch(r"[\w-]+", name):
                raise InputError("give each step its own id, of letters, digits and hyphens.")
            if not step.pop("skip", False):
                _check(step, steps)
                steps[name] = step
    return title, shared, steps


def _function(step: dict[str, Any]) -> Any:
    action = {"import": "import_instances"}.get(named := str(step.get("do")).replace("-", "_"), named)
    if action not in ACTIONS:
        raise unknown("action", named, ACTIONS, "Name one with `do`.")
    return getattr(whywins, action)


def _keys(function: Any) -> set[str]:
    from whywins.binpacking.formats.options import ReadOptions
    from whywins.results.readers.options import TableOptions

    own = set(inspect.signature(function).parameters)
    options = vars(TableOptions() if function is whywins.import_results else ReadOptions())
    return own - {"running", "options"} | (
        _RUNNING if "running" in own else set(options) if "options" in own else set()
    )


def _check(step: dict[str, Any], earlier: dict[str, Any]) -> None:
    function = _function(step)
    if strangers := set(step) - _keys(function) - {"do"}:
        raise unknown("key", strangers.pop(), sorted(_keys(function) - {"store"}))
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.default is parameter.empty and not parameter.kind.name.startswith("VAR") and name not in step:
            raise InputError(f"it needs `{name}`. Add it.")
        if name in step and type(parameter.default) in (int, bool) and type(step[name]) is not type(parameter.default):
            raise InputError(
                f"{name} = {step[name]!r} is of the wrong kind. Write it like {json.dumps(parameter.default)}."
            )
    if "model" in step and step["model"] not in earlier:
        raise unknown("earlier step", str(step["model"]), earlier)


def _perform(
    step: dict[str, Any], shared: dict[str, Any], results: dict[str, Findings], home: Path, data: str | None
) -> Findings:
    def place(path: Any) -> Any:
        if isinstance(path, list):
            return [place(each) for each in path]
        if "{data}" in path and data is None:
            if function is whywins.fetch:
                return None
            raise InputError(f"it reads {path}. Say which folder that is with --data.")
        return path.replace("{data}", data) if "{data}" in path else path if "://" in path else home / path

    function = _function(step)
    arguments = {key: value for key, value in shared.items() if key in _keys(function)}
    arguments |= {key: place(value) if key in _PATHS else value for key, value in step.items() if key != "do"}
    if "model" in step:
        arguments["model"] = results[step["model"]]
    return function(*([] if function is whywins.import_results else arguments.pop("algorithms", [])), **arguments)
