"""The migration of a store from format 1, which held one problem only."""

import json
import re
import sqlite3

from whywins.store.schema import EVERY_SEED, SCHEMA

_TABLES = (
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
_COPIES = f"""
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


def migrate_from_format_1(connection: sqlite3.Connection) -> None:
    """The caller holds one transaction around it, so a kill leaves the old store as it was."""
    connection.create_function("instance_content", 4, _instance_content)
    connection.create_function("current_name", 1, current_name)
    connection.create_function("current_definition", 1, _current_definition)
    connection.create_function("source_identity", 1, _source_identity)
    renames = [f"ALTER TABLE {table} RENAME TO old_{table}" for table in _TABLES]
    drops = [f"DROP TABLE old_{table}" for table in _TABLES]
    for statement in (*renames, *SCHEMA, *_COPIES, *drops):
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
