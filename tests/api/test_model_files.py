import json
from pathlib import Path

import pytest

import whywins
from whywins import InputError


def test_a_model_or_a_result_that_holds_one_is_passed_through(pair_model, pair_store):
    selection = whywins.select("ffd", "djt", on="small", selector="fixed-knn", split="alternate", store=pair_store)
    assert whywins.load_model(pair_model) is pair_model
    assert whywins.load_model(selection) is selection.model
    with pytest.raises(InputError, match="needs one model"):
        whywins.load_model(whywins.compare("ffd", "djt", on="small", store=pair_store))


def test_a_file_that_was_cut_short_is_called_damaged(pair_model):
    pair_model.save("model.json")
    lines = Path("model.json").read_text().splitlines()
    Path("model.json").write_text("\n".join(lines[:20]))
    with pytest.raises(InputError, match="damaged: line 20"):
        whywins.load_model("model.json")


def test_predict_names_what_is_wrong_with_its_sources(pair_model, pair_store):
    features = whywins.results_table("ffd", on="small", store=pair_store).features
    with pytest.raises(InputError, match="no instances"):
        whywins.predict(pair_model, on=[])
    with pytest.raises(InputError, match="not both"):
        whywins.predict(pair_model, features, whywins.Instance([6, 4], 10))
    with pytest.raises(InputError, match="read_results"):
        whywins.predict(pair_model, on=features)


@pytest.mark.parametrize("probability", [None, "high", float("nan")])
def test_a_model_whose_probabilities_are_not_numbers_is_refused(pair_model, tmp_path, probability):
    path = pair_model.save(tmp_path / "model.json")
    saved = json.loads(path.read_text())
    saved["overall"]["probabilities"][0] = probability
    path.write_text(json.dumps(saved))
    with pytest.raises(whywins.InputError, match="damaged"):
        whywins.load_model(path)
