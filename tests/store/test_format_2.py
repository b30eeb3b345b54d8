import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import whywins
from whywins import Instance
from whywins.api.inputs import reopened
from whywins.api.options import run_options
from whywins.base.documents import digest

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def old():
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript((RELEASED / "store-2.sql").read_text())
    shutil.copy(RELEASED / "sums.py", "sums.py")
    whywins.trust("sums.py:Sums")
    return Path("old.db")


def check_whole(store):
    assert whywins.run("ts-single", "ffd", on="c", runs=1, store=store).executed == 0
    assert whywins.solve(Instance([6, 5, 4], 10), "derived", store=store).bins == 2
    assert whywins.compare(on="table", store=store).pairs[0].wins == 1
    assert whywins.instances("c", store)[0].labels == ["a", "b", "c"]
    assert sum(row["runs"] for row in whywins.contents(store).algorithms if row["name"].startswith("sums.py")) == 28
    assert len(whywins.instances("sums", store)) == 4


def test_a_store_opens_whole(old):
    check_whole(old)
    assert whywins.run("sums.py:take", on="sums", runs=2, store=old).executed == 8
    runs = {row["name"]: row["runs"] for row in whywins.contents(old).algorithms}
    assert runs["sums.py:take"] == runs["sums.py:take (earlier version 1)"] == 8


def test_a_store_is_merged_and_left_as_it_was(old):
    before = old.read_bytes()
    whywins.merge(old, store="new.db")
    check_whole("new.db")
    assert old.read_bytes() == before


def test_a_model_of_a_users_solver_still_knows_that_solver(old):
    whywins.trust("sums.py:take")
    assert len(whywins.predict(RELEASED / "model-2-sums.json", on="sums", store=old)) == 4
    with reopened(whywins.load_model(RELEASED / "model-2-sums.json"), run_options({"store": old})) as plan:
        assert plan.lab.run(plan.algorithms, plan.instances).failures == []


def test_timeouts_gain_their_cost_and_variables_leave_no_hash(old):
    hashed = digest(None)  # of the variable that `take` reads
    assert hashed.encode() in old.read_bytes()
    with whywins.Store(old) as store:
        assert store.database.query("SELECT DISTINCT seconds FROM runs WHERE failure LIKE '%limit%'") == [(0.1,)]
    assert hashed.encode() not in old.read_bytes()
