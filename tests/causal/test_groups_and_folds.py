from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whywins.results.folds import make_folds
from whywins.results.groups import find_groups


def stored(names, families="", **columns):
    return pd.DataFrame({"name": names, "family": families, **columns}, [f"key{k}" for k in range(len(names))])


def imported(names, families=""):
    return pd.DataFrame({"name": names, "family": families}, names)


@pytest.mark.parametrize(
    ("names", "count", "source"),
    [
        ([f"N{n}C1W{w}_{copy}.BPP" for n, w, copy in product("123", "12", "ABCD")], 6, "names"),
        ([f"N{n}W1B1R{copy}" for n, copy in product("123", range(10))], 3, "names"),
        ([f"u{n}_{copy:02d}" for n, copy in product((120, 250), range(20))], 2, "names"),
        ([f"gen-wide-n{n}-c100-w1to100-s{s}-0{k}" for n, s, k in product((50, 100), "01", "012")], 2, "names"),
        ([f"crafted/{folder}/x{k * k}y.cnf" for folder, k in product("abcdef", range(5))], 6, "folders"),
        ([f"{kind}-{k}-{k * 7}_ext.xml" for kind, k in product(("rand", "geo", "frb"), range(9))], 3, "names"),
        ([f"p{k:03d}" for k in range(1, 301)], 300, "none"),
        ([*(f"p{k:03d}" for k in range(50)), "odd"], 51, "none"),
        ([str(k) for k in range(40)], 40, "none"),
    ],
)
def test_groups_from_names(names, count, source):
    groups = find_groups(imported(names))
    assert (len(groups), groups.source) == (count, source)


@pytest.mark.parametrize("frame", [stored, imported])
@pytest.mark.parametrize("pattern", ["f{family:02d}_i{copy}", "i{row:04d}"])
def test_a_family_is_not_broken_by_plain_numbers(frame, pattern):
    names = [pattern.format(family=row // 40, copy=row % 40, row=row) for row in range(480)]
    groups = find_groups(frame(names, [f"f{row // 40:02d}" for row in range(480)]))
    assert groups.codes.tolist() == [row // 40 for row in range(480)]
    assert groups.source == "families"


def test_recipes_part_a_stored_family_but_not_an_imported_one():
    names = [f"{kind}{n}_{copy}" for kind, n, copy in product("ut", (60, 120), range(5))]
    families = [name[0] for name in names]
    assert len(find_groups(stored(names, families))) == 4
    assert len(find_groups(imported(names, families))) == 2


def test_declared_groups_come_first_and_names_fill_in():
    names = ["a_1", "a_2", "b_1", "b_2", "c_1", "c_2"]
    assert find_groups(stored(names, group=list("uvwxyz"))).source == "none"
    codes = find_groups(stored(names, group=["x", "y", None, None, "", ""])).codes
    assert pd.factorize(codes)[0].tolist() == [0, 1, 2, 2, 3, 3]


@given(st.lists(st.integers(0, 25), min_size=2).filter(lambda labels: len(set(labels)) > 1), st.integers(0, 9))
def test_folds_test_each_instance_once_and_keep_groups_whole(labels, seed):
    folds = list(make_folds(stored([f"i{k}" for k in range(len(labels))], group=labels), seed=seed))
    assert sorted(row for _, test in folds for row in test) == list(range(len(labels)))
    assert not any(set(np.take(labels, train)) & set(np.take(labels, test)) for train, test in folds)


def test_a_scenarios_own_folds_stay():
    frame = stored(["a_1", "a_2", "b_1", "b_2"], fold=[1, 2, 1, 2])
    assert [test.tolist() for _, test in make_folds(frame)] == [[0, 2], [1, 3]]
