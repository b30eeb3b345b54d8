import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# One folder for all test processes, so that kernels compile once, away from the user's own cache.
os.environ["WHYWINS_CACHE"] = str(Path(tempfile.gettempdir(), f"whywins-tests-{Path.home().name}"))
os.environ.pop("WHYWINS_STORE", None)
for threads in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(threads, "1")

import whywins  # noqa: E402
from whywins.cli.main import execute  # noqa: E402

settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("WHYWINS_EXAMPLES", 60)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
