"""Adding everything in one store to another."""

from whywins.base.errors import InputError, listing
from whywins.store.runs import REPLACE_FAILURES
from whywins.store.store import Store

_OURS = """JOIN other.instances AS their_instance ON their_instance.id = theirs.instance
           JOIN main.instances AS our_instance ON our_instance.key = their_instance.key"""
_COPIES = (
    "INSERT OR IGNORE INTO instances SELECT NULL, key, items, capacity, scale, weights, labels FROM other.instances",
    "INSERT OR IGNORE INTO algorithms SELECT NULL, identity, name FROM other.algorithms",
    "INSERT OR IGNORE INTO name_lists SELECT NULL, names FROM other.name_lists",
    "INSERT OR IGNORE INTO definitions SELECT * FROM other.definitions",
    "INSERT OR IGNORE INTO imported SELECT * FROM other.imported",
    f"INSERT OR IGNORE INTO indicators SELECT source, our_instance.id, content FROM other.indicators AS theirs {_OURS}",
    f"""INSERT INTO bounds SELECT our_instance.id, lower, best, stated FROM other.bounds AS theirs {_OURS} WHERE true
        ON CONFLICT (instance) DO UPDATE SET lower = max(lower, excluded.lower),
        best = coalesce(min(best, excluded.best), best, excluded.best),
        stated = coalesce(min(stated, excluded.stated), stated, excluded.stated)""",
    f"""INSERT INTO runs SELECT our_algorithm.id, our_instance.id, seed, bins, evaluations, fitness, seconds, failure,
        our_list.id, behaviour FROM other.runs AS theirs {_OURS}
        JOIN other.algorithms AS their_algorithm ON their_algorithm.id = theirs.algorithm
        JOIN main.algorithms AS our_algorithm ON our_algorithm.identity = their_algorithm.identity
        JOIN other.name_lists AS their_list ON their_list.id = theirs.behaviour_names
        JOIN main.name_lists AS our_list ON our_list.names = their_list.names WHERE true {REPLACE_FAILURES}""",
)
_CLASHES = """
    SELECT name FROM definitions AS ours JOIN other.definitions AS theirs USING (name)
        WHERE ours.content != theirs.content
    UNION SELECT collection FROM imported AS ours JOIN other.imported AS theirs USING (collection, part)
        WHERE ours.content != theirs.content
    UNION SELECT collection FROM members WHERE collection IN (SELECT collection FROM other.imported)
    UNION SELECT collection FROM other.members WHERE collection IN (SELECT collection FROM imported)"""


def merge_into(store: Store, other: Store) -> int:
    """Returns the number of runs gained. It is all or nothing, and `other` is only read."""
    database = store.database
    if database.path.samefile(other.database.path):
        raise InputError(f"{database.path} cannot be merged into itself. Name the receiving store with --store.")
    collections = {name: other.instances.of(name) for name in {row[0] for row in other.instances.families()}}
    database.query("ATTACH ? AS other", [str(other.database.path)])
    try:
        with database.transaction(exclusive=False) as connection:
            if clashes := database.query(_CLASHES):
                names = listing(name for (name,) in clashes)
                raise InputError(
                    f"{other.database.path} uses these names for other content: {names}. Nothing was merged."
                )
            before = database.query("SELECT count(*) FROM runs")[0][0]
            for statement in _COPIES:
                connection.execute(statement)
            for name, instances in collections.items():
                store.instances.add(instances, name)
            return database.query("SELECT count(*) FROM runs")[0][0] - before
    finally:
        database.query("DETACH other")
