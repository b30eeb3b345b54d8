"""The shapes and formats that results come in, and the one question that is asked where a table is in doubt."""

import gzip
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whywins
from whywins import InputError
from whywins.api.access import imported_table
from whywins.tabular.arff import read_arff

LONG = "instance,solver,time / p,a,1 / p,b,2 / q,a,3 / q,b,8"


def write(text, name="runs.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text.replace(" / ", "\n"), encoding="utf-8")
    return name


def outcome(table):
    """The algorithms from best to worst, and the counts of instances and of failed runs."""
    return "".join(table.ranked()), len(table), table.runs["failed"].sum()


READ = {
    "a count that speaks of validity": ("solver,problem,time,n_valid_cuts / a,p,1,0 / b,p,9,", ("ab", 1, 0)),
    "the virtual best in rows": (f"{LONG} / p,Virtual best,1 / q,Virtual best,3", ("ab", 2, 0)),
    "a summary in rows": (f"{LONG} / p,min,1 / q,min,3", ("ab", 2, 0)),
    "accuracy": ("dataset,model,Accuracy (%) / p,a,70 / p,b,90", ("ba", 1, 0)),
    "a reward by its metric": ("task,method,metric,value / p,a,reward,7 / p,b,reward,9", ("ba", 1, 0)),
    "problems of one name": ("domain,problem,algorithm,cost / x,p,a,1 / y,p,a,2 / x,p,b,3 / y,p,b,4", ("ab", 2, 0)),
    "a column for each seed": ("solver,instance,seed 4,seed 9 / a,p,5,7 / b,p,2,3", ("ba", 1, 0)),
    "units": ("instance,a,b / p,950ms,1.5 s / q,2 min,1h / r,80µs,1ms", ("ab", 3, 0)),
    "Markdown": (
        "# May /  / Sample|Solver|Status|Time / :-|-|-|-: / 1|**a**|❌|1 / 1|`b`|✅|**9** /  / Done.",
        ("ba", 1, 1),
    ),
    "differences beside times": ("file,time_a,time_b,diff / p,1.5,2,-0.5 / q,3,9,-6", ("time_atime_b", 2, 0)),
}
ASKED = {
    "shares": ("TEST,a,b / p,0.6,0.9 / q,0.5,0.7", ("ba", 2, 0)),
    "percentages": (",a,b / p,60.5,90 / q,50,70", ("ba", 2, 0)),
    "games": ("game,a,b / p,600,900 / q,5,7", ("ba", 2, 0)),
    "a title": ("Mean rewards,, / instance,a,b / p,600,900 / q,5,7", ("ba", 2, 0)),
    "below the best known": ("instance,a,b,BKS / p,600,900,900 / q,500,700,750", ("ba", 2, 0)),
    "below an optimum": ("instance,solver,obj,optimum / p,a,6,9 / p,b,8,9", ("ba", 1, 0)),
    "words in headings": ("dataset,model,test_f1,fit_time / p,a,60,1 / p,b,90,2", ("ba", 1, 0)),
    "a flag with a word": ("instance,solver,time,run_ok / p,a,1,0 / p,b,2,1", ("ba", 1, 1)),
    "letters": ("    a   b   c / p 3 1 4 / q t 9 8 / r 5 f 6 / s 7 7 t", ("abc", 4, 3)),
    "no names": ("a,b / 0.5,0.6 / 0.7,0.9 / 0.5,0.8", ("ba", 3, 0)),
    "ids beside times": (
        "pair id,benchmark,solver,status,cpu time,wallclock time / 1,p,a,complete,9,9 / 2,p,b,complete,1,2",
        ("ba", 1, 0),
    ),
    "an optimum beside a size": ("instance,n,opt,a,b / p,9,1,2,3 / q,8,4,5,7", ("ab", 2, 0)),
    "algorithms as rows": ("Method,P,Q,Average / a,60.5,70,65.25 / b,80,90,85 / c,55,58,56.5", ("bac", 2, 0)),
    "solvers as rows, with seeds": ("solver,seed,p,q / a,1,5,TO / a,2,6,9 / b,1,2,3 / b,2,3,4", ("ba", 2, 1)),
    "models as rows, with sizes": ("Models,size,p,q / a,900,0.6,0.7 / b,20,0.8,0.9", ("ba", 2, 0)),
    "few rows under no heading": (",p,q,r / a,300,700,200 / b,200,400,100", ("ba", 3, 0)),
    "rows under two headers": (",p,p,q,q / method,cost,time,cost,time / a,5,1,7,1 / b,4,2,6,2", ("ba", 2, 0)),
    "percentages without names": ("a,b / 60.5,90 / 55,70", ("ba", 2, 0)),
    "a proposed measure": ("instance,solver,hit,miss / p,a,3,7 / p,b,5,4", ("ab", 1, 0)),
    "a ratio": ("instance,a,b,r / p,2.5,7.5,0.33 / q,0.4,3.1,0.13 / s,9.1,12.7,0.72", ("ab", 3, 0)),
    "a gap in percent": ("instance,a,b,g / p,2,3,1.5% / q,4,5,2%", ("ab", 2, 0)),
    "two odd columns": (
        "instance,a,b,c,x,y / p,800.5,810.5,820.5,0.1,0.7 / q,600.5,611.5,630.5,0.3,0.2 / r,90.5,92.5,95.5,0.5,0.9",
        ("abc", 3, 0),
    ),
    "a reference beside a size": ("instance,n,BKS,a,b / p,5,900,800,900 / q,6,750,700,740", ("ba", 2, 0)),
    "a log for each run": ("instance,solver,time,log / p,a,1,w / p,a,2,x / p,b,3,y / p,b,4,z", ("ab", 1, 0)),
    "the largest double": ("instance,a,b / p,1.7976931348623157e308,3 / q,5,4", ("ba", 2, 1)),
}
REFUSED = {
    "a cut": ("instance,solver,cost,time / p,a,120,1 / p,b,130,1 / q,a,140,1 / q,b,1", "line 5"),
    "hyperfine": ("command,mean,stddev,median,user,system / x,2,1,2,1,1 / y,3,1,3,2,1", "hyperfine"),
    "a summary of each algorithm": ("solver,cost,time / a,5,1 / b,4,2", "no instances"),
    "XML": ('<?xml version="1.0"?> / <runs><run/></runs>', "XML"),
    "HTML": ("<table><tr><td>1</td></tr></table>", "HTML"),
    "seeds of one algorithm": ("Folds:,0,1,2 / p,5,6,7", "folder"),
    "a time without its unit": ("instance,a,b / p,5ms,3", "unit"),
    "units in headings": ("instance,a (ms),b (s) / p,500,3", "units"),
    "overflow": ("instance,a,b / p,1.7e308,-1.6e308", "1e\\+150"),
    "JSON that may be transposed": ('{"a": {"p": 1, "q": 2}, "b": {"p": 3, "q": 4}}', "records"),
    "JSON that is cut off": ('{"instance": "p", "solver": "a", "time": 1} / {"instance": "p", "sol', "line 2"),
}


@pytest.mark.parametrize(("text", "expected"), READ.values(), ids=READ)
def test_what_is_plain_is_read(text, expected):
    assert outcome(whywins.read_results(write(text))) == expected


@pytest.mark.parametrize(("text", "expected"), ASKED.values(), ids=ASKED)
def test_a_question_ends_with_one_command_that_works(text, expected, command):
    message = command("import-results", write(text, "my runs.csv"), "--collection", "c", "--store", "s.db", fails=True)
    assert len(message) < 700
    command(*shlex.split(message.splitlines()[-1])[1:])
    assert outcome(imported_table("s.db", "c")) == expected


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_is_not_read_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        whywins.read_results(write(text))


def test_a_compressed_file_is_named():
    Path("runs.csv").write_bytes(gzip.compress(b"instance,a,b\np,1,2\n"))
    with pytest.raises(InputError, match="compressed"):
        whywins.read_results("runs.csv")


def test_lower_is_better_if_the_user_says_so(command):
    found = command("import-results", write("dataset,a,b / p,0.1,0.9"), "--collection", "c", "--minimise")
    assert found["single_best"] == 0.1


def test_no_direction_is_assumed_for_a_proposed_measure_or_for_columns_of_instances():
    with pytest.raises(InputError, match="maximise=False"):
        whywins.read_results(write("instance,solver,hit,miss / p,a,3,7 / p,b,5,4"))
    with pytest.raises(InputError, match="maximise=False"):
        whywins.read_results(write("solver,p,q / a,300,700 / b,500,400"), instance_column="header")


def test_models_may_be_the_instances():
    table = whywins.read_results(write("model,a,b / p,3,7 / q,5,9"), instance_column="model", cutoff=60)
    assert outcome(table) == ("ab", 2, 0)


def test_a_timeout_costs_at_least_the_time_that_it_took():
    table = whywins.read_results(write("instance,solver,time,status / p,a,600,timeout / p,b,2,ok / q,b,1e308,crash"))
    assert table.runs["value"].tolist() == [600, 2, 600]


def test_a_feature_in_both_files_is_one_whatever_its_case():
    runs = write("instance,kind,n,a,b / p,x,1,3,4 / q,y,2,5,7")
    table = whywins.read_results(runs, write("instance,KIND,N / p,x,70 / q,y,90", "f.csv"), algorithms="a,b")
    assert sorted(table.features) == ["KIND=x", "KIND=y", "N", "n"]


def test_a_flag_is_never_the_time():
    text = (
        "algorithm,problem,coverage,out_of_time,cost,total_time / a,p,1,0,7,9 / b,p,1,0,7,2 / a,q,0,1,, / b,q,1,0,3,4"
    )
    table = whywins.read_results(write(text), status="coverage=1")
    assert (table.measure.time, whywins.compare("b", "a", on=table).pairs[0].wins) == ("total_time", 2)


@pytest.mark.parametrize("heading", ["num", "count"])
def test_a_row_counter_is_no_feature(heading):
    rows = [f"{solver},{number},f{number}.cnf,{number * 1.5}" for solver in "ab" for number in (1, 2, 3)]
    table = whywins.read_results(write(" / ".join([f"solver,{heading},target,time", *rows])))
    assert (table.roles[heading], table.features.shape) == ("label", (3, 0))


def test_the_properties_of_downward_lab():
    runs = {
        f"{name}-{problem}": {"id": [name, problem], "algorithm": name, "problem": problem} | result
        for name, problem, result in [
            ("a", "p", {"coverage": 1, "error": "success", "total_time": 9.5}),
            ("a", "q", {"coverage": 0, "error": "search-out-of-time"}),
            ("b", "p", {"coverage": 1, "error": "success", "total_time": 1.5}),
            ("b", "q", {"coverage": 1, "error": "success", "total_time": 2}),
        ]
    }
    assert outcome(whywins.read_results(write(json.dumps(runs, indent=2), "properties"))) == ("ba", 2, 1)


@settings(max_examples=5)
@given(st.integers(0, 999))
def test_every_shape_gives_the_same_runs(seed):
    index = pd.MultiIndex.from_product([["p1", "p2"], ["a", "b"], [0, 1, 2]], names=["instance", "solver", "seed"])
    costs = pd.Series(np.random.default_rng(seed).uniform(2, 900, 12).round(2), index, name="cost")
    long = costs.reset_index()
    sources = [long, costs.unstack("solver"), costs.unstack("seed")]
    sources.append(write(long.to_json(orient="records"), "records.json"))
    sources.append(write(long.to_json(orient="records", lines=True), "lines.json"))
    for solver, own in costs.groupby("solver"):
        write(own.droplevel("solver").unstack().rename_axis("Folds:").to_csv(), f"wide/{solver}_cost.csv")
        for run, cells in own.groupby("seed"):
            write(cells.droplevel(["solver", "seed"]).to_csv(), f"single/{solver}-seed{run}.csv")
    for source in [*sources, "wide", "single"]:
        table = whywins.read_results(source, maximise=False)
        assert len(table.runs) == 12
        assert table.values.stack().to_dict() == pytest.approx(costs.groupby(level=[0, 1]).mean().to_dict())


def test_a_failure_is_exported_to_aslib_as_what_it_was():
    rows = "p,a,1,crash / p,b,10,timeout / q,a,2,memout / q,b,3,ok / r,a,12,ok / r,b,1,wrong"
    whywins.import_results(write(f"instance,solver,time,status / {rows}"), "c", cutoff=10)
    whywins.export(on="c", out="first", format="aslib")
    whywins.import_results("first", "again")
    whywins.export(on="again", out="second", format="aslib")
    for folder in ("first", "second"):
        statuses = read_arff(Path(folder, "algorithm_runs.arff")).cells["runstatus"]
        assert statuses.tolist() == ["crash", "timeout", "memout", "ok", "timeout", "other"]
