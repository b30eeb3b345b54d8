import json
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import duel

import whywins
from whywins import InputError
from whywins.causal.experience import UNFAMILIAR
from whywins.causal.learning import learn_model
from whywins.causal.network import ExperimentFindings
from whywins.causal.rules import matching
from whywins.intervention.explanation import Explanation
from whywins.report.lettering import label_lines
from whywins.results.curves import Curves
from whywins.results.table import Measure, ResultsTable


def quick(table, **options):
    return Explanation(learn_model(table, subsamples=4, evaluate=False, **options))


def table_of(features, values, times=None, **parts):
    """`values` and `times` have a row for each of the algorithms a and b."""
    index = pd.Index([f"i{row}" for row in range(len(values[0]))], name="instance")
    runs = pd.DataFrame({"instance": np.tile(index, 2), "algorithm": np.repeat(["a", "b"], len(index))})
    runs = runs.assign(run=0, value=np.ravel(values), failed=False, curve=np.arange(len(runs)))
    if times is not None:
        runs["time"] = np.ravel(times)
    for part in {"behaviour", "opening"} & set(parts):
        parts[part] = {name: pd.DataFrame(columns, index) for name, columns in parts[part].items()}
    instances = pd.DataFrame({"name": index, "family": ""}, index)
    measure = Measure("cost", time=None if times is None else "steps")
    return ResultsTable(instances, pd.DataFrame(features, index), runs, measure, ("a", "b"), **parts)


def test_behaviour_that_restates_time_is_a_symptom_and_no_cause():
    rng = np.random.default_rng(0)
    x, luck = rng.normal(size=(2, 600))
    time = np.exp(x + luck)
    behaviour = {"a": {"stages": np.ceil(20 * time)}}
    model = quick(table_of({"x": x}, np.ones((2, 600)), [time, np.ones(600)], behaviour=behaviour))
    found = model.to_dict()
    assert (found["symptoms"], found["evidence"]) == (["stages[a]"], {"x": "observation"})
    assert "stages[a]" in model.post_run_rules[0].where


@pytest.mark.parametrize("effect", [0, 2])
def test_opening_behaviour_is_judged_on_undecided_runs_alone(effect):
    rng = np.random.default_rng(0)
    x, early, luck = rng.normal(size=(3, 900))
    decided = rng.random(900) < 0.4
    lead = np.where(decided, 5, x + effect * early + luck)
    opening = {"a": {"moves": np.where(decided, np.nan, early)}}
    whole_run = {"a": {"moves": lead + rng.normal(0, 3, 900)}}
    table = table_of({"x": x}, [-lead, 0 * lead], behaviour=whole_run, opening=opening)
    model = quick(table)
    assert set(model.causes) == ({"x", "moves[a]"} if effect else {"x"})
    assert model.network.table()["experience"].sum() == ((~decided).sum() if effect else 900)
    assert model.at_run_end == []


def test_a_solver_and_its_copy_do_not_differ_though_ties_and_luck_can_be_told():
    rng = np.random.default_rng(0)
    size = rng.random(600)
    luck = rng.normal(size=(2, 600))
    behaviour = {name: {"moves": own + rng.normal(size=600)} for name, own in zip("ab", luck, strict=True)}
    model = quick(table_of({"size": size}, luck * (size > 0.4), behaviour=behaviour))
    assert (model.causes, len(model.rules)) == ([], 1)
    assert not model.differ


def test_a_knob_comes_first_and_acts_through_a_feature():
    rng = np.random.default_rng(0)
    spread, idle, own, luck = rng.normal(size=(4, 1000))
    features = {"spread": spread, "layout=ring": idle > 0, "density": spread + 0.7 * own}
    lead = 2 * features["density"] + luck
    model = quick(table_of(features, [-lead, 0 * lead], knobs=("spread", "layout=ring")))
    assert model.causes == ["density"]
    assert model.network["spread"].tier == "knob"
    assert [edge.is_established for edge in model.network.edges if edge.source == "spread"] == [True]
    assert 'rank=same; "layout=ring"; "spread";' in model.export("graph.dot").read_text()
    assert ">Set<" in whywins.write_report(model, "report.html").read_text()


def test_a_cause_that_some_instances_lack_is_still_found():
    rng = np.random.default_rng(0)
    density, size, luck = rng.normal(size=(3, 1000))
    lead = 2 * density + 2 * size + luck
    density[:20] = np.nan
    model = quick(table_of({"density": density, "size": size}, [-lead, 0 * lead]))
    assert sorted(model.causes) == ["density", "size"]


def test_an_experiment_removes_and_adds_knobs():
    rng = np.random.default_rng(0)
    x, weak = rng.normal(size=(2, 300))
    table = duel({"proxy": x, "x": x + rng.normal(0, 0.1, 300), "weak": weak}, x > 0)
    table = replace(table, knobs=("proxy", "x", "weak"))
    assert quick(table).causes == ["proxy"]
    model = quick(table, findings=ExperimentFindings(confirmed=("x", "weak"), cleared=("proxy",)))
    assert model.causes == ["x", "weak"]
    assert all(nx.has_path(model.graph(), cause, "dominance") for cause in model.causes)
    assert model.graph().edges["weak", "dominance"]["by_experiment"]
    assert not any("proxy" in rule.where for rule in model.rules)


def test_the_size_of_the_gap_has_its_own_driver():
    rng = np.random.default_rng(0)
    side, scale = rng.random((2, 500))
    lead = np.sign(side - 0.5) * np.where(scale > 0.7, 10.0, 1.0)
    model = quick(table_of({"side": side, "scale": scale}, [-lead, 0 * lead]))
    (rule,) = (rule for rule in model.rules if rule.winner == "a")
    assert rule.where == "side > 0.5"
    assert rule.gap.interval[0] < rule.gap.mean == pytest.approx(lead[side > 0.5].mean())
    assert (rule.gap.driver.indicator, rule.gap.driver.cut) == ("scale", 0.7)
    assert model.causes == ["side"]


def test_the_budget_is_an_indicator_and_each_instance_counts_once():
    count = 160
    values = np.repeat([[5.0, 4, 4], [9, 1, 1]], count, axis=0)  # b overtakes at 100 evaluations
    evaluations = np.tile([1.0, 100, 1000], 2 * count)
    curves = Curves(np.arange(0, values.size + 1, 3), evaluations, evaluations * np.nan, values.ravel())
    table = table_of({"x": np.random.default_rng(0).random(count)}, values[:, -1].reshape(2, -1), curves=curves)
    model = learn_model(table, subsamples=2, over_budgets=True)
    assert (model.causes, model.network["budget"].tier) == (["budget"], "knob")
    assert sum(rule.count for rule in model.rules) == model.overall.counts[1] == count
    assert model.predict(pd.DataFrame({"x": [0.5, 0.5], "budget": [10, 500]})).columns["winner"] == ["a", "b"]
    assert model.predict(pd.DataFrame({"x": [0.5]})).columns["winner"] == ["b"]
    with pytest.raises(InputError, match="final values only"):
        quick(replace(table, curves=None), over_budgets=True)


def test_a_forest_predicts_what_rules_cannot_and_shows_a_rule_that_agrees(with_whole_forests):
    rng = np.random.default_rng(0)
    known, new = (pd.DataFrame(rng.random((count, 4)), columns=list("wxyz")) for count in (700, 1000))
    model = Explanation(learn_model(duel(dict(known), known.sum(axis=1) > 2), subsamples=1))
    reopened = whywins.load_model(model.save("model.json"))
    predicted = reopened.predict(new).frame
    right = (predicted["winner"] == "a") == (new.sum(axis=1) > 2)
    assert model.accuracy["pre_run"] > model.accuracy["rules"] + 0.05
    assert right.mean() == pytest.approx(model.accuracy["pre_run"], abs=0.04)
    assert right.mean() == pytest.approx(predicted["probability"].mean(), abs=0.04)
    assert all(f" {row.winner} wins" in row.rule for row in predicted.itertuples())
    assert not predicted["rule"].str.contains("too close").any()
    assert predicted.equals(model.predict(new).frame)
    blind = reopened.predict(new.assign(w=np.nan)).frame
    right = (blind["winner"] == "a") == (new.sum(axis=1) > 2)
    best_possible = ((new[list("xyz")].sum(axis=1) > 1.5) == (new.sum(axis=1) > 2)).mean()
    assert right.mean() == pytest.approx(best_possible, abs=0.03)
    assert right.mean() == pytest.approx(blind["probability"].mean(), abs=0.04)
    assert all(f" {row.winner} wins" in row.rule and "w ≤" not in row.rule for row in blind.itertuples())


@pytest.mark.parametrize("blanks", [0, 1])
def test_no_rule_is_applied_to_a_blank_that_training_seldom_had(blanks):
    rng = np.random.default_rng(0)
    x, idle = rng.random((2, 300))
    seen = np.where(np.arange(300) < blanks, np.nan, x)
    model = whywins.explain(on=duel({"x": seen, "idle": idle}, x > 0.4), subsamples=2)
    found = model.predict(pd.DataFrame({"x": [np.nan, 0.9], "idle": [0.5, np.nan]}))
    assert found.grounds[0] is model.overall and found.probabilities[0] == pytest.approx(np.mean(x > 0.4), abs=0.01)
    assert found.probabilities[1] > 0.95


@pytest.mark.parametrize(("blanks", "flags"), [(0, ["x"]), (3, ["x"]), (30, [])])
def test_a_blank_is_flagged_only_if_training_had_few(blanks, flags):
    x = np.random.default_rng(0).permutation(np.linspace(0, 1, 120))
    x[:blanks] = np.nan
    model = quick(duel({"x": x}, x > 0.5))
    assert model.predict(pd.DataFrame({"x": [np.nan]})).outside_range == [flags]


def test_blanks_are_counted_in_all_of_training_and_not_in_its_sample(monkeypatch):
    monkeypatch.setattr("whywins.causal.learning.MOST_INSTANCES", 20)
    x = np.random.default_rng(0).random(400)
    x[:30] = np.nan
    model = whywins.load_model(quick(duel({"x": x}, ~(x <= 0.7))).save("model.json"))
    found = model.predict(pd.DataFrame({"x": [np.nan]}))
    assert (found.winners, found.outside_range) == (["a"], [[]])


@pytest.mark.parametrize("upper", [(900, 1000), (10_000, 100_000)])
@pytest.mark.parametrize("outlier", [1, 50])
def test_all_of_the_stretch_that_a_rule_cuts_is_flagged(upper, outlier):
    x = np.r_[np.linspace(10, 100, 100), np.linspace(*upper, 100), outlier * upper[1]]
    found = quick(duel({"x": x}, x > 500)).predict(pd.DataFrame({"x": [99, 101, 500, upper[0] - 1, upper[0] + 1]}))
    assert found.outside_range == [[], ["x"], ["x"], ["x"], []]


@pytest.mark.parametrize("far", [15, 100])
def test_a_value_between_two_clusters_is_flagged_and_one_in_a_long_tail_is_not(far):
    rng = np.random.default_rng(0)
    x = rng.random(200) + 8 * (np.arange(200) < far)
    skewed = np.append(rng.random(198), [50, 100])
    model = quick(duel({"x": x, "skewed": skewed}, x > 5))
    found = model.predict(pd.DataFrame({"x": [0.5, 3, 7, 8.5, 8.5], "skewed": [0.5, 0.5, 0.5, 0.5, 25]}))
    assert found.outside_range == [[], ["x"], ["x"], [], []]


def test_an_unseen_combination_is_flagged_though_each_value_is_in_range():
    x = np.linspace(0, 1, 100)
    model = quick(duel({"x": x, "y": x}, x > 0.5))
    assert model.predict(pd.DataFrame({"x": [0.9, 0.9], "y": [0.9, 0.1]})).columns["outside_range"] == [
        [],
        [UNFAMILIAR],
    ]


def test_a_format_1_model_opens_whole_and_predicts_by_its_rules():
    file = Path(__file__).parents[1] / "released/model-1.json"
    saved = json.loads(file.read_text())
    model = whywins.load_model(file)
    points = pd.DataFrame(saved["points"])
    expected = [max(saved["rules"][number]["probabilities"]) for number in matching(model.rules, points, len(points))]
    assert model.predict(points).columns["probability"] == expected
    assert saved["provenance"].items() <= model.provenance.to_dict().items()
    assert whywins.load_model(model.save("model.json")).predict(points).columns["probability"] == expected
    assert "Causal graph" in whywins.write_report(model, "report.html").read_text()


def test_graph_labels_never_break_inside_a_number():
    assert label_lines("asn[ta-multi:cooling=0.925]") == ["asn[ta-multi:", "cooling=0.925]"]
    assert label_lines("share_0.123456789_to_0.2") == ["share_", "0.123456789_to_", "0.2"]


def test_a_trajectory_that_was_only_measured_afterwards_is_no_cause():
    rng = np.random.default_rng(0)
    x, luck, noise = rng.normal(size=(3, 600))
    behaviour = {"a": {"asn": luck + noise}}
    imported = table_of({"x": x}, [x + luck, np.zeros(600)], behaviour=behaviour)
    assert set(quick(imported).causes) == {"x", "asn[a]"}
    ends = np.ones(1200)
    curves = Curves(np.arange(1201), ends, ends, imported.runs["value"].to_numpy())
    assert quick(replace(imported, curves=curves)).causes == ["x"]


def test_the_opening_says_when_groups_are_few_or_instances_are_left_out():
    rng = np.random.default_rng(0)
    results = pd.DataFrame({"b": 100 + rng.normal(size=120)}).rename(index="i{}".format)
    features = pd.DataFrame({"x": rng.random(120), "family": np.repeat(["u", "v"], [90, 30])}, results.index)
    results["a"] = results["b"] + np.repeat([-3, 3], [90, 30])
    opening = whywins.explain("a", "b", on=whywins.read_results(results, features), subsamples=2).conclusions()[0]
    assert "only 2 groups" in opening
    assert "a wins 90" in opening
    results["a"] = (results["b"] - 5).where(np.arange(120) < 80)
    opening = whywins.explain("a", "b", on=whywins.read_results(results, features), subsamples=2).conclusions()[0]
    assert "40 instances had none" in opening
