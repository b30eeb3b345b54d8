"""Each part of the default selector in a paired test, from a plain forest up. Run: python parts.py FOLDER."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from run import SCENARIOS, new_recipes, print_header, print_row
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

import whywins
from whywins.binpacking.indicators import CHEAP
from whywins.results.folds import make_folds
from whywins.results.statistics import mean_interval
from whywins.selection.neighbours import Decay, Neighbours, weights_by_rank
from whywins.selection.policies import Forecast
from whywins.selection.regret import TREES, grow_loss_forest

SEED = 1
TABLES = 20  # of each simulated kind
# Each variant, and the one that it is held against.
CONTRASTS = {
    "Centred losses": "Plain forest",
    "Random cuts": "Centred losses",
    "Features as quantiles": "Random cuts",
    "Caution": "Features as quantiles",
    "Caution on new groups": "Caution",
    "`default`": "Plain forest",
    "Ranks beside the losses": "`default`",
    "Both kinds of cut": "`default`",
    "A third from the neighbours": "`default`",
    "Neighbours must agree on new groups": "`default`",
}


class Sample(NamedTuple):
    features: np.ndarray
    losses: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, table, names=slice(None)):
        return cls(table.features.loc[:, names].to_numpy(float), table.costs.to_numpy(), table.groups.codes)

    def rows(self, rows):
        return Sample(*(part[rows] for part in self))


def standardised(losses):
    centred = losses - losses.mean(axis=1, keepdims=True)
    return centred / centred.std()


def choices(training, test):
    """Of every variant, for the test instances."""
    features, losses, groups = training
    centred = standardised(losses)

    def expected(learner, targets):
        learner.set_params(n_estimators=TREES, bootstrap=True, random_state=SEED)
        known, new = (np.clip(rows, -1e30, 1e30) for rows in (features, test.features))  # it works in single precision
        return learner.fit(known, targets).predict(new)

    by_best_cuts = expected(RandomForestRegressor(max_features="sqrt"), centred)
    tried = min(features.shape[1], max(20, features.shape[1] // 6))
    fit = whywins.RegretSelector(seed=SEED).fit(features, losses, groups).fit_
    policy = fit.policy
    single_best = policy.single_best
    forecast = Forecast.of(policy.forest, test.features, single_best)
    are_known = policy.are_of_known_groups(pd.DataFrame(test.features, columns=policy.needs), len(test.features))
    caution = np.where(are_known, policy.caution, policy.caution_on_new_groups)[:, None]

    def gain(expected_losses):
        return expected_losses[:, [single_best]] - expected_losses

    def cautiously(gains):
        return replace(forecast, gain=gains).choices(single_best, caution)

    with_ranks = centred + standardised(rankdata(losses, axis=1)) / 2
    ranked = grow_loss_forest(policy.needs, features, with_ranks, TREES, SEED).forest
    distances = Neighbours.of(features[fit.sample], np.sqrt(fit.importances)).distances(test.features)
    nearby = gain(weights_by_rank(distances, Decay(offset=3, power=2)) @ centred[fit.sample])
    return {
        "Single best": np.full(len(test.features), single_best),
        "Oracle": test.losses.argmin(axis=1),
        "Plain forest": expected(RandomForestRegressor(max_features="sqrt"), losses).argmin(axis=1),
        "Centred losses": by_best_cuts.argmin(axis=1),
        "Random cuts": expected(ExtraTreesRegressor(max_features=tried), centred).argmin(axis=1),
        "Features as quantiles": forecast.choices(single_best),
        "Caution": forecast.choices(single_best, policy.caution),
        "Caution on new groups": cautiously(forecast.gain),
        "`default`": cautiously(forecast.gain),
        "Ranks beside the losses": Forecast.of(ranked, test.features, single_best).choices(single_best, caution),
        "Both kinds of cut": cautiously((forecast.gain + gain(by_best_cuts)) / 2),
        "A third from the neighbours": cautiously((2 * forecast.gain + nearby) / 3),
        "Neighbours must agree on new groups": cautiously(forecast.gain * (are_known[:, None] | (nearby > 0))),
    }


def gap_closed(splits):
    """By each variant, from the single best of the training instances (0) to the oracle (1)."""
    totals = 0
    for training, test in splits:
        rows = np.arange(len(test.losses))
        totals += pd.Series({name: test.losses[rows, chosen].sum() for name, chosen in choices(training, test).items()})
    return (totals["Single best"] - totals) / (totals["Single best"] - totals["Oracle"])


def splits_of(sample, folds):
    return [(sample.rows(training), sample.rows(test)) for training, test in folds]


def aslib(data):
    for name in (name for names in SCENARIOS.values() for name in names):
        table = whywins.read_results(data / "aslib" / name)
        folds = make_folds(table.instances, "folds" if len(table) < 2000 else "alternate")
        yield splits_of(Sample.of(table), folds)


def generators(data, store):
    """Bin packing, trained on some generators and judged on others."""
    whywins.fetch("classic", data, store)
    whywins.generate("recipes", seed=3, store=store)
    sources = {name: name for name in ("classic-1370", "classic-245", "recipes")} | {"broad": new_recipes(7)[:1600]}
    tables = {name: whywins.results_table("paper-pool", on=on, store=store, jobs=1) for name, on in sources.items()}
    samples = {name: Sample.of(table, list(CHEAP)) for name, table in tables.items()}
    for name in ("classic-1370", "recipes"):
        yield splits_of(samples[name], make_folds(tables[name].instances, "families"))
        yield [(samples[name], samples["classic-245"])]
        yield [(samples[name], samples["broad"])]
        yield [(samples["broad"], samples[name])]
    yield [(samples["broad"], samples["classic-245"])]


def simulated(families, luck, cause=0.0, hardness=0.0):
    """240 training instances, and 1,000 of new families. Of four algorithms, one is a little ahead."""
    rng = np.random.default_rng(SEED)
    family = np.concatenate([np.arange(240) % families, families + np.arange(1000)])
    for _ in range(TABLES):
        losses = luck**0.5 * rng.normal(size=(family.max() + 1, 4))[family] - [0, 0.4, 0, 0]
        losses += (1 - luck) ** 0.5 * rng.normal(size=losses.shape)
        features = rng.normal(size=(family.max() + 1, 8))[family] + 0.3 * rng.normal(size=(len(family), 8))
        losses[:, 0] += cause * features[:, 0]
        losses += hardness * features[:, 1:4].sum(axis=1, keepdims=True)
        yield splits_of(Sample(features, losses, family), [(slice(240), slice(240, None))])


def with_interval(values):
    low, high = mean_interval(values.to_numpy())
    text = f"{values.mean():+.3f} ± {(high - low) / 2:.3f}"
    return f"**{text}**" if low > 0 or high < 0 else text


def main(data, store):
    kinds = {
        "ASlib": aslib(data),
        "Other generators": generators(data, store),
        "Hardness varies": simulated(families=240, luck=0, cause=1, hardness=5),
        "Noise": simulated(families=240, luck=0),
        "Lucky families": simulated(families=12, luck=0.5),
    }
    closed = [pd.DataFrame(map(gap_closed, tasks)) for tasks in kinds.values()]
    print_header("Gap closed", *kinds)
    for name in ("Plain forest", "`default`"):
        print_row(name, *(with_interval(kind[name]) for kind in closed))
    print_header("Gain by", *kinds)
    for name, rival in CONTRASTS.items():
        print_row(name, *(with_interval(kind[name] - kind[rival]) for kind in closed))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder, "whywins.db"))
