from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whywins
from whywins import InputError
from whywins.results.dominance import FIRST, SECOND, TIE, dominance
from whywins.results.table import WinRule
from whywins.selection.charging import charged_costs

EXPECTED = {"007": {"a": 1.5, "b": 2.0}, "25_04": {"a": 3.0, "b": 1.0}, "NA": {"a": 4.0}, "a,b": {"a": 0.0, "b": 0.0}}
FORMS = [
    ',instance,a,b,Remarks\n0,007,1.5,2,checked\n1,25_04,3,1,\n2,NA,4,,\n3,"a,b",0,0,\n,Total,8.5,3,\n,Mean,2.125,1,',
    'instance,algorithm,value\n007,a,1.5\n007,b,2\n25_04,b,1\n25_04,a,3\nNA,a,4\n"a,b",a,0\n"a,b",b,0\n',
    'Instance,a,b\n007,1.5,2\n25_04,3,1\nNA,4,\n"a,b",0,0\n',
    "\ufeffResults of May;;\n\nPROBLEM;a;b\r\n007;1,5;2\r\n;;\r\n25_04;3;1\r\nNA;4;n/a\r\na,b;0;0\r\n",
    "id\tsolver\tseed\tcost\n007\ta\t1\t1\n007\ta\t2\t2\n007\tb\t1\t2\n25_04\ta\t1\t3\n25_04\tb\t1\t1\nNA\ta\t1\t4\na,b\ta\t1\t0\na,b\tb\t1\t0",
]
SCENARIO = {
    "description.txt": """performance_measures: time\nperformance_type: runtime\nmaximize: no\nalgorithm_cutoff_time: 10
default_steps: [deep]\nfeature_steps:\n  cheap: {provides: [x]}
  deep: {provides: [y], requires: [cheap]}\n  unused: {provides: [z]}""",
    "algorithm_runs.arff": """% comment\r\n@Relation r\r\n@attribute instance_id STRING\r\n@ATTRIBUTE repetition NUMERIC
@attribute algorithm string\n@attribute time numeric\n@attribute runstatus {ok, crash}\n@data
1_0,1,a,0.5,crash\n1_0,1,b,9,ok\n'x, y',1,a,0,ok\n'x, y',1,b,100,ok\n007,1,a,2,ok\n007,2,a,4,ok\n007,1,b,5,ok""",
    "feature_values.arff": """@attribute instance_id string\n@attribute repetition numeric\n@attribute x numeric
@attribute 'y' numeric\n@attribute z numeric\n@data\n1_0,1,1,?,0\n1_0,2,3,NaN,0\n007,1,5,6,0""",
    "feature_costs.arff": """@attribute instance_id string\n@attribute repetition numeric\n@attribute cheap numeric
@attribute deep numeric\n@attribute unused numeric\n@data\n1_0,1,1,1,50\n'x, y',1,0.25,7,50\n007,1,0,1,50""",
    "feature_runstatus.arff": """@attribute instance_id string\n@attribute repetition numeric\n@attribute cheap {ok}
@attribute deep {ok}\n@attribute unused {ok}\n@data\n1_0,1,ok,ok,presolved\n'x, y',1,presolved,ok,ok\n007,1,ok,ok,ok""",
}


def read(content, features=None, **options):
    Path("runs").write_bytes(content.encode() if isinstance(content, str) else content)
    if features:
        Path("features").write_text(features)
    return whywins.read_results("runs", features and "features", **options)


def values(table):
    return {name: row.dropna().to_dict() for name, row in table.values.iterrows()}


def scenario(files=SCENARIO):
    Path("scenario").mkdir(exist_ok=True)
    for name, content in files.items():
        Path("scenario", name).write_bytes(content.encode() if isinstance(content, str) else content)
    return whywins.read_results("scenario")


@pytest.mark.parametrize("content", FORMS)
def test_long_and_wide_forms(content):
    assert values(read(content)) == EXPECTED


def test_dataframes_excel_and_parquet():
    wide = pd.DataFrame(EXPECTED).T.rename_axis("instance")
    wide.to_excel("wide.xlsx")
    wide.to_parquet("wide.parquet")
    long = wide.reset_index().melt("instance", var_name="algorithm")
    for source in (wide, long, "wide.xlsx", "wide.parquet"):
        assert values(whywins.read_results(source)) == EXPECTED


def test_features_match_by_identifier():
    table = read(FORMS[2], "name,size,kind\nNA,3,Dense\n007,1,sparse\nother,9,dense\n25_04,?,dense\n")
    assert table.features["size"].dropna().to_dict() == {"007": 1, "NA": 3}
    assert table.features["kind=dense"].dropna().to_dict() == {"007": 0, "25_04": 1, "NA": 1}


def test_behaviour_and_other_outcomes_never_become_features():
    rows = "instance,algorithm,cost,nodes,memory,size\ni,a,1,10,5,7\ni,b,2,20,6,7\nj,a,1,30,5,8\nj,b,0,40,5,8\n"
    table = read(rows, behaviour=["Nodes"])
    assert list(table.features) == ["size"]
    assert table.behaviour["b"]["nodes"].tolist() == [20, 40]
    wide = read("instance,a,b\ni,1,2\n", "instance,size,steps_a,depth\ni,7,3,4\n", behaviour=["steps_a", "depth"])
    assert (list(wide.features), list(wide.behaviour["a"]), list(wide.behaviour["b"])) == (
        ["size"],
        ["steps_a", "depth"],
        ["depth"],
    )


def test_timeouts_score_par10():
    long = read("instance,algorithm,runtime,status\ni,a,0.5,crash\ni,b,9,OK\nj,a,11,ok\nj,b,,timeout\n", cutoff=10)
    assert values(long) == {"i": {"a": 100, "b": 9}, "j": {"a": 100, "b": 100}}
    assert values(read("instance,a,b\ni,TIMEOUT,10\nj,3,inf\n", cutoff=10)) == {
        "i": {"a": 100, "b": 100},
        "j": {"a": 3, "b": 100},
    }


def test_dominance_is_exact_and_follows_the_direction():
    rows = "instance,algorithm,score,time\n" + "\n".join(
        [
            "i,a,0.1,1",
            "i,a,0.2,1",
            "i,b,0.3,1",
            "i,b,0,1",
            "j,a,2,9",
            "j,b,1,1",
            "k,a,1,5",
            "k,b,1,4",
            "l,a,crash,1",
            "l,b,0,9",
        ]
    )
    found = dominance(replace(read(rows, maximise=True), win_rule=WinRule(exact=True)), "a", "b")
    assert (found.outcome.tolist(), found.on_quality.tolist()) == (
        [TIE, FIRST, SECOND, SECOND],
        [False, True, False, True],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("instance,algorithm,x,y\ni,a,1,2\n", "--measure"),
        ("p,q,r\n1,2,3\n", "--instance-column"),
        ("instance,algorithm,run,value\ni,a,1,2\ni,a,1,3\n", "line 3 repeats run 1"),
        ("instance,algorithm,value\ni,a,1\ni,A,2\n", "one algorithm or two"),
        ("instance,a,a\ni,1,2\n", "two columns"),
        ("instance,a,b\ni,1,2\n,3,4\n", "line 3 has no instance"),
        ("instance,a,b\ni,1,2\nj,1,2,3\nk,1,2\n", "line 3 has 4 cells"),
        ("instance,algorithm,value,status\ni,a,1,meh\n", "line 2.*status 'meh'"),
        ('instance,a,b\ni,"1,250",2\n', "--decimal"),
    ],
)
def test_doubtful_tables_are_refused(content, message):
    with pytest.raises(InputError, match=f"^runs: .*{message}"):
        read(content)


def test_an_import_does_not_overwrite_other_results(command):
    Path("one.csv").write_text(FORMS[1])
    Path("two.csv").write_text("instance,x,y\ni,1,2\n")
    for _ in range(2):
        assert command("import-results", "one.csv", "--collection", "c")["instances"] == 4
    assert "--replace" in command("import-results", "two.csv", "--collection", "c", fails=True)
    compared = command("compare", "--on", "c")
    assert [compared["pairs"][0][key] for key in ("wins", "ties", "losses")] == [1, 1, 1]
    assert "1 instance had no run" in compared["conclusions"][-1]


def test_scenario_rules():
    table = scenario()
    assert values(table) == {"1_0": {"a": 100, "b": 9}, "x, y": {"a": 0, "b": 100}, "007": {"a": 3, "b": 5}}
    assert table.features.fillna(-1).to_dict("list") == {"x": [2, -1, 5], "y": [-1, -1, 6]}
    assert charged_costs(table).tolist() == [[100, 100], [0.25, 0.25], [4, 6]]


@pytest.mark.parametrize("form", ["csv", "parquet", "aslib"])
def test_exports_read_back_and_names_stay_text(form):
    names = ["=1+1", "'=x", "-5", 'it\'s, "q"', "007"]
    frame = pd.DataFrame({"@a": [1.0, 2, 3, 4, 5], "b c": [2.0, 1, np.nan, 4, 0.1]}, pd.Index(names, name="instance"))
    whywins.import_results(frame, "c", frame.rename(columns={"@a": "+f", "b c": "g h"}))
    whywins.export(on="c", out="out", format=form)
    again = whywins.read_results(*(["out"] if form == "aslib" else [f"out/runs.{form}", f"out/indicators.{form}"]))
    assert values(again) == values(whywins.read_results(frame))
    assert again.features["+f"]["=1+1"] == 1
    if form == "csv":
        assert "\n'=1+1,'@a\n" in Path("out/labels.csv").read_text()


def test_packing_exports_read_back():
    whywins.import_instances([whywins.Instance([0.25, 0.5, 0.6], 1, "../a/b"), whywins.Instance([3, 4], 5, "a b")], "c")
    whywins.run("ffd", "ta-multi", on="c", runs=2)
    whywins.export(on="c", out="items", format="bpplib")
    assert {i.key for i in whywins.read_instances("items")} == {i.key for i in whywins.instances("c")}
    whywins.export(on="c", out="tables")
    table = whywins.read_results("tables/runs.csv", measure="bins", time="evaluations", behaviour=["asn"])
    assert (len(table.runs), table.values.to_numpy().tolist()) == (6, [[2, 2], [2, 2]])


@given(st.sampled_from([*FORMS, *SCENARIO]), st.data())
def test_damaged_files_give_a_reading_or_a_message(sample, data):
    content = bytearray(SCENARIO.get(sample, sample).encode())
    pieces = st.binary(max_size=3) | st.sampled_from(
        [b"\n", b",", b";", b'"', b"'", b"-", b"1e999", b"?", b" ", b": ", b"[", b"nan"]
    )
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.integers(0, 9))] = data.draw(pieces)
    with suppress(InputError):
        table = scenario(SCENARIO | {sample: bytes(content)}) if sample in SCENARIO else read(bytes(content))
        assert np.isfinite(table.runs["value"]).all()
        assert table.values.notna().any(axis=None)


@pytest.mark.parametrize(
    ("name", "shape", "single", "virtual"),
    [
        ("CPMP-2015", (527, 4, 22), 7002.9, 227.6),
        ("CSP-2010", (2024, 2, 86), 7201.6, 6344.3),
        ("MAXSAT12-PMS", (876, 6, 37), 4893.1, 3127.2),
        ("GRAPHS-2015", (5725, 7, 35), 28978538, 20768926),
        ("OPENML-WEKA-2017", (105, 30, 103), 0.85567, 0.87566),
        ("CSP-Minizinc-Obj-2016", (100, 22, 95), 0.28257, 0.16),
    ],
)
def test_public_scenarios(reference, command, name, shape, single, virtual):
    found = command("import-results", reference / "aslib" / name, "--collection", "c")
    assert (found["instances"], len(found["algorithms"]), found["features"]) == shape
    assert (found["single_best"], found["virtual_best"]) == pytest.approx((single, virtual), rel=3e-5)
