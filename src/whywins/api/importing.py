"""Putting users' instances into a store. Each import is all or nothing."""

import os
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Unpack

from whywins.api.access import StoreLike, opened, store_exists
from whywins.api.collecting import add_to_collection, domain_for
from whywins.api.instance_files import read_sources
from whywins.api.options import ProblemLike
from whywins.base.errors import InputError
from whywins.base.files import FilePath
from whywins.base.options import with_options
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.domain import packing_instance
from whywins.binpacking.formats.options import ReadOptions
from whywins.problem.instance import ProblemInstance
from whywins.results.receipts import Added
from whywins.store.bounds import Bounds
from whywins.store.store import store_path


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
