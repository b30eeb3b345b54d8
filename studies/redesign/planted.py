"""How much of what choosing for each instance could gain does a redesign get, where the best setting is known?"""

import argparse
import random
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import whywins

BEST = {
    "flat": lambda x: 0.6,
    "step": lambda x: 0.15 if x < 0.4 else 0.85,
    "three": lambda x: 0.1 if x < 0.33 else 0.9 if x < 0.66 else 0.5,
    "drift": lambda x: x,
}
BEST_TRIM = 0.8
NOISE = 0.02


class Dial(whywins.Problem):
    knobs = {"x": (0.0, 1.0), "decoy": (0.0, 1.0)}

    def generate(self, rng, x, decoy):
        return {"x": x, "decoy": decoy}

    def evaluate(self, instance, answer):
        return answer


def loss(kind, x, turn, trim):
    """With `flat`, too low a turn costs more where x is large. So x is a cause, and yet one setting is best."""
    weight = 3 * x if kind == "flat" and turn < BEST[kind](x) else 1
    return weight * (turn - BEST[kind](x)) ** 2 + 0.3 * (trim - BEST_TRIM) ** 2


def solver(instance, seed, report, kind="step", turn=0.3, trim=0.5, idle=0.5):
    report.evaluations += 10
    noise = random.Random(f"{seed} {turn} {trim} {idle}").gauss(0, NOISE)
    return 5 + loss(kind, instance["x"], turn, trim) + noise


solver.parameters = {"turn": (0.0, 1.0), "trim": (0.0, 1.0), "idle": (0.0, 1.0)}


def share_of_gain(kind, algorithm):
    """From the best single setting to the best for each instance, by the true losses."""
    places = np.linspace(0, 1, 501)
    chosen = [algorithm.members[algorithm.choose(None, {"x": x, "decoy": 0.5})].parameters for x in places]
    left = np.mean([loss(kind, x, own["turn"], own["trim"]) for x, own in zip(places, chosen, strict=True)])
    return 1 - left / np.var([BEST[kind](x) for x in places])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    print("kind,seed,causes,branches,share,runs")
    for seed in given.seeds:
        with tempfile.TemporaryDirectory() as folder:
            options = {"store": Path(folder, "planted.db"), "jobs": given.jobs}
            whywins.generate("dials", problem=Dial(), count=300, seed=seed, **options)
            for kind in BEST:
                pair = {"low": partial(solver, kind=kind), "high": partial(solver, kind=kind, turn=0.95)}
                model = whywins.explain(pair, on="dials", runs=3, subsamples=5, experiments=False, **options)
                found = whywins.redesign(model, kind, seed=seed, **options)
                share = "" if kind == "flat" else f"{share_of_gain(kind, found.algorithm):.3f}"
                row = (kind, seed, "+".join(found.causes), len(found.algorithm.branches), share, found.runs)
                print(*row, sep=",", flush=True)


if __name__ == "__main__":
    main()
