import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whywins
from whywins.causal.experience import UNFAMILIAR
from whywins.selection.record import Hits, ScaledCalibration
from whywins.selection.scoring import Scorer

TESTS = Path(__file__).parents[1]
GAINS = runpy.run_path(str(TESTS.parent / "studies" / "validity" / "selector_gains.py"))
ODDS = runpy.run_path(str(TESTS.parent / "studies" / "validity" / "selector_odds.py"))
SELECTOR = "default:trees=20"


def halves(blanks=0):
    """a0 wins where x0 is below a half, or is blank, and a1 elsewhere."""
    sample = ODDS["noise"](np.random.default_rng(0), 200)
    sample.features[:blanks, 0] = np.nan
    sample.losses[np.arange(200), (sample.features[:, 0] >= 0.5) * 1] -= 20
    return sample


def rows(*values):
    return pd.DataFrame(values, columns=["x0", "x1", "x2", "x3"]).assign(instance=list("pqr")[: len(values)])


@pytest.mark.parametrize("selector", [SELECTOR, "causal"])
def test_a_blank_that_training_never_had_is_flagged_and_gets_no_more_than_the_base_rate(selector):
    sample = halves()
    model = whywins.load_model(ODDS["trained"](sample, selector).save("s.json"))
    empty, blank, whole = whywins.predict(model, features=rows([np.nan] * 4, [np.nan, 0.3, 0.3, 0.3], [0.2] * 4))
    for row in (empty, blank):
        base_rate = np.mean(sample.losses.argmin(axis=1) == model.algorithms.index(row["winner"]))
        assert "x0" in row["outside_range"]
        assert base_rate - 0.05 < row["probability"] < base_rate + 0.005
    assert whole["outside_range"] == [] and whole["probability"] > 0.9


@pytest.mark.parametrize(("blanks", "is_learned"), [(2, False), (60, True)])
def test_a_blank_is_trusted_once_training_had_enough(blanks, is_learned):
    model = whywins.load_model(ODDS["trained"](halves(blanks), SELECTOR).save("s.json"))
    (row,) = whywins.predict(model, features=rows([np.nan, 0.3, 0.3, 0.3]))
    assert row["outside_range"] == ([] if is_learned else ["x0"])
    assert row["probability"] > 0.9 if is_learned else row["probability"] < 0.6


@pytest.mark.parametrize("selector", [SELECTOR, "causal"])
def test_the_probability_tells_a_sure_choice_from_a_toss_up(selector):
    training, new = ODDS["alike"](ODDS["partly_clear"], np.random.default_rng(0))
    found = ODDS["predicted"](ODDS["trained"](training, selector), new)
    for _, part in found.groupby(new.features[:, 0] < 0.7):
        assert part["probability"].mean() == pytest.approx(part["right"].mean(), abs=0.12)


def test_known_families_and_new_ones_each_get_their_own_record():
    training, known = ODDS["families"](np.random.default_rng(0), known=True)
    _, new = ODDS["families"](np.random.default_rng(0), known=False)
    model = ODDS["trained"](training, SELECTOR)
    # Ten families tell the rate on new ones only roughly: its standard error is 0.14.
    for sample, is_known, error in [(known, True, 0.1), (new, False, 0.2)]:
        found = ODDS["predicted"](model, sample)
        assert found["probability"].mean() == pytest.approx(found["right"].mean(), abs=error)
        assert np.mean([basis.of_known_groups == is_known for basis in found["grounds"]]) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_few_separate_families_get_the_record_of_known_ones(seed):
    rng = np.random.default_rng(seed)
    family = np.arange(120) % 3
    features = pd.DataFrame(rng.random((3, 5))[family] + rng.normal(0, 0.01, (120, 5))).add_prefix("x")
    costs = pd.DataFrame(10 - np.eye(3)[family] + rng.normal(0, 0.1, (120, 3)), columns=list("abc"))
    rows = features.join(costs).assign(family=[f"f{own}" for own in family]).rename_axis("instance").reset_index()
    table = whywins.read_results(rows, algorithms=list("abc"))
    predictions = whywins.select(on=table, selector=SELECTOR).model.predict(features)
    assert np.median(predictions.probabilities) > 0.9


@pytest.mark.parametrize("families", [2, 4, 8])
def test_the_empty_stretch_between_two_families_belongs_to_neither(families):
    rng = np.random.default_rng(families)
    family = np.arange(40 * families) % families
    costs = pd.DataFrame(10 - np.eye(2)[family % 2] + rng.normal(0, 0.1, (len(family), 2)), columns=list("ab"))
    rows = costs.assign(u=10 * family + rng.random(len(family)), family=[f"f{own}" for own in family])
    table = whywins.read_results(rows.rename_axis("instance").reset_index(), algorithms=list("ab"))
    found = whywins.select(on=table, selector=SELECTOR).model.predict(pd.DataFrame({"u": [0.5, 10.5, 3.0, 8.0]}))
    assert [basis.of_known_groups for basis in found.grounds] == [True, True, False, False]
    assert min(found.probabilities[:2]) > 0.8 and max(found.probabilities[2:]) < 0.6


def test_useless_features_do_not_lead_to_an_algorithm_with_rare_disasters():
    rng = np.random.default_rng(0)
    losses = rng.normal([10, 12], 0.1, (300, 2))
    losses[rng.random(300) < 0.06, 0] = 1000
    selector = whywins.RegretSelector().fit(rng.random((300, 5)), losses)
    assert (selector.predict(rng.random((2000, 5))) == 1).all()


def test_a_record_of_siblings_is_not_trusted_on_an_unfamiliar_instance():
    table = GAINS["family_table"](GAINS["Design"](0.9), np.random.default_rng(0))
    model = whywins.select(on=table, selector=SELECTOR, split="alternate").model
    corner = {name: np.array([high]) for name, (_, high) in model.ranges.items()}
    found = model.predict(corner, ["corner"])
    assert found.outside_range == [[UNFAMILIAR]]
    assert found.grounds[0].of_known_groups


def test_rates_worked_by_hand():
    assert Hits(8, 8).rate() == pytest.approx(0.9)
    assert Hits(0, 200, groups=8).rate(prior=0.2) == pytest.approx(0.04)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 500), st.integers(1, 50), st.integers(2, 150))
def test_probabilities_rise_with_support_and_are_never_certain(count, levels, algorithms):
    rng = np.random.default_rng(count)
    support = np.sort(rng.integers(levels + 1, size=count)) / levels
    calibration = ScaledCalibration.fit(support, rng.random(count) < support, algorithms)
    probabilities = np.array([odds.probability for odds in calibration.odds(support, algorithms)])
    assert (np.diff(probabilities) >= 0).all()
    assert 0 < probabilities.min() <= probabilities.max() < 1


def test_support_that_says_nothing_leaves_the_overall_rate():
    rng = np.random.default_rng(0)
    calibration = ScaledCalibration.fit(rng.random(2000), rng.random(2000) < 0.6, algorithms=2)
    assert [odds.probability for odds in calibration.odds(np.array([0.0, 1.0]), 2)] == pytest.approx(
        [0.6] * 2, abs=0.05
    )


def test_a_damaged_record_is_refused():
    saved = json.loads(ODDS["trained"](halves(), "default:trees=3").save("s.json").read_text())
    saved["on_new_groups"]["hits"]["best"] = 10**6
    Path("s.json").write_text(json.dumps(saved))
    with pytest.raises(whywins.InputError, match="damaged"):
        whywins.load_model("s.json")


def test_hindsight_alone_does_not_make_a_selector_worse():
    found = GAINS["selections"](GAINS["Design"](0, families=40, size=1, algorithms=25), 4, declared=False)
    assert (GAINS["ends"](found)[1] < 0).any()
    assert not GAINS["called_worse"](found).any()


def test_a_true_loss_is_called_worse():
    table = GAINS["family_table"](GAINS["Design"](0, families=100, size=1), np.random.default_rng(0), False)
    selection = whywins.select(on=table, selector=SELECTOR)
    scorer = Scorer(table)
    everyone = np.arange(len(table))
    worst = scorer.score(scorer.outcomes(everyone, scorer.costs.argmax(axis=1), training=everyone))
    losing = replace(selection, standings=selection.standings | {SELECTOR: worst})
    assert losing.to_dict()["shown_worse"] == [SELECTOR]
