"""Constants that a script has changed in an imported module. Workers load the module's file, and would miss them."""

import ast
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from whywins.base.errors import InputError
from whywins.problem.spaces import Value
from whywins.user_code.sources import Source
from whywins.user_code.tracer import is_installed

_first_seen: dict[Path, bytes] = {}  # once a file has been edited, its module is merely out of date


def refuse_patched(sources: Sequence[Source]) -> None:
    trees = {}
    for source in sources:
        if source.file.suffix == ".py" and not is_installed(str(source.file)):
            with suppress(SyntaxError, ValueError):  # loading it will say what is wrong
                trees[source] = ast.parse(source.content)
    set_elsewhere = {name for tree in trees.values() for name in _set_attributes(tree)}
    for source, tree in trees.items():
        name = source.path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        module = sys.modules.get(name)
        is_edited = _first_seen.setdefault(source.file, source.content) != source.content
        if is_edited or getattr(module, "__file__", None) != str(source.file):
            continue
        for constant, written in _constants(tree).items():
            held = getattr(module, constant, written)
            if constant not in set_elsewhere and isinstance(held, Value) and held != written:
                raise InputError(
                    f"{name}.{constant} is {held!r} here, but {written!r} in {source.path}, which is what runs. "
                    "Make it a parameter of the solver. If you have edited the file, reload the module."
                )


def _constants(tree: ast.Module) -> dict[str, object]:
    """Names that the module sets just once, to a literal."""
    bindings = Counter(_bound_names(tree))
    if "*" in bindings:
        return {}
    constants = {}
    for node in tree.body:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                with suppress(ValueError, TypeError):
                    constants[name] = ast.literal_eval(value)
    return {name: value for name, value in constants.items() if bindings[name] == 1}


def _bound_names(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()):
                yield name
            case ast.alias(name, other_name):
                yield other_name or name
            case ast.Call(ast.Name("globals" | "exec")):
                yield "*"


def _set_attributes(tree: ast.Module) -> set[str]:
    return {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}
