"""Which code a saved file may name.

A store or a model can come from anyone. Code that one names runs only if this user has asked for that code by
name, in the same place, and its files are as they were then.
"""

import json
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from whywins.base.documents import digest
from whywins.base.errors import InputError
from whywins.base.files import cache_folder
from whywins.user_code.files import file_fingerprint
from whywins.user_code.sources import Location

Files = dict[str, str]  # the hash of each file, by its path
_trusted: dict[str, Files] = {}  # in this process, which also serves where the cache is read-only


def remember(name: str, location: Location) -> None:
    """The user has asked for this code, as it now stands."""
    key = _key(name, location)
    _save(key, _as_they_stand([*location.code_files, *map(Path, _load(key) or {})]))


def extend(name: str, location: Location, files: Iterable[Path]) -> None:
    """Trusted code has loaded these too, so a change to one of them ends the trust."""
    key = _key(name, location)
    if (known := _load(key)) is not None:
        _save(key, _as_they_stand(files) | known)


def is_known(name: str, location: Location) -> bool:
    """Whether the user has ever asked for this name in this place."""
    return _load(_key(name, location)) is not None


def require(name: str, location: Location) -> None:
    key = _key(name, location)
    remedy = f"If you trust it, allow it with: whywins trust {shlex.quote(name)}"
    if (known := _load(key)) is None:
        raise InputError(
            f"A saved file names {name}, which you have not run from {location.home}, so it was not run. {remedy}"
        )
    now = _as_they_stand([*location.code_files, *map(Path, known)])
    for file, fingerprint in now.items():
        if all(files.get(file) != fingerprint for files in (known, *_trusted.values())):
            raise InputError(
                f"A saved file names {name}, and {file} has changed since you ran it, so it was not run. {remedy}"
            )
    if now != known:
        _save(key, now)


def _key(name: str, location: Location) -> str:
    return digest([_label(name, location), str(location.home.resolve())])


def _label(name: str, location: Location) -> str:
    """A program's name may be a path or its command; either way, its home and scripts tell which it is."""
    if isinstance(location.target, str):
        return location.target
    return name if name.startswith("[") else Path(name).name


def _as_they_stand(files: Iterable[Path]) -> Files:
    return {str(file): file_fingerprint(file) for file in files}


def _load(key: str) -> Files | None:
    if key in _trusted:
        return _trusted[key]
    with suppress(OSError, ValueError):
        if folder := cache_folder("trusted"):
            return json.loads((folder / f"{key}.json").read_text())
    return None


def _save(key: str, files: Files) -> None:
    if files != _load(key) and (folder := cache_folder("trusted")):
        with suppress(OSError):
            (folder / f"{key}.json").write_text(json.dumps(files))
    _trusted[key] = files
