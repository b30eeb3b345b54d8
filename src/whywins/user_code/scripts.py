"""The files that a program names in its own text, and so may use where no tracer can see."""

import glob
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from whywins.user_code.sources import imported_files
from whywins.user_code.tracer import is_installed
from whywins.user_code.variables import is_of_session

_SCRIPT_ENDINGS = (".sh", ".bash", ".py", ".r", ".jl", ".js", ".mjs", ".pl", ".pm", ".rb", ".lua", ".m", ".bat", ".ps1")
_BUILT_ENDINGS = (".so", ".dll", ".dylib", ".jar", ".class", ".exe")
_SETTINGS_ENDINGS = (".toml", ".ini", ".cfg", ".conf", ".yaml", ".yml")
_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib", "/lib", "/dev/", "/proc/", "/sys/")
_MOST_BYTES = 20_000_000  # a larger binary takes too long to search for names
_COMMENT = re.compile(rb"^[ \t]*#(?!!).*$", re.MULTILINE)
_REDIRECTION = re.compile(rb"(?:>>?|\btee(?: -a)?)[ \t]*\S+")
_WORD = re.compile(rb"[\w./+-]{1,250}")
_QUOTED = re.compile(rb"""["']([\w./+ -]{1,250})["']""")
_PATTERN = re.compile(rb"(?<![\w./+*#%-])[\w./+-]*\*[\w./+*-]*")
_CLEARING = re.compile(rb"\b(?:rm|mv)[ \t][^\n;&|]*")
_VARIABLE = re.compile(rb"\$\{?([A-Za-z]\w*)")


def is_code(file: Path) -> bool:
    return file.suffix.lower() in _SCRIPT_ENDINGS + _BUILT_ENDINGS or os.access(file, os.X_OK)


def _is_system_file(file: Path) -> bool:
    is_interpreter = file.name.startswith("python") and not file.suffix.strip(".0123456789")
    return is_interpreter or str(file).startswith(_SYSTEM_FOLDERS)


def files_behind(program: Path, folder: Path, given: Iterable[Path] = ()) -> list[Path]:
    """The file itself, the files that it names, and so on. It runs in `folder`, and is `given` other folders."""
    found = {program: None}
    waiting = [program]
    while waiting:
        for file in _named_in(waiting.pop(), folder, sorted(given)):
            if file not in found:
                found[file] = None
                waiting.append(file)
    return list(found)


def drop_outdated_bytecode(script: Path) -> None:
    """Python trusts its cache after an edit within the same second, and an isolated one cannot be told not to."""
    if script.suffix != ".py":
        return
    with suppress(OSError):
        for cached in (script.parent / "__pycache__").glob(f"{glob.escape(script.stem)}.*.pyc"):
            if cached.stat().st_mtime_ns <= script.stat().st_mtime_ns:
                cached.unlink()


def variables_in(script: Path) -> list[str]:
    """Those that a shell script asks for."""
    names = {name.decode() for name in _VARIABLE.findall(_shell_text(script))}
    return sorted(name for name in names if not is_of_session(name))


def patterns_in(script: Path, folder: Path) -> list[Path]:
    """The patterns by which a shell script finds files, such as `conf/*.txt`."""
    words = {word.decode() for word in _PATTERN.findall(_CLEARING.sub(b"", _shell_text(script)))}
    spellings = {spelling for word in words for spelling in _spellings(word, "") if spelling.strip("*/.")}
    places = {script.parent, folder}
    relative = (spelling for spelling in spellings if not spelling.startswith("/") and "**" not in spelling)
    return sorted(place / spelling for spelling in relative for place in places if any(place.glob(spelling)))


def _named_in(script: Path, folder: Path, given: list[Path]) -> Iterator[Path]:
    if script.suffix == ".py" and not is_installed(str(script)):
        yield from imported_files(script)  # the tracer sees the rest, unless Python is told to ignore its environment
        return
    if not (text := _text(script)):
        return
    words = sorted({match.decode() for match in _WORD.findall(text) + _QUOTED.findall(text)})
    spellings = [spelling for word in words for spelling in _spellings(word, script.suffix)]
    places = [script.parent, script.resolve().parent, folder]
    # A folder and a name in it are often written apart, as after `cd`, or for a shared library.
    libraries = map(os.path.abspath, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))
    folders = filter(_is_users_folder, [*_paths(spellings, places), *given, *map(Path, libraries)])
    yield from (file for file in _paths(spellings, [*places, *folders]) if _is_users_file(file))
    for pattern in patterns_in(script, folder):
        yield from filter(_is_users_file, map(Path, sorted(glob.glob(str(pattern)))))
    if _shell_text(script):
        programs = map(Path, filter(None, map(shutil.which, words)))
        yield from (program.absolute() for program in programs if not _is_system_file(program))


def _text(script: Path) -> bytes:
    """Without comments, or the files that a shell script writes. Empty for a file that names no others."""
    may_name_files = is_code(script) or script.suffix.lower() in _SETTINGS_ENDINGS or not script.suffix
    if not may_name_files or _is_system_file(script) or is_installed(str(script)):
        return b""
    if not os.access(script, os.R_OK) or script.stat().st_size > _MOST_BYTES:
        return b""
    text = script.read_bytes()
    if b"\0" in text:
        return text
    return _COMMENT.sub(b"", _REDIRECTION.sub(b"", text) if _is_shell(script, text) else text)


def _shell_text(script: Path) -> bytes:
    text = _text(script)
    return text if _is_shell(script, text) else b""


def _is_shell(script: Path, text: bytes) -> bool:
    return script.suffix in (".sh", ".bash") or re.match(rb"#!.*sh\b", text) is not None


def _paths(spellings: list[str], places: list[Path]) -> Iterator[Path]:
    """What each spelling may stand for. Listing a place saves asking for each of a binary's many words."""
    for place in dict.fromkeys(places):
        first_parts = {"", ".", "..", *(entry.name for entry in place.iterdir())}
        for spelling in spellings:
            if spelling.partition("/")[0] in first_parts:
                yield Path(os.path.normpath(place / spelling))


def _is_users_file(path: Path) -> bool:
    return os.path.isfile(path) and not _is_system_file(path)


def _is_users_folder(path: Path) -> bool:
    """Not one such as /tmp or /etc, in which a word would name a file only by chance."""
    is_readable = os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK)
    return is_readable and len(path.parts) > 2 and not f"{path}/".startswith(_SYSTEM_FOLDERS)


def _spellings(word: str, ending: str) -> list[str]:
    """A path may follow a variable, as in `$HERE/lib.sh`, and a script may leave its own ending off a helper."""
    tails = [word, word.partition("/")[2]]
    return [tail + suffix for tail in tails if tail for suffix in ("", ending)]
