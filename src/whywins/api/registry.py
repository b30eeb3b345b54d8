"""Algorithms by name: the built-in ones, and users' own."""

import json
from typing import Any

from whywins.base.errors import InputError, unknown
from whywins.binpacking.solvers.best import Best
from whywins.binpacking.solvers.constructive import CONSTRUCTIONS, Constructive
from whywins.binpacking.solvers.local_search import SEARCHES
from whywins.problem.algorithm import Algorithm
from whywins.problem.settings import split_settings
from whywins.user_code import trust
from whywins.user_code.code import UserCode, name_of
from whywins.user_code.program import Program
from whywins.user_code.solver import OwnIndicators, OwnSolver

BUILT_IN: dict[str, Algorithm] = {**{name: Constructive(name) for name in CONSTRUCTIONS}, **SEARCHES, "best": Best()}
ENTRY_POINTS = "whywins.solvers"
_given_as_objects: dict[str, UserCode] = {}  # so that a model made in this process can name them


def find_algorithm(spec: Any, from_file: bool = False, others: tuple[str, ...] = ()) -> Algorithm:
    """`from_file` says that the name was read from a saved file, not typed by the user."""
    if isinstance(spec, Algorithm):
        return spec
    if not isinstance(spec, str):
        return OwnSolver(*_object_code(Program(spec) if isinstance(spec, list | tuple) else spec))
    name, settings = split_settings(spec.strip())
    if name.lower() in BUILT_IN:
        return BUILT_IN[name.lower()].configured(**settings)
    return OwnSolver(name, _named_code(name, from_file, others)).configured(**settings)


def find_indicators(spec: Any, from_file: bool = False) -> OwnIndicators:
    if not isinstance(spec, str):
        return OwnIndicators(*_object_code(spec))
    if ":" not in spec and spec not in _given_as_objects:
        raise InputError(f"{spec!r} does not name a function. Write module:function or file.py:function.")
    return OwnIndicators(spec, _named_code(spec, from_file, ()))


def _object_code(code: Any) -> tuple[str, UserCode]:
    name = name_of(code)
    if ":" in name and not isinstance(code, Program):
        return name, _named_code(name, False, ())
    loaded = UserCode.load(code, name)
    stem, copy = name.strip("<>"), 1
    name = stem
    while name in BUILT_IN or _given_as_objects.setdefault(name, loaded).version != loaded.version:
        copy += 1
        name = f"{stem}-{copy}"
    return name, loaded


def _named_code(name: str, from_file: bool, others: tuple[str, ...]) -> UserCode:
    from importlib.metadata import entry_points

    if name in _given_as_objects:
        return _given_as_objects[name]
    installed = {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}
    if name in installed:
        return UserCode.load(installed[name], name)
    if not (name.startswith("[") or name.endswith(".toml") or ":" in name):
        raise unknown("algorithm", name, [*BUILT_IN, *installed, *others], "Your own is named as module:function.")
    if name.partition(":")[0] in BUILT_IN:
        raise InputError(f"{name}: a parameter is set as in ta-multi:cooling=0.9.")
    if from_file:
        trust.require_known(name)
    if name.startswith("["):
        try:
            code: Any = Program(json.loads(name), name)
        except json.JSONDecodeError:
            raise InputError(f'{name} is not a JSON list, such as ["./solver", "{{instance}}", "{{seed}}"].') from None
    else:
        code = Program.from_file(name) if name.endswith(".toml") else name
    loaded = UserCode.load(code, name)
    trust.remember(name)
    return loaded
