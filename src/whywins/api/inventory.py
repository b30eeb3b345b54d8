"""What a store holds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from whywins.api.access import StoreLike, opened, store_exists
from whywins.api.options import ProblemLike
from whywins.api.problems import workload_of
from whywins.base.errors import listing
from whywins.base.findings import Findings, counted
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.store.versions import Version
from whywins.user_code.staleness import has_changed

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Contents(Findings):
    collections: list[dict[str, Any]]
    algorithms: list[dict[str, Any]]
    derived: list[str]

    def conclusions(self) -> list[str]:
        runs = sum(algorithm["runs"] for algorithm in self.algorithms)
        lines = [f"The store holds {counted(len(self.collections), 'collection')} and {counted(runs, 'run')}."]
        lines += [f"Derived algorithms: {listing(self.derived, 100)}."] if self.derived else []
        return [*lines, f"Built-in algorithms, for bin packing: {listing(BUILT_IN, 100)}."]

    def tables(self) -> dict[str, "pd.DataFrame"]:
        import pandas as pd

        collections = [
            row | {key: listing(row[key], 6) for key in ("families", "algorithms") if key in row}
            for row in self.collections
        ]
        return {
            title: pd.DataFrame(rows)
            for title, rows in {"Collections": collections, "Runs": self.algorithms}.items()
            if rows
        }

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "built_in": list(BUILT_IN)}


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
    >>> [collection["name"] for collection in whywins.contents().collections]  # doctest: +SKIP
    """
    if not store_exists(store):
        return Contents([], [], [])
    with opened(store) as source:
        families: dict[str, dict[str, int]] = {}
        for collection, family, size in source.instances.families():
            families.setdefault(collection, {})[family] = size
        problems = source.instances.problems()
        collections = [
            {"name": name, "problem": problems[name], "instances": sum(sizes.values()), "families": sizes}
            for name, sizes in families.items()
        ]
        for name, about in source.imported.descriptions().items():
            collections.append({"name": name, "instances": about["instances"], "algorithms": about["algorithms"]})
        counts = source.runs.counts()
        algorithms = [
            {"name": name, "runs": counts[version.id][0], "failed": counts[version.id][1]}
            for name, version in labelled_versions([v for v in source.versions.all() if v.id in counts]).items()
        ]
        return Contents(collections, algorithms, list(source.definitions()))


def labelled_versions(versions: list[Version]) -> dict[str, Version]:
    """The plain name goes to the version that the code now is. The others are numbered in the order they were made."""
    by_name: dict[str, list[Version]] = {}
    for version in sorted(versions, key=lambda version: version.id):
        if version.name:
            by_name.setdefault(version.name, []).append(version)
    labelled = {}
    for name, namesakes in by_name.items():
        unchanged = [v for v in namesakes if not any(has_changed(code, v.uses or {}) for code in v.code)]
        if any(version.uses is not None for version in namesakes):
            unchanged = [version for version in unchanged if version.uses is not None]
        current = max(unchanged, key=lambda version: version.last_used, default=None)
        for number, version in enumerate(namesakes, 1):
            labelled[name if version is current else f"{name} (earlier version {number})"] = version
    return labelled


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
    >>> whywins.instances("small")[0].name  # doctest: +SKIP
    """
    with opened(store) as source:
        return workload_of(source, on, problem).instances
