"""Results that came from elsewhere, kept as one Parquet table for each part."""

import io
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from whywins.base.errors import InputError
from whywins.store.database import Database

if TYPE_CHECKING:
    from whywins.results.table import ResultsTable


class ImportedTables:
    def __init__(self, database: Database) -> None:
        self._database = database

    def descriptions(self) -> dict[str, dict]:
        rows = self._database.query("SELECT collection, content FROM imported WHERE part = 'description'")
        return {collection: json.loads(content) for collection, content in rows}

    def save(self, collection: str, table: "ResultsTable", replace: bool) -> None:
        description = {
            "instances": len(table),
            "measure": asdict(table.measure),
            "algorithms": table.algorithms,
            "behaviour": list(table.behaviour),
        }
        frames = {"instances": table.instances, "features": table.features, "runs": table.runs}
        frames |= {f"behaviour {name}": frame for name, frame in table.behaviour.items()}
        parts = {part: frame.to_parquet() for part, frame in frames.items()}
        parts["description"] = json.dumps(description).encode()
        with self._database.transaction() as connection:
            if not replace and self._parts(collection) not in ({}, parts):
                raise InputError(
                    f"The collection {collection!r} holds other results. Choose another name, or add --replace."
                )
            connection.execute("DELETE FROM imported WHERE collection = ?", [collection])
            connection.executemany(
                "INSERT INTO imported VALUES (?, ?, ?)", [(collection, *part) for part in parts.items()]
            )

    def _parts(self, collection: str) -> dict[str, bytes]:
        return dict(self._database.query("SELECT part, content FROM imported WHERE collection = ?", [collection]))

    def load(self, collection: str) -> "ResultsTable":
        import pandas as pd

        from whywins.results.table import Measure, ResultsTable

        parts = self._parts(collection)
        description = json.loads(parts.pop("description"))
        frames = {part: pd.read_parquet(io.BytesIO(parts.pop(part))) for part in list(parts)}
        return ResultsTable(
            frames["instances"],
            frames["features"],
            frames["runs"],
            Measure(**description["measure"]),
            tuple(description["algorithms"]),
            {name: frames[f"behaviour {name}"] for name in description["behaviour"]},
        )
