"""The tables of a store."""

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"whyw", "big")
EVERY_SEED = -1  # in `series`

# A subject is what runs and indicators belong to: an instance's key or, for a user's code, its form.
# A version is an algorithm or a source of indicators. `uses` is what its code has used, and NULL if that is unknown.
# A series is a seed and a number of runs that a user has asked for, as opposed to those of an experiment.
# `behaviour_names` says what the floats in `behaviour` and the later columns of `checkpoints` are.
SCHEMA = [
    "\nCREATE TABLE subjects (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE)",
    "\nCREATE TABLE instances (\n    form TEXT PRIMARY KEY, key TEXT NOT NULL, name TEXT NOT NULL, family TEXT NOT NULL, grouping TEXT NOT NULL,\n    content BLOB NOT NULL)",
    "\nCREATE INDEX instances_by_key ON instances (key)",
    "\nCREATE TABLE collections (name TEXT PRIMARY KEY, problem TEXT NOT NULL)",
    "\nCREATE TABLE members (\n    collection TEXT NOT NULL REFERENCES collections, key TEXT NOT NULL, form TEXT NOT NULL REFERENCES instances,\n    name TEXT NOT NULL, family TEXT NOT NULL, grouping TEXT NOT NULL, stated REAL,\n    PRIMARY KEY (collection, key), UNIQUE (collection, name))",
    "\nCREATE TABLE bounds (key TEXT PRIMARY KEY, lower REAL, best REAL)",
    "\nCREATE TABLE versions (\n    id INTEGER PRIMARY KEY, identity TEXT NOT NULL, name TEXT NOT NULL, uses TEXT, code TEXT NOT NULL,\n    last_used INTEGER NOT NULL)",
    "\nCREATE INDEX versions_by_identity ON versions (identity)",
    "\nCREATE TABLE series (\n    version INTEGER NOT NULL REFERENCES versions, seed INTEGER NOT NULL, runs INTEGER NOT NULL,\n    PRIMARY KEY (version, seed))",
    "\nCREATE TABLE indicators (\n    version INTEGER NOT NULL REFERENCES versions, subject INTEGER NOT NULL REFERENCES subjects, content TEXT NOT NULL,\n    PRIMARY KEY (version, subject)) WITHOUT ROWID",
    "\nCREATE TABLE name_lists (id INTEGER PRIMARY KEY, names TEXT NOT NULL UNIQUE)",
    "\nCREATE TABLE runs (\n    version INTEGER NOT NULL REFERENCES versions, subject INTEGER NOT NULL REFERENCES subjects, seed INTEGER NOT NULL,\n    value REAL, evaluations INTEGER, fitness REAL, seconds REAL, failure TEXT, remark TEXT,\n    behaviour_names INTEGER NOT NULL REFERENCES name_lists, behaviour BLOB NOT NULL, curve BLOB, checkpoints BLOB,\n    UNIQUE (version, subject, seed))",
    "\nCREATE TABLE definitions (name TEXT PRIMARY KEY, content TEXT NOT NULL)",
    "\nCREATE TABLE imported (\n    collection TEXT NOT NULL, part TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (collection, part))\n",
]
