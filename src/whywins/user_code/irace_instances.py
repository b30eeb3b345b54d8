"""irace's instances: files, or the lines of a list, each of which a runner is given as it stands."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from whywins.base.errors import InputError, located
from whywins.base.files import content_digest
from whywins.base.reading import data_files, decode, read_bytes
from whywins.user_code.irace_scenario import Scenario, is_scenario

Instance = dict[str, str]
_ENTRY = re.compile(r"""(?:"([^"]*)"|'([^']*)'|(\S+))\s*(.*)""")
_LIST_NAME = re.compile(r"(.*[-_.])?instances(.list)?|(.*[-_.])?instance.list", re.IGNORECASE)
_LARGEST_LIST = 5_000_000  # bytes
_SAMPLE_LENGTH = 2000  # of a text's start, which tells a list from an instance


def read_instances(file: Path) -> list[Instance]:
    """Of a scenario, its training instances. Of a list, its entries. Any other file is one instance."""
    text = _short_text(file)
    if file.name == "scenario.txt" or (is_scenario(file) and "trainInstances" in text):
        return _training_instances(Scenario.read(file))
    for scenario in _scenarios_near(file):
        for part in ("train", "test"):
            if scenario.path(f"{part}InstancesFile") == Path(os.path.abspath(file)):
                return _listed_for(scenario, part)
    folders = [file.parent, Path.cwd()]
    if _LIST_NAME.fullmatch(file.stem) or _names_files(text[:_SAMPLE_LENGTH], file, folders):
        return _listed(file, folders)
    return [_of_file(file)]


def _scenarios_near(file: Path) -> list[Scenario]:
    scenarios = []
    for folder in (file.parent, file.parent.parent):
        with suppress(InputError):  # a scenario's faults are told when its runner is used
            scenarios.append(Scenario.read(folder / "scenario.txt"))
    return scenarios


def _training_instances(scenario: Scenario) -> list[Instance]:
    if scenario.path("trainInstancesFile"):
        return _listed_for(scenario, "train")
    if not scenario.path("trainInstancesDir") or not (files := data_files(scenario.needed("trainInstancesDir"))):
        raise InputError("it has no trainInstancesFile, and no trainInstancesDir with files. Import their folder")
    return list(map(_of_file, files))


def _listed_for(scenario: Scenario, part: str) -> list[Instance]:
    file = scenario.needed(f"{part}InstancesFile")
    if folder := scenario.path(f"{part}InstancesDir"):
        return _listed(file, [folder], prefix=f"{folder}{os.sep}")
    return _listed(file, [scenario.path("execDir") or scenario.folder, file.parent])


def _listed(file: Path, folders: Sequence[Path], prefix: str = "") -> list[Instance]:
    """Either every entry starts with a file, or none does, as in a list of the names of functions."""
    with located(file):
        entries = _entries(decode(read_bytes(file)))
        files = [_found(first, folders) for first, _ in entries]
        if not entries:
            raise InputError("it lists no instance")
        if any(files) and None in files:
            raise InputError(f"{entries[files.index(None)][0]} is listed, but is not in {folders[0]}")
    instances = []
    for found, (first, arguments) in zip(files, entries, strict=True):
        instance = _of_file(found) if found else {"path": prefix + first}
        instances.append(instance | {"arguments": arguments} if arguments else instance)
    return instances


def _short_text(file: Path) -> str:
    """Empty for a file that is too large to be a list, or is no text."""
    with suppress(InputError):
        if file.stat().st_size <= _LARGEST_LIST:
            return decode(read_bytes(file))
    return ""


def _names_files(text: str, file: Path, folders: Sequence[Path]) -> bool:
    paths = [first for first, _ in _entries(text) if not first.isdigit()]  # numbers are data, whatever files are named
    return any(_found(path, folders) not in (None, file) for path in paths)


def _entries(text: str) -> list[tuple[str, str]]:
    """Each line's first word, and the rest."""
    matches = (_ENTRY.fullmatch(line.partition("#")[0].strip()) for line in text.splitlines())
    return [(match[1] or match[2] or match[3] or "", match[4]) for match in matches if match]


def _found(path: str, folders: Sequence[Path]) -> Path | None:
    places = (Path(os.path.abspath(folder / path)) for folder in folders)
    return next(filter(os.path.isfile, places), None)


def _of_file(file: Path) -> Instance:
    return {"path": str(file), "sha256": content_digest(file)}
