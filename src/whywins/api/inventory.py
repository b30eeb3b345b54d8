"""What a store holds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from whywins.api.access import StoreLike, instances_of, opened, store_exists
from whywins.api.registry import BUILT_IN
from whywins.base.errors import listing
from whywins.base.findings import Findings, counted
from whywins.binpacking.instance import Instance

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
        return [*lines, f"Built-in algorithms: {listing(BUILT_IN, 100)}."]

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
    """The collections, the algorithms that have runs, and the derived algorithms."""
    if not store_exists(store):
        return Contents([], [], [])
    with opened(store) as source:
        families: dict[str, dict[str, int]] = {}
        for collection, family, size in source.instances.families():
            families.setdefault(collection, {})[family] = size
        collections = [
            {"name": name, "instances": sum(sizes.values()), "families": sizes} for name, sizes in families.items()
        ]
        for name, about in source.imported.descriptions().items():
            collections.append({"name": name, "instances": about["instances"], "algorithms": about["algorithms"]})
        algorithms = [
            {"name": name, "runs": runs, "failed": failed} for _, name, runs, failed in source.runs.algorithms()
        ]
        return Contents(collections, algorithms, list(source.definitions()))


def instances(on: str, store: StoreLike = None) -> list[Instance]:
    """The instances of a collection, or of a part such as `classic:test`."""
    with opened(store) as source:
        return instances_of(source, on)
