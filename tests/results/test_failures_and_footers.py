"""Runs without a result, and rows that are no instances."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import whywins
from whywins.tabular.numbers import MISSING

TIMES = np.random.default_rng(0).lognormal(4, 1.5, (30, 2)).round(1)
NUMBERED = [f"p{number}" for number in range(30)]
WORDS = [f"{first}{second}x" for first in "bcdfg" for second in "aeiouy"]


def read(text, **options):
    Path("runs.csv").write_text(text)
    return whywins.read_results("runs.csv", **options)


def with_cells(cost, time, **options):
    rows = f"i1,{cost},{time},50,47.9\ni2,{cost},{time},70,3.5\ni3,12,1.5,12,900\ni4,31,2.5,30,6\n"
    return read("Instance,BB,,MIP,\n,Obj,Time,Obj,Time\n" + rows, **options)


def failures(table):
    return table.runs.loc[table.runs["failed"], ["instance", "algorithm"]].to_numpy().tolist()


@pytest.mark.parametrize("cost", ["-", "", "n/a"])
@pytest.mark.parametrize(
    ("time", "cutoff"), [(">3600", None), ("timeout", None), ("memout", None), ("3600", None), ("3600", 3600)]
)
def test_no_result_beside_a_timeout_is_a_failure(cost, time, cutoff):
    table = with_cells(cost, time, cutoff=cutoff)
    assert failures(table) == [["i1", "BB"], ["i2", "BB"]]
    assert table.values.loc["i2", "BB"] > 70


@pytest.mark.parametrize("time", ["-", "4.5"])
def test_no_result_without_a_sign_of_failure_is_blank(time):
    table = with_cells("-", time)
    assert (failures(table), len(table.blank_runs)) == ([], 2)


def test_a_result_beside_a_timeout_stands():
    table = with_cells("55", ">3600")
    assert (failures(table), table.values.loc["i1", "BB"]) == ([], 55)


@pytest.mark.parametrize("blank", [*MISSING, "NaN", "NA"])
def test_every_blank_can_be_made_a_failure(blank):
    assert failures(with_cells(blank, "4.5", failed_value="blank")) == [["i1", "BB"], ["i2", "BB"]]


def instances(names, *footers):
    rows = [*zip(names, *TIMES.T, strict=True), *footers]
    return set(read("instance,a,b\n" + "".join(f"{name},{a},{b}\n" for name, a, b in rows)).values.index)


@pytest.mark.parametrize(
    "label",
    "Geometric mean|Geomean|Geo. mean|SGM|SGM10|SGM (10)|shifted geometric mean|sh. geom. mean (s=10)|"
    "1-shifted geomean|Geomean time|Arithmetic mean|Avg. rank|PAR10|PAR-2|No. solved|Best #|Solved|Std. dev.".split(
        "|"
    ),
)
def test_a_plain_footer_goes_whatever_its_numbers(label):
    assert instances(WORDS, (label, 71.3, 28.9)) == set(WORDS)


@pytest.mark.parametrize("shift", [0, 1, 10])
def test_a_geometric_mean_goes_whatever_its_label(shift):
    means = np.prod(TIMES + shift, axis=0) ** (1 / 30) - shift
    assert instances(WORDS, ("Gesamtwert", *means.round(1))) == set(WORDS)


def test_counts_go_with_the_mean_above_them():
    footers = [("Average", *TIMES.mean(axis=0).round(1)), ("Best", 17, 13), ("Geomean", 50, 60), ("Ties", 2, 2)]
    assert instances(WORDS, *footers) == set(WORDS)
    assert instances(NUMBERED, ("Best", 17, 13)) == set(NUMBERED)


@pytest.mark.parametrize(("names", "last"), [(WORDS, "max"), ([f"par{n}" for n in range(11, 41)], "par10")])
def test_an_instance_named_like_a_footer_stays(names, last):
    assert instances(names, (last, 71.3, 28.9)) == {*names, last}


def equal_solvers_with_limits_of_30_and_100():
    needed = np.geomspace(1, 300, 40)
    names = [f"p{k}" for k in range(40)]
    each = [
        pd.DataFrame({"instance": names, "solver": name, "time": np.minimum(needed, limit), "solved": needed <= limit})
        for name, limit in (("a", 30), ("b", 100))
    ]
    return pd.concat(each, ignore_index=True)


def with_status(runs, word):
    return runs.assign(status=np.where(runs["solved"], "ok", word)).drop(columns="solved")


@pytest.mark.parametrize("cutoff", [None, 100])
@pytest.mark.parametrize("word", [None, "timeout", "unknown", "failed"])
@pytest.mark.parametrize("overrun", [0, 0.5])
def test_an_algorithm_that_was_stopped_sooner_is_not_taken_for_slower(cutoff, word, overrun):
    runs = equal_solvers_with_limits_of_30_and_100()
    runs.loc[39, "time"] += overrun
    if word:
        runs = with_status(runs, word)
    with pytest.raises(whywins.InputError, match=r"--cutoff 30(\.0)?(?![.\d])"):
        whywins.read_results(runs, cutoff=cutoff)
    assert whywins.compare(on=whywins.read_results(runs, cutoff=30)).pairs[0].ties == 40


def test_a_shorter_limit_shows_in_cells_such_as_over_30():
    runs = equal_solvers_with_limits_of_30_and_100()
    runs["time"] = np.where(runs.pop("solved"), "", ">") + runs["time"].astype(str)
    with pytest.raises(whywins.InputError, match="--cutoff 30`"):
        whywins.read_results(runs, cutoff=100)
    assert whywins.compare(on=whywins.read_results(runs, cutoff=30)).pairs[0].ties == 40


def test_one_late_finish_does_not_hide_a_shorter_limit():
    runs = equal_solvers_with_limits_of_30_and_100()
    runs.loc[24, ["time", "solved"]] = 34.0, True
    with pytest.raises(whywins.InputError, match="--cutoff 30`"):
        whywins.read_results(with_status(runs, "timeout"), cutoff=100)


def test_an_algorithm_that_gives_up_by_choice_keeps_the_common_limit():
    runs = with_status(equal_solvers_with_limits_of_30_and_100(), "unknown")
    with pytest.raises(whywins.InputError, match="--gives-up a`"):
        whywins.read_results(runs, cutoff=100)
    with pytest.raises(whywins.InputError, match="'c'"):
        whywins.read_results(runs, cutoff=100, gives_up="c")
    table = whywins.read_results(runs, cutoff=100, gives_up="a")
    assert table.runs.groupby("algorithm", observed=True)["failed"].sum().to_dict() == {"a": 16, "b": 8}


def test_limits_that_grow_with_the_instance_are_not_taken_for_unequal():
    limits = np.linspace(10, 100, 40)
    names = [f"p{k}" for k in range(40)]
    never = pd.DataFrame({"instance": names, "solver": "a", "time": limits, "status": "timeout"})
    just = pd.DataFrame({"instance": names, "solver": "b", "time": 0.9 * limits, "status": "ok"})
    assert whywins.read_results(pd.concat([never, just])).runs["failed"].sum() == 40


@pytest.mark.parametrize("count", [20, 100, 1000])
def test_an_incomplete_solver_that_fails_at_scattered_times_shows_no_limit(count):
    names = [f"p{k}" for k in range(count)]
    for seed in range(5):
        rng = np.random.default_rng(seed)
        status = rng.choice(["ok", "unknown"], count)
        quick = pd.DataFrame({"instance": names, "solver": "a", "time": rng.uniform(1, 4, count), "status": status})
        slow = pd.DataFrame({"instance": names, "solver": "b", "time": rng.uniform(1, 90, count), "status": "ok"})
        table = whywins.read_results(pd.concat([quick, slow]), cutoff=100)
        assert table.runs["failed"].sum() == (status == "unknown").sum()


@pytest.mark.parametrize("times", [0.01, np.linspace(30, 90, 16)])
def test_failures_at_once_or_at_all_sorts_of_times_show_no_limit(times):
    runs = equal_solvers_with_limits_of_30_and_100()
    runs.loc[(runs["solver"] == "a") & ~runs["solved"], "time"] = times
    assert whywins.read_results(with_status(runs, "unknown"), cutoff=100).runs["failed"].sum() == 16 + 8
