"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

_READING, _RUNNING, _OUTPUT = "Reading files", "Running", "Output"

Algorithms = Annotated[
    list[str] | None,
    Argument(help="Names such as ta-multi:cooling=0.9, or your own as module:function.", show_default=False),
]
Model = Annotated[Path, Argument(help="A saved model.")]
On = Annotated[str, Option(help="A collection, or a part of one: C:train, C:test, C:FAMILY.")]
Collection = Annotated[str, Option(help="The collection to make or add to.")]
Store = Annotated[Path | None, Option(help="The store. By default WHYWINS_STORE, or whywins.db.")]
Indicators = Annotated[
    list[str] | None, Option(help="Your own instance indicators, as module:function. May be repeated.")
]

Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.", rich_help_panel=_OUTPUT)]
Report = Annotated[Path | None, Option(help="Write a self-contained HTML report.", rich_help_panel=_OUTPUT)]
Figures = Annotated[
    Path | None, Option(help="Write the figures in this folder, as SVG, PDF and PNG.", rich_help_panel=_OUTPUT)
]
Save = Annotated[Path | None, Option(help="Save the model as JSON.", rich_help_panel=_OUTPUT)]

Runs = Annotated[int, Option(help="Runs of a stochastic algorithm on each instance.", rich_help_panel=_RUNNING)]
Seed = Annotated[int, Option(help="The same seed gives the same result.", rich_help_panel=_RUNNING)]
Jobs = Annotated[int | None, Option(help="Cores to use. By default, all.", rich_help_panel=_RUNNING)]
Scheduler = Annotated[
    str | None, Option(help="Send the runs to the Dask scheduler at this address.", rich_help_panel=_RUNNING)
]
TimeLimit = Annotated[
    float | None, Option(help="Seconds for one run of your own solver. By default, 60.", rich_help_panel=_RUNNING)
]
Trials = Annotated[int, Option(help="Random designs to try on each instance.")]

Capacity = Annotated[str | None, Option(help="The bin capacity, for files that give none.", rich_help_panel=_READING)]
WeightColumn = Annotated[str | None, Option(help="The table column of weights.", rich_help_panel=_READING)]
QuantityColumn = Annotated[str | None, Option(help="The table column of quantities.", rich_help_panel=_READING)]
LabelColumn = Annotated[str | None, Option(help="The table column of item labels.", rich_help_panel=_READING)]
Decimal = Annotated[
    str | None, Option(help="point or comma, where the file does not make it plain.", rich_help_panel=_READING)
]
Bare = Annotated[bool, Option("--bare", help="Every number is a weight; there is no header.", rich_help_panel=_READING)]


def listed(text: str | None) -> tuple[str, ...]:
    return tuple(part.strip() for part in (text or "").split(",") if part.strip())


def reading(given: dict[str, Any]) -> dict[str, Any]:
    """The options for reading instance files, out of a command's arguments."""
    return {
        name: given[name]
        for name in ("capacity", "weight_column", "quantity_column", "label_column", "decimal", "bare")
    }


def running(given: dict[str, Any]) -> dict[str, Any]:
    """The options for running algorithms, out of a command's arguments."""
    return {name: given[name] for name in ("runs", "seed", "jobs", "scheduler", "time_limit", "store")}
