"""The description.txt of an ASlib scenario."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from whywins.base.errors import InputError, located
from whywins.base.files import decode, read_bytes
from whywins.results.table import FeatureStep, Measure

Yaml = dict[str, Any]


@dataclass(frozen=True)
class Scenario:
    measure: Measure
    steps: list[FeatureStep]  # the default feature steps and those that they require, each after its requirements
    unpaid: set[str]  # features that need some other step
    feature_cutoff: float | None


def read_description(path: Path, measure_name: str | None) -> Scenario:
    with located(path):
        try:
            # As plain text, so that a step or a feature named `no` or `1.10` keeps its name.
            description = yaml.load(decode(read_bytes(path)), yaml.BaseLoader)
            known = description.get("feature_steps") or {}
            steps = _default_steps(description, known)
            return Scenario(
                measure=_measure(description, measure_name),
                steps=[
                    FeatureStep(step, _as_list(known[step].get("provides")), _as_list(known[step].get("requires")))
                    for step in steps
                ],
                unpaid={name for step in known if step not in steps for name in _as_list(known[step].get("provides"))},
                feature_cutoff=_limit(description.get("features_cutoff_time")),
            )
        except InputError:
            raise
        except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError) as error:
            raise InputError(f"this is not an ASlib description ({error!r}). Compare it with ASlib's format.") from None


def _as_list(value: str | list[str] | None) -> list[str]:
    if isinstance(value, list):
        return value
    return [] if value is None or value.lower() in ("", "?", "~", "null", "na") else [value]


def _limit(value: str | None) -> float | None:
    limits = [float(text) for text in _as_list(value)]
    return limits[0] if limits and 0 < limits[0] < float("inf") else None


def _measure(description: Yaml, wanted: str | None) -> Measure:
    names = [str(name) for name in _as_list(description["performance_measures"])]
    if wanted is not None and wanted not in names:
        raise InputError(f"the scenario has no measure {wanted!r}. Choose from {', '.join(names)}.")
    position = names.index(wanted) if wanted else 0

    def for_each_measure(key: str) -> list[str]:
        values = [value.lower() for value in _as_list(description[key])]
        return values * len(names) if len(values) == 1 else values

    kinds = for_each_measure("performance_type")
    is_runtime = kinds[position] == "runtime"
    times = [name for name, kind in zip(names, kinds, strict=False) if kind == "runtime"]
    return Measure(
        name=names[position],
        maximise=for_each_measure("maximize")[position] in ("true", "yes"),
        is_runtime=is_runtime,
        cutoff=_limit(description.get("algorithm_cutoff_time")) if is_runtime else None,
        time=times[0] if times and not is_runtime else None,
    )


def _default_steps(description: Yaml, known: Yaml) -> list[str]:
    steps: list[str] = []

    def add(step: str, waiting: tuple[str, ...]) -> None:
        if step not in steps and step not in waiting:
            for required in _as_list(known[step].get("requires")):
                add(required, (*waiting, step))
            steps.append(step)

    of_algorithms = description.get("algorithm_feature_steps") or {}
    for step in _as_list(description.get("default_steps")) or known:
        if step in known or step not in of_algorithms:
            add(step, ())
    return steps
