import shutil
from pathlib import Path

import pytest

import whywins
from whywins import Instance

SOLVER = "def solve(instance, seed):\n    return list(range(len(instance)))\n"
MARK = "open('ran', 'w')\n"
PROBLEM = """
import whywins
class Guess(whywins.Problem):
    knobs = {"size": (1, 9)}
    def generate(self, rng, size): return {"x": rng.random(size)}
    def evaluate(self, instance, answer): return 1
"""


@pytest.fixture
def model():
    whywins.import_instances([Instance([1] * count, 10) for count in range(2, 8)], "c")
    Path("solver.py").write_text("import importlib\nimportlib.import_module('helper')\n" + SOLVER)
    Path("helper.py").write_text("")
    whywins.explain("solver:solve", "ffd", on="c", runs=1, experiments=False, subsamples=1).save("model.json")
    with whywins.Store() as store:
        branches = [{"conditions": [], "algorithm": "solver:solve"}]
        store.define("gift", {"branches": branches, "training_keys": [], "problem": "bin-packing", "indicators": []})


def test_a_name_that_is_trusted_here_is_not_trusted_elsewhere(model, command, monkeypatch, tmp_path_factory):
    monkeypatch.chdir(shutil.copytree(Path.cwd(), tmp_path_factory.mktemp("gift") / "theirs"))
    assert "whywins trust solver:solve" in command("verify", "model.json", fails=True)
    Path("solver.py").write_text(MARK + SOLVER)
    for words in ("verify model.json", "run gift --on c"):
        assert "whywins trust solver:solve" in command(*words.split(), fails=True)
    assert "has changed" in command("predict", "model.json", "--on", "c", fails=True)
    command("list")
    command("trust", "solver:solve")
    assert not Path("ran").exists()
    assert command("run", "gift", "--on", "c", "--runs", 1)["executed"] == 6


def test_changed_content_ends_the_trust(model, command):
    for file in map(Path, ("solver.py", "helper.py")):
        before = file.read_text()
        file.write_text(MARK + before)
        assert f"{file} has changed since you ran it" in command("run", "gift", "--on", "c", fails=True)
        file.write_text(before)
    assert not Path("ran").exists()


def test_a_collections_problem_is_trusted_with_the_solver_that_shares_its_file(command):
    Path("guess.py").write_text(PROBLEM + SOLVER)
    Path("other.py").write_text(SOLVER)
    command("generate", "--problem", "guess.py:Guess", "--collection", "g", "--count", 3)
    Path("guess.py").write_text(MARK + PROBLEM + SOLVER)
    assert "whywins trust guess.py:Guess" in command("run", "other:solve", "--on", "g", fails=True)
    assert not Path("ran").exists()
    assert command("run", "guess:solve", "--on", "g", "--runs", 1)["executed"] == 3
