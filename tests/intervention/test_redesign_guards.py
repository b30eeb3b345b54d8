from functools import partial

import pytest
from planted_settings import Dial, lopsided, reckless, spinning

import whywins

pytestmark = pytest.mark.shared_workers


def model_of(solver, count, **other):
    whywins.generate("dials", problem=Dial(), count=count, jobs=1)
    pair = {"own": solver, "other": partial(solver, **other)}
    return whywins.explain(pair, on="dials", runs=2, subsamples=3, experiments=False, jobs=1)


def test_branches_that_one_setting_between_them_beats_are_dropped(monkeypatch):
    from whywins.intervention.tuning.branching import Brancher
    from whywins.intervention.tuning.tree import Cut, Tree

    def misled(brancher, single):
        low, high = (Tree(brancher.space.candidate({"rate": rate})) for rate in (0.7, 0.5))
        return Tree(single, Cut("x", 0.5, low, high))

    monkeypatch.setattr(Brancher, "tree", misled)
    found = whywins.redesign(model_of(lopsided, 200, rate=0.9), "new", max_runs=1200, jobs=1)
    assert found.causes == ["x"]
    (branch,) = found.algorithm.branches
    assert abs(branch.algorithm.parameters["rate"] - 0.6) < 0.06


def test_no_gain_pays_for_failing_on_a_third_of_the_instances():
    found = whywins.redesign(model_of(reckless, 80, rate=0.1), "new", max_runs=700, jobs=1)
    assert 0.45 < found.algorithm.members[0].parameters["rate"] <= 0.6
    assert found.is_one_setting and not found.causes


def test_effort_is_held_for_a_quick_solver_that_counts_nothing():
    found = whywins.redesign(model_of(spinning, 30, milliseconds=0.4), "new", max_runs=60, jobs=1)
    assert found.algorithm.members[0].parameters["milliseconds"] == 0.5
