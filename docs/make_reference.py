"""Rewrites the generated parts of reference.md, from the commands' options and the functions' docstrings.

python docs/make_reference.py
"""

import inspect
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import typer

import whywins
from whywins.cli.main import app

PAGE = Path(__file__).resolve().with_name("reference.md")
_GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_SECTION = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\w[\w, ]*)\n((?:    .+\n?)+)", re.MULTILINE)
_LEAST_SHARED = 3  # an option that this many commands take is described once
_COMMAND_OF = {"import_instances": "import", "contents": "list", "read_results": "import-results"}


@dataclass(frozen=True)
class Option:
    name: str  # in Python
    flags: str
    default: str
    meaning: str


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    options: list[Option]


def commands() -> list[Command]:
    return [
        Command(name, command.help, [_option(parameter) for parameter in command.params])
        for name, command in typer.main.get_command(app).commands.items()
    ]


def _option(parameter) -> Option:
    flags = [*parameter.opts, *parameter.secondary_opts]
    if parameter.param_type_name == "argument":
        flags = [parameter.name.upper() + ("..." if parameter.nargs < 0 else "")]
    if parameter.required:
        default = "required"
    elif isinstance(parameter.default, bool):
        default = "on" if parameter.default else "off"
    else:
        default = "" if parameter.default is None else f"`{parameter.default}`"
    return Option(parameter.name, _code(flags), default, parameter.help)


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _option_table(options: Iterable[Option]) -> list[str]:
    rows = [f"| {option.flags} | {option.default} | {option.meaning} |" for option in options]
    return ["| Option | Default | Meaning |", "|---|---|---|", *rows, ""] if rows else []


def commands_text() -> str:
    uses = Counter(option for command in commands() for option in command.options)
    shared = [option for option, count in uses.items() if count >= _LEAST_SHARED]
    shared.sort(key=lambda option: ("--" in option.flags, option.flags))
    lines = ["### Shared options", "", *_option_table(shared)]
    for command in commands():
        lines += [f"### `{command.name}`", "", command.summary, ""]
        lines += _option_table(option for option in command.options if option not in shared)
        if flags := [option.flags.partition(",")[0] for option in command.options if option in shared]:
            lines += [f"Shared: {', '.join(flags)}.", ""]
    return "\n".join(lines)


def sections(thing: object) -> dict[str, str]:
    """The parts of a docstring by their headings. The summary comes under an empty one."""
    summary, *parts = _SECTION.split(inspect.getdoc(thing) or "")
    return {"": summary, **dict(zip(parts[::2], parts[1::2], strict=True))}


def _one_line(text: str) -> str:
    return " ".join(text.replace("``", "`").split())


def _call(name: str) -> str:
    """The signature with its defaults, and without its types."""
    signature = inspect.signature(getattr(whywins, name))
    parameters = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    return f"`{name}{inspect.Signature(parameters)}`"


def _described(name: str, options: set[str]) -> list[str]:
    """Parameters that are options of the command too are left to the command's table."""
    parts = sections(getattr(whywins, name))
    summary = _one_line(parts[""].partition("\n\n")[0])
    if "Returns" in parts:
        summary += " **Returns:** " + _one_line(re.sub(r"\A(\w+)\n    ", r"`\1`. ", parts["Returns"]))
    lines = [f"### `whywins.{name}`", "", _call(name), "", summary, ""]
    points = [
        f"- {_code(names.split(', '))}: {_one_line(meaning)}"
        for names, meaning in _ENTRY.findall(parts.get("Parameters", ""))
        if not set(names.split(", ")) <= options and not meaning.strip().startswith("As for")
    ]
    return [*lines, *points, ""] if points else lines


def python_text() -> str:
    """Functions, and then the classes that users make objects of."""
    options = {command.name: {option.name for option in command.options} for command in commands()}
    functions = [name for name in whywins.__all__ if inspect.isfunction(getattr(whywins, name))]
    classes = [name for name in whywins.__all__ if name not in functions and _is_made_by_users(name)]
    lines = []
    for name in (*functions, *classes):
        lines += _described(name, options.get(_COMMAND_OF.get(name, name.replace("_", "-")), set()))
    return "\n".join(lines)


def _is_made_by_users(name: str) -> bool:
    return "Parameters" in sections(getattr(whywins, name))


def current_page() -> str:
    parts = {"commands": commands_text(), "python": python_text()}
    return _GENERATED.sub(lambda part: f"{part[1]}\n{parts[part[2]]}\n{part[3]}", PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
