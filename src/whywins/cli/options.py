"""How commands declare their options: singly or in groups, and as the help shows them."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, is_typeddict

from typer import Argument, Option
from typer.core import TyperCommand, TyperGroup
from typer.models import OptionInfo

from whywins.api.options import Explaining
from whywins.base.errors import InputError
from whywins.base.files import overwriting
from whywins.base.options import Option as Declaration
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
_NO_VALUE = " "  # Typer takes an empty one for none at all
_METAVARS = {
    "ADDRESS": "scheduler",
    "ALGORITHM": "algorithm parent winners",
    "COL": "algorithm_column behaviour feature_columns group ignore instance_column label_column progress "
    "quantity_column run_column status time weight_column",
    "COL=VALUE": "where",
    "COLLECTION": "collection on score_on test_on",
    "FILE": "csv features figure network optima ranges report save store",
    "FOLDER": "figures out tables",
    "FUNCTION": "indicators",
    "N": "budget copies count jobs max_items max_runs pairs runs seed subsamples trials",
    "NAME=TEXT": "labels",
    "NAMES": "algorithms also axes families free gives_up keep moves only",
    "NUMBER": "capacity effort figure_width par tolerance",
    "SECONDS": "cutoff seconds time_limit",
    "SOURCE": "data source",
    "VALUE": "failed_value",
}
_METAVAR_OF = {name: metavar for metavar, names in _METAVARS.items() for name in names.split()}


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


def _output(text: str, *names: str) -> OptionInfo:
    return Option(*names, help=text, rich_help_panel="Output")


@dataclass(frozen=True)
class Writing:
    json: Annotated[bool, _output(JSON_HELP, "--json")] = False
    overwrite: Annotated[bool, _output("Replace even files that are edited, or of another kind.", "--overwrite")] = (
        False
    )


@dataclass(frozen=True)
class Output(Writing):
    report: Annotated[Path | None, _output("Write a self-contained HTML report.")] = None
    figures: Annotated[Path | None, _output("Write the figures in this folder, as SVG, PDF and PNG.")] = None
    figure_width: Annotated[float, _output("The figures' width in inches: 3.4 suits a journal's column.")] = 8.6
    tables: Annotated[Path | None, _output("Write the tables in this folder, as CSV and LaTeX.")] = None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it: with a parameter for each field of each group."""
    own = inspect.signature(command).parameters
    members = {name: _members(parameter.annotation) for name, parameter in own.items()}
    groups = {name: group for name, group in members.items() if group}
    parameters = [parameter for name, parameter in own.items() if name not in groups]
    for group in groups.values():
        parameters += group

    @wraps(command)
    def expanded(**arguments: Any) -> None:
        with overwriting(arguments.get("overwrite", False)):
            for name, group in groups.items():
                given = {member.name: arguments.pop(member.name) for member in group}
                arguments[name] = own[name].annotation(**given)
            command(**arguments)

    by_keyword = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    expanded.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in by_keyword}
    return expanded


def _members(group: Any) -> list[inspect.Parameter]:
    """Of a group above, or of one that Python's functions take too. Any other type has none."""
    if is_typeddict(group):
        return [_offered(name, kind, option) for name, (kind, option) in declared(group).items()]
    is_record = is_dataclass(group)
    return list(inspect.signature(group).parameters.values()) if is_record else []


def _offered(name: str, kind: object, option: Declaration) -> inspect.Parameter:
    shown = Option(*option.flags, help=option.help, rich_help_panel=option.panel)
    annotation = Annotated[option.typed or kind, shown]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation)


def _with_metavars(parameters: list[Any]) -> list[Any]:
    for parameter in parameters:
        if parameter.param_type_name == "argument":  # its name says enough, and Typer has no setting for this
            parameter.display_type_rich = lambda ctx: None
        else:
            parameter.metavar = _NO_VALUE if parameter.is_flag else _METAVAR_OF.get(parameter.name, "NAME")
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_metavars(super().get_params(ctx))


class Commands(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_metavars(super().get_params(ctx))
