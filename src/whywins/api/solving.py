"""Bin packing, one instance at a time: measure it, and pack it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from whywins.api.access import StoreLike
from whywins.api.catalogue import Catalogue
from whywins.api.options import OneAlgorithm
from whywins.base.errors import InputError, located
from whywins.base.files import FilePath, overwriting
from whywins.base.parallel import in_parallel
from whywins.binpacking.indicators import instance_indicators
from whywins.binpacking.instance import Instance
from whywins.binpacking.solution import Solution, pack
from whywins.tabular.spreadsheet import write_csv


def solve(
    instance: Instance, algorithm: OneAlgorithm = "best", seed: int = 0, trace: bool = False, store: StoreLike = None
) -> Solution:
    """Pack one instance. Nothing is stored.

    Parameters
    ----------
    instance, algorithm, seed
        What to pack, with what, and the run's own seed.
    trace
        Keep the fitness of every accepted solution.
    store
        Where derived algorithms are looked up.

    Returns
    -------
    The checked `Solution`.

    Examples
    --------
    >>> whywins.solve(whywins.Instance([6, 5, 4], 10)).bins
    2
    """
    return solve_all([instance], algorithm, seed, trace, store)[0]


def solve_all(
    instances: Sequence[Instance],
    algorithm: OneAlgorithm = "best",
    seed: int = 0,
    trace: bool = False,
    store: StoreLike = None,
) -> list[Solution]:
    """Pack several instances, on all cores.

    Parameters
    ----------
    instances
        What to pack.

    The others are as for `solve`.

    Returns
    -------
    A `Solution` for each.

    Examples
    --------
    >>> [found.bins for found in whywins.solve_all([whywins.Instance([6, 5, 4], 10)], "ffd")]
    [2]
    """
    if not all(isinstance(instance, Instance) for instance in instances):
        raise InputError("Give an Instance, made by Instance(weights, capacity) or taken from read_instances.")
    solver = Catalogue(store).resolve(algorithm)

    def packed(instance: Instance) -> Solution:
        with located(f"{solver.name} on {instance.name or 'the instance'}"):
            return pack(solver, instance, seed, trace)

    return in_parallel(packed, instances, None, "Packing")


def indicators(instance: Instance) -> dict[str, float]:
    """The indicators of a bin packing instance.

    Parameters
    ----------
    instance
        The instance.

    Returns
    -------
    Each indicator's value, by name.

    Examples
    --------
    >>> whywins.indicators(whywins.Instance([6, 5, 4], 10))["items"]
    3.0
    """
    return instance_indicators(instance)


def write_packings(solutions: Sequence[Solution], path: FilePath, overwrite: bool = False) -> Path:
    """Write a CSV row for each item: its instance, bin, position, label and weight.

    Parameters
    ----------
    solutions, path
        What to write, and where.
    overwrite
        Replace the file even if whywins did not write it.

    Returns
    -------
    The path.

    Examples
    --------
    >>> solution = whywins.solve(whywins.Instance([6, 5, 4], 10))
    >>> whywins.write_packings([solution], "packing.csv").name
    'packing.csv'
    """
    rows = (row for solution in solutions for row in _item_rows(solution))
    with overwriting(overwrite):
        return write_csv(path, ("instance", "bin", "item", "label", "weight"), rows, "packing")


def _item_rows(solution: Solution) -> Iterator[tuple[str, int, int, str, float]]:
    instance = solution.instance
    for number, (items, labels) in enumerate(zip(solution.packing, solution.labels, strict=True)):
        for item, label in zip(items, labels, strict=True):
            yield instance.name, number, item, label, instance.in_units(instance.weights[item])
