import json
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from helpers import stored_runs, wait_until
from problems import alone, uncounted

import whywins
from whywins import InputError, Instance

INSTANCES = [Instance([1] * count, 10, f"n{count}") for count in range(1, 7)]
ALONE = "def solve(instance, seed):\n    print('chatter')\n    return [[item] for item in range(len(instance))]\n"
PROGRAM = "import sys\ncount = int(open(sys.argv[1]).read().split()[0])\nprint(*range(count), sep=sys.argv[2])\n"


@pytest.fixture(autouse=True)
def collection(in_empty_folder):
    whywins.import_instances(INSTANCES, "c")


def test_each_kind_of_failure_costs_one_run(command):
    Path("flaky.py").write_text(
        "import os\ndef solve(instance, seed):\n    n = len(instance)\n    if n == 2: raise KeyError('oops')\n"
        "    if n == 3: os._exit(9)\n    while n == 4: pass\n    return [[0]] if n == 5 else [0] * n\n"
    )
    done = command("run", "flaky.py:solve", "--on", "c", "--runs", 1, "--time-limit", 0.3)
    assert (done["executed"], done["failed"]) == (6, 4)
    for failure, words in zip(
        done["failures"], ["'oops' (flaky.py, line 4)", "exit code 9", "time limit", "invalid packing"], strict=True
    ):
        assert words in failure
    again = command("run", "flaky.py:solve", "--on", "c", "--runs", 1, "--time-limit", 0.3)
    assert (again["executed"], again["failed"]) == (0, 4)
    retried = command("run", "flaky.py:solve", "--on", "c", "--runs", 1, "--time-limit", 0.3, "--retry-failed")
    assert (retried["executed"], retried["reused"]) == (4, 2)
    pair = ("flaky.py:solve:time_limit=0.3", "ffd")
    compared = command("compare", *pair, "--on", "c", "--runs", 1, "--win", "quality")  # the clock may part any tie
    assert [compared["pairs"][0][key] for key in ("wins", "ties", "losses")] == [0, 2, 4]


def test_functions_without_a_module_get_parameters_and_indicators():
    def climb(instance, seed, report, steps=4):
        for step in range(steps):
            report(step % 2)
        return {"assignment": [7] * len(instance), "evaluations": steps, "indicators": {"luck": seed}}

    solution = whywins.solve(INSTANCES[2], climb, seed=5, trace=True)
    assert (solution.packing, solution.evaluations, solution.trace.tolist()) == ([[0, 1, 2]], 4, [0, 1, 0, 1])
    assert (solution.behaviour["pn"], solution.behaviour["luck"]) == (2, 5)
    assert whywins.solve(INSTANCES[2], f"{solution.algorithm}:steps=9").evaluations == 9


def test_an_entry_point(monkeypatch):
    Path("plugin.py").write_text(ALONE)
    (info := Path("plugin-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[whywins.solvers]\nlonely = plugin:solve\n")
    monkeypatch.syspath_prepend(Path.cwd())
    assert whywins.solve(INSTANCES[2], "lonely").bins == 3


def test_programs_take_an_argument_list_and_no_shell(command):
    Path("solver.py").write_text(PROGRAM)
    Path("items").write_text("3 10 1 1 1")
    arguments = [sys.executable, "solver.py", "{instance}"]
    assert command("solve", "items", "--algorithm", json.dumps([*arguments, "\n", "; touch ran"]))[0]["bins"] == 3
    assert not Path("ran").exists()
    Path("solver.toml").write_text(f"command = {json.dumps([*arguments, '{gap}'])}\nparameters.gap = [' ', ',']\n")
    assert command("solve", "items", "--algorithm", "solver.toml")[0]["bins"] == 1
    assert "exited with code 1" in command("solve", "items", "--algorithm", json.dumps(arguments), fails=True)


def test_own_indicators_reach_the_model_and_its_predictions():
    Path("measures.py").write_text("def parity(instance):\n    return len(instance) % 2\n")
    instances = [Instance([1] * count, 1000) for count in range(2, 62)]
    model = whywins.explain(
        lambda i, seed: [0] * len(i) if len(i) % 2 else list(range(len(i))),
        lambda i, seed: [0] * (len(i) - 1) + [len(i) % 2],
        on=instances,
        indicators=["measures:parity"],
        runs=1,
        subsamples=1,
        experiments=False,
    )
    assert model.causes == ["parity"]
    assert [row["winner"] for row in whywins.predict(model, instances[:2])] == [model.b, model.a]


def test_a_solver_that_cannot_load_or_always_fails_is_an_error():
    with pytest.raises(InputError, match="No module named 'absent'"):
        whywins.run("absent:solve", on="c")
    with pytest.raises(InputError, match=r"Every run.*ZeroDivisionError"):
        whywins.compare(lambda instance, seed: 1 / 0, "ffd", on="c", runs=1)


def test_a_cluster_gives_local_results_even_when_a_worker_is_killed(tmp_path_factory):
    from distributed import Client

    Path("mine.py").write_text("import time\n" + ALONE.replace("print('chatter')", "time.sleep(0.02)"))
    for store in ("whywins.db", "local.db"):
        whywins.generate("big", copies=8, families=["triplets"], store=store)
    elsewhere = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:

        def start(*arguments, **options):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *arguments], **options))
            stack.callback(process.kill)
            return process

        shared = [
            "--scheduler-file",
            "scheduler.json",
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        quiet = {"cwd": elsewhere, "stderr": subprocess.DEVNULL}
        start("dask", "scheduler", "--port", "0", *shared, **quiet)
        workers = [start("dask", "worker", "--nthreads", "1", "--no-nanny", *shared, **quiet) for _ in range(2)]
        client = stack.enter_context(Client(scheduler_file=str(elsewhere / "scheduler.json"), timeout=120))
        client.wait_for_workers(2, timeout=120)
        run = start(
            "whywins",
            "run",
            "ts-multi",
            "mine:solve",
            "--on",
            "big",
            "--runs",
            "4",
            "--scheduler",
            client.scheduler.address,
        )
        wait_until(stored_runs)
        workers[0].kill()
        assert len(stored_runs()) < 256
        assert run.wait(180) == 0
        assert whywins.run("ffd", on="big", scheduler=client).executed == 32
    whywins.run("ts-multi", "mine:solve", "ffd", on="big", runs=4, store="local.db")
    assert stored_runs() == stored_runs("local.db")


def test_code_that_is_absent_on_a_worker_travels_with_its_task():
    from whywins.api.catalogue import Catalogue
    from whywins.user_code.processes import stop_workers

    Path("gone.py").write_text(ALONE)
    algorithm = Catalogue(None).resolve("gone:solve")
    stop_workers()
    Path("gone.py").unlink()
    assert whywins.solve(INSTANCES[3], algorithm).bins == 4


def test_a_lost_scheduler_gives_one_message_and_no_workers_a_notice():
    quiet = ["--port", "0", "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start = [sys.executable, "-m", "dask", "scheduler", "--scheduler-file", "s.json", *quiet]
    with subprocess.Popen(start, stderr=subprocess.DEVNULL) as scheduler, ExitStack() as stack:
        stack.callback(scheduler.kill)
        wait_until(lambda: Path("s.json").exists() and Path("s.json").read_text().endswith("}"))
        address = json.loads(Path("s.json").read_text())["address"]
        words = [sys.executable, "-m", "whywins", "run", "ffd", "--on", "c", "--scheduler", address]
        run = stack.enter_context(subprocess.Popen(words, stderr=subprocess.PIPE, text=True))
        stack.callback(run.kill)
        assert "no workers" in run.stderr.readline()
        scheduler.kill()
        assert run.wait(120) == 2
        (message,) = run.stderr.read().splitlines()
        assert "Finished runs are saved" in message


def test_a_default_that_is_a_word_and_partials_and_lambdas_get_usable_names():
    def packer(instance, seed, budget="auto"):
        return {"packing": [0] * len(instance), "evaluations": 7 if budget == "auto" else budget}

    table = whywins.results_table(
        packer, partial(packer, budget=3), {"mine": lambda i, s: [0] * len(i)}, on="c", runs=1
    )
    assert table.algorithms == ("packer", "packer:budget=3", "mine")
    assert table.means("evaluations").iloc[0].tolist()[:2] == [7, 3]
    assert whywins.explain(packer, "ffd", on="c", runs=1, experiments=False, subsamples=1).status == "too few"


def test_a_run_that_counts_no_work_keeps_budgets_in_evaluations():
    solvers = {"less": partial(alone, work=1), "more": partial(alone, work=9)}
    assert whywins.compare(solvers, on=INSTANCES[:3], runs=1, independent=False, jobs=1).budget_unit == "evaluations"


def test_a_count_of_zero_differs_from_no_count():
    times = whywins.results_table(alone, uncounted, on=INSTANCES[:3], runs=1, jobs=1).means("evaluations").to_numpy()
    np.testing.assert_array_equal(times, [[0, np.nan]] * 3)


WITH_WORDS = """\
def solve(instance, seed, start="random"):
    return [[item] for item in range(len(instance))]
solve.parameters = {"start": ["random", "greedy"]}
"""


@pytest.mark.parametrize(("word", "notices"), [("gredy", 1), ("Greedy", 1), ("greedy", 0), ("spectral", 0)])
def test_a_near_miss_of_a_declared_word_runs_with_a_notice(word, notices, caplog):
    Path("own.py").write_text(WITH_WORDS)
    assert whywins.solve(whywins.Instance([6, 5, 4], 10), f"own.py:solve:start={word}").bins == 3
    assert caplog.text.count("random, greedy. Did you mean 'greedy'?") == notices
