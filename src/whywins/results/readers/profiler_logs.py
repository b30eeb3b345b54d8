"""Folders written by IOHprofiler and COCO. An instance is a function, a dimension and an instance number."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing, located
from whywins.base.files import decode, read_bytes
from whywins.results.readers.checkpoints import curves_of
from whywins.results.table import Measure, ResultsTable, penalised

_SETTING = re.compile(r"""(\w+)\s*=\s*(?:'([^']*)'|"([^"]*)"|([^,]*))""")
_INFO_RUN = re.compile(r"(?P<instance>\d+)(?::(?P<evaluations>\d+)\|\S+)?")
_FINAL_TARGET = 1e-8  # in BBOB and CEC, a run whose error is this small has solved its function
_FUNCTIONS_WITH_TARGET = re.compile(
    r"Sphere|(Step)?Ellipsoid(Rotated)?|(Bueche|LunacekBi)?Rastrigin(Rotated)?|LinearSlope|AttractiveSector"
    r"|(Griewank)?Rosenbrock(Rotated)?|Discus|BentCigar|SharpRidge|DifferentPowers|Weierstrass|Schaffers10(00)?"
    r"|Schwefel|Gallagher(101|21)|Katsuura|ManyAffine|CEC2022\w+"
)
_COCO_VALUE_COLUMN = 2  # after the counts of evaluations and of constraint evaluations


@dataclass(frozen=True, eq=False)
class LoggedRun:
    algorithm: str
    suite: str
    function: str
    dimension: int
    number: int
    maximise: bool
    points: np.ndarray  # rows of evaluations and value
    target: float | None  # the error at which its suite counts the function as solved

    @property
    def points_until_target(self) -> np.ndarray:
        """A run that reaches the target ends there. How far it overshoots is luck, and no quality."""
        if self.target is None or self.maximise:
            return self.points
        evaluations, values = self.points.T
        is_solved = values <= self.target
        is_error = not (values < -self.target).any()  # older logs hold the value, which may be far below zero
        if not is_solved.any() or not is_error:
            return self.points
        end = evaluations[is_solved].min()
        return np.vstack([self.points[evaluations < end], [end, self.target]])


def log_files(folder: Path) -> list[Path]:
    found = [*folder.rglob("IOHprofiler*.json"), *folder.rglob("*.info")]
    return sorted(path for path in found if path.is_file() and not path.name.startswith("."))


def read_logs(files: list[Path]) -> ResultsTable:
    logged: list[LoggedRun] = []
    for path in files:
        with located(path):
            try:
                logged += _ioh_runs(path) if path.suffix == ".json" else _info_runs(path)
            except InputError:
                raise
            except (ValueError, LookupError, TypeError) as error:
                raise InputError(f"this is no whole IOHprofiler or COCO log ({error!r}). Remove it.") from None
    if not logged:
        raise InputError(f"{files[0].parent}: its logs hold no finished run.")
    if len({run.maximise for run in logged}) > 1 or len({path.suffix for path in files}) > 1:
        raise InputError("These logs differ in their format or direction. Import each kind from a folder of its own.")
    return _table(logged)


def _ioh_runs(path: Path) -> Iterator[LoggedRun]:
    log = json.loads(decode(read_bytes(path)))
    function_name = log.get("function_name", "")
    maximise = bool(log["maximization"])
    for scenario in log["scenarios"]:
        blocks = _blocks(path, scenario["path"], len(scenario["runs"]))
        for run, points in zip(scenario["runs"], blocks, strict=False):
            if len(points):
                # The log may skip the best point, and the end of the run.
                best = run.get("best", {})
                if not np.any(points[:, 0] == best.get("evals", points[0, 0])):
                    points = np.vstack([points, [float(best["evals"]), float(best["y"])]])
            yield LoggedRun(
                algorithm=str(log["algorithm"]["name"]),
                suite="",
                function=f"f{log['function_id']}_{function_name}".rstrip("_"),
                dimension=int(scenario["dimension"]),
                number=int(run["instance"]),
                maximise=maximise,
                points=_until(points, run.get("evals"), maximise),
                target=_FINAL_TARGET if _FUNCTIONS_WITH_TARGET.fullmatch(function_name) else None,
            )


def _info_runs(path: Path) -> Iterator[LoggedRun]:
    """Blocks of a line of settings, a comment, and a line that names a data file and lists its runs."""
    settings: dict[str, str] = {}
    listed: dict[str, list[tuple[dict[str, str], re.Match[str]]]] = {}
    for line in map(str.strip, decode(read_bytes(path)).splitlines()):
        if not line or line.startswith("%"):
            continue
        if "=" in line.partition(",")[0]:
            settings = {key: "".join(texts).strip() for key, *texts in _SETTING.findall(line)}
            if "funcId" not in settings:
                raise InputError("only COCO's logs of one objective are read. Remove this one.")
            continue
        name, *entries = map(str.strip, line.split(","))
        listed.setdefault(name, []).extend((settings, run) for entry in entries if (run := _INFO_RUN.match(entry)))
    for name, runs in listed.items():
        for (settings, run), points in zip(runs, _blocks(path, name, len(runs)), strict=False):
            maximise = settings.get("maximization", "F").upper().startswith("T")
            if run["evaluations"]:  # a run that is listed without its count never ended
                yield LoggedRun(
                    algorithm=settings["algId"],
                    suite=settings.get("suite", ""),
                    function=f"f{settings['funcId']}",
                    dimension=int(settings["DIM"]),
                    number=int(run["instance"]),
                    maximise=maximise,
                    points=_until(points, int(run["evaluations"]), maximise),
                    target=_info_target(settings),
                )


def _info_target(settings: dict[str, str]) -> float | None:
    if "Precision" in settings:
        return float(settings["Precision"])
    return _FINAL_TARGET if settings.get("suite", "").lower().startswith("bbob") else None


def _blocks(log: Path, name: str, expected: int) -> list[np.ndarray]:
    """The points of each run in a data file, in which a header line starts each run."""
    path = log.parent / name.replace("\\", "/")
    if not path.resolve().is_relative_to(log.parent.resolve()):
        raise InputError(f"its data file {name} is outside its folder. Move it in.")
    with located(name):
        parts = re.split(r'^([%"]?\s?[A-Za-z].*)\n?', decode(read_bytes(path)), flags=re.MULTILINE)
        blocks = []
        for header, body in zip(parts[1::2], parts[2::2], strict=True):
            lines = body.strip().splitlines()
            columns = (0, _value_column(header))
            blocks.append(np.loadtxt(lines, usecols=columns, ndmin=2) if lines else np.empty((0, 2)))
        # One more is a run that was still going.
        if not expected <= len(blocks) <= expected + 1:
            raise InputError(f"it holds {len(blocks)} runs, and the log lists {expected}. Copy the folder again.")
        return blocks


def _value_column(header: str) -> int:
    if header.startswith(("%", '"')):
        return _COCO_VALUE_COLUMN
    names = header.split()
    for name in ("raw_y", "raw_y_best"):
        if name in names:
            return names.index(name)
    raise InputError(f"it has no column raw_y, among {listing(names)}. Log the runs with it.")


def _until(points: np.ndarray, evaluations: float | None, maximise: bool) -> np.ndarray:
    """The points, and one more at the end of the run."""
    values = points[np.isfinite(points[:, 1]), 1]
    if evaluations is None or not len(values) or evaluations <= points[:, 0].max():
        return points
    return np.vstack([points, [evaluations, values.max() if maximise else values.min()]])


def _table(logged: list[LoggedRun]) -> ResultsTable:
    several_suites = len({run.suite for run in logged} - {""}) > 1
    about = pd.DataFrame(
        {
            "group": [f"{run.suite}_{run.function}" if several_suites else run.function for run in logged],
            "dimension": [run.dimension for run in logged],
        }
    )
    about["name"] = [
        f"{group}_d{run.dimension}_i{run.number}" for group, run in zip(about["group"], logged, strict=True)
    ]
    measure = Measure("value", logged[0].maximise, time="evaluations")
    counted = [run.points_until_target for run in logged]
    points = pd.DataFrame(np.vstack(counted), columns=["evaluations", "value"])
    points["curve"] = np.repeat(np.arange(len(logged)), list(map(len, counted)))
    curves = curves_of(points, len(logged), measure.sign)
    algorithms = [unicodedata.normalize("NFC", run.algorithm) for run in logged]
    runs = pd.DataFrame({"instance": about["name"], "algorithm": algorithms})
    runs["run"] = runs.groupby(["instance", "algorithm"]).cumcount()
    best = curves.last(curves.values)
    runs["value"], runs["failed"] = penalised(best, np.isnan(best), measure)
    runs["time"] = curves.last(curves.evaluations)
    runs["curve"] = np.arange(len(runs))
    about = about.set_index(about["name"].rename("instance")).drop_duplicates("name").sort_index()
    functions = pd.get_dummies(about["group"], prefix="function", prefix_sep="=")
    return ResultsTable(
        instances=about[["name"]].assign(family=about["group"], group=about["group"]),
        features=about[["dimension"]].join(functions if functions.shape[1] > 1 else []).astype(float),
        runs=runs,
        measure=measure,
        algorithms=tuple(runs["algorithm"].unique()),
        curves=curves,
    )
