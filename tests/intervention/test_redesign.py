from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import stored_runs
from hypothesis import given
from hypothesis import strategies as st
from planted_settings import Dial, Layouts, best_turn, fitter, lopsided, reckless, spinning

import whywins
from whywins import InputError
from whywins.base.documents import plain, structured
from whywins.binpacking.solvers.catalogue import BUILT_IN
from whywins.experiment.lab import Lab
from whywins.intervention.derived import DerivedRecord
from whywins.intervention.tuning.benchmark import Benchmark
from whywins.intervention.tuning.space import SearchSpace, free_parameters
from whywins.intervention.tuning.trials import effort_ratio
from whywins.results.statistics import estimate_weighted_mean

pytestmark = pytest.mark.shared_workers

PLANTED = Path(__file__).with_name("planted_settings.py")


def planted(a, b, problem="Dial", count=120, store=None, experiments=False, win="both"):
    whywins.generate("c", problem=f"{PLANTED}:{problem}", count=count, store=store)
    pair = {"a": f"{PLANTED}:{a}", "b": f"{PLANTED}:{b}"}
    return whywins.explain(pair, on="c", runs=1, subsamples=3, experiments=experiments, win=win, store=store)


def settings(found, x=0.5):
    return found.algorithm.members[found.algorithm.choose(None, {"x": x})].parameters


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    """The pair's winner depends on x, so x is a cause. The best setting does not."""
    store = tmp_path_factory.mktemp("flat") / "flat.db"
    return planted("turner:stepped=off", "turner:stepped=off,turn=0.6,work=4", store=store), store


def test_branches_get_nearly_all_that_choosing_for_each_instance_could():
    found = whywins.redesign(planted("turner", "turner:turn=0.7", count=200), "new", max_runs=1500)
    places = np.linspace(0, 1, 200)
    best = np.array([best_turn(x, stepped=True) for x in places])
    chosen = np.array([settings(found, x)["turn"] for x in places])
    assert ((chosen - best) ** 2).mean() <= 0.1 * best.var()
    assert found.algorithm.needs == ["x"]
    assert {baseline.role: baseline.quality for baseline in found.baselines}["best single setting"] == "better"
    assert found.baseline("best single setting").effort_ratio == pytest.approx(1, abs=0.005)
    assert found.runs <= 1500


def test_no_branches_where_the_best_setting_is_the_same_and_effort_is_held(flat):
    model, store = flat
    found = whywins.redesign(model, "one", max_runs=1000, store=store)
    assert found.causes == ["x"] and len(found.algorithm.branches) == 1
    assert settings(found)["turn"] == pytest.approx(0.6, abs=0.08) and settings(found)["work"] == 10
    assert found.is_one_setting
    (change,) = found.changes[0].differences
    assert (change.parameter, change.share) == ("turn", pytest.approx(1))


def test_effort_may_be_set_and_parameters_kept(flat):
    model, store = flat
    options = {"keep": "turn", "max_runs": 400, "store": store, "replace": True}
    generous = settings(whywins.redesign(model, "two", effort=np.inf, **options))
    assert (generous["turn"], generous["work"]) == (0.3, 40)
    assert settings(whywins.redesign(model, "two", effort=0.5, **options))["work"] == 5
    assert whywins.redesign(model, "two", **options).is_parent


def test_an_interrupted_redesign_resumes_from_the_store(flat, monkeypatch):
    model, store = flat
    complete = Lab.complete
    executed = []

    def counting(*arguments):
        count = complete(*arguments)
        executed.append(count.executed)
        if len(executed) == 10:
            raise KeyboardInterrupt
        return count

    monkeypatch.setattr(Lab, "complete", counting)
    options = {"max_runs": 300, "seed": 1, "store": store}
    with pytest.raises(KeyboardInterrupt):
        whywins.redesign(model, "three", **options)
    resumed = whywins.redesign(model, "three", **options)
    assert sum(executed[:10]) > 0 and sum(executed[10:20]) == 0
    before = stored_runs(store)
    assert whywins.redesign(model, "three", **options).to_dict() == resumed.to_dict()
    assert stored_runs(store) == before


def test_failures_and_wild_scales_of_a_maximised_objective():
    model = planted("turner:stepped=off,fragile=on,turn=0.1", "fixed", "MaximisedDial", count=60)
    found = whywins.redesign(model, "new", max_runs=500)
    assert all(0.35 < member.parameters["turn"] <= 0.5 for member in found.algorithm.members)
    assert found.improves_on["a"]


def test_a_parent_without_parameters_can_only_be_switched():
    model = planted("fixed", "mirrored")
    with pytest.raises(InputError, match="--mode switch"):
        whywins.redesign(model, "new")
    found = whywins.redesign(model, "new", "switch")
    assert found.improves_on == {"a": True, "b": True}
    assert {member.name for member in found.algorithm.members} == {"a", "b"}


def test_a_built_in_search_is_scored_on_other_groups_and_then_works_anywhere(pair_model, pair_store, command):
    pair_model.save("model.json")
    common = ("redesign", "model.json", "--store", pair_store, "--name")
    choices = ("--parent", "ts-single", "--free", "start", "--max-runs", 600, "--trials", 6)
    found = command(*common, "better", *choices, "--report", "r.html")
    assert found["improves_on"]["ts-single"] and found["runs"] <= 600
    assert all(branch["algorithm"].startswith("ts-single") for branch in found["branches"])
    starts = {part[6:] for part in found["rule"].replace(":", ",").replace("\n", ",").split(",") if "start=" in part}
    assert starts == {baseline["name"] for baseline in found["baselines"] if baseline["role"] == "contained solver"}
    assert found["derived_on"] + found["held_out"]["instances"] == pair_model.overall.count
    assert "Baselines" in Path("r.html").read_text()

    trained = set(whywins.Store(pair_store).definitions()["better"]["training_keys"])
    instances = whywins.instances("small", pair_store)
    sides = pd.Series([i.key in trained for i in instances]).groupby([i.name[:-3] for i in instances])
    assert (sides.nunique() == 1).all()
    assert whywins.run("better", on="small:test", runs=1, store=pair_store).failed == 0
    assert "--replace" in command(*common, "better", "--mode", "switch", fails=True)
    assert "cannot name" in command(*common, "ffd", fails=True)
    assert "Did you mean 'tenure'" in command(*common, "other", "--keep", "tenur", fails=True)


def test_imported_results_cannot_be_redesigned():
    x = np.linspace(0, 1, 80)
    frame = pd.DataFrame({"a": x, "b": 1 - x}).rename(index=str)
    table = whywins.read_results(frame, frame[["a"]].rename(columns={"a": "x"}), maximise=False)
    model = whywins.explain(on=table, subsamples=1)
    with pytest.raises(InputError, match="no solver"):
        whywins.redesign(model, "new")


@given(st.integers(0, 10**6))
def test_proposals_stay_in_range_and_keep_the_start(seed):
    parent = BUILT_IN["ta-multi"]
    space = SearchSpace(parent, free_parameters(parent, keep=["cooling"], free=[]))
    rng = np.random.default_rng(seed)
    proposal = space.near(space.drawn(rng), np.full(len(space.spaces), 0.5), rng)
    assert np.all(np.abs(space.points([proposal]) - 0.5) <= 0.5)
    if candidate := space.candidate(proposal):
        assert (candidate.algorithm.start, candidate.algorithm.cooling) == ("random", parent.cooling)
        assert space.candidate(dict(proposal)) is candidate


def test_weights_undo_the_unequal_chances_of_a_benchmark():
    interest = np.linspace(0.2, 5, 300)
    rng = np.random.default_rng(0)
    benchmarks = [Benchmark.drawn(interest, 2, 150, rng) for _ in range(200)]
    assert np.mean([interest[benchmark.rows].mean() for benchmark in benchmarks]) > 1.2 * interest.mean()
    weighted = [estimate_weighted_mean(interest[benchmark.rows], benchmark.weights).mean for benchmark in benchmarks]
    assert np.mean(weighted) == pytest.approx(interest.mean(), rel=0.01)


def test_means_and_ratios_against_hand_worked_values():
    ones = np.ones(3)
    mean = estimate_weighted_mean(np.array([1.0, 2, 6]), ones)
    assert (mean.mean, mean.error) == pytest.approx((3, (7 / 3) ** 0.5))
    ratio = effort_ratio(np.array([2.0, 2, 8]), np.array([1.0, 2, 3]), ones)
    assert (ratio.mean, ratio.error) == pytest.approx((2, 2 / 3**0.5 / 2))


def test_a_model_of_time_alone_is_switched_by_time_and_not_tuned_for_quality():
    model = planted("turner:work=40", "turner:work=5", count=60, win="time")
    with pytest.raises(InputError, match=r"--win time.*--mode switch"):
        whywins.redesign(model, "new")
    assert [member.name for member in whywins.redesign(model, "new", "switch").algorithm.members] == ["b"]


def test_a_share_of_time_says_nothing_of_quality():
    model = planted("turner:work=5,turn=0.9", "turner:work=10", count=60, win="time", experiments=True)
    assert model.ablation.overall.measure == "time"
    assert [(each.parameter, each.share) for each in model.differences] == [("work", 1), ("turn", 0)]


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


@pytest.mark.parametrize("mode", ["components", "switch"])
def test_a_branch_on_a_choice_reads_as_one_and_runs_from_the_store(mode):
    whywins.generate("layouts", problem=Layouts(), count=240, jobs=1)
    pair = {"round": fitter, "flat": partial(fitter, suits="strip")}
    model = whywins.explain(pair, on="layouts", subsamples=3, experiments=False, jobs=1)
    found = whywins.redesign(model, "either", mode=mode, jobs=1)
    assert found.algorithm.rule[0].startswith(("if layout = ", "if layout is not "))
    assert (found.comparison.table.values["either"] == 1).all()

    saved = plain(DerivedRecord(found.algorithm.named_branches, [], "layouts", []))
    members = {member.spec: member for member in found.algorithm.members}
    reopened = structured(saved, DerivedRecord).algorithm("either", members.get, found.algorithm.features)
    assert reopened.rule == found.algorithm.rule
