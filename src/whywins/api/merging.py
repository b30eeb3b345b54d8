"""Joining stores."""

from pathlib import Path

from whywins.api.access import StoreLike, opened
from whywins.base.errors import InputError
from whywins.base.files import FilePath
from whywins.results.receipts import Merged
from whywins.store.merging import merge_into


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
