import random
from functools import partial

import numpy as np
import pytest

import whywins
from whywins.intervention.claims import KNOB, Change, Claim
from whywins.intervention.dependence import find_dependence
from whywins.intervention.knob_shapes import bends


class Dials(whywins.Problem):
    knobs = {"tilt": (0.0, 1.0), "flip": (0.0, 1.0), "idle": (0.0, 1.0)}

    def generate(self, rng, tilt, flip, idle):
        return {"tilt": tilt, "flip": flip, "idle": idle}

    def evaluate(self, instance, answer):
        return answer


def plain(instance, seed):
    return 10.0


def tilted(instance, seed, flips=False):
    is_better = (instance["tilt"] > 0.5) != (flips and instance["flip"] > 0.5)
    return 9.0 if is_better else 11.0


def noisy(instance, seed, report, likes_tilt=False):
    """Quality is noise alone, and the knob decides who is faster."""
    report.evaluations = 10 if (instance["tilt"] > 0.5) == likes_tilt else 20
    return random.Random(f"{seed} {likes_tilt} {instance['idle']} {instance['tilt']}").gauss(10, 1)


def explained(first, second, **options):
    whywins.generate("dials", problem=Dials(), count=120, jobs=1)
    return whywins.explain({"a": first, "b": second}, on="dials", subsamples=3, jobs=1, **options)


def test_explain_clears_an_idle_knob_and_does_not_call_that_a_refutation():
    model = explained(tilted, plain, runs=1, max_runs=800)
    verdicts = {claim.variable: claim.verdict_text for claim in model.claims}
    assert verdicts == {"tilt": "confirmed", "flip": "cleared", "idle": "cleared"}
    assert "Refuted" not in " ".join(model.conclusions())
    assert "changed: median 0." in model.claims[0].experiment
    assert whywins.verify(model, pairs=30, jobs=1).conclusions()[0] == "Experiments: 1 confirmed, 2 cleared."


def test_a_knob_whose_effects_cancel_is_still_a_cause():
    model = explained(partial(tilted, flips=True), plain, runs=1, experiments=False)
    claims = {claim.variable: claim for claim in whywins.verify(model, pairs=80, jobs=1).claims}
    assert claims["tilt"].verdict == "confirmed"
    assert claims["tilt"].claim.startswith("where flip")
    assert "depends on flip" in claims["tilt"].sentence()
    assert claims["idle"].verdict == "refuted"


def test_experiments_allow_for_noise_as_the_explanation_did():
    model = explained(partial(noisy, likes_tilt=True), noisy, runs=3)
    assert model.evidence["tilt"] == "experiment"
    assert model.claims[0].observed > 0.9


def test_a_dependence_is_seldom_found_where_there_is_none():
    rng = np.random.default_rng(0)
    held = {name: rng.random(60) for name in "abc"}
    found = [find_dependence(rng.choice([0.0, 1.0], 60), held, alpha=0.05) is not None for _ in range(200)]
    assert np.mean(found) <= 0.05


@pytest.mark.parametrize(("interval", "words"), [((-0.4, 0.05), "not ruled out"), ((-0.05, 0.05), "absent")])
def test_an_effect_is_called_absent_only_if_it_is_absent_both_ways(interval, words):
    claim = Claim("tilt", KNOB, "tilt helps").judged(0.5, Change(np.mean(interval), interval, pairs=50))
    assert claim.verdict == "refuted"
    assert words in claim.note


class Shapes(whywins.Problem):
    knobs = {"shape": ["chain", "tree", "grid"], "load": (0.0, 1.0)}

    def generate(self, rng, shape, load):
        return {"shape": shape, "load": load}

    def evaluate(self, instance, answer):
        return answer


def by_shape(instance, seed, chain=11.0, tree=10.0):
    return {"chain": chain, "tree": tree, "grid": 9.0}[instance["shape"]]


def in_a_band(instance, seed):
    return 9.0 if 0.35 < instance["load"] < 0.65 else 11.0


def claims_on_shapes(solver):
    whywins.generate("shapes", problem=Shapes(), count=200, jobs=1)
    model = whywins.explain({"a": solver, "b": plain}, on="shapes", runs=1, subsamples=3, experiments=False, jobs=1)
    return {claim.variable: claim for claim in whywins.verify(model, pairs=60, jobs=1).claims}


def test_a_middle_word_is_not_cleared_because_its_neighbours_cancel():
    claims = claims_on_shapes(by_shape)
    middle = claims["shape=tree"]
    assert middle.verdict == "confirmed"
    assert (middle.claim, middle.observed) in [
        ("setting shape=tree instead of chain makes a win more often", 0.5),
        ("setting shape=tree instead of grid makes a win less often", -0.5),
    ]
    assert claims["load"].is_cleared


def test_a_word_is_set_against_the_word_that_it_differs_from():
    claims = claims_on_shapes(partial(by_shape, tree=11.0))
    assert claims["shape=chain"].claim == "setting shape=chain instead of grid makes a win less often"
    assert claims["shape=grid"].claim == "setting shape=grid instead of chain or tree makes a win more often"


def test_a_claim_on_a_band_stops_where_the_effect_turns_back():
    claim = claims_on_shapes(in_a_band)["load"]
    assert " but not beyond 0.6" in claim.claim or " from above 0.3" in claim.claim
    assert abs(claim.observed) > 0.9


def test_a_bend_is_seen_where_the_mean_change_is_nil():
    rng = np.random.default_rng(0)
    before = rng.uniform(0, 0.5, 100)
    after = rng.uniform(0.5, 1, 100)
    changes = (np.abs(after - 0.5) < 0.2) * 1.0 - (np.abs(before - 0.5) < 0.2)
    assert bends(changes, before, after, 0.01)
    assert not bends(np.zeros(100), before, after, 0.01)
    assert sum(bends(rng.choice([-1.0, 0, 0, 1.0], 100), before, after, 0.05) for _ in range(200)) <= 20
