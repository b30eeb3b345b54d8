"""The SQLite file: its format, and transactions that are whole or absent."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from whywins.base.errors import InputError

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"whyw", "big")
_WAIT_SECONDS = 600  # for another command's transaction
_WAIT_STEP = 0.5  # SQLite's own wait does not hear Ctrl-C

# The names in `runs.behaviour_names` say what the floats in `runs.behaviour` are.
_SCHEMA = """
CREATE TABLE instances (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, items INTEGER NOT NULL, capacity INTEGER NOT NULL,
    scale INTEGER NOT NULL, weights BLOB NOT NULL, labels TEXT);
CREATE TABLE bounds (
    instance INTEGER PRIMARY KEY REFERENCES instances, lower INTEGER NOT NULL, best INTEGER, stated INTEGER);
CREATE TABLE members (
    collection TEXT NOT NULL, instance INTEGER NOT NULL REFERENCES instances, name TEXT NOT NULL,
    family TEXT NOT NULL, PRIMARY KEY (collection, instance), UNIQUE (collection, name));
CREATE TABLE indicators (
    source TEXT NOT NULL, instance INTEGER NOT NULL REFERENCES instances, content TEXT NOT NULL,
    PRIMARY KEY (source, instance)) WITHOUT ROWID;
CREATE TABLE algorithms (id INTEGER PRIMARY KEY, identity TEXT NOT NULL UNIQUE, name TEXT NOT NULL);
CREATE TABLE name_lists (id INTEGER PRIMARY KEY, names TEXT NOT NULL UNIQUE);
CREATE TABLE runs (
    algorithm INTEGER NOT NULL REFERENCES algorithms, instance INTEGER NOT NULL REFERENCES instances,
    seed INTEGER NOT NULL, bins INTEGER, evaluations INTEGER, fitness REAL, seconds REAL, failure TEXT,
    behaviour_names INTEGER NOT NULL REFERENCES name_lists, behaviour BLOB NOT NULL,
    PRIMARY KEY (algorithm, instance, seed)) WITHOUT ROWID;
CREATE TABLE definitions (name TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE imported (
    collection TEXT NOT NULL, part TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (collection, part));
"""


class Database:
    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        if not path.exists() and not create:
            raise InputError(
                f"There is no store at {path}. Make one with `whywins import`, `generate` or `fetch`, "
                "or name another with --store."
            )
        with self._translated():
            _refuse_foreign(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            self.connection = sqlite3.connect(path, timeout=_WAIT_STEP, isolation_level=None, check_same_thread=False)
        if not self.query("PRAGMA user_version")[0][0]:
            with self.transaction() as connection:
                if not self.query("PRAGMA user_version")[0][0]:  # unless another command has just done it
                    for statement in _SCHEMA.split(";"):
                        connection.execute(statement)
                    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def query(self, statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._translated():
            for _ in range(int(_WAIT_SECONDS / _WAIT_STEP)):
                try:
                    return self.connection.execute(statement, parameters).fetchall()
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                        raise
            raise InputError(f"{self.path} stays locked by another command. Stop that one, or wait for it.")

    @contextmanager
    def transaction(self, exclusive: bool = True) -> Iterator[sqlite3.Connection]:
        """Transactions nest: only the outermost one commits. An exclusive one also locks attached files."""
        if self.connection.in_transaction:
            yield self.connection
            return
        with self._translated():
            try:
                self.query("BEGIN EXCLUSIVE" if exclusive else "BEGIN")
                yield self.connection
                self.query("COMMIT")
            finally:
                if self.connection.in_transaction:
                    self.connection.rollback()

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """Many small queries under one lock, which is far quicker than a lock for each."""
        return self.transaction(exclusive=False)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            raise InputError(
                f"{self.path}: the store cannot be used ({error}). What it had saved is kept. "
                "Check that the disk has room and that the file may be written."
            ) from None


def _refuse_foreign(path: Path) -> None:
    """Judge by the header alone, since even opening a database can change it."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    with path.open("rb") as file:
        header = file.read(100)
    if not header.startswith(b"SQLite format 3\0") or int.from_bytes(header[68:72], "big") != APPLICATION_ID:
        raise InputError(f"{path} is not a whywins store, and was left as it is. Name another with --store.")
    if (version := int.from_bytes(header[60:64], "big")) > FORMAT_VERSION:
        raise InputError(f"{path} is from a newer whywins (format {version}), and was left as it is. Upgrade whywins.")
