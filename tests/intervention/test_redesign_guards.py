import random
import time
from functools import partial

import pytest
from planted_settings import Dial

import whywins

pytestmark = pytest.mark.shared_workers


def noise(instance, seed, *settings):
    return random.Random(repr((instance["draw"], seed, settings))).gauss(0, 0.5)


def lopsided(instance, seed, report, rate=0.3):
    """0.6 is best everywhere. On each half of the instances, a miss to one side is cheap."""
    report.evaluations = 1
    steepness = 100 if (instance["x"] < 0.5) == (rate < 0.6) else 15
    return 100 + steepness * (rate - 0.6) ** 2 + noise(instance, seed, rate)


def reckless(instance, seed, report, rate=0.3):
    report.evaluations = 1
    if rate > 0.6 and instance["draw"] < 0.3:
        raise RuntimeError("diverged")
    return 100 - 40 * rate + noise(instance, seed, rate)


def spinning(instance, seed, milliseconds=0.5):
    """It counts no evaluations, and more time always helps."""
    end = time.thread_time() + milliseconds / 1000
    while time.thread_time() < end:
        pass
    return 100 + 10 / milliseconds


lopsided.parameters = reckless.parameters = {"rate": (0.0, 1.0)}
spinning.parameters = {"milliseconds": [0.5, 6.0]}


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
