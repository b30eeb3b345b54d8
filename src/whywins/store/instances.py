"""Instances in a store, their collections, and what is proven of their optima."""

import json
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from whywins.base.errors import InputError
from whywins.problem.instance import Origin, ProblemInstance
from whywins.store.database import Database

Decoder = Callable[[bytes], ProblemInstance]
LISTED = "SELECT value FROM json_each(?)"
KEEP_TIGHTEST = """ON CONFLICT (key) DO UPDATE SET
    lower = coalesce(max(lower, excluded.lower), lower, excluded.lower),
    best = coalesce(min(best, excluded.best), best, excluded.best)"""


class Member(NamedTuple):
    key: str
    form: str
    name: str
    family: str
    grouping: str
    stated: float | None
    searched: bool


@dataclass
class Additions:
    """What joining a collection did, by the names that the newcomers came with."""

    added: int = 0
    renamed: dict[str, str] = field(default_factory=dict)  # the name was taken by an instance from before
    replaced: list[str] = field(default_factory=list)
    in_another_form: list[str] = field(default_factory=list)  # the collection keeps the form that it had


_MEMBER = ", ".join(f"members.{column}" for column in Member._fields)


class StoredInstances:
    def __init__(self, database: Database) -> None:
        self._database = database

    def keep(self, instances: Sequence[ProblemInstance]) -> None:
        """One that a later `generate` has made again takes that as its origin."""
        forms = json.dumps([instance.form for instance in instances])
        held = dict(self._database.query(f"SELECT form, origin FROM instances WHERE form IN ({LISTED})", [forms]))
        if new := [one for one in instances if one.form not in held or _origin(one) not in (None, held[one.form])]:
            rows = ((one.form, one.key, one.name, one.family, one.group, one.to_bytes(), _origin(one)) for one in new)
            with self._database.transaction() as connection:
                connection.executemany(
                    "INSERT INTO instances (form, key, name, family, grouping, content, origin) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?) "
                    "ON CONFLICT (form) DO UPDATE SET origin = coalesce(excluded.origin, origin)",
                    rows,
                )

    def empty(self, collection: str) -> None:
        """Its instances and their runs stay in the store."""
        self._database.query("DELETE FROM members WHERE collection = ?", [collection])

    def add(
        self, instances: Sequence[ProblemInstance], collection: str, problem: str, replace: bool = False
    ) -> Additions:
        with self._database.transaction():
            self.keep(instances)
            return self.join(list(map(_member, instances)), collection, problem, replace)

    def require_problem(self, collection: str, problem: str) -> None:
        """A collection that does not exist yet may be of any."""
        if (held := self.problems().get(collection, problem)) != problem:
            raise InputError(f"The collection {collection!r} is of {held}, not {problem}. Choose another name.")

    def join(self, newcomers: Sequence[Member], collection: str, problem: str, replace: bool = False) -> Additions:
        """A name that is taken gains a number, unless the instance that has it is to be replaced."""
        with self._database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO collections (name, problem) VALUES (?, ?)", (collection, problem))
            self.require_problem(collection, problem)
            members = {member.key: member for member in self.members(collection)}
            additions = _admit(members, newcomers, replace)
            connection.execute("DELETE FROM members WHERE collection = ?", [collection])
            connection.executemany(
                f"INSERT INTO members (collection, {', '.join(Member._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                ((collection, *member) for member in members.values()),
            )
        return additions

    def members(self, collection: str) -> list[Member]:
        rows = self._database.query(
            f"SELECT {_MEMBER} FROM members WHERE collection = ? ORDER BY family, name", [collection]
        )
        return [Member(*row) for row in rows]

    def problems(self) -> dict[str, str]:
        """The name of each collection's problem."""
        return dict(self._database.query("SELECT name, problem FROM collections ORDER BY name"))

    def families(self) -> dict[str, dict[str, int]]:
        """By collection, the size of each family."""
        statement = "SELECT collection, family, count(*) FROM members GROUP BY 1, 2 ORDER BY 1, 2"
        families: dict[str, dict[str, int]] = {}
        for collection, family, size in self._database.query(statement):
            families.setdefault(collection, {})[family] = size
        return families

    def searched(self) -> dict[str, int]:
        """How many searched instances each collection has, if any."""
        return dict(self._database.query("SELECT collection, count(*) FROM members WHERE searched GROUP BY 1"))

    def of(self, collection: str, decode: Decoder) -> list[ProblemInstance]:
        """In name order, so that nothing depends on the order of importing."""
        statement = (
            "SELECT form, name, family, grouping, stated, searched FROM members WHERE collection = ? "
            "ORDER BY family, name"
        )
        return self._decoded(self._database.query(statement, [collection]), decode)

    def with_identifiers(self, identifiers: Sequence[str], decode: Decoder) -> list[ProblemInstance]:
        """By form or else by key, whether or not they are in a collection. Those that the store lacks are left out."""
        statement = (
            "SELECT form, name, family, grouping, NULL, 0 FROM json_each(?) AS wanted CROSS JOIN instances "
            "ON instances.rowid = coalesce((SELECT rowid FROM instances WHERE form = wanted.value), "
            "(SELECT min(rowid) FROM instances WHERE instances.key = wanted.value))"
        )
        return self._decoded(self._database.query(statement, [json.dumps(list(identifiers))]), decode)

    def subject_ids(self, keys: Iterable[str]) -> dict[str, int]:
        wanted = set(keys)
        lookup = f"SELECT key, id FROM subjects WHERE key IN ({LISTED})"
        ids = dict(self._database.query(lookup, [json.dumps(list(wanted))]))
        if new := sorted(wanted - set(ids)):
            with self._database.transaction() as connection:
                connection.execute(f"INSERT OR IGNORE INTO subjects (key) {LISTED}", [json.dumps(new)])
                ids |= dict(self._database.query(lookup, [json.dumps(new)]))
        return ids

    def _decoded(self, rows: list[Any], decode: Decoder) -> list[ProblemInstance]:
        """Each is read alone, since all their contents together may not fit in memory."""
        with self._database.reading():
            return [self._instance(decode, *row) for row in rows]

    def _instance(
        self, decode: Decoder, form: str, name: str, family: str, group: str, stated: float | None, searched: int
    ) -> ProblemInstance:
        try:
            ((content, origin),) = self._database.query("SELECT content, origin FROM instances WHERE form = ?", [form])
            instance = decode(content)
        except (ValueError, LookupError, TypeError, EOFError, zlib.error):
            raise self._database.damaged(f"the instance {name}") from None
        instance.name = name
        instance.family = family
        instance.group = group
        instance.stated_optimum = stated
        instance.origin = origin and Origin(*json.loads(origin))
        instance.searched = bool(searched)
        return instance.shelved()


def _origin(instance: ProblemInstance) -> str | None:
    return json.dumps(instance.origin) if instance.origin else None


def _member(instance: ProblemInstance) -> Member:
    return Member(
        key=instance.key,
        form=instance.form,
        name=instance.title,
        family=instance.family,
        grouping=instance.group,
        stated=instance.stated_optimum,
        searched=instance.searched,
    )


def _admit(members: dict[str, Member], newcomers: Sequence[Member], replace: bool) -> Additions:
    """Change `members`, which are by key. A twin has a newcomer's content, and a namesake has its name."""
    additions = Additions()
    earlier = {member.name: member for member in members.values()}
    incoming = {newcomer.key for newcomer in newcomers}
    taken = set(earlier)
    settled: set[str] = set()
    copies: dict[str, int] = {}
    for newcomer in newcomers:
        if twin := members.get(newcomer.key):
            stated = twin.stated if newcomer.stated is None else newcomer.stated
            members[twin.key] = twin._replace(stated=stated)
            if twin.form != newcomer.form and replace and twin.key not in settled:
                members[twin.key] = twin._replace(form=newcomer.form, stated=stated)
                additions.replaced.append(twin.name)
            elif twin.form not in (newcomer.form, twin.key):
                additions.in_another_form.append(newcomer.name)
            settled.add(twin.key)
            continue
        namesake = earlier.get(newcomer.name)
        is_correction = namesake is not None and namesake.key in members and namesake.key not in incoming
        if namesake and is_correction and replace:
            del members[namesake.key]
            taken.remove(namesake.name)
            additions.replaced.append(namesake.name)
        name = newcomer.name
        while name in taken:
            copies[newcomer.name] = copies.get(newcomer.name, 1) + 1
            name = f"{newcomer.name} ({copies[newcomer.name]})"
        if is_correction and not replace:
            additions.renamed[newcomer.name] = name
        taken.add(name)
        settled.add(newcomer.key)
        members[newcomer.key] = newcomer._replace(name=name)
        additions.added += 1
    return additions


class Bounds(NamedTuple):
    lower: float | None = None
    best: float | None = None  # of any run


class KnownBounds:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, keys: Iterable[str]) -> dict[str, Bounds]:
        wanted = dict.fromkeys(keys, Bounds())
        rows = self._database.query(
            f"SELECT key, lower, best FROM bounds WHERE key IN ({LISTED})", [json.dumps(list(wanted))]
        )
        return wanted | {key: Bounds(lower, best) for key, lower, best in rows}

    def tighten(self, found: Iterable[tuple[str, Bounds]]) -> None:
        with self._database.transaction() as connection:
            connection.executemany(
                f"INSERT INTO bounds (key, lower, best) VALUES (?, ?, ?) {KEEP_TIGHTEST}",
                [(key, *bounds) for key, bounds in found],
            )
