"""The command that imports results from elsewhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import whywins
from whywins.cli import options as o
from whywins.cli.output import deliver


def import_results(
    path: Annotated[Path, Argument(help="A CSV, Excel or Parquet table, or an ASlib scenario's folder.")],
    collection: o.Collection,
    features: Annotated[Path | None, Option(help="A second table, with a row of features for each instance.")] = None,
    measure: Annotated[str | None, Option(help="The column of results.")] = None,
    maximise: Annotated[bool, Option("--maximise", "--maximize", help="Higher results are better.")] = False,
    behaviour: Annotated[
        str | None, Option("--behaviour", "--behavior", help="Columns known only after a run: COL,COL.")
    ] = None,
    cutoff: Annotated[float | None, Option(help="The time limit. Failures then score ten times it (PAR10).")] = None,
    time: Annotated[str | None, Option(help="The column that breaks ties; less is better.")] = None,
    algorithms: Annotated[str | None, Option(help="In a wide table, the columns that are algorithms: A,B.")] = None,
    instance_column: Annotated[str | None, Option(help="The column of instance identifiers.")] = None,
    algorithm_column: Annotated[str | None, Option(help="The column of algorithm names.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a collection of the same name.")] = False,
    decimal: o.Decimal = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Import your own results, from any problem domain."""
    deliver(
        lambda: whywins.import_results(
            path, collection, features, replace, store, measure=measure, maximise=maximise,
            behaviour=o.listed(behaviour), cutoff=cutoff, time=time, algorithms=o.listed(algorithms),
            instance_column=instance_column, algorithm_column=algorithm_column, decimal=decimal,
        ),
        json,
    )  # fmt: skip
