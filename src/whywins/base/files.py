"""Writing files, each whole or absent. A file that whywins did not write is replaced only when the user asks."""

import hashlib
import os
import re
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from platformdirs import user_cache_path

from whywins.base.errors import InputError

FilePath = str | os.PathLike[str]
_LONGEST_STEM = 120  # leaves room for a number and a suffix in a file name
_BY_SUFFIX = "figure, network or record"  # the kind of any file whose suffix tells what it is
_overwriting = ContextVar("overwriting", default=False)


def check_writable(path: FilePath | None, kind: str | None = None) -> None:
    """Refuse an output path before the work is done, rather than after. Give its `kind` if that is known by then."""
    if path is None:
        return
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file to write.")
    if target.exists():
        _check_replaceable(target, kind)
    folder = next(parent for parent in target.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{target}: cannot write in {folder}. Name another place.")


def _check_replaceable(target: Path, kind: str | None) -> None:
    if not target.is_file() or not os.access(target, os.R_OK):
        raise InputError(f"{target} is not a file that can be replaced. Name another.")
    if is_database(target):
        raise InputError(f"{target} is a store, and writing there would destroy it. Name another file.")
    if objection := objection_to_replacing(target, kind):
        raise InputError(f"{target} {objection}, so it was left alone. Name another place, or add --overwrite.")


def is_database(file: Path) -> bool:
    """Asked of SQLite itself: closing a plain handle on a database would drop this process's locks on it."""
    try:
        with closing(peek_database(file)) as connection:
            return connection.execute("PRAGMA page_count").fetchone()[0] > 0
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB


def peek_database(file: Path) -> sqlite3.Connection:
    """A connection that takes no lock, and can change nothing."""
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro&immutable=1", uri=True)


@contextmanager
def replacing(path: FilePath, kind: str = _BY_SUFFIX) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` once the block succeeds.

    A file that is there must be unedited and of the same `kind`, such as "report" or "export".
    """
    check_writable(path, kind)
    target = Path(path)
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
        note_written(target, kind)
    except OSError as error:
        raise InputError(f"{target}: cannot write it ({error.strerror}). Nothing was changed.") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: FilePath, text: str, kind: str = _BY_SUFFIX) -> Path:
    with replacing(path, kind) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
    return Path(path)


def distinct_identifiers(names: list[str], keep: str = "") -> list[str]:
    """Names reduced to letters, digits, underscores and `keep`, distinct even when case is ignored."""
    taken: set[str] = set()
    identifiers = []
    for name in names:
        stem = re.sub(rf"[^A-Za-z0-9_{keep}]+", "_", name).strip("_.-")[:_LONGEST_STEM] or "unnamed"
        identifier = stem
        copy = 1
        while identifier.lower() in taken:
            copy += 1
            identifier = f"{stem}_{copy}"
        taken.add(identifier.lower())
        identifiers.append(identifier)
    return identifiers


@contextmanager
def overwriting(allowed: bool) -> Iterator[None]:
    """Inside the block, if `allowed`, any file but a store may be replaced."""
    token = _overwriting.set(allowed or _overwriting.get())
    try:
        yield
    finally:
        _overwriting.reset(token)


def objection_to_replacing(file: Path, kind: str | None) -> str | None:
    """Why the file must stay. With no `kind`, an unedited file of any kind may go."""
    if _overwriting.get() or not file.stat().st_size:
        return None
    receipt = _receipt(file)
    if receipt is None or not receipt.is_file():
        return "is not as whywins wrote it"
    written_as = receipt.read_text(encoding="utf-8")
    return None if kind in (None, written_as) else f"is another kind of file ({written_as}, not {kind})"


def note_written(file: Path, kind: str) -> None:
    with suppress(OSError):
        if receipt := _receipt(file):
            receipt.write_text(kind, encoding="utf-8")


def content_digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _receipt(file: Path) -> Path | None:
    """It is named by the content, so it follows a file that is moved, and is lost to one that is edited."""
    folder = cache_folder("written")
    return folder and folder / content_digest(file)


def cache_folder(*parts: str) -> Path | None:
    """A writable folder in the user's cache, or None on a read-only system."""
    folder = Path(os.environ.get("WHYWINS_CACHE") or user_cache_path("whywins"), *parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None
