"""Which of a user's solvers a saved file may name.

A store or a model can come from anyone. Code that one names runs only if this user has already asked
for that code by name.
"""

from contextlib import suppress
from pathlib import Path

from whywins.base.cache import cache_folder
from whywins.base.documents import digest
from whywins.base.errors import InputError

_named_in_this_process: set[str] = set()


def remember(target: str) -> None:
    _named_in_this_process.add(target)
    if marker := _marker(target):
        with suppress(OSError):
            marker.touch()


def require_known(target: str) -> None:
    if target not in _named_in_this_process and not ((marker := _marker(target)) and marker.exists()):
        raise InputError(
            f"A saved file names the code {target!r}, which you have not run here, so it was not run. "
            "If you trust it, allow it with `whywins trust` followed by that name."
        )


def _marker(target: str) -> Path | None:
    folder = cache_folder("trusted")
    return folder / digest(target) if folder else None
