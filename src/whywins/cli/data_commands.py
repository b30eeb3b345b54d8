"""Commands that move data into and out of a store."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import whywins
from whywins.cli import options as o
from whywins.cli.output import deliver


def generate(
    collection: o.Collection,
    seed: o.Seed = 0,
    copies: Annotated[int | None, Option(help="Instances of each of the 93 recipes. By default, as published.")] = None,
    families: Annotated[str | None, Option(help="Some of wide, centred, fine, uniform, triplets.")] = None,
    max_items: Annotated[int | None, Option(help="Leave out recipes with more items.")] = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Generate instances like the classic benchmark's, with no network."""
    deliver(lambda: whywins.generate(collection, seed, copies, o.listed(families), max_items, store), json)


def fetch(
    name: Annotated[str, Argument(help="The benchmark.")] = "classic",
    source: Annotated[str | None, Option("--from", "--mirror", help="A mirror's address, or a folder.")] = None,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Download, check and import the 1,615 classic instances with their optima."""
    deliver(lambda: whywins.fetch(name, source, store), json)


def import_(
    paths: Annotated[list[Path], Argument(help="Files, folders or zips.")],
    collection: o.Collection,
    optima: Annotated[Path | None, Option(help="A table of name and optimum.")] = None,
    capacity: o.Capacity = None,
    weight_column: o.WeightColumn = None,
    quantity_column: o.QuantityColumn = None,
    label_column: o.LabelColumn = None,
    decimal: o.Decimal = None,
    bare: o.Bare = False,
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Import bin packing instances."""
    reading = o.reading(locals())
    deliver(lambda: whywins.import_instances(paths, collection, optima, store, **reading), json)


def list_(store: o.Store = None, json: o.Json = False) -> None:
    """Show the collections, algorithms and runs in a store."""
    deliver(lambda: whywins.contents(store), json)


def export(
    on: o.On,
    out: Annotated[Path, Option(help="The folder to write in.")],
    algorithms: o.Algorithms = None,
    format: Annotated[str, Option(help="csv, parquet or aslib for results; bpplib for instances.")] = "csv",
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Write runs, indicators and labels, or instances, for other tools."""
    deliver(lambda: whywins.export(algorithms or [], on=on, out=out, format=format, store=store), json)


def merge(
    others: Annotated[list[Path], Argument(help="The stores to copy from.")],
    store: o.Store = None,
    json: o.Json = False,
) -> None:
    """Add the contents of other stores to this one."""
    deliver(lambda: whywins.merge(*others, store=store), json)


def trust(name: Annotated[str, Argument(help="The code, as the message named it.")], json: o.Json = False) -> None:
    """Allow saved models and stores to run a solver that you have not run by name."""
    deliver(lambda: whywins.trust(name), json)
