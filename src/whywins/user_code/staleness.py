"""Whether code that a store or a model names has been edited. Nothing is run to find out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from whywins.problem.versioned import Uses
from whywins.user_code.fingerprints import ABSENT, file_fingerprint
from whywins.user_code.ledger import Ledger


def has_changed(whereabouts: Mapping[str, Any], uses: Uses) -> bool | None:
    """None if the code is not here to look at."""
    now = {file: file_fingerprint(Path(file)) for file in whereabouts["files"]}
    home = Path(whereabouts["home"])
    if not home.is_dir() or set(now.values()) == {ABSENT}:
        return None
    ledger = Ledger("", home, Path(whereabouts["here"]))
    return now != whereabouts["files"] or not ledger.matches(uses.get(whereabouts["version"], {}))
