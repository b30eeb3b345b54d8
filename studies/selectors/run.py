"""The default selector beside its baselines. Run: python run.py FOLDER [packing] [generators] [aslib]."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import whywins
from whywins.binpacking.problem import BinPacking

SCENARIOS = {
    "judged": ["IPC2018", "GLUHACK-2018", "MAXSAT19-UCMS", "MAXSAT-PMS-2016", "SAT16-MAIN", "SAT20-MAIN"],
    "development": [
        "CPMP-2015",
        "CSP-2010",
        "MAXSAT12-PMS",
        "GRAPHS-2015",
        "OPENML-WEKA-2017",
        "CSP-Minizinc-Obj-2016",
    ],
}
NEW_RECIPES = 400
COPIES = 8


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def packing(data, store):
    whywins.fetch("classic", data, store)
    trials = {"The test half": {"split": "alternate"}, "The other 245": {"test_on": "classic-245"}}
    print_header("Optimal, extra bins", "Single best", "`causal`", "`default`", "Oracle")
    for title, options in trials.items():
        found = whywins.select(on="classic-1370", selector=["default", "causal"], store=store, jobs=1, **options)
        rows = [found.scores[name] for name in ("single_best", "causal", "default", "virtual_best")]
        print_row(title, *(f"{row['optimal']}, {row['extra_bins']}" for row in rows))


def new_recipes(seed):
    """Copies of recipes drawn from the broad generator's knobs."""
    rng = np.random.default_rng(seed)
    instances = []
    for recipe in range(NEW_RECIPES):
        items, capacity, largest = np.exp(rng.uniform(np.log([50, 100, 0.12]), np.log([500, 100_000, 1])))
        narrowness = rng.uniform(0.01, 0.8)
        for copy in range(COPIES):
            drawn = BinPacking().generate(rng, int(items), int(capacity), largest, narrowness)
            instances.append(whywins.Instance(drawn.weights, drawn.capacity, f"r{recipe}x_{copy}", "new"))
    return instances


def generators(data, store):
    """Train on the published recipes, and count the new ones on which that does harm."""
    whywins.generate("recipes", seed=2, store=store)
    found = whywins.select(on="recipes", test_on=new_recipes(seed=6), store=store, jobs=1)
    costs = found.table.costs
    usual = costs[found.table.algorithms[found.model.policy.single_best]].to_numpy()
    chosen = found.costs["default"].to_numpy()
    recipes = found.table.instances["name"].str.partition("_")[0].factorize()[0]
    harm = np.bincount(recipes, chosen - usual)
    print_header("Bins beyond the oracle: training's single best", "`default`", "Recipes helped", "Recipes harmed")
    oracle = costs.min(axis=1).sum()
    print_row(int(usual.sum() - oracle), int(chosen.sum() - oracle), (harm < 0).sum(), (harm > 0).sum())


def aslib(data, store):
    for role, names in SCENARIOS.items():
        print_header(role, "Single best", "`default`", "Oracle", "Gap closed", "Choice alone", "CPU seconds")
        closed = []
        for name in names:
            table = whywins.read_results(data / "aslib" / name)
            started = time.process_time()
            scores = whywins.select(on=table, store=store, jobs=1).scores
            seconds = time.process_time() - started
            default = scores["default"]
            low, high = default["gap_closed_interval"]
            closed.append(default["gap_closed"])
            print_row(
                name,
                *(f"{scores[key]['score']:.4g}" for key in ("single_best", "default", "virtual_best")),
                f"{default['gap_closed']:.2f} ({low:.2f} to {high:.2f})",
                f"{scores.get('default, without presolvers', default)['gap_closed']:.2f}",
                f"{seconds:.1f}",
            )
        print_row("Mean", "", "", "", f"{np.mean(closed):.3f}", "", "")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (packing, generators, aslib)}
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[2:] or parts:
            parts[part](Path(sys.argv[1]), Path(folder, "whywins.db"))
