"""A miniature of each study that is declared in TOML, and the checks on such a file."""

import json
from pathlib import Path

import pytest

import whywins

ROOT = Path(__file__).parents[2]


def save_as_pdf(result, folder, formats, prefix):
    return whywins.save_figures(result, folder, ["pdf"], prefix)


@pytest.mark.parametrize("name", ["perez", "sim", "head-to-head", "aslib", "cns"])
def test_a_miniature_of_each_study(name, reference, command, pages_without_figures, monkeypatch):
    is_whole = name == "aslib"  # the others render each figure once, and not in both formats
    if not is_whole:
        monkeypatch.setattr("whywins.api.studying.save_figures", save_as_pdf)
    found = command("study", ROOT / "studies" / name / "study.toml", "--miniature", "--data", reference, "--out", "out")
    assert all(found["steps"].values())
    assert json.loads(Path("out/study.json").read_text())["versions"]["whywins"] == whywins.__version__
    suffixes = {file.suffix for file in Path("out").rglob("*.*")}
    assert suffixes >= {".html", ".csv", ".tex", ".pdf"} and (".svg" in suffixes) == is_whole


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
