"""The versions of algorithms and indicators that a store has results of."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from whywins.base.provenance import Whereabouts
from whywins.problem.versioned import Uses, Versioned, joined_uses
from whywins.store.database import Database
from whywins.store.instances import LISTED

_COLUMNS = "id, identity, name, uses, code, last_used, era, repeats"
_TIME_LIMIT = re.compile(r'"time_limit": [^,}]+')
_NEXT_USE = "(SELECT coalesce(max(last_used), 0) + 1 FROM versions)"


@dataclass(frozen=True)
class Version:
    id: int
    identity: str
    name: str  # empty for a variant that only an experiment has tried
    uses: Uses | None
    code: list[Whereabouts]  # of each piece of a user's code in it
    last_used: int
    era: str
    repeats: bool


class Versions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, subject: Versioned, era: str | None = None) -> Version | None:
        """The stored version whose results this would give again, in this era or else in the latest."""
        candidates = self._matching(subject, self.with_identity(identity_text(subject)))
        return next((known for known in candidates if era in (known.era, None)), None)

    def of_code(self, subject: Versioned) -> list[Version]:
        """Those of any setting of the same code, that have used nothing but what is still the same."""
        versions = self._where("instr(identity, ?) OR identity = ?", subject.codes[0].version, identity_text(subject))
        method = method_text(identity_text(subject))
        return list(self._matching(subject, [known for known in versions if method_text(known.identity) == method]))

    def register(self, subject: Versioned, era: str) -> int:
        """The id under which its results go. It learns what its code used in earlier runs."""
        if (version := self.find(subject, era)) is None:
            with self._database.transaction():
                version = self.find(subject, era)
                version = version or self.add(identity_text(subject), subject.uses, _whereabouts(subject), era)
        subject.adopt(version.uses or {})
        return version.id

    def under_other_limits(self, subject: Versioned, era: str) -> list[Version]:
        """Those that differ from it in their time limit alone."""
        own = identity_text(subject)
        start, end = _TIME_LIMIT.split(own)
        alike = self._where("instr(identity, ?) AND instr(identity, ?) AND era = ?", start, end, era)
        others = [
            known for known in alike if known.identity != own and _TIME_LIMIT.split(known.identity) == [start, end]
        ]
        return list(self._matching(subject, others))

    def add(self, identity: str, uses: Uses | None, code: list[Whereabouts], era: str) -> Version:
        with self._database.transaction() as connection:
            cursor = connection.execute(
                "INSERT INTO versions (identity, name, uses, code, last_used, era) VALUES (?, '', ?, ?, 0, ?)",
                (identity, None if uses is None else json.dumps(uses), _code_text(code), era),
            )
            return self._where("id = ?", cursor.lastrowid)[0]

    def note_unrepeatable(self, version: int) -> None:
        self._database.query("UPDATE versions SET repeats = 0 WHERE id = ?", [version])

    def note_request(self, version: int, subject: Versioned, seed: int, runs: int) -> None:
        """A user has asked for these runs by this name, so they are listed and exported."""
        (known,) = self._where("id = ?", version)
        name = known.name or subject.name
        latest = self._where("name = ?", name)[:1]
        is_noted = latest == [known] and known.code == _whereabouts(subject)
        if is_noted and self.series(version).get(seed, -1) >= runs:
            return
        with self._database.transaction() as connection:
            connection.execute(
                f"UPDATE versions SET name = ?, code = ?, last_used = {_NEXT_USE} WHERE id = ?",
                (name, _code_text(_whereabouts(subject)), version),
            )
            self.extend_series(version, {seed: runs})

    def extend_series(self, version: int, series: Mapping[int, int]) -> None:
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT INTO series (version, seed, runs) VALUES (?, ?, ?) "
                "ON CONFLICT (version, seed) DO UPDATE SET runs = max(runs, excluded.runs)",
                [(version, seed, runs) for seed, runs in series.items()],
            )

    def extend_uses(self, version: int, uses: Uses) -> None:
        """If another command has seen other content meanwhile, the version is a mixture, and is never reused."""
        with self._database.transaction() as connection:
            (known,) = self._where("id = ?", version)
            if known.uses is not None and (joined := joined_by_code(known.uses, uses)) != known.uses:
                content = None if joined is None else json.dumps(joined)
                connection.execute("UPDATE versions SET uses = ? WHERE id = ?", (content, version))

    def series(self, version: int) -> dict[int, int]:
        """The number of runs asked for with each seed."""
        return dict(self._database.query("SELECT seed, runs FROM series WHERE version = ? ORDER BY seed", [version]))

    def with_identity(self, identity: str) -> list[Version]:
        return self._where("identity = ?", identity)

    def name_if_unnamed(self, version: int, name: str) -> None:
        self._database.query("UPDATE versions SET name = ? WHERE id = ? AND name = ''", [name, version])

    def all(self) -> list[Version]:
        return self._where("true")

    def indicators(self, version: int, subjects: Iterable[int]) -> dict[int, dict[str, float]]:
        statement = f"SELECT subject, content FROM indicators WHERE version = ? AND subject IN ({LISTED})"
        rows = self._database.query(statement, [version, json.dumps(list(subjects))])
        return {subject: json.loads(content) for subject, content in rows}

    def measured(self, version: int) -> list[tuple[str, dict[str, float]]]:
        """Its indicators, by the form of each instance that the store holds."""
        statement = (
            "SELECT key, content FROM indicators JOIN subjects ON subject = id "
            "WHERE version = ? AND key IN (SELECT form FROM instances)"
        )
        return [(form, json.loads(content)) for form, content in self._database.query(statement, [version])]

    def save_indicators(self, version: int, uses: Uses, values: Mapping[int, Mapping[str, float]]) -> None:
        with self._database.transaction() as connection:
            self.extend_uses(version, uses)
            connection.executemany(
                "INSERT OR IGNORE INTO indicators (version, subject, content) VALUES (?, ?, ?)",
                [(version, subject, json.dumps(content)) for subject, content in values.items()],
            )

    def _matching(self, subject: Versioned, versions: list[Version]) -> Iterator[Version]:
        return (known for known in versions if known.uses is not None and subject.matches(known.uses))

    def _where(self, condition: str, *parameters: object) -> list[Version]:
        """The one used last comes first."""
        statement = f"SELECT {_COLUMNS} FROM versions WHERE {condition} ORDER BY last_used DESC, id DESC"
        return [_version(*row) for row in self._database.query(statement, parameters)]


def _version(
    number: int, identity: str, name: str, uses: str | None, code: str, last_used: int, era: str, repeats: int
) -> Version:
    return Version(
        id=number,
        identity=identity,
        name=name,
        uses=None if uses is None else json.loads(uses),
        code=[Whereabouts(**piece) for piece in json.loads(code)],
        last_used=last_used,
        era=era,
        repeats=bool(repeats),
    )


def _code_text(code: list[Whereabouts]) -> str:
    return json.dumps([piece.facts() for piece in code])


def identity_text(subject: Versioned) -> str:
    return json.dumps(subject.identity, sort_keys=True)


def method_text(identity: str) -> str:
    """What all the settings of some code share."""
    return json.dumps({key: part for key, part in json.loads(identity).items() if key != "parameters"})


def joined_by_code(first: Uses, second: Uses) -> Uses | None:
    """None if they disagree on something that both used."""
    joined = {code: joined_uses(first.get(code, {}), second.get(code, {})) for code in first | second}
    return None if None in joined.values() else {code: uses or {} for code, uses in joined.items()}


def _whereabouts(subject: Versioned) -> list[Whereabouts]:
    return [code.whereabouts() for code in subject.codes]
