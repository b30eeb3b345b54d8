import subprocess
import sys

SLOW = {"sklearn", "causallearn", "pgmpy", "matplotlib", "scipy.stats", "scipy.optimize", "networkx", "statsmodels"}
SCRIPT = f"""
import sys
import numpy as np
import pandas as pd
import whywins

x, y = np.random.default_rng(0).normal(size=(2, 600))
names = [f"p{{number}}" for number in range(600)]
results = pd.DataFrame({{"instance": names, "a": 10 + x + y, "b": 10.0}})
features = pd.DataFrame({{"instance": names, "x": x, "y": y}})
model = whywins.explain(on=whywins.read_results(results, features), subsamples=2, jobs=1)
assert model.forest and model.causes
assert not {SLOW} & set(sys.modules), {SLOW} & set(sys.modules)
"""


def test_an_explanation_without_experiments_loads_no_slow_library():
    ended = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
