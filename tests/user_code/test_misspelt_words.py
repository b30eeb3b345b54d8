from pathlib import Path

import pytest

import whywins

SOLVER = """\
def solve(instance, seed, start="random"):
    return [[item] for item in range(len(instance))]
solve.parameters = {"start": ["random", "greedy"]}
"""


@pytest.mark.parametrize(("word", "notices"), [("gredy", 1), ("Greedy", 1), ("greedy", 0), ("spectral", 0)])
def test_a_near_miss_of_a_declared_word_runs_with_a_notice(word, notices, caplog):
    Path("own.py").write_text(SOLVER)
    assert whywins.solve(whywins.Instance([6, 5, 4], 10), f"own.py:solve:start={word}").bins == 3
    assert caplog.text.count("random, greedy. Did you mean 'greedy'?") == notices
