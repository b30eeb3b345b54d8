"""The files that a user's code consists of. They identify its version, and travel with it to a cluster."""

import site
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType

Sources = dict[str, tuple[str, bytes]]  # a file's path within its import root: the root, and the content


def sources_of(own: ModuleType | None, loaded: Iterable[ModuleType]) -> Sources:
    """The files of the code's own package, and of whatever it imports from outside installed libraries."""
    package = own.__name__.partition(".")[0] if own else None
    files = {}
    for module in [*loaded, *filter(None, [own])]:
        file = getattr(module, "__file__", None)
        top = module.__name__.partition(".")[0]
        if file and Path(file).is_file() and top != "whywins" and (top == package or not _is_installed(file)):
            files[module.__name__] = Path(file).absolute()
    for name, file in list(files.items()):
        if file.suffix == ".py" and not _is_installed(str(file)):
            finder = ModuleFinder([str(_root(name, file))])  # it also sees imports inside functions
            with suppress(Exception):
                finder.run_script(str(file))
            found = {other: getattr(module, "__file__", None) for other, module in finder.modules.items()}
            files |= {other: Path(path) for other, path in found.items() if path and other != "__main__"}
    return {
        file.relative_to(_root(name, file)).as_posix(): (str(_root(name, file)), file.read_bytes())
        for name, file in files.items()
    }


def are_in_place(sources: Sources) -> bool:
    files = {Path(root, name): content for name, (root, content) in sources.items()}
    return all(file.is_file() and file.read_bytes() == content for file, content in files.items())


def restore(sources: Sources, scratch: Path) -> None:
    """Make these very files importable, even where they are absent or have been edited since."""
    if are_in_place(sources):
        return
    for name, (_, content) in sources.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_bytes(content)
    sys.path.insert(0, str(scratch))


def _root(module: str, file: Path) -> Path:
    return file.parents[min(module.count(".") + (file.stem == "__init__"), len(file.parents) - 1)]


def _is_installed(file: str) -> bool:
    return file.startswith((sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()))
