"""The files that a program names in its own text, and so may use where no tracer can see."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from whywins.user_code.sources import imported_files
from whywins.user_code.tracer import is_installed

_SCRIPT_ENDINGS = (".sh", ".bash", ".py", ".r", ".jl", ".js", ".mjs", ".pl", ".pm", ".rb", ".lua", ".m", ".bat", ".ps1")
_BUILT_ENDINGS = (".so", ".dll", ".dylib", ".jar", ".class", ".exe")
_SETTINGS_ENDINGS = (".toml", ".ini", ".cfg", ".conf", ".yaml", ".yml")
_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib", "/lib", "/dev/", "/proc/", "/sys/")
_MOST_BYTES = 20_000_000
_COMMENT = re.compile(rb"^[ \t]*#(?!!).*$", re.MULTILINE)
_REDIRECTION = re.compile(rb"(?:>>?|\btee(?: -a)?)[ \t]*\S+")
_WORD = re.compile(rb"[\w./+-]{1,250}")
_QUOTED = re.compile(rb"""["']([\w./+ -]{1,250})["']""")


def is_code(file: Path) -> bool:
    return file.suffix.lower() in _SCRIPT_ENDINGS + _BUILT_ENDINGS or os.access(file, os.X_OK)


def is_system_file(file: Path) -> bool:
    return str(file).startswith(_SYSTEM_FOLDERS) or (
        file.name.startswith("python") and not file.suffix.strip(".0123456789")
    )


def files_behind(program: Path, folder: Path) -> list[Path]:
    """The file itself, the files that it names, and so on. `folder` is where it runs."""
    found = {program: None}
    waiting = [program]
    while waiting:
        for file in _named_in(waiting.pop(), folder):
            if file not in found:
                found[file] = None
                waiting.append(file)
    return list(found)


def _named_in(script: Path, folder: Path) -> Iterator[Path]:
    may_name_files = is_code(script) or script.suffix.lower() in _SETTINGS_ENDINGS or not script.suffix
    if not may_name_files or is_system_file(script) or is_installed(str(script)):
        return
    if script.suffix == ".py":  # the tracer sees the rest, unless Python is told to ignore its environment
        yield from imported_files(script)
        return
    if not os.access(script, os.R_OK) or script.stat().st_size > _MOST_BYTES:
        return
    text = script.read_bytes()
    is_shell = script.suffix in (".sh", ".bash") or re.match(rb"#!.*sh\b", text) is not None
    if b"\0" not in text:
        text = _COMMENT.sub(b"", _REDIRECTION.sub(b"", text) if is_shell else text)
    places = list(dict.fromkeys([script.parent, script.resolve().parent, folder]))
    first_parts = {"", ".", ".."} | {
        name for place in places for entry in place.iterdir() for name in (entry.name, entry.stem)
    }
    for word in sorted({match.decode() for match in _WORD.findall(text) + _QUOTED.findall(text)}):
        for spelling in _spellings(word, script.suffix):
            if spelling.partition("/")[0] in first_parts:
                candidates = (Path(os.path.normpath(place / spelling)) for place in places)
                yield from (file for file in candidates if os.path.isfile(file) and not is_system_file(file))
        if is_shell and (program := shutil.which(word)) and not is_system_file(Path(program)):
            yield Path(program).absolute()


def _spellings(word: str, ending: str) -> list[str]:
    """A path may follow a variable, as in `$HERE/lib.sh`, and a script may leave its own ending off a helper."""
    tails = [word, word.partition("/")[2]]
    return [tail + suffix for tail in tails if tail for suffix in ("", ending)]
