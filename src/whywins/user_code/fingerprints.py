"""Hashes of the things that code can use: files, folders, installed libraries and variables."""

import glob
import hashlib
import os
import sys
from functools import lru_cache
from importlib.metadata import Distribution, distributions
from pathlib import Path

from whywins.base.documents import digest
from whywins.base.ownership import content_digest
from whywins.user_code.tracer import signature

ABSENT = "absent"
PYTHON = "python"
_STORE_ENDINGS = (".db", ".db-journal")


def file_fingerprint(path: Path) -> str:
    return _content(path, signature(str(path))) if path.is_file() else presence(path)


def presence(path: Path) -> str:
    return "present" if os.path.exists(path) else ABSENT


def listing_fingerprint(folder: Path) -> str:
    try:
        names = [entry.name for entry in folder.iterdir()]
    except OSError:
        return ABSENT
    return digest(sorted(filter(_is_content, names)))


def matches_fingerprint(pattern: str, folder: Path) -> str:
    paths = glob.glob(pattern, root_dir=folder, recursive=True)
    return digest(sorted(path for path in paths if "__pycache__" not in path and not path.endswith(_STORE_ENDINGS)))


def _is_content(name: str) -> bool:
    return not name.startswith((".", "__")) and not name.endswith(_STORE_ENDINGS)


def variable_fingerprint(name: str) -> str:
    return digest(os.environ.get(name))


def library_fingerprint(name: str, folders: tuple[str, ...]) -> str:
    """The version of what provides a top-level name. A build from a folder or a URL also has its files hashed."""
    if name == PYTHON:
        return f"{sys.version_info.major}.{sys.version_info.minor}"
    return _library(name, folders, tuple(map(signature, folders)))


@lru_cache(maxsize=100_000)
def _content(path: Path, _signature: str) -> str:
    try:
        return content_digest(path)[:16]
    except OSError:
        return "unreadable"


@lru_cache(maxsize=1000)
def _library(name: str, folders: tuple[str, ...], signatures: tuple[str, ...]) -> str:
    for folder, state in zip(folders, signatures, strict=True):
        places = [Path(folder, name), *Path(folder).glob(f"{name}.*")]
        if not (present := [place for place in places if place.exists()]):
            continue
        providers = list(distributions(name=name, path=[folder])) or _providers(folder, state).get(name, [])
        if providers:
            return " ".join(sorted(map(_release, providers)))
        files = [file for place in present for file in (place, *place.rglob("*.py"))]
        return digest([file_fingerprint(file) for file in sorted(files)])
    return ABSENT


@lru_cache(maxsize=16)
def _providers(folder: str, _signature: str) -> dict[str, list[Distribution]]:
    providers: dict[str, list[Distribution]] = {}
    for distribution in distributions(path=[folder]):
        lines = (distribution.read_text("top_level.txt") or distribution.read_text("RECORD") or "").splitlines()
        for name in {line.partition("/")[0].partition(".")[0] for line in lines}:
            providers.setdefault(name, []).append(distribution)
    return providers


def _release(distribution: Distribution) -> str:
    if distribution.read_text("direct_url.json") is None:
        return distribution.version
    files = hashlib.sha256((distribution.read_text("RECORD") or "").encode())
    return f"{distribution.version}+{files.hexdigest()[:8]}"
