"""Single options and arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whywins.api.options import Explaining
from whywins.base.errors import InputError
from whywins.base.options import declared

JSON_HELP = "Print one JSON document and nothing else."
_HELP = {name: option.help for name, (_, option) in declared(Explaining).items()}

Algorithms = Annotated[
    list[str] | None,
    Argument(
        help="Built-in names such as ffd or ta-multi:cooling=0.9 (see: whywins list), your own as "
        "file.py:function, or those of imported results. NAME=ALGORITHM sets the name shown.",
        show_default=False,
    ),
]
Model = Annotated[Path, Argument(help="A model file, as --save writes it.")]
On = Annotated[str, Option(help="A collection, or a part of one: C:train, C:test, C:FAMILY.")]
Collection = Annotated[str, Option(help="The collection to make or add to.")]
Problem = Annotated[str | None, Option(help="Your own, as file.py:Class, or irace. By default, bin packing.")]
Store = Annotated[Path | None, Option(help=_HELP["store"])]
Indicators = Annotated[
    list[str] | None, Option(help="Your own instance indicators, as file.py:function. May be repeated.")
]
Labels = Annotated[
    list[str] | None,
    Option("--label", help="Words to show for an indicator, as NAME=TEXT. May be repeated.", rich_help_panel="Output"),
]
Knobs = Annotated[bool, Option(help=_HELP["knobs"])]
Json = Annotated[bool, Option("--json", help=JSON_HELP, rich_help_panel="Output")]
Save = Annotated[Path | None, Option(help="Save the model as JSON.", rich_help_panel="Output")]
Seed = Annotated[int, Option(help=_HELP["seed"])]
Jobs = Annotated[int | None, Option(help=_HELP["jobs"])]
Scheduler = Annotated[str | None, Option(help=_HELP["scheduler"])]


def listed(text: str | None) -> tuple[str, ...]:
    return tuple(part.strip() for part in (text or "").split(",") if part.strip())


def labelled(labels: list[str] | None) -> dict[str, str]:
    words = {}
    for text in labels or []:
        name, equals, label = text.partition("=")
        if not equals:
            raise InputError(f"--label {text} has no equals sign. Write NAME=TEXT.")
        words[name.strip()] = label.strip()
    return words


def named(algorithms: list[str] | None) -> list[str | dict[str, str]]:
    """`NAME=ALGORITHM` gives an algorithm the name to show. An equals sign after a colon sets a parameter instead."""
    specs: list[str | dict[str, str]] = []
    for text in algorithms or []:
        name, equals, spec = text.partition("=")
        is_named = equals and name and spec and not any(mark in name for mark in ":[/")
        specs.append({name: spec} if is_named else text)
    return specs
