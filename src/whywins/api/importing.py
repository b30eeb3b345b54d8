"""Putting instances and results into a store. Each import is all or nothing."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from whywins.api.access import StoreLike, check_collection_name, instances_of, opened
from whywins.base.errors import InputError
from whywins.base.files import FilePath
from whywins.base.findings import Receipt, counted
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.formats.sources import read_path
from whywins.binpacking.generators import generate_instances
from whywins.binpacking.instance import Instance
from whywins.store.merging import merge_into
from whywins.store.store import Store, store_path


def import_instances(
    sources: FilePath | Sequence[FilePath | Instance],
    collection: str,
    optima: FilePath | None = None,
    store: StoreLike = None,
    **options: Any,
) -> Receipt:
    """Add files, folders, zips or `Instance` objects to a collection. The options are those of `read_instances`."""
    not_instances = {store_path(store).resolve(), optima and Path(optima).resolve()}
    instances: list[Instance] = []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if isinstance(source, Instance):
            instances.append(source)
        else:
            instances += read_path(source, ReadOptions(**options), lambda file: file.resolve() in not_instances)
    known = []
    if optima is not None:
        from whywins.binpacking.optima import read_optima

        known = read_optima(optima, instances)
    with opened(store, create=True) as target, target.database.transaction():
        check_collection_name(target, collection, for_results=False)
        added = target.instances.add(instances, collection)
        target.instances.state_optima(known)
    distinct = len({instance.key for instance in instances})
    line = f"{collection}: {counted(distinct, 'instance')}, {added:,} of them new to it."
    if distinct < len(instances):
        line += f" {len(instances) - distinct:,} more had the same content as another."
    if optima is not None:
        line += f" The optimum of {len(known):,} is known."
    return Receipt(
        [line],
        {"collection": collection, "instances": distinct, "read": len(instances), "added": added, "optima": len(known)},
    )


def generate(
    collection: str,
    seed: int = 0,
    copies: int | None = None,
    families: Sequence[str] = (),
    max_items: int | None = None,
    store: StoreLike = None,
) -> Receipt:
    """Add `copies` seeded instances of each benchmark recipe. By default there are 1,370 in all."""
    return import_instances(generate_instances(seed, copies, families, max_items), collection, store=store)


def sample(on: str, size: int, collection: str, seed: int = 0, store: StoreLike = None) -> Receipt:
    """Make a collection of instances drawn at random from another."""
    with opened(store) as source:
        drawn = draw(instances_of(source, on), size, seed)
        if {instance.key for instance in source.instances.of(collection)} - {instance.key for instance in drawn}:
            raise InputError(f"The collection {collection!r} already holds other instances. Choose another name.")
        return import_instances(drawn, collection, store=source)


def draw(instances: Sequence[Instance], size: int, seed: int) -> list[Instance]:
    if not 0 < size <= len(instances) or seed < 0:
        raise InputError(f"Draw from 1 to {len(instances)} instances, with a seed of 0 or more.")
    return [instances[row] for row in np.sort(np.random.default_rng(seed).permutation(len(instances))[:size])]


def merge(*others: FilePath, store: StoreLike = None) -> Receipt:
    """Add everything in other stores to this one. A run that both hold is kept once."""
    gained = 0
    for path in others:
        with Store(path, create=False) as other, opened(store, create=True) as target:
            gained += merge_into(target, other)
    return Receipt(
        [f"Merged {counted(len(others), 'store')}, which added {counted(gained, 'run')}."], {"runs_added": gained}
    )
