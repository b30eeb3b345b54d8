import os
import subprocess
import sys
from pathlib import Path

HEAVY = {"pandas", "sklearn", "causallearn", "pgmpy", "matplotlib", "statsmodels", "scipy.stats"}


def run_lightly(*arguments, **environment):
    """The command's output, if it loads no heavy library."""
    script = f"""
import sys
from whywins.cli.main import execute
assert "numpy" not in sys.modules
assert execute({list(arguments)}) == 0
assert not {HEAVY} & set(sys.modules), {HEAVY} & set(sys.modules)
"""
    ended = subprocess.run([sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_solve_needs_no_heavy_library_and_no_writable_cache():
    Path("file").write_text("2 10 6 5")
    assert "2 bins, proven optimal" in run_lightly("solve", "file", "--algorithm", "ffd", WHYWINS_CACHE="file/cache")
    assert [path.name for path in Path().iterdir()] == ["file"]


def test_predict_needs_no_heavy_library(pair_model):
    Path("file").write_text("4 10 6 5 4 3")
    pair_model.save("model.json")
    assert '"winner"' in run_lightly("predict", "model.json", "file", "--json")


def test_the_command_runs_exit_handlers_and_passes_on_its_status():
    script = "import atexit; atexit.register(print, 'cleaned'); from whywins.cli.main import main; main()"
    ended = subprocess.run([sys.executable, "-c", script, "predict", "absent.json"], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (2, "cleaned\n")
