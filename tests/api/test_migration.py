"""Explanations that the last release saved."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import whywins
from whywins.base.documents import pack_array, unpack_array
from whywins.report.gap_text import number_text

RELEASED = Path(__file__).parents[1] / "released"


@pytest.mark.parametrize("name", ["model-2.json", "model-2-knobs.json"])
def test_a_format_2_model_opens_whole_and_saves_again(name):
    saved = json.loads((RELEASED / name).read_text())
    model = whywins.load_model(RELEASED / name)
    assert isinstance(model, whywins.CausalModel)
    assert [(claim.variable, claim.verdict, claim.observed) for claim in model.claims] == [
        (claim["variable"], claim["verdict"], claim["observed"]) for claim in saved["claims"]
    ]
    assert [list(rule.counts) for rule in model.rules] == [rule["counts"] for rule in saved["rules"]]
    assert set(saved["standing"] + saved["notes"]) <= set(model.conclusions())
    notes = " ".join(model.notes)
    assert all(
        claim[key] in notes for claim in saved["claims"] for key in ("claim", "experiment", "note") if claim[key]
    )
    assert [claim.size for claim in model.claims if claim.verdict != "confirmed"] == [
        claim["size"] for claim in saved["claims"] if claim["verdict"] != "confirmed"
    ]
    again = whywins.load_model(model.save("again.json"))
    assert json.loads(Path("again.json").read_text())["format_version"] == 3
    assert again.to_dict() == model.to_dict()
    points = pd.DataFrame(saved["points"])
    assert again.predict(points).frame.equals(model.predict(points).frame)
    assert "Causal graph" in whywins.write_report(model, "report.html").read_text()


def test_a_format_2_model_opens_with_its_mean_gap_and_its_claims_in_their_own_units():
    model = whywins.load_model(RELEASED / "model-2-knobs.json")
    opening = model.conclusions()[0]
    gap = model.overall.gap
    (cause,) = model.experiment.causes
    assert all(number_text(abs(value)) in opening for value in (gap.mean, *gap.interval, cause.observed))
    assert all("share of wins" in claim["claim"] for claim in model.to_dict()["claims"])
    assert not any("refuted" in note for note in model.notes)  # `idle` was never claimed
    assert [claim.predicted for claim in model.claims if not claim.claimed] == [None]


def test_a_feature_that_matching_confirmed_is_a_cause_by_observation():
    model = whywins.load_model(RELEASED / "model-2-knobs.json")
    assert (model.evidence, model.cleared) == ({"slope": "experiment", "luck": "observation"}, ["idle"])
    assert not any("under 5% of" in line for line in model.conclusions())  # format 2 measured no shares
    assert not model.graph().edges["luck", "dominance"]["by_experiment"]
    assert [(each.parameter, each.share) for each in model.differences] == [("keen", 1), ("spare", 0)]


def test_a_format_2_model_knows_its_blanks_from_its_sample():
    saved = json.loads((RELEASED / "model-2.json").read_text())
    values = unpack_array(saved["experience"]["values"]).copy()
    values[1, :12] = np.nan
    saved["experience"]["values"] = pack_array(values)
    Path("model.json").write_text(json.dumps(saved))
    assert whywins.load_model("model.json").blanks == {"size_min": 12}
