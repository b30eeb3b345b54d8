"""Instances in a store, and the collections that they belong to."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from whywins.base.errors import InputError
from whywins.problem.instance import ProblemInstance
from whywins.store.database import Database

Decoder = Callable[[bytes], ProblemInstance]
LISTED = "SELECT value FROM json_each(?)"


class Member(NamedTuple):
    key: str
    form: str
    name: str
    family: str
    grouping: str
    stated: float | None


@dataclass
class Additions:
    """What joining a collection did, by the names that the newcomers came with."""

    added: int = 0
    renamed: dict[str, str] = field(default_factory=dict)  # the name was taken by an instance from before
    replaced: list[str] = field(default_factory=list)
    in_another_form: list[str] = field(default_factory=list)  # the collection keeps the form that it had


_MEMBER = ", ".join(f"members.{column}" for column in Member._fields)


class Instances:
    def __init__(self, database: Database) -> None:
        self._database = database

    def keep(self, instances: Sequence[ProblemInstance]) -> None:
        forms = json.dumps([instance.form for instance in instances])
        held = self._database.query(f"SELECT form FROM instances WHERE form IN ({LISTED})", [forms])
        known = {form for (form,) in held}
        if new := [instance for instance in instances if instance.form not in known]:
            rows = ((one.form, one.key, one.name, one.family, one.group, one.to_bytes()) for one in new)
            with self._database.transaction() as connection:
                connection.executemany(
                    "INSERT OR IGNORE INTO instances (form, key, name, family, grouping, content) "
                    "VALUES (?, ?, ?, ?, ?, ?)",
                    rows,
                )

    def add(
        self, instances: Sequence[ProblemInstance], collection: str, problem: str, replace: bool = False
    ) -> Additions:
        with self._database.transaction():
            self.keep(instances)
            return self.join(list(map(_member, instances)), collection, problem, replace)

    def join(self, newcomers: Sequence[Member], collection: str, problem: str, replace: bool = False) -> Additions:
        """A name that is taken gains a number, unless the instance that has it is to be replaced."""
        with self._database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO collections (name, problem) VALUES (?, ?)", (collection, problem))
            if (held := self.problems()[collection]) != problem:
                raise InputError(f"The collection {collection!r} is of {held}, not {problem}. Choose another name.")
            members = {member.key: member for member in self.members(collection)}
            additions = _admit(members, newcomers, replace)
            connection.execute("DELETE FROM members WHERE collection = ?", [collection])
            connection.executemany(
                f"INSERT INTO members (collection, {', '.join(Member._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?)",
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

    def of(self, collection: str, decode: Decoder) -> list[ProblemInstance]:
        """In name order, so that nothing depends on the order of importing."""
        statement = (
            "SELECT content, members.name, members.family, members.grouping, stated "
            "FROM members JOIN instances USING (form) WHERE collection = ? ORDER BY members.family, members.name"
        )
        return _decoded(self._database.query(statement, [collection]), decode)

    def with_identifiers(self, identifiers: Sequence[str], decode: Decoder) -> list[ProblemInstance]:
        """By form or else by key, whether or not they are in a collection. Those that the store lacks are left out."""
        statement = (
            "SELECT content, name, family, grouping, NULL FROM json_each(?) AS wanted CROSS JOIN instances "
            "ON instances.rowid = coalesce((SELECT rowid FROM instances WHERE form = wanted.value), "
            "(SELECT min(rowid) FROM instances WHERE instances.key = wanted.value))"
        )
        return _decoded(self._database.query(statement, [json.dumps(list(identifiers))]), decode)

    def subject_ids(self, keys: Iterable[str]) -> dict[str, int]:
        wanted = set(keys)
        lookup = f"SELECT key, id FROM subjects WHERE key IN ({LISTED})"
        ids = dict(self._database.query(lookup, [json.dumps(list(wanted))]))
        if new := sorted(wanted - set(ids)):
            with self._database.transaction() as connection:
                connection.execute(f"INSERT OR IGNORE INTO subjects (key) {LISTED}", [json.dumps(new)])
                ids |= dict(self._database.query(lookup, [json.dumps(new)]))
        return ids


def _member(instance: ProblemInstance) -> Member:
    return Member(
        key=instance.key,
        form=instance.form,
        name=instance.title,
        family=instance.family,
        grouping=instance.group,
        stated=instance.stated_optimum,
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


def _decoded(rows: list[tuple[bytes, str, str, str, float | None]], decode: Decoder) -> list[ProblemInstance]:
    instances = []
    for content, name, family, group, stated in rows:
        instance = decode(content)
        instance.name = name
        instance.family = family
        instance.group = group
        instance.stated_optimum = stated
        instances.append(instance)
    return instances
