"""Where a user's code is and which files it consists of, found without running any of it."""

import ast
import hashlib
import os
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.machinery import all_suffixes
from itertools import chain, takewhile
from pathlib import Path

from whywins.base.documents import digest
from whywins.base.environment import sealed, spelled_variables
from whywins.base.errors import InputError
from whywins.problem.problem import Problem
from whywins.user_code.files import file_names, is_installed, library_of, named_files, words_of
from whywins.user_code.pickling import Essence, Slot, pickled
from whywins.user_code.reach import EVERY_METHOD, Reach, imported, parsed

# The parts of a piece of code that have a version of their own, and the methods that each starts from.
CALL, WHOLE, SCORE, GENERATE = "call", "whole", "score", "generate"
_SCORING = ("evaluate", "assess_answer", "instance_text", "read_answer", "answer_keys", "reports_objective")
_PARTS = {
    CALL: (),
    WHOLE: (EVERY_METHOD,),
    SCORE: (*_SCORING, "maximise", "maximize", "uses"),
    **{method: (method, "uses") for method in (GENERATE, "features", "bound")},
}


@dataclass(frozen=True)
class Source:
    root: Path  # the folder that it is imported from
    path: str  # within that folder
    content: bytes

    @property
    def file(self) -> Path:
        return self.root / self.path

    @property
    def module(self) -> str:
        return self.path.partition(".")[0].removesuffix("/__init__").replace("/", ".")

    @property
    def package(self) -> str:
        return self.path.rpartition("/")[0].replace("/", ".")

    @property
    def is_in_place(self) -> bool:
        return self.file.is_file() and self.file.read_bytes() == self.content


@dataclass(frozen=True)
class Reached:
    """What a part of some code reaches."""

    version: str
    words: frozenset[str] = frozenset()  # those in its strings, which may name files
    globals: frozenset[Slot] = frozenset()
    variables: tuple[str, ...] = ()

    @classmethod
    def of(cls, content: object, words: set[str], names: Iterable[Slot] = ()) -> "Reached":
        """The variables that it spells are a part of its version."""
        variables = tuple(spelled_variables(words))
        version = digest(content)
        return cls(version + sealed(variables, version), frozenset(words), frozenset(names), variables)

    @property
    def has_its_variables(self) -> bool:
        return self.version.endswith(sealed(self.variables, self.version[: len(digest(None))]))


@dataclass(frozen=True)
class Location:
    target: str | bytes  # `module:name`, or a pickle of code that has no importable name
    edition: str  # a hash of its exact text, which format 2 took for its version
    parts: Mapping[str, Reached]
    home: Path
    here: Path  # the folder that it runs in
    search_path: tuple[str, ...]
    sources: tuple[Source, ...] = ()  # they travel with the work to a cluster
    libraries: frozenset[str] = frozenset()
    scripts: tuple[Path, ...] = ()  # of a program
    changes: bytes = b""  # a pickle of what a script has changed in those sources' modules
    compiled: str = ""  # the name of a folder for numba's cache

    @property
    def versions(self) -> tuple[str, ...]:
        return tuple(part.version for part in self.parts.values())

    @property
    def code_files(self) -> list[Path]:
        return [*(source.file for source in self.sources), *self.scripts]

    def named_files(self, part: str) -> list[Path]:
        """With those that Python code names and that may yet appear. A program's might be outputs, which go unseen."""
        words = self.parts[part].words
        places = {self.home, self.here, *(source.file.parent for source in self.sources)}
        named = set(named_files(words, places))
        if not self.scripts:
            secrets = "\0".join(os.environ.values())  # an object may hold one, and these names are saved
            named |= {place / name for place in places for name in file_names(words) if name not in secrets}
        return sorted(named - {source.file for source in self.sources})


def locate(name: str, changes: Mapping[Slot, object] = {}) -> Location:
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
    imports = _Imports(search_path, module.partition(".")[0])
    return imports.location(f"{module}:{attribute}", home, changes)


def locate_object(code: object, changes: Mapping[Slot, object] = {}) -> Location:
    return _Imports((*map(os.path.abspath, sys.path), str(Path.cwd())), None).location(code, Path.cwd(), changes)


def restore(sources: Sequence[Source], scratch: Path) -> None:
    """Make these very files importable, even where they are absent or have been edited since."""
    if all(source.is_in_place for source in sources):
        return
    for source in sources:
        (scratch / source.path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / source.path).write_bytes(source.content)
    sys.path.insert(0, str(scratch))


def _import_root(file: Path, search_path: Sequence[str]) -> Path:
    """The file's own folder, unless the file needs its package. Then it is the folder above that package."""
    packages = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), file.parents[:-1]))
    nodes = list(ast.walk(parsed(file.read_bytes())))
    depth = max((node.level for node in nodes if isinstance(node, ast.ImportFrom)), default=0)
    needs_package = depth > 0 or any(isinstance(node, ast.Name) and node.id == "__package__" for node in nodes)
    if packages and not _root_of(packages[-1].name, [str(file.parent), *search_path]):
        needs_package |= any(name.partition(".")[0] == packages[-1].name for name in imported(nodes[0], ""))
    if not needs_package:
        return file.parent
    return file.parents[min(max(depth, len(packages)), len(file.parents) - 1)]


def _search_path() -> tuple[str, ...]:
    """The current folder comes last, so that a file there cannot stand in for a library of trusted code."""
    here = str(Path.cwd())
    return (*(folder for folder in map(os.path.abspath, sys.path) if folder != here), here)


def _module_file(root: Path, module: str) -> Path | None:
    stem = os.path.join(root, *module.split("."))
    candidates = [os.path.join(stem, "__init__.py"), *(stem + suffix for suffix in all_suffixes())]
    return next(map(Path, filter(os.path.isfile, candidates)), None)


def _root_of(module: str, search_path: Sequence[str]) -> Path | None:
    if not all(module.split(".")) or module in sys.builtin_module_names:
        return None
    roots = chain(map(Path, search_path), _editable_roots(module.partition(".")[0]))
    return next((root for root in roots if _module_file(root, module)), None)


def _editable_roots(package: str) -> Iterator[Path]:
    """An editable install may be found by a hook, rather than on the path."""
    for finder in sys.meta_path:
        if "editable" in repr(finder).lower() and (spec := finder.find_spec(package, None)) and spec.origin:
            yield Path(spec.origin).parents[1 if spec.submodule_search_locations else 0]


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
            elif module.isidentifier() and module not in sys.stdlib_module_names:
                self.libraries.add(module)  # one that may yet be installed
            self.follow(filter(None, [module.rpartition(".")[0]]))

    def location(self, code: object, home: Path, changes: Mapping[Slot, object]) -> Location:
        """`code` is `module:name`, or an object."""
        try:
            target = code if isinstance(code, str) else pickled(code)
            changed = pickled(changes) if changes else b""
            has_parts = isinstance(code, str) or issubclass(code if isinstance(code, type) else type(code), Problem)
            parts = {part: self._reached(code, changes, _PARTS[part]) for part in (_PARTS if has_parts else [CALL])}
        except (pickle.PicklingError, TypeError, ValueError) as error:
            what = ", ".join(map(".".join, changes)) or getattr(code, "__name__", type(code).__name__)
            raise InputError(f"{what} cannot be sent to a worker ({error}). Define it in a module's file.") from None
        edition = hashlib.sha256((target.encode() if isinstance(target, str) else target) + changed)
        sources = tuple(source for _, source in sorted(self.sources.items()))
        for source in sources:
            edition.update(source.path.encode() + source.content)
        return Location(
            target=target,
            edition=edition.hexdigest()[:16],
            parts=parts,
            home=home,
            here=Path.cwd(),
            search_path=self.search_path,
            sources=sources,
            libraries=frozenset(self.libraries),
            changes=changed,
        )

    def _reached(self, code: object, changes: Mapping[Slot, object], methods: Sequence[str]) -> Reached:
        essence = Essence((code, changes), methods)
        essence.modules.update(slot[0] for slot in changes)
        if isinstance(code, str):
            module, _, attribute = code.partition(":")
            essence.modules.add(module)
            essence.names.update(attribute.split("."))
        self.follow(sorted(essence.modules - {"__main__"}))
        names = {(module, name) for module in essence.modules for name in essence.names}
        reach = Reach(names, essence.names, essence.strings)
        sources = [source for _, source in sorted(self.sources.items())]
        text = reach.text({source.module: (source.package, source.content) for source in sources})
        return Reached.of([essence.digest, text], words_of(reach.strings), reach.names)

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
        self.follow(list(imported(parsed(source.content), source.package)))
