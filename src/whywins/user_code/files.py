"""The files and the installed libraries that code can use, and their hashes."""

import ast
import glob
import hashlib
import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from importlib.util import cache_from_source
from pathlib import Path

from whywins.base.documents import digest
from whywins.base.files import content_digest
from whywins.user_code.reach import imported, parsed

ABSENT = "absent"
SITE_FOLDERS = ("site-packages", "dist-packages")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib", "/lib", "/dev/", "/proc/", "/sys/")
_CODE_ENDINGS = re.compile(r"\.(sh|bash|py|r|jl|m?js|p[lm]|rb|lua|m|bat|ps1|so|dll|dylib|jar|class|exe)", re.IGNORECASE)
_INTERPRETER = re.compile(r"python[\d.]*(\.exe)?")
_MODULE_ENDS = (".py", "/__init__.py")
_COMPILED_FROM = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".f90", ".go", ".rs")  # a binary names these too
_MOST_BYTES = 20_000_000  # of a program, in which to look for names
_WORD = re.compile(r"[\w./+*-]{1,250}")
_FILE_NAME = re.compile(r"[\w./+-]{0,200}\w\.[A-Za-z][\w.]{0,8}")
_NOT_INPUT = re.compile(r"^[ \t]*#.*$|(?<![-=])>>?[ \t]*\S+", re.MULTILINE)  # comments, and where output is sent


def signature(path: str | Path) -> str:
    """It changes whenever the file does."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"
    return ""


def library_of(path: str) -> tuple[str, str] | None:
    """The top-level name and the folder of the installed library that a file belongs to."""
    parts = path.split(os.sep)
    for place in range(len(parts) - 2, -1, -1):
        if parts[place] in SITE_FOLDERS:
            return parts[place + 1], os.sep.join(parts[: place + 1])
    return None


def is_installed(path: str) -> bool:
    return path.startswith(_STANDARD_LIBRARY) or library_of(path) is not None


def is_code(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as content:
        return bool(_CODE_ENDINGS.fullmatch(file.suffix)) or content.read(4).startswith((b"#!", b"\x7fELF"))
    return False


def drop_outdated_bytecode(script: str | Path) -> None:
    """Python trusts its cache after an edit within the same second."""
    with suppress(OSError, ValueError):
        cached = cache_from_source(script)
        if str(script).endswith(".py") and os.stat(cached).st_mtime_ns <= os.stat(script).st_ctime_ns:
            os.unlink(cached)


def words_of(texts: Iterable[str]) -> set[str]:
    """What may name a file or a variable."""
    return {word for text in texts for word in (text[:250], *_WORD.findall(text), *re.findall(r"\w{1,250}", text))}


def file_names(words: Iterable[str]) -> set[str]:
    return set(filter(_FILE_NAME.fullmatch, set(words)))


def words_in(file: Path) -> set[str]:
    """Those of a user's script or program. A binary holds the names of the files and variables that it asks for."""
    if not _is_users(file) or file.stat().st_size > _MOST_BYTES or not is_code(file):
        return set()
    content = file.read_bytes()
    if file.suffix == ".py":
        constants = [node.value for node in ast.walk(parsed(content)) if isinstance(node, ast.Constant)]
        modules = [Path(*name.split(".")) for name in imported(parsed(content), "")]
        helpers = {f"{path}{end}" for module in modules for path in (module, *module.parents) for end in _MODULE_ENDS}
        return helpers | words_of(text for text in constants if isinstance(text, str))
    if b"\0" in content:
        variables = {name for name in os.environ if os.fsencode(name) + b"\0" in content}
        names = file_names(content.decode("latin-1").split("\0"))
        return variables | {name for name in names if not name.endswith(_COMPILED_FROM)}
    return words_of([_NOT_INPUT.sub("", content.decode(errors="replace"))])


def named_files(words: Collection[str], places: Collection[Path]) -> list[Path]:
    """The files that these words name, those that scripts among them name, and so on."""
    found = dict.fromkeys(_named(words, places))
    waiting = list(found)
    while waiting:
        script = waiting.pop()
        new = [file for file in _named(words_in(script), [script.parent, *places]) if file not in found]
        found.update(dict.fromkeys(new))
        waiting += new
    return list(found)


def _named(words: Collection[str], places: Collection[Path]) -> list[Path]:
    """A path may follow a variable, as in `$HERE/lib.sh`, and a folder and a name in it are often written apart."""
    spellings = {tail for word in words for tail in (word, word.partition("/")[2]) if tail.strip("./*")}
    folders = [place / word for place in places for word in spellings if os.path.isdir(place / word)]
    folders = [folder for folder in folders if len(folder.parts) > 2]  # in /tmp, a word names a file by chance
    paths = [place / word for place in {*places, *folders} for word in spellings]
    paths += [Path(match) for path in paths if "*." in path.name for match in glob.glob(str(path))]
    return sorted({Path(os.path.normpath(path)) for path in paths if _is_users(path)})


def _is_users(file: Path) -> bool:
    is_system = str(file).startswith(_SYSTEM_FOLDERS) or _INTERPRETER.fullmatch(file.name)
    return not is_system and os.path.isfile(file) and not is_installed(str(file))


def file_fingerprint(path: Path) -> str:
    """Of a folder, the names in it."""
    return _content(path, signature(path)) if os.path.isfile(path) or os.path.isdir(path) else ABSENT


def code_fingerprint(path: Path) -> str:
    """Of a Python file, comments are no part."""
    is_python = path.suffix == ".py" and path.is_file()
    return digest(ast.unparse(parsed(path.read_bytes()))) if is_python else file_fingerprint(path)


@lru_cache(maxsize=100_000)
def _content(path: Path, _signature: str) -> str:
    try:
        return digest(sorted(set(os.listdir(path)) - {"__pycache__"})) if path.is_dir() else content_digest(path)[:16]
    except OSError:
        return "unreadable"


@lru_cache(maxsize=1000)
def library_fingerprint(name: str, folder: str, _signature: str) -> str | None:
    """The version of what provides a top-level name. A build from a folder or a URL also has its files hashed."""
    from importlib.metadata import distributions  # which workers need not wait for

    if not (places := [place for place in (Path(folder, name), *Path(folder).glob(f"{name}.*")) if place.exists()]):
        return None
    entry = re.compile(rf"^{re.escape(name)}([./]|$)", re.MULTILINE)
    releases = []
    for provider in list(distributions(name=name, path=[folder])) or distributions(path=[folder]):
        record = provider.read_text("RECORD") or ""
        if entry.search(provider.read_text("top_level.txt") or record):
            build = hashlib.sha256(record.encode()).hexdigest()[:8]
            releases.append(provider.version + ("" if provider.read_text("direct_url.json") is None else f"+{build}"))
    if releases:
        return " ".join(sorted(releases))
    files = [file for place in places for file in (place, *place.rglob("*.py"))]
    return digest([file_fingerprint(file) for file in sorted(files)])
