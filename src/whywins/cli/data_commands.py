"""Commands that move data into and out of a store."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import whywins
from whywins.binpacking.formats.options import ReadOptions
from whywins.cli import options as o
from whywins.cli.options import Output, Writing
from whywins.cli.output import deliver
from whywins.results.readers.options import TableOptions


def generate(
    *,
    collection: o.Collection,
    problem: o.Problem = None,
    count: Annotated[
        int | None,
        Option(help="Instances to spread over the knobs. By default 200, but bin packing then uses its recipes."),
    ] = None,
    seed: o.Seed = 0,
    copies: Annotated[
        int | None, Option(help="For bin packing: instances of each of its 93 recipes. By default, 1,370 in all.")
    ] = None,
    families: Annotated[
        str | None, Option(help="For the recipes: some of wide, centred, fine, uniform, triplets.")
    ] = None,
    max_items: Annotated[int | None, Option(help="For the recipes: leave out those with more items.")] = None,
    replace: Annotated[bool, Option("--replace", help="Take the place of all that the collection holds.")] = False,
    jobs: o.Jobs = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Generate instances of your own problem, or like those of the classic bin packing benchmark."""
    deliver(
        lambda: whywins.generate(
            collection,
            seed=seed,
            copies=copies,
            families=o.listed(families),
            max_items=max_items,
            store=store,
            problem=problem,
            count=count,
            replace=replace,
            jobs=jobs,
        ),
        json,
    )


def fetch(
    name: Annotated[str, Argument(help="The benchmark. There is one so far.")] = "classic",
    source: Annotated[str | None, Option("--from", "--mirror", help="A mirror's address, or a folder.")] = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Download, check and import the 1,615 classic instances with their optima."""
    deliver(lambda: whywins.fetch(name, source, store), json)


def import_(
    *,
    paths: Annotated[list[Path], Argument(help="Files, folders or zips.")],
    collection: o.Collection,
    problem: o.Problem = None,
    optima: Annotated[Path | None, Option(help="For bin packing, a table of name and optimum.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace instances of the same name.")] = False,
    store: o.Store = None,
    json: o.Json = False,
    reading: ReadOptions,
) -> None:
    """Import instances from files into a collection."""
    deliver(
        lambda: whywins.import_instances(paths, collection, optima, store, problem=problem, replace=replace, **reading),
        json,
    )


def import_results(
    *,
    path: Annotated[Path, Argument(help="A table, a folder of tables, or an ASlib, IOHprofiler or COCO folder.")],
    collection: o.Collection,
    features: Annotated[Path | None, Option(help="A second table, with a row of features for each instance.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a collection of the same name.")] = False,
    store: o.Store = None,
    json: o.Json = False,
    options: TableOptions,
) -> None:
    """Import your own results, from any problem domain."""
    deliver(lambda: whywins.import_results(path, collection, features, replace, store, **options), json)


def list_(*, store: o.Store = None, output: Output) -> None:
    """Show the collections, algorithms and runs in a store."""
    deliver(lambda: whywins.contents(store), output)


def export(
    *,
    algorithms: o.Algorithms = None,
    on: o.On,
    out: Annotated[Path, Option(help="The folder to write in.")],
    format: Annotated[str, Option(help="csv, parquet or aslib for results; bpplib or json for instances.")] = "csv",
    store: o.Store = None,
    output: Writing,
) -> None:
    """Write runs, indicators and labels, or instances, for other tools."""
    deliver(lambda: whywins.export(*o.named(algorithms), on=on, out=out, format=format, store=store), output)


def merge(
    others: Annotated[list[Path], Argument(help="The stores to copy from.")],
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Add the contents of other stores to this one."""
    deliver(lambda: whywins.merge(*others, store=store), json)


def trust(name: Annotated[str, Argument(help="The code, as the message named it.")], json: o.Json = False) -> None:
    """Allow saved models and stores to run this code, as it now stands."""
    deliver(lambda: whywins.trust(name), json)
