"""How often `select` claims a gain on tables whose truth is known. Run: python selector_gains.py [tables]."""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

import whywins

FEATURES = 6
SELECTOR = "default:trees=20"  # fewer trees than the default, for speed


@dataclass(frozen=True)
class Design:
    share: float  # of the variance in the algorithms' losses that is due to the family
    families: int = 12
    size: int = 40
    algorithms: int = 2
    cause: float = 0.0  # the effect of the first feature's variation within a family


DESIGNS = {
    "0, 12 of 40": Design(0),
    "10%, 12 of 40": Design(0.1),
    "50%, 12 of 40": Design(0.5),
    "50%, 48 of 10": Design(0.5, families=48, size=10),
    "50%, 12 of 40, 8 algorithms": Design(0.5, algorithms=8),
    "0, 40 instances, 25 algorithms": Design(0, families=40, size=1, algorithms=25),
    "0, 100 instances, 5 algorithms": Design(0, families=100, size=1, algorithms=5),
}
TRUE_CAUSE = Design(0.5, cause=2.0)


def family_table(design, rng, declared=True):
    """Features differ by family. Without a cause, they say nothing of the losses in a new family."""
    family = np.repeat(np.arange(design.families), design.size)
    shape = (len(family), design.algorithms)
    effects = rng.normal(size=(design.families, design.algorithms))[family]
    losses = design.share**0.5 * effects + (1 - design.share) ** 0.5 * rng.normal(size=shape)
    features = rng.normal(size=(design.families, FEATURES))[family] + 0.3 * rng.normal(size=(len(family), FEATURES))
    if design.cause:
        features[:, 0] = rng.normal(size=len(family))
        losses[:, 0] += design.cause * features[:, 0]
    names = [f"i{number}x" for number in range(len(family))]
    results = pd.DataFrame(100 + losses).add_prefix("a").assign(instance=names)
    if declared:
        results["group"] = [f"family {number}" for number in family]
    return whywins.read_results(results, pd.DataFrame(features).add_prefix("x").assign(instance=names))


def selections(design, tables, declared=True):
    rng = np.random.default_rng(0)
    return [whywins.select(on=family_table(design, rng, declared), selector=SELECTOR, jobs=1) for _ in range(tables)]


def ends(found):
    """The ends of each table's interval for the gap closed."""
    return np.array([selection.scores[SELECTOR]["gap_closed_interval"] for selection in found]).T


def intervals(design, tables, declared=True):
    return ends(selections(design, tables, declared))


def called_worse(found):
    return np.array([SELECTOR in selection.to_dict()["shown_worse"] for selection in found])


def print_claims(name, design, tables):
    found = selections(design, tables, declared=design.size > 1)
    low, high = ends(found)
    rates = [low > 0, called_worse(found), high < 0, (low <= 0) & (high >= 0)]
    print(f"| {name} | " + " | ".join(f"{rate.mean():.0%}" for rate in rates) + " |", flush=True)


def main(tables):
    print('| Tables | Gain claimed | Called "worse" | Interval below 0 | Interval covers 0 |\n' + "|---" * 5 + "|")
    for name, design in DESIGNS.items():
        print_claims(name, design, tables)
    few = tables // 5
    print(f"\nWith the families hidden, a gain is claimed in {np.mean(intervals(Design(0.5), few, False)[0] > 0):.0%}.")
    print(f"With a true cause, a gain is claimed in {np.mean(intervals(TRUE_CAUSE, few)[0] > 0):.0%}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
