"""Redesign one-flip search with rules on the situation, beside Optuna, which is given the thresholds as parameters."""

import argparse
from functools import cache
from pathlib import Path

import leading_ones
import numpy as np
import optuna
import pandas as pd
from leading_ones import BITS, MOST_STEPS, best_flips, expected_steps

import whywins

FILE = Path(leading_ones.__file__)
ALLOWANCES = (8000, 12_000)  # the first is the default here
RUNS_A_TRIAL = 100
BLOCK = 10  # runs between Optuna's chances to prune
RUNS_TO_REPEAT = 1000  # kept for a second look at Optuna's ten best, since the first best is mostly the luckiest


@cache
def chance(ones, flips):
    return leading_ones.chance_of_success(ones, flips)


def share_of_gain(flips_in):
    """Exactly, from the chance of each number of leading ones after each step."""
    entering = np.zeros((BITS + 1, BITS + 1))  # from a level that was just reached, by its free riders
    for ones in range(BITS + 1):
        entering[ones, ones:] = [*0.5 ** np.arange(1, BITS - ones + 1), 0.5 ** (BITS - ones)]
    levels = entering[0]
    steps = 0.0
    for step in range(1, MOST_STEPS + 1):
        steps += levels[:BITS].sum()
        rising = levels[:BITS] * [chance(ones, flips_in({"ones": ones, "step": step})) for ones in range(BITS)]
        levels = levels - np.append(rising, 0) + rising @ entering[1:]
    one_flip = expected_steps(lambda _: 1)
    return (one_flip - steps) / (one_flip - expected_steps(best_flips))


def with_whywins(runs, seed, options):
    whywins.generate(f"starts-{seed}", seed, problem=f"{FILE}:LeadingOnes", count=100, **options)
    pair = {"one": f"{FILE}:search", "two": f"{FILE}:search:flips=2"}
    model = whywins.explain(pair, on=f"starts-{seed}", runs=1, experiments=False, **options)
    found = whywins.redesign(model, f"flips-{runs}-{seed}", max_runs=runs, replace=True, **options)
    flips = found.algorithm.members[0].parameters["flips"]
    return flips.chooser() if isinstance(flips, whywins.Policy) else lambda _: flips, str(flips), found.runs


def with_optuna(runs, seed, _):
    """Its runs are drawn from the same law as the solver's, level by level, which is quicker."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rng = np.random.default_rng(seed)
    pruner = optuna.pruners.WilcoxonPruner(p_threshold=0.1)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed), pruner=pruner)

    def flips_of(cuts):
        return lambda situation: next((flips for flips in (8, 4, 2) if situation["ones"] < cuts[str(flips)]), 1)

    def steps_of(cuts):
        chances = np.array([chance(ones, flips_of(cuts)({"ones": ones})) for ones in range(BITS)])
        return min(rng.geometric(chances.clip(min=1e-9))[rng.random(BITS) < 0.5].sum(), MOST_STEPS)

    spent = 0
    means = {}
    while spent < runs - RUNS_TO_REPEAT:
        trial = study.ask()
        cuts = {str(flips): trial.suggest_int(str(flips), 0, BITS) for flips in (8, 4, 2)}
        steps = []
        while len(steps) < RUNS_A_TRIAL and not (steps and len(steps) % BLOCK == 0 and trial.should_prune()):
            steps.append(steps_of(cuts))
            trial.report(steps[-1], len(steps))
        spent += len(steps)
        study.tell(trial, np.mean(steps))
        if len(steps) == RUNS_A_TRIAL:
            means[trial.number] = np.mean(steps)
    best = [study.trials[number].params for number in sorted(means, key=means.get)[:10]]
    cuts = min(best, key=lambda cuts: sum(steps_of(cuts) for _ in range(RUNS_TO_REPEAT // len(best))))
    return flips_of(cuts), str(cuts), spent + RUNS_TO_REPEAT


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", default="leading-ones.db")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--allowances", nargs="+", type=int, default=ALLOWANCES)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    rows = []
    for runs in given.allowances:
        for name, method in (("whywins", with_whywins), ("Optuna", with_optuna)):
            for seed in given.seeds:
                flips_in, text, spent = method(runs, seed, {"store": given.store, "jobs": given.jobs})
                rows.append({"method": name, "allowed": runs, "runs": spent, "share": share_of_gain(flips_in)})
                print(rows[-1], text, flush=True)
    print(pd.DataFrame(rows).groupby(["allowed", "method"]).agg(["mean", "min", "max"]).round(2).to_string())


if __name__ == "__main__":
    main()
