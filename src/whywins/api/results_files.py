"""Results from elsewhere: reading them, and keeping them as a collection."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whywins.api.access import StoreLike, check_collection_name, opened
from whywins.base.errors import InputError
from whywins.base.findings import Receipt, counted

if TYPE_CHECKING:
    from whywins.results.table import ResultsTable


def read_results(source: Any, features: Any = None, **options: Any) -> "ResultsTable":
    """Read a long or wide table (CSV, Excel, Parquet or a DataFrame), or an ASlib scenario's folder.

    The options are `measure`, `maximise`, `behaviour`, `cutoff`, `time`, `algorithms`, `instance_column`,
    `algorithm_column` and `decimal`.
    """
    from whywins.results.readers.aslib import read_scenario
    from whywins.results.readers.columns import TableOptions
    from whywins.results.readers.tables import read_table

    lists: dict[str, Any] = {
        key: [options[key]] for key in ("behaviour", "algorithms") if isinstance(options.get(key), str)
    }
    settings = TableOptions(**options | lists)
    if isinstance(source, str | os.PathLike) and (Path(source).is_dir() or Path(source).name == "description.txt"):
        if features is not None or settings != TableOptions(measure=settings.measure):
            raise InputError("An ASlib scenario describes itself. Of the options, only --measure applies to it.")
        return read_scenario(Path(source) if Path(source).is_dir() else Path(source).parent, settings.measure)
    return read_table(source, features, settings)


def import_results(
    source: Any, collection: str, features: Any = None, replace: bool = False, store: StoreLike = None, **options: Any
) -> Receipt:
    """Keep results from any problem domain as a collection. The options are those of `read_results`."""
    table = read_results(source, features, **options)
    with opened(store, create=True) as target:
        check_collection_name(target, collection, for_results=True)
        target.imported.save(collection, table, replace)
    measure, best = table.measure, table.ranked()[0]
    missing = int(table.values.isna().sum().sum())
    line = (
        f"{collection}: {counted(len(table), 'instance')}, {counted(len(table.algorithms), 'algorithm')} and "
        f"{counted(table.features.shape[1], 'feature')}. The measure is {measure.label}; "
        f"{'higher' if measure.maximise else 'lower'} is better"
        + (f", and {measure.time} breaks ties." if measure.time else ".")
        + (f" {counted(missing, 'result')} {'is' if missing == 1 else 'are'} missing." if missing else "")
    )
    facts = {
        "collection": collection,
        "instances": len(table),
        "algorithms": list(table.algorithms),
        "features": table.features.shape[1],
        "runs": len(table.runs),
        "missing": missing,
        "measure": measure.label,
        "maximise": measure.maximise,
        "single_best": table.values[best].mean(),
        "virtual_best": measure.sign * table.costs.min(axis=1).mean(),
    }
    return Receipt([line], facts)
