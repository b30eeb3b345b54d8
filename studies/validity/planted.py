"""How much of what `explain` establishes by experiment is true, on problems whose causes were planted.

python studies/validity/planted.py [SEEDS]
"""

import logging
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from planted_problems import PLOTS, Planted, Plot, solve

import whywins

INSTANCES = 300
RUNS = 5
FIRST_SEED = 1  # the experiments' thresholds were settled on seed 0


@dataclass(frozen=True)
class Tally:
    true: set[str]
    established: set[str]
    observed: set[str]  # the causes named without experiments
    placebo_credited: bool


def stems(names: list[str]) -> set[str]:
    """`work[a]` and `layout=ring` are about `work` and `layout`."""
    return {name.partition("[")[0].partition("=")[0] for name in names}


def examine(plot: Plot, seed: int, store: Path, instances: int = INSTANCES) -> Tally:
    whywins.generate("planted", seed, problem=Planted(plot), count=instances, store=store)
    pair = {"a": partial(solve, specialised=True, placebo=0.75), "b": solve}
    options = {"on": "planted", "runs": RUNS, "seed": seed, "subsamples": 20, "store": store}
    model = whywins.explain(pair, **options)
    observed = whywins.explain(pair, experiments=False, **options)
    regions = [model.ablation.overall, *model.ablation.regions] if model.ablation else []
    placebos = [part for shares in regions for part in shares.differences if part.parameter == "placebo"]
    return Tally(
        true=plot.true_causes(),
        established=stems([cause for cause, basis in model.evidence.items() if basis == "experiment"]),
        observed=stems(observed.causes),
        placebo_credited=any(part.interval and part.interval[0] * part.interval[1] > 0 for part in placebos),
    )


def main(seeds: int) -> None:
    logging.getLogger("whywins").setLevel(logging.ERROR)
    tallies = []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        for number, plot in enumerate(PLOTS):
            with tempfile.TemporaryDirectory() as folder:
                tallies.append(tally := examine(plot, seed * len(PLOTS) + number, Path(folder, "store.db")))
            missed = sorted(tally.true - tally.established)
            print(f"{plot}: false {sorted(tally.established - tally.true)}, missed {missed}", flush=True)
    causes = sum(len(tally.true) for tally in tallies)
    for title, part in {"Established by experiment": "established", "Named by observation alone": "observed"}.items():
        named = sum(len(getattr(tally, part)) for tally in tallies)
        right = sum(len(getattr(tally, part) & tally.true) for tally in tallies)
        print(f"{title}: {right} of {named} are true, and {right} of {causes} true causes are found.")
    print(f"The placebo gets a share of the gap in {sum(t.placebo_credited for t in tallies)} of {len(tallies)}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1)
