"""Finished runs. A run is keyed by algorithm, instance and seed, and never changes."""

import json
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from whywins.store.database import Database

if TYPE_CHECKING:
    import pandas as pd

_INSTANCES = "instance IN (SELECT value FROM json_each(?))"


class Record(NamedTuple):
    seed: int
    bins: int | None = None
    evaluations: int | None = None
    fitness: float | None = None
    seconds: float | None = None
    failure: str | None = None
    behaviour: Mapping[str, float] = {}


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def algorithm_ids(self, algorithms: Sequence[tuple[Mapping[str, Any], str]]) -> list[int]:
        """From identities and names. An empty name marks a variant that only an experiment has tried."""
        rows = [(json.dumps(identity, sort_keys=True), name) for identity, name in algorithms]
        lookup = "SELECT identity, id, name FROM algorithms WHERE identity IN (SELECT value FROM json_each(?))"
        identities = [json.dumps([identity for identity, _ in rows])]
        names = {identity: name for identity, _, name in self._database.query(lookup, identities)}
        if new := [
            (identity, name) for identity, name in rows if identity not in names or (name and not names[identity])
        ]:
            with self._database.transaction() as connection:
                connection.executemany(
                    "INSERT INTO algorithms VALUES (NULL, ?, ?) "
                    "ON CONFLICT (identity) DO UPDATE SET name = excluded.name WHERE name = ''",
                    new,
                )
        ids = {identity: number for identity, number, _ in self._database.query(lookup, identities)}
        return [ids[identity] for identity, _ in rows]

    def seeds_done(self, algorithm: int, instance: int, failed_too: bool = True) -> set[int]:
        statement = "SELECT seed FROM runs WHERE algorithm = ? AND instance = ? AND (? OR failure IS NULL)"
        return {seed for (seed,) in self._database.query(statement, [algorithm, instance, failed_too])}

    def save(self, finished: Sequence[tuple[int, int, Record]]) -> None:
        """Takes the ids of each run's algorithm and instance. Only a failure is ever replaced."""
        with self._database.transaction() as connection:
            lists = {names: json.dumps(names) for names in {tuple(record.behaviour) for _, _, record in finished}}
            connection.executemany(
                "INSERT OR IGNORE INTO name_lists VALUES (NULL, ?)", [(text,) for text in lists.values()]
            )
            ids = dict(self._database.query("SELECT names, id FROM name_lists"))
            rows = [
                (algorithm, instance, *record[:-1], ids[lists[tuple(record.behaviour)]], _packed(record.behaviour))
                for algorithm, instance, record in finished
            ]
            connection.executemany(f"INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) {REPLACE_FAILURES}", rows)
            connection.executemany(
                "UPDATE bounds SET best = ?1 WHERE instance = ?2 AND (best IS NULL OR best > ?1)",
                {(record.bins, instance) for _, instance, record in finished if record.bins is not None},
            )

    def record(self, algorithm: int, instance: int, seed: int) -> Record:
        statement = (
            f"SELECT {', '.join(Record._fields)}, names FROM runs JOIN name_lists ON behaviour_names = id "
            "WHERE algorithm = ? AND instance = ? AND seed = ?"
        )
        *facts, packed, names = self._database.query(statement, [algorithm, instance, seed])[0]
        return Record(*facts)._replace(
            behaviour=dict(zip(json.loads(names), np.frombuffer(packed, "<f8"), strict=True))
        )

    def frames(self, algorithm: int, instances: Iterable[int]) -> tuple["pd.DataFrame", "pd.DataFrame"]:
        """One algorithm's runs on these instances, and the behaviour of each run."""
        import pandas as pd

        columns = ["instance", *Record._fields[:-1], "behaviour_names", "behaviour"]
        statement = (
            f"SELECT {', '.join(columns)} FROM runs WHERE algorithm = ? AND {_INSTANCES} ORDER BY instance, seed"
        )
        runs = pd.DataFrame(self._database.query(statement, [algorithm, json.dumps(list(instances))]), columns=columns)
        lists = dict(self._database.query("SELECT id, names FROM name_lists"))
        parts = []
        for number, packed in runs.pop("behaviour").groupby(runs.pop("behaviour_names")):
            names = json.loads(lists[number])
            values = np.frombuffer(b"".join(packed), "<f8").reshape(len(packed), len(names))
            parts.append(pd.DataFrame(values, packed.index, names))
        numbers = dict.fromkeys(["bins", "evaluations", "fitness", "seconds"], float)
        behaviour = pd.concat(parts).sort_index().sort_index(axis=1) if parts else pd.DataFrame()
        return runs.astype(numbers), behaviour

    def algorithms(self, instances: Iterable[int] | None = None) -> list[tuple[int, str, int, int]]:
        """The id, name, runs and failed runs of each named algorithm that has any."""
        where, parameters = ("", []) if instances is None else (f"AND {_INSTANCES}", [json.dumps(list(instances))])
        return self._database.query(
            "SELECT id, name, count(*), count(failure) FROM runs JOIN algorithms ON algorithm = id "
            f"WHERE name != '' {where} GROUP BY id",
            parameters,
        )


REPLACE_FAILURES = (
    "ON CONFLICT (algorithm, instance, seed) DO UPDATE SET "
    + ", ".join(f"{column} = excluded.{column}" for column in (*Record._fields[1:], "behaviour_names"))
    + " WHERE runs.failure IS NOT NULL"
)


def _packed(behaviour: Mapping[str, float]) -> bytes:
    return struct.pack(f"<{len(behaviour)}d", *behaviour.values())
