"""Instances in a store: their collections, bounds and cached indicators."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whywins.base.errors import InputError
from whywins.binpacking.bounds import lower_bound
from whywins.binpacking.instance import Instance
from whywins.store.database import Database

_KEYS = "SELECT value FROM json_each(?)"


class Bounds(NamedTuple):
    lower: int  # proven here
    best: int | None  # the fewest bins of any run
    stated: int | None  # an optimum that the user supplied

    @property
    def target(self) -> int:
        """What extra bins are counted against. A stated optimum that a run has beaten was none."""
        if self.stated is None or self.stated < self.lower or (self.best is not None and self.best < self.stated):
            return self.lower
        return self.stated

    @property
    def proven(self) -> bool:
        return self.target in (self.best, self.stated)


class Instances:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, instances: Sequence[Instance], collection: str | None = None) -> int:
        """Returns how many joined the collection. A name that is taken gains a number."""
        known = self.ids(instances)
        rows = [_row(instance) for instance in instances if instance.key not in known]
        with self._database.transaction() as connection:
            connection.executemany("INSERT OR IGNORE INTO instances VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
            ids = self.ids(instances)
            new_bounds = [(ids[i.key], lower_bound(i)) for i in instances if i.key not in known]
            connection.executemany("INSERT OR IGNORE INTO bounds (instance, lower) VALUES (?, ?)", new_bounds)
            if collection is None:
                return 0
            names = dict(self._database.query("SELECT instance, name FROM members WHERE collection = ?", [collection]))
            taken, copies, before = set(names.values()), dict[str, int](), len(names)
            for instance in instances:
                if ids[instance.key] in names:
                    continue
                name = stem = instance.name or instance.key[:8]
                while name in taken:
                    copies[stem] = copies.get(stem, 1) + 1
                    name = f"{stem} ({copies[stem]})"
                taken.add(names.setdefault(ids[instance.key], name))
                connection.execute(
                    "INSERT INTO members VALUES (?, ?, ?, ?)", (collection, ids[instance.key], name, instance.family)
                )
            return len(names) - before

    def ids(self, instances: Iterable[Instance]) -> dict[str, int]:
        return dict(self._database.query(f"SELECT key, id FROM instances WHERE key IN ({_KEYS})", [_keys(instances)]))

    def families(self) -> list[tuple[str, str, int]]:
        """Each collection's families, with their sizes."""
        return self._database.query("SELECT collection, family, count(*) FROM members GROUP BY 1, 2 ORDER BY 1, 2")

    def of(self, collection: str) -> list[Instance]:
        """In name order, so that nothing depends on the order of importing."""
        return self._loaded(
            "name, family FROM instances JOIN members ON instance = id WHERE collection = ? ORDER BY family, name",
            collection,
        )

    def with_keys(self, keys: Sequence[str], collection: str) -> list[Instance]:
        """Named as in `collection` where they belong to it, and otherwise as in some other."""
        return self._loaded(
            "coalesce(name, substr(key, 1, 8)), coalesce(family, ''), max(collection = ?) FROM instances "
            f"LEFT JOIN members ON instance = id WHERE key IN ({_KEYS}) GROUP BY id ORDER BY family, name, key",
            collection,
            json.dumps(list(keys)),
        )

    def _loaded(self, rest: str, *parameters: str) -> list[Instance]:
        rows = self._database.query(f"SELECT capacity, scale, weights, labels, {rest}", parameters)
        instances = []
        for capacity, scale, packed, labels, name, family, *_ in rows:
            weights = np.frombuffer(zlib.decompress(packed), "<i8")
            weights, capacity = (weights, capacity) if scale == 1 else (weights / scale, capacity / scale)
            instances.append(Instance(weights, capacity, name, family, labels and json.loads(labels)))
        return instances

    def bounds(self, instances: Iterable[Instance]) -> dict[str, Bounds]:
        statement = (
            f"SELECT key, lower, best, stated FROM bounds JOIN instances ON instance = id WHERE key IN ({_KEYS})"
        )
        return {key: Bounds(*rest) for key, *rest in self._database.query(statement, [_keys(instances)])}

    def raise_bound(self, instance: Instance, lower: int) -> None:
        self._update_bounds("lower = max(lower, ?)", [(lower, instance.key)])

    def state_optima(self, optima: Sequence[tuple[Instance, int]]) -> None:
        bounds = self.bounds(instance for instance, _ in optima)
        for instance, optimum in optima:
            lower, best, _ = bounds[instance.key]
            if not lower <= optimum <= (len(instance) if best is None else best):
                raise InputError(
                    f"the optimum of {instance.name} cannot be {optimum}: it lies between {lower} and "
                    f"{len(instance) if best is None else best}. Correct it. Nothing was imported."
                )
        self._update_bounds("stated = ?", [(optimum, instance.key) for instance, optimum in optima])

    def _update_bounds(self, change: str, rows: Sequence[tuple[int, str]]) -> None:
        with self._database.transaction() as connection:
            connection.executemany(
                f"UPDATE bounds SET {change} WHERE instance = (SELECT id FROM instances WHERE key = ?)", rows
            )

    def indicators(self, source: str, instances: Iterable[Instance]) -> dict[str, dict[str, float]]:
        statement = (
            f"SELECT key, content FROM indicators JOIN instances ON instance = id WHERE source = ? AND key IN ({_KEYS})"
        )
        return {
            key: json.loads(content) for key, content in self._database.query(statement, [source, _keys(instances)])
        }

    def save_indicators(self, source: str, values: Mapping[str, Mapping[str, float]]) -> None:
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO indicators SELECT ?, id, ? FROM instances WHERE key = ?",
                [(source, json.dumps(content), key) for key, content in values.items()],
            )


def _keys(instances: Iterable[Instance]) -> str:
    return json.dumps([instance.key for instance in instances])


def _row(instance: Instance) -> tuple[object, ...]:
    weights = zlib.compress(instance.weights.astype("<i8").tobytes(), 1)
    labels = None if instance.labels is None else json.dumps([str(label) for label in instance.labels])
    return instance.key, len(instance), instance.capacity, instance.scale, weights, labels
