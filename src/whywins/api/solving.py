"""One instance at a time: read it, measure it, pack it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from whywins.api.access import StoreLike
from whywins.api.catalogue import resolve
from whywins.base.errors import InputError, located
from whywins.base.files import FilePath
from whywins.base.findings import Receipt
from whywins.base.parallel import in_parallel
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.formats.sources import read_path
from whywins.binpacking.indicators import instance_indicators
from whywins.binpacking.instance import Instance
from whywins.problem.algorithm import Solution, run_once
from whywins.tabular.spreadsheet import write_csv
from whywins.user_code.trust import remember


def read_instances(*paths: FilePath, **options: Any) -> list[Instance]:
    """Read files, folders or zips.

    The options are `capacity`, `weight_column`, `quantity_column`, `label_column`, `decimal` and `bare`.
    """
    return [instance for path in paths for instance in read_path(path, ReadOptions(**options))]


def solve(
    instance: Instance, algorithm: Any = "best", seed: int = 0, trace: bool = False, store: StoreLike = None
) -> Solution:
    """Pack one instance. `trace` keeps the fitness of every accepted solution. Nothing is stored."""
    return solve_all([instance], algorithm, seed, trace, store)[0]


def solve_all(
    instances: Sequence[Instance], algorithm: Any = "best", seed: int = 0, trace: bool = False, store: StoreLike = None
) -> list[Solution]:
    """Pack several instances, on all cores."""
    if not all(isinstance(instance, Instance) for instance in instances):
        raise InputError("Give an Instance, made by Instance(weights, capacity) or taken from read_instances.")
    solver = resolve(algorithm, store)

    def pack(instance: Instance) -> Solution:
        with located(f"{solver.name} on {instance.name or 'the instance'}"):
            return run_once(solver, instance, seed, trace)

    return in_parallel(pack, instances, None, "Packing")


def trust(name: str) -> Receipt:
    """Allow saved models and stores to run this code, named as `module:function`, a TOML file or a command."""
    remember(name)
    return Receipt([f"Saved models and stores may now run {name}."], {"trusted": name})


def indicators(instance: Instance) -> dict[str, float]:
    """The instance's indicators, by name."""
    return instance_indicators(instance)


def write_packings(solutions: Sequence[Solution], path: FilePath) -> Path:
    """Write a CSV row for each item: its instance, bin, position, label and weight."""
    rows = (
        (solution.instance.name, number, item, label, solution.instance.in_units(solution.instance.weights[item]))
        for solution in solutions
        for number, (items, labels) in enumerate(zip(solution.packing, solution.labels, strict=True))
        for item, label in zip(items, labels, strict=True)
    )
    return write_csv(path, ("instance", "bin", "item", "label", "weight"), rows)
