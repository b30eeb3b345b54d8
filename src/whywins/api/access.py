"""Turning what users pass (paths, collection names, algorithm names) into the things themselves."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias, cast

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


def store_exists(store: StoreLike) -> bool:
    return store_path(store).exists()


def check_collection_name(store: Store, name: str, for_results: bool) -> None:
    if not name.strip() or re.search(r"[:,\x00-\x1f]", name):
        raise InputError(f"{name!r} cannot name a collection. Choose a name without commas or colons.")
    other_kind = store.instances.problems() if for_results else store.imported.descriptions()
    if name in other_kind:
        raise InputError(
            f"The collection {name!r} holds {'instances' if for_results else 'imported results'}. Choose another name."
        )


def imported_table(store: StoreLike, on: object) -> "ResultsTable | None":
    """The table, if `on` is or names results from elsewhere."""
    if not isinstance(on, str):
        if hasattr(on, "columns"):
            raise InputError("Turn the DataFrame into a results table first, with whywins.read_results.")
        return cast("ResultsTable", on) if hasattr(on, "measure") else None
    name, *filters = on.split(":")
    with opened(store) as source:
        if name not in source.imported.descriptions():
            return None
        table = source.imported.load(name)
    return table.rows(
        np.array(filtered_rows(list(table.instances["name"]), list(table.instances["family"]), filters), int)
    )


def filtered_rows(names: list[str], families: list[str], filters: list[str]) -> list[int]:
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
