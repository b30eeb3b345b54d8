from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import whywins
from whywins import InputError
from whywins.results.readers.aslib import write_scenario
from whywins.tabular.arff import arff_text, read_arff

KEYS = "@attribute instance_id string\n@attribute repetition numeric\n"


def scenario(limit):
    files = {
        "description.txt": "performance_measures: [q]\nmaximize: [true]\nperformance_type: [solution_quality]\n"
        f"features_cutoff_time: {limit}\nfeature_steps: {{base: {{provides: [kind]}}}}",
        "algorithm_runs.arff": KEYS + "@attribute algorithm string\n@attribute q real\n@attribute runstatus {ok,crash}"
        "\n@data\np,1,a,0.9,ok % again\np\t1\tb\t0.8\tok\nq,1,a,0,crash\nq, 1, b, 0.7, ok",
        "feature_values.arff": KEYS + "@attribute kind {x,'y z'}\n@data\np,1,'y z'\n{0 q, 1 1}",
        "feature_costs.arff": KEYS + "@attribute base numeric\n@data\np,1,2\nq,1,?",
        "feature_runstatus.arff": KEYS + "@attribute base {ok,timeout}\n@data\np,1,ok\nq,1,timeout",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    return whywins.read_results(".")


def test_a_scenario_keeps_its_own_qualities_and_words():
    table = scenario(60)
    assert table.values.to_numpy().tolist() == [[0.9, 0.8], [0, 0.7]]
    assert table.features.to_dict("list") == {"kind=x": [0, 1], "kind=y z": [1, 0]}


@pytest.mark.parametrize(("limit", "cost"), [(60, 60), ("'?'", 2)])
def test_a_step_that_was_cut_off_is_paid_for(limit, cost):
    assert scenario(limit).instances["feature_cost"].tolist() == [2, cost]


@given(st.lists(st.text(" ,'\"%{}\\?a\t\n", min_size=1, max_size=5), min_size=1, max_size=4))
def test_any_name_survives_arff(names):
    Path("t.arff").write_text(arff_text("t", pd.DataFrame({"name": names, "x": 1})))
    assert read_arff(Path("t.arff")).cells["name"].tolist() == names


def check_against_the_specification(folder):
    arff = pytest.importorskip("arff")
    description = yaml.safe_load((folder / "description.txt").read_text())
    files = {path.stem: arff.loads(path.read_text()) for path in folder.glob("*.arff")}
    frames = {stem: pd.DataFrame(file["data"], columns=dict(file["attributes"])) for stem, file in files.items()}
    assert all(file["relation"] == f"{stem.upper()}_{description['scenario_id']}" for stem, file in files.items())
    runs = frames.pop("algorithm_runs")
    assert list(runs) == ["instance_id", "repetition", "algorithm", *description["performance_measures"], "runstatus"]
    assert runs.notna().all(axis=None)
    assert set(runs["algorithm"]) == {*description["algorithms_deterministic"], *description["algorithms_stochastic"]}
    assert all(sorted(frame["instance_id"]) == sorted(set(runs["instance_id"])) for frame in frames.values())
    for step, about in description["feature_steps"].items():
        is_ok = frames["feature_runstatus"][step] == "ok"
        assert frames["feature_values"].loc[is_ok, about["provides"]].notna().all(axis=None)


def test_a_written_scenario_follows_the_specification():
    values = pd.DataFrame({"a b": [1.0, np.inf, 3], "c": [2.0, 1, np.nan]}, ["p", "q, r", "007"])
    features = pd.DataFrame({"size": [5, 6, 7], "repetition": [1, np.nan, 2]}, values.index)
    table = whywins.read_results(values, features, cutoff=10)
    assert len(write_scenario(table, Path("out"), "mine")) == 6
    check_against_the_specification(Path("out"))
    assert whywins.read_results("out").values.stack().dropna().to_dict() == table.values.stack().dropna().to_dict()


def test_nothing_is_written_unless_all_can_be():
    Path("out/description.txt").mkdir(parents=True)
    with pytest.raises(InputError, match="folder"):
        write_scenario(scenario(60), Path("out"), "mine")
    assert not list(Path("out").glob("*.arff"))
