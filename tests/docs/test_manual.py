"""The manual's examples and a miniature of each study, run as a reader would."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest

import whywins
from whywins.binpacking.indicators import MEANINGS
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.cli.main import app, execute
from whywins.problem import trajectory

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(sh|python|text|toml)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
PAGES = [page for page in sorted((ROOT / "docs").glob("*.md")) if BLOCK.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.syspath_prepend(Path.cwd())
    for language, file, content in BLOCK.findall(page.read_text()):
        if file:
            Path(file).write_text(content)
        elif language == "python":
            exec(content, {})
        elif language == "sh":
            for program, *arguments in map(shlex.split, content.splitlines()):
                assert (program, execute(arguments)) == ("whywins", 0), arguments


def test_the_example_files_read(command):
    examples = ROOT / "data" / "examples"
    assert [command("solve", examples / name)[0]["bins"] for name in ("plain.txt", "several.txt", "items.json")] == [
        4,
        2,
        3,
    ]
    assert command("solve", examples / "cut-list.csv", "--capacity", 240)[0]["items"] == 17
    assert command("import-results", examples / "runs.csv", "--collection", "c", "--cutoff", 60)["single_best"] == 19.25


def test_the_manual_names_everything_and_its_links_lead_somewhere():
    reference, method = ((ROOT / "docs" / name).read_text() for name in ("reference.md", "method.md"))
    for name in [*whywins.__all__, *(entry.name for entry in app.registered_commands)]:
        assert f"`{name}" in reference
        assert name not in whywins.__all__ or getattr(whywins, name)
    for name in [*MEANINGS, *trajectory.MEANINGS, *(name for name in BUILT_IN if not name.startswith("t"))]:
        assert f"`{name}`" in method
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("data/*.md"), *ROOT.glob("studies/*/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)


@pytest.mark.parametrize("name", ["perez", "sim", "head-to-head", "aslib"])
def test_a_miniature_of_each_study(name, reference, command):
    found = command("study", ROOT / "studies" / name / "study.toml", "--miniature", "--data", reference, "--out", "out")
    assert all(found["steps"].values())
    assert json.loads(Path("out/study.json").read_text())["versions"]["whywins"] == whywins.__version__
    assert {file.suffix for file in Path("out").rglob("*.*")} >= {".html", ".csv", ".tex", ".svg", ".pdf"}


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ('do = "explode"', "no action"),
        ('do = "compare"', "needs `on`"),
        ('do = "run"\non = "c"\nrusn = 1', "Did you mean 'runs'"),
    ],
)
def test_a_study_is_checked_before_it_starts(step, message, command):
    Path("study.toml").write_text(f'[[step]]\ndo = "generate"\ncollection = "c"\n[[step]]\n{step}\n')
    assert message in command("study", "study.toml", fails=True)
    assert not Path("out").exists()
