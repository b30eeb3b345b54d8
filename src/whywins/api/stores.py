"""What a store holds, and joining stores."""

from pathlib import Path
from typing import Any

from whywins.api.access import StoreLike, opened, store_exists
from whywins.api.options import ProblemLike
from whywins.api.problems import workload_of
from whywins.base.errors import InputError
from whywins.base.files import FilePath
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.results.receipts import Contents, Merged
from whywins.store.merging import merge_into
from whywins.store.store import Store
from whywins.store.versions import Version
from whywins.user_code.finding import has_changed


def contents(store: StoreLike = None) -> Contents:
    """What a store holds. No code runs.

    Parameters
    ----------
    store
        A path or a `Store`.

    Returns
    -------
    The `collections`, the `algorithms` that have runs, and the `derived` algorithms.

    Examples
    --------
    >>> [collection["name"] for collection in whywins.contents().collections]
    ['small']
    """
    if not store_exists(store):
        return Contents(collections=[], algorithms=[], derived=[], built_in=list(BUILT_IN))
    with opened(store) as source:
        return Contents(
            collections=_collections(source),
            algorithms=_algorithms(source),
            derived=list(source.definitions()),
            built_in=list(BUILT_IN),
        )


def _collections(store: Store) -> list[dict[str, Any]]:
    problems = store.instances.problems()
    collections = [
        {"name": name, "problem": problems[name], "instances": sum(sizes.values()), "families": sizes}
        for name, sizes in store.instances.families().items()
    ]
    if searched := store.instances.searched():
        collections = [row | {"searched": searched.get(str(row["name"]), 0)} for row in collections]
    for name, outline in store.imported.descriptions().items():
        collections.append({"name": name, "instances": outline.instances, "algorithms": outline.algorithms})
    return collections


def _algorithms(store: Store) -> list[dict[str, Any]]:
    tallies = store.runs.counts()
    with_runs = [version for version in store.versions.all() if version.id in tallies]
    return [
        {"name": name, "runs": tallies[version.id].runs, "failed": tallies[version.id].failed}
        for name, version in labelled_versions(with_runs).items()
    ]


def labelled_versions(versions: list[Version]) -> dict[str, Version]:
    """The plain name goes to the version that the code now is. The others are numbered in the order they were made."""
    by_name: dict[str, list[Version]] = {}
    for version in sorted(versions, key=lambda version: version.id):
        if version.name:
            by_name.setdefault(version.name, []).append(version)
    labelled = {}
    for name, namesakes in by_name.items():
        unchanged = [version for version in namesakes if not _is_edited(version)]
        if any(version.uses is not None for version in namesakes):
            unchanged = [version for version in unchanged if version.uses is not None]
        current = max(unchanged, key=lambda version: version.last_used, default=None)
        for number, version in enumerate(namesakes, 1):
            labelled[name if version is current else f"{name} (earlier version {number})"] = version
    return labelled


def _is_edited(version: Version) -> bool:
    return any(has_changed(code, version.uses or {}) for code in version.code)


def instances(on: str, store: StoreLike = None, problem: ProblemLike = None) -> list[Any]:
    """The instances of a collection.

    Parameters
    ----------
    on
        The collection, or a part such as `classic:test`.
    store, problem
        As for `compare`.

    Returns
    -------
    `Instance` objects for bin packing. For another problem, mappings that also have a `name` and `knobs`.

    Examples
    --------
    >>> whywins.instances("small")[0].capacity
    1000
    """
    with opened(store) as source:
        return workload_of(source, on, problem).instances


def merge(*others: FilePath, store: StoreLike = None) -> Merged:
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
    >>> with whywins.Store("node.db") as node:
    ...     made = whywins.generate("few", count=5, store=node)
    ...     ran = whywins.run("ffd", on="few", store=node)
    >>> whywins.merge("node.db", store="all.db").runs_added
    5
    """
    for path in others:
        if not Path(path).exists():
            raise InputError(f"There is no store at {path}. Check the path.")
    with opened(store, create=True) as target:
        gained = sum(merge_into(target, Path(path)) for path in others)
    return Merged(runs_added=gained, stores=len(others))
