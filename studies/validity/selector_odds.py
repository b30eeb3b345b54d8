"""Whether a selector's probabilities come true on new instances. Run: python selector_odds.py [tables]."""

import sys
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

import whywins

SELECTOR = "default:trees=50"  # fewer trees than the default, for speed
TRAINING = 300
NEW = 2000
FEATURES = 4
ALGORITHMS = 4
FAMILIES = 10


@dataclass(frozen=True)
class Sample:
    features: np.ndarray
    losses: np.ndarray
    families: np.ndarray | None = None


def noise(rng, count):
    return Sample(rng.random((count, FEATURES)), rng.normal(size=(count, ALGORITHMS)))


def one_ahead(rng, count):
    sample = noise(rng, count)
    sample.losses[:, 0] -= 1
    return sample


def partly_clear(rng, count):
    """One algorithm always wins on 70% of the space, and the rest is nearly a toss-up."""
    sample = noise(rng, count)
    sample.losses[:, 0] -= np.where(sample.features[:, 0] < 0.7, 10, 0.3)
    return sample


def gradual(rng, count):
    sample = noise(rng, count)
    return replace(sample, losses=sample.losses + 4 * sample.features)


def tied(rng, count):
    """All the algorithms tie on half of the space."""
    sample = gradual(rng, count)
    sample.losses[sample.features[:, 0] < 0.5] = 0
    return sample


def alike(draw, rng):
    return draw(rng, TRAINING), draw(rng, NEW)


def families(rng, known, spread=0.02, cause=0.0):
    """Each family has its own luck, and its own place among the features."""
    centres = noise(rng, NEW)

    def members(family):
        own = noise(rng, len(family))
        features = centres.features[family] + spread * own.features
        return Sample(features, centres.losses[family] + 0.1 * own.losses + cause * features, family)

    return members(np.arange(TRAINING) % FAMILIES), members(np.arange(NEW) % (FAMILIES if known else NEW))


DESIGNS = {
    "Noise": partial(alike, noise),
    "Noise, one algorithm ahead": partial(alike, one_ahead),
    "Partly clear": partial(alike, partly_clear),
    "Gradual": partial(alike, gradual),
    "Half tied": partial(alike, tied),
    "Lucky families, known ones": partial(families, known=True),
    "Lucky families, new ones": partial(families, known=False),
    "Overlapping lucky families, known ones": partial(families, known=True, spread=0.6),
    "Overlapping lucky families, new ones": partial(families, known=False, spread=0.6),
    "Families with a cause, new ones": partial(families, known=False, spread=0.6, cause=10),
}


def frame(values, prefix):
    return pd.DataFrame(values).add_prefix(prefix).assign(instance=[f"i{row}x" for row in range(len(values))])


def trained(sample, selector=SELECTOR):
    results = frame(100 + sample.losses, "a")
    if sample.families is not None:
        results["group"] = [f"family {number}" for number in sample.families]
    table = whywins.read_results(results, frame(sample.features, "x"))
    return whywins.select(on=table, selector=selector, jobs=1).model


def predicted(model, sample):
    """The predictions, and whether each was among the best."""
    predictions = whywins.predict(model, features=frame(sample.features, "x"))
    found = predictions.frame.assign(grounds=predictions.grounds)
    chosen = sample.losses[np.arange(len(found)), found["winner"].map(model.algorithms.index)]
    return found.assign(right=chosen <= sample.losses.min(axis=1))


def scores(design, rng):
    """The baseline has one tally for each algorithm."""
    training, new = design(rng)
    model = trained(training)
    found = predicted(model, new)
    baseline = predicted(replace(model, on_new_groups=None), new)["probability"]
    briers = [((stated - found["right"]) ** 2).mean() for stated in (found["probability"], baseline)]
    return [found["right"].mean(), found["probability"].mean(), baseline.mean(), *briers]


def main(tables):
    print("| New instances | Right | Stated | Stated, baseline | Brier score | Brier, baseline |\n" + "|---" * 6 + "|")
    for name, design in DESIGNS.items():
        rng = np.random.default_rng(0)
        means = np.mean([scores(design, rng) for _ in range(tables)], axis=0)
        print(f"| {name} | " + " | ".join(f"{mean:.3f}" for mean in means) + " |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 8)
