"""What `explain` claims on instances that come in families, where the truth is known.

Usage: python studies/validity/families.py [TABLES]
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

import whywins

NOISE_FEATURES = 6
SUBSAMPLES = 10


@dataclass(frozen=True)
class Design:
    """`family_share` is the family effect's share of the variance that no feature explains."""

    family_share: float
    families: int = 12
    size: int = 40
    cause: str = "none"  # or where the feature x, which then bears on the winner, varies: "within" or "between"

    def __str__(self) -> str:
        return f"{self.family_share:.0%}, {self.families} families of {self.size}"


def simulate(design: Design, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each instance's costs, and its features and family. Every feature differs by family."""
    family = np.repeat(np.arange(design.families), design.size)

    def by_family() -> np.ndarray:
        return rng.normal(size=design.families)[family]

    def by_instance() -> np.ndarray:
        return rng.normal(size=len(family))

    # From features that are fixed in each family to those that vary as much within it.
    spreads = np.linspace(0, 1, NOISE_FEATURES)
    features = {f"noise{number}": by_family() + spread * by_instance() for number, spread in enumerate(spreads)}
    features["x"] = by_family() + (0 if design.cause == "between" else by_instance())
    lead = np.sqrt(design.family_share) * by_family() + np.sqrt(1 - design.family_share) * by_instance()
    lead += effect_of(design, features["x"])
    index = pd.Index([f"i{row:04d}" for row in range(len(family))], name="instance")
    costs = pd.DataFrame({"a": 100 - lead, "b": 100.0}, index)
    return costs, pd.DataFrame(features, index).assign(family=[f"f{number:02d}" for number in family])


def effect_of(design: Design, x: np.ndarray) -> np.ndarray:
    return np.zeros_like(x) if design.cause == "none" else 0.8 * x


def coverage(design: Design, model: "whywins.CausalModel") -> list[bool]:
    """Whether each rule's interval holds its winner's true share in its region, among new families."""
    _, features = simulate(Design(design.family_share, 20_000, 1, design.cause), np.random.default_rng(0))
    chance_of_a = ndtr(effect_of(design, features["x"].to_numpy()))
    covered = []
    for rule in model.rules:
        share = chance_of_a[rule.covers(features, len(features))].mean()
        low, high = rule.interval
        covered.append(low <= (share if rule.winner == "a" else 1 - share) <= high)
    return covered


def explain_tables(design: Design, tables: int) -> list["whywins.CausalModel"]:
    models = []
    for seed in range(tables):
        costs, features = simulate(design, np.random.default_rng([seed, design.families]))
        models.append(whywins.explain(on=whywins.read_results(costs, features), subsamples=SUBSAMPLES))
    return models


def report(design: Design, tables: int) -> str:
    models = explain_tables(design, tables)

    def share(measure: Callable[["whywins.CausalModel"], float]) -> str:
        return f"{np.mean([measure(model) for model in models]):.0%}"

    cells = [
        design.cause,
        str(design),
        share(lambda model: bool(set(model.causes) - {"x"} if design.cause != "none" else model.causes)),
        share(lambda model: model.causes == ["x"]) if design.cause != "none" else "–",
        share(lambda model: len(model.rules) > 1),
        f"{np.mean([covered for model in models for covered in coverage(design, model)]):.0%}",
        share(lambda model: model.accuracy["pre_run"]),
        share(lambda model: model.accuracy["majority"]),
    ]
    return f"| {' | '.join(cells)} |"


def main(tables: int) -> None:
    print("| True cause | Family effect | A false cause | x alone | Rules | Intervals cover | `pre_run` | `majority` |")
    print("|---" * 8 + "|")
    for cause in ("none", "within"):
        for family_share in (0.0, 0.1, 0.5):
            print(report(Design(family_share, cause=cause), tables), flush=True)
        print(report(Design(0.5, families=48, size=10, cause=cause), tables), flush=True)
    for families, size in ((12, 40), (48, 10), (93, 15)):
        print(report(Design(0.5, families, size, "between"), tables), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
