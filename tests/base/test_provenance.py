import json
from pathlib import Path

import pytest

import whywins
from whywins.base.documents import structured
from whywins.base.provenance import Provenance
from whywins.binpacking.domain import PACKING

RELEASED = Path(__file__).parents[1] / "released"


@pytest.mark.parametrize("file", ["model-1.json", "selector-1.json"])
def test_a_format_1_file_keeps_every_fact_when_it_is_saved_again(file):
    released = json.loads((RELEASED / file).read_text())["provenance"]
    model = whywins.load_model(RELEASED / file)
    assert model.provenance.runnable
    assert model.provenance.problem == PACKING.name
    again = model.save("again.json")
    assert released.items() <= whywins.load_model(again).provenance.to_dict().items()
    assert whywins.load_model(again).provenance == model.provenance


def test_imported_results_say_nothing_of_runs():
    imported = Provenance(collection="c", left_out=0)
    saved = imported.to_dict()
    assert not {"runnable", "algorithms", "runs", "problem", "split", "instance_keys"} & set(saved)
    assert saved["budget"] is None
    assert saved["left_out"] == 0
    assert structured(saved, Provenance) == imported
