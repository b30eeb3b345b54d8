import gc
import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# One folder for all test processes, so that kernels compile once, away from the user's own cache.
os.environ["WHYWINS_CACHE"] = str(Path(tempfile.gettempdir(), f"whywins-tests-{Path.home().name}"))
os.environ.pop("WHYWINS_STORE", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of hundreds of workers would compile a checkout's source
for threads in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(threads, "1")
gc.set_threshold(100_000)  # with every library loaded, collections are slow

import whywins  # noqa: E402
import whywins.user_code.processes  # noqa: E402  (it sizes its pool before `one_core` applies)
from whywins.causal import evaluation  # noqa: E402
from whywins.cli.main import execute  # noqa: E402
from whywins.intervention import mechanisms  # noqa: E402
from whywins.store import database  # noqa: E402

settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("WHYWINS_EXAMPLES", 30)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call():
    os.environ.pop("PYTEST_CURRENT_TEST", None)  # a worker serves only the environment that it started in


@pytest.fixture(autouse=True)
def in_empty_folder(request, tmp_path, monkeypatch):
    """A worker serves only one folder, so tests that share workers get the same one, emptied."""
    folder = tmp_path
    if request.node.get_closest_marker("shared_workers"):
        folder = tmp_path.with_name("shared")
        folder.mkdir(exist_ok=True)
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    monkeypatch.chdir(folder)


@pytest.fixture
def pages_without_figures(monkeypatch):
    """Rendering takes most of a page's time."""
    monkeypatch.setattr("whywins.report.output._svg", lambda draw: "")


@pytest.fixture(scope="session", autouse=True)
def one_core():
    """The tests fill every core already, so further workers would only cost their start. Some ask for `jobs`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "sched_getaffinity", lambda process: {0}, raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def runs_for_switches():
    """Switches take thousands of runs in every explanation of TA or TS, so only tests `with_switches` pay for them."""
    usual = mechanisms.USUAL_RUNS
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mechanisms, "USUAL_RUNS", 1)
        yield usual


@pytest.fixture
def with_switches(runs_for_switches, monkeypatch):
    monkeypatch.setattr(mechanisms, "USUAL_RUNS", runs_for_switches)


@pytest.fixture(scope="session", autouse=True)
def small_forests():
    """A forest in each fold takes most of a small explanation's time, and few tests look at its score."""
    usual = evaluation.learn_forest
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(evaluation, "learn_forest", lambda evidence, trees: usual(evidence, 3))
        yield usual


@pytest.fixture
def with_whole_forests(small_forests, monkeypatch):
    monkeypatch.setattr(evaluation, "learn_forest", small_forests)


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """That wait guards against a power cut alone. Commands in other processes, which tests kill, still wait."""
    connect = database._connect

    def connect_without_waiting(path):
        connection = connect(path)
        with suppress(sqlite3.Error):  # of a damaged or locked store, which is for the product to find
            connection.execute("PRAGMA synchronous = OFF")
        return connection

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "_connect", connect_without_waiting)
        yield


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("WHYWINS_REFERENCE_DATA")
    if not folder:
        pytest.skip("WHYWINS_REFERENCE_DATA is not set")
    return Path(Path(__file__).parents[1], folder).resolve()


@pytest.fixture(scope="session")
def classic(reference, tmp_path_factory):
    """A store with the classic collections."""
    store = tmp_path_factory.mktemp("classic") / "classic.db"
    whywins.fetch("classic", reference, store)
    return store


@pytest.fixture(scope="session")
def pair_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("pair") / "pair.db"
    whywins.generate("small", copies=3, max_items=120, store=store)
    return store


@pytest.fixture(scope="session")
def pair_model(pair_store):
    return whywins.explain("ts-multi", "ts-single", on="small", runs=3, subsamples=5, store=pair_store)


@pytest.fixture
def command(capfd):
    """Run a command line with --json. It returns the document, or with fails=True the error message."""

    def run(*arguments, fails=False):
        capfd.readouterr()
        code = execute([*map(str, arguments), "--json"])
        out, err = capfd.readouterr()
        assert code == (2 if fails else 0), err
        assert not (fails and out)
        return err if fails else json.loads(out)

    return run
