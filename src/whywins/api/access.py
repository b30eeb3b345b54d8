"""Turning what users pass (paths, collection names, algorithm names) into the things themselves."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from whywins.base.errors import InputError, unknown
from whywins.base.files import FilePath
from whywins.results.folds import is_held_out
from whywins.store.store import Store, store_path

if TYPE_CHECKING:
    from whywins.results.table import ResultsTable

StoreLike: TypeAlias = Store | FilePath | None
HALVES = ("train", "test")


@contextmanager
def opened(store: StoreLike, create: bool = False) -> Iterator[Store]:
    if isinstance(store, Store):
        yield store
    else:
        with Store(store, create) as own:
            yield own


def opened_for(store: StoreLike, on: object) -> AbstractContextManager[Store]:
    """A collection needs the store that holds it. Instances that are given as objects may start a new one."""
    return opened(store, create=not isinstance(on, str))


def store_exists(store: StoreLike) -> bool:
    return store_path(store).exists()


def check_collection_name(store: Store, name: str, for_results: bool) -> None:
    if not name.strip() or re.search(r"[:,\x00-\x1f]", name):
        raise InputError(f"{name!r} cannot name a collection. Choose a name without commas or colons.")
    if for_results and name in store.instances.problems():
        raise InputError(f"The collection {name!r} holds instances. Choose another name.")
    if not for_results and name in store.imported.descriptions():
        raise InputError(f"The collection {name!r} holds imported results. Choose another name.")


def imported_table(store: StoreLike, on: object) -> "ResultsTable | None":
    """The table, if `on` is or names results from elsewhere."""
    if isinstance(on, str):
        return _stored_table(store, on)
    if isinstance(on, Sequence):  # of instances, which need no pandas
        return None
    import pandas as pd

    from whywins.results.table import ResultsTable

    if isinstance(on, pd.DataFrame):
        raise InputError("Turn the DataFrame into a results table first, with whywins.read_results.")
    return on if isinstance(on, ResultsTable) else None


def _stored_table(store: StoreLike, on: str) -> "ResultsTable | None":
    name, *filters = on.split(":")
    with opened(store) as source:
        if name not in source.imported.descriptions():
            return None
        table = source.imported.load(name)
    rows = filtered_rows(list(table.instances["name"]), list(table.instances["family"]), filters)
    return table.rows(np.array(rows, int))


def filtered_rows(names: list[str], families: list[str], filters: list[str]) -> list[int]:
    """The rows that pass every filter: `train`, `test`, a family, or families joined by `+`."""
    held_out = is_held_out(names, families) if filters else ()
    rows = list(range(len(names)))
    for wanted in filters:
        if wanted in HALVES:
            rows = [row for row in rows if held_out[row] == (wanted == "test")]
            continue
        chosen = {wanted} if wanted in families else set(wanted.split("+"))
        if strangers := chosen - set(families):
            raise unknown("family", strangers.pop(), [*HALVES, *sorted(set(families))])
        rows = [row for row in rows if families[row] in chosen]
    return rows
