"""Finished runs, keyed by version, subject and seed. Those of a search are packed tightly, in a journal."""

import json
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from whywins.problem.run import OVERRAN, STOPPED, Decisions, Run
from whywins.store.database import Database

FACTS = ("seed", "value", "evaluations", "fitness", "seconds", "failure", "remark")
COLUMNS = (*FACTS, "behaviour_names", "behaviour", "curve", "checkpoints")
# Only a failure is ever replaced, or a run that was stored without its curve.
REPLACE_INCOMPLETE = (
    f"ON CONFLICT (version, subject, seed) DO UPDATE SET {', '.join(f'{c} = excluded.{c}' for c in COLUMNS[1:])} "
    "WHERE runs.failure IS NOT NULL OR (runs.curve IS NULL AND excluded.failure IS NULL)"
)
_BATCH = 20_000  # rows at a time, which bounds the memory that reading takes
_IN_SPANS = """FROM json_each(?) AS spans CROSS JOIN runs
    ON version = json_extract(spans.value, '$[0]') AND subject = json_extract(spans.value, '$[1]')
    AND seed >= json_extract(spans.value, '$[2]') AND seed < json_extract(spans.value, '$[3]')"""
_ENDED_ITSELF = f"remark IS NOT '{STOPPED}' AND coalesce(failure, '') NOT LIKE '{OVERRAN}%'"


class Span(NamedTuple):
    """The runs of a version on a subject, from one seed up to another."""

    version: int
    subject: int
    first_seed: int
    end_seed: int

    @property
    def owner(self) -> tuple[int, int]:
        """What has at most one run for each seed."""
        return self.version, self.subject

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.end_seed)


class RunTotals(NamedTuple):
    runs: int
    failed: int


class Replayable(NamedTuple):
    form: str  # of its instance
    seed: int
    value: float | None
    evaluations: int | None
    fitness: float | None
    seconds: float
    total_seconds: float  # of the runs that it stands for


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def select(self, spans: Sequence[Span], columns: Sequence[str]) -> Iterator[list[tuple[Any, ...]]]:
        """Batches of rows, in the order of the spans and then of the seeds. A row starts with its span's position."""
        statement = f"SELECT spans.key, {', '.join(f'runs.{column}' for column in columns)} {_IN_SPANS}"
        return self._database.batches(statement, [json.dumps(spans)], _BATCH)

    def save(self, finished: Sequence[tuple[Span, Run]]) -> None:
        with self._database.transaction() as connection:
            list_ids = {names: self._list_id(names) for names in {tuple(run.behaviour) for _, run in finished}}
            connection.executemany(
                f"INSERT INTO runs (version, subject, {', '.join(COLUMNS)}) "
                f"VALUES (?, ?, {', '.join('?' * len(COLUMNS))}) {REPLACE_INCOMPLETE}",
                [_row(span, run, list_ids[tuple(run.behaviour)]) for span, run in finished],
            )

    def decisions(self, span: Span) -> dict[str, Decisions] | None:
        """Of the span's first seed."""
        statement = "SELECT content FROM decisions WHERE version = ? AND subject = ? AND seed = ?"
        if not (rows := self._database.query(statement, [*span.owner, span.first_seed])):
            return None
        return {name: Decisions(*saved) for name, saved in json.loads(zlib.decompress(rows[0][0])).items()}

    def save_decisions(self, span: Span, decisions: Mapping[str, Decisions]) -> None:
        content = zlib.compress(json.dumps(decisions).encode())
        self._database.query(
            "INSERT OR IGNORE INTO decisions VALUES (?, ?, ?, ?)", [*span.owner, span.first_seed, content]
        )

    def cheapest(self, version: int) -> list[Replayable]:
        """On each instance that the store holds, the quickest answer and the quickest error."""
        statement = f"""SELECT key, seed, value, evaluations, fitness, min(seconds), sum(seconds)
            FROM runs JOIN subjects ON subject = id
            WHERE version = ? AND seconds IS NOT NULL AND {_ENDED_ITSELF}
            GROUP BY subject, failure IS NULL HAVING key IN (SELECT form FROM instances)"""
        return [Replayable(*row) for row in self._database.query(statement, [version])]

    def forget_errors(self, version: int) -> None:
        self._database.query(
            f"DELETE FROM runs WHERE version = ? AND failure IS NOT NULL AND {_ENDED_ITSELF}", [version]
        )

    def copy_within(self, seconds: float, source: int, target: int) -> None:
        """The runs that ended by themselves within a time limit."""
        self._database.query(
            f"INSERT OR IGNORE INTO runs (version, subject, {', '.join(COLUMNS)}) "
            f"SELECT ?, subject, {', '.join(COLUMNS)} FROM runs WHERE version = ? AND seconds < ? AND {_ENDED_ITSELF}",
            [target, source, seconds],
        )

    def name_lists(self) -> dict[int, list[str]]:
        return {number: json.loads(names) for number, names in self._database.query("SELECT id, names FROM name_lists")}

    def counts(self) -> dict[int, RunTotals]:
        """By version."""
        rows = self._database.query("SELECT version, count(*), count(failure) FROM runs GROUP BY version")
        return {version: RunTotals(runs, failed) for version, runs, failed in rows}

    def _list_id(self, names: tuple[str, ...]) -> int:
        self._database.query("INSERT OR IGNORE INTO name_lists (names) VALUES (?)", [json.dumps(names)])
        return self._database.query("SELECT id FROM name_lists WHERE names = ?", [json.dumps(names)])[0][0]


def _row(span: Span, run: Run, list_id: int) -> tuple[object, ...]:
    return (
        span.version,
        span.subject,
        run.seed,
        run.value,
        run.evaluations,
        run.fitness,
        run.seconds,
        run.failure,
        run.remark,
        list_id,
        struct.pack(f"<{len(run.behaviour)}d", *run.behaviour.values()),
        np.asarray(run.curve, "<f8").tobytes(),
        np.asarray(run.checkpoints, "<f4").tobytes(),
    )


class Outcome(NamedTuple):
    """All that a search needs of a run. A failed one has no cost."""

    cost: float | None
    fitness: float | None = None
    failure: str | None = None


class Journals:
    """Each search has one, in which outcomes go by a hash of the version, the instance and the seed."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, search: str) -> dict[str, Outcome]:
        outcomes: dict[str, Outcome] = {}
        for (page,) in self._database.query("SELECT page FROM journals WHERE search = ? ORDER BY rowid", [search]):
            try:
                outcomes |= {key: Outcome(*facts) for key, facts in json.loads(zlib.decompress(page)).items()}
            except (zlib.error, ValueError, TypeError, AttributeError):
                raise self._database.damaged("the journal of a search") from None
        return outcomes

    def append(self, search: str, outcomes: Mapping[str, Outcome]) -> None:
        page = zlib.compress(json.dumps(outcomes, separators=(",", ":")).encode())
        self._database.query("INSERT INTO journals (search, page) VALUES (?, ?)", [search, page])

    def rewrite(self, search: str, outcomes: Mapping[str, Outcome]) -> None:
        with self._database.transaction():
            self._database.query("DELETE FROM journals WHERE search = ?", [search])
            self.append(search, outcomes)
