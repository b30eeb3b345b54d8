import json

import pytest

import whywins


@pytest.mark.parametrize("probability", [None, "high", float("nan")])
def test_a_model_whose_probabilities_are_not_numbers_is_refused(pair_model, tmp_path, probability):
    path = pair_model.save(tmp_path / "model.json")
    saved = json.loads(path.read_text())
    saved["overall"]["probabilities"][0] = probability
    path.write_text(json.dumps(saved))
    with pytest.raises(whywins.InputError, match="damaged"):
        whywins.load_model(path)
