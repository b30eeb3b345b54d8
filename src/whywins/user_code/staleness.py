"""Whether code that a store or a model names has been edited. Nothing is run to find out."""

from pathlib import Path

from whywins.base.provenance import Whereabouts
from whywins.problem.versioned import Uses
from whywins.user_code.fingerprints import ABSENT, file_fingerprint
from whywins.user_code.ledger import Ledger
from whywins.user_code.sources import Location


def has_changed(code: Whereabouts, uses: Uses) -> bool | None:
    """None if the code is not here to look at."""
    if code.home is None or code.here is None or code.files is None:
        return None
    now = {file: file_fingerprint(Path(file)) for file in code.files}
    if not Path(code.home).is_dir() or set(now.values()) == {ABSENT}:
        return None
    return now != code.files or not _uses_the_same(code, uses, Path(code.home), Path(code.here))


def has_changed_at(location: Location, code: Whereabouts, uses: Uses) -> bool:
    """For code that has been found again by its name, perhaps in another place."""
    return location.version != code.version or not _uses_the_same(code, uses, location.home, location.here)


def _uses_the_same(code: Whereabouts, uses: Uses, home: Path, here: Path) -> bool:
    return Ledger(code.name, home, here).matches(uses.get(code.version, {}))
