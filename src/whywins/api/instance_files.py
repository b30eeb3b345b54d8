"""Instances from files and folders, for any problem."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Unpack

from whywins.base.errors import InputError
from whywins.base.files import FilePath, data_files
from whywins.base.options import defaults, with_options
from whywins.base.parallel import in_parallel
from whywins.binpacking.domain import PACKING
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.formats.sources import name_after_file, read_path
from whywins.binpacking.instance import Instance
from whywins.problem.domain import Domain
from whywins.problem.instance import ProblemInstance


@with_options
def read_instances(*paths: FilePath, **reading: Unpack[ReadOptions]) -> list[Instance]:
    """Read bin packing instances. The content of a file tells its format.

    Parameters
    ----------
    paths
        Files, folders or zips.
    capacity
        For files that give none.
    weight_column, quantity_column, label_column
        The columns of a table, where its headings do not make them plain.
    decimal
        `point` or `comma`, where the file does not make it plain.
    bare
        Every number is a weight, even if the first two look like a header.

    Returns
    -------
    The instances.

    Examples
    --------
    >>> with open("order.csv", "w") as file:
    ...     print("length,quantity", "60,2", "35,3", sep="\\n", file=file)
    >>> (order,) = whywins.read_instances("order.csv", capacity=100)
    >>> order.weights.tolist()
    [60, 60, 35, 35, 35]
    """
    return [instance for path in paths for instance in read_path(path, reading)]


def read_sources(
    sources: Iterable[object], domain: Domain, options: ReadOptions, skip: Callable[[Path], bool] = lambda _: False
) -> list[ProblemInstance]:
    """Each source is a path, or an instance already."""
    if domain is not PACKING and options != defaults(ReadOptions):
        raise InputError(f"Options such as --capacity are for bin packing. {domain.name} reads its own files.")
    instances: list[ProblemInstance] = []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            instances.append(domain.adopt(source))
        elif domain is PACKING:
            instances += read_path(source, options, skip)
        else:
            instances += _read_with(domain, Path(source), skip)
    return instances


def _read_with(domain: Domain, root: Path, skip: Callable[[Path], bool]) -> list[ProblemInstance]:
    files = [file for file in data_files(root) if not skip(file)]
    if not root.exists() or not files:
        raise InputError(f"{root}: there are no instance files there. Check the path.")
    instances = []
    for file, found in zip(files, in_parallel(domain.read, files, None, "Reading"), strict=True):
        name_after_file(found, file.stem, file.resolve().parent.name)
        instances += found
    return instances
