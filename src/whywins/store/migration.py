"""Stores of earlier formats, brought up to date.

The caller holds one transaction around a migration, so a kill leaves the old store as it was.
"""

import json
import re
import sqlite3

from whywins.base.environment import without_values
from whywins.problem.run import OVERRAN
from whywins.store.schema import EVERY_SEED, SCHEMA

_TABLES_OF_1 = (
    "instances",
    "bounds",
    "members",
    "indicators",
    "algorithms",
    "name_lists",
    "runs",
    "definitions",
    "imported",
)
_PROBLEM = "bin-packing"
_CUT_OFF_SEARCH = re.compile(r"ta-(single|multi|switch):(.*,)?budget=", re.IGNORECASE)
# Format 1 did not note what a user's code used, so its runs are kept as those of an earlier version.
# It held one stated optimum an instance, which therefore goes to each collection that has the instance.
_FROM_FORMAT_1 = f"""
INSERT INTO subjects (id, key) SELECT id, key FROM old_instances;
INSERT INTO instances (form, key, name, family, grouping, content)
    SELECT key, key, '', '', '', instance_content(capacity, scale, labels, weights) FROM old_instances;
INSERT INTO collections (name, problem) SELECT DISTINCT collection, '{_PROBLEM}' FROM old_members;
INSERT INTO members (collection, key, form, name, family, grouping, stated)
    SELECT collection, key, key, name, family, '', stated
    FROM old_members JOIN old_instances ON old_members.instance = id LEFT JOIN old_bounds USING (instance);
INSERT INTO bounds (key, lower, best) SELECT key, lower, best FROM old_bounds JOIN old_instances ON instance = id;
INSERT INTO versions (id, identity, name, uses, code, last_used)
    SELECT id, identity, current_name(name), iif(instr(identity, '"method": "own"'), NULL, '{{}}'), '[]', id
    FROM old_algorithms;
INSERT INTO series (version, seed, runs) SELECT id, {EVERY_SEED}, 0 FROM old_algorithms WHERE name != '';
INSERT INTO versions (identity, name, uses, code, last_used)
    SELECT DISTINCT source_identity(source), '', iif(source LIKE 'built-in %', '{{}}', NULL), '[]', 0
    FROM old_indicators;
INSERT INTO indicators (version, subject, content)
    SELECT id, instance, content FROM old_indicators JOIN versions ON identity = source_identity(source);
INSERT INTO name_lists (id, names) SELECT id, names FROM old_name_lists;
INSERT INTO runs (version, subject, seed, value, evaluations, fitness, seconds, failure, behaviour_names, behaviour)
    SELECT algorithm, instance, seed, bins, evaluations, fitness, seconds, failure, behaviour_names, behaviour
    FROM old_runs;
INSERT INTO definitions (name, content) SELECT name, current_definition(content) FROM old_definitions;
INSERT INTO imported (collection, part, content) SELECT collection, part, content FROM old_imported
""".split(";")
_LIMIT = re.compile(rf"{OVERRAN} of (\S+) s")
_FROM_FORMAT_2 = """
PRAGMA secure_delete = ON;
ALTER TABLE instances ADD COLUMN origin TEXT;
ALTER TABLE members ADD COLUMN searched INTEGER NOT NULL DEFAULT 0;
CREATE TABLE journals (search TEXT NOT NULL, page BLOB NOT NULL);
ALTER TABLE versions ADD COLUMN era TEXT NOT NULL DEFAULT '';
ALTER TABLE versions ADD COLUMN repeats INTEGER NOT NULL DEFAULT 1;
CREATE TABLE decisions (
    version INTEGER NOT NULL REFERENCES versions, subject INTEGER NOT NULL REFERENCES subjects, seed INTEGER NOT NULL,
    content BLOB NOT NULL, PRIMARY KEY (version, subject, seed));
UPDATE versions SET uses = current_uses(uses) WHERE uses IS NOT NULL;
UPDATE runs SET seconds = coalesce(seconds, limit_in(failure)), failure = without_values(failure)
    WHERE failure IS NOT NULL
""".split(";")


def migrate_from_format_1(connection: sqlite3.Connection) -> None:
    """Format 1 held one problem only."""
    connection.create_function("instance_content", 4, _instance_content)
    connection.create_function("current_name", 1, current_name)
    connection.create_function("current_definition", 1, _current_definition)
    connection.create_function("source_identity", 1, _source_identity)
    renames = [f"ALTER TABLE {table} RENAME TO old_{table}" for table in _TABLES_OF_1]
    drops = [f"DROP TABLE old_{table}" for table in _TABLES_OF_1]
    for statement in (*renames, *SCHEMA, *_FROM_FORMAT_1, *drops):
        connection.execute(statement)


def current_name(algorithm: str) -> str:
    """In format 1, a budget cut Threshold Accepting off, as `fit=off` does now."""
    return f"{algorithm},fit=off" if _CUT_OFF_SEARCH.match(algorithm) else algorithm


def _instance_content(capacity: int, scale: int, labels: str | None, weights: bytes) -> bytes:
    header = {"capacity": capacity, "scale": scale, "labels": labels and json.loads(labels)}
    return json.dumps(header).encode() + b"\n" + weights


def _current_definition(content: str) -> str:
    definition = json.loads(content)
    for branch in definition["branches"]:
        branch["algorithm"] = current_name(branch["algorithm"])
    return json.dumps(definition | {"problem": _PROBLEM, "indicators": []})


def _source_identity(source: str) -> str:
    kind, _, version = source.rpartition(" ")
    return json.dumps({"indicators": kind or "own", "version": int(version) if kind else version}, sort_keys=True)


def migrate_from_format_2(connection: sqlite3.Connection) -> None:
    """Format 2 knew a user's code by its exact text, so its runs of such code are kept as earlier versions.

    They were timed otherwise, and their variables are unknown.
    """
    connection.create_function("current_uses", 1, _current_uses)
    connection.create_function("limit_in", 1, _limit_in)
    connection.create_function("without_values", 1, without_values)
    for statement in _FROM_FORMAT_2:
        connection.execute(statement)


def _current_uses(uses: str) -> str:
    """Only files and libraries stay. The rest holds unsalted hashes of variables."""
    current = {
        version: {key: known for key, known in used.items() if key.startswith(("file ", "library "))}
        for version, used in json.loads(uses).items()
    }
    return json.dumps(current)


def _limit_in(failure: str) -> float | None:
    """Format 2 gave a timeout no seconds."""
    return float(found[1]) if (found := _LIMIT.match(failure)) else None
