from pathlib import Path

import pytest

import whywins
from whywins import InputError

PARAMETERS = """
# name     switch        type   values                 conditions
algorithm  "--"          c      (as, mmas, "ras")
ants       "--ants "     i,log  (5, 100)
q.zero     "--q0="       r      (0.00001, 1)           | algorithm %in% c("mmas", "ras") && ants > 5
rank       "--rank "     i      (1, "ants")            | algorithm == "ras"   # no more than the ants

[forbidden]
(algorithm == "as") & (ants == 100)

[global]
digits = 4
"""
RUNNER = """#!/bin/sh
instance=$4
shift 4
echo "$*" >> calls.log
[ "$1" = --ras ] && echo Inf || echo "$(( $(cat "$instance") * $3 )) 0.5"
"""


@pytest.fixture(autouse=True)
def scenario(in_empty_folder):
    Path("tuning/Instances").mkdir(parents=True)
    Path("tuning/parameters.txt").write_text(PARAMETERS)
    Path("tuning/target-runner").write_text(RUNNER)
    Path("tuning/target-runner").chmod(0o755)
    for size in (2, 3):
        Path(f"tuning/Instances/{size}.tsp").write_text(f"{size}\n")
    whywins.import_instances("tuning/Instances", "c", problem="irace")


def test_the_runners_cost_is_the_objective_and_inactive_switches_are_left_out():
    names = ["tuning/target-runner:ants=10", "tuning/target-runner:algorithm=mmas,ants=7,q_zero=0.00001"]
    table = whywins.results_table(*names, on="c", runs=1)
    assert sorted(table.values.to_numpy().tolist()) == [[20, 14], [30, 21]]
    assert set(Path("tuning/calls.log").read_text().splitlines()) == {"--as --ants 10", "--mmas --ants 7 --q0=0.00001"}
    assert whywins.run("tuning/target-runner:ants=10,rank=2", on="c", runs=1).executed == 0
    assert whywins.run("tuning/target-runner:algorithm=ras,rank=2", on="c", runs=1).failed == 2


@pytest.mark.parametrize("settings", ["ants=100", "algorithm=ras,ants=5,rank=6"])
def test_forbidden_settings_are_refused(settings):
    with pytest.raises(InputError, match="forbidden"):
        whywins.run(f"tuning/target-runner:{settings}", on="c")


def test_an_edited_instance_file_is_never_scored_as_the_old_one():
    whywins.run("tuning/target-runner", on="c", runs=1)
    Path("tuning/Instances/2.tsp").write_text("9\n")
    (failure,) = whywins.run("tuning/target-runner", on="c", runs=1).failures
    assert "changed since it was imported" in failure
