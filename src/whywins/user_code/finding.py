"""A user's code from its name or from the object itself. A name from a saved file must be trusted first."""

import inspect
import json
import sys
from dataclasses import dataclass
from functools import partial

from whywins.base.errors import InputError
from whywins.user_code import trust
from whywins.user_code.code import Described, Loader, UserCode
from whywins.user_code.irace import TargetRunner, is_target_runner
from whywins.user_code.patching import refuse_patched
from whywins.user_code.program import Program
from whywins.user_code.sources import Location, locate, locate_object

ENTRY_POINTS = "whywins.solvers"


@dataclass(frozen=True)
class Found:
    name: str
    location: Location
    needs_trust: bool


_given_as_objects: dict[str, object] = {}  # so that a model made in this process can name them


def find_code(
    code: object, loader: Loader[Described], from_file: bool = False, taken: tuple[str, ...] = ()
) -> tuple[str, UserCode[Described]]:
    """Its name, which is none of those `taken`, and the loaded code."""
    found = locate_code(code, taken)
    if not isinstance(code, str):
        refuse_patched(found.location.sources)
    if found.needs_trust and from_file:
        trust.require(found.name, found.location)
    elif found.needs_trust:
        trust.remember(found.name, found.location)
    return found.name, UserCode.load(found.name, found.location, loader)


def locate_code(code: object, taken: tuple[str, ...] = ()) -> Found:
    """Nothing is run."""
    if not isinstance(code, str):
        return _found_object(code, taken)
    if code in _given_as_objects:
        return Found(code, _object_location(_given_as_objects[code], code), needs_trust=False)
    if code.startswith("["):
        try:
            return Found(code, Program(json.loads(code), code).location(), needs_trust=True)
        except json.JSONDecodeError:
            raise InputError(f'{code} is not a JSON list, such as ["./solver", "{{instance}}", "{{seed}}"].') from None
    if code.endswith(".toml"):
        return Found(code, Program.from_file(code).location(), needs_trust=True)
    if is_target_runner(code):
        return Found(code, TargetRunner(code).location(), needs_trust=True)
    if ":" in code:
        return Found(code, locate(code), needs_trust=True)
    if code in (installed := installed_solvers()):
        return Found(code, locate(installed[code]), needs_trust=True)
    raise InputError(
        f"{code} was given as a Python object, so only that Python process knows it. Pass the object again, "
        "or define it in a module, so that it can be named as module:name."
    )


def names_code(name: str) -> bool:
    """Whether a name has the form of a user's code."""
    if name in _given_as_objects or name.startswith("[") or name.endswith(".toml") or ":" in name:
        return True
    return is_target_runner(name) or name in installed_solvers()


def is_object(name: str) -> bool:
    """Whether only this Python process knows the code by that name."""
    return name in _given_as_objects


def installed_solvers() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}


def _found_object(code: object, taken: tuple[str, ...]) -> Found:
    module = sys.modules.get(getattr(code, "__module__", ""))
    stem = _bare_name(code)
    if module and module.__name__ != "__main__" and getattr(module, stem, None) is code:
        name = f"{module.__name__}:{stem}"
        try:
            return Found(name, locate(name), needs_trust=True)
        except InputError:
            pass  # the module was not imported from the path
    location = _object_location(code, stem)
    name = stem
    copies = 1
    while name in taken or not _is_same(_given_as_objects.get(name, code), code, location):
        copies += 1
        name = f"{stem}-{copies}"
    _given_as_objects[name] = code
    return Found(name, location, needs_trust=False)


def _is_same(known: object, code: object, location: Location) -> bool:
    return known is code or _object_location(known, "").version == location.version


def _object_location(code: object, name: str) -> Location:
    return code.location() if isinstance(code, Program) else locate_object(code, name)


def _bare_name(code: object) -> str:
    """A lambda takes the name of the variable that holds it, and a partial that of its function."""
    if isinstance(code, Program):
        return code.name
    if isinstance(code, partial):
        code = code.func
    name = code.__name__ if inspect.isroutine(code) or inspect.isclass(code) else type(code).__name__
    if name != "<lambda>":
        return name
    variables = getattr(code, "__globals__", {})
    return next((variable for variable, value in variables.items() if value is code and variable != "_"), "lambda")
