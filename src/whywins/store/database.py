"""The SQLite file: its format, and transactions that are whole or absent."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from whywins.base.errors import InputError, notice
from whywins.base.files import is_database, peek_database
from whywins.store.migration import migrate_from_format_1, migrate_from_format_2
from whywins.store.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA

_WAIT_SECONDS = 600  # for another command's transaction
_WAIT_STEP = 0.5  # SQLite's own wait does not hear Ctrl-C


class Database:
    def __init__(self, path: Path, create: bool, copy: bool = False) -> None:
        """With `copy`, all work is on a private snapshot, and the file itself is only read."""
        self.path = path
        self.file = path
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        if not path.exists() and not create:
            raise InputError(
                f"There is no store at {path}. Make one with `whywins import`, `generate` or `fetch`, "
                "or name another with --store."
            )
        with self._translated():
            _refuse_foreign(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            self.connection = _connect(path)
            is_outdated = 0 < self._format() < FORMAT_VERSION
            is_read_only = not all(os.access(place, os.W_OK) for place in (path, path.parent))
            if is_outdated and is_read_only and not copy:
                notice(f"{path} is read-only and of an earlier format, so a copy is used and new runs are not kept.")
            if copy or (is_outdated and is_read_only):
                self._move_to_snapshot()
        if self._format() != FORMAT_VERSION:
            self._bring_up_to_date()

    def close(self) -> None:
        self.connection.close()
        if self._scratch:
            self._scratch.cleanup()

    def _format(self) -> int:
        return self.query("PRAGMA user_version")[0][0]

    def _move_to_snapshot(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="whywins-")
        self.file = Path(self._scratch.name, "snapshot.db")
        with closing(self.connection) as original:
            self.connection = _connect(self.file)
            original.backup(self.connection)

    def _bring_up_to_date(self) -> None:
        with self.transaction() as connection:
            found = self._format()  # again, since another command may just have done it
            if found == 0:
                for statement in SCHEMA:
                    connection.execute(statement)
            elif found == 1:
                migrate_from_format_1(connection)
            elif found == 2:
                migrate_from_format_2(connection)
            elif found > FORMAT_VERSION:
                raise _too_new(self.path, found)
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        if 0 < found < FORMAT_VERSION and not self._scratch:
            notice(f"{self.path} was brought up to format {FORMAT_VERSION}.")

    def query(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._translated():
            for _ in range(int(_WAIT_SECONDS / _WAIT_STEP)):
                try:
                    return self.connection.execute(statement, parameters).fetchall()
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                        raise
            raise InputError(f"{self.path} stays locked by another command. Stop that one, or wait for it.")

    def damaged(self, what: str) -> InputError:
        return InputError(f"{self.path} is damaged: {what} cannot be read. Restore a copy, or start a new store.")

    def batches(self, statement: str, parameters: Sequence[object], size: int) -> Iterator[list[Any]]:
        """A long answer, some rows at a time."""
        with self.reading() as connection:
            self._format()  # waits for the lock
            cursor = connection.execute(statement, parameters)
            while rows := cursor.fetchmany(size):
                yield rows

    @contextmanager
    def transaction(self, exclusive: bool = True) -> Iterator[sqlite3.Connection]:
        """Transactions nest: only the outermost one commits."""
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


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_WAIT_STEP, isolation_level=None, check_same_thread=False)


def _refuse_foreign(path: Path) -> None:
    """Judged without a lock or a recovery, since even opening a database in the usual way can change it."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    foreign = InputError(f"{path} is not a whywins store, and was left as it is. Name another with --store.")
    if not path.is_file() or not is_database(path):
        raise foreign
    with closing(peek_database(path)) as connection:
        connection.execute("PRAGMA writable_schema = ON")  # reads the header even while another command commits
        application = connection.execute("PRAGMA application_id").fetchone()[0]
        version = connection.execute("PRAGMA user_version").fetchone()[0]
    if application != APPLICATION_ID:
        raise foreign
    if version > FORMAT_VERSION:
        raise _too_new(path, version)


def _too_new(path: Path, version: int) -> InputError:
    return InputError(f"{path} is from a newer whywins (format {version}), and was left as it is. Upgrade whywins.")
