"""The variables that code can mean, when it reads them from a copy of the environment that nobody can watch.

Counting the whole environment would make fresh runs in every new terminal. So a variable counts if the code, or a
file that it has read, spells its name. Words are kept as checksums, since they end up in stores and models.
"""

import os
import re
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

from whywins.base.documents import digest

# These say where and when code runs, rather than what it computes.
_SESSION_VARIABLE = re.compile(
    r"(OLD)?PWD|HOME|USER|LOGNAME|HOSTNAME|SHELL|SHLVL|TERM|DISPLAY|COLUMNS|LINES|TMP(DIR)?|TEMP|_"
    r"|((LD_|DYLD_)?LIBRARY_|PYTHON|CLASS|MAN|MODULE)?PATH|(SLURM|PBS|LSB|SGE|SSH|XDG)_\w+"
)
_CAPITALS = re.compile(rb"\b[A-Z_][A-Z0-9_]*\b")
_QUOTED = re.compile(rb"""(?:["'}]|\$\{?|%\()([A-Za-z_]\w*)(?=["'{}%=)])|\$([A-Za-z_]\w*)""")
_BRACED = re.compile(rb"\{([A-Za-z_]\w*)[}:!]")
_PART = "*"  # after a word that may be only the start or the end of a name
_SHORTEST_PART = 2
_MOST_DATA_BYTES = 64_000  # a larger file holds data, rather than settings


def words_in(text: bytes) -> set[str]:
    """Words in capitals, and any in quotes. One such as "TABU" or "tabu_" may also be a part of a name."""
    words = {word.decode() for word in _CAPITALS.findall(text) + _BRACED.findall(text)}
    quoted = {(first or second).decode() for first, second in _QUOTED.findall(text)}
    parts = {word + _PART for word in quoted if word.isupper() or word != word.strip("_")}
    return set(map(_checksum, words | quoted | parts))


def words_in_file(file: Path) -> set[str]:
    is_small = file.is_file() and (file.suffix == ".py" or file.stat().st_size <= _MOST_DATA_BYTES)
    return words_in(file.read_bytes()) if is_small and os.access(file, os.R_OK) else set()


def spelled_fingerprint(words: Collection[str]) -> str:
    """A hash of the variables that these words spell."""
    names = (name for name in os.environ if not is_of_session(name))
    return digest({name: os.environ[name] for name in names if any(word in words for word in _spellings(name))})


def is_of_session(name: str) -> bool:
    return _SESSION_VARIABLE.fullmatch(name) is not None


def _spellings(name: str) -> Iterator[str]:
    yield _checksum(name)
    for length in range(_SHORTEST_PART, len(name) + 1):
        yield _checksum(name[:length] + _PART)
        yield _checksum(name[-length:] + _PART)


def _checksum(word: str) -> str:
    return f"{zlib.crc32(os.fsencode(word.upper())):08x}"
