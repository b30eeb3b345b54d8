"""How much of what `explain` establishes by experiment is true, on problems whose causes were planted.

python studies/validity/planted.py [SEEDS] [knob|edit]
"""

import logging
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from planted_problems import KINDS, ByEdit, ByKnob, solve, true_explained

import whywins

INSTANCES = 200
RUNS = 5
FIRST_SEED = 100  # the method was settled on seeds below this
WAYS = {"knob": ByKnob, "edit": ByEdit}
PAIR = {"a": partial(solve, specialised=True), "b": solve}


@dataclass(frozen=True)
class Tally:
    kind: str
    true: int
    found: int
    names_false: bool
    idle: int
    cleared: int
    clears_true: bool
    error: float  # of `explained`
    covers: bool
    runs: int
    words: int


def explained(kind: str, way: str, seed: int, store: Path) -> dict:
    whywins.generate("planted", seed, problem=WAYS[way](kind), count=INSTANCES, store=store, jobs=1)
    return whywins.explain(PAIR, on="planted", runs=RUNS, seed=seed, subsamples=5, jobs=1, store=store).to_dict()


def tally(kind: str, found: dict) -> Tally:
    true = set(KINDS[kind].causes)
    truth = true_explained(KINDS[kind])
    established = {cause for cause, basis in found["evidence"].items() if basis == "experiment"}
    low, high = found["explained_interval"]
    return Tally(
        kind=kind,
        true=len(true),
        found=len(established & true),
        names_false=bool(established - true),
        idle=len(KINDS[kind].factors) - len(true),
        cleared=len(set(found["cleared"]) - true),
        clears_true=bool(true & set(found["cleared"])),
        error=found["explained"] - truth,
        covers=round(low, 2) <= round(truth, 2) <= round(high, 2),  # to the whole percent, as it is printed
        runs=found["experiment_runs"],
        words=len(found["conclusions"][0].split()),
    )


def summary(tallies: pd.DataFrame) -> dict[str, str]:
    return {
        "True causes found": f"{tallies['found'].sum()} of {tallies['true'].sum()}",
        "A false cause": f"{tallies['names_false'].sum()} of {len(tallies)}",
        "Idle factors cleared": f"{tallies['cleared'].sum() / tallies['idle'].sum():.0%}",
        "Mean error of `explained`": f"{100 * tallies['error'].mean():+z.0f}",
        "Within 10 points": f"{(tallies['error'].abs() <= 0.1).mean():.0%}",
        "Interval covers": f"{tallies['covers'].mean():.0%}",
        "Further runs": f"{tallies['runs'].mean():,.0f}",
    }


def study(way: str, seeds: int) -> None:
    tallies = []
    for number, kind in enumerate(KINDS):
        for seed in FIRST_SEED + number + len(KINDS) * np.arange(seeds):
            with tempfile.TemporaryDirectory() as folder:
                tallies.append(tally(kind, explained(kind, way, int(seed), Path(folder, "store.db"))))
    frame = pd.DataFrame(tallies)
    rows = {kind: summary(own) for kind, own in frame.groupby("kind", sort=False)} | {"**All**": summary(frame)}
    print(f"| By {way} | {' | '.join(summary(frame))} |\n{'|---' * (len(summary(frame)) + 1)}|")
    for kind, cells in rows.items():
        print(f"| {kind} | {' | '.join(cells.values())} |")
    print(f"\nTrue causes cleared: {frame['clears_true'].sum()}. Longest opening: {frame['words'].max()} words.\n")


if __name__ == "__main__":
    logging.getLogger("whywins").setLevel(logging.ERROR)
    for way in sys.argv[2:] or WAYS:
        study(way, int(sys.argv[1]) if sys.argv[1:] else 10)
