import json
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import stored_runs, wait_until

import whywins
from whywins import InputError, Instance

INSTANCES = [Instance([1] * count, 10, f"n{count}") for count in range(1, 7)]
ALONE = "def solve(instance, seed):\n    print('chatter')\n    return [[item] for item in range(len(instance))]\n"
PROGRAM = "import sys\ncount = int(open(sys.argv[1]).read().split()[0])\nprint(*range(count), sep=sys.argv[2])\n"


@pytest.fixture(autouse=True)
def collection(in_empty_folder):
    whywins.import_instances(INSTANCES, "c")


def test_an_edited_solver_or_helper_does_not_reuse_runs(command):
    Path("mine.py").write_text(ALONE + "def later():\n    import helper\n")
    Path("helper.py").write_text("x = 1")
    counts = []
    for file, edit in (("mine.py", ""), ("mine.py", ""), ("mine.py", "\n#"), ("helper.py", "0")):
        Path(file).write_text(Path(file).read_text() + edit)
        counts.append(command("run", "mine:solve", "--on", "c", "--runs", 1, "--jobs", 1)["executed"])
    assert counts == [6, 0, 6, 6]


def test_each_kind_of_failure_costs_one_run(command):
    Path("flaky.py").write_text(
        "import os\ndef solve(instance, seed):\n    n = len(instance)\n    if n == 2: raise KeyError('oops')\n"
        "    if n == 3: os._exit(9)\n    while n == 4: pass\n    return [[0]] if n == 5 else [0] * n\n"
    )
    done = command("run", "flaky.py:solve", "--on", "c", "--runs", 1, "--time-limit", 2)
    assert (done["executed"], done["failed"]) == (6, 4)
    for failure, words in zip(
        done["failures"], ["'oops' (flaky.py, line 4)", "exit code 9", "time limit", "invalid packing"], strict=True
    ):
        assert words in failure
    compared = command("compare", "flaky.py:solve:time_limit=2", "ffd", "--on", "c", "--runs", 1)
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


def test_saved_files_run_only_code_that_the_user_has_named(command):
    name = f"stranger{uuid.uuid4().hex}"
    Path(f"{name}.py").write_text("open('ran', 'w')\n" + ALONE)
    saved = json.loads(whywins.explain("ffd", "bfd", on="c").save("model.json").read_text())
    saved["provenance"]["algorithms"] = {f"{name}:solve": {}, "ffd": {}}
    Path("model.json").write_text(json.dumps(saved))
    with whywins.Store() as store:
        store.define("gift", {"branches": [{"conditions": [], "algorithm": f"{name}:solve"}], "training_keys": []})
    assert command("list")["derived"] == ["gift"]
    assert len(command("predict", "model.json", "--on", "c")) == 6
    for arguments in (("verify", "model.json"), ("run", "gift", "--on", "c")):
        assert "whywins trust" in command(*arguments, fails=True)
    assert not Path("ran").exists()
    command("trust", f"{name}:solve")
    assert command("run", "gift", "--on", "c", "--runs", 1)["executed"] == 6
    assert "has changed" in command("verify", "model.json", fails=True)


def test_own_indicators_reach_the_model_and_its_predictions():
    Path("measures.py").write_text("def parity(instance):\n    return len(instance) % 2\n")
    instances = [Instance([1] * count, 1000) for count in range(2, 62)]
    model = whywins.explain(
        lambda i, seed: [0] * len(i) if len(i) % 2 else list(range(len(i))),
        lambda i, seed: [0] * (len(i) - 1) + [len(i) % 2],
        on=instances, indicators=["measures:parity"], runs=1, subsamples=1,
    )  # fmt: skip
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
