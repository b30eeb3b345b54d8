from pathlib import Path

import numpy as np
import pytest

import whywins
from whywins.binpacking.generators import generate_instances
from whywins.causal.forest import LEAF, Forest
from whywins.selection.neighbours import Neighbours
from whywins.selection.record import Counted
from whywins.selection.released import BlendedPolicy

RELEASED = Path(__file__).parents[1] / "released"
AS_RELEASED = {
    "model-2.json": (
        ["ts-single", "tie", "ts-multi", "ts-multi", "ts-multi", "ts-single"],
        [0.610334, 0.726893, 0.96037, 0.741051, 0.607869, 0.944033],
    ),
    "selector-2.json": (
        ["djt", "djt", "djt", "djt", "ffd", "ffd"],
        [0.950355, 0.950355, 0.949275, 0.949275, 0.949275, 0.949275],
    ),
}


@pytest.mark.parametrize("name", AS_RELEASED)
def test_saved_trees_predict_as_they_did_in_their_release(name):
    rng = np.random.default_rng(0)
    recipes = zip(rng.integers(1, 60, 300)[:6], rng.integers(20, 120, 300)[:6], strict=True)
    instances = [whywins.Instance(rng.integers(least, 100, count).tolist(), 150) for least, count in recipes]
    winners, probabilities = AS_RELEASED[name]
    for file in (RELEASED / name, whywins.load_model(RELEASED / name).save("again.json")):
        predictions = whywins.predict(file, instances)
        assert [one["winner"] for one in predictions] == winners
        assert [one["probability"] for one in predictions] == pytest.approx(probabilities, abs=1e-6)


def test_a_format_1_selector_chooses_as_it_did():
    chosen = whywins.predict(RELEASED / "selector-1.json", generate_instances(3, 2, max_items=100)[::3]).winners
    assert "".join(name[0] for name in chosen) == "fffddfffffdddddddfffdddfffffd"


def test_a_format_1_selector_gives_its_average_and_allows_for_blanks():
    model = whywins.load_model(RELEASED / "selector-1.json")
    columns = {name: np.array([low, np.nan]) for name, (low, _) in model.ranges.items()}
    found = model.predict(columns, ["whole", "blank"])
    hits = model.record[model.algorithms.index(found.winners[0])]
    assert found.probabilities[0] == pytest.approx((hits.best + 1) / (hits.chosen + 2))
    assert [basis.counted for basis in found.grounds] == [Counted.ALGORITHM, Counted.REGARDLESS]
    assert found.outside_range[1]


@pytest.mark.parametrize(
    ("name", "version"), [("selector-1.json", "c0a18cdec6ca21b3"), ("selector-2.json", "79f9819d03969422")]
)
def test_stored_runs_of_a_released_selector_stay_its_own(name, version):
    model = whywins.load_model(RELEASED / name)
    assert model.version([]) == whywins.load_model(model.save("again.json")).version([]) == version


def stump(right_gains):
    """A forest of one leaf."""
    first = np.zeros(1, np.int32)
    return Forest(("x",), first, first + LEAF, np.zeros(1), first, first, np.array([[0, -right_gains]], np.float32))


@pytest.mark.parametrize("dissenter", [None, "forest", "by_group", "neighbours"])
def test_far_from_training_format_2_leaves_the_single_best_only_if_all_models_agree(dissenter):
    gains = dict.fromkeys(["forest", "by_group", "neighbours"], 9.0) | {dissenter: -1.0}
    policy = BlendedPolicy(
        forest=stump(gains["forest"]),
        by_group=stump(gains["by_group"]),
        neighbours=Neighbours.of(np.array([[0.0], [1.0]]), np.ones(1)),
        neighbour_losses=np.array([[0, -gains["neighbours"]]] * 2),
        reach=0.1,
    )
    assert policy.choose({"x": np.array([1.0, 5.0])}, None, 2).tolist() == [1, 0 if dissenter else 1]
