"""The user's cache folder: compiled kernels, downloads, and the list of solvers run by name."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(*parts: str) -> Path | None:
    """A writable folder in the cache, or None on a read-only system."""
    folder = Path(os.environ.get("WHYWINS_CACHE") or user_cache_path("whywins"), *parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None
