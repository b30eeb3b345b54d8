"""Every example in a docstring runs, after those of the package's own, and prints what it shows."""

import doctest
import importlib
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from helpers import run_example

import whywins

SOURCE = Path(whywins.__file__).parent
RUN_ELSEWHERE = {"whywins", "demo"}  # by `prepared`, and before the demo's page is opened in a browser


def docstrings():
    for file in sorted(SOURCE.rglob("*.py")):
        if ">>>" in file.read_text(encoding="utf-8"):
            name = ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
            yield from doctest.DocTestFinder().find(importlib.import_module(name))


def owner(example):
    return example.name.rpartition(".")[2]


EXAMPLES = [example for example in docstrings() if example.examples and owner(example) not in RUN_ELSEWHERE]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    with chdir(folder):
        run_example(whywins)
    return folder


@pytest.mark.parametrize("example", EXAMPLES, ids=owner)
def test_an_example_prints_what_it_shows(example, prepared, request, pages_without_figures, monkeypatch):
    if owner(example) == "fetch":
        request.getfixturevalue("classic")  # which leaves the files in the cache
        monkeypatch.delattr("whywins.api.fetching.pooch.HTTPDownloader")
    shutil.copytree(prepared, ".", dirs_exist_ok=True)
    run_example(example)
