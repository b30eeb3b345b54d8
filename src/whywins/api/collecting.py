"""Making collections of instances: from files, from a generator, or from another collection. Each is all or nothing."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace as replaced
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from whywins.api.access import StoreLike, check_collection_name, opened, store_exists
from whywins.api.options import ProblemLike
from whywins.api.problems import domain_of, find_domain, name_in_store, workload_of
from whywins.base.errors import InputError, unknown
from whywins.base.files import FilePath
from whywins.base.options import defaults, with_options
from whywins.base.parallel import in_parallel
from whywins.base.reading import data_files
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.domain import PACKING, packing_instance
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.formats.sources import name_after_file, read_path
from whywins.binpacking.generators import generate_instances
from whywins.binpacking.instance import Instance
from whywins.problem.domain import Domain
from whywins.problem.generation import spread_instances
from whywins.problem.instance import ProblemInstance
from whywins.problem.spaces import read_spaces
from whywins.results.folds import random_rows
from whywins.results.receipts import Added
from whywins.store.instances import Bounds
from whywins.store.store import store_path

COUNT = 200


def generate(
    collection: str,
    seed: int = 0,
    copies: int | None = None,
    families: Sequence[str] = (),
    max_items: int | None = None,
    store: StoreLike = None,
    *,
    problem: ProblemLike = None,
    count: int | None = None,
    knobs: Mapping[str, object] | None = None,
    jobs: int | None = None,
    replace: bool = False,
) -> Added:
    """Add seeded instances to a collection: spread over a problem's knobs, or from the bin packing recipes.

    Parameters
    ----------
    collection, seed, store, jobs
        Where they go, the seed that they come from, and the cores to use.
    problem
        By default, the collection's own, or else bin packing.
    count
        How many to spread over the knobs. By default 200, or for bin packing, the recipes instead.
    knobs
        Other ranges or choices for some of the knobs.
    copies, families, max_items
        Instances of each recipe (by default as published, 1,370 in all), which families, and their largest size.
    replace
        They take the place of all that the collection holds, as is due after a change to the problem's `generate`.

    Returns
    -------
    A receipt with `instances` and `added`.

    Examples
    --------
    >>> whywins.generate("lists", count=30, knobs={"items": (20, 80)}).instances
    30
    """
    domain = domain_for(collection, problem, store)
    if domain is PACKING and count is None and not knobs:
        return _filled(collection, generate_instances(seed, copies, families, max_items), domain, store, replace)
    if copies is not None or families or max_items is not None:
        raise InputError(
            "--copies, --families and --max-items are for the bin packing recipes. With knobs, give --count."
        )
    spaces = read_spaces(knobs or {}, "knobs")
    if strangers := set(spaces) - set(domain.knobs):
        raise unknown("knob", strangers.pop(), domain.knobs)
    wanted = COUNT if count is None else count
    if not replace and store_exists(store):
        with opened(store) as source:
            if source.instances.problems().get(collection) == name_in_store(domain.name, source):
                domain.keep_to(source.instances.of(collection, domain.from_bytes))
    instances = spread_instances(domain, wanted, seed, jobs, spaces)
    return replaced(_filled(collection, instances, domain, store, replace), wanted=wanted)


def _filled(
    collection: str, instances: Sequence[ProblemInstance], domain: Domain, store: StoreLike, replace: bool
) -> Added:
    with opened(store, create=True) as target, target.database.transaction():
        if replace:
            target.instances.empty(collection)
        return add_to_collection(instances, collection, domain, target)


def sample(on: str, size: int, collection: str, seed: int = 0, store: StoreLike = None) -> Added:
    """Make a collection of instances drawn at random from another.

    Parameters
    ----------
    on, size, seed
        Where to draw from, how many, and with which seed.
    collection, store
        Where they go.

    Returns
    -------
    A receipt with `instances`.

    Examples
    --------
    >>> whywins.sample("small", 10, "some").instances
    10
    """
    with opened(store) as source:
        workload = workload_of(source, on)
        if not 0 < size <= len(workload.instances) or seed < 0:
            raise InputError(f"Draw from 1 to {len(workload.instances)} instances, with a seed of 0 or more.")
        rows = random_rows(len(workload.instances), size, np.random.default_rng(seed))
        drawn = [workload.instances[row] for row in rows]
        if {member.key for member in source.instances.members(collection)} - {instance.key for instance in drawn}:
            raise InputError(f"The collection {collection!r} already holds other instances. Choose another name.")
        return add_to_collection(drawn, collection, workload.domain, source)


@with_options
def import_instances(
    sources: FilePath | Sequence[FilePath | ProblemInstance | Mapping[str, Any]],
    collection: str,
    optima: FilePath | None = None,
    store: StoreLike = None,
    *,
    problem: ProblemLike = None,
    replace: bool = False,
    **reading: Unpack[ReadOptions],
) -> Added:
    """Add instances to a collection.

    Parameters
    ----------
    sources
        Files, folders, zips, or the instances themselves.
    collection, store
        The collection to make or add to, and the store that holds it.
    optima
        For bin packing, a table of name and optimum. These count as stated, and only in this collection.
    problem
        By default, the collection's own, or else bin packing.
    replace
        Replace members of the same name, rather than keep both.

    The others are as for `read_instances`.

    Returns
    -------
    A receipt with `instances`, `added`, `optima`, and the names that were `replaced` or `renamed`.

    Examples
    --------
    >>> orders = [whywins.Instance([6, 5, 4], 10), whywins.Instance([7, 3, 3], 10)]
    >>> whywins.import_instances(orders, "orders").added
    2
    """
    domain = domain_for(collection, problem, store)
    not_instances = {store_path(store).resolve(), optima and Path(optima).resolve()}
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    instances = read_sources(listed, domain, reading, lambda file: file.resolve() in not_instances)
    if not instances:
        raise InputError("There are no instances to import.")
    if optima is not None:
        instances = _with_optima(instances, optima, store)
    return add_to_collection(instances, collection, domain, store, replace)


def _with_optima(instances: list[ProblemInstance], optima: FilePath, store: StoreLike) -> list[ProblemInstance]:
    from whywins.binpacking.optima import read_optima

    stated = read_optima(optima, list(map(packing_instance, instances)))
    known = {}
    if store_exists(store):
        with opened(store) as source:
            known = source.bounds.of(instance.key for instance, _ in stated)
    for instance, optimum in stated:
        bounds = known.get(instance.key, Bounds())
        lower = max(lower_bound(instance), bounds.lower or 0)
        upper = len(instance) if bounds.best is None else bounds.best
        if not lower <= optimum <= upper:
            raise InputError(
                f"the optimum of {instance.name} cannot be {optimum}: it lies between {lower:.0f} and {upper:.0f}. "
                "Correct it. Nothing was imported."
            )
    by_key = {instance.key: optimum for instance, optimum in stated}
    copies = [copy(instance) for instance in instances]
    for own in copies:
        own.stated_optimum = by_key.get(own.key, own.stated_optimum)
    return copies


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


def domain_for(collection: str, problem: ProblemLike, store: StoreLike) -> Domain:
    if problem is None and store_exists(store):
        with opened(store) as source:
            if collection in source.instances.problems():
                return domain_of(source, collection)
    return find_domain(problem)


def add_to_collection(
    instances: Sequence[ProblemInstance], collection: str, domain: Domain, store: StoreLike, replace: bool = False
) -> Added:
    with opened(store, create=True) as target, target.database.transaction():
        check_collection_name(target, collection, for_results=False)
        additions = target.instances.add(instances, collection, name_in_store(domain.name, target), replace)
    return Added(
        collection=collection,
        problem=domain.name,
        instances=len({instance.key for instance in instances}),
        read=len(instances),
        added=additions.added,
        optima=len({instance.key for instance in instances if instance.stated_optimum is not None}),
        replaced=additions.replaced,
        renamed=additions.renamed,
        in_another_form=additions.in_another_form,
    )
