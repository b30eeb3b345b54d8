"""Results that came from elsewhere, kept as one Parquet table for each part."""

import io
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from whywins.store.database import Database

if TYPE_CHECKING:
    from whywins.results.table import ResultsTable


class ImportedTables:
    def __init__(self, database: Database) -> None:
        self._database = database

    def descriptions(self) -> dict[str, dict]:
        rows = self._database.query("SELECT collection, content FROM imported WHERE part = 'description'")
        return {collection: json.loads(content) for collection, content in rows}

    def save(self, collection: str, table: "ResultsTable") -> None:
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
            connection.execute("DELETE FROM imported WHERE collection = ?", [collection])
            connection.executemany("INSERT INTO imported VALUES (?, ?, ?)", [(collection, *part) for part in parts.items()])

    def load(self, collection: str) -> "ResultsTable":
        import pandas as pd

        from whywins.results.table import Measure, ResultsTable

        parts = dict(self._database.query("SELECT part, content FROM imported WHERE collection = ?", [collection]))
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
