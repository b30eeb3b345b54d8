"""Adding everything in one store to another."""

import os
import sqlite3
from pathlib import Path

from whywins.base.errors import InputError, listing
from whywins.store.instances import KEEP_TIGHTEST
from whywins.store.runs import COLUMNS, REPLACE_INCOMPLETE
from whywins.store.store import Store
from whywins.store.versions import Version, joined_by_code

_OUR_IDS = """JOIN temp.our_versions ON our_versions.theirs = theirs.version
    JOIN other.subjects AS their_subject ON their_subject.id = theirs.subject
    JOIN main.subjects AS our_subject ON our_subject.key = their_subject.key"""
_INSTANCE_COLUMNS = "form, key, name, family, grouping, content, origin"
_RUN_VALUES = ", ".join("our_list.id" if column == "behaviour_names" else f"theirs.{column}" for column in COLUMNS)
_COPIES = (
    "INSERT OR IGNORE INTO subjects (key) SELECT key FROM other.subjects",
    f"INSERT OR IGNORE INTO instances ({_INSTANCE_COLUMNS}) SELECT {_INSTANCE_COLUMNS} FROM other.instances",
    "INSERT OR IGNORE INTO name_lists (names) SELECT names FROM other.name_lists",
    "INSERT OR IGNORE INTO definitions (name, content) SELECT name, content FROM other.definitions",
    "INSERT OR IGNORE INTO imported (collection, part, content) SELECT collection, part, content FROM other.imported",
    f"INSERT INTO bounds (key, lower, best) SELECT key, lower, best FROM other.bounds WHERE true {KEEP_TIGHTEST}",
    f"""INSERT OR IGNORE INTO indicators (version, subject, content)
        SELECT our_versions.ours, our_subject.id, content FROM other.indicators AS theirs {_OUR_IDS}""",
    f"""INSERT INTO runs (version, subject, {", ".join(COLUMNS)})
        SELECT our_versions.ours, our_subject.id, {_RUN_VALUES} FROM other.runs AS theirs {_OUR_IDS}
        JOIN other.name_lists AS their_list ON their_list.id = theirs.behaviour_names
        JOIN main.name_lists AS our_list ON our_list.names = their_list.names WHERE true {REPLACE_INCOMPLETE}""",
)
_CLASHES = """
    SELECT name FROM main.definitions AS ours JOIN other.definitions AS theirs USING (name)
        WHERE ours.content != theirs.content
    UNION SELECT collection FROM main.imported AS ours JOIN other.imported AS theirs USING (collection, part)
        WHERE ours.content != theirs.content
    UNION SELECT name FROM main.collections WHERE name IN (SELECT collection FROM other.imported)
    UNION SELECT name FROM other.collections WHERE name IN (SELECT collection FROM main.imported)"""


def merge_into(store: Store, path: Path) -> int:
    """Returns the number of runs gained. It is all or nothing, and the other store is only read.

    The work is done from a snapshot, so that two merges never wait for each other's stores.
    """
    database = store.database
    if path.exists() and database.path.samefile(path):
        raise InputError(f"{database.path} cannot be merged into itself. Name the receiving store with --store.")
    with Store.snapshot(path) as other:
        versions = other.versions.all()
        series = {version.id: other.versions.series(version.id) for version in versions}
        problems = other.instances.problems()
        members = {collection: other.instances.members(collection) for collection in problems}
        database.query("ATTACH ? AS other", [str(other.database.file)])
        try:
            with database.transaction() as connection:
                if clashes := database.query(_CLASHES):
                    names = listing(name for (name,) in clashes)
                    raise InputError(f"{path} uses these names for other content: {names}. Nothing was merged.")
                before = _run_count(connection)
                connection.execute("CREATE TEMP TABLE our_versions (theirs INTEGER PRIMARY KEY, ours INTEGER)")
                for version in reversed(versions):
                    ours = _counterpart(store, version)
                    store.versions.extend_series(ours, series[version.id])
                    connection.execute("INSERT INTO our_versions (theirs, ours) VALUES (?, ?)", (version.id, ours))
                for statement in _COPIES:
                    connection.execute(statement)
                connection.execute("DROP TABLE our_versions")
                for collection, problem in problems.items():
                    named_here = _problem_here(store, collection, problem, path.parent)
                    store.instances.join(members[collection], collection, named_here)
                return _run_count(connection) - before
        finally:
            database.query("DETACH other")


def _problem_here(store: Store, collection: str, problem: str, their_folder: Path) -> str:
    """A problem's file is named by its path from its store. A copy at the same path from ours is preferred."""
    file, _, attribute = problem.rpartition(":")
    if not file.endswith(".py"):
        return problem
    held = store.instances.problems().get(collection, "")
    if Path(held).name == Path(problem).name:
        return held
    our_folder = store.database.path.parent
    if (our_folder / file).is_file() or not (their_folder / file).is_file():
        return problem
    return f"{Path(os.path.relpath(their_folder / file, our_folder)).as_posix()}:{attribute}"


def _counterpart(store: Store, theirs: Version) -> int:
    """Versions are one if their code is, and they agree on everything that both have used."""

    def is_same(ours: Version) -> bool:
        if ours.era != theirs.era:
            return False
        if ours.uses is None or theirs.uses is None:
            return ours.uses is theirs.uses
        return joined_by_code(ours.uses, theirs.uses) is not None

    ours = next(filter(is_same, store.versions.with_identity(theirs.identity)), None)
    ours = ours or store.versions.add(theirs.identity, theirs.uses, theirs.code, theirs.era)
    if not theirs.repeats:
        store.versions.note_unrepeatable(ours.id)
    store.versions.extend_uses(ours.id, theirs.uses or {})
    store.versions.name_if_unnamed(ours.id, theirs.name)
    return ours.id


def _run_count(connection: sqlite3.Connection) -> int:
    return connection.execute("SELECT count(*) FROM main.runs").fetchone()[0]
