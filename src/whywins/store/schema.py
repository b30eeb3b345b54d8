"""The tables of a store."""

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"whyw", "big")
EVERY_SEED = -1  # in `series`
# A subject is what runs and indicators belong to: an instance's key or, for a user's code, its form.
# A version is an algorithm or a source of indicators. `uses` is what its code has used, and NULL if that is unknown.
# Its era changes when a replay comes out otherwise, and `repeats` is 0 once its results have been seen to vary.
# An instance's origin is the version of `generate` that made it, and the seed.
# A member is `searched` if it was kept because of who wins on it. A journal holds the outcomes of a search's runs.
# A series is a seed and a number of runs that a user has asked for, as opposed to those of an experiment.
# `behaviour_names` says what the floats in `behaviour` and the later columns of `checkpoints` are.
# `decisions` are the situations that a survey has sampled.
SCHEMA = """
CREATE TABLE subjects (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE);
CREATE TABLE instances (
    form TEXT PRIMARY KEY, key TEXT NOT NULL, name TEXT NOT NULL, family TEXT NOT NULL, grouping TEXT NOT NULL,
    content BLOB NOT NULL, origin TEXT);
CREATE INDEX instances_by_key ON instances (key);
CREATE TABLE collections (name TEXT PRIMARY KEY, problem TEXT NOT NULL);
CREATE TABLE members (
    collection TEXT NOT NULL REFERENCES collections, key TEXT NOT NULL, form TEXT NOT NULL REFERENCES instances,
    name TEXT NOT NULL, family TEXT NOT NULL, grouping TEXT NOT NULL, stated REAL, searched INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (collection, key), UNIQUE (collection, name));
CREATE TABLE bounds (key TEXT PRIMARY KEY, lower REAL, best REAL);
CREATE TABLE versions (
    id INTEGER PRIMARY KEY, identity TEXT NOT NULL, name TEXT NOT NULL, uses TEXT, code TEXT NOT NULL,
    last_used INTEGER NOT NULL, era TEXT NOT NULL DEFAULT '', repeats INTEGER NOT NULL DEFAULT 1);
CREATE INDEX versions_by_identity ON versions (identity);
CREATE TABLE series (
    version INTEGER NOT NULL REFERENCES versions, seed INTEGER NOT NULL, runs INTEGER NOT NULL,
    PRIMARY KEY (version, seed));
CREATE TABLE indicators (
    version INTEGER NOT NULL REFERENCES versions, subject INTEGER NOT NULL REFERENCES subjects, content TEXT NOT NULL,
    PRIMARY KEY (version, subject)) WITHOUT ROWID;
CREATE TABLE name_lists (id INTEGER PRIMARY KEY, names TEXT NOT NULL UNIQUE);
CREATE TABLE runs (
    version INTEGER NOT NULL REFERENCES versions, subject INTEGER NOT NULL REFERENCES subjects, seed INTEGER NOT NULL,
    value REAL, evaluations INTEGER, fitness REAL, seconds REAL, failure TEXT, remark TEXT,
    behaviour_names INTEGER NOT NULL REFERENCES name_lists, behaviour BLOB NOT NULL, curve BLOB, checkpoints BLOB,
    UNIQUE (version, subject, seed));
CREATE TABLE decisions (
    version INTEGER NOT NULL REFERENCES versions, subject INTEGER NOT NULL REFERENCES subjects, seed INTEGER NOT NULL,
    content BLOB NOT NULL, PRIMARY KEY (version, subject, seed));
CREATE TABLE journals (search TEXT NOT NULL, page BLOB NOT NULL);
CREATE TABLE definitions (name TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE imported (
    collection TEXT NOT NULL, part TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (collection, part))
""".split(";")
