"""What is proven of each instance's optimum, for minimised problems whose bounds `prove` can raise."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from whywins.store.database import Database
from whywins.store.instances import LISTED

KEEP_TIGHTEST = """ON CONFLICT (key) DO UPDATE SET
    lower = coalesce(max(lower, excluded.lower), lower, excluded.lower),
    best = coalesce(min(best, excluded.best), best, excluded.best)"""


class Bounds(NamedTuple):
    lower: float | None = None
    best: float | None = None  # of any run


class KnownBounds:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, keys: Iterable[str]) -> dict[str, Bounds]:
        wanted = dict.fromkeys(keys, Bounds())
        rows = self._database.query(
            f"SELECT key, lower, best FROM bounds WHERE key IN ({LISTED})", [json.dumps(list(wanted))]
        )
        return wanted | {key: Bounds(lower, best) for key, lower, best in rows}

    def tighten(self, found: Iterable[tuple[str, Bounds]]) -> None:
        with self._database.transaction() as connection:
            connection.executemany(
                f"INSERT INTO bounds (key, lower, best) VALUES (?, ?, ?) {KEEP_TIGHTEST}",
                [(key, *bounds) for key, bounds in found],
            )
