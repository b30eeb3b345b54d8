"""Tune both searches on the training half, and score what each method held at each checkpoint on the test half."""

import argparse
import csv
from functools import cache
from pathlib import Path

import peers

import whywins

TRAIN = "classic-1370:train"
TEST = "classic-1370:test"
PAIRS = {"ta-multi": "ta-single", "ts-multi": "ts-single"}
METHODS = ("redesign", "halved", "unguided", "optuna", "irace")
CHECKPOINTS = (3000, 6000, 12_000)
COLUMNS = ("parent", "method", "seed", "runs", "extra_bins", "effort", "setting")
OVERRUN = peers.INSTANCES_A_TRIAL  # a peer may finish the trial in which it passes a checkpoint


def checkpoints_of(method):
    """`halved` is the redesign when it is allowed only half of the runs."""
    return CHECKPOINTS[1:2] if method == "halved" else CHECKPOINTS


@cache
def model_of(parent, **options):
    model = whywins.explain(parent, PAIRS[parent], on=TRAIN, runs=1, subsamples=10, **options)
    print(*model.conclusions(), sep="\n", flush=True)
    return model


def tune(method, parent, seed, options):
    """The runs spent and the algorithm held, each time that it may have changed."""
    most = checkpoints_of(method)[-1]
    if method in ("optuna", "irace"):
        target = peers.Target(parent, whywins.instances(TRAIN, options["store"]))
        return (peers.tune_with_optuna if method == "optuna" else peers.tune_with_irace)(target, most, seed)
    model = model_of(parent, **options)
    name = f"{parent}-{method}-{seed}"
    found = whywins.redesign(
        model, name, max_runs=most, seed=seed, guided=method != "unguided", replace=True, **options
    )
    fixed = score(found.baseline("best single setting").name, parent, options)
    print(
        name, *found.algorithm.rule, f"Its best single setting's extra bins and effort: {fixed}", sep="\n", flush=True
    )
    return [*((step.runs, step.setting) for step in found.progress), (found.runs, name)]


def score(algorithm, parent, options):
    """Bins beyond the optima, and evaluations as a share of the parent's."""
    table = whywins.results_table(*dict.fromkeys([algorithm, parent]), on=TEST, runs=1, **options)
    evaluations = table.means("time").sum()
    extra = (table.values[algorithm] - table.instances["bound"]).sum()
    return int(extra), round(float(evaluations[algorithm] / evaluations[parent]), 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", default="whywins.db", help="a store that has the classic collections")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("results.csv"))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    options = {"store": given.store, "jobs": given.jobs}
    if not given.out.exists():
        given.out.write_text(",".join(COLUMNS) + "\n")
    done = {tuple(row[:3]) for row in csv.reader(given.out.read_text().splitlines())}
    for seed in given.seeds:
        for parent in PAIRS:
            for method in given.methods:
                if (parent, method, str(seed)) in done:
                    continue
                progress = tune(method, parent, seed, options)
                rows = []
                for checkpoint in checkpoints_of(method):
                    limit = checkpoint + (OVERRUN if method == "optuna" else 0)
                    held = [parent, *(setting for runs, setting in progress if runs <= limit)][-1]
                    rows.append((parent, method, seed, checkpoint, *score(held, parent, options), held))
                with given.out.open("a", newline="") as file:
                    csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
