import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import whywins
from whywins import Instance

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def old():
    with closing(sqlite3.connect("old.db")) as connection:
        connection.executescript((RELEASED / "store-1.sql").read_text())
    return Path("old.db")


def edit(store, statement, *values):
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute(statement, values)


def check_whole(store):
    assert whywins.run("ts-single", "ffd", on="c", runs=1, store=store).executed == 0
    assert whywins.solve(Instance([6, 5, 4], 10), "derived", store=store).bins == 2
    assert whywins.compare(on="table", store=store).pairs[0].wins == 1
    first = whywins.instances("c", store)[0]
    assert (first.name, first.labels, first.scale, first.weights.tolist()) == ("i2", ["a", "b", "c"], 10, [60, 50, 15])
    assert {row["name"]: row["runs"] for row in whywins.contents(store).algorithms} == {"ts-single": 4, "ffd": 4}


def test_a_store_opens_whole(old):
    check_whole(old)


def test_a_store_is_merged_and_left_as_it_was(old):
    before = old.read_bytes()
    assert whywins.merge(old, store="new.db").runs_added == 8
    check_whole("new.db")
    assert old.read_bytes() == before


def test_runs_without_curves_gain_them_and_keep_their_results(old):
    table = whywins.results_table("ts-single", on="c", runs=1, budget=10**6, store=old)
    assert table.runs["value"].tolist() == [2, 2, 2, 3]
    assert table.runs["time"].tolist() == [3, 204, 1105, 106]


def test_a_stated_optimum_is_kept_as_stated(old):
    edit(old, "UPDATE bounds SET stated = 3 WHERE instance = 4")
    assert [instance.stated_optimum for instance in whywins.instances("c", old)] == [None, None, None, 3]


def test_a_search_that_was_cut_off_keeps_its_meaning(old):
    branches = [{"conditions": [], "algorithm": "ta-multi:budget=500"}]
    edit(old, "INSERT INTO definitions VALUES ('short', ?)", json.dumps({"branches": branches, "training_keys": []}))
    instance = Instance(list(range(20, 60)), 100)
    expected = whywins.solve(instance, "ta-multi:budget=500,fit=off").behaviour
    assert whywins.solve(instance, "short", store=old).behaviour == expected


def test_a_kill_during_the_migration_loses_nothing(old):
    script = (
        "import os, whywins.store.database as database\n"
        "migrate = database.migrate_from_format_1\n"
        "def fatal(connection):\n"
        "    connection.execute('PRAGMA cache_size = 1')\n"  # so that the changes reach the file
        "    migrate(connection)\n"
        "    os._exit(9)\n"
        "database.migrate_from_format_1 = fatal\n"
        "database.Database(database.Path('old.db'), False)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert Path("old.db-journal").exists()
    check_whole(old)


@pytest.mark.parametrize("name", ["model-1.json", "selector-1.json"])
def test_models_open_and_save_again(name):
    instance = Instance([6, 5, 4], 10)
    (first,) = whywins.predict(RELEASED / name, instance)
    assert first["winner"] in ("ffd", "djt")
    assert whywins.predict(whywins.load_model(RELEASED / name).save("again.json"), instance)[0] == first
