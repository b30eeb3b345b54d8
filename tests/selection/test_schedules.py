import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

import whywins
from whywins.results.table import FeatureStep
from whywins.selection.charging import charged_costs
from whywins.selection.feature_steps import choose_steps, paying_for
from whywins.selection.neighbours import Decay, Neighbours, weights_by_rank
from whywins.selection.schedules import Planner, Tries, Try

CUTOFF = 100
FAILED = 1000.0


def run_times(times, features, **instance_columns):
    frame = pd.DataFrame(times).add_prefix("a").rename(index="i{}x".format)
    table = whywins.read_results(frame, pd.DataFrame(features, frame.index), cutoff=CUTOFF)
    return replace(table, instances=table.instances.assign(**instance_columns))


def test_charges_by_hand():
    times = [[1, 50, 95], [FAILED, 8, 20], [FAILED, 30, 85], [FAILED, 0, 5]]
    table = run_times(times, {"x": range(4)}, feature_cost=4.0, presolved=False)
    tries = Tries(np.ones((4, 1), int), np.array([[10.0], [10], [10], [0]]))
    assert charged_costs(table, [Try(0, 2)], tries)[:, 2].tolist() == [1, 2 + 4 + 8, FAILED, 2 + 4 + 5]


@given(arrays(float, (6, 2), elements=st.integers(0, 3)))
def test_neighbours_are_weighed_by_distance_and_ties_alike(rows):
    neighbours = Neighbours.of(rows, np.array([1.0, 3.0]))
    distances = neighbours.distances(rows)
    assert distances == pytest.approx(cdist(*[neighbours.positions.T] * 2, "cityblock", w=[0.25, 0.75]), abs=1e-6)
    for far, weights in zip(distances, weights_by_rank(distances, Decay(1, 2)), strict=True):
        assert weights.sum() == pytest.approx(1)
        assert (np.sign(far[:, None] - far) == np.sign(weights - weights[:, None])).all()


@pytest.mark.parametrize(("chosen_needs", "planned"), [(5, [Try(1, 3)]), (99, [])])
def test_a_try_is_planned_unless_the_choice_needs_all_its_time(chosen_needs, planned):
    times = np.array([[chosen_needs] * 30 + [FAILED] * 10, [FAILED] * 30 + [2] * 10])
    planner = Planner(
        Neighbours.of(np.zeros((40, 1)), np.ones(1)), times, np.full(40, 100.0), cutoff=100, penalty=FAILED
    )
    assert planner.plan(np.zeros((1, 1)), np.array([0])).of(0) == planned


def test_schedules_differ_by_instance_and_survive_saving():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=180)
    times = np.full((180, 6), FAILED)
    times[np.arange(180), 2 * kind + rng.integers(2, size=180)] = 18  # one of the kind's two, and too slow to presolve
    table = run_times(times, {"kind": kind})
    found = whywins.select(on=table, split="alternate")
    assert found.scores["default"]["gap_closed"] > 0.9 > found.scores["default, without presolvers"]["gap_closed"]
    new = pd.DataFrame({"kind": [0, 2]})
    rows = whywins.predict(found.save("s.json"), new).to_dict()
    assert rows == whywins.predict(found, new).to_dict()
    assert [{row["winner"], row["schedule"][0]["algorithm"]} for row in rows] == [{"a0", "a1"}, {"a4", "a5"}]

    saved = json.loads(Path("s.json").read_text())
    saved["policy"]["planner"]["times"]["shape"].reverse()
    Path("s.json").write_text(json.dumps(saved))
    with pytest.raises(whywins.InputError, match="damaged"):
        whywins.load_model("s.json")


def stepped(**dear_step):
    rng = np.random.default_rng(0)
    x, noise = rng.random((2, 80))
    costs = {"feature_cost": 61.0, "feature_cost:cheap": 1.0, "feature_cost:dear": 60.0}
    times = np.where((x > 0.5)[:, None], [50, FAILED], [FAILED, 50])
    table = run_times(times, {"x": x, "noise": noise}, presolved=False, **costs)
    steps = (FeatureStep("dear", ["noise"], [], **dear_step), FeatureStep("cheap", ["x"], []))
    return replace(table, feature_steps=steps)


def test_a_dear_and_useless_feature_step_is_neither_read_nor_paid_for():
    found = whywins.select(on=stepped(), split="alternate")
    assert (found.model.feature_steps, found.model.policy.needs) == (["cheap"], ("x",))
    assert found.costs["default"].min() == 51


def test_a_step_that_presolves_or_is_required_stays():
    required = replace(
        stepped(), feature_steps=(FeatureStep("dear", ["noise"], []), FeatureStep("cheap", ["x"], ["dear"]))
    )
    for table in (stepped(presolves=True), required):
        assert paying_for(table, choose_steps(table, lambda _: np.zeros(80, int))) is table


def test_a_scenarios_steps_are_read_and_stored(reference):
    whywins.import_results(reference / "aslib" / "SAT20-MAIN", collection="sat")
    table = whywins.results_table(on="sat")
    assert len(table.feature_steps) == 7
    parts = table.instances[[step.cost_column for step in table.feature_steps]]
    assert parts.sum(axis=1).to_numpy() == pytest.approx(table.instances["feature_cost"])


def test_schedules_are_dropped_where_they_would_only_delay_a_good_choice():
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"ratio": rng.uniform(2, 6, 300)}).rename(index="p{}".format)
    scales = pd.DataFrame({"walk": np.exp(2 * features["ratio"] - 5), "steady": 20.0})
    table = whywins.read_results(scales * rng.lognormal(size=(300, 2)), features, measure="runtime", cutoff=600)
    assert whywins.select(on=table, jobs=1).scores["default"]["gap_closed"] > 0.5
