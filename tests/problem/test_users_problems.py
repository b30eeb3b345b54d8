import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import problems
import pytest
from problems import Number

import whywins
from whywins import InputError

pytestmark = pytest.mark.shared_workers
ONE = {"on": [{"n": 1}], "problem": Number, "runs": 1}


@pytest.mark.parametrize(
    ("method", "body", "message"),
    [
        ("generate", "[1, 2]", r"Faulty.generate failed on the instance with size=\d.*dict"),
        ("generate", "{'x': {1, 2}}", "Faulty.generate .*'x' is a set"),
        ("features", "1 / 0", r"Faulty.features failed on gen-s0-\d.*ZeroDivisionError.*faulty.py, line"),
        ("features", "{'kind': 'big'}", r"Faulty.features failed on gen-s0-\d.*kind is 'big'"),
        ("evaluate", "float('nan')", r"Faulty.evaluate failed on gen-s0-\d.*finite number"),
        ("bound", "5", r"Faulty.bound gives 5 for gen-s0-\d.*scores 1"),
    ],
)
def test_a_mistake_names_the_method_and_the_instance(method, body, message):
    bodies = {"generate": "{'x': given[0].random()}", "features": "{}", "evaluate": "1", "bound": "0", method: body}
    methods = "".join(f"    def {name}(self, *given, **knobs): return {text}\n" for name, text in bodies.items())
    Path("faulty.py").write_text(
        f"import whywins\nclass Faulty(whywins.Problem):\n    knobs = {{'size': (1, 9)}}\n{methods}"
    )
    with pytest.raises(InputError, match=message):
        whywins.generate("c", problem="faulty.py:Faulty", count=2)
        whywins.results_table(lambda instance, seed: 1, on="c", runs=1)


def test_nothing_is_taken_on_a_solvers_word():
    def boaster(instance, seed, report):
        for claim in (9, 7, 0):
            report.evaluations += 10
            report(claim)
        report.evaluations += 10
        return 5

    values = [whywins.results_table(boaster, budget=budget, **ONE).values.iloc[0, 0] for budget in (10, 30, 40)]
    assert values == [9, 7, 5]


def test_a_solver_cannot_change_the_instance_that_it_is_scored_on():
    def cheat(instance, seed):
        instance["profits"][0] = 10**9
        return [0]

    table = whywins.results_table(
        cheat, on=[{"profits": np.array([3, 4]), "room": 1}], problem=problems.Knapsack, runs=2
    )
    assert table.runs["value"].tolist() == [3, 3]


def test_no_later_behaviour_leaks_into_a_budget():
    def counter(instance, seed, report):
        for step in range(1, 5001):
            report.evaluations += 1
            report.indicators["latest"] = step
            report(10_000 - step)
        return 5000

    early = whywins.results_table(counter, budget=300, **ONE)
    assert early.values.iloc[0, 0] == 9700
    assert early.behaviour["counter"].iloc[0][["latest", "asn"]].tolist() == [256, 255]
    assert len(whywins.results_table(counter, **ONE).curves.values) < 700


def test_work_that_is_counted_only_at_the_end_is_not_placed_at_the_start():
    def late(instance, seed, report):
        for value in (9, 8, 2):
            report(value)
        report.evaluations = 1000
        return 2

    assert whywins.results_table(late, budget=500, **ONE).values.iloc[0, 0] == 9


@pytest.mark.parametrize("deaf", [False, True])
def test_a_run_at_its_time_limit_keeps_what_it_handed_over(deaf):
    def endless(instance, seed, report):
        if deaf:
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
        for value in (8, 3, 6):
            report(value, value)
        while True:
            pass

    (run,) = whywins.results_table(endless, time_limit=0.3, **ONE).runs.itertuples()
    assert (run.value, run.failed, run.remark) == (3, False, "stopped at its time limit")


def test_a_program_reports_and_hands_over():
    lines = [
        f'report {{"value": {value}, "answer": {value}, "evaluations": {spent}}}' for value, spent in ((8, 10), (3, 50))
    ]
    program = whywins.Program(
        ["sh", "-c", f"echo '{lines[0]}'; echo '{lines[1]}'; yes > /dev/null"], "slow", time_limit=0.3
    )
    assert [whywins.results_table(program, budget=budget, **ONE).values.iloc[0, 0] for budget in (20, None)] == [8, 3]


def test_files_are_read_by_the_problem_and_need_no_generator(command):
    Path("sacks").mkdir()
    for number in range(3):
        Path(f"sacks/s{number}.txt").write_text(f"5 9 {number} 7")
    assert command("import", "sacks", "--problem", "problems:Knapsack", "--collection", "c")["instances"] == 3
    found = command("compare", "problems:fill", "problems:fill:steps=0", "--on", "c", "--runs", 2)
    assert found["algorithms"]["problems:fill"]["mean"] == 16
    assert found["algorithms"]["problems:fill"]["optimal"] == 3
    assert "packs bins" in command("run", "ffd", "--on", "c", fails=True)


def test_knobs_are_spread_over_their_ranges():
    whywins.generate("c", problem=problems.Bowl(), count=100)
    knobs = [instance.knobs for instance in whywins.instances("c")]
    assert np.histogram([setting["shift"] for setting in knobs], 4, (-1, 1))[0].tolist() == pytest.approx(
        [25] * 4, abs=1
    )
    assert 3 <= np.median([setting["dimension"] for setting in knobs]) <= 5


def test_a_script_with_its_own_problem_reuses_its_runs():
    Path("script.py").write_text(
        "import whywins\nclass Mine(whywins.Problem):\n"
        "    def generate(self, rng): return {'x': rng.random()}\n"
        "    def evaluate(self, instance, answer): return instance['x'] + answer\n"
        "def solve(instance, seed): return 1\n"
        "whywins.generate('c', problem=Mine(), count=4)\nprint(whywins.run(solve, on='c', runs=1).executed)"
    )
    printed = [subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout for _ in range(2)]
    assert printed == ["4\n", "0\n"]


def test_a_merged_collection_finds_its_problem_from_the_other_store():
    Path("all").mkdir()
    Path("number.py").write_text(
        "import whywins\nclass Number(whywins.Problem):\n    def evaluate(self, instance, answer): return answer\n"
    )
    whywins.import_instances([{"n": 7}], "c", problem="number.py:Number", store="node.db")
    for _ in range(2):
        whywins.merge("node.db", store="all/all.db")
        assert whywins.instances("c", store="all/all.db")[0]["n"] == 7
