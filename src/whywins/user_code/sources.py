"""Where a user's code is and which files it consists of, found without running any of it."""

import ast
import hashlib
import os
import pickle
import pickletools
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import all_suffixes
from itertools import takewhile
from pathlib import Path

from whywins.base.errors import InputError
from whywins.user_code.tracer import is_installed, library_of


@dataclass(frozen=True)
class Source:
    root: Path  # the folder that it is imported from
    path: str  # within that folder
    content: bytes

    @property
    def file(self) -> Path:
        return self.root / self.path

    @property
    def is_in_place(self) -> bool:
        return self.file.is_file() and self.file.read_bytes() == self.content


@dataclass(frozen=True)
class Location:
    target: str | bytes  # `module:name`, or a pickle of code that has no importable name
    version: str
    home: Path
    here: Path  # the folder that it runs in
    search_path: tuple[str, ...]
    sources: tuple[Source, ...] = ()  # they travel with the work to a cluster
    libraries: frozenset[str] = frozenset()
    scripts: tuple[Path, ...] = ()  # of a program

    @property
    def text(self) -> bytes:
        """Its Python sources, and the names and strings in its pickle."""
        parts = [source.content for source in self.sources]
        if isinstance(self.target, bytes) and not self.scripts:
            parts += [repr(text).encode() for text in _texts_in(self.target)]
        return b"\n".join(parts)

    @property
    def code_files(self) -> list[Path]:
        return [*(source.file for source in self.sources), *self.scripts]


def locate(name: str) -> Location:
    """`name` is `module:attribute` or `file.py:attribute`."""
    module, _, attribute = name.rpartition(":")
    search_path = _search_path()
    if module.endswith(".py"):
        file = Path(os.path.abspath(module))
        if not file.is_file():
            raise InputError(f"{name} cannot be loaded: there is no file {module}. Check the path.")
        home = _import_root(file, search_path)
        module = ".".join(file.relative_to(home).with_suffix("").parts).removesuffix(".__init__")
    elif root := _root_of(module, [str(Path.cwd()), *search_path]):
        home = root
    else:
        raise InputError(f"{name} cannot be loaded: No module named {module!r}. Check that it imports from here.")
    if not is_installed(str(home / module)):
        search_path = (str(home), *search_path)
    target = f"{module}:{attribute}"
    imports = _Imports(search_path, module.partition(".")[0])
    imports.follow([module])
    return imports.location(target, target.encode(), home)


def locate_object(code: object, name: str) -> Location:
    from whywins.user_code.pickling import essence, pickled

    try:
        target = pickled(code)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"{name} cannot be sent to a worker ({error}). Name it as module:name.") from None
    imports = _Imports((*map(os.path.abspath, sys.path), str(Path.cwd())), None)
    imports.follow(sorted(_texts_in(target) & set(sys.modules) - {"__main__"}))
    return imports.location(target, essence(code), Path.cwd())


def imported_files(script: Path) -> list[Path]:
    """The modules beside a script that it imports."""
    imports = _Imports((str(script.parent),), None)
    imports.follow([script.stem])
    return [source.file for source in imports.sources.values()]


def restore(sources: Sequence[Source], scratch: Path) -> None:
    """Make these very files importable, even where they are absent or have been edited since."""
    if all(source.is_in_place for source in sources):
        return
    for source in sources:
        (scratch / source.path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / source.path).write_bytes(source.content)
    sys.path.insert(0, str(scratch))


def _texts_in(pickled: bytes) -> set[str]:
    return {text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)}


def _import_root(file: Path, search_path: Sequence[str]) -> Path:
    """The file's own folder, unless the file needs its package. Then it is the folder above that package."""
    packages = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), file.parents[:-1]))
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return file.parent  # loading it will say what is wrong
    depth = max((node.level for node in nodes if isinstance(node, ast.ImportFrom)), default=0)
    needs_package = depth > 0 or any(isinstance(node, ast.Name) and node.id == "__package__" for node in nodes)
    if packages and not _root_of(packages[-1].name, [str(file.parent), *search_path]):
        needs_package |= any(name.partition(".")[0] == packages[-1].name for name in _imported(nodes[0], ""))
    if not needs_package:
        return file.parent
    return file.parents[min(max(depth, len(packages)), len(file.parents) - 1)]


def _search_path() -> tuple[str, ...]:
    """The current folder comes last, so that a file there cannot stand in for a library of trusted code."""
    here = str(Path.cwd())
    return (*(folder for folder in map(os.path.abspath, sys.path) if folder != here), here)


def _module_file(root: Path, module: str) -> Path | None:
    stem = root.joinpath(*module.split("."))
    candidates = [stem / "__init__.py", *(Path(f"{stem}{suffix}") for suffix in all_suffixes())]
    return next((file for file in candidates if os.path.isfile(file)), None)


def _root_of(module: str, search_path: Sequence[str]) -> Path | None:
    if not all(module.split(".")) or module in sys.builtin_module_names:
        return None
    for root in map(Path, search_path):
        if _module_file(root, module):
            return root
    return _editable_root(module)


def _editable_root(module: str) -> Path | None:
    """An editable install may be found by a hook, rather than on the path."""
    top = module.partition(".")[0]
    for finder in sys.meta_path:
        if "editable" in repr(finder).lower() and (spec := finder.find_spec(top, None)) and spec.origin:
            root = Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]
            return root if _module_file(root, module) else None
    return None


class _Imports:
    """The modules reached by import statements, in functions too. Of installed ones, only the code's own package."""

    def __init__(self, search_path: tuple[str, ...], own_package: str | None) -> None:
        self.search_path = search_path
        self.own_package = own_package
        self.sources: dict[str, Source] = {}
        self.libraries: set[str] = set()
        self._seen: set[str] = set()

    def follow(self, modules: Iterable[str]) -> None:
        for module in modules:
            if module in self._seen or module.partition(".")[0] == "whywins":
                continue
            self._seen.add(module)
            if root := _root_of(module, self.search_path):
                self._visit(module, root)
            self.follow(filter(None, [module.rpartition(".")[0]]))

    def location(self, target: str | bytes, content: bytes, home: Path) -> Location:
        version = hashlib.sha256(content)
        sources = tuple(source for _, source in sorted(self.sources.items()))
        for source in sources:
            version.update(source.path.encode() + source.content)
        return Location(
            target=target,
            version=version.hexdigest()[:16],
            home=home,
            here=Path.cwd(),
            search_path=self.search_path,
            sources=sources,
            libraries=frozenset(self.libraries),
        )

    def _visit(self, module: str, root: Path) -> None:
        file = _module_file(root, module)
        top = module.partition(".")[0]
        if file is None:
            return
        if library_of(str(file)):
            self.libraries.add(top)
            if top != self.own_package:
                return
        elif is_installed(str(file)):  # the standard library
            return
        source = Source(root, file.relative_to(root).as_posix(), file.read_bytes())
        self.sources[source.path] = source
        package = module if file.stem == "__init__" else module.rpartition(".")[0]
        with suppress(SyntaxError, ValueError):  # loading it will say what is wrong
            self.follow(list(_imported(ast.parse(source.content), package)))


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            origin = [part for part in (*parents, node.module) if part]
            yield from (".".join([*origin, alias.name]) for alias in node.names)
