"""`explain` on problems whose causes are known."""

from functools import partial

import numpy as np
import pytest
from planted_causes import Dials, EditedFiles, Families, Files, solve

import whywins
from whywins import InputError

pytestmark = pytest.mark.shared_workers

QUICK = {"runs": 2, "subsamples": 2, "jobs": 1}


def files(count):
    return [
        {"tilt": tilt, "luck": luck, "weights": np.ones(2)}
        for tilt, luck in np.random.default_rng(0).random((count, 2))
    ]


def on_dials(first, **options):
    whywins.generate("dials", problem=Dials(), count=100, jobs=1)
    return whywins.explain({"a": first, "b": solve}, on="dials", **QUICK | options)


def test_a_collections_own_runs_settle_its_knobs():
    found = on_dials(partial(solve, steep=True))
    result = found.to_dict()
    assert (result["evidence"], set(result["cleared"])) == ({"tilt": "experiment"}, {"shape", "rings"})
    assert (result["scale"], result["experiment_runs"]) == ("objective", 0)
    assert result["explained_interval"][0] > 0.9
    (crossing,) = result["claims"][0]["crossings"]
    assert crossing["interval"][0] <= 0.25 <= crossing["interval"][1]
    assert (crossing["at"], crossing["leader"]) == (pytest.approx(0.25, abs=0.02), "a")
    change = found.claims[0].change
    assert change.mean == pytest.approx(4 * (change.end - change.start), abs=0.15)
    assert whywins.load_model(found.save("model.json")).to_dict() == result


def test_a_component_is_found_to_help_where_its_cause_is_high():
    found = on_dials(partial(solve, steep=True, steady=True, likes_rings=True), max_runs=1800)
    places = {(each.parameter, each.cause) for each in found.ablation.interactions}
    assert places == {("steep", "tilt"), ("likes_rings", "shape")}
    assert {claim.variable: claim.acts_with for claim in found.experiment.causes} == {
        "tilt": ["steep"],
        "shape": ["likes_rings"],
    }
    assert found.ablation.interactions[0].region.startswith("tilt > ")
    assert found.network["shape"].name.startswith("shape=")
    assert found.cost.runs <= 1800


def test_knobs_that_were_drawn_together_are_drawn_again_apart():
    for seed, (tilts, shape) in enumerate([((0.0, 0.5), "chain"), ((0.5, 1.0), "ring")]):
        whywins.generate("parts", seed, problem=Dials(), count=50, knobs={"tilt": tilts, "shape": [shape]}, jobs=1)
    found = whywins.explain({"a": partial(solve, steep=True), "b": solve}, on="parts", max_runs=600, **QUICK)
    assert found.causes == ["tilt"]
    assert found.cost.runs > 0


@pytest.mark.parametrize("count", [3, 60])
def test_edits_find_the_cause_on_instances_from_files(count):
    pair = {"a": partial(solve, steep=True), "b": solve}
    found = whywins.explain(pair, on=files(count), problem=EditedFiles(), **QUICK)
    assert (found.evidence["tilt"], found.cleared, found.status) == ("experiment", ["idle"], "explained")
    assert "experiment" not in [basis for cause, basis in found.evidence.items() if cause != "tilt"]
    (again,) = whywins.verify(found, pairs=20, problem=EditedFiles(), jobs=1).experiment.causes
    assert (again.variable, again.predicted) == ("tilt", pytest.approx(again.observed, abs=0.2))


def test_do_on_an_edit_answers_from_the_edited_instances(pair_model):
    cause = pair_model.network[pair_model.causes[0]]
    low, high = (pair_model.do({cause.name: label}).probabilities for label in cause.labels)
    assert pair_model.evidence[cause.name] == "experiment"
    assert sum(low.values()) == pytest.approx(1) and low != high
    with pytest.raises(InputError, match="in this graph"):
        pair_model.do({cause.name: cause.labels[0], pair_model.network.names[0]: 0.1})


def test_where_nothing_can_be_set_the_edit_that_is_shown_works():
    pair = {"a": partial(solve, steep=True), "b": solve}
    found = whywins.explain(pair, on=files(40), problem=Files(), **QUICK)
    assert (found.explained, found.cleared) == (None, [])
    (advice,) = (line for line in found.details() if "def edit" in line)
    members = {}
    exec("\n".join(advice.split("`")[1::2]), members)
    edited = members["edit"](None, files(1)[0], None, **dict.fromkeys(members["edits"], 2.0))
    assert edited["weights"].tolist() == [2, 2]


def test_too_few_runs_leave_edits_untested():
    pair = {"a": partial(solve, steep=True), "b": solve}
    found = whywins.explain(pair, on=files(40), problem=EditedFiles(), max_runs=50, **QUICK)
    assert {claim.verdict for claim in found.claims} == {"not testable"}
    assert (found.cost.runs, found.explained) == (0, None)


def test_edits_need_their_method():
    class Forgetful(Files):
        edits = {"tilt": (0.0, 1.0)}

    with pytest.raises(InputError, match=r"needs a method edit"):
        whywins.explain({"a": solve, "b": partial(solve, steep=True)}, on=files(3), problem=Forgetful(), **QUICK)


def on_families(lead, kept=lambda instance: True):
    whywins.generate("families", problem=Families(), count=200, jobs=1)
    instances = [instance for instance in whywins.instances("families") if kept(instance)]
    pair = {"a": lambda instance, seed: 100 - lead(instance), "b": lambda instance, seed: 100}
    return whywins.explain(pair, on=instances, problem=Families(), **QUICK | {"runs": 1})


def test_a_crossing_is_right_beside_a_larger_cause_and_keeps_its_digits():
    found = on_families(lambda instance: 400 * (instance["tilt"] - 0.996) + 3 * (instance["family"] - 2))
    (crossing,) = next(claim for claim in found.claims if claim.variable == "tilt").crossings
    assert crossing.interval[0] <= 0.996 <= crossing.interval[1]
    assert "0.996 " in " ".join(found.conclusions())
    assert found.cost.runs == 0


def test_a_knob_that_only_selection_ties_to_the_gap_is_no_cause():
    found = on_families(
        lambda instance: instance["luck"], kept=lambda instance: instance["side"] * instance["luck"] > 4
    )
    assert "experiment" not in found.evidence.values()
    assert "side" in found.cleared


def test_a_small_effect_that_is_cleared_lies_within_the_limit_that_is_given():
    found = on_families(lambda instance: 3 * instance["family"] + 4 * instance["luck"] + 0.1 * instance["side"])
    side = next(claim for claim in found.claims if claim.variable == "side")
    assert "side" in found.cleared
    assert 0.2 < side.most_change < 4


def test_causes_that_act_only_together_are_told_and_drawn_by_halves():
    found = on_families(lambda instance: 1.0 if (instance["tilt"] > 0.9945) == (instance["side"] > 2) else -1.0)
    low, high = found.claims[0].slices
    assert (low.change.mean, high.change.mean) == pytest.approx((-2, 2), abs=0.6)
    assert len(whywins.figures(found)["the-gap-along-its-causes"].axes) == 2
    assert whywins.load_model(found.save("model.json")).to_dict() == found.to_dict()
