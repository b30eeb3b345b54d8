import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

import whywins
from whywins import InputError
from whywins.base.documents import pack_array, unpack_array
from whywins.binpacking.generators import generate_instances
from whywins.results.folds import is_held_out, make_folds

TESTS = Path(__file__).parents[1]
STUDY = runpy.run_path(str(TESTS.parent / "studies" / "validity" / "selector_gains.py"))
INSTANCES = generate_instances(3, 2, max_items=100)


def test_splits():
    names = ["b10", "b9", "b2", "a2", "a1"]
    families = ["B", "B", "B", "A", "A"]
    assert is_held_out(names, families).tolist() == [False, True, False, True, False]
    frame = pd.DataFrame({"name": [f"i{k}" for k in range(40)], "family": list("xy") * 20})
    assert sorted(row for _, test in make_folds(frame) for row in test) == list(range(40))
    assert [len(test) for _, test in make_folds(frame, "every-fifth")] == [8]
    assert [set(frame["family"][test]) for _, test in make_folds(frame, "families")] == [{"x"}, {"y"}]


@pytest.mark.parametrize(
    "selector", [whywins.RegretSelector(20), whywins.CausalSelector(), whywins.EvolvedNeighbours(5, 50)]
)
def test_selectors_work_in_scikit_learn(selector):
    small_items = np.array([instance.weights.mean() < instance.capacity / 4 for instance in INSTANCES])
    losses = pd.DataFrame({"coarse": small_items * 1.0, "fine": 1.0 - small_items})
    order = np.random.default_rng(0).permutation(len(INSTANCES))
    assert cross_val_score(selector, [INSTANCES[k] for k in order], losses.iloc[order], cv=3).mean() > -0.1
    assert selector.fit(INSTANCES, losses).predict(INSTANCES[:1]).tolist() == ["coarse"]


def test_the_default_minimises_loss_not_label_error():
    rng = np.random.default_rng(0)
    losses = pd.DataFrame({"usually best": np.where(rng.random(600) < 0.7, 0, 100), "safe": 1.0})
    features = pd.DataFrame({"x": rng.random(600) < 0.5})
    assert set(whywins.RegretSelector(20).fit(features, losses).predict(features)) == {"safe"}


@pytest.mark.parametrize("selector", [whywins.RegretSelector(20), whywins.CausalSelector()])
def test_an_estimator_finds_its_features_as_a_saved_selector_does(selector):
    features = pd.DataFrame({"size": np.linspace(0, 1, 200)})
    selector.fit(features, pd.DataFrame({"small": features["size"], "large": 1 - features["size"]}))
    assert selector.predict(pd.DataFrame({"Size": [0.1, 0.9]})).tolist() == ["small", "large"]
    with pytest.raises(InputError, match="size"):
        selector.predict(pd.DataFrame({"other": [0.1]}))


def test_no_gain_is_claimed_on_noise():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((150, 8))).rename(index=str, columns="c{}".format)
    found = whywins.select(
        on=whywins.read_results(frame.iloc[:, :3], frame.iloc[:, 3:], maximise=True), selector="default:trees=20"
    )
    assert found.standings["default:trees=20"].gap_closed_interval[0] <= 0
    assert found.to_dict()["virtual_best"] == pytest.approx(frame.iloc[:, :3].max(axis=1).mean())


def test_a_forest_that_points_outside_itself_is_refused():
    saved = json.loads(
        whywins.select(on=INSTANCES, selector="default:trees=3", split="alternate").save("s.json").read_text()
    )
    trees = saved["policy"]["forest"]
    trees["high"] = pack_array(unpack_array(trees["high"]) + np.int32(10**6))
    Path("s.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="damaged"):
        whywins.load_model("s.json")


def regions(count, seed):
    """Features, and losses in which `left` is best where x is below 0.6."""
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.random((count, 2)), columns=["x", "y"])
    return features, pd.DataFrame({"left": features["x"] > 0.6, "right": features["x"] <= 0.6}) * 1.0


@pytest.mark.parametrize("scale", [1e-9, -1, 1e12, "varied"])
def test_any_scale_or_sign_of_measure_is_learned(scale):
    features, losses = regions(200, 0)
    if scale == "varied":
        scale = 10 ** np.random.default_rng(1).uniform(-2, 6, (200, 1))
    values = ((losses - 0.5) * scale + 3 * scale).rename(index=str)
    table = whywins.read_results(values, features.rename(index=str), maximise=bool(np.all(scale < 0)))
    assert whywins.select(on=table, selector="default:trees=20", split="alternate").to_dict()["accuracy"] > 0.85


def test_a_clear_pattern_is_followed_far_from_training():
    features, losses = regions(300, 0)
    selector = whywins.RegretSelector(50).fit(features, losses, groups=np.arange(300) // 10)
    far = pd.DataFrame({"x": [0.1, 3.0], "y": [5.0, 5.0]})
    assert selector.predict(far).tolist() == ["left", "right"]


def test_caution_is_taken_only_where_choices_would_lose_to_the_single_best():
    features, losses = regions(400, 0)
    noise = np.random.default_rng(1).normal(size=(400, 2)) + np.array([0, 0.5])
    assert whywins.RegretSelector(50).fit(features, losses).policy_.caution == 0
    on_noise = whywins.RegretSelector(50).fit(features, noise)
    assert on_noise.policy_.caution > 0
    assert np.mean(on_noise.predict(regions(400, 1)[0]) == 0) > 0.85


def test_the_luck_of_groups_is_followed_for_their_siblings_and_not_for_new_groups():
    rng = np.random.default_rng(0)
    centres, luck = rng.normal(size=(2, 40, 4))
    luck[:, 0] -= 1
    groups = np.repeat(np.arange(40), 6)
    features = centres[groups] + 0.02 * rng.normal(size=(240, 4))
    selector = whywins.RegretSelector(50).fit(features, luck[groups], groups)
    assert selector.policy_.caution == 0 < selector.policy_.caution_on_new_groups
    assert np.mean(selector.choose(centres) == luck.argmin(axis=1)) > 0.9
    assert np.mean(selector.choose(rng.normal(size=(200, 4))) == 0) > 0.9


def test_the_causal_selector_takes_no_rule_from_a_few_groups():
    groups = np.repeat(np.arange(4), 50)
    features = pd.DataFrame({"x": groups + np.random.default_rng(0).random(200) / 2})
    losses = pd.DataFrame({"a": groups == 3, "b": groups != 3}) * 1.0
    assert set(whywins.CausalSelector().fit(features, losses).predict(features)) == {"a", "b"}
    assert set(whywins.CausalSelector().fit(features, losses, groups).predict(features)) == {"a"}


def test_a_causal_selector_that_names_a_missing_algorithm_is_refused():
    saved = json.loads(whywins.select(on=INSTANCES, selector="causal", split="alternate").save("s.json").read_text())
    saved["policy"]["preference"][0] = 9
    Path("s.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="damaged"):
        whywins.load_model("s.json")


def test_settings_below_their_least_are_refused():
    with pytest.raises(InputError, match="set trees to 1 or more"):
        whywins.RegretSelector(trees=0).fit(*regions(20, 0))
    with pytest.raises(InputError, match="set seed to 0 or more"):
        whywins.select(on=INSTANCES, selector="default:seed=-1")
    with pytest.raises(InputError, match="one or more selectors"):
        whywins.select(on=INSTANCES, selector=[])


@pytest.mark.parametrize("features", [pd.DataFrame(index=range(30)), pd.DataFrame({"x": [np.nan] * 30, "y": 1.0})])
def test_without_usable_features_it_is_the_single_best(features):
    losses = np.random.default_rng(0).random((30, 3)) + np.array([1, 0, 1])
    assert set(whywins.RegretSelector(10).fit(features, losses, np.arange(30) // 5).predict(features)) == {1}


def test_features_that_share_a_name_are_refused():
    features, losses = regions(20, 0)
    doubled = pd.concat([features, features[["x"]]], axis=1)
    with pytest.raises(InputError, match="'x'"):
        whywins.RegretSelector(10).fit(doubled, losses)
    with pytest.raises(InputError, match="'x'"):
        whywins.RegretSelector(10).fit(features, losses).predict(doubled)


def test_bad_losses_and_groups_are_refused():
    features, losses = regions(20, 0)
    with pytest.raises(InputError, match="finite loss"):
        whywins.RegretSelector().fit(features, losses.replace(1.0, np.nan))
    with pytest.raises(InputError, match="3 groups for 20"):
        whywins.RegretSelector().fit(features, losses, groups=[1, 1, 2])


def test_a_family_effect_is_no_gain_unless_the_families_are_hidden():
    design = STUDY["Design"](0.5, families=6, size=20)
    declared, _ = STUDY["intervals"](design, 6)
    hidden, _ = STUDY["intervals"](design, 6, declared=False)
    assert (declared > 0).sum() == 0 and (hidden > 0).sum() >= 2


def test_the_result_says_which_groups_were_used():
    table = STUDY["family_table"](STUDY["TRUE_CAUSE"], np.random.default_rng(0))
    whole = whywins.select(on=table, selector="default:trees=10").to_dict()
    assert whole["groups"] == {"count": 12, "source": "declared", "with_siblings": 0}
    assert whole["gap_closed_interval"][0] > 0
    halves = whywins.select(on=table, selector="default:trees=10", split="alternate")
    assert halves.with_siblings == 240


def test_a_large_table_is_screened_down_to_the_features_that_matter(monkeypatch):
    monkeypatch.setattr("whywins.selection.regret._MOST_CELLS", 1000)
    features = np.random.default_rng(0).normal(size=(900, 80))
    losses = np.column_stack([features[:, 57] - features[:, 9], np.zeros(900)])
    selector = whywins.RegretSelector(20).fit(features[:600], losses[:600])
    used = set(selector.policy_.needs)
    assert {"9", "57"} <= used and len(used) <= 20
    assert np.mean(selector.choose(features[600:]) == losses[600:].argmin(axis=1)) > 0.9


def sloping_losses():
    sizes = np.arange(100.0)
    return pd.DataFrame({"size": sizes}), pd.DataFrame({"small": sizes**2, "large": 400.0})


def test_a_blank_that_training_never_had_is_read_as_the_median():
    features, losses = sloping_losses()
    selector = whywins.RegretSelector(trees=10).fit(features, losses)
    assert selector.predict(pd.DataFrame({"size": [0, np.nan]})).tolist() == ["small", "large"]


def test_what_a_few_blanks_taught_is_kept(monkeypatch):
    monkeypatch.setattr("whywins.selection.regret.MOST_INSTANCES", 10)
    features, losses = sloping_losses()
    features.loc[:4, "size"] = np.nan
    selector = whywins.RegretSelector(trees=10).fit(features, losses)
    assert selector.predict([{"size": np.nan, "unused": 1}]).tolist() == ["small"]


def test_losses_without_names_are_scored_by_position():
    features, losses = sloping_losses()
    selector = whywins.RegretSelector(trees=10).fit(features, losses.set_axis([1, 0], axis=1))
    assert selector.score(features, losses.to_numpy()) > -5
    with pytest.raises(InputError, match="100 instances"):
        selector.score(features[:1], losses.to_numpy())


def test_a_score_matches_the_algorithms_by_name():
    features, losses = sloping_losses()
    selector = whywins.RegretSelector(trees=10).fit(features.assign(instance="a name"), losses)
    score = selector.score(features, losses)
    assert -5 < score == selector.score(features, losses[["large", "small"]])
    assert score == selector.score(features, losses.to_numpy())
    with pytest.raises(InputError, match="small"):
        selector.score(features, losses.rename(columns={"small": "other"}))


def test_features_without_names_must_be_as_many_as_in_training():
    features, losses = sloping_losses()
    selector = whywins.RegretSelector(trees=10).fit(features.to_numpy(), losses)
    with pytest.raises(InputError, match="not 2"):
        selector.predict(np.ones((3, 2)))
