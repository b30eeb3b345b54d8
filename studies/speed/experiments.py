"""Edits, switches, laws, run times and the search for instances, with solvers so quick that the time is whywins's own.

Each call gets a new store, so that it makes all its runs.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from timing import SEED, both, seconds

import whywins

_PROBLEMS = """
import random

import whywins


class Heap(whywins.Problem):
    knobs = {"n": (20, 200, "log"), "idle": (0.0, 1.0)}

    def generate(self, rng, n, idle):
        return {"n": n, "tag": rng.random()}

    def evaluate(self, instance, answer):
        return answer


class Edited(Heap):
    knobs = {}
    edits = {"grown": (1.0, 2.0), "idle": (0.0, 1.0)}

    def generate(self, rng):
        return {"n": rng.uniform(20, 200)}

    def edit(self, instance, rng, grown, idle):
        return {"n": instance["n"] * grown}


def sift(instance, seed, power=2.0):
    return (instance["n"] / 60) ** power * random.Random(seed + int(10 * power)).lognormvariate(0, 0.1)


def walk(instance, seed, report, bold=False):
    rng = random.Random(seed)
    cost = 20 + rng.gauss(0, 0.3)
    for step in range(20):
        height = rng.random()
        cost -= report.setting("bold", height=height, step=step) * (0.5 if height > 0.7 else -0.05)
    return cost


walk.parameters = {"bold": [False, True]}
"""


def _both(title, name, words, /, **options):
    """The command and the function of that name, each on its own copy of the store."""
    for copy in ("command.db", "python.db"):
        shutil.copy("whywins.db", copy)
    typed = [word for key, value in options.items() for word in (f"--{key.replace('_', '-')}", value)]
    function = getattr(whywins, name)
    return both(
        title, (name, *words, *typed, "--store", "command.db"), lambda: function(*words, **options, store="python.db")
    )


def _generate(problem, count):
    Path("heap.py").write_text(_PROBLEMS)
    name = f"{problem}{count}".lower()
    whywins.generate(name, SEED, problem=f"heap.py:{problem}", count=count)
    return name


def causes():
    pair = ("heap.py:sift", "heap.py:sift:power=1.2")
    whywins.explain(*pair, on=_generate("Heap", 40))
    for count in (300, 3000):
        for problem, what in {"Heap": "knobs and laws", "Edited": "edits"}.items():
            on = _generate(problem, count)
            yield _both(f"`explain` by {what}, {count:,} instances", "explain", pair, on=on, runs=3)


def switches():
    pair = ("heap.py:walk:bold=on", "heap.py:walk")
    on = _generate("Heap", 200)
    whywins.explain(*pair, on=on, runs=3, seed=1).save("model.json")
    for most in (4000, 40_000):
        title = f"`explain` with switches, allowed {most:,} runs"
        yield _both(title, "explain", pair, on=on, runs=3, max_runs=most)
        title = f"`redesign` with rules, allowed {most:,} runs"
        yield _both(title, "redesign", ["model.json"], name="new", max_runs=most)


def run_times():
    """Eight solvers in 20 families, and a quarter of the runs time out."""
    rng = np.random.default_rng(SEED)
    for count in (50, 1000, 10_000):
        features = pd.DataFrame(rng.normal(size=(count, 10))).add_prefix("f")
        logs = features.to_numpy() @ rng.normal(0, 0.4, (10, 8)) + rng.normal(size=(count, 1))
        times = pd.DataFrame(np.exp(logs + rng.normal(0, 0.5, logs.shape))).add_prefix("s")
        limit = round(float(np.quantile(times, 0.75)), 1)
        table = features.join(times.clip(upper=limit)).assign(family=[f"k{row % 20}" for row in range(count)])
        table.rename_axis("instance").to_csv("times.csv")
        on = f"t{count}"
        whywins.import_results("times.csv", on, algorithms=list(times), cutoff=limit)
        for name, words in {"compare": (), "explain": ("s0", "s1"), "select": ()}.items():
            if count == 50:  # to load the libraries
                seconds(lambda name=name, words=words, on=on: getattr(whywins, name)(*words, on=on), 1)
            else:
                yield _both(f"`{name}` by time, {count:,} instances", name, words, on=on)


def separation():
    whywins.generate("c", SEED, 1, max_items=120)
    whywins.separate("ffd", "djd", on="c", collection="warm", max_runs=300)
    for most in (4000, 40_000):
        title = f"`separate`, allowed {most:,} runs"
        yield _both(title, "separate", ("ffd", "djd"), on="c", collection="apart", max_runs=most)


CASES = [causes, switches, run_times, separation]
