"""An option is declared once, as a key of a TypedDict, for Python, the command line and study files."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar, get_args

from whywins.base.errors import unknown

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
DECIMAL_HELP = "The decimal mark, point or comma, where the file does not make it plain."


@dataclass(frozen=True)
class Option:
    """The default of an option, and how a command offers it."""

    help: str
    default: object = None
    typed: object = None  # its type on the command line, where Python takes more
    flags: tuple[str, ...] = ()  # where they do not follow from its name
    panel: str | None = None


def declared(group: type) -> dict[str, tuple[object, Option]]:
    """The type and the declaration of each option in a group."""
    return {name: get_args(annotation) for name, annotation in group.__annotations__.items()}


def defaults(group: type) -> Any:
    """The group with no option given."""
    return {name: option.default for name, (_, option) in declared(group).items()}


def with_options(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make `**options: Unpack[Group]` act as if written out: in the signature, with defaults, and with no others."""
    signature = inspect.signature(function)
    *parameters, options = signature.parameters.values()
    (group,) = get_args(options.annotation)
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=kind)
        for name, (kind, option) in declared(group).items()
    ]
    usual = defaults(group)
    known = [parameter.name for parameter in parameters + shared if parameter.kind != parameter.VAR_POSITIONAL]

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords:
            if name not in known:
                raise TypeError(f"{function.__name__}(): {unknown('keyword', name, known)}")
        return function(*arguments, **(usual | keywords))

    checked.__signature__ = signature.replace(parameters=parameters + shared)  # type: ignore[attr-defined]
    return checked
