"""Reading users' text, and writing files that are either whole or absent."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from whywins.base.errors import InputError

FilePath = str | os.PathLike[str]


def read_bytes(path: FilePath) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror}). Check the path.") from None


def decode(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10.0).best()
    if match is None or "\0" in str(match):
        raise InputError("this is not a text file. If it is a tar or gzip archive, unpack it first.")
    return str(match)


def check_writable(path: FilePath | None) -> None:
    """Refuse an output path before the work is done, rather than after."""
    if path is None:
        return
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file to write.")
    if target.is_file():
        with target.open("rb") as existing:
            if existing.read(15) == b"SQLite format 3":
                raise InputError(f"{target} is a store, and writing there would destroy it. Name another file.")
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{target}: cannot write in {folder}. Name another place.")


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` once the block succeeds."""
    check_writable(path)
    target = Path(path)
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"{target}: cannot write it ({error.strerror}). Nothing was changed.") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> Path:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
    return Path(path)


def distinct_identifiers(names: list[str], keep: str = "") -> list[str]:
    """Names reduced to letters, digits, underscores and `keep`, distinct even when case is ignored."""
    taken: set[str] = set()
    identifiers = []
    for name in names:
        stem = re.sub(rf"[^A-Za-z0-9_{keep}]+", "_", name).strip("_.-")[:120] or "unnamed"
        identifier, copy = stem, 1
        while identifier.lower() in taken:
            copy += 1
            identifier = f"{stem}_{copy}"
        taken.add(identifier.lower())
        identifiers.append(identifier)
    return identifiers
