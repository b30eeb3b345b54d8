"""A store and its parts."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from whywins.base.files import FilePath
from whywins.store.database import Database
from whywins.store.imported import ImportedTables
from whywins.store.instances import KnownBounds, StoredInstances
from whywins.store.runs import Journals, Runs
from whywins.store.versions import Versions


def store_path(store: "Store | FilePath | None") -> Path:
    if isinstance(store, Store):
        return store.database.path
    return Path(store or os.environ.get("WHYWINS_STORE") or "whywins.db")


class Store:
    """Instances, runs, imported results and derived algorithms. Opening one executes nothing.

    Parameters
    ----------
    path
        The SQLite file. By default WHYWINS_STORE, or `whywins.db`.
    create
        Make the file if there is none.

    Examples
    --------
    >>> with whywins.Store("study.db") as store:
    ...     whywins.generate("few", count=5, store=store).instances
    5
    """

    def __init__(self, path: FilePath | None = None, create: bool = True) -> None:
        self._use(Database(store_path(path), create))

    @classmethod
    def snapshot(cls, path: Path) -> Self:
        """A private copy, in the current format."""
        store = cls.__new__(cls)
        store._use(Database(path, create=False, copy=True))
        return store

    def _use(self, database: Database) -> None:
        self.database = database
        self.bounds = KnownBounds(self.database)
        self.versions = Versions(self.database)
        self.instances = StoredInstances(self.database)
        self.runs = Runs(self.database)
        self.journals = Journals(self.database)
        self.imported = ImportedTables(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Store({str(self.database.path)!r})"

    def close(self) -> None:
        self.database.close()

    def definitions(self) -> dict[str, dict[str, Any]]:
        """The derived algorithms, by name."""
        rows = self.database.query("SELECT name, content FROM definitions")
        return {name: json.loads(content) for name, content in rows}

    def define(self, name: str, content: Mapping[str, object]) -> None:
        with self.database.transaction() as connection:
            connection.execute(
                "INSERT OR REPLACE INTO definitions (name, content) VALUES (?, ?)", (name, json.dumps(content))
            )
