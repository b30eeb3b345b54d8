"""Folders written by IOHprofiler and COCO. An instance is a function, a dimension and an instance number."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from whywins.base.errors import InputError, listing, located, notice
from whywins.base.reading import decode, read_bytes
from whywins.results.readers.repeats import curves_of
from whywins.results.table import Measure, ResultsTable, penalised

_HEADER = re.compile(r'^([%"]?\s?[A-Za-z].*)\n?', re.MULTILINE)
_BEST_COLUMN = 2  # in the data of an .info file, unless it has just two
_SUFFIXES = (".dat", ".tdat", ".cdat")  # a row for each target that is reached, for set budgets, and for every step
_SETTING = re.compile(r"""(\w+)\s*=\s*(?:'([^']*)'|"([^"]*)"|([^,]*))""")
_INFO_RUN = re.compile(r"(?P<instance>\d+)(?::(?P<evaluations>\d+)\|\S+)?")
_FINAL_TARGET = 1e-8  # in BBOB and CEC, a run whose error is this small has solved its function
_FUNCTIONS_WITH_TARGET = re.compile(
    r"Sphere|(Step)?Ellipsoid(Rotated)?|(Bueche|LunacekBi)?Rastrigin(Rotated)?|LinearSlope|AttractiveSector"
    r"|(Griewank)?Rosenbrock(Rotated)?|Discus|BentCigar|SharpRidge|DifferentPowers|Weierstrass|Schaffers10(00)?"
    r"|Schwefel|Gallagher(101|21)|Katsuura|ManyAffine|CEC2022\w+"
)
_OF_THE_PROBLEM = {"suite", "funcId", "funcName", "DIM", "Precision", "maximization"}
_OF_THE_LOGGER = {"algId", "logger", "data_format", "coco_version"}
_DEFAULT_NAMES = ("ALG", "algorithm_name")  # what the loggers call an algorithm that was given no name
_REPETITION = re.compile(r"(\w*_)?(seed|run|rep|repeat|repetition|trial|batch)(_?(id|nr|number|index))?", re.IGNORECASE)


@dataclass(frozen=True)
class RunRows:
    """One run. Its rows are read when first needed, as those of a run that was still going may be cut off."""

    header: str
    body: str

    @property
    def is_cocos(self) -> bool:
        return self.header.startswith("%")

    @property
    def points(self) -> np.ndarray:
        """Rows of evaluations, those of constraints included, and value."""
        return np.column_stack([self._rows[:, 0] + self.constraint_evaluations, self._rows[:, -1]])

    @property
    def constraint_evaluations(self) -> np.ndarray:
        return self._rows[:, 1] if re.search(r"\bg\sevaluations", self.header) else np.zeros(len(self._rows))

    @cached_property
    def _rows(self) -> np.ndarray:
        columns = (0, 1, self._value_column())
        return np.loadtxt(self.body.splitlines(), usecols=columns, ndmin=2) if self.body else np.empty((0, 3))

    def _value_column(self) -> int:
        if self.is_cocos:
            return _BEST_COLUMN
        if self.header.startswith('"'):
            return min(_BEST_COLUMN, len(shlex.split(self.header)) - 1)
        names = self.header.split()
        for name in ("raw_y", "raw_y_best"):
            if name in names:
                return names.index(name)
        raise InputError(f"its data has no column raw_y, among {listing(names)}. Log the runs with it.")


def blocks_of_json(log: Path, name: str, bests: Sequence[Mapping[str, float] | None]) -> list[RunRows]:
    """Of the runs with these best points. ioh does not list a run that found no feasible point."""
    blocks = _blocks(log, name)
    if len(blocks) > len(bests):
        remaining = iter(blocks)
        found = [block for best in bests if (block := next((one for one in remaining if _holds(one, best)), None))]
        if len(found) == len(bests):
            notice(f"{log}: runs that it does not list, as unfinished or never feasible, are left out of {name}.")
            return found
    return _first(blocks, len(bests), name)


def blocks_of_info(log: Path, name: str, count: int) -> list[tuple[RunRows, ...]]:
    """Of the first runs, from each kind of data file, as each holds other points."""
    kinds = [str(Path(name.replace("\\", "/")).with_suffix(suffix)) for suffix in _SUFFIXES]
    present = [kind for kind in kinds if (log.parent / kind).is_file()] or [name]
    files = {kind: [block for block in _blocks(log, kind) if block.body] for kind in present}
    used = [_first(blocks, count, kind) for kind, blocks in files.items() if blocks or kind == present[0]]
    return list(zip(*used, strict=True))


def _blocks(log: Path, name: str) -> list[RunRows]:
    path = log.parent / name.replace("\\", "/")
    if not path.resolve().is_relative_to(log.parent.resolve()):
        raise InputError(f"its data file {name} is outside its folder. Move it in.")
    with located(name):
        parts = _HEADER.split(decode(read_bytes(path)).replace("\r\n", "\n").replace("\r", "\n"))
    return [RunRows(header, body.strip()) for header, body in zip(parts[1::2], parts[2::2], strict=True)]


def _first(blocks: list[RunRows], count: int, name: str) -> list[RunRows]:
    """One more is a run that was still going."""
    if not count <= len(blocks) <= count + 1:
        raise InputError(f"{name} holds {len(blocks)} runs, and the log lists {count}. Copy the folder again.")
    return blocks[:count]


def _holds(block: RunRows, best: Mapping[str, float] | None) -> bool:
    evaluations, values = block.points.T
    return best is not None and bool(np.isclose(values[evaluations == best["evals"]], best["y"]).any())


@dataclass(frozen=True, eq=False)
class LoggedRun:
    algorithm: str
    attributes: dict[str, str]  # of the experiment
    run_attributes: dict[str, str]  # which may be settings or outcomes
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
    # ioh calls these functions maximised, but logs their distance from the optimum.
    maximise = bool(log["maximization"]) and not function_name.startswith("CEC2013")
    name = str(log["algorithm"]["name"])
    stated = {key: str(value) for pair in log.get("experiment_attributes", []) for key, value in pair.items()}
    for scenario in log["scenarios"]:
        blocks = blocks_of_json(path, scenario["path"], [run.get("best") for run in scenario["runs"]])
        for run, block in zip(scenario["runs"], blocks, strict=True):
            points = _with_best(block.points, run.get("best"), maximise)
            yield LoggedRun(
                algorithm=name,
                attributes=_attributes(path, name, {"info": str(log["algorithm"].get("info", "")), **stated}),
                run_attributes={key: str(run.get(key, "")) for key in log.get("run_attributes", [])},
                suite=log.get("suite", "").removeprefix("unknown_suite"),
                function=f"f{log['function_id']}_{function_name}".rstrip("_"),
                dimension=int(scenario["dimension"]),
                number=int(run["instance"]),
                maximise=maximise,
                points=_until(points, run.get("evals", 0), maximise),
                target=_FINAL_TARGET if _FUNCTIONS_WITH_TARGET.fullmatch(function_name) else None,
            )


def _with_best(points: np.ndarray, best: dict[str, float] | None, maximise: bool) -> np.ndarray:
    """The data may skip the run's best point. Any that seems better still broke a constraint, and does not count."""
    if not best or not len(points):
        return points
    if best["evals"] not in points[:, 0]:
        points = np.vstack([points, [float(best["evals"]), float(best["y"])]])
    evaluations, values = points.T
    best_value = values[evaluations == best["evals"]][0]
    return points[~(values > best_value if maximise else values < best_value)]


def _info_runs(path: Path) -> Iterator[LoggedRun]:
    for name, listed in _info_entries(path).items():
        # A run that is listed without its count never ended.
        count = max((place for place, (_, run) in enumerate(listed, 1) if run["evaluations"]), default=0)
        for (settings, run), blocks in zip(listed[:count], blocks_of_info(path, name, count), strict=True):
            if not run["evaluations"]:
                continue
            is_minimised = blocks[0].is_cocos or "bbob" in settings.get("suite", "").lower()
            maximise = settings.get("maximization", str(not is_minimised)).upper().startswith(("T", "1"))
            evaluations = int(run["evaluations"]) + max(block.constraint_evaluations.max() for block in blocks)
            stated = {key: text for key, text in settings.items() if key not in _OF_THE_PROBLEM | _OF_THE_LOGGER}
            yield LoggedRun(
                algorithm=settings["algId"],
                attributes=_attributes(path, settings["algId"], stated),
                run_attributes={},
                suite=settings.get("suite", ""),
                function=f"f{settings['funcId']}",
                dimension=int(settings["DIM"]),
                number=int(run["instance"]),
                maximise=maximise,
                points=_until(np.vstack([block.points for block in blocks]), evaluations, maximise),
                target=_info_target(settings),
            )


def _info_entries(path: Path) -> dict[str, list[tuple[dict[str, str], re.Match[str]]]]:
    """The runs of each data file. A line of settings and a comment precede each line that lists some."""
    settings: dict[str, str] = {}
    listed: dict[str, list[tuple[dict[str, str], re.Match[str]]]] = {}
    for line in filter(None, map(str.strip, decode(read_bytes(path)).splitlines())):
        if line.startswith("%"):
            settings = settings | {"info": line.lstrip("% ")}
        elif "=" in line.partition(",")[0]:
            settings = {key: "".join(texts).strip() for key, *texts in _SETTING.findall(line)}
            if "funcId" not in settings:
                raise InputError("only COCO's logs of one objective are read. Remove this one.")
        else:
            name, *entries = map(str.strip, line.split(","))
            runs = filter(None, map(_INFO_RUN.match, entries))
            listed.setdefault(name, []).extend((settings, run) for run in runs if run["evaluations"] != "0")
    return listed


def _attributes(log: Path, algorithm: str, stated: dict[str, str]) -> dict[str, str]:
    return stated | {"folder": log.parent.name} if algorithm in _DEFAULT_NAMES else stated


def _info_target(settings: dict[str, str]) -> float | None:
    if "Precision" in settings:
        return float(settings["Precision"])
    return _FINAL_TARGET if settings.get("suite", "").lower().startswith("bbob") else None


def _until(points: np.ndarray, evaluations: float, maximise: bool) -> np.ndarray:
    """The points, and one more at the end of the run."""
    values = points[np.isfinite(points[:, 1]), 1]
    if not len(values) or evaluations <= points[:, 0].max():
        return points
    return np.vstack([points, [evaluations, values.max() if maximise else values.min()]])


def _algorithm_names(logged: list[LoggedRun], instances: pd.Series) -> pd.Series:
    """Runs of one name on one instance are repetitions only if their settings agree. If not, the name shows them."""
    names = pd.Series([run.algorithm for run in logged]).str.normalize("NFC")
    of_experiments = pd.DataFrame([run.attributes for run in logged]).fillna("")
    of_runs = pd.DataFrame([run.run_attributes for run in logged]).fillna("")
    # A remark comes last, as it often repeats what the attributes say.
    keys = sorted(of_experiments, key=lambda key: key in ("info", "algInfo", "folder"))
    for attributes, key in [*((of_experiments, key) for key in keys), *((of_runs, key) for key in of_runs)]:
        if _REPETITION.fullmatch(key):
            continue
        for _, values in attributes[key].groupby(names.copy()):
            counts = values.groupby([instances, values]).size().unstack(fill_value=0)
            differs = (counts > 0).sum(axis=1).max() > 1
            # An outcome, such as a run's seconds, does not take each of its values equally often on every instance.
            is_setting = attributes is of_experiments or (np.ptp(counts.to_numpy()) == 0 and values.duplicated().any())
            if differs and is_setting:
                names[values.index] += (f"/{key}=" + values).where(values != "", "")
    return names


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
    runs = pd.DataFrame({"instance": about["name"], "algorithm": _algorithm_names(logged, about["name"])})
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
