"""Putting instances into a store. Each import is all or nothing."""

import os
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from whywins.api.access import StoreLike, check_collection_name, opened, store_exists
from whywins.api.instance_files import read_sources
from whywins.api.options import ProblemLike
from whywins.api.problems import domain_of, find_domain, name_in_store, workload_of
from whywins.base.errors import InputError, listing, unknown
from whywins.base.files import FilePath
from whywins.base.findings import Receipt, counted
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.domain import PACKING, packing_instance
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.generators import generate_instances
from whywins.problem.domain import Domain
from whywins.problem.generation import spread_instances
from whywins.problem.instance import ProblemInstance
from whywins.problem.spaces import read_spaces
from whywins.store.instances import Additions
from whywins.store.merging import merge_into
from whywins.store.store import store_path

COUNT = 200


def import_instances(
    sources: FilePath | Sequence[FilePath | ProblemInstance | Mapping[str, Any]],
    collection: str,
    optima: FilePath | None = None,
    store: StoreLike = None,
    *,
    problem: ProblemLike = None,
    replace: bool = False,
    capacity: float | str | None = None,
    weight_column: str | None = None,
    quantity_column: str | None = None,
    label_column: str | None = None,
    decimal: str | None = None,
    bare: bool = False,
) -> Receipt:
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
    >>> whywins.import_instances("tours/", "tours", problem="tsp.py:Tsp").added  # doctest: +SKIP
    """
    domain = _domain_for(collection, problem, store)
    not_instances = {store_path(store).resolve(), optima and Path(optima).resolve()}
    options = ReadOptions(capacity, weight_column, quantity_column, label_column, decimal, bare)
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    if not (instances := read_sources(listed, domain, options, lambda file: file.resolve() in not_instances)):
        raise InputError("There are no instances to import.")
    if optima is not None:
        instances = _with_optima(instances, optima, store)
    return _stored(instances, collection, domain, store, replace)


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
) -> Receipt:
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

    Returns
    -------
    A receipt with `instances` and `added`.

    Examples
    --------
    >>> whywins.generate("tours", problem="tsp.py:Tsp", count=300).instances  # doctest: +SKIP
    """
    domain = _domain_for(collection, problem, store)
    if domain is PACKING and count is None and not knobs:
        return _stored(generate_instances(seed, copies, families, max_items), collection, domain, store)
    if copies is not None or families or max_items is not None:
        raise InputError(
            "--copies, --families and --max-items are for the bin packing recipes. With knobs, give --count."
        )
    spaces = read_spaces(knobs or {}, "knobs")
    if strangers := set(spaces) - set(domain.knobs):
        raise unknown("knob", strangers.pop(), domain.knobs)
    wanted = COUNT if count is None else count
    instances = spread_instances(domain, wanted, seed, jobs, spaces)
    receipt = _stored(instances, collection, domain, store)
    if len(instances) < wanted:
        receipt.lines.append(f"{wanted:,} were asked for, but the generator repeats itself. Does it use `rng`?")
    return receipt


def sample(on: str, size: int, collection: str, seed: int = 0, store: StoreLike = None) -> Receipt:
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
    >>> whywins.sample("classic", 324, "some")  # doctest: +SKIP
    """
    with opened(store) as source:
        workload = workload_of(source, on)
        if not 0 < size <= len(workload.instances) or seed < 0:
            raise InputError(f"Draw from 1 to {len(workload.instances)} instances, with a seed of 0 or more.")
        rows = np.sort(np.random.default_rng(seed).permutation(len(workload.instances))[:size])
        drawn = [workload.instances[row] for row in rows]
        if {member.key for member in source.instances.members(collection)} - {instance.key for instance in drawn}:
            raise InputError(f"The collection {collection!r} already holds other instances. Choose another name.")
        return _stored(drawn, collection, workload.domain, source)


def merge(*others: FilePath, store: StoreLike = None) -> Receipt:
    """Add everything in other stores to this one. A run that both hold is kept once.

    Parameters
    ----------
    others
        The stores to copy from, which are only read.
    store
        The one that receives them.

    Returns
    -------
    A receipt with `runs_added`.

    Examples
    --------
    >>> whywins.merge("node1.db", "node2.db", store="all.db").runs_added  # doctest: +SKIP
    """
    for path in others:
        if not Path(path).exists():
            raise InputError(f"There is no store at {path}. Check the path.")
    with opened(store, create=True) as target:
        gained = sum(merge_into(target, Path(path)) for path in others)
    return Receipt(
        [f"Merged {counted(len(others), 'store')}, which added {counted(gained, 'run')}."], {"runs_added": gained}
    )


def _domain_for(collection: str, problem: ProblemLike, store: StoreLike) -> Domain:
    if problem is None and store_exists(store):
        with opened(store) as source:
            if collection in source.instances.problems():
                return domain_of(source, collection)
    return find_domain(problem)


def _with_optima(instances: list[ProblemInstance], optima: FilePath, store: StoreLike) -> list[ProblemInstance]:
    from whywins.binpacking.optima import read_optima

    stated = read_optima(optima, list(map(packing_instance, instances)))
    known = {}
    if store_exists(store):
        with opened(store) as source:
            known = source.bounds.of(instance.key for instance, _ in stated)
    for instance, optimum in stated:
        proven_lower, best = known.get(instance.key, (None, None))
        lower = max(lower_bound(instance), proven_lower or 0)
        upper = len(instance) if best is None else best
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


def _stored(
    instances: Sequence[ProblemInstance], collection: str, domain: Domain, store: StoreLike, replace: bool = False
) -> Receipt:
    with opened(store, create=True) as target, target.database.transaction():
        check_collection_name(target, collection, for_results=False)
        additions = target.instances.add(instances, collection, name_in_store(domain.name, target), replace)
    distinct = len({instance.key for instance in instances})
    optima = len({instance.key for instance in instances if instance.stated_optimum is not None})
    line = f"{collection}: {counted(distinct, 'instance')}, {additions.added:,} of them new to it."
    if distinct < len(instances):
        line += f" {len(instances) - distinct:,} more had the same content as another."
    if optima:
        line += f" The optimum of {optima:,} is stated."
    facts = {
        "collection": collection,
        "problem": domain.name,
        "instances": distinct,
        "read": len(instances),
        "added": additions.added,
        "optima": optima,
        "replaced": additions.replaced,
        "renamed": additions.renamed,
    }
    return Receipt([line, *_kept_and_replaced(additions)], facts)


def _kept_and_replaced(additions: Additions) -> list[str]:
    lines = []
    if additions.replaced:
        lines.append(f"Replaced: {listing(additions.replaced, 5)}.")
    if additions.renamed:
        lines.append(
            f"The collection already had other content named {listing(additions.renamed, 5)}. That was kept, and the "
            f"new is named {listing(additions.renamed.values(), 5)}. --replace replaces it instead."
        )
    if additions.in_another_form:
        lines.append(
            f"The collection already had the content of {listing(additions.in_another_form, 5)} in another order or "
            "unit, or with other labels, and kept that. --replace replaces it, and another collection can hold both."
        )
    return lines
