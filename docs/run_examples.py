"""Runs the manual's examples as a reader would. As a script, it pastes what they print into the pages.

    python docs/run_examples.py [PAGE...]

Blocks of `sh` and `python` are run, and a block with `title="FILE"` is saved as that file. A block with
`output="START|START"` shows those lines of the last example's output that start so, each with any table under it.
"""

import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path

from whywins.cli.main import execute

DOCS = Path(__file__).resolve().parent
BLOCK = re.compile(
    r'^```(?P<language>sh|python|text|toml|c)(?: title="(?P<file>.+?)"| output="(?P<starts>.*?)")?\n(?P<body>.*?)^```',
    re.MULTILINE | re.DOTALL,
)
SEQUELS = {"model-a-pair": ["predict"], "own-problem": ["redesign"]}  # pages that go on in the folder of another
_WIDTH = 100


@dataclass
class Transcript:
    page: Path
    refreshed: str = ""  # the page, with the output that its examples gave this time
    variables: dict[str, object] = field(default_factory=dict)  # those that the Python examples left


def first_pages() -> list[str]:
    """The pages whose examples start in an empty folder."""
    sequels = {name for names in SEQUELS.values() for name in names}
    pages = [page.stem for page in sorted(DOCS.glob("*.md")) if BLOCK.search(page.read_text(encoding="utf-8"))]
    return [name for name in pages if name not in sequels]


def follow(name: str) -> list[Transcript]:
    """Run a page and its sequels in the current folder."""
    search_path = os.environ["PATH"]
    folder = str(Path.cwd())
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{search_path}"
    sys.path.insert(0, folder)
    try:
        return [_run_page(DOCS / f"{page}.md") for page in (name, *SEQUELS.get(name, []))]
    finally:
        sys.path.remove(folder)
        os.environ["PATH"] = search_path


def _run_page(page: Path) -> Transcript:
    transcript = Transcript(page)
    latest = ""

    def run_block(block: re.Match[str]) -> str:
        nonlocal latest
        if block["starts"] is not None:
            excerpts = [_excerpt(latest, start) for start in block["starts"].split("|")]
            return block[0].partition("\n")[0] + "\n" + "\n\n".join(excerpts) + "\n```"
        if block["file"]:
            Path(block["file"]).write_text(block["body"], encoding="utf-8")
        elif block["language"] == "python":
            latest = _run_python(block["body"], transcript)
        elif block["language"] == "sh":
            for line in block["body"].splitlines():
                latest = _run_command(line, transcript)
        return block[0]

    transcript.refreshed = BLOCK.sub(run_block, page.read_text(encoding="utf-8"))
    return transcript


def _run_python(code: str, transcript: Transcript) -> str:
    variables: dict[str, object] = {}
    with redirect_stdout(io.StringIO()) as output:
        exec(code, variables)
    transcript.variables |= variables
    return output.getvalue()


def _run_command(line: str, transcript: Transcript) -> str:
    program, *arguments = shlex.split(line)
    if program == "cc":
        return subprocess.run([program, *arguments], check=True, capture_output=True, text=True).stdout
    with redirect_stdout(io.StringIO()) as output:
        if program != "whywins" or execute(arguments) != 0:
            raise RuntimeError(f"{transcript.page.name}: this failed: {line}")
    return output.getvalue()


def _excerpt(output: str, start: str) -> str:
    """The first line that starts so. A line after a blank one is a title, and brings its table."""
    sentences, *tables = output.split("\n\n")
    for table in tables:
        if start and table.startswith(start):
            return "\n".join(line.rstrip() for line in table.splitlines())
    for sentence in sentences.splitlines():
        if sentence.startswith(start):
            return textwrap.fill(sentence, _WIDTH, break_on_hyphens=False)
    raise LookupError(f"No line starts with {start!r} in:\n{output}")


def main(names: list[str]) -> None:
    for name in names or first_pages():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for transcript in follow(name):
                transcript.page.write_text(transcript.refreshed, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
