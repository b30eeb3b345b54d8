"""Groups of options. A parameter whose type is a group stands for all its fields."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, is_typeddict

from typer import Option
from typer.models import OptionInfo

from whywins.base import options as declaring
from whywins.base.ownership import overwriting
from whywins.cli.options import JSON_HELP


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
        return [_offered(name, kind, option) for name, (kind, option) in declaring.declared(group).items()]
    is_record = is_dataclass(group)
    return list(inspect.signature(group).parameters.values()) if is_record else []


def _offered(name: str, kind: object, option: declaring.Option) -> inspect.Parameter:
    shown = Option(*option.flags, help=option.help, rich_help_panel=option.panel)
    annotation = Annotated[option.typed or kind, shown]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation)
