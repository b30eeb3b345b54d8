"""Running a study: steps that each call one public function."""

import json
import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whywins.api.access import StoreLike, opened
from whywins.api.options import SchedulerLike
from whywins.api.provenance import versions
from whywins.api.reports import save_figures, save_tables
from whywins.api.study_files import Step, read_study
from whywins.base.errors import InputError, located
from whywins.base.files import FilePath, check_writable, write_text
from whywins.base.findings import Findings
from whywins.base.notices import notice
from whywins.base.ownership import overwriting
from whywins.intervention.explanation import Explanation
from whywins.report.output import chapters_by_title, write_page
from whywins.report.record import Record, fact_rows
from whywins.results.receipts import Receipt, Studied

_PATH_KEYS = ("source", "sources", "features", "optima")
_DATA = "{data}"
_STEPS_NOTE = "This runs every step. The steps' own commands need the study's store."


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


def _perform(step: Step, shared: Mapping[str, object], results: Mapping[str, Findings], places: _Places) -> Findings:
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
