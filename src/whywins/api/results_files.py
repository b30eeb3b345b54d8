"""Results from elsewhere: reading them, and keeping them as a collection."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from whywins.api.access import StoreLike, check_collection_name, opened
from whywins.base.options import with_options
from whywins.results.readers.options import TableOptions, normalised
from whywins.results.receipts import Imported

if TYPE_CHECKING:
    from whywins.results.readers.sources import Source
    from whywins.results.table import ResultsTable


@with_options
def read_results(source: "Source", features: "Source | None" = None, **options: Unpack[TableOptions]) -> "ResultsTable":
    """Read results from any problem domain. Whatever is not stated is read from the table.

    Parameters
    ----------
    source
        A table (CSV, Excel, Parquet, JSON, Markdown or a DataFrame), a folder with a table for each algorithm, or
        the folder of an ASlib scenario or of IOHprofiler's or COCO's logs.
    features
        A second table, with a row for each instance.
    measure, maximise
        The column of results, and whether higher is better. `False` says that lower is.
    behaviour
        Columns that describe a run, and are known only after it.
    cutoff
        The time limit. Where the measure is a run time, a failure scores ten times it.
    time
        The column that breaks ties.
    algorithms
        The columns of a wide table that are algorithms, or the algorithms to keep from a long one.
    instance_column, algorithm_column, run_column
        The column, or the columns together, that name the instance, the algorithm and the run. As the instance,
        ``"row"`` numbers the rows, and ``"header"`` makes each column of numbers one.
    progress
        The columns of evaluations or seconds, in a table of checkpoints.
    where
        The rows to keep, as ``{"threads": 8}`` or ``"threads=8"``.
    status
        The columns that say how a run ended, perhaps with their successes: ``"exit_code=10,20"``.
    failed_value
        What stands in place of a failed run's result, such as -1 or ``"blank"``.
    gives_up
        Algorithms that stop unfinished by their own choice, before the time limit.
    group
        The column that names groups of related instances.
    feature_columns, ignore
        Columns that are features whatever they look like, and columns to leave out.
    sheet, features_sheet
        The sheet to read in each workbook.
    decimal
        ``"point"`` or ``"comma"``, where the file does not make it plain.

    Returns
    -------
    ResultsTable
        For the `on` of `compare`, `explain` and `select`.

    Examples
    --------
    >>> with open("runs.csv", "w") as file:
    ...     print("instance,walk,cdcl", "a,12,3", "b,timeout,45", sep="\\n", file=file)
    >>> whywins.read_results("runs.csv", cutoff=600).algorithms
    ('walk', 'cdcl')
    """
    return _read(source, features, options)


@with_options
def import_results(
    source: "Source",
    collection: str,
    features: "Source | None" = None,
    replace: bool = False,
    store: StoreLike = None,
    **options: Unpack[TableOptions],
) -> Imported:
    """Keep results from any problem domain as a collection.

    Parameters
    ----------
    collection
        The name to keep them under.
    replace
        Whether to replace other results of that name.
    store
        As for `compare`.

    The others are as for `read_results`.

    Returns
    -------
    Receipt
        The role of each column as `columns`, and the counts of `failed`, `blank` and `missing` runs.

    Examples
    --------
    >>> with open("runs.csv", "w") as file:
    ...     print("instance,solver,runtime", "a,walk,12", "a,cdcl,3", "b,walk,7", "b,cdcl,45", sep="\\n", file=file)
    >>> whywins.import_results("runs.csv", "sat", cutoff=600).columns
    {'instance': 'identifier', 'solver': 'algorithm', 'runtime': 'measure'}
    """
    table = _read(source, features, options, _command(source, features, collection, replace, store))
    with opened(store, create=True) as target:
        check_collection_name(target, collection, for_results=True)
        replaced = target.imported.save(collection, table, replace)
    return Imported.of(table, collection, replaced)


def _read(
    source: "Source", features: "Source | None", options: TableOptions, command: Sequence[str] = ()
) -> "ResultsTable":
    from whywins.results.readers.reading import read_source

    return read_source(source, features, normalised(options), command)


def _command(source: object, features: object, collection: str, replace: bool, store: object) -> list[str]:
    """The same import as a command line, but for the table's options. There is none for objects in memory."""
    paths = {"--features": features, "--store": store}
    given = {flag: path for flag, path in paths.items() if path is not None}
    if not all(isinstance(path, str | os.PathLike) for path in (source, *given.values())):
        return []
    words = ["whywins", "import-results", str(source), "--collection", collection]
    for flag, path in given.items():
        words += [flag, str(path)]
    return [*words, "--replace"] if replace else words
