"""Which files whywins wrote. Any other is a user's own, and is replaced only when they ask."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from whywins.base.cache import cache_folder

# Models and reports say what they are, so they are known again when moved or on another account.
_SIGNATURE = re.compile(rb'\{\s*"whywins": "|<!doctype html>\s*<html lang="en" data-generator="whywins">')
_SIGNATURE_BYTES = 100
_RECEIPT_NAME_LENGTH = 32
_overwriting = ContextVar("overwriting", default=False)


@contextmanager
def overwriting(allowed: bool) -> Iterator[None]:
    """Inside the block, if `allowed`, files that whywins did not write may be replaced."""
    token = _overwriting.set(allowed or _overwriting.get())
    try:
        yield
    finally:
        _overwriting.reset(token)


def may_replace(file: Path) -> bool:
    if _overwriting.get():
        return True
    with file.open("rb") as existing:
        head = existing.read(_SIGNATURE_BYTES)
    if not head or _SIGNATURE.match(head):
        return True
    receipt = _receipt(file)
    return receipt is not None and receipt.is_file() and receipt.read_text() == content_digest(file)


def note_written(file: Path) -> None:
    """The receipt holds the content's hash, so a file that has been edited since counts as the user's."""
    if receipt := _receipt(file):
        with suppress(OSError):
            receipt.write_text(content_digest(file))


def content_digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _receipt(file: Path) -> Path | None:
    folder = cache_folder("written")
    if folder is None:
        return None
    place = hashlib.sha256(bytes(file.resolve())).hexdigest()
    return folder / place[:_RECEIPT_NAME_LENGTH]
